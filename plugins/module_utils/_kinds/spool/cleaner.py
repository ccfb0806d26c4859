"""Spool leftovers: files of jobs that have left the queue."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from ..._core import options, values
from ..._core.cleaner import ONLY_LOOKS, UNMEASURED, Cleaner, Due, LastLook
from ..._core.findings import Finding, Look, unchecked
from ..._core.parts import Parts
from ..._core.policy import Budget
from ..._core.steps import reason_for
from ..._errors import NoAnswerError
from ..._host import mounts
from ..._host.installation import Installation
from ..._host.releases import release_in
from ..kind import Kind
from ..shared.spool_options import ALTERNATE_ROOTS
from ..shared.standby import standing_by
from .clearing import Clearing, is_unwanted, is_worth_keeping
from .expiry import ROOM_NEEDED, judge_item
from .full_disk import FULL_DISK, GOES_FOR_ROOM, FullDisk
from .full_queues import FullQueues
from .judge import Ruling, judge
from .neighbours import borrowed
from .quarantine import Quarantine
from .records import KIND, Entry, Queue
from .roots import Root, queues_of, require_private, roots_of
from .rows import Alike
from .scan import Scan
from .sizes import measured

CONSENT = (
    "It may be from a lost queue that can still be restored. If that will not happen, "
    "set earlier_queue (condor_cleanup_spool_earlier_queue)."
)

Suspects = dict[Entry, tuple[Ruling, Finding]]


class RootCleaner(Cleaner):
    """The leftovers below one root."""

    look_lifetime = 30  # a large queue takes a while to fetch, and each leftover is checked against the id counter too

    def __init__(self, condor: Installation, root: Root, settings: Mapping[str, Any]) -> None:
        self._root = root
        self._condor = condor
        self._settings = settings
        self._host = condor.machine
        self._quarantine = Quarantine(root.path, condor.config)
        self._full_disk = FullDisk(condor, root, bool(settings["quarantine"]))
        self._full_queues: FullQueues | None = None  # stays once the disk was full: making room starts no schedd
        self._queues: list[Queue] = []
        self._settled: frozenset[str] = frozenset()
        self._suspects: Suspects | None = None  # of the first look
        self._unreadable: dict[str, OSError] = {}
        self._healthy = 0

    def look(self, leaked: Mapping[str, str]) -> Look:
        room = self._full_disk.room()
        if not room.is_full:
            look = self._look(is_full=False)
        else:
            vouched = self._settings["roots_are_private"]
            self._full_queues = self._full_queues or FullQueues(self._condor, self._root, vouched)
            try:
                look = self._look(is_full=True)
            except (NoAnswerError, OSError) as error:  # that the disk is full must still be said
                look = Look([unchecked(KIND, self._host, self._root.path, reason_for(error), error)])
            look.findings = self._full_disk.mark_what_must_go(look, room, options.policy_of(self._settings))
        look.findings = self._hold_back_without_quarantine(look.findings, unless_marked_to_go=True)
        return look

    def _ask(self) -> list[Queue]:
        queues = self._full_queues.ask() if self._full_queues else queues_of(self._condor, self._root)
        if not self._root.is_lent:
            return queues
        # Last, since a job is routed only while it is in its own queue.
        lent = borrowed(self._condor, self._root.holds)
        return [queue._replace(borrowed=queue.borrowed | lent) for queue in queues]

    def _look(self, is_full: bool) -> Look:
        """The files first and the queue second, so that a job submitted in between is in the answer.

        A second look is only at what the first one listed, since a leak takes both.
        """
        require_private(self._root, self._settings["roots_are_private"])
        scan = Scan(self._root.path, None if self._suspects is None else list(self._suspects))
        items, now = self._quarantine.items(), time.time()
        self._settled = frozenset(name for name, at in scan.changed_at.items() if now - at >= self._settings["min_age"])
        if scan.is_empty and not items:
            return Look(self._problems(scan), self._healthy)  # nothing to ask about
        births = [queue.birthdate for queue in self._queues]
        self._queues = self._ask()
        # What is deleted is measured as it goes. But the manifest, and the choice of what must go, take sizes.
        only_looks = bool(self._settings.get(ONLY_LOOKS))
        needs_sizes = is_full or (bool(self._settings["quarantine"]) and not only_looks)
        self._healthy += scan.identify(self._queues, with_sizes=needs_sizes or only_looks)
        look = Look(self._problems(scan))
        is_same_queue = births == [queue.birthdate for queue in self._queues]
        self._suspects = suspects = self._judge(scan, (is_same_queue and self._suspects) or {}, now)
        if needs_sizes:
            for one in self.measure([finding for __, finding in suspects.values() if finding.cost is UNMEASURED]):
                suspects[one.thing] = suspects[one.thing][0], one
        look.healthy = self._healthy = self._healthy + len(scan.entries) - len(self._suspects)
        points = [mount.point for mount in mounts.read() if mounts.is_within(mount.point, self._root.path)]
        look.findings += (self._restrained(found, ruling, points) for ruling, found in self._suspects.values())
        expired = (judge_item(item, self._root, self._queues, self._settings["quarantine"], is_full) for item in items)
        look.findings += filter(None, expired)
        look.jobs[self._root.path] = sum(len(queue.jobs) for queue in self._queues)
        return look

    def _problems(self, scan: Scan) -> list[Finding]:
        self._unreadable.update(scan.unreadable)
        errors = {os.path.join(self._root.path, path): error for path, error in self._unreadable.items()}
        damaged = self._quarantine.damaged
        return [
            *(unchecked(KIND, self._host, path, reason_for(error), error) for path, error in errors.items()),
            *(unchecked(KIND, self._host, batch, "damaged_quarantine", why) for batch, why in damaged.items()),
        ]

    def _judge(self, scan: Scan, earlier: Suspects, now: float) -> Suspects:
        """What is unchanged and has the same ruling keeps its finding, and so is measured once."""
        suspects, queues = {}, self._queues
        alike = cache(partial(Alike, self._host, self._root, queues))
        for entry in scan.entries:
            if ruling := judge(entry, queues):
                known = earlier.get(entry)
                if not (known and known[0] == ruling):
                    known = ruling, alike(ruling).row(entry, now, scan.sizes.get(entry))
                suspects[entry] = known
        return suspects

    def measure(self, findings: Sequence[Finding]) -> list[Finding]:
        return measured(self._root.path, findings)

    def _restrained(self, leak: Finding, ruling: Ruling, points: Sequence[str]) -> Finding:
        if leak.verdict != "leak":
            return leak
        for point in points:
            if mounts.is_within(point, leak.subject):
                return leak.judged("advice", "holds_mount", f"But something is mounted on {point}. Unmount it.")
        if ruling.needs_consent and not self._settings["earlier_queue"]:
            return leak.ended("held_back", "earlier_queue", CONSENT)
        return leak

    def _hold_back_without_quarantine(
        self, findings: Sequence[Finding], unless_marked_to_go: bool = False
    ) -> list[Finding]:
        """Holds back what would be moved to a place where it is not safe."""

        def would_move(one: Finding) -> bool:
            return one.is_due and is_worth_keeping(one) and not (unless_marked_to_go and GOES_FOR_ROOM in one.details)

        if self._settings["quarantine"] and any(map(would_move, findings)) and (why := self._quarantine.obstacle()):
            return [one.ended("held_back", "no_quarantine", why) if would_move(one) else one for one in findings]
        return list(findings)

    def look_again(self, leaks: Sequence[Finding]) -> LastLook:
        """At the queues alone. Each file is looked at when it is opened to be moved."""
        queues = self._ask()
        if [queue.birthdate for queue in queues] != [queue.birthdate for queue in self._queues]:
            raise NoAnswerError("the schedd has another queue now")
        self._queues = queues
        return lambda leak: leak if is_unwanted(leak.thing, queues) else leak.changed()

    def act(self, due: Due) -> Iterator[Finding]:
        """Only where the finding of a full disk is due too does anything go for good before its time."""
        rest = [leak for leak in due.before_last_look if leak.reason != FULL_DISK]
        for full in (leak for leak in due.before_last_look if leak.reason == FULL_DISK):  # its last look is at the disk
            return self._full_disk.run(full, rest, partial(self._remove, due, keeps=False), partial(self._clear, due))
        return self._clear(due, rest)

    def _clear(self, due: Due, leaks: Sequence[Finding]) -> Iterator[Finding]:
        checked = self._hold_back_without_quarantine(
            [one.changed() if one.reason == ROOM_NEEDED else one for one in leaks]
        )
        yield from (one for one in checked if not one.is_due)
        yield from self._remove(due, [one for one in checked if one.is_due], bool(self._settings["quarantine"]))

    def _remove(self, due: Due, leaks: Sequence[Finding], keeps: bool) -> Iterator[Finding]:
        return Clearing(self._quarantine, lambda: self._queues, self._settled, keeps).run(due, leaks)


def cleaner(condor: Installation, settings: Mapping[str, Any]) -> Parts:
    roots = {
        root.path: standing_by(KIND, condor.machine, root.path, root.runs_on)
        if root.runs_on
        else RootCleaner(condor, root, settings)
        for root in roots_of(condor, settings["alternate_roots"])
    }
    return Parts(KIND, condor.machine, roots, settings["deadline"])


def prevention(condor: Installation, reason: str) -> str:
    release = release_in(condor.version)
    if reason == "factory_file" and (release < (23, 0, 15) or (23, 1) <= release < (23, 10)):
        return "Upgrade to HTCondor 23.0.15, 23.10.1 or later, which remove a finished factory's files."
    return ""


SPOOL = Kind(
    name=KIND,
    title="spool leftovers",
    daemons=("SCHEDD",),
    options={
        **options.limits(min_age="1d", budget_count=1000, budget_percent=50),
        "quarantine": options.Option(
            {"type": "str", "default": "7d"}, values.retention, "condor_cleanup_quarantine"
        ).described(
            "How long spool leftovers stay restorable. What has been in quarantine for longer is purged. "
            "A full disk cuts this short for as many of the oldest as it takes. "
            "V(0) deletes at once, and also purges all that earlier runs quarantined."
        ),
        "alternate_roots": ALTERNATE_ROOTS,
        "roots_are_private": options.flag().described(
            "Vouches that only this host's schedds write to its spool roots. Without it, a root on a network file "
            "system that does not hold the queue is V(unknown), and so is an alternate root that no schedd is "
            "configured to use."
        ),
        "earlier_queue": options.flag().described(
            "Also clear files that are older than the schedd's queue, or whose ids it has not issued yet. "
            "They belong to a lost queue. Set this only when that queue will not be restored."
        ),
    },
    pool_budget=Budget(5000, 25),
    prevention=prevention,
    cleaner=cleaner,
    clearing="by_default",
    min_age_about="How long ago a spool leftover must have last changed, by its ctime.",
    budget_share_of="the schedd's jobs",
)
