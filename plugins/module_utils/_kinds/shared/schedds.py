"""What the kinds that live in a queue share: this host's schedds, and the startds that their jobs name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Callable

from ..._core.cleaner import Cleaner
from ..._core.parts import Parts
from ..._errors import NoAnswerError
from ..._host.classads import Ad, text
from ..._host.collector import Collectors
from ..._host.installation import Daemon, Installation
from ..._host.remote_startds import MOST_ASKED, answering_slots
from ..._host.schedd import BUCKETS, Identity, Schedd, address_of, host_elsewhere
from .claims import schedd_of
from .slot_ads import nodes_in, startd_of, usual_silence
from .standby import standing_by

PARALLEL_UNIVERSE = 11
# By startd: its slots; an error if only the collector hears from it; None if nobody does; missing if not advertised.
Peers = Mapping[str, "list[Ad] | NoAnswerError | None"]


class OwnSchedd(Cleaner):
    """One schedd of this host."""

    def __init__(self, condor: Installation, daemon: Daemon, settings: Mapping[str, Any]) -> None:
        self.condor = condor
        self.daemon = daemon
        self.settings = settings

    @property
    def schedd(self) -> Schedd:
        return Schedd(self.condor, address_of(self.daemon))

    @cached_property
    def spools(self) -> set[str]:
        """As configured and as resolved. For a kind with the option alternate_roots."""
        names = (self.daemon.config.text("SPOOL"), *self.settings["alternate_roots"])
        return {*names, *map(os.path.realpath, names)}

    def jobs(self, attributes: Sequence[str], constraint: str) -> tuple[list[Ad], Identity]:
        schedd = self.schedd
        jobs, identity = schedd.jobs(attributes, constraint), schedd.identity()
        if identity.machine.lower() != self.daemon.config.text("FULL_HOSTNAME").lower():
            raise NoAnswerError(f"the schedd that this host's SPOOL names runs on {identity.machine}")
        return jobs, identity


def for_each_schedd(
    kind: str, part: Callable[[Installation, Daemon, Mapping[str, Any]], Cleaner]
) -> Callable[[Installation, Mapping[str, Any]], Cleaner]:
    def cleaner(condor: Installation, settings: Mapping[str, Any]) -> Parts:
        parts = {}
        for daemon in condor.daemons("SCHEDD"):
            name, machine = daemon.name.lower(), host_elsewhere(condor, daemon)
            parts[name] = (
                standing_by(kind, condor.machine, name, machine) if machine else part(condor, daemon, settings)
            )
        return Parts(kind, condor.machine, parts, settings["deadline"])

    return cleaner


def job_id(job: Ad) -> str:
    return f"{job['ClusterId']}.{job['ProcId']}"


def place_in_spool(job: Ad) -> tuple[str, str, str]:
    cluster, proc = job["ClusterId"], job["ProcId"]
    return str(cluster % BUCKETS), str(proc % BUCKETS), f"cluster{cluster}.proc{proc}.subproc0"


def peer_of(job: Ad) -> str:
    """The startd's name, or nothing for a job that is on no slot."""
    return startd_of({"Name": text(job, "RemoteHost")})[0]


def ask_peers(condor: Installation, jobs: Iterable[Ad]) -> Peers:
    """Addresses come from the collector: an owner can put any address into a job."""
    names = {peer_of(job) for job in jobs} - {""}
    collectors = Collectors(condor)
    ads = collectors.slots() if names else []
    listed = {(name, text(ad, "MyAddress")) for ad in ads if (name := startd_of(ad)[0]) in names}
    asked = set(sorted({address for __, address in listed})[:MOST_ASKED])
    answers = answering_slots(condor, asked)
    peers: dict[str, list[Ad] | None] = dict.fromkeys(name for name, __ in listed)
    for name, address in listed:
        if address in answers:
            peers[name] = [*(peers[name] or ()), *answers[address]]
    if None not in peers.values():
        return peers
    # A firewall or an access rule can keep this host from a startd that is well.
    nodes = nodes_in(ads, collectors.latest_update(ads))
    heard = {node.name for node in nodes if node.silence <= usual_silence(condor.config)}
    heard |= {name for name, address in listed if address not in asked}  # silence proves nothing of these
    unreachable = NoAnswerError("that startd is in the collector, but gave this host no answer")
    return {name: unreachable if slots is None and name in heard else slots for name, slots in peers.items()}


def has_job(slots: Iterable[Ad], job: Ad, schedd: Identity) -> bool:
    """By id, which an owner cannot edit. Every node of a parallel job shows the id of its first."""
    ids = (job_id(job), f"{job['ClusterId']}.0") if job["JobUniverse"] == PARALLEL_UNIVERSE else (job_id(job),)
    return any(text(ad, "JobId") in ids and _may_be_from(schedd, ad, job) for ad in slots)


def _may_be_from(schedd: Identity, slot: Ad, job: Ad) -> bool:
    """Where only a GlobalJobId names the schedd, an edit of it must not take the job from the slot that it names."""
    is_its_slot = text(slot, "Name").lower() == text(job, "RemoteHost").lower()
    return schedd_of(slot).lower() == schedd.name.lower() or (is_its_slot and not text(slot, "RemoteScheddName"))
