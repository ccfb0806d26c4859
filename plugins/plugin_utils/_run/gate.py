"""The gate between finding and clearing: the pool-wide brakes, and the plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .host_record import HostRecord
from .plans import Plan


def decide(records: Sequence[HostRecord], tripped: Sequence[Mapping[str, str]], plan: Plan | None) -> dict[str, Any]:
    """`hosts` has the kinds to clear on each host, and `approved` the ids to which a plan limits it."""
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
