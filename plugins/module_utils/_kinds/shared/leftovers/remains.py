"""What still runs in a job's cgroup after we have killed its starter, which would have ended it all."""

from __future__ import annotations

import signal
from collections.abc import Sequence
from typing import NamedTuple

from ...._core.cleaner import Due
from ...._core.findings import Finding, stable_id
from ...._core.text import counted
from ...._deadlines import wait_for
from ...._host import processes
from ...._host.processes import Process
from .cgroups import Cgroup
from .judge import left_by

GRACE_SECONDS = 5
KILL_SECONDS = 10
POLL_SECONDS = 0.1


class Remains(NamedTuple):
    host: str
    leak: Finding  # the ghost or the stranded starter
    starter: Process
    cgroup: Cgroup
    uids: frozenset[int | None] | None  # of the job, where the cgroup may have another's processes too

    def members(self) -> list[Process]:
        """None unless all in the cgroup are that job's. Any other case is for the judge of orphans."""
        found = [one for one in self.cgroup.use().processes if not one.is_dead]
        if any(one.start < self.starter.start or one.has_terminal or self._is_anothers(one) for one in found):
            return []
        # Starters are listed last, so that the starter of a job that has taken the slot is not missed.
        return found if found and self.cgroup.is_unclaimed() else []

    def _is_anothers(self, process: Process) -> bool:
        if (uid := processes.real_uid(process)) is None:
            return processes.is_running(process)
        return uid in self.cgroup.daemon_uids or (self.uids is not None and uid not in self.uids)

    def finding(self, members: Sequence[Process]) -> Finding:
        finding = left_by(self.leak, self.host, self.cgroup, "left_in_cgroup", members)
        count = counted(len(members), "process", "processes")
        return finding._replace(
            id=stable_id(finding.id, "processes"),
            evidence=f"The starter of {self.cgroup.name} was killed, and has left {count} there.",
            details={**finding.details, "pids": [one.pid for one in members[: processes.MOST_PIDS]]},
        )


def remains_of(host: str, leak: Finding, starter: Process, cgroup: Cgroup, has_its_slot: bool) -> Remains | None:
    """While the starter lives. A slot's name is no proof once another job may have had that slot."""
    if has_its_slot and cgroup.full_slot == leak.origin.slot.lower():
        return Remains(host, leak, starter, cgroup, None)
    # With cgroup v2 a later starter would have ended these. With v1 its job's processes can be beside them.
    family = {one.identity for one in processes.ProcessTable().families([starter])}
    own = [one for one in cgroup.use().processes if one.identity in family]
    return Remains(host, leak, starter, cgroup, frozenset(map(processes.real_uid, own))) if own else None


def empty(cgroups: Sequence[Remains], due: Due) -> None:
    """All at once, so that they share one grace time."""
    found = [(one, members, one.finding(members)) for one in cgroups if (members := one.members())]
    going = [(one, members, finding) for one, members, finding in found if not due.exclusions.matching(finding)]
    if not going:
        return
    due.journal("intent", [finding for *__, finding in going])

    def are_empty(number: signal.Signals | None) -> bool:
        left = False
        for one, *__ in going:
            members = one.members()
            if members and not due.exclusions.matching(one.finding(members)):  # they may have started others
                left = True
                if number:
                    processes.send_to_all(members, number)
        return not left

    are_empty(signal.SIGTERM)
    if not wait_for(lambda: are_empty(None), GRACE_SECONDS, POLL_SECONDS):
        wait_for(lambda: are_empty(signal.SIGKILL), KILL_SECONDS, POLL_SECONDS)
    due.journal("outcome", [_ended(finding, members, one.cgroup) for one, members, finding in going])


def _ended(finding: Finding, members: Sequence[Process], cgroup: Cgroup) -> Finding:
    newer = cgroup.use().processes
    for member in filter(processes.is_running, (*members, *(newer if newer and cgroup.is_unclaimed() else ()))):
        return finding.ended("failed", "still_there", f"Pid {member.pid} is left.")
    return finding.ended("cleared", "killed")
