"""Which pool a host is in, as its collectors tell."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from .._errors import NoAnswerError
from .config import Config
from .installation import Installation

USUAL_PORT = 9618
PATIENCE_SECONDS = 10  # every host asks, and a collector that is down must not hold up each for long
_ADDRESS = re.compile(r"<?(\[.*?\]|[^:?>]*)(?::(\d+))?")
_LOOPBACK = re.compile(r"localhost(\.localdomain)?|127\.[\d.]+|\[::1\]")
_KNOBS = r"(^(\w+\.)?(FULL_HOSTNAME|IP_ADDRESS|COLLECTOR_HOST|CONDOR_VIEW_HOST)$)"  # a leading ^ asks for a template


class Collector(NamedTuple):
    """What a running collector says of itself. Its ads would not do: they include those of other collectors."""

    machine: str = ""  # empty if it does not answer
    parents: tuple[str, ...] = ()  # as entries of COLLECTOR_HOST; only a child has any
    may_have_children: bool = False


def place_of(entry: str, machine: str = "", usual_port: int = USUAL_PORT) -> str:
    """An entry of COLLECTOR_HOST as its host, or as `machine`, with the port only if that is not the usual one."""
    match = _ADDRESS.match(entry)
    host, port = (match[1], int(match[2] or usual_port)) if match else (entry, usual_port)
    return (machine or host).lower().rstrip(".") + ("" if port == USUAL_PORT else f":{port}")


def ask_collector_names(condor: Installation) -> dict[str, str]:
    """For each entry of COLLECTOR_HOST that answers, the places that it stands for, with commas between them.

    Hosts spell one collector many ways, and a child stands for its parents.
    """
    usual_port = condor.config.integer("COLLECTOR_PORT") or USUAL_PORT
    names = {}
    for entry in condor.config.words("COLLECTOR_HOST"):
        machines = {top: collector_at(condor, top).machine for top in collector_at(condor, entry).parents or [entry]}
        if collector_at(condor, entry).machine:
            names[entry.lower()] = ",".join(sorted({place_of(top, machines[top], usual_port) for top in machines}))
    return names


def top_collectors(condor: Installation) -> list[str]:
    """COLLECTOR_HOST, with each child replaced by its parents. A child knows no schedd, and only some of the slots."""
    entries = condor.config.words("COLLECTOR_HOST")
    return list(dict.fromkeys(top for entry in entries for top in collector_at(condor, entry).parents or [entry]))


@lru_cache(maxsize=64)
def collector_at(condor: Installation, entry: str) -> Collector:
    impatient = condor.with_timeout(min(condor.timeout, PATIENCE_SECONDS))
    only_this = {f"_CONDOR_{scope}COLLECTOR_HOST": entry for scope in ("", "TOOL.")}
    with suppress(NoAnswerError):
        dump = impatient.run("condor_config_val", "-collector", "-dump", "-expand", _KNOBS, environment=only_this)
        config = Config.from_dump(dump)
        forwards = any(config.matching(r"(\w+\.)?CONDOR_VIEW_HOST"))
        return Collector(config.text("FULL_HOSTNAME"), parents_of(entry, config), forwards)
    return Collector()


def parents_of(entry: str, config: Config) -> tuple[str, ...]:
    """A child forwards to its own COLLECTOR_HOST. Any other target is a view server, which several pools may share."""
    machine = config.text("FULL_HOSTNAME").lower()
    own_names = (machine, machine.partition(".")[0], config.text("IP_ADDRESS"))

    def from_here(other: str) -> str:
        """The collector's names for its own machine may mean nothing on this host, or this host itself."""
        host = _host_in(other)
        is_own = host.lower() in own_names or _LOOPBACK.fullmatch(host.lower())
        return other.replace(host, _host_in(entry), 1) if is_own else other

    tops = tuple(map(from_here, config.words("COLLECTOR_HOST")))
    targets = {place_of(from_here(target)) for target in config.words("CONDOR_VIEW_HOST")}
    return tops if targets & set(map(place_of, tops)) else ()


def _host_in(entry: str) -> str:
    match = _ADDRESS.match(entry)
    return match[1] if match else entry
