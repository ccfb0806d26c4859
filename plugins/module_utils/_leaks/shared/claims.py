"""The two sides of a claim: what the startd says, and what the schedd says."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..._host.classads import Ad, number, text
from ..._host.processes import Process
from ..._host.schedd import Identity
from ..._sweep.findings import Cost, stable_id

KIND = "ghost_slot"
MEBIBYTE = 1024 * 1024
DAY = 86400  # stands in for a time limit that is an expression
JOB_ATTRIBUTES = (
    *("GlobalJobId", "JobStatus", "EnteredCurrentStatus"),
    *("PublicClaimId", "PublicClaimIds", "RemoteHost", "RemoteHosts", "AllRemoteHosts"),
)


class Claim(NamedTuple):
    """A slot that carries a job of some schedd."""

    slot: str
    job: str  # GlobalJobId
    cluster: int
    schedd: str
    client: str  # the host that made the claim
    claim_id: str  # the public part, which a Preempting slot no longer shows
    state: str
    activity: str
    started: int
    age: int
    activity_age: int
    cpus: int
    memory_bytes: int
    user: str
    accounting_group: str
    starter_pid: int | None

    @property
    def id(self) -> str:
        """This run of this job on this slot. It stays the same when the slot goes from Claimed to Preempting."""
        return stable_id(KIND, self.slot, self.job, self.started)

    @property
    def cost(self) -> Cost:
        return Cost(cpus=self.cpus, memory_bytes=self.memory_bytes)


def claims_in(slots: Iterable[Ad]) -> list[Claim]:
    """Whatever names no schedd (fetched work, backfill, an idle claim) is not ours to judge."""
    claims = []
    for ad in slots:
        job_id = re.fullmatch(r"(\d+)\.\d+", text(ad, "JobId"), re.ASCII)
        if job_id and text(ad, "GlobalJobId") and text(ad, "RemoteScheddName") and not _holds_common_files(ad):
            now, started = number(ad, "MyCurrentTime") or 0, number(ad, "JobStart") or 0
            claims.append(
                Claim(
                    slot=text(ad, "Name"),
                    job=text(ad, "GlobalJobId"),
                    cluster=int(job_id[1]),
                    schedd=text(ad, "RemoteScheddName"),
                    client=text(ad, "ClientMachine"),
                    claim_id=text(ad, "PublicClaimId"),
                    state=text(ad, "State"),
                    activity=text(ad, "Activity"),
                    started=started,
                    age=max(0, now - (started or now)),
                    activity_age=max(0, now - (number(ad, "EnteredCurrentActivity") or now)),
                    cpus=number(ad, "Cpus") or 0,
                    memory_bytes=(number(ad, "Memory") or 0) * MEBIBYTE,
                    user=text(ad, "RemoteUser"),
                    accounting_group=text(ad, "AccountingGroup"),
                    starter_pid=number(ad, "StarterPid"),
                )
            )
    return claims


def _holds_common_files(ad: Ad) -> bool:
    """Such a slot shows the id of the first job that wanted the files, but no job's ad ever has its claim."""
    return ad.get("IsDataSlot") is True or number(ad, "Cpus") == 0


class Starter(NamedTuple):
    process: Process
    runs_exit_hook: bool = False
    commands: tuple[str, ...] = ()  # of all that runs below it
    sandbox: str | None = None


class Queue:
    """One schedd's whole answer about some clusters."""

    def __init__(self, identity: Identity, address: str, jobs: Iterable[Ad]) -> None:
        self.identity = identity
        self.address = address
        self.jobs: dict[str, Ad] = {}
        self.claim_ids: set[str] = set()
        # By cluster, since a parallel job lists its nodes on procs other than the one that the slots name.
        self.slots: dict[int, set[str]] = defaultdict(set)
        for job in jobs:
            self.jobs[text(job, "GlobalJobId")] = job
            self.claim_ids.update(_listed(job, "PublicClaimId", "PublicClaimIds"))
            if text(job, "PublicClaimIds"):  # the schedd never deletes the lists of slots of an earlier run
                named = _listed(job, "RemoteHosts", "AllRemoteHosts")
                self.slots[job["ClusterId"]].update(name.lower() for name in named)


def _listed(job: Ad, *attributes: str) -> set[str]:
    values = [text(job, attribute) for attribute in attributes]
    return {*values, *(item.strip() for value in values for item in value.split(","))} - {""}
