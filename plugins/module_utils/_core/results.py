"""Findings as a module returns them: a capped list, exact totals, and a diff."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .findings import STOPS_WORK, VERDICTS, Cost, Finding, Look
from .text import counted, printable

OUTCOMES = ("failed", "held_back", "cleared", "would_clear")


def summary_of(look: Look, listed: int) -> dict[str, Any]:
    leaks = [finding for finding in look.findings if finding.verdict == "leak"]
    cleared = [leak for leak in leaks if leak.outcome == "cleared"]
    return {
        "healthy": look.healthy,
        **{verdict: sum(finding.verdict == verdict for finding in look.findings) for verdict in VERDICTS},
        **{outcome: sum(leak.outcome == outcome for leak in leaks) for outcome in OUTCOMES},
        "lost": _total(finding.cost for finding in look.findings if finding.is_suspect),
        "regained": _total(leak.cost for leak in cleared if leak.outcome_reason != "quarantined"),
        "quarantined_bytes": sum(leak.cost.disk_bytes for leak in cleared if leak.outcome_reason == "quarantined"),
        "findings_omitted": len(look.findings) - listed,
    }


def is_blind(summary: Mapping[str, Any]) -> bool:
    """The look failed, and tells of nothing."""
    return bool(summary["unknown"]) and not any(summary[name] for name in ("healthy", "leak", "advice", "kept"))


def _total(costs: Iterable[Cost]) -> dict[str, float]:
    return {name: round(sum(values), 2) for name, values in zip(Cost._fields, zip(Cost(), *costs))}


def add_up(summaries: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    total = summary_of(Look(), 0)
    for summary in summaries:
        for name, value in summary.items():
            if isinstance(value, Mapping):
                total[name] = {part: round(total[name][part] + amount, 2) for part, amount in value.items()}
            else:
                total[name] += value
    return total


def result_of(look: Look, host: str, most: int) -> dict[str, Any]:
    listed = _most_telling(look.findings, most)
    return {"findings": [finding.as_result(host) for finding in listed], "summary": summary_of(look, len(listed))}


def _most_telling(findings: list[Finding], most: int) -> list[Finding]:
    """The costliest of each sort in turn, so that a flood of one sort cannot hide a failure or an unknown."""
    ranked = sorted(findings, key=lambda one: (VERDICTS.index(one.verdict), [-part for part in one.cost], one.subject))
    places: dict[tuple[str, ...], int] = {}
    turns = []
    for finding in ranked:
        sort = (finding.verdict, finding.reason, finding.outcome, finding.outcome_reason)
        places[sort] = places.get(sort, 0) + 1
        turns.append((places[sort], finding.outcome != "failed"))
    chosen = sorted(range(len(ranked)), key=turns.__getitem__)[:most]
    return [ranked[index] for index in sorted(chosen)]


def line_about(finding: Finding) -> str:
    return printable(f"{finding.subject} ({finding.owner or 'no owner'}, {finding.reason})")


def effects_of(looks: Mapping[str, Look], most: int) -> dict[str, Any]:
    """Ansible's own keys. The diff has one removed line for each item that went, or would."""
    findings = [finding for look in looks.values() for finding in look.findings]
    going = [finding for finding in findings if finding.outcome in ("cleared", "would_clear")]
    lines = [f"{finding.kind} {line_about(finding)}" for finding in going[:most]]
    if len(going) > most:
        lines.append(f"and {len(going) - most} more")
    diff = {"before": "".join(f"{line}\n" for line in lines), "after": ""}
    effects = {"changed": bool(going), "diff": diff, "warnings": list(_warnings(looks))}
    if failed := [finding for finding in findings if finding.outcome == "failed"]:
        first = f"{failed[0].subject}: {failed[0].outcome_detail}"
        effects.update(failed=True, msg=printable(f"{counted(len(failed), 'leak')} could not be cleared. {first}"))
    elif stuck := [one for one in findings if one.outcome == "held_back" and one.details.get(STOPS_WORK)]:
        effects.update(failed=True, msg=printable(f"{stuck[0].subject}: {stuck[0].evidence} {stuck[0].outcome_detail}"))
    return effects


def _warnings(looks: Mapping[str, Look]) -> Iterator[str]:
    """Or a task that saw nothing would end in a plain `ok`."""
    if not looks:
        yield "Nothing was checked: no HTCondor daemon that can have this leak was found on the host."
    for kind, look in looks.items():
        doubts = [one for one in look.findings if one.verdict == "unknown"]
        if is_blind(summary_of(look, 0)):
            yield printable(f"Nothing could be checked for {kind}. {doubts[0].evidence}")
        elif blind_spot := next((one for one in doubts if one.reason in ("needs_root", "no_psutil")), None):
            yield printable(f"Not all could be checked for {kind}. {blind_spot.evidence}")
