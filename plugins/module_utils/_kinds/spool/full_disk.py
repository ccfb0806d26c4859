"""Getting the schedds of a full spool to work again, and giving up no more than that takes."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import Callable

from ansible.module_utils.common.warnings import warn

from ..._core.findings import DOES_NOT_APPLY, STOPS_WORK, Finding, Look, Traits, stable_id
from ..._core.policy import Policy
from ..._core.text import counted, printable, size
from ..._deadlines import wait_for
from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._host.schedd import is_highly_available
from . import supervision
from .expiry import ROOM_NEEDED
from .records import EMPTY_HASH_DIRECTORY, KIND, Entry
from .room import Amount, Room, choose, room_in
from .roots import Root, queue_log_of, queue_of

FULL_DISK = "full_disk"
GOES_FOR_ROOM = "goes_for_room"
FREEING_SECONDS = 35  # btrfs and ZFS count space as free only after their next commit
SEE_CONTENTS = "The kind disk_space says what else fills it."

Clear = Callable[[Sequence[Finding]], Iterator[Finding]]


class FullDisk:
    def __init__(self, condor: Installation, root: Root, keeps: bool) -> None:
        self._condor = condor
        self._root = root
        self._keeps = keeps

    def room(self) -> Room:
        return room_in(self._root.path, map(queue_log_of, self._root.writers))

    def mark_what_must_go(self, look: Look, room: Room, policy: Policy) -> list[Finding]:
        """The findings with what would go for good marked, and one for the disk itself.

        Of all that waits in the quarantine, only what must go stays a finding.
        """
        path = self._root.path
        screened = Look([policy.screen(one) for one in look.findings], jobs=look.jobs)
        proved = [one for one in screened.findings if one.is_due]
        allowed = [one for one in policy.hold_back(screened) if one.is_due]
        chosen, freed = self._choose(room, proved)  # even past a budget, since a plan lifts that
        lost = [leak for leak in chosen if self._would_stay_restorable(leak)]
        marked = {leak.id: _marked(leak) for leak in lost}
        findings = [marked.get(one.id, one) for one in look.findings if one.reason != ROOM_NEEDED or one.id in marked]
        if len(allowed) < len(proved):
            chosen, freed = self._choose(room, allowed)
        is_enough = not any(room.missing.less(freed))
        words = f"Its file system lacks {room.missing} of the least that a schedd needs to write its queue."
        if is_enough:
            words += f" Clearing makes room{f', and deletes {_count(lost)} for good' if lost else ''}."
            words += " A schedd that has crashed is then started."
        else:
            words += f" What may be cleared frees {'too little' if allowed else 'nothing'}. {SEE_CONTENTS}"
            warn(printable(f"{path} is full, and what may be cleared there will not make room for the schedd."))
        full = Finding(
            id=stable_id(KIND, self._condor.machine, path, FULL_DISK),
            kind=KIND,
            subject=path,
            verdict="leak",
            reason=FULL_DISK,
            evidence=words,
            details={"root": path, "can_make_room": is_enough, STOPS_WORK: True},
            # It stands for the disk. Each leftover that goes for it has passed the guards itself.
            owner=DOES_NOT_APPLY,
            age_seconds=DOES_NOT_APPLY,
            job=DOES_NOT_APPLY,
            traits=Traits(slots=(), commands=(), paths=()),  # with its path, excluding one leftover would exclude it
        )
        return [*findings, full]

    def run(self, full: Finding, leaks: Sequence[Finding], delete: Clear, clear: Clear) -> Iterator[Finding]:
        """`delete` spares nothing for the quarantine, and `clear` does as in any other run."""
        gone: list[Finding] = []
        rest = yield from self._make_room(leaks, delete, gone)
        yield from clear(rest)
        lost = f"Deleted for good to make room: {_count(gone)}. " if gone else ""
        room = self.room()
        try:
            states = " ".join(map(self._start_if_down, self._root.writers)) if room.lets_a_schedd_start else ""
        except NoAnswerError as error:
            if not room.is_full:
                yield full.ended("failed", "schedd_down", f"{lost}There is room now, but {error}.")
                return
            states = f"{error}."
        if room.is_full:
            lacking = f"{lost}The schedd still lacks {room.missing}. {SEE_CONTENTS} {states}"
            yield full.ended("failed", "still_full", lacking.strip())
        else:
            yield full.ended("cleared", "room_made", f"{lost}{states}")

    def _choose(self, room: Room, leaks: Sequence[Finding]) -> tuple[list[Finding], Amount]:
        """What must go for good, and what that frees. Nothing is given up that would help no schedd."""
        if room.free.bytes + sum(leak.cost.disk_bytes for leak in leaks) < room.log_bytes:
            # No copy of the log will fit, so none can start. One that runs needs only room to append.
            room = room._replace(log_bytes=0)
            if not room.is_full or not any(map(self._answers, self._root.writers)):
                return [], Amount()
        return choose(self._root.path, leaks, room.to_free(len(leaks)))

    def _make_room(
        self, leaks: Sequence[Finding], delete: Clear, gone: list[Finding]
    ) -> Generator[Finding, None, Sequence[Finding]]:
        """Returns the leaks that it left. Sizes only foretell what is freed, so it measures, and goes on if it must."""
        room = self.room()
        try:
            while room.is_full and (chosen := self._choose(room, leaks)[0]):
                tried, has_deleted = {leak.id for leak in chosen}, False
                leaks = [leak for leak in leaks if leak.id not in tried]
                for ended in delete(chosen):
                    has_deleted |= ended.outcome == "cleared"
                    if ended.outcome == "cleared" and self._would_stay_restorable(ended):
                        gone.append(ended)
                        detail = "The disk was full, so it cannot be restored."
                        yield ended.ended("cleared", f"{ended.outcome_reason}_for_room", detail)
                    else:
                        yield ended
                # Where snapshots hold the space, or something takes it at once, deleting more would be in vain.
                if has_deleted and not self._gains_on(room):
                    break
                room = self.room()
                if room.owed_to_root > sum(leak.cost.disk_bytes for leak in leaks):
                    break
        finally:
            if gone:
                warn(printable(f"{self._root.path} was full. To make room, {_count(gone)} had to be deleted for good."))
        return leaks

    def _gains_on(self, before: Room) -> bool:
        return wait_for(lambda: any(self.room().unused.less(before.unused)), min(self._condor.timeout, FREEING_SECONDS))

    def _would_stay_restorable(self, leak: Finding) -> bool:
        """Whether a disk with room would keep it in the quarantine."""
        if isinstance(leak.thing, Entry):
            return self._keeps and leak.thing.type != EMPTY_HASH_DIRECTORY
        return leak.reason == ROOM_NEEDED

    def _start_if_down(self, daemon: Daemon) -> str:
        """How it is now, in words. Raises NoAnswerError if it should be running and is not."""
        name = daemon.name
        if self._answers(daemon):
            return f"{name} answers."
        child = supervision.child_of(self._condor, daemon)
        if not child.state:
            return f"{name} was not started, since no master is running."
        if not child.pid and child.state == supervision.TURNED_OFF:
            return f"{name} is turned off, and stays off."
        if not child.pid and is_highly_available(self._condor, daemon):
            return f"{name} has high availability, so starting it is left to the masters."
        done = ""
        if not child.pid and child.state in supervision.BACKING_OFF:
            supervision.end_backoff(self._condor, daemon, child)
            child, done = supervision.child_of(self._condor, daemon), "was started with condor_on, and "
        if wait_for(lambda: self._answers(daemon), self._condor.timeout, interval=1):
            return f"{name} {done}answers."
        now = supervision.child_of(self._condor, daemon)
        if now.pid and (now.pid, now.state) == (child.pid, supervision.STARTING):
            return f"{name} {done}is still loading its queue."
        raise NoAnswerError(f"{name} {done}does not answer; read MasterLog and its own log")

    def _answers(self, daemon: Daemon) -> bool:
        with suppress(NoAnswerError):
            return bool(queue_of(self._condor, daemon))
        return False


def _marked(leak: Finding) -> Finding:
    words = "The disk is full and it is among the oldest, so it is to be deleted for good."
    return leak._replace(evidence=f"{leak.evidence} {words}", details={**leak.details, GOES_FOR_ROOM: True})


def _count(leaks: Sequence[Finding]) -> str:
    return f"the oldest {counted(len(leaks), 'leftover')} ({size(sum(leak.cost.disk_bytes for leak in leaks))})"
