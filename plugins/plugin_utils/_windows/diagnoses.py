"""Kinds for which a Windows host only gathers facts. They are judged here, by the code that Linux hosts run."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, Callable, NamedTuple

from ...module_utils._core import values
from ...module_utils._core.findings import Look, unchecked
from ...module_utils._errors import NoAnswerError
from ...module_utils._host import classads
from ...module_utils._host.config import Config
from ...module_utils._inspect.logs import judge as logs
from ...module_utils._inspect.logs.signatures import JOB_MARKS, NEEDLES
from ...module_utils._kinds.false_suspension import judge as suspension
from ...module_utils._kinds.false_suspension import policy

Facts = Mapping[str, Any]
_MARKS = [form.needle for form in JOB_MARKS]
_EXPLANATIONS = {
    **suspension.EXPLANATIONS,
    suspension.ESCAPED: (
        "detached processes of a running job",
        "On Windows no setting makes HTCondor track those under a SLOT<N>_USER or the job's owner. Let jobs run under "
        "HTCondor's own accounts, or take load out of the policy.",
    ),
}


class Diagnosis(NamedTuple):
    kind: str
    request: Mapping[str, Any]  # what the host must know to gather the facts
    judge: Callable[[str, Config, Facts, Mapping[str, Any]], Look]
    needs: str  # the fact without which there is nothing to judge

    def look(self, host: str, config: Config, facts: Facts, settings: Mapping[str, Any]) -> Look:
        if self.needs not in facts:
            return Look([unchecked(self.kind, host, host, "no_answer", facts["trouble"])])
        return self.judge(host, config, facts, settings)


def _log_faults(host: str, config: Config, facts: Facts, settings: Mapping[str, Any]) -> Look:
    now = datetime.strptime(str(facts["now"]), "%Y%m%d%H%M%S")
    window = values.age("since", settings["since"])
    lines = {log["path"]: log["lines"].split("\n") for log in facts["logs"] if "lines" in log}
    time_format = config.text("STARTER.DEBUG_TIME_FORMAT") or config.text("DEBUG_TIME_FORMAT")
    since = now - timedelta(seconds=window) if window else None
    look = logs.judge_lines(host, lines, now, since, time_format, config)
    unread = (log for log in facts["logs"] if "trouble" in log)
    look.findings += [unchecked(logs.KIND, host, log["path"], "unreadable", log["trouble"]) for log in unread]
    return look


def _false_suspension(host: str, config: Config, facts: Facts, settings: Mapping[str, Any]) -> Look:
    expressions = policy.varying(config)
    trouble = facts.get("trouble")
    try:
        slots = classads.parse_json(facts.get("slots", ""))
    except NoAnswerError as error:
        slots, trouble = [], error
    findings = [unchecked(suspension.KIND, host, "load", "no_answer", trouble)] if trouble and expressions else []
    if chains := policy.chains(expressions, config, slots):
        findings.append(suspension.policy_finding(host, "STARTD", chains))
    if suspension.is_suspending(chains, slots) and "sources" in facts:
        sources = [suspension.Source(**one) for one in facts["sources"]]
        findings += suspension.attribute(host, slots, sources, _EXPLANATIONS)
    return Look(findings, healthy=int(not findings))


_NEEDLES = {"needles": [needle for needle in NEEDLES if needle not in _MARKS], "marks": _MARKS}
DIAGNOSES = {
    one.kind: one
    for one in (
        Diagnosis(suspension.KIND, {"knobs": policy.KNOB_PATTERN}, _false_suspension, "is_constant"),
        Diagnosis(logs.KIND, _NEEDLES, _log_faults, "logs"),
    )
}
