"""The comparison with the last report. It only informs: no decision to clear rests on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._protocol import WHOLE_POOL
from .model import Report, has_checked_something, hosts_with_nodes, time_of
from .unvisited import carried_over

MEMORY = timedelta(days=14)  # for causes, and for what could not be looked for
FOLLOWED = ("leak", "advice")
STATES = ("new", "persisting", "recurring")
NOT_COMPARED = "Not compared with the last report."
CAUSE = ("host", "kind", "reason", "owner")

Entry = Mapping[str, Any]


def pools_of(report: Report, key: str = "pool") -> set[str]:
    return {pool for host in report["hosts"].values() if (pool := (host.get("htcondor") or {}).get(key))}


def is_same_run(report: Report, other: Report) -> bool:
    """With `serial` each batch writes the report again, and a saved one can be rendered again."""
    return bool(report.get("run_id", report["generated_at"]) == other.get("run_id", other["generated_at"]))


def not_compared(report: Report, why: str) -> Report:
    alone = compared(report, None)
    return {**alone, "notes": [*alone["notes"], f"{NOT_COMPARED} {why}"]}


def compared(report: Report, previous: Report | None) -> Report:
    """The report with its trend, which replaces any that it had."""
    if previous and (why := _why_not_comparable(report, previous)):
        return not_compared(report, why)
    report = carried_over(report, previous)
    now, summary = report["generated_at"], report["summary"]
    has_succeeded = has_checked_something(report) and not summary["failed"]
    report = {
        **report,
        "last_success_at": now if has_succeeded else (previous or report).get("last_success_at"),
        "notes": [note for note in report.get("notes") or () if not note.startswith(NOT_COMPARED)],
    }
    if not previous:
        return {**report, "findings": [{**finding, "trend": None} for finding in report["findings"]], "trend": None}
    memory = _Memory(previous)
    findings = [{**finding, "trend": memory.mark(finding, now)} for finding in report["findings"]]
    states = Counter(finding["trend"]["state"] for finding in findings if finding["trend"])
    listed = {_identity(finding) for finding in findings}
    seen_whole = _seen_whole(report)
    missing = [one for identity, one in memory.open.items() if identity not in listed and one["verdict"] in FOLLOWED]

    def is_remembered(entry: Entry) -> bool:
        return entry["last_seen"] == previous["generated_at"] or time_of(now) - time_of(entry["last_seen"]) <= MEMORY

    trend = {
        "previous_at": previous["generated_at"],
        **{state: states[state] for state in STATES},
        "gone": [one for one in missing if _place(one) in seen_whole],
        "unverified": [one for one in missing if _place(one) not in seen_whole and is_remembered(one)],
        "causes": [cause for cause in memory.causes.values() if is_remembered(cause)],
    }
    return {**report, "findings": findings, "trend": trend}


def _why_not_comparable(report: Report, previous: Report) -> str | None:
    own, other = pools_of(report), pools_of(previous)
    # A pool is called as its hosts spell it while its collector does not answer.
    own_spellings, other_spellings = (pools_of(one, "collector_host") for one in (report, previous))
    if own and other and not (own | own_spellings) & (other | other_spellings):
        return f"It is about another pool, {', '.join(sorted(other))}."
    if time_of(previous["generated_at"]) > time_of(report["generated_at"]):
        return f"It is the later one, made at {previous['generated_at']}."
    return None


def _identity(entry: Entry) -> tuple[str, str]:
    return _place(entry)[0], entry["id"]


def _place(entry: Entry) -> tuple[str, str]:
    return _where(entry["host"], entry["kind"])


def _where(host: str, kind: str) -> tuple[str, str]:
    """One look at a kind of the pool covers all nodes, whichever host took it."""
    return WHOLE_POOL if kind in KINDS and KINDS[kind].is_of_the_pool else host, kind


def _cause(entry: Entry) -> tuple[str | None, ...]:
    """Earlier releases gave some owners with their domain."""
    named = {**entry, "owner": (entry.get("owner") or "").partition("@")[0] or None}
    return tuple(named.get(name) for name in CAUSE)


def _capped(report: Report) -> set[tuple[str, str]]:
    hosts = hosts_with_nodes(report).items()
    return {
        _where(name, kind) for name, host in hosts for kind, one in host["kinds"].items() if one["findings_omitted"]
    }


def _seen_whole(report: Report) -> set[tuple[str, str]]:
    """The hosts and kinds where being absent from the list means being gone."""
    looked = {
        _where(name, kind)
        for name, host in report["hosts"].items()
        if host["status"] == "checked"
        for kind in host["kinds"]
        if kind not in (host.get("not_checked") or ())
    }
    # An unknown that has an owner is about one thing. One that has none can stand for a whole look that failed.
    blind = {_place(one) for one in report["findings"] if one["verdict"] == "unknown" and not one.get("owner")}
    return looked - blind - _capped(report)


class _Memory:
    """What the last report knew, including what it had carried over."""

    def __init__(self, previous: Report) -> None:
        then, trend = previous["generated_at"], previous.get("trend") or {}
        self._capped = _capped(previous)
        self.open: dict[tuple[str, str], Entry] = {_identity(one): one for one in trend.get("unverified", ())}
        self.causes: dict[tuple[str | None, ...], Entry] = {_cause(one): one for one in trend.get("causes", ())}
        for finding in previous["findings"]:
            mark = finding.get("trend") or {}
            if finding["verdict"] in FOLLOWED:
                cause = _cause(finding)
                returns = max(mark.get("returns", 0), self.causes.get(cause, {}).get("returns", 0))
                self.causes[cause] = {**dict(zip(CAUSE, cause)), "last_seen": then, "returns": returns}
            if finding["verdict"] != "kept" and finding["outcome"] != "cleared":
                brief = {name: finding.get(name) for name in ("id", *CAUSE, "subject", "verdict")}
                self.open[_identity(finding)] = {**brief, "first_seen": mark.get("first_seen", then), "last_seen": then}

    def mark(self, finding: Entry, now: str) -> Entry | None:
        if finding["verdict"] == "kept":
            return None
        cause = self.causes.get(_cause(finding)) if finding["verdict"] in FOLLOWED else None
        returns = cause["returns"] if cause else 0
        if earlier := self.open.get(_identity(finding)):
            return {"state": "persisting", "first_seen": earlier["first_seen"], "returns": returns}
        if _place(finding) in self._capped:
            return None  # it may have been among those that were not listed
        return {"state": "recurring" if cause else "new", "first_seen": now, "returns": returns + bool(cause)}
