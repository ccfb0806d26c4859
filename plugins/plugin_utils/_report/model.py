"""report.json: one document for a whole run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from ...module_utils._core.exclusions import read_rule
from ...module_utils._core.findings import STOPS_WORK
from ...module_utils._core.results import add_up, is_blind
from ...module_utils._core.text import counted, printable
from ...module_utils._kinds.catalogue import KINDS
from .._run.host_record import HostRecord
from .._run.pools import unaccounted
from .cross_reference import annotate

FORMAT_VERSION = 1
FILE_NAME = "report.json"
STATUSES = ("checked", "no_htcondor", "unreachable", "failed")
NOTHING_CHECKED = "Nothing could be checked; the report says why"
NOT_CHECKED = ("unreachable", "failed")

Report = Mapping[str, Any]


def build(records: Sequence[HostRecord], gate: Mapping[str, Any], is_whole_inventory: bool) -> Report:
    looked_for = {name for record in records for name in record.survey.get("looked_for", ())}
    by_kind = {
        name: add_up(record.final[name]["summary"] for record in records if name in record.final)
        for name in KINDS
        if name in looked_for
    }
    # Each batch has a gate of its own.
    gates = [*(record.gate for record in records), gate]
    brakes = {(one["pool"], one["kind"]): one for own in gates for one in own.get("brakes", ())}
    statuses = [record.status for record in records]
    return {
        "format_version": FORMAT_VERSION,
        "generated_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "mode": gate["mode"],
        "plan": gate["plan"],
        "brakes": list(brakes.values()),
        "exemptions": _exemptions(records),
        "inventory": _inventory(records) if is_whole_inventory else None,
        "summary": {
            **add_up(by_kind.values()),
            "kinds": by_kind,
            "hosts": {"total": len(records), **{status: statuses.count(status) for status in STATUSES}},
        },
        "hosts": {
            record.name: {
                "status": record.status,
                "detail": record.trouble,
                "htcondor": _about(record),
                "switched_off": record.survey.get("switched_off"),
                "kinds": {name: result["summary"] for name, result in record.final.items()},
                "not_checked": record.survey.get("not_checked", []),
            }
            for record in records
        },
        "findings": annotate(
            [
                {**finding, "host": record.name}
                for record in records
                for result in record.final.values()
                for finding in result["findings"]
            ]
        ),
    }


def _about(record: HostRecord) -> dict[str, Any] | None:
    if not record.htcondor:
        return None
    return {**record.htcondor, "pool": record.pool, "collector_host": record.collector_host}


def has_checked_something(report: Report) -> bool:
    return any(not is_blind(totals) for host in report["hosts"].values() for totals in host["kinds"].values())


def failure(report: Report, fail_on: Sequence[str], must_have_checked: bool = True) -> str | None:
    """Why the playbook must exit non-zero, if it must."""
    summary = report["summary"]
    counts = {verdict: summary[verdict] for verdict in fail_on}
    if "leak" in counts:
        counts["leak"] -= summary["cleared"]
    if "unknown" in counts:
        counts["unknown"] += sum(summary["hosts"][status] for status in NOT_CHECKED)
    reasons = [f"{counted(summary['failed'], 'leak')} could not be cleared"] if summary["failed"] else []
    reasons += [f"condor_cleanup_fail_on has {verdict}, of which there are {n}" for verdict, n in counts.items() if n]
    if report["mode"] != "audit":
        stuck = (one for one in report["findings"] if one["outcome"] == "held_back" and one["details"].get(STOPS_WORK))
        reasons += [f"{one['subject']} on {one['host']} stops its daemon, and was held back" for one in stuck]
    if must_have_checked and not has_checked_something(report):
        reasons.append(NOTHING_CHECKED)
    return "; ".join(reasons) or None


def _exemptions(records: Sequence[HostRecord]) -> list[dict[str, Any]]:
    """Each once, although hosts may have their own."""
    rules = [read_rule("", given) for record in records for given in record.survey.get("exemptions", ())]
    matched: Counter[str] = Counter()
    for result in (result for record in records for result in record.found.values()):
        matched.update(result.get("excluded", {}))
    listed = {}
    for rule in rules:
        words = printable(rule.words)
        count = 0 if rule.has_ended else matched[words]
        state = "expired" if rule.has_ended else "in_use" if count else "unmatched"
        entry = {"rule": words, "reason": printable(rule.reason), "until": str(rule.until)}
        listed[tuple(entry.values())] = {**entry, "matched": count, "state": state}
    return list(listed.values())


def _inventory(records: Sequence[HostRecord]) -> dict[str, list[str]] | None:
    """The machines that only one of the collector and the inventory has."""
    asked = [(record, record.census["machines"]) for record in records if record.census]
    if not asked:
        return None
    advertised = {machine for machines in {record.pool: own for record, own in asked}.values() for machine in machines}
    absent = [record.name for record, __ in asked if record.machine not in advertised]
    return {"only_in_collector": sorted(unaccounted(advertised, records)), "only_in_inventory": absent}
