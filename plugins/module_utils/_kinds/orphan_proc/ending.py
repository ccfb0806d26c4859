"""Ending whole families: TERM, a grace time, then KILL until none is left."""

from __future__ import annotations

import signal
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from ..._deadlines import pause
from ..._host import processes
from ..._host.processes import Process
from .families import families_in
from .observer import Observer

KILL_SECONDS = 10
QUIET_SECONDS = 0.5  # for this long nothing may reappear: a forking family is easily missed once
POLL_SECONDS = 0.1
KILL_POLL_SECONDS = 0.002  # short, to keep up with a family that forks


class Ending:
    """Every process that gets a signal was judged to be a leak, or descends from one that was."""

    def __init__(self, observer: Observer, jobs: Mapping[str, Collection[str]]) -> None:
        """`jobs` has the accounts that the guards saw for each. A slot's trail passes on to other users' jobs."""
        self._accounts = jobs
        self._observer = observer
        self._members: dict[str, dict[str, Process]] = {job: {} for job in jobs}
        self.last_signal: dict[str, signal.Signals] = {}
        self.survivors: dict[str, list[Process]] = {}

    def run(self, grace: float) -> None:
        self._until_quiet(signal.SIGTERM, grace, POLL_SECONDS)
        self._until_quiet(signal.SIGKILL, KILL_SECONDS, KILL_POLL_SECONDS)

    def _until_quiet(self, number: signal.Signals, seconds: float, interval: float) -> None:
        deadline = time.monotonic() + seconds
        quiet_since = time.monotonic()
        signalled: set[str] = set()
        warned: set[str] = set()
        while True:
            self._find_members()
            for job, members in self.survivors.items():
                # One TERM for a family: what it starts afterwards may be its own clean-up.
                if number == signal.SIGKILL or job not in warned:
                    self._send(job, [member for member in members if member.identity not in signalled], number)
                    signalled.update(member.identity for member in members)
                    warned.add(job)
            now = time.monotonic()
            quiet_since = now if self.survivors else quiet_since
            if now - quiet_since >= QUIET_SECONDS or now >= deadline:
                return
            pause(interval)

    def _send(self, job: str, members: list[Process], number: signal.Signals) -> None:
        for member in members:
            with suppress(PermissionError):  # it shows up among the survivors
                processes.send(member, number)
                if member.is_stopped:  # or it would not act on TERM
                    processes.send(member, signal.SIGCONT)
            self.last_signal[job] = number

    def _find_members(self) -> None:
        fresh: dict[str, list[Process]] = {}
        for family in families_in(self._observer.snapshot(), {}):
            if family.ruling.verdict == "leak" and family.ruling.trail.job in self._members:
                job = family.ruling.trail.job
                own = [root for root in family.roots if root.marks.user in self._accounts[job]]
                fresh.setdefault(job, []).extend(family._replace(roots=own).members)
        self.survivors = {}
        for job, known in self._members.items():
            # A member stays one when its parent dies, even if it has no traces of its own.
            running = [member for member in known.values() if processes.is_running(member)]
            members = self._observer.table.families([*running, *fresh.get(job, ())])
            self._members[job] = {member.identity: member for member in members}
            # One that has just gone still counts, since it may have forked first.
            just_found = [member for member in members if member.identity not in known and not member.is_dead]
            if left := list({member.identity: member for member in (*running, *just_found)}.values()):
                self.survivors[job] = sorted(left, key=lambda member: member.start)
