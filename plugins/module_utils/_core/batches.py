"""One line of the journal for many leaks that are alike. What they share stands once, and the rest in columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from .cleaner import UNMEASURED
from .findings import DOES_NOT_APPLY, Cost, Finding, Origin
from .text import all_printable

BATCH = "batch"
FORMAT_VERSION = 2  # of such a line
LINES_OF_THEIR_OWN = 100  # up to this many leaks of a kind, each has one
ROWS = 100
_SHARED = attrgetter(
    "kind", "owner", "verdict", "reason", "outcome", "outcome_reason", "outcome_detail", "held_by", "prevention"
)


def records_of(findings: Sequence[Finding], host: str, in_batches: bool) -> Iterator[dict[str, Any]]:
    if not in_batches:
        yield from (_entry(finding, host) for finding in findings)
        return
    groups: dict[object, list[tuple[Finding, Origin, Mapping[str, Any]]]] = {}
    for finding in findings:
        origin, details = finding.origin, finding.details  # a compact row makes these anew each time
        groups.setdefault((_SHARED(finding), origin.user, *details), []).append((finding, origin, details))
    for alike in groups.values():
        for start in range(0, len(alike), ROWS):
            yield _batch(host, *zip(*alike[start : start + ROWS]))


def _entry(finding: Finding, host: str) -> dict[str, Any]:
    entry = finding.as_result(host)
    if finding.cost is UNMEASURED:
        entry["cost"]["disk_bytes"] = None
    return entry


def _batch(
    host: str, findings: Sequence[Finding], origins: Sequence[Origin], details: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    columns: dict[str, Sequence[Any]] = {
        "id": [one.id for one in findings],
        "subject": [one.subject for one in findings],
        **{name: [getattr(one, name) or None for one in origins] for name in ("group", "job", "schedd", "slot")},
        "age_seconds": [None if one.age_seconds is DOES_NOT_APPLY else one.age_seconds for one in findings],
        "evidence": [one.evidence for one in findings],
        **{f"cost.{name}": column for name, column in zip(Cost._fields, zip(*[one.cost for one in findings]))},
        "cost.disk_bytes": [None if one.cost is UNMEASURED else one.cost.disk_bytes for one in findings],
        **{f"details.{name}": [own[name] for own in details] for name in details[0]},
    }
    record, batch = _entry(findings[0], host), {}
    for name, column in columns.items():
        if name == "id" or column.count(column[0]) < len(column):
            key, __, part = name.partition(".")
            (record[key] if part else record).pop(part or key, None)
            batch[name] = all_printable(column)
    return {"format_version": FORMAT_VERSION, **record, BATCH: batch}


def entries_in(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A line of the journal as one entry for each thing. A column such as `cost.disk_bytes` is of a nested field."""
    shared = {key: value for key, value in record.items() if key != BATCH}
    columns = record.get(BATCH) or {}
    for row in zip(*columns.values()) if columns else [()]:
        entry = dict(shared)
        for name, value in zip(columns, row):
            key, __, part = name.partition(".")
            entry[key] = {**entry.get(key, {}), part: value} if part else value
        yield entry
