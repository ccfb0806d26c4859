"""Whether a job can still start. Each starter reads the files anew, so this is tried before ours is written."""

from __future__ import annotations

import re
from collections.abc import Collection

from .._errors import PoolkeeperError
from .._host.config import Config
from .._host.process_details import Details
from .._inspect import hooks
from .._inspect.master import Running
from .._inspect.origins import TracedInstallation
from . import starter_run
from .change import Change

NO_HOOKS = {"STARTER_JOB_HOOK_KEYWORD": "POOLKEEPER_TRIAL"}
# Older starters track a job differently if it has any prepare hook.
IDLE_HOOK = {**NO_HOOKS, "POOLKEEPER_TRIAL_HOOK_PREPARE_JOB": "/bin/true"}


def require_job_starts(change: Change, to_create: Collection[str], timeout: float) -> list[str]:
    """Returns warnings. `to_create` has the wrappers that are not there yet."""
    warnings = []
    for startd in change.host.running_as("condor_startd"):
        if startd.name not in change.views or startd.name not in change.earlier:
            continue
        if not Details(startd.process).is_root():
            warnings.append(f"No trial job was run, since {startd.name} does not run as root.")
            continue
        for slot_type in _slot_types(change.views["STARTER"]):
            try:
                warnings += _compare(change, startd, slot_type, to_create, timeout)
            except (starter_run.NotTriedError, OSError) as error:
                warnings.append(f"Whether jobs can start is not known. No trial job was run: {error}.")
    return warnings


def _slot_types(starter: Config) -> list[str | None]:
    """A starter has its slot's type as its local name, so a type with knobs of its own needs a job of its own."""
    own = {match[1] for match, __ in starter.matching(r"SLOT_TYPE_(\d+)\..*")}
    return [
        None,
        *(f"slot_type_{number}" for number in sorted(own) if starter.integer(f"NUM_SLOTS_TYPE_{number}") != 0),
    ]


def _compare(
    change: Change, startd: Running, slot_type: str | None, to_create: Collection[str], timeout: float
) -> list[str]:
    before, after = change.host.before, change.after
    # A site's hooks may reserve, mount or bill, so the trial job runs them only when the change is to them.
    runs_hooks = _prepare_hooks(before, slot_type) != _prepare_hooks(after, slot_type)
    inherited = Details(change.host.running["MASTER"].process).environment()

    def failure(condor: TracedInstallation) -> str | None:
        starter = condor.config_of("STARTER", slot_type)
        unwrapped = {hook.knob: hook.wrapped for hook in hooks.exit_hooks(starter) if hook.path in to_create}
        environment = {**inherited, **condor.environment, **condor.environment_of(startd.name)}
        program = condor.view(startd.name).text("STARTER")
        knobs = unwrapped if runs_hooks else IDLE_HOOK if _prepare_hooks(condor, slot_type) else NO_HOOKS
        return starter_run.failure(program, slot_type, starter, knobs, environment, startd.process, timeout)

    if not failure(after):
        return []
    job = f"trial job of {slot_type}" if slot_type else "trial job"
    if why := failure(before):
        return [f"Whether jobs can start is not known. A {job} does not start without the change either: {why}."]
    if why := failure(after):  # once more, in case the host was only busy
        raise PoolkeeperError(
            f"A {job} starts here now, and with the change it does not: {why}. If real jobs would start, "
            "set trial_job=false (in the role, condor_configure_trial_job=false)."
        )
    return []


def _prepare_hooks(condor: TracedInstallation, slot_type: str | None) -> list[str]:
    """The prepare hooks, with their arguments, of a job that names no keyword."""
    starter = condor.config_of("STARTER", slot_type)
    keyword = re.escape(hooks.usual_keyword(starter))
    return sorted(f"{match[1]}={value}" for match, value in starter.matching(rf"{keyword}_HOOK_(PREPARE_JOB\w*)"))
