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
from .judge import Ruling, finding_of

GRACE_SECONDS = 5
KILL_SECONDS = 10
POLL_SECONDS = 0.1


class Remains(NamedTuple):
    host: str
    leak: str  # the id of the ghost or the stranded starter
    starter: Process  # which has gone
    cgroup: Cgroup  # that was this starter's alone

    def members(self) -> list[Process]:
        """None unless all in the cgroup are that job's. Any other case is for the judge of orphans."""
        found = [one for one in self.cgroup.use().processes if not one.is_dead]
        if any(one.start < self.starter.start or one.has_terminal or self._is_a_daemon(one) for one in found):
            return []
        # Starters are listed last, so that the starter of a job that has taken the slot is not missed.
        return found if found and self.cgroup.is_unclaimed() else []

    def _is_a_daemon(self, process: Process) -> bool:
        uid = processes.real_uid(process)
        return processes.is_running(process) if uid is None else uid in self.cgroup.daemon_uids

    def finding(self, members: Sequence[Process]) -> Finding:
        finding = finding_of(self.host, self.cgroup, Ruling("leak", "left_in_cgroup", holders=(self.leak,)), members)
        count = counted(len(members), "process", "processes")
        return finding._replace(
            id=stable_id(finding.id, "processes"),
            evidence=f"The starter of {self.cgroup.name} was killed, and has left {count} there.",
            details={**finding.details, "pids": [one.pid for one in members[: processes.MOST_PIDS]]},
        )


def empty(cgroups: Sequence[Remains], due: Due) -> None:
    """All at once, so that they share one grace time."""
    found = [(one, one.finding(members)) for one in cgroups if (members := one.members())]
    going = [(one, finding) for one, finding in found if not due.exclusions.matching(finding)]
    if not going:
        return
    due.journal("intent", [finding for __, finding in going])

    def are_empty(number: signal.Signals | None) -> bool:
        left = False
        for one, __ in going:
            members = one.members()
            if members and not due.exclusions.matching(one.finding(members)):  # they may have started others
                left = True
                if number:
                    processes.send_to_all(members, number)
        return not left

    are_empty(signal.SIGTERM)
    if not wait_for(lambda: are_empty(None), GRACE_SECONDS, POLL_SECONDS):
        wait_for(lambda: are_empty(signal.SIGKILL), KILL_SECONDS, POLL_SECONDS)
    due.journal("outcome", [_ended(one, finding) for one, finding in going])


def _ended(remains: Remains, finding: Finding) -> Finding:
    left = [one.pid for one in remains.cgroup.use().processes if not one.is_dead]
    if left and remains.cgroup.is_unclaimed():
        return finding.ended("failed", "still_there", f"Pid {left[0]} is still in it.")
    return finding.ended("cleared", "killed")
