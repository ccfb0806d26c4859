"""Measuring who makes the load that HTCondor does not count as its own."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping

from ..._host import accounts, processes
from ..._host.accounts import require_root
from ..._host.installation import Installation
from ..._host.processes import Process, ProcessTable
from ..orphan_proc import traces
from ..orphan_proc.families import Family, families_in, finding_of
from ..orphan_proc.observer import Observer
from ..shared.site import Site, site_of
from .judge import ESCAPED, ORPHANS, OTHER, Source

SAMPLES = 8
INTERVAL = 0.25


def measure(condor: Installation) -> list[Source]:
    """The heaviest first. What HTCondor tracks as a job's is left out."""
    require_root()
    loads = _sample()
    observer = Observer(site_of(condor))
    snapshot = observer.snapshot()
    settled: set[str] = set()
    sources = []
    for starter in (starter.process for starter in snapshot.starters):
        parent, members = observer.table.by_pid.get(starter.parent), observer.table.families([starter])
        if parent and parent.name == "condor_schedd":  # no slot counts a local universe job
            continue
        settled.update(member.identity for member in members)
        if not (parent and parent.name == "condor_startd") and (load := _total(members, loads)):
            busiest = max(members, key=lambda member: loads.get(member.identity, 0))
            sources.append(_source(ORPHANS, load, busiest))
    for family in families_in(snapshot, {}):
        origin = _origin(family, snapshot.site)
        if origin != OTHER:
            settled.update(member.identity for member in family.members)
        if origin in (ORPHANS, ESCAPED) and (load := _total(family.members, loads)):
            found = finding_of(family, snapshot.boot_id)
            pid, command = found.details["pids"][0], found.details["command"]
            sources.append(Source(origin, load, pid, found.owner or "", command, found.id))
    for process in observer.table.by_pid.values():
        if process.identity not in settled and process.pid != os.getpid() and loads.get(process.identity):
            sources.append(_source(OTHER, loads[process.identity], process))
    return sorted(sources, key=lambda source: -source.load)


def _source(origin: str, load: float, process: Process) -> Source:
    """Only its name: an unrelated command line may hold a password."""
    uid = processes.real_uid(process)
    return Source(origin, load, process.pid, "" if uid is None else accounts.name_of(uid), process.name)


def _origin(family: Family, site: Site) -> str | None:
    """None for a job's detached processes that HTCondor still follows."""
    if family.ruling.verdict in ("leak", "advice"):
        return ORPHANS
    if family.ruling.reason not in ("job_running", "owner_unclear"):
        return OTHER
    for root in family.roots:
        variables = processes.environment(root.process)
        if not traces.tags(root.marks, site) and not any(name.startswith("_CONDOR_ANCESTOR_") for name in variables):
            return ESCAPED
    return None


def _total(members: Iterable[Process], loads: Mapping[str, float]) -> float:
    return sum(loads.get(member.identity, 0) for member in members)


def _sample() -> dict[str, float]:
    """By identity. Load counts waiting for a core or a disk too, which CPU time alone would miss."""
    began = time.monotonic()
    table = ProcessTable()
    # A state is that of the first thread only, so the others show by their CPU time.
    used_before = {process: _cpu_seconds(process) for process in table.by_pid.values() if process.threads > 1}
    active: Counter[str] = Counter()
    for __ in range(SAMPLES):
        time.sleep(INTERVAL)
        active.update(process.identity for process in ProcessTable().by_pid.values() if process.state in "RD")
    loads = {identity: count / SAMPLES for identity, count in active.items() if count > 1}
    for process, before in used_before.items():
        if before is not None and (after := _cpu_seconds(process)):
            loads[process.identity] = max(loads.get(process.identity, 0), (after - before) / (time.monotonic() - began))
    return loads


def _cpu_seconds(process: Process) -> float | None:
    return processes.probe(process, lambda handle: float(sum(handle.cpu_times()[:2])))
