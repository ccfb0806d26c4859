"""Advice that comes from asking each startd of the host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from ..._core.findings import Finding, Look, unchecked
from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._host.startd import Startd

Ask = Callable[[Installation, Daemon, str, float], list[Finding]]  # with the startd's address, and the minimum age


def of_each_startd(kind: str, ask: Ask) -> Callable[[Installation, Mapping[str, Any]], Look]:
    def examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
        look = Look()
        for daemon in condor.daemons("STARTD"):
            try:
                findings = ask(condor, daemon, Startd.of(condor, daemon).address, settings["min_age"])
            except NoAnswerError as error:
                findings = [unchecked(kind, condor.machine, f"slots of {daemon.name}", "no_answer", error)]
            look.add(Look(findings, healthy=int(not findings)))
        return look

    return examine
