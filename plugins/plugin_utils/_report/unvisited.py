"""Hosts that a clean-up with a plan had no need of. They stand as the last report has them, or alerts would resolve."""

from __future__ import annotations

from ...module_utils._core.text import counted
from .model import Report, found_by, summary_of

NOTE = "The plan has nothing for"


def carried_over(report: Report, previous: Report | None) -> Report:
    wanted = [name for name in report.get("unvisited") or () if name not in report["hosts"]]
    if not wanted:
        return report
    known = previous["hosts"] if previous else {}
    hosts = {name: known[name] for name in wanted if name in known and not _has_outcomes(known[name]["kinds"])}
    note = f"{NOTE} {counted(len(wanted), 'host')}, which this run did not look at."
    if previous and hosts:
        note += f" The figures of {len(hosts)} are from the report of {previous['generated_at']}."
        findings = [one for one in previous["findings"] if found_by(one) in hosts]
        nodes = [*report["nodes"], *(one for one in previous.get("nodes") or () if one["asked_from"] in hosts)]
        hosts = {**report["hosts"], **hosts}
        report = {
            **report,
            "hosts": hosts,
            "nodes": nodes,
            "findings": [*report["findings"], *findings],
            "summary": summary_of(report["summary"]["kinds"], hosts, nodes),
            "inventory": previous.get("inventory"),
        }
    return {**report, "notes": [*(one for one in report.get("notes") or () if not one.startswith(NOTE)), note]}


def _has_outcomes(kinds: Report) -> bool:
    """Those of an earlier run must not pass for this one's."""
    return any(totals[outcome] for totals in kinds.values() for outcome in ("cleared", "would_clear", "failed"))
