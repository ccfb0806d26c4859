"""Jobs that the schedd shows as running, and that no slot has."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping

from ..._core.findings import Finding, Look, stable_id
from ..._core.text import shortened, span
from ..._host.classads import Ad, number, text
from ..._host.collector import Collectors
from ..._host.schedd import Identity
from ..kind import Kind
from ..shared import origins
from ..shared.schedds import OwnSchedd, Peers, ask_peers, for_each_schedd, has_job, job_id, peer_of

KIND = "phantom_job"
ATTRIBUTES = (
    *("Owner", "RemoteHost", "RemotePool", *origins.JOB_ATTRIBUTES),
    *("JobCurrentStartDate", "JobLeaseDuration", "LastJobLeaseRenewal"),
)
USUAL_LEASE = 2400
PAST_ITS_FIRST_LEASE = (
    f"JobStatus == 2 && RemoteHost isnt undefined && time() - JobCurrentStartDate > (JobLeaseDuration ?: {USUAL_LEASE})"
)


class PhantomJobs(OwnSchedd):
    def look(self, leaked: Mapping[str, str]) -> Look:
        jobs, schedd = self.jobs(ATTRIBUTES, PAST_ITS_FIRST_LEASE)
        listed = Collectors(self.condor).jobs_on_slots(schedd.name) if jobs else set()
        # The collector can list a job that its startd has lost, but then that job's lease tells.
        doubtful = [job for job in jobs if _is_overdue(job, schedd) or job_id(job) not in listed]
        peers = ask_peers(self.condor, (job for job in doubtful if not text(job, "RemotePool")))
        log = self.daemon.config.text("SCHEDD_LOG")
        findings = [finding for job in doubtful if (finding := judge(job, schedd, peers, log))]
        return Look(findings, len(jobs) - len(findings))


def _silence(job: Ad, schedd: Identity) -> int:
    return schedd.now - (number(job, "LastJobLeaseRenewal") or schedd.now)


def _is_overdue(job: Ad, schedd: Identity) -> bool:
    return _silence(job, schedd) > (number(job, "JobLeaseDuration") or USUAL_LEASE)


def judge(job: Ad, schedd: Identity, peers: Peers, log: str = "SchedLog") -> Finding | None:
    """A schedd renews the lease for as long as it has the claim and a shadow, whatever the node does."""
    slots, name = peers.get(peer_of(job)), job_id(job)
    if isinstance(slots, list) and has_job(slots, job, schedd):
        return None
    if _is_overdue(job, schedd):
        reason, words = "lease_expired", f"its lease was last renewed {span(_silence(job, schedd))} ago"
    elif isinstance(slots, list):
        reason, words = "slot_denies", "that startd does not have it"
    else:
        return None
    slot = shortened(text(job, "RemoteHost"), 200)
    # A shadow that goes on to its claim's next job keeps the first one's id in its command line.
    starts = shlex.quote(rf"(Started shadow for|Shadow pid [0-9]+ switching to) job {re.escape(name)}\b")
    return Finding(
        id=stable_id(KIND, schedd.name, name, number(job, "JobCurrentStartDate")),
        kind=KIND,
        subject=f"job {name}",
        verdict="advice",
        reason=reason,
        evidence=(
            f"{schedd.name} shows job {name} as running on {slot}, but {words}. Either its shadow hangs, or its "
            f"starter is stranded there and may yet finish. If the shadow hangs, end it with `kill -KILL`, and the "
            f"job runs again. On the schedd's host, `grep -shE {starts} {shlex.quote(f'{log}.old')} {shlex.quote(log)} "
            "| tail -n 1` shows the shadow's pid."
        ),
        owner=text(job, "Owner") or None,
        origin=origins.of_job(job, schedd.name),
        age_seconds=max(0, schedd.now - (number(job, "JobCurrentStartDate") or schedd.now)),
        details={"job_id": name, "schedd": schedd.name, "slot": slot},
    )


PHANTOM_JOB = Kind(KIND, "phantom jobs", ("SCHEDD",), {}, for_each_schedd(KIND, PhantomJobs))
