"""Spool leftovers: files of jobs that have left the queue."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..._host import accounts, mounts, trees
from ..._host.installation import Installation
from ..._sweep import options
from ..._sweep.findings import Cost, Finding, Look, Traits, stable_id, unchecked
from ..._sweep.parts import Parts
from ..._sweep.policy import Budget
from ..._sweep.steps import reason_for
from ..advice import prevention
from ..kind import Kind
from .clearing import Clearing
from .expiry import judge_item
from .judge import Ruling, judge
from .quarantine import Quarantine
from .records import EMPTY_HASH_DIRECTORY, KIND, Entry, Queue
from .roots import Root, queues_of, require_private, roots_of
from .scan import Scan

CONSENT = (
    "It may be from a lost queue that can still be restored. If that will not happen, "
    "set earlier_queue (condor_cleanup_spool_earlier_queue)."
)


class RootCleaner:
    """The leftovers below one root."""

    def __init__(self, condor: Installation, root: Root, settings: Mapping[str, Any]) -> None:
        self._root = root
        self._condor = condor
        self._settings = settings
        self._host = condor.machine
        self._quarantine = Quarantine(root.path)
        self._queues: list[Queue] = []
        self._settled: frozenset[str] = frozenset()
        self._sizes: dict[Entry, int] = {}

    def look(self, doomed: Mapping[str, str]) -> Look:
        """The files first and the queue second, so that a job submitted in between is in the answer."""
        require_private(self._root, self._settings["roots_are_private"])
        scan, items, now = Scan(self._root.path), self._quarantine.items(), time.time()
        self._settled = frozenset(name for name, at in scan.changed_at.items() if now - at >= self._settings["min_age"])
        problems = {os.path.join(self._root.path, path): error for path, error in scan.unreadable.items()}
        look = Look([unchecked(KIND, self._host, path, reason_for(error), error) for path, error in problems.items()])
        for batch, why in self._quarantine.damaged.items():
            look.findings.append(unchecked(KIND, self._host, batch, "damaged_quarantine", why))
        if not scan.entries and not items:
            return look  # nothing to ask about
        self._queues = queues_of(self._condor, self._root)
        points = [mount.point for mount in mounts.read() if mounts.is_within(mount.point, self._root.path)]
        obstacle = self._quarantine.obstacle(self._condor.config) if self._settings["quarantine"] else None
        for entry in scan.entries:
            if ruling := judge(entry, self._queues):
                look.findings.append(self._restrained(self._finding(entry, ruling, now), ruling, points, obstacle))
            else:
                look.healthy += 1
        expired = (judge_item(item, self._root, self._queues, self._settings["quarantine"]) for item in items)
        look.findings += filter(None, expired)
        look.jobs[self._root.path] = sum(len(queue.jobs) for queue in self._queues)
        return look

    def _finding(self, entry: Entry, ruling: Ruling, now: float) -> Finding:
        path = os.path.join(self._root.path, entry.relative_path)
        is_hash = entry.type == EMPTY_HASH_DIRECTORY
        return Finding(
            id=stable_id(KIND, self._host, path, entry.inode, [queue.birthdate for queue in self._queues]),
            kind=KIND,
            subject=path,
            verdict=ruling.verdict,
            reason=ruling.reason,
            evidence=ruling.words,
            owner=accounts.name_of(entry.uid),
            age_seconds=max(0, int(now - entry.changed_at)),
            cost=Cost(disk_bytes=self._size(entry)),
            details={"job_id": None if is_hash else entry.job, "root": self._root.path},
            traits=Traits(paths=(path, *(os.path.join(name, entry.relative_path) for name in self._root.names))),
            job=None if is_hash else entry.job,
            scope=self._root.path,
            thing=entry,
        )

    def _size(self, entry: Entry) -> int:
        if entry not in self._sizes:
            self._sizes[entry] = 0
            with suppress(OSError), trees.opened(self._root.path, *entry.folders) as parent:
                self._sizes[entry] = trees.measure(parent, entry.name)
        return self._sizes[entry]

    def _restrained(self, leak: Finding, ruling: Ruling, points: Sequence[str], obstacle: str | None) -> Finding:
        if leak.verdict != "leak":
            return leak
        for point in points:
            if mounts.is_within(point, leak.subject):
                return leak.judged("advice", "holds_mount", f"But something is mounted on {point}. Unmount it.")
        if ruling.needs_consent and not self._settings["earlier_queue"]:
            return leak.ended("held_back", "earlier_queue", CONSENT)
        if obstacle and leak.reason != EMPTY_HASH_DIRECTORY:
            return leak.ended("held_back", "no_quarantine", obstacle)
        return leak

    def clear(self, leaks: Sequence[Finding]) -> Iterator[Finding]:
        keeps = bool(self._settings["quarantine"])
        clearing = Clearing(self._quarantine, lambda: queues_of(self._condor, self._root), self._settled, keeps)
        return clearing.run(leaks, self._queues)


def cleaner(condor: Installation, settings: Mapping[str, Any]) -> Parts:
    roots = {root.path: RootCleaner(condor, root, settings) for root in roots_of(condor, settings["alternate_roots"])}
    return Parts(KIND, condor.machine, roots, settings["deadline"])


SPOOL = Kind(
    name=KIND,
    daemons=("SCHEDD",),
    options={
        **options.limits(min_age="1d", budget_count=1000, budget_percent=50),
        "quarantine": options.duration("7d", variable="condor_cleanup_quarantine"),
        "alternate_roots": options.paths(),
        "roots_are_private": options.flag(),
        "earlier_queue": options.flag(),
    },
    pool_budget=Budget(5000, 25),
    prevention=prevention.of_spool,
    cleaner=cleaner,
)
