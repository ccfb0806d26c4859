"""What a fault in a log means beside the leaks that the run has left. Logs tell of the past; advice is for now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ...module_utils._core.listing import MOST_LISTED, a_few
from ...module_utils._core.submitters import NO_GROUP, SUBMITTER, group_of
from ...module_utils._core.text import counted
from ...module_utils._inspect.logs.judge import KIND as LOG_FAULT
from ...module_utils._inspect.logs.judge import NOTHING_TO_DO, SKIP_ENDED
from ...module_utils._inspect.logs.signatures import SIGNATURES
from .model import NOT_CHECKED, Report

Record = Mapping[str, Any]  # a finding, as the report has it
SKIPPED = ("group_skipped_below_quota", "group_at_allocation")
GHOSTS = ("ghost_slot", "dead_node")  # the claimed slots of either count against their group
ELSEWHERE = "This run did not look at every slot; the playbook explain does so for one group."
_WITH_LEAKS = {signature.reason: signature for signature in SIGNATURES if signature.leaves}


def annotate(report: Report) -> Report:
    """A skip that has no cause left is no longer advice, and the totals say so."""
    skips = _Skips(report)
    findings = [skips.annotated(_after_clearing(one, report)) for one in report["findings"]]
    hosts, summary = dict(report["hosts"]), report["summary"]
    for before, after in zip(report["findings"], findings):
        if before["verdict"] != after["verdict"]:
            hosts[after["host"]] = _with_one_kept(hosts[after["host"]])
            summary = _one_kept(_with_one_kept(summary))
    return {**report, "findings": findings, "hosts": hosts, "summary": summary}


def _one_kept(totals: Mapping[str, Any]) -> dict[str, Any]:
    return {**totals, "advice": totals["advice"] - 1, "kept": totals["kept"] + 1}


def _with_one_kept(part: Mapping[str, Any]) -> dict[str, Any]:
    return {**part, "kinds": {**part["kinds"], LOG_FAULT: _one_kept(part["kinds"][LOG_FAULT])}}


def _after_clearing(finding: Record, report: Report) -> Record:
    """Nobody is sent to look for leaks that were looked for, and are not there."""
    if finding["kind"] != LOG_FAULT or not (signature := _WITH_LEAKS.get(finding["reason"])):
        return finding
    host, chosen = report["hosts"][finding["host"]], report["summary"]["kinds"]
    if not set(signature.leaves) <= chosen.keys() - set(host.get("not_checked") or ()):
        return finding
    totals = [host["kinds"][kind] for kind in signature.leaves if kind in host["kinds"]]
    if not totals and _has_seen_every_slot(report):  # a shadow's ghost is on another host
        totals = [chosen[kind] for kind in signature.leaves]
    is_clean = totals and all(one["leak"] == one["cleared"] and not (one["unknown"] or one["advice"]) for one in totals)
    return _advising(finding, signature.afterwards) if is_clean else finding


class _Skips:
    """Each group that the negotiator skips, beside the ghosts that are charged to it."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._skipped = {_group_in(one) for one in report["findings"] if _is_skip(one)}
        defined = {one["name"].lower() for one in report["groups"] if not one["is_submitter"]}
        self._names = {name: name for name in (*defined, *self._skipped)}
        self._ghosts: dict[str, list[Record]] = defaultdict(list)
        for finding in report["findings"]:
            if group := self._skipped_for(finding):
                self._ghosts[group].append(finding)

    def annotated(self, finding: Record) -> Record:
        if _is_skip(finding):
            return self._beside_ghosts(finding)
        group = self._skipped_for(finding)
        return _extended(finding, f"The negotiator skips {group} as at or over quota.") if group else finding

    def _skipped_for(self, ghost: Record) -> str | None:
        is_left = ghost["verdict"] in ("leak", "advice") and ghost["outcome"] != "cleared"
        if not (ghost["kind"] in GHOSTS and is_left and ghost["cost"]["cpus"]):
            return None
        group = self._group_of(ghost["details"].get(SUBMITTER) or "")
        return group if group in self._skipped else None

    def _group_of(self, submitter: str) -> str:
        return group_of(submitter, self._names) or NO_GROUP

    def _beside_ghosts(self, skip: Record) -> Record:
        group = _group_in(skip)
        ghosts = self._ghosts[group]
        cpus = sum(ghost["cost"]["cpus"] for ghost in ghosts)
        listed = [{name: ghost[name] for name in ("id", "host", "subject")} for ghost in ghosts[:MOST_LISTED]]
        skip = {**skip, "details": {**skip["details"], "ghosts": listed, "ghost_cpus": cpus}}
        if ghosts:
            words = f"This report lists {counted(len(ghosts), 'ghost slot')} with {counted(cpus, 'core')} charged to it"
            return _extended(skip, f"{words}: {a_few([ghost['subject'] for ghost in ghosts])}.")
        own = [one for one in self._report["groups"] if self._name_of(one) == group]
        leaked, regained = (sum(one[f"{name}_cpus"] for one in own) for name in ("leaked", "regained"))
        if leaked > regained:  # beyond the cap of the list
            return skip
        if regained:
            words = f"This run has freed the ghost slots that were charged to it. {NOTHING_TO_DO}"
        elif skip["verdict"] == "kept":
            return skip
        elif _has_seen_every_slot(self._report):
            words = f"No ghost slot is charged to it now. {NOTHING_TO_DO}"
        else:
            return _advising(skip, f"No ghost slot that is charged to it was found. {ELSEWHERE}")
        return {**_advising(skip, words), "verdict": "kept", "reason": SKIP_ENDED}

    def _name_of(self, row: Mapping[str, Any]) -> str:
        return self._group_of(row["name"]) if row["is_submitter"] else str(row["name"]).lower()


def _has_seen_every_slot(report: Report) -> bool:
    inventory, summary = report["inventory"], report["summary"]
    has_every_host = inventory and not inventory["only_in_collector"]
    has_answers = all(kind in summary["kinds"] and not summary["kinds"][kind]["unknown"] for kind in GHOSTS)
    return bool(has_every_host) and has_answers and not any(summary["hosts"][status] for status in NOT_CHECKED)


def _is_skip(finding: Record) -> bool:
    return bool(finding["kind"] == LOG_FAULT and finding["reason"] in SKIPPED)


def _group_in(skip: Record) -> str:
    return str(skip["details"]["group"]).lower()


def _extended(finding: Record, words: str) -> Record:
    return {**finding, "evidence": f"{finding['evidence']} {words}"}


def _advising(fault: Record, advice: str) -> Record:
    evidence = fault["evidence"].removesuffix(fault["details"]["advice"]) + advice
    return {**fault, "evidence": evidence, "details": {**fault["details"], "advice": advice}}
