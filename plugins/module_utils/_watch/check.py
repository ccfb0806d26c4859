"""The check that runs on a host between runs: an audit's survey, of the kinds that the host can judge alone."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from .._core import options
from .._core.findings import Look, unchecked
from .._core.steps import Sweep, SweptKind, reason_for
from .._deadlines import within
from .._errors import NoAnswerError
from .._host import commands
from .._host.installation import Installation
from .._host.releases import too_old
from .._kinds.execute_dir.cleaner import EXECUTE_DIR
from .._kinds.job_leftover.cleaner import JOB_LEFTOVER
from .._kinds.orphan_proc.cleaner import ORPHAN_PROC
from .._kinds.runs import occurs_on
from .._kinds.stranded_starter.cleaner import STRANDED_STARTER

# In the catalogue's order. To import all kinds would cost more than the check.
KINDS = (STRANDED_STARTER, ORPHAN_PROC, JOB_LEFTOVER, EXECUTE_DIR)
DEADLINE_SECONDS = 120  # without the pause between the two looks
KIND_SECONDS = 45
PROGRAM_SECONDS = 20
_STAYS_HERE_WITH = {"condor_status": "-direct", "condor_history": "-startd", "condor_q": None}


class Checked(NamedTuple):
    host: str
    time: int
    looks: Mapping[str, Look]

    def count(self, *verdicts: str) -> int:
        return sum(finding.verdict in verdicts for look in self.looks.values() for finding in look.findings)


class _ThisHostOnly(Installation):
    """Thousands of nodes that each ask every few minutes would load a schedd more than their jobs do."""

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        if program in _STAYS_HERE_WITH and _STAYS_HERE_WITH[program] not in arguments:
            raise NoAnswerError("this check asks no schedd or collector, as triage and audit do")
        if program not in commands.QUERIES:
            raise NoAnswerError(f"this check only looks, and does not run {program}")
        return super().run(program, *arguments, environment=environment)


def check(given: Mapping[str, Any]) -> Checked:
    """`given` has the options of all kinds, and under `kinds` each one's own. What goes wrong is unknown."""
    host, began = socket.gethostname(), int(time.time())
    try:
        settings = options.read(options.SWEEP, given)
        seconds = DEADLINE_SECONDS + settings["confirm_delay"]
        looks = within(seconds, "the check", partial(_look, host, settings, given["kinds"]))
    except Exception as error:
        looks = {name: Look([unchecked(name, host, host, reason_for(error), error)]) for name in given["kinds"]}
    return Checked(host, began, looks)


def _look(host: str, settings: Mapping[str, Any], kinds: Mapping[str, Mapping[str, Any]]) -> dict[str, Look]:
    if os.geteuid():
        raise PermissionError("only root can see the processes and files of jobs")
    condor = _ThisHostOnly(PROGRAM_SECONDS, settings["config_file"], settings["bin_dir"])
    if why := too_old(condor.version):
        raise NoAnswerError(why)
    swept = []
    for kind in (kind for kind in KINDS if kind.name in kinds and occurs_on(condor, kind)):
        own = {**settings, **options.read(kind.options, kinds[kind.name])}
        swept.append(SweptKind(kind.name, partial(kind.cleaner, condor, own), kind.policy(own), kind.can_clear))
    sweep = Sweep(swept, host, KIND_SECONDS)
    looks = sweep.prove(settings["confirm_delay"])
    sweep.measure(looks)
    return looks
