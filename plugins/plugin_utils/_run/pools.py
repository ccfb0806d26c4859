"""Which hosts are one pool, which of them query its daemons, and about what."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from ...module_utils._host.pool_identity import place_of
from .records import HostRecord

MOST_TRIED = 3  # hosts, in turn; with the collector down, each costs a timeout


def assign(records: Sequence[HostRecord], earlier: Sequence[HostRecord] = ()) -> None:
    """Gives each host its pool's name. Hosts that share a collector are one pool."""
    members = [record for record in records if record.collector_host is not None]
    views = {_view(one): one.collectors for one in (*earlier, *members) if one.collector_host is not None}
    # A Windows host, or one that got no answer, goes by what others were told under the same spelling.
    told: dict[str, set[str]] = defaultdict(set)
    for entry, place in (pair for collectors in views.values() for pair in collectors.items()):
        told[place_of(entry)].update([place] if place else [])
    places = {
        view: {
            one  # a child collector stands for all its parents
            for entry, place in collectors.items()
            for one in (place or _only(told[place_of(entry)]) or place_of(entry)).split(",")
        }
        for view, collectors in views.items()
    }
    answering = {place for own in told.values() for said in own for place in said.split(",")}
    pools = {}
    for group in _joined(places.values()):
        joined = [view for view, own in places.items() if own <= group]
        given = (record.pool for record in earlier if record.pool and _view(record) in joined)
        pools.update(dict.fromkeys(joined, next(given, ",".join(sorted(group & answering or group)))))
    for record in members:
        record.pool = pools[_view(record)]


def _view(record: HostRecord) -> tuple[tuple[str, str | None], ...]:
    """The same for hosts that know the same of their pool."""
    return tuple(record.collectors.items())


def _only(places: Collection[str]) -> str | None:
    return next(iter(places)) if len(places) == 1 else None


def _joined(sets: Iterable[set[str]]) -> list[set[str]]:
    groups: list[set[str]] = []
    for own in sets:
        joined = own.union(*(group for group in groups if group & own))
        groups = [*(group for group in groups if not group & own), joined]
    return groups


def hosts_to_query_from(records: Sequence[HostRecord]) -> list[str]:
    """A few of each pool, the best first."""
    members = defaultdict(list)
    for record in records:
        if record.survey["can_query_pool"]:
            members[record.pool].append(record)
    return [one.name for own in members.values() for one in sorted(own, key=_distance_from_the_centre)[:MOST_TRIED]]


def _distance_from_the_centre(record: HostRecord) -> tuple[int, bool, bool, str]:
    """More collectors know more of the pool, and central managers are let in most widely."""
    daemons = record.survey["htcondor"]["daemons"] if record.survey["htcondor"] else []
    heard = set(record.collectors.values()) - {None}
    return -len(heard), "COLLECTOR" not in daemons, "SCHEDD" not in daemons, record.name


def questions(records: Sequence[HostRecord], host: HostRecord, includes_pool_kinds: bool) -> dict[str, dict[str, str]]:
    """What this host is to ask for its pool, by kind and host."""
    by_kind = {kind: {host.name: "null"} for kind in host.pool_kinds if includes_pool_kinds}
    for record in records:
        if record.pool == host.pool:
            for kind, question in record.survey["questions"].items():
                by_kind.setdefault(kind, {})[record.name] = question
    return by_kind


def unaccounted(machines: Iterable[str], records: Sequence[HostRecord]) -> set[str]:
    """The machines that are none of these hosts. One that was not reached has only its inventory name to go by."""
    guessed = {record.name.lower() for record in records if not record.machine}
    return {name for name in set(machines) - {record.machine for record in records} if not guessed & names_of(name)}


def names_of(machine: str) -> set[str]:
    """What an inventory is likely to call it."""
    return {machine, machine.partition(".")[0]}


class NodeNames:
    """The inventory's name for a machine that the collector lists."""

    def __init__(self, records: Sequence[HostRecord], inventory: Iterable[str]) -> None:
        self._known = {record.machine: record.name for record in records if record.machine}
        placed = {record.name for record in records if record.machine}
        self._guessed = {name.lower(): name for name in inventory if name not in placed}

    def of(self, node: str) -> str:
        machine = node.rpartition("@")[2].lower()  # a second startd has a name of its own before it
        guesses = (self._guessed.get(name) for name in (machine, machine.partition(".")[0]))
        return self._known.get(machine) or next(filter(None, guesses), machine)


def likely_central(hosts: Sequence[str], groups: Mapping[str, Sequence[str]]) -> list[str]:
    """A few hosts to query from, before any has been surveyed. The groups are those of the inventory plugin."""
    ranks = [set(groups.get(name, ())) for name in ("condor_central_managers", "condor_access_points")]
    return sorted(hosts, key=lambda host: [host not in members for members in ranks])[:MOST_TRIED]
