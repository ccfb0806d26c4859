"""Jobs that were removed, and stay in the queue."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ..._core import options
from ..._core.cleaner import Due
from ..._core.findings import DOES_NOT_APPLY, Finding, Look, Traits, stable_id
from ..._core.policy import Budget
from ..._core.text import span
from ..._deadlines import wait_for
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, one_of, text
from ..._host.installation import Installation
from ..._host.schedd import Identity
from ..kind import Kind
from ..shared import origins, tools
from ..shared.claims import time_in_status
from ..shared.schedds import OwnSchedd, ask_peers, for_each_schedd, job_id, place_in_spool
from ..shared.spool_options import ALTERNATE_ROOTS
from .judge import ATTRIBUTES, REMOVED, Ruling, is_bouncing, judge

KIND = "removed_job"
WAS_REMOVED = f"JobStatus == {REMOVED} || JobStatusOnRelease =?= {REMOVED}"
JOB_ID = 'strcat(ClusterId,".",ProcId)'
AT_ONCE = 2000  # ids in one argument
LEAVE_SECONDS = 30


class RemovedJobs(OwnSchedd):
    def look(self, leaked: Mapping[str, str]) -> Look:
        jobs, schedd = self.jobs((*ATTRIBUTES, *origins.JOB_ATTRIBUTES), WAS_REMOVED)
        # Most are simply on their way out, and not worth a question to their node.
        waiting = [job for job in jobs if time_in_status(job, schedd) >= self.settings["min_age"] or is_bouncing(job)]
        peers = ask_peers(self.condor, waiting)
        findings = [
            _finding(job, schedd, ruling, self.spools, self.condor.label)
            for job in waiting
            if (ruling := judge(job, schedd, peers, tools.environment(self.settings)))
        ]
        alive = max(0, schedd.job_count - len(findings))
        return Look(findings, len(jobs) - len(findings), {schedd.name: alive})

    def act(self, due: Due) -> Iterator[Finding]:
        leaks = list(due)
        for start in range(0, len(leaks), AT_ONCE):
            yield from self._force_out(leaks[start : start + AT_ONCE])

    def _force_out(self, leaks: Sequence[Finding]) -> Iterator[Finding]:
        left = {leak.details["job_id"] for leak in leaks}
        these = one_of(JOB_ID, left)
        detail = "It is still in the queue."

        def have_left() -> bool:
            left.intersection_update(map(job_id, self.schedd.jobs([], these)))
            return not left

        try:
            # The schedd itself checks the status again, so no job that is wanted can be hit.
            self.condor.run(
                "condor_rm",
                "-addr",
                self.schedd.address,
                "-forcex",
                "-constraint",
                f"JobStatus == {REMOVED} && {these}",
            )
        except NoAnswerError as error:
            detail = f"{error}. This needs root to be a queue super user."
        with suppress(NoAnswerError):
            wait_for(have_left, LEAVE_SECONDS, 1)
        for leak in leaks:
            is_left = leak.details["job_id"] in left
            yield leak.ended("failed", "still_there", detail) if is_left else leak.ended("cleared", "forced_out")


def _finding(job: Ad, schedd: Identity, ruling: Ruling, spools: Iterable[str], label: str = "") -> Finding:
    waited, slot = time_in_status(job, schedd), text(job, "RemoteHost")
    since = "" if is_bouncing(job) else f" {span(waited)} ago"
    return Finding(
        id=stable_id(KIND, label + schedd.name, job_id(job), number(job, "QDate")),
        kind=KIND,
        subject=f"job {job_id(job)}",
        verdict=ruling.verdict,
        reason=ruling.reason,
        evidence=f"Job {job_id(job)} of {schedd.name} was removed{since} and is still in the queue. {ruling.words}",
        owner=text(job, "Owner") or DOES_NOT_APPLY,
        origin=origins.of_job(job, schedd.name),
        age_seconds=waited,
        details={"job_id": job_id(job), "schedd": schedd.name, "slot": slot or None},
        traits=Traits(
            slots=(slot,) if slot else (),
            commands=(f"{text(job, 'Cmd')} {text(job, 'Arguments') or text(job, 'Args')}".strip(),),
            paths=tuple(os.path.join(spool, *place_in_spool(job)) for spool in spools),  # they go with the job
        ),
        job=job_id(job),
        scope=schedd.name,
    )


def prevention(condor: Installation, reason: str) -> str:
    if reason == "leave_in_queue":
        return "A leave_in_queue that holds only for completed jobs (JobStatus == 4) lets a removed one go."
    if reason in ("slot_gone", "dead_peer"):
        return "A shorter job lease (JOB_DEFAULT_LEASE_DURATION) lets the shadow give up sooner."
    return ""


REMOVED_JOB = Kind(
    name=KIND,
    title="removed jobs",
    daemons=("SCHEDD",),
    options={**options.limits(min_age="1d", budget_count=1000, budget_percent=25), "alternate_roots": ALTERNATE_ROOTS},
    pool_budget=Budget(5000, 25),
    prevention=prevention,
    cleaner=for_each_schedd(KIND, RemovedJobs),
    clearing="when_named",
    min_age_about="How long ago a job that is still queued must have been removed.",
    budget_counts="removed jobs stuck in the queue",
    budget_share_of="the schedd's jobs",
)
