"""The time limits of job exit hooks, and the wrapper that reads the job ad for a hook that would miss it."""

from __future__ import annotations

import glob
import hashlib
import os
import shlex
from contextlib import suppress
from typing import NamedTuple

from .._errors import PoolkeeperError
from .._host.config import Config
from .._inspect import hook_files, hooks
from .._inspect.hooks import ExitHook
from . import dropin
from .dropin import Section
from .knobs import Knobs

WRAPPER_PREFIX = "exit-hook-"
# The ad is kept in memory: a full disk cannot lose it, and no file turns up among the job's output.
_WRAPPER = """#!/bin/sh
# Managed by poolkeeper.htcondor, format 1.
# HTCondor never sends the job ad to a hook that has closed its output, so this reads the ad first.
poolkeeper_job_ad=$(command -p cat; echo .)
printf %s "${{poolkeeper_job_ad%.}}" | {hook} "$@"
"""


class HookPlan(NamedTuple):
    sections: list[Section]
    wrappers: dict[str, str]  # path to text
    warnings: list[str]


def plan(starter: Config, startd: Config, timeout: int | None, wants_wrapper: bool) -> HookPlan:
    """From the site's own hooks. On some releases, a job runs again whenever its hook is able to return."""
    version = starter.text("CONDOR_VERSION")
    reruns = hooks.makes_jobs_rerun(version)
    found = [hook for hook in hooks.exit_hooks(starter, startd) if hook.chosen_by != "never"]
    knobs: Knobs = {}
    wrappers, left_out = {}, []
    for hook in found:
        if timeout and reruns and (hook.timeout is None or timeout > hook.timeout):
            left_out.append(f"the time limit of {hook.knob} is not raised")
        elif timeout:
            knobs[f"{hook.knob}_TIMEOUT"] = str(timeout)
            if hook.killing_timeout is None or hook.killing_timeout < timeout:
                knobs["KILLING_TIMEOUT"] = str(timeout)
        if wants_wrapper and reruns:
            left_out.append(f"{hook.knob} is not wrapped")
        elif wants_wrapper:
            path, wrappers[path] = _wrapper_for(hook)
            knobs.update({hook.knob: path, hook.keyword + hooks.WRAPPED_SUFFIX: hook.path})
    reason = f"On HTCondor {version} an exit hook that returns makes a finished job run again, so "
    # The condition takes the knobs out of force if HTCondor is upgraded between two runs.
    condition = "" if reruns else f"version < {hooks.FIRST_RERUN_RELEASE}"
    return HookPlan([Section("hooks", knobs, condition)], wrappers, [f"{reason}{what}." for what in left_out])


def _wrapper_for(hook: ExitHook) -> tuple[str, str]:
    """Named by its text and never rewritten: a running job's starter keeps the path that it began with."""
    if refusal := hook_files.refusal(hook.path):
        raise PoolkeeperError(
            f"{hook.knob} is not wrapped: {hook.path} {refusal}, and HTCondor is right to refuse it. Mend that first."
        )
    text = _WRAPPER.format(hook=shlex.quote(hook.path))
    digest = hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
    return os.path.join(hooks.WRAPPER_FOLDER, WRAPPER_PREFIX + digest), text


def is_installed(path: str, text: str) -> bool:
    return (
        os.path.isfile(path)
        and os.stat(path).st_mode & 0o7777 == 0o755
        and hook_files.head_of(path) == os.fsencode(text)
    )


def install(path: str, text: str) -> None:
    mask = os.umask(0o022)  # the job's user has to get through each folder
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    finally:
        os.umask(mask)
    dropin.write(path, text, 0o755)
    if obstacle := hook_files.obstacle(path, [hook_files.ANY_OWNER]):
        raise PoolkeeperError(
            f"Jobs could not run the wrapper: {obstacle}. Mend that, or leave out condor_configure_hook_wrapper."
        )


def uninstall(path: str) -> None:
    os.unlink(path)
    with suppress(OSError):
        os.rmdir(hooks.WRAPPER_FOLDER)


def installed() -> list[str]:
    return sorted(glob.glob(os.path.join(hooks.WRAPPER_FOLDER, f"{WRAPPER_PREFIX}*")))
