"""Which job left a family of orphans."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ..._core.findings import AS_ITS_HOLDER, Finding, Origin
from ..._host import processes
from ..shared.past_jobs import PastJobs, Trace
from .families import Family

SHARED_ACCOUNT = "nobody"


def with_origins(findings: Sequence[Finding], past: PastJobs, machine: str) -> list[Finding]:
    traces = {one.id: trace for one in findings if one.is_suspect and (trace := _trace(one.thing))}
    found = past.origins(traces.values())

    def origin(finding: Finding) -> Origin:
        family: Family = finding.thing
        trail = family.ruling.trail
        by_kernel = Origin(slot=f"{trail.slot}@{machine}" if trail.slot else "")
        if len(family.accounts) > 1:
            return by_kernel._replace(mixed_accounts=tuple(sorted(family.accounts)))
        if finding.held_by and len(trail.owners) == 1 and trail.reason == "mount_namespace":
            return AS_ITS_HOLDER
        return found[traces[finding.id]] if finding.id in traces and found[traces[finding.id]].job else by_kernel

    return [finding._replace(origin=origin(finding)) for finding in findings]


def _trace(family: Family) -> Trace | None:
    """Only the mount namespace is the kernel's word. Any other sandbox is one that the process points to itself.

    That is believed of an account's own jobs, and not where the trail is a slot's, which many jobs have had.
    """
    trail, account = family.ruling.trail, family.roots[0].marks.user
    is_of_one_job = trail.job == trail.sandbox or len(family.roots) == 1
    is_chosen = trail.reason != "mount_namespace"
    if not trail.sandbox or not is_of_one_job or (is_chosen and account == SHARED_ACCOUNT):
        return None
    now, oldest = time.time(), max(root.age for root in family.roots)
    return Trace(int(trail.sandbox.rpartition("dir_")[2]), account, now - processes.uptime(), now - oldest, is_chosen)
