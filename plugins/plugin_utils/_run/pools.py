"""Which hosts are one pool, who asks that pool's daemons, and what."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ...module_utils._host.pool_identity import place_of
from .host_record import HostRecord

ASKERS = 3  # tried in turn; with the collector down, each costs a timeout


def names(records: Sequence[HostRecord], earlier: Sequence[HostRecord] = ()) -> dict[str, str]:
    """The pool's name for each host's view. Hosts that share a collector are one pool."""
    views = {record.view: record.collectors for record in (*earlier, *records) if record.collector_host is not None}
    # A Windows host, or one that got no answer, goes by what others were told under the same spelling.
    told: dict[str, set[str]] = defaultdict(set)
    for entry, place in (pair for collectors in views.values() for pair in collectors.items()):
        told[place_of(entry)].update([place] if place else [])
    places = {
        view: {place or _only(told[place_of(entry)]) or place_of(entry) for entry, place in collectors.items()}
        for view, collectors in views.items()
    }
    answering = {place for own in told.values() for place in own}
    pools = {}
    for group in _joined(places.values()):
        members = [view for view, own in places.items() if own <= group]
        given = (record.pool for record in earlier if record.pool and record.view in members)
        pools.update(dict.fromkeys(members, next(given, ",".join(sorted(group & answering or group)))))
    return pools


def _only(places: Collection[str]) -> str | None:
    return next(iter(places)) if len(places) == 1 else None


def _joined(sets: Iterable[set[str]]) -> list[set[str]]:
    groups: list[set[str]] = []
    for own in sets:
        joined = own.union(*(group for group in groups if group & own))
        groups = [*(group for group in groups if not group & own), joined]
    return groups


def askers(
    records: Sequence[HostRecord], earlier: Sequence[HostRecord], pools: Mapping[str, str]
) -> list[dict[str, Any]]:
    """For each pool, the hosts that may ask its daemons."""
    # The kinds of a pool itself are looked for once, however many batches there are.
    dealt_with = {record.pool for record in earlier if set(record.pool_kinds) & record.found.keys()}
    members: dict[str, list[HostRecord]] = defaultdict(list)
    for record in records:
        if record.survey.get("may_ask"):
            members[pools[record.view]].append(record)
    return [
        {"pool": pool, "host": record.name, "for_the_pool": pool not in dealt_with}
        for pool, own in members.items()
        for record in sorted(own, key=_distance_from_the_centre)[:ASKERS]
    ]


def _distance_from_the_centre(record: HostRecord) -> tuple[int, bool, bool, str]:
    """More collectors know more of the pool, and central managers are let in most widely."""
    daemons, heard = record.htcondor["daemons"], set(record.collectors.values()) - {None}
    return -len(heard), "COLLECTOR" not in daemons, "SCHEDD" not in daemons, record.name


def questions(records: Sequence[HostRecord], asker: HostRecord, for_the_pool: bool) -> str:
    own = asker.pool_kinds if for_the_pool else []
    by_kind: dict[str, dict[str, object]] = defaultdict(dict, {kind: {asker.name: None} for kind in own})
    for record in records:
        if record.pool == asker.pool:
            for kind, question in record.questions.items():
                by_kind[kind][record.name] = json.loads(question)
    return json.dumps(by_kind)


def unaccounted(machines: Iterable[str], records: Sequence[HostRecord]) -> set[str]:
    """The machines that are none of these hosts. One that was not reached has only its inventory name to go by."""
    guessed = {record.name.lower() for record in records if not record.htcondor}
    return {name for name in set(machines) - {record.machine for record in records} if not guessed & names_of(name)}


def names_of(machine: str) -> set[str]:
    """What an inventory is likely to call it."""
    return {machine, machine.partition(".")[0]}
