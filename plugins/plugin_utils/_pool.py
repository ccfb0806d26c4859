"""Who asks a pool's daemons, and what."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ._host_record import HostRecord

ASKERS = 3  # tried in turn; with the collector down, each costs a timeout


def askers(records: Sequence[HostRecord], earlier: Sequence[HostRecord]) -> list[dict[str, Any]]:
    """For each pool, the hosts that may ask its daemons. Central managers are let in most widely."""
    # The kinds of a pool itself are looked for once, however many batches there are.
    dealt_with = {record.pool for record in earlier if set(record.pool_kinds) & record.found.keys()}
    pools: dict[str, list[HostRecord]] = defaultdict(list)
    for record in records:
        if record.pool is not None and not record.survey.get("windows"):
            pools[record.pool].append(record)
    return [
        {"pool": pool, "host": record.name, "for_the_pool": pool not in dealt_with}
        for pool, members in pools.items()
        for record in sorted(members, key=_distance_from_the_centre)[:ASKERS]
    ]


def _distance_from_the_centre(record: HostRecord) -> tuple[bool, bool]:
    return "COLLECTOR" not in record.htcondor["daemons"], "SCHEDD" not in record.htcondor["daemons"]


def questions(records: Sequence[HostRecord], asker: HostRecord, for_the_pool: bool) -> str:
    own = asker.pool_kinds if for_the_pool else []
    by_kind: dict[str, dict[str, object]] = defaultdict(dict, {kind: {asker.name: None} for kind in own})
    for record in records:
        if record.pool == asker.pool:
            for kind, question in record.questions.items():
                by_kind[kind][record.name] = json.loads(question)
    return json.dumps(by_kind)
