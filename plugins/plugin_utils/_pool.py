"""Who asks a pool's daemons, and what."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence

from ._host_record import HostRecord

ASKERS = 3  # tried in turn; with the collector down, each costs a timeout


def askers(records: Sequence[HostRecord]) -> list[dict[str, str]]:
    """For each pool, the hosts that may ask its daemons. Central managers are let in most widely."""
    pools: dict[str, list[HostRecord]] = defaultdict(list)
    for record in records:
        if record.pool is not None and not record.survey.get("windows"):
            pools[record.pool].append(record)
    return [
        {"pool": pool, "host": record.name}
        for pool, members in pools.items()
        for record in sorted(members, key=_distance_from_the_centre)[:ASKERS]
    ]


def _distance_from_the_centre(record: HostRecord) -> tuple[bool, bool]:
    return "COLLECTOR" not in record.htcondor["daemons"], "SCHEDD" not in record.htcondor["daemons"]


def questions(records: Sequence[HostRecord], asker: HostRecord) -> str:
    by_kind: dict[str, dict[str, object]] = defaultdict(dict, {kind: {asker.name: None} for kind in asker.pool_kinds})
    for record in records:
        if record.pool == asker.pool:
            for kind, question in record.questions.items():
                by_kind[kind][record.name] = json.loads(question)
    return json.dumps(by_kind)
