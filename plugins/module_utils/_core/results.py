"""Findings as a module returns them: a capped list, exact totals, and a diff."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

from .._protocol import WHOLE_POOL, Charge, KindAnswer, Leaks, ListedFinding, Survey, Totals
from .findings import BELONGINGS, STOPS_WORK, VERDICTS, Cost, Finding, Look, Outcome
from .policy import NOT_SELECTED
from .steps import suspect_ids
from .submitters import SUBMITTER
from .text import all_printable, counted, printable

OUTCOMES: tuple[Outcome, ...] = ("failed", "held_back", "cleared", "would_clear")


def summary_of(look: Look, listed: int) -> Totals:
    leaks = [finding for finding in look.findings if finding.verdict == "leak"]
    cleared = [leak for leak in leaks if leak.outcome == "cleared"]
    verdicts, outcomes = Counter([one.verdict for one in look.findings]), Counter([leak.outcome for leak in leaks])
    totals: dict[Any, Any] = {
        "healthy": look.healthy,
        **{verdict: verdicts[verdict] for verdict in VERDICTS},
        **{outcome: outcomes[outcome] for outcome in OUTCOMES},
        "lost": _total(finding.cost for finding in look.findings if finding.verdict in ("leak", "advice")),
        "regained": _total(leak.cost for leak in cleared if leak.outcome_reason != "quarantined"),
        "quarantined_bytes": sum(leak.cost.disk_bytes for leak in cleared if leak.outcome_reason == "quarantined"),
        "findings_omitted": len(look.findings) - listed,
    }
    return cast(Totals, totals)


def is_blind(summary: Mapping[str, Any]) -> bool:
    """The look failed, and tells of nothing."""
    return bool(summary["unknown"]) and not any(summary[name] for name in ("healthy", "leak", "advice", "kept"))


def _total(costs: Iterable[Cost]) -> dict[str, float]:
    return Cost(*(round(sum(values), 2) for values in zip(Cost(), *costs))).as_result()


def add_up(summaries: Iterable[Mapping[str, Any]]) -> Totals:
    """Without what a later release has added, of which it is not known whether it adds up."""
    total: dict[str, Any] = {**summary_of(Look(), 0)}
    for summary in summaries:
        for name, so_far in total.items():
            if isinstance(so_far, dict):
                parts = Cost._fields if "gpus" in summary[name] else so_far
                total[name] = {part: round(so_far.get(part, 0) + summary[name].get(part, 0), 2) for part in parts}
            else:
                total[name] += summary[name]
    return cast(Totals, total)


def result_of(look: Look, host: str, most: int) -> dict[str, Any]:
    """For a task."""
    listed = _most_telling(look.findings, most)
    return {"findings": [finding.as_result(host) for finding in listed], "summary": summary_of(look, len(listed))}


def answer_of(look: Look, host: str, most: int, by_node: bool = False) -> KindAnswer:
    """For the controller: also what the gate and the plan need of the findings beyond the cap."""
    listed = _most_telling(look.findings, most)
    whole = _leaks_of(look, len(listed))
    answer: KindAnswer = {
        "summary": whole["summary"],
        "due": whole["due"],
        "leaks": whole["leaks"],
        "findings": [cast(ListedFinding, finding.as_result(host)) for finding in listed],
        "suspect_ids": " ".join(sorted(suspect_ids({"": look}))),
        "leaked_jobs": sum(map(len, look.leaked_jobs().values())) + look.spent,
        "live_jobs": sum(look.jobs.values()),
        "excluded": all_printable(dict(Counter(rule for finding in look.findings for rule in finding.excluded_by))),
    }
    if by_node:
        nodes = defaultdict(Look, {WHOLE_POOL: Look(healthy=look.healthy)})
        for finding in look.findings:
            nodes[_node_of(finding)].findings.append(finding)
        shown = Counter(map(_node_of, listed))
        answer["nodes"] = {node: _leaks_of(own, shown[node]) for node, own in nodes.items()}
    return answer


def selected_jobs(look: Look) -> list[list[str]]:
    selected = (one.origin for one in look.findings if one.verdict == "leak" and one.outcome_reason != NOT_SELECTED)
    return sorted(map(list, {(printable(origin.job), printable(origin.schedd)) for origin in selected}))


def nothing_surveyed() -> Survey:
    """As of a host without HTCondor."""
    return {
        "htcondor": None,
        "kinds": {},
        "questions": {},
        "collectors": {},
        "can_query_pool": False,
        "lacks_psutil": False,
        "switched_off": None,
        "not_checked": [],
    }


def _node_of(finding: Finding) -> str:
    return printable(finding.details.get("node") or WHOLE_POOL)


def _leaks_of(look: Look, listed: int) -> Leaks:
    leaks = [finding for finding in look.findings if finding.verdict == "leak"]
    lines = "\n".join([_plan_line(leak) for leak in leaks if leak.outcome_reason != NOT_SELECTED])
    summary = summary_of(look, listed)
    if charges := _charges(look):
        summary["submitters"] = charges
    return {"summary": summary, "due": sum(leak.is_due for leak in leaks), "leaks": lines}


def _charges(look: Look) -> dict[str, Charge]:
    charges: dict[str, Charge] = {}
    for one in look.findings:
        if one.cost.cpus and one.is_suspect and (submitter := one.details.get(SUBMITTER)):
            charge = charges.setdefault(printable(submitter), {"leaked_cpus": 0, "regained_cpus": 0})
            charge["leaked_cpus"] += one.cost.cpus
            charge["regained_cpus"] += one.cost.cpus if one.outcome == "cleared" else 0
    return charges


def _plan_line(leak: Finding) -> str:
    """Approving a plan overrides some reasons for waiting, so whoever reads it must see them."""
    waiting = f", held back: {leak.outcome_reason}" if leak.outcome == "held_back" else ""
    return f"{leak.id} {line_about(leak)}{waiting}"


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
    more = "".join(f", with its {thing}" for thing in finding.details.get(BELONGINGS, ()))
    return printable(f"{finding.subject} ({finding.user or 'no owner'}, {finding.reason}){more}")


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
        if doubts and is_blind(summary_of(look, 0)):
            yield printable(f"Nothing could be checked for {kind}. {doubts[0].evidence}")
        elif blind_spot := next((one for one in doubts if one.reason in ("needs_root", "no_psutil")), None):
            yield printable(f"Not all could be checked for {kind}. {blind_spot.evidence}")
