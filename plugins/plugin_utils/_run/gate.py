"""The gate between finding and clearing: the pool's budgets, and the plan."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._core.findings import Origin
from ...module_utils._core.policy import NOT_LISTED
from ...module_utils._core.selection import Selection
from ...module_utils._errors import BadOptionError
from ...module_utils._kinds.catalogue import KINDS
from .._report.model import ExceededBudget
from .plans import Plan
from .records import NO_RESULT, HostRecord, leaks_in


def decide(record: HostRecord, exceeded: Sequence[ExceededBudget], plan: Plan | None, may_clear: bool) -> None:
    """Notes which kinds the host is to clear, and why the others wait."""
    record.exceeded_budgets = [one for one in exceeded if one["pool"] == record.pool]
    over_budget = {one["kind"]: one["detail"] for one in record.exceeded_budgets}
    approved: set[str] = set()
    for kind, answer in record.final.items():
        if kind in over_budget:
            record.end(kind, "held_back", "pool_budget", over_budget[kind])
        elif may_clear and answer["due"] and kind in record.settings.clear:
            listed = plan.ids(record.name, kind) & leaks_in(answer).keys() if plan else set()
            if plan and not listed:
                record.end(kind, "held_back", "not_listed", NOT_LISTED)
            else:
                record.to_clear.append(kind)
                approved |= listed
    for kind in (holder for name in record.to_clear for holder in KINDS[name].takes_along):
        if kind in record.found and record.found[kind]["due"] and kind not in (*record.to_clear, *record.ended):
            record.to_clear_along.append(kind)
            approved |= plan.ids(record.name, kind) if plan else set()
    record.approved = ",".join(sorted(approved)) if plan else None
    record.take_failed_clearing(NO_RESULT)  # until the host says otherwise


def refuse_ambiguous_jobs(records: Sequence[HostRecord], jobs: Sequence[str] | None) -> None:
    """Each host sees only its own leaks, which may all be of one schedd."""
    selected = (
        Origin(job=job, schedd=schedd)
        for record in records
        for answer in record.found.values()
        for job, schedd in answer.get("selected_jobs", ())
    )
    if doubt := Selection(jobs=jobs).doubt(selected):
        raise BadOptionError(f"condor_cleanup_only_jobs is ambiguous. {doubt}")
