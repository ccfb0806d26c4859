"""plan.json: the leaks that a person has seen, and that a later run may clear."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

from ...module_utils._core.text import decoded, printable, shortened
from ...module_utils._errors import PoolkeeperError
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._protocol import WHOLE_POOL
from .._report.model import PlanHeading
from .pools import NodeNames, likely_central
from .records import HostRecord, leaks_in

FORMAT = "poolkeeper.htcondor plan"
FORMAT_VERSION = 1
TRIAGE = "triage"
FILE_NAME = "plan.json"
LARGEST_BYTES = 256 * 2**20  # some two million leaks
_ID = re.compile("[0-9a-f]{16}")
# A string, to pass over what is in it, or the comma that deleting a last line leaves behind.
_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*")|,(?=\s*[}\]])')

Leaks = Mapping[str, Mapping[str, Mapping[str, str]]]  # by host, kind and id: a line about it


class PlanRefusedError(PoolkeeperError):
    def __init__(self, source: str, why: str) -> None:
        super().__init__(printable(f"The plan {source} is refused, and nothing was cleared: {why}"))


@dataclass(frozen=True)
class Plan:
    pools: tuple[str, ...]
    created_at: datetime
    expires_at: datetime
    hosts: Leaks
    source: str = ""  # for messages
    is_of_triage: bool = False
    asked_from: tuple[str, ...] = ()  # the hosts that queried the pools' daemons

    def ids(self, host: str, kind: str) -> set[str]:
        """A kind of the pool is listed under the nodes that it is about, and any host may clear it."""
        hosts = self.hosts.values() if KINDS[kind].is_of_the_pool else [self.hosts.get(host, {})]
        return {leak for kinds in hosts for leak in kinds.get(kind, ())}

    @property
    def listed(self) -> int:
        return sum(len(leaks) for kinds in self.hosts.values() for leaks in kinds.values())

    def heading(self) -> PlanHeading:
        return {
            "created_at": self.created_at.isoformat(),
            "expires_at": self.expires_at.isoformat(),
            "listed": self.listed,
        }

    def as_document(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "pools": list(self.pools),
            "created_at": self.created_at.isoformat(),
            "expires_at": self.expires_at.isoformat(),
            **({"made_by": TRIAGE} if self.is_of_triage else {}),
            **({"asked_from": list(self.asked_from)} if self.asked_from else {}),
            "hosts": self.hosts,
        }

    def as_text(self) -> str:
        """One line for each leak, so that trimming is deleting lines."""
        return json.dumps(self.as_document(), indent=1) + "\n"

    def hosts_needed(self, hosts: Sequence[str], groups: Mapping[str, Sequence[str]]) -> list[str]:
        """Of these: those with leaks, and those that may ask the pool's daemons for them and clear its dead nodes."""
        of_the_pool = {name for name, kind in KINDS.items() if kind.is_of_the_pool}
        own = [host for host in hosts if self.hosts.get(host, {}).keys() - of_the_pool]
        dead = {host for host, kinds in self.hosts.items() if kinds.keys() & of_the_pool}
        central = [host for host in hosts if host in self.asked_from]
        if not central and (dead or not own):
            central = likely_central([host for host in hosts if host not in dead], groups)
        return list(dict.fromkeys([*own, *central]))

    def require_valid_for(self, records: Sequence[HostRecord]) -> None:
        if datetime.now(timezone.utc) >= self.expires_at:
            raise PlanRefusedError(self.source, f"it expired at {self.expires_at.isoformat()}. Run the audit again.")
        if self.is_of_triage and not self.listed:  # from the controller, it may know no host's name for the pool
            return
        checked = [record for record in records if record.pool is not None]
        foreign = [record for record in checked if not {record.pool, record.collector_host} & set(self.pools)]
        named = [record for record in foreign if record.name in self.hosts]
        if foreign and (named or len(foreign) == len(checked)):
            host = (named or foreign)[0]
            own = " and ".join(self.pools) or "no pool"
            raise PlanRefusedError(self.source, f"it was made for {own}, but {host.name} belongs to {host.pool}.")


