"""Taking a snapshot of the host's detached processes and live starters."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial
from typing import Callable

from ..._errors import NoAnswerError
from ..._host import accounts, mounts, processes
from ..._host.process_details import Details
from ..._host.processes import Process, ProcessTable
from ..._host.starters import STARTER, daemons_named, is_daemon, slot_served
from ..shared.site import Site
from . import traces
from .records import Detached, LiveStarter, Marks, Snapshot
from .volumes import JobVolumes

INIT = 1
MOST_RETRIES = 20  # how often to look again at once for a family whose members live for milliseconds
STARTING_SECONDS = 120  # by then a starter has entered its sandbox
JOB_VARIABLES = ("_CONDOR_SCRATCH_DIR", "_CONDOR_SLOT")


class Observer:
    """Remembers what it has read, so that a second snapshot costs only what is new. Use one for one look."""

    def __init__(self, site: Site, volumes: JobVolumes | None = None) -> None:
        self.table = ProcessTable()
        self.unreadable: dict[str, Process] = {}
        self._site = site
        self._volumes = volumes
        self._boot_id = processes.boot_id()
        self._host_mounts = set(mounts.read())
        self._marks: dict[str, Marks | None] = {}
        self._marks_of_jobs: dict[str, Marks | None] = {}
        self._never_starters: set[str] = set()
        self._slots_served: dict[str, str | None] = {}
        masters = list(filter(_shares_our_pids, daemons_named(self.table, "condor_master", site.daemon_uids)))
        # A lost child goes to init, or to a supervisor above the daemons.
        self._adopters = {INIT, *(above.pid for master in masters for above in self.table.ancestors(master))}
        ours = [marks for master in masters if (marks := self._marks_of(master))]
        self._has_unit = bool(ours) and all(traces.is_in_a_condor_unit(marks.cgroups) for marks in ours)

    def snapshot(self) -> Snapshot:
        found: dict[str, tuple[Process, Marks]] = {}
        for __ in range(MOST_RETRIES):
            self.table.refresh()
            lost = [one for one in self.table.by_pid.values() if one.parent in self._adopters and not one.is_dead]
            missed = self.table.was_too_slow
            for process in sorted(lost, key=lambda one: -one.start):
                is_new = process.identity not in self._marks
                if marks := self._marks_of(process):
                    found[process.identity] = (process, marks)
                missed |= is_new and not marks and not processes.is_running(process)
            if not missed:
                break
        self.table.refresh()  # starters are listed last, so that a new process's starter is not missed
        starters = list(filter(None, map(self._starter, self.table.by_pid.values())))
        pids = {starter.process.pid for starter in starters}
        detached = tuple(
            Detached(process, marks, processes.age(process), tuple(self.table.families([process])))
            for process, marks in found.values()
            if process.pid not in pids
        )
        return Snapshot(self._site, self._boot_id, detached, tuple(starters), self._has_unit)

    def _starter(self, process: Process) -> LiveStarter | None:
        """Each process is examined once: with a hundred starters, a forking family would outrun the snapshots."""
        identity = process.identity
        if identity in self._never_starters:
            return None
        if identity in self._slots_served:
            slot = self._slots_served[identity]
        elif self._is_starter(process):
            slot = slot_served(processes.arguments(process))
            if processes.age(process) > processes.SETTLED_SECONDS:
                self._slots_served[identity] = slot
        else:
            if processes.age(process) > STARTING_SECONDS:
                self._never_starters.add(identity)
            return None
        # Of a running job only the account and the tags are compared. Its mounts and files would cost far more.
        children = (self._once(child, self._read_tags, self._marks_of_jobs) for child in self.table.children(process))
        return LiveStarter(process, slot, tuple(filter(None, children)))

    def _is_starter(self, process: Process) -> bool:
        """By place or by name. A starter that is missed would make orphans of its running job's daemons."""
        with suppress(OSError):
            if traces.sits_in_own_sandbox(process.pid, Details(process).cwd(), self._site):
                return _shares_our_pids(process)
        parent, uids = self.table.by_pid.get(process.parent), self._site.daemon_uids
        if not is_daemon(process, STARTER, uids) or (parent and is_daemon(parent, STARTER, uids)):
            return False  # a starter forks to transfer files
        return _shares_our_pids(process)

    def _marks_of(self, process: Process) -> Marks | None:
        is_new = process.identity not in self._marks
        marks = self._once(process, self._read_marks, self._marks)
        # Apart from the probe, which has no time for LVM.
        if is_new and marks and self._volumes and traces.needs_a_volume(marks, self._site):
            volume = self._volumes.under_scratch(marks.own_mounts)
            is_anothers = not volume and bool(self._site.others) and self._volumes.is_anothers(marks.own_mounts)
            marks = marks._replace(volume=volume, is_on_anothers_volume=is_anothers)
            self._marks[process.identity] = marks
        return marks

    def _once(self, process: Process, read: Callable[[Process], Marks], known: dict[str, Marks | None]) -> Marks | None:
        if process.identity in known:
            return known[process.identity]
        marks = None
        try:
            marks = processes.without_hanging(process, partial(read, process))
        except (NoAnswerError, PermissionError):
            self.unreadable[process.identity] = process
        except (OSError, LookupError, ValueError):  # it ended while it was being read
            pass
        known[process.identity] = marks if processes.current(process) else None
        return known[process.identity]

    def _read_tags(self, process: Process) -> Marks:
        details = Details(process)
        status = details.status()
        tracked = [gid for gid in status.groups if gid in self._site.tracking_gids]
        return Marks(
            uid=status.uid,
            user=accounts.name_of(status.uid),
            oom_score_adj=details.oom_score_adj(),
            cgroups=details.cgroups(),
            extra_groups=tuple(gid for gid in tracked if gid not in accounts.groups_of(status.uid)),
            kill_is_pending=status.kill_is_pending,
            has_other_pids=not details.shares_our("pid"),
        )

    def _read_marks(self, process: Process) -> Marks:
        details, marks = Details(process), self._read_tags(process)
        if not details.shares_our("mnt"):
            own = tuple(mount for mount in details.mounts() if mount not in self._host_mounts)
            of_job = (one for one in own if traces.mounted_sandboxes(marks._replace(own_mounts=(one,)), self._site))
            ended = next(filter(None, (details.deleted_at(mount.point) for mount in of_job)), None)
            marks = marks._replace(own_mounts=own, job_ended_seconds_ago=ended and max(0.0, time.time() - ended))
        if details.shares_our_root():
            marks = marks._replace(cwd=details.cwd())
            if traces.comes_from_htcondor(marks, self._site):
                environment = processes.environment(process)
                variables = {name: environment[name] for name in JOB_VARIABLES if name in environment}
                marks = marks._replace(open_paths=tuple(details.open_paths()), environment=variables)
        return marks


def _shares_our_pids(process: Process) -> bool:
    """One that cannot be asked counts, which spares more."""
    with suppress(OSError):
        return Details(process).shares_our("pid")
    return True
