"""What is wrong with a pending configuration, as each daemon of the host would see it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Callable, NamedTuple

from .._core.text import shortened
from .._host import accounts
from .._host.installation import Installation
from .._host.processes import Process
from .._inspect import dedication, hook_files, tracking
from .._inspect.origins import ENVIRONMENT, Knob, TracedConfig, TracedInstallation
from .._inspect.secrecy import HIDDEN, is_secret
from .knobs import Knobs
from .value_checks import bad_values

Views = Mapping[str, TracedConfig]  # by the daemon's name
PLACEHOLDER = "YOU_MUST_CHANGE_THIS_INVALID_CONDOR_CONFIGURATION_VALUE"
SHOWN_LENGTH = 120
OWN_ACCOUNTS = (
    "Give each slot an account of its own with condor_configure_tracking=dedicated_accounts, or do not declare the "
    "accounts dedicated"
)
ANOTHER_METHOD = "Leave the method of tracking to condor_configure_tracking=auto"


class Refusal(NamedTuple):
    cause: str
    remedy: str


class Problem(NamedTuple):
    knob: Knob
    complaint: str
    remedy: str = "Correct the value in that file or, if the file is ours, in the settings"

    @property
    def refusal(self) -> Refusal:
        return Refusal(str(self), self.remedy)

    def __str__(self) -> str:
        value = HIDDEN if is_secret(self.knob) else shortened(" ".join(self.knob.value.split()), SHOWN_LENGTH)
        return f"{self.knob.name} = {value} ({self.knob.at}) {self.complaint}"


def views_of(condor: TracedInstallation) -> Views:
    startds, schedds = condor.daemons("STARTD"), condor.daemons("SCHEDD")
    spawned = [*(["STARTER"] if startds or schedds else []), *(["SHADOW"] if schedds else [])]
    return {name: condor.view(name) for name in dict.fromkeys(["MASTER", *condor.daemon_names, *spawned])}


def problems_in(
    condor: TracedInstallation, views: Views, startd: Process | None, to_create: Collection[str]
) -> list[Problem]:
    """`to_create` has the accounts and the programs that this run makes before the file is written."""
    found = []
    for name, view in views.items():
        found += [*value_problems(condor, view), *_log_problems(view.knob(f"{name}_LOG"))]
    if condor.daemons("STARTD"):
        found += _job_start_problems(views["STARTER"], startd.pid if startd else os.getpid(), to_create)
    # A line that sets STARTD.KNOB turns up under both names.
    return [
        problem
        for problem in dict.fromkeys(found)
        if not any(
            other.knob.at == problem.knob.at and other.knob.name.endswith(f".{problem.knob.name}") for other in found
        )
    ]


def value_problems(condor: Installation, view: TracedConfig) -> Iterator[Problem]:
    yield from (Problem(*bad) for bad in bad_values(condor, view))
    yield from (Problem(knob, "is a placeholder") for knob in view.knobs.values() if PLACEHOLDER in knob.raw)


def overrides(
    ours: Knobs, path: str, views: Views, live: Views, has_our_value: Callable[[str, str], bool]
) -> Iterator[Refusal]:
    """Why knobs of our file would not count. `has_our_value` takes a daemon and a knob that reads differently there."""
    for daemon, view in views.items():
        for name, value in ours.items():
            knob, held = view.knob(name), live.get(daemon, view).knob(name)
            if held.at == ENVIRONMENT and held.value != value:
                cause = f"{name} is overridden by _CONDOR_{name} in the environment of the daemons"
                yield Refusal(cause, "Start HTCondor without that variable, or leave the knob out")
            elif knob.raw != value and knob.is_built_in:
                cause = f"{name} cannot be set from {path}: HTCondor skips the file, or fixes the knob"
                yield Refusal(cause, "Choose a name that LOCAL_CONFIG_DIR_EXCLUDE_REGEXP allows, or leave the knob out")
            elif knob.raw != value and not has_our_value(daemon, name):
                yield Refusal(f"{name} is overridden at {knob.at}", "Remove the overriding line, or leave the knob out")


def _log_problems(log: Knob) -> Iterator[Problem]:
    if os.path.isabs(log.value) and (os.path.isdir(log.value) or not os.path.isdir(os.path.dirname(log.value))):
        yield Problem(log, "is not a file in a folder that exists", "Make the folder, or name another")


def no_account(knob: Knob) -> Problem:
    return Problem(knob, "names no account of this host, so jobs could not start", "Make the account, or name another")


def _job_start_problems(starter: TracedConfig, startd_pid: int, to_create: Collection[str]) -> Iterator[Problem]:
    if unsafe := dedication.unsafe_dedication(starter):
        yield Problem(starter.knob(str(dedication.declaring_knob(starter))), f"is not safe: {unsafe}", OWN_ACCOUNTS)
    for match, user in starter.matching(r"SLOT\d+(_\d+)?_USER|NOBODY_SLOT_USER"):
        if user not in to_create and accounts.uid_of(user) is None:
            yield no_account(starter.knob(match[0]))
    for match, path in starter.matching(r"\w+_HOOK_(JOB_EXIT|PREPARE_JOB(_BEFORE_TRANSFER)?|UPDATE_JOB_INFO)"):
        if path not in to_create and (refusal := hook_files.refusal(path)):
            yield Problem(starter.knob(match[0]), f"{refusal}, so jobs could not start", "Mend or unset the hook")
    if starter.flag("USE_PID_NAMESPACES") and (obstacle := tracking.pid_namespace_obstacle(starter, startd_pid)):
        yield Problem(starter.knob("USE_PID_NAMESPACES"), f"cannot work: {obstacle}", ANOTHER_METHOD)
    if starter.flag("USE_GID_PROCESS_TRACKING") and tracking.cgroups_work(starter, startd_pid):
        yield Problem(
            starter.knob("USE_GID_PROCESS_TRACKING"), f"cannot work: {tracking.GID_WITH_CGROUPS}", ANOTHER_METHOD
        )
    if starter.flag("USE_GID_PROCESS_TRACKING") and not tracking.tracking_gids(starter):
        yield Problem(
            starter.knob("USE_GID_PROCESS_TRACKING"),
            "lacks a range in MIN_TRACKING_GID and MAX_TRACKING_GID",
            "Set both",
        )
