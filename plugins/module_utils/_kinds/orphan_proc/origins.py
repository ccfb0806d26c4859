"""Which job left a family of orphans."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ..._core.findings import AS_ITS_HOLDER, Finding, Origin
from ..._host import processes
from ..shared.past_jobs import PastJobs, Trace
from .families import Family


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
        if not (trace := traces.get(finding.id)) or not found[trace].job:
            return by_kernel
        # Everybody's jobs run as nobody or as a slot's account, and could point to each other's sandboxes.
        is_believed = not trace.is_chosen or found[trace].user.partition("@")[0] == trace.account
        return found[trace] if is_believed else by_kernel

    return [finding._replace(origin=origin(finding)) for finding in findings]


def _trace(family: Family) -> Trace | None:
    """Only the mount namespace is the kernel's word. Any other sandbox is one that the process points to itself.

    Where the trail is a slot's, several roots may be of several jobs.
    """
    trail, account = family.ruling.trail, family.roots[0].marks.user
    is_of_one_job = trail.job == trail.sandbox or len(family.roots) == 1
    is_chosen = trail.reason != "mount_namespace"
    if not trail.sandbox or not is_of_one_job:
        return None
    now, oldest = time.time(), max(root.age for root in family.roots)
    return Trace(int(trail.sandbox.rpartition("dir_")[2]), account, now - processes.uptime(), now - oldest, is_chosen)
