"""Policies that take leaked processes for the machine owner's work, and the load that sets them off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._core.findings import Finding, Look, unchecked
from ..._core.steps import reason_for
from ..._errors import NoAnswerError
from ..._host import classads, processes
from ..._host.classads import Ad
from ..._host.installation import Daemon, Installation
from ..._host.startd import Startd
from ..advisor import advice_kind
from . import judge, load, policy
from .judge import KIND


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    by_startd = [_findings(condor, startd) for startd in condor.daemons("STARTD")]
    return Look([finding for findings in by_startd for finding in findings], healthy=by_startd.count([]))


def _findings(condor: Installation, startd: Daemon) -> list[Finding]:
    config, host = startd.config, condor.machine
    expressions = policy.varying(config)
    if not expressions:  # as by default, so most hosts' startds are not asked at all
        return []
    findings = []
    slots: Sequence[Ad] = []
    try:
        address = Startd.of(condor, startd).address
        slots = classads.parse_json(condor.run("condor_status", "-direct", address, "-json"))
    except NoAnswerError as error:
        findings.append(unchecked(KIND, host, f"slots of {startd.name}", "no_answer", error))
    if chains := policy.chains(expressions, config, slots):
        findings.append(judge.policy_finding(host, startd.name, chains))
    if judge.is_suspending(chains, slots):
        findings += _load_findings(condor, slots)
    return findings


def _load_findings(condor: Installation, slots: Sequence[Ad]) -> list[Finding]:
    if not processes.HAS_PSUTIL:
        return [unchecked(KIND, condor.machine, "load", "no_psutil", processes.NO_PSUTIL)]
    try:
        sources = load.measure(condor)
    except (NoAnswerError, OSError) as error:
        return [unchecked(KIND, condor.machine, "load", reason_for(error), error)]
    return list(judge.attribute(condor.machine, slots, sources))


FALSE_SUSPENSION = advice_kind(KIND, "false suspensions", ("STARTD",), _examine, follows_leaks=True)
