"""Is a starter whose job is over still waiting for its exit hook?"""

from __future__ import annotations

from contextlib import suppress

from ..._host import processes
from ..._host.config import Config
from ..._host.process_details import Details
from ..._host.processes import Process, ProcessTable
from ..._host.starters import JOB_OOM_SCORE
from ..._inspect.hooks import DEFAULT_HOOK_TIMEOUT

DAY = 86400  # stands in for a time limit that depends on the job, or is none


def exit_hook_seconds(config: Config) -> int | None:
    """The longest that a starter waits for an exit hook; None where there is no hook."""
    limits = [f"{match[0]}_TIMEOUT" for match, __ in config.matching(r".*_HOOK_JOB_EXIT")]
    if not limits:
        return None
    limits += [match[0] for match, __ in config.matching(r".*_HOOK_JOB_EXIT_TIMEOUT")]
    seconds = (config.integer(name) if config.text(name) else DEFAULT_HOOK_TIMEOUT for name in limits)
    return max(limit if limit and limit > 0 else DAY for limit in seconds)


def runs_exit_hook(starter: Process, table: ProcessTable, hook_seconds: int | None) -> bool:
    """Not by its command line, which a hook loses when it ends in `exec`: it is neither the job nor a transfer."""
    if hook_seconds is None:
        return False
    for child in table.children(starter):
        if child.name != starter.name and not child.is_dead and processes.age(child) <= hook_seconds:
            with suppress(OSError):
                if Details(child).oom_score_adj() != JOB_OOM_SCORE:
                    return True
    return False
