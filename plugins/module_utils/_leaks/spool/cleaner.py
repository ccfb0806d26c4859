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

Suspects = dict[Entry, tuple[Ruling, Finding]]


class RootCleaner:
    """The leftovers below one root."""

    def __init__(self, condor: Installation, root: Root, settings: Mapping[str, Any]) -> None:
        self._root = root
        self._prefixes = list(dict.fromkeys(os.path.join(name, "") for name in (root.path, *root.names)))
        self._condor = condor
        self._settings = settings
        self._host = condor.machine
        self._quarantine = Quarantine(root.path)
        self._queues: list[Queue] = []
        self._settled: frozenset[str] = frozenset()
        self._suspects: Suspects | None = None  # of the first look
        self._unreadable: dict[str, OSError] = {}
        self._healthy = 0

    def look(self, doomed: Mapping[str, str]) -> Look:
        """The files first and the queue second, so that a job submitted in between is in the answer.

        A second look is only at what the first one listed, since a leak takes both.
        """
        require_private(self._root, self._settings["roots_are_private"])
        scan = Scan(self._root.path, None if self._suspects is None else list(self._suspects))
        items, now = self._quarantine.items(), time.time()
        self._unreadable.update(scan.unreadable)
        self._settled = frozenset(name for name, at in scan.changed_at.items() if now - at >= self._settings["min_age"])
        problems = {os.path.join(self._root.path, path): error for path, error in self._unreadable.items()}
        look = Look([unchecked(KIND, self._host, path, reason_for(error), error) for path, error in problems.items()])
        for batch, why in self._quarantine.damaged.items():
            look.findings.append(unchecked(KIND, self._host, batch, "damaged_quarantine", why))
        look.healthy = self._healthy
        if not scan.entries and not items:
            return look  # nothing to ask about
        births = [queue.birthdate for queue in self._queues]
        self._queues = queues_of(self._condor, self._root)
        is_same_queue = births == [queue.birthdate for queue in self._queues]
        self._suspects = self._judge(scan.entries, (is_same_queue and self._suspects) or {}, now)
        look.healthy = self._healthy = self._healthy + len(scan.entries) - len(self._suspects)
        points = [mount.point for mount in mounts.read() if mounts.is_within(mount.point, self._root.path)]
        obstacle = self._quarantine.obstacle(self._condor.config) if self._settings["quarantine"] else None
        look.findings += (
            self._restrained(found, ruling, points, obstacle) for ruling, found in self._suspects.values()
        )
        expired = (judge_item(item, self._root, self._queues, self._settings["quarantine"]) for item in items)
        look.findings += filter(None, expired)
        look.jobs[self._root.path] = sum(len(queue.jobs) for queue in self._queues)
        return look

    def _judge(self, entries: Sequence[Entry], earlier: Suspects, now: float) -> Suspects:
        """What is unchanged and has the same ruling keeps its finding, and so is measured once."""
        suspects = {}
        with trees.opened(self._root.path) as top:
            for entry in entries:
                if ruling := judge(entry, self._queues):
                    known = earlier.get(entry)
                    if known is None or known[0] != ruling:
                        known = ruling, self._finding(top, entry, ruling, now)
                    suspects[entry] = known
        return suspects

    def _finding(self, top: int, entry: Entry, ruling: Ruling, now: float) -> Finding:
        relative_path = entry.relative_path
        path, *aliases = (prefix + relative_path for prefix in self._prefixes)
        job = None if entry.type == EMPTY_HASH_DIRECTORY else entry.job
        return Finding(
            id=stable_id(KIND, self._host, path, entry.inode, [queue.birthdate for queue in self._queues]),
            kind=KIND,
            subject=path,
            verdict=ruling.verdict,
            reason=ruling.reason,
            evidence=ruling.words,
            owner=accounts.name_of(entry.uid),
            age_seconds=max(0, int(now - entry.changed_at)),
            cost=Cost(disk_bytes=_size(top, entry)),
            details={"job_id": job, "root": self._root.path},
            traits=Traits(paths=(path, *aliases)),
            job=job,
            scope=self._root.path,
            thing=entry,
        )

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


def _size(top: int, entry: Entry) -> int:
    with suppress(OSError), trees.entered(top, *entry.folders, flags=trees.PASSAGE) as parent:
        return trees.measure(parent, entry.name)
    return 0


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
