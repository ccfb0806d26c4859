"""Job exit hooks that are refused, cannot run, are cut short, get no job ad, or make jobs run again."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial

from ..._core.findings import Finding, Look, unchecked
from ..._core.steps import reason_for
from ..._deadlines import within
from ..._errors import NoAnswerError
from ..._host import accounts
from ..._host.config import Config
from ..._host.installation import Installation
from ..._inspect import dedication, hook_files, hooks
from ..._inspect.hook_files import ANY_OWNER, User
from ..._inspect.hooks import ExitHook
from ..advisor import advice, advice_kind
from .hook_scripts import early_redirection

KIND = "exit_hook"
Fault = tuple[str, str]  # a reason code, and the evidence


def job_users(starter: Config) -> list[User]:
    if starter.flag("STARTER_ALLOW_RUNAS_OWNER") is not False:
        return [ANY_OWNER]
    names = {*dedication.slot_users(starter).values(), *dedication.accounts_by_slot(starter).values()}
    uids = {name: accounts.uid_of(name) for name in sorted(names)}
    return [User(name) if uid is None else User(name, uid, accounts.groups_of(uid)) for name, uid in uids.items()]


def faults_of(hook: ExitHook, users: Sequence[User], version: str) -> list[Fault]:
    return [*_file_faults(hook, users), *_setting_faults(hook, version)]


def _file_faults(hook: ExitHook, users: Sequence[User]) -> Iterator[Fault]:
    if refusal := hook_files.refusal(hook.path):
        yield "path_refused", f"{hook.path} {refusal}, so HTCondor refuses it and starts no job that would use it."
    elif obstacle := hook_files.obstacle(hook.path, users):
        harm = "The hook runs as the job's user, and a job whose hook cannot be started stays running in its slot."
        yield "not_runnable", f"The hook cannot be run: {obstacle}. {harm}"
    elif hook.wrapped and (obstacle := hook_files.obstacle(hook.wrapped, users)):
        yield "not_runnable", f"The wrapper cannot run the site's own hook: {obstacle}."
    if os.path.isabs(hook.path) and not hook.wrapped:
        line = early_redirection(hook_files.head_of(hook.path).decode(errors="replace"))
        if line:
            words = (
                f"{hook.path} seems to redirect its output, in line {line}, before it reads standard input. The "
                "starter then does not send the job ad, and the hook waits for it until it is killed. Save the ad "
                "first, as with `ad=$(cat)`, or set condor_configure_hook_wrapper for a wrapper that does."
            )
            yield "empty_job_ad", words


def _setting_faults(hook: ExitHook, version: str) -> Iterator[Fault]:
    if hook.is_cut_short:
        vacate = (hook.max_vacate_time or 0) + (hook.killing_timeout or 0)
        is_short_too = hook.max_vacate_time is not None and vacate < (hook.timeout or 0)
        others = f", and after {vacate} s when it is removed, held or vacated" if is_short_too else ""
        words = (
            f"{hook.knob}_TIMEOUT allows {hook.timeout} s, but the startd kills the hook after "
            f"{hook.killing_timeout} s when its job is evicted fast{others}. Raise KILLING_TIMEOUT to match, as "
            f"condor_configure_hook_timeout={hook.timeout} does."
        )
        yield "cut_short", words
    if hooks.makes_jobs_rerun(version):
        words = (
            f"On HTCondor {version} a starter whose exit hook returns ends in the middle of the output transfer, so "
            f"finished jobs that transfer files run again. Remove the hook, or use a release before "
            f"{hooks.FIRST_RERUN_RELEASE}."
        )
        yield "jobs_rerun", words


def _findings(condor: Installation, hook: ExitHook, users: Sequence[User]) -> list[Finding]:
    try:
        faults = within(condor.timeout, f"reading {hook.path}", partial(faults_of, hook, users, condor.version))
    except (NoAnswerError, OSError) as error:
        return [unchecked(KIND, condor.machine, hook.knob, reason_for(error), error)]
    return [advice(KIND, condor.machine, hook.knob, *fault, **hook._asdict()) for fault in faults]


def look(condor: Installation) -> Look:
    starter = condor.config_of("STARTER")
    startd = condor.daemons("STARTD")[0].config
    in_use = [hook for hook in hooks.exit_hooks(starter, startd) if hook.chosen_by != "never"]
    users = job_users(starter) if in_use else []
    by_hook = [_findings(condor, hook, users) for hook in in_use]
    return Look([finding for findings in by_hook for finding in findings], healthy=by_hook.count([]))


EXIT_HOOK = advice_kind(KIND, "faulty exit hooks", ("STARTD",), lambda condor, settings: look(condor))
