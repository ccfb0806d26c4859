"""Core-hours lost and regained over the kept reports. Each report carries the figures of those before it.

Both are estimates, since a run sees only its own moment.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from ...module_utils._core.text import counted, span
from .model import History, PastRun, Report, time_of

HOUR = 3600
REGAINED_FOR = 24 * HOUR  # nobody knows how long a leak would have lasted


def begun(report: Report, keep_seconds: float) -> Report:
    """With a history that has only its length, for `carried_on`."""
    return {**report, "history": _history(report["generated_at"], keep_seconds, [], report) if keep_seconds else None}


def carried_on(
    report: Report, previous: Report | None, between: Iterable[Report] = (), is_aside: bool = False
) -> Report:
    """`report` has its trend. `between` are the partial runs since `previous`, which did not replace it."""
    if not report.get("history"):
        return report
    previous = previous if report["trend"] else None  # one of another pool, or a later one
    now, keep = time_of(report["generated_at"]), report["history"]["keep_seconds"]
    seconds = min(keep, (now - time_of(previous["generated_at"])).total_seconds()) if previous else 0
    earlier = [previous, *between] if previous else []
    runs = {run["run_id"]: run for one in earlier for run in (one.get("history") or {}).get("runs", ())}
    own: PastRun = {
        "at": report["generated_at"],
        "run_id": report.get("run_id", report["generated_at"]),
        "lost_core_hours": round(_lost_core_seconds(report, seconds, is_aside) / HOUR, 4),
        "regained_cpus": report["summary"]["regained"]["cpus"],
    }
    start = now - timedelta(seconds=keep)
    kept = [
        run
        for run in {**runs, own["run_id"]: own}.values()
        if time_of(run["at"]) >= start and (run["lost_core_hours"] or run["regained_cpus"])
    ]
    first = ((previous.get("history") or {}).get("since") or previous["generated_at"]) if previous else own["at"]
    return {**report, "history": _history(max(time_of(first), start).isoformat(), keep, kept, report)}


def _history(since: str, keep_seconds: float, runs: list[PastRun], report: Report) -> History:
    def seconds_since(run: PastRun) -> float:
        return (time_of(report["generated_at"]) - time_of(run["at"])).total_seconds()

    regained = sum(run["regained_cpus"] * max(0, min(REGAINED_FOR, seconds_since(run))) for run in runs)
    return {
        "since": since,
        "keep_seconds": keep_seconds,
        "lost_core_hours": round(sum(run["lost_core_hours"] for run in runs), 2),
        "regained_core_hours": round(regained / HOUR, 2),
        "runs": sorted(runs, key=lambda run: time_of(run["at"])),
    }


def _lost_core_seconds(report: Report, seconds: float, is_aside: bool) -> float:
    """A leak that the last report had counts for all the time since, and a new one for half of it, or for its age.

    What a partial run leaves is counted by the next whole one. The listed leaks stand for those that were left out.
    """
    cpus: Counter[str] = Counter()
    core_seconds: Counter[str] = Counter()
    for finding in report["findings"]:
        if finding["outcome"] == "cleared" if is_aside else finding["verdict"] in ("leak", "advice"):
            cpus[finding["kind"]] += finding["cost"]["cpus"]
            core_seconds[finding["kind"]] += finding["cost"]["cpus"] * _time_lost(finding, seconds)
    totals = report["summary"]["kinds"]
    return sum(
        core_seconds[kind] * totals[kind]["regained" if is_aside else "lost"]["cpus"] / listed
        for kind, listed in cpus.items()
        if listed and kind in totals
    )


def _time_lost(finding: Mapping[str, Any], seconds: float) -> float:
    if (finding.get("trend") or {}).get("state") == "persisting":
        return seconds
    return seconds / 2 if finding.get("age_seconds") is None else float(min(seconds / 2, finding["age_seconds"]))


def run_words(report: Report) -> str:
    """Empty for a report that has no id."""
    operator, job = report.get("operator"), report.get("awx_job")
    by = f"{f' by {operator}' if operator else ''}{f', AWX job {job}' if job else ''}"
    return f"Run {report['run_id']}{by}" if report.get("run_id") else ""


def core_hour_words(report: Report) -> str:
    """Empty while there is nothing to say."""
    history = report.get("history")
    if not history or not (history["lost_core_hours"] or history["regained_core_hours"]):
        return ""
    length = span((time_of(report["generated_at"]) - time_of(history["since"])).total_seconds())
    lost, regained = (counted(history[f"{name}_core_hours"], "core-hour") for name in ("lost", "regained"))
    return f"In the last {length}, leaks took about {lost}, and clearing gave back about {regained}."
