"""Spooled files of completed and held jobs that nobody fetches. They are users' data, so this only reports."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._core import options
from ..._core.findings import Cost, Finding, Look, stable_id
from ..._core.text import counted, size, span
from ..._host import trees
from ..._host.accounts import require_root
from ..._host.classads import Ad, text
from ..._host.schedd import Identity
from ..kind import Kind
from ..shared import tools
from ..shared.claims import time_in_status
from ..shared.schedds import OwnSchedd, for_each_schedd, job_id, place_in_spool
from ..shared.spool_options import ALTERNATE_ROOTS

KIND = "unfetched_output"
COMPLETED, HELD = 4, 5
NOT_FETCHED = f"(JobStatus == {COMPLETED} && (StageOutFinish ?: 0) == 0) || JobStatus == {HELD}"
MOST_IDS = 20


class Waiting(NamedTuple):
    job: Ad
    age: int
    disk_bytes: int


class UnfetchedOutput(OwnSchedd):
    def look(self, leaked: Mapping[str, str]) -> Look:
        old = f"({NOT_FETCHED}) && time() - EnteredCurrentStatus >= {int(self.settings['min_age'])}"
        jobs, schedd = self.jobs(("Owner", "JobStatus", "EnteredCurrentStatus"), old)
        roots = set(map(os.path.realpath, self.spools))
        groups: dict[tuple[str, int], list[Waiting]] = defaultdict(list)
        for job in jobs:
            if spooled := sum(_spooled_bytes(root, job) for root in roots):
                age = time_in_status(job, schedd)
                groups[text(job, "Owner"), job["JobStatus"]].append(Waiting(job, age, spooled))
        if groups:
            require_root()  # a sandbox is closed to all but its owner
        here = tools.environment(self.settings)
        # A name takes the collector, which not every owner may ask.
        naming = "" if tools.is_usual(self.condor, self.daemon, "SCHEDD") else f" -name {shlex.quote(schedd.name)}"
        findings = [finding_of(schedd, *group, waiting, here, naming) for group, waiting in groups.items()]
        return Look(findings, len(jobs) - sum(map(len, groups.values())))


def _spooled_bytes(root: str, job: Ad) -> int:
    *buckets, name = place_in_spool(job)
    with suppress(OSError), trees.opened(root, *buckets) as folder:
        return trees.measure(folder, name)
    return 0


def finding_of(
    schedd: Identity, owner: str, status: int, waiting: Sequence[Waiting], here: str, naming: str
) -> Finding:
    total, ages = sum(one.disk_bytes for one in waiting), [one.age for one in waiting]
    # To fetch a job's output a second time would overwrite what its owner has made of it.
    unfetched = " && (StageOutFinish ?: 0) == 0" if status == COMPLETED else ""
    theirs = shlex.quote(f'Owner == "{owner}" && JobStatus == {status}{unfetched}')
    fetch = f"On that host, the owner fetches it with `{here}condor_transfer_data{naming} -constraint {theirs}`"
    see = f"On that host, the owner sees why with `{here}condor_q -hold{naming} -constraint {theirs}`"
    state, remedy = ("completed", fetch) if status == COMPLETED else ("held", f"{see}, and releases or removes them")
    largest = sorted(waiting, key=lambda one: -one.disk_bytes)[:MOST_IDS]
    return Finding(
        id=stable_id(KIND, schedd.name, owner, status),
        kind=KIND,
        subject=f"{state} jobs of {owner}",
        verdict="advice",
        reason=f"{state}_with_files",
        evidence=(
            f"{size(total)} in the spool of {schedd.name} belongs to {counted(len(waiting), f'{state} job')}, "
            f"the oldest waiting for {span(max(ages))}. {remedy}. SYSTEM_PERIODIC_REMOVE can set a limit for all."
        ),
        owner=owner or None,
        age_seconds=max(ages),
        cost=Cost(disk_bytes=total),
        details={
            "schedd": schedd.name,
            "jobs": len(waiting),
            "youngest_seconds": min(ages),
            "largest_job_ids": [job_id(one.job) for one in largest],
        },
        is_settled=True,
    )


UNFETCHED_OUTPUT = Kind(
    name=KIND,
    title="jobs with unfetched output",
    daemons=("SCHEDD",),
    options={"min_age": options.age("7d"), "alternate_roots": ALTERNATE_ROOTS},
    cleaner=for_each_schedd(KIND, UnfetchedOutput),
    min_age_about="How long a completed or held job with spooled files must have waited to be reported.",
)
