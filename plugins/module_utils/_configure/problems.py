"""What is wrong with a pending configuration, as each daemon of the host would see it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Callable, NamedTuple

from .._core.text import shortened
from .._host.processes import Process
from .._inspect.origins import ENVIRONMENT, Knob, TracedConfig, TracedInstallation
from .._inspect.secrecy import HIDDEN, is_secret
from .knobs import Knobs
from .system import System
from .value_checks import bad_values

Views = Mapping[str, TracedConfig]  # by the daemon's name
PLACEHOLDER = "YOU_MUST_CHANGE_THIS_INVALID_CONDOR_CONFIGURATION_VALUE"
SHOWN_LENGTH = 120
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
    system: System, condor: TracedInstallation, views: Views, startd: Process | None, to_create: Collection[str]
) -> list[Problem]:
    """`to_create` has the accounts and the programs that this run makes before the file is written."""
    found = [Problem(*bad) for view in views.values() for bad in bad_values(condor, view)]
    knobs = (knob for view in views.values() for knob in view.knobs.values())
    found += [Problem(knob, "is a placeholder") for knob in knobs if PLACEHOLDER in knob.raw]
    logs = [view.knob(f"{name}_LOG") for name, view in views.items()]
    unusable = system.unusable_logs([log.value for log in logs])
    no_folder = ("is not a file in a folder that exists", "Make the folder, or name another")
    found += [Problem(log, *no_folder) for log in logs if log.value in unusable]
    if condor.daemons("STARTD"):
        found += system.job_start_problems(views["STARTER"], startd, to_create)
    # A line that sets STARTD.KNOB turns up under both names.
    return [
        problem
        for problem in dict.fromkeys(found)
        if not any(
            other.knob.at == problem.knob.at and other.knob.name.endswith(f".{problem.knob.name}") for other in found
        )
    ]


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


def no_account(knob: Knob) -> Problem:
    return Problem(knob, "names no account of this host, so jobs could not start", "Make the account, or name another")
