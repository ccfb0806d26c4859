"""Does a schedd still count on a starter that its startd has lost? Pure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._core.findings import Verdict
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..._host.processes import Process
from ..._host.schedd import Identity
from ..shared.claims import STATUS_NAMES, parent_slot

KIND = "stranded_starter"
UNWANTED = (3, 5)  # removed, held
AT_REST = (1, 4)  # idle, completed
SAME_START_SECONDS = 30  # between a shadow's start and its starter's


class Stranded(NamedTuple):
    process: Process
    age: float
    slot: str | None  # its short name
    client: str | None  # the host of the job's schedd
    sandbox: str
    is_connected: bool  # to its shadow, since its startd is gone
    runs_exit_hook: bool = False


class Answer(NamedTuple):
    """One schedd's jobs on this host, without those whose claim the running startd knows."""

    schedd: Identity
    jobs: Sequence[Ad]


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    words: str
    job: Ad | None = None
    before_queue: bool = False


def judge(starter: Stranded, answers: Sequence[Answer] | NoAnswerError) -> Ruling:
    """The starter does not say which job it runs, so every job that could be its own must be over."""
    if starter.client is None:
        return Ruling(
            "advice", "no_schedd", "It names no access point to ask. If nobody needs its job, end it by hand."
        )
    if isinstance(answers, NoAnswerError):
        return Ruling("unknown", "no_answer", f"The schedds of {starter.client} could not be asked: {answers}.")
    candidates = [(job, answer.schedd) for answer in answers for job in answer.jobs if _could_run(starter, job)]
    for job, __ in candidates:
        if number(job, "JobStatus") not in UNWANTED:
            words = f"The schedd still runs job {text(job, 'GlobalJobId')} there. Let it finish, or remove it."
            return Ruling("advice", "job_backed", words, job)
    if starter.runs_exit_hook:
        return Ruling("kept", "exit_hook_running", "Its job is over, but its exit hook is still at work.")
    for job, schedd in candidates:
        if abs(schedd.now - (number(job, "JobCurrentStartDate") or 0) - starter.age) <= SAME_START_SECONDS:
            words = f"Its job, {text(job, 'GlobalJobId')}, is {STATUS_NAMES[job['JobStatus']]}."
            return Ruling("leak", "job_removed", words, job)
    nobody = f"No schedd of {starter.client} runs a job there that the startd does not know."
    if starter.is_connected:
        return Ruling("unknown", "shadow_connected", f"{nobody} But it has a connection, perhaps to another's shadow.")
    is_older = any(starter.age > answer.schedd.now - answer.schedd.birthdate for answer in answers)
    return Ruling("leak", "job_gone", f"{nobody} It has no connection to a shadow.", before_queue=is_older)


def _could_run(starter: Stranded, job: Ad) -> bool:
    has_claim = any(text(job, name) for name in ("RemoteHost", "PublicClaimId", "PublicClaimIds"))
    if number(job, "JobStatus") in AT_REST and not has_claim:  # a parallel job keeps the lists of its last run
        return False
    slots = ",".join(text(job, name) for name in ("RemoteHost", "RemoteHosts", "AllRemoteHosts")).lower()
    if starter.slot is None or "@" not in slots:
        return True
    return f"{starter.slot}@" in slots or parent_slot(f"{starter.slot}@") in slots
