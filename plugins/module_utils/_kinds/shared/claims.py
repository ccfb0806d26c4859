"""The two sides of a claim: what the startd says, and what the schedd says."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..._core.findings import Cost
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..._host.schedd import Identity
from .slot_ads import MEBIBYTE, gpus_in, host_in

_STATUSES = "idle,running,removed,completed,held,sending output,suspended,failed,blocked,preparing"
STATUS_NAMES = dict(enumerate(_STATUSES.split(","), 1))
ON_A_SLOT = (2, 6, 7)  # a blocked job waits for common files, and has no starter of its own
LEAVING = (3, 4, 5)  # removed, completed, held
UNMARKED_DATA_SLOTS = ((25, 9), (25, 10))  # schedds of these releases stage common files in an ordinary slot
JOB_ATTRIBUTES = (
    *("GlobalJobId", "JobStatus", "EnteredCurrentStatus"),
    *("PublicClaimId", "PublicClaimIds", "RemoteHost", "RemoteHosts", "AllRemoteHosts"),
)
_GLOBAL_JOB_ID = re.compile(r"(?P<schedd>.+)#(?P<cluster>\d+)\.\d+(?:#(?P<time>\d{1,20}))?", re.ASCII)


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
    is_named_by_job: bool = False  # `schedd` is from the GlobalJobId, which the job's owner can edit
    may_stage_files: bool = False  # the slot can hold common files, and no job has begun in it
    gpus: int = 0

    @property
    def run(self) -> tuple[str, str, int]:
        """This run of this job on this slot. It stays the same when the slot goes from Claimed to Preempting."""
        return self.slot, self.job, self.started

    @property
    def cost(self) -> Cost:
        return Cost(cpus=self.cpus, memory_bytes=self.memory_bytes, gpus=self.gpus)


def schedd_of(slot: Ad) -> str:
    """The schedd whose job a slot carries. Nothing for fetched work, which has no client, whatever its ad says."""
    if name := text(slot, "RemoteScheddName"):
        return name
    # A claim that was won by preemption, or made by condor_now, lacks that name.
    client, job = text(slot, "ClientMachine"), _GLOBAL_JOB_ID.fullmatch(text(slot, "GlobalJobId"))
    return job["schedd"] if job and client else client


def claims_in(slots: Iterable[Ad]) -> list[Claim]:
    """Whatever has no schedd's job (fetched work, backfill, an idle claim) is not ours to judge."""
    claims = []
    for ad in slots:
        job_id = re.fullmatch(r"(\d+)\.\d+", text(ad, "JobId"), re.ASCII)
        if job_id and text(ad, "GlobalJobId") and (schedd := schedd_of(ad)) and not _holds_common_files(ad):
            now, started = number(ad, "MyCurrentTime") or 0, number(ad, "JobStart") or 0
            claims.append(
                Claim(
                    slot=text(ad, "Name"),
                    job=text(ad, "GlobalJobId"),
                    cluster=int(job_id[1]),
                    schedd=schedd,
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
                    is_named_by_job=not text(ad, "RemoteScheddName"),
                    may_stage_files=bool(ad.get("HasCommonFilesTransfer")) and not number(ad, "JobPid"),
                    gpus=gpus_in(ad),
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
        # By client, the other schedds there. One of them may have a claim whose job names this schedd.
        self.rivals: dict[str, dict[str, Queue | NoAnswerError]] = defaultdict(dict)
        for job in jobs:
            named = _GLOBAL_JOB_ID.fullmatch(text(job, "GlobalJobId"))
            if named and named["cluster"] == str(job["ClusterId"]):  # no owner's edit may stand in for another's job
                self.jobs[named[0]] = job
            self.claim_ids.update(claim_ids_of(job))
            if text(job, "PublicClaimIds"):  # the schedd never deletes the lists of slots of an earlier run
                names = _listed(job, "RemoteHosts", "AllRemoteHosts")
                self.slots[job["ClusterId"]].update(name.lower() for name in names)

    def rivals_for(self, claim: Claim) -> dict[str, Queue | NoAnswerError]:
        return self.rivals.get(claim.client, {}) if claim.is_named_by_job else {}


def time_in_status(job: Ad, schedd: Identity) -> int:
    return max(0, schedd.now - (number(job, "EnteredCurrentStatus") or schedd.now))


def claim_ids_of(job: Ad) -> set[str]:
    if text(job, "PublicClaimIds"):
        return _listed(job, "PublicClaimId", "PublicClaimIds")
    return {text(job, "PublicClaimId")} - {""}


def _listed(job: Ad, *attributes: str) -> set[str]:
    values = [text(job, attribute) for attribute in attributes]
    return {*values, *(item.strip() for value in values for item in value.split(","))} - {""}


def is_backed(claim: Claim, queue: Queue) -> bool:
    """Whether a schedd has any word of this claim, or of this job being on this slot. Status does not matter."""
    return any(_backs(one, claim) for one in (queue, *queue.rivals_for(claim).values()) if isinstance(one, Queue))


def _backs(queue: Queue, claim: Claim) -> bool:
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
    for name, answer in queue.rivals_for(claim).items():
        if isinstance(answer, NoAnswerError):
            doubt = f"But {name}, also on {claim.client}, may have made the claim, and could not be asked: {answer}."
            return Denial(False, "other_schedd", f"{words} {doubt}")
    if (job is None or claim.is_named_by_job) and not _is_the_claimant(claim, queue):
        doubt = f"But {claim.client} made the claim, and the schedd of that name is on {queue.identity.machine}."
        return Denial(False, "other_schedd", f"{words} {doubt}")
    if job and job["JobStatus"] in ON_A_SLOT and text(job, "RemoteHost").lower() in ("", parent_slot(claim.slot)):
        return Denial(False, "job_names_no_slot", words)
    if claim.may_stage_files and queue.identity.release in UNMARKED_DATA_SLOTS:
        doubt = "But no job has begun in the slot, and a schedd of this release may be staging common files there."
        return Denial(False, "maybe_data_slot", f"{words} {doubt}")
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
    machine = queue.identity.machine.lower()
    if is_same_host(claim.client, machine, queue.address):
        return True
    is_credible = not claim.is_named_by_job or may_be_same_host(claim.client, machine, queue.address)
    return is_credible and queue.identity.name.lower().rpartition("@")[2] == machine


def is_same_host(client: str, machine: str, address: str) -> bool:
    """Whether a startd's name for its client is the host of a daemon."""
    return client.lower() in (machine.lower(), machine.lower().partition(".")[0], host_in(address))


def may_be_same_host(client: str, machine: str, address: str) -> bool:
    """The client is known by the reverse name of its address, which on a private network has another domain."""
    return is_same_host(client, machine, address) or client.lower().split(".")[0] == machine.lower().split(".")[0]


def _predates(claim: Claim, queue: Queue) -> bool:
    """On the schedd's own clock where the GlobalJobId has the time. Without it, a new queue reuses the whole id."""
    named = _GLOBAL_JOB_ID.fullmatch(claim.job)
    if named and named["time"]:
        return claim.job not in queue.jobs and int(named["time"]) < queue.identity.birthdate
    return claim.started < queue.identity.birthdate
