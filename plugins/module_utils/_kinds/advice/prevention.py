"""For each kind of leak, the setting or upgrade that would have prevented it. Empty where there is none."""

from __future__ import annotations

from functools import cache

from ..._host.installation import Installation
from ..._host.releases import release_in
from ..._inspect.tracking import tracking_in_force
from .tracking import advised_method, how_to_track

SHORTER_LIFETIME = "A shorter CLASSAD_LIFETIME on the collector drops such ads sooner; keep it above UPDATE_INTERVAL."


def of_ghost_slot(condor: Installation, reason: str) -> str:
    if reason == "stale_ad":
        if condor.config.flag("UPDATE_COLLECTOR_WITH_TCP") is False:
            return "UPDATE_COLLECTOR_WITH_TCP = True keeps the message that withdraws a slot from being lost."
        return SHORTER_LIFETIME
    if reason not in ("job_gone", "claim_disowned"):
        return ""
    lease = (
        "A shorter job lease (JOB_DEFAULT_LEASE_DURATION on the access point, or job_lease_duration) ends such a "
        "claim sooner, but also gives jobs less time to outlast an outage."
    )
    upgrade = " From HTCondor 25.14 on, the startd also ends a starter that hangs before its first keep-alive."
    return lease + (upgrade if release_in(condor.version) < (25, 14) else "")


def of_orphan_proc(condor: Installation, reason: str) -> str:
    return _of_any_orphan(condor)


@cache  # it asks the startd
def _of_any_orphan(condor: Installation) -> str:
    # Tracking does not reach the local universe, nor outlast the death of the daemons.
    if not condor.daemons("STARTD") or tracking_in_force(condor).in_force:
        return ""
    return f"Process tracking ends such processes with their job. Run {how_to_track(advised_method(condor))}."


def of_spool(condor: Installation, reason: str) -> str:
    release = release_in(condor.version)
    if reason == "factory_file" and (release < (23, 0, 15) or (23, 1) <= release < (23, 10)):
        return "Upgrade to HTCondor 23.0.15, 23.10.1 or later, which remove a finished factory's files."
    return ""


def of_dead_node(condor: Installation, reason: str) -> str:
    return SHORTER_LIFETIME


def of_removed_job(condor: Installation, reason: str) -> str:
    if reason == "leave_in_queue":
        return "A leave_in_queue that holds only for completed jobs (JobStatus == 4) lets a removed one go."
    if reason in ("slot_gone", "dead_peer"):
        return "A shorter job lease (JOB_DEFAULT_LEASE_DURATION) lets the shadow give up sooner."
    return ""