def plan_of(records: Sequence[HostRecord], names: NodeNames, lifetime: float) -> Plan:
    now = datetime.now(timezone.utc).replace(microsecond=0)
    by_host: dict[str, dict[str, dict[str, str]]] = {}
    for record, kind in ((record, kind) for record in records for kind in KINDS if kind in record.found):
        for node, own in record.found[kind].get("nodes", {WHOLE_POOL: record.found[kind]}).items():
            if leaks := leaks_in(own):
                host = record.name if node == WHOLE_POOL else names.of(node)
                by_host.setdefault(host, {}).setdefault(kind, {}).update(leaks)
    # With the spellings, by which a host is still known when its collector does not answer.
    pools = tuple(sorted({name for one in records for name in (one.pool, one.collector_host) if name is not None}))
    return Plan(pools, now, now + timedelta(seconds=int(lifetime)), by_host)


def read(path: str) -> Plan:
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise PlanRefusedError(path, f"{error.strerror}.") from error
    if len(data) > LARGEST_BYTES:
        raise PlanRefusedError(path, f"it is larger than {LARGEST_BYTES // 2**20} MiB.")
    return parse(data, path)


def parse(data: bytes, source: str) -> Plan:
    # Stray bytes can only spoil a description: in an id, a host or a time they match nothing or are refused.
    text = decoded(data)
    try:
        document = json.loads(_LAST_COMMA.sub(lambda match: match[1] or "", text), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise PlanRefusedError(source, f"it is damaged: {error}.") from error
    return _from_document(document, source)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would let the last of two equal keys win, unseen by whoever approved the first."""
    unique: dict[str, Any] = {}
    for key, value in pairs:
        if key in unique:
            raise ValueError(f"{shortened(key, 60)!r} appears twice")
        unique[key] = value
    return unique


def _from_document(document: object, source: str) -> Plan:
    if not isinstance(document, dict) or str(document.get("format")).split() != FORMAT.split():
        why = f'it is not a plan, since its "format" is not "{FORMAT}". The audit writes one as {FILE_NAME}.'
        raise PlanRefusedError(source, why)
    if (version := shortened(str(document.get("format_version")).strip(), 60)) != str(FORMAT_VERSION):
        raise PlanRefusedError(source, f"it has format version {version}, and this release reads {FORMAT_VERSION}.")
    try:
        pools = document.get("pools")
        if not isinstance(pools, list) or not all(isinstance(pool, str) for pool in pools):
            raise ValueError("pools is not a list of names")
        times = [_time(document, name) for name in ("created_at", "expires_at")]
        asked_from = document.get("asked_from", [])
        if not isinstance(asked_from, list):
            raise ValueError("asked_from is not a list of hosts")
        leaks, is_of_triage = _leaks(document.get("hosts")), document.get("made_by") == TRIAGE
        return Plan(tuple(pools), times[0], times[1], leaks, source, is_of_triage, tuple(map(str, asked_from)))
    except ValueError as error:
        raise PlanRefusedError(source, f"it is damaged: {error}.") from error


def _time(document: Mapping[str, Any], name: str) -> datetime:
    text = str(document.get(name)).strip()
    with suppress(ValueError):
        time = datetime.fromisoformat(re.sub("[zZ]$", "+00:00", text))
        if time.tzinfo:
            return time
    raise ValueError(f"{name} is {shortened(text, 60)!r}, not a time with a zone such as 2027-01-31T06:00:00+00:00")


def _leaks(hosts: object) -> Leaks:
    if not isinstance(hosts, dict):
        raise ValueError("it has no mapping of hosts")
    for host, kinds in hosts.items():
        if not isinstance(kinds, dict) or not all(isinstance(leaks, dict) for leaks in kinds.values()):
            raise ValueError(f"the entry of {host} is not a mapping of kinds to leaks")
        for name, line in (leak for leaks in kinds.values() for leak in leaks.items()):
            if not _ID.fullmatch(name):
                raise ValueError(f"{shortened(name, 60)!r} under {host} is not the id of a finding")
            if not isinstance(line, str):  # whoever wrote false or null meant to spare it
                raise ValueError(f"{name} under {host} has no description. To spare a leak, delete its line")
    return hosts
