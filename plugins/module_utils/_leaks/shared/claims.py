"""The two sides of a claim: what the startd says, and what the schedd says."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..._host.classads import Ad, number, text
from ..._host.schedd import Identity
from ..._sweep.findings import Cost
from .slot_ads import MEBIBYTE, host_in

STATUS_NAMES = {1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held", 6: "sending output", 7: "suspended"}
ON_A_SLOT = (2, 6, 7)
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
    def run(self) -> tuple[str, str, int]:
        """This run of this job on this slot. It stays the same when the slot goes from Claimed to Preempting."""
        return self.slot, self.job, self.started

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


def is_backed(claim: Claim, queue: Queue) -> bool:
    """Whether the schedd has any word of this claim, or of this job being on this slot. Status does not matter."""
    if claim.claim_id in queue.claim_ids:
        return True
    job = queue.jobs.get(claim.job)
    slot = claim.slot.lower()
    return job is not None and (text(job, "RemoteHost").lower() == slot or slot in queue.slots[claim.cluster])


class Denial(NamedTuple):
    """What it is worth that a schedd does not back a claim."""

    is_proof: bool
    reason: str
    words: str
    before_queue: bool = False


def denial_of(claim: Claim, queue: Queue) -> Denial:
    job = queue.jobs.get(claim.job)
    words = _whereabouts(claim, job)
    if job is None and not _is_the_claimant(claim, queue):
        doubt = f"But {claim.client} made the claim, and the schedd of that name is on {queue.identity.machine}."
        return Denial(False, "other_schedd", f"{words} {doubt}")
    if job and job["JobStatus"] in ON_A_SLOT and text(job, "RemoteHost").lower() in ("", parent_slot(claim.slot)):
        return Denial(False, "job_names_no_slot", words)
    return Denial(True, "job_gone" if job is None else "claim_disowned", words, _predates(claim, queue))


def parent_slot(name: str) -> str:
    """The partitionable slot, which is what a job names if the schedd has not learnt of the dynamic one."""
    return re.sub(r"_\d+@", "@", name.lower(), count=1)


def _whereabouts(claim: Claim, job: Ad | None) -> str:
    if job is None:
        return f"The schedd {claim.schedd} has no such job, and no job with this claim."
    place = f" on {text(job, 'RemoteHost')}" if text(job, "RemoteHost") else ""
    status = STATUS_NAMES.get(job["JobStatus"], f"in status {job['JobStatus']}")
    return f"The schedd {claim.schedd} has the job {status}{place}, without this claim."


def _is_the_claimant(claim: Claim, queue: Queue) -> bool:
    """A name without its host in it, such as `schedd@`, may be in use in two pools."""
    machine, client = queue.identity.machine.lower(), claim.client.lower()
    return (
        queue.identity.name.lower().rpartition("@")[2] == machine
        or client in (machine, machine.partition(".")[0])
        or client == host_in(queue.address)
    )


def _predates(claim: Claim, queue: Queue) -> bool:
    """On the schedd's own clock where the GlobalJobId has the time. Without it, a new queue reuses the whole id."""
    if stamp := re.search(r"#\d+\.\d+#(\d+)$", claim.job, re.ASCII):
        return claim.job not in queue.jobs and int(stamp[1]) < queue.identity.birthdate
    return claim.started < queue.identity.birthdate
