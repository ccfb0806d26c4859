"""The gate between finding and clearing: the pool-wide brakes, and the plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..module_utils._sweep.policy import Budget
from ._host_record import HostRecord
from ._plan import Plan


def brakes(records: Sequence[HostRecord], budgets: Mapping[str, Budget]) -> list[dict[str, str]]:
    """The kinds of which so much of a pool looks leaked that something else must be wrong."""
    tripped = []
    for pool in sorted({record.pool for record in records if record.pool is not None}):
        for kind, budget in budgets.items():
            found = [record.found[kind] for record in records if record.pool == pool and kind in record.found]
            leaked, alive = (sum(result.get(count, 0) for result in found) for count in ("leaked_jobs", "live_jobs"))
            if detail := budget.excess(leaked, alive, f"the pool {pool}"):
                tripped.append({"kind": kind, "pool": pool, "detail": detail})
    return tripped


def decide(
    records: Sequence[HostRecord], budgets: Mapping[str, Budget], plan: Plan | None, earlier: Sequence[HostRecord] = ()
) -> dict[str, Any]:
    """`hosts` has the kinds to clear on each host, and `approved` the ids to which a plan limits it.

    The hosts of `earlier` batches count towards the brakes, which small batches would otherwise never trip.
    """
    keeps_budgets = any(record.survey.get("keeps_budgets") for record in (*earlier, *records))
    tripped = brakes([*earlier, *records], budgets) if keeps_budgets else []
    braked = {(brake["pool"], brake["kind"]) for brake in tripped}
    hosts, approved = {}, {}
    for record in records:
        due = [kind for kind, result in record.found.items() if result.get("due") and kind in record.survey["clear"]]
        kinds = [kind for kind in due if (record.pool, kind) not in braked]
        if plan:
            listed = {kind: plan.ids(record.name, kind) & record.leaks(kind).keys() for kind in kinds}
            kinds = [kind for kind in kinds if listed[kind]]
            if kinds:
                approved[record.name] = ",".join(sorted(name for ids in listed.values() for name in ids))
        if kinds:
            hosts[record.name] = kinds
    return {"hosts": hosts, "approved": approved, "brakes": tripped, "plan": plan and plan.heading()}
