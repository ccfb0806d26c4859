"""How much room a schedd needs, and what must go for good to make it. Moving to the quarantine frees nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._core.findings import Finding
from ..._core.journal import JOURNAL_FILE
from ..._core.text import counted, size
from ..._host import trees
from .expiry import ROOM_NEEDED
from .quarantine import Item
from .records import EMPTY_HASH_DIRECTORY

BYTES_MARGIN, INODES_MARGIN = (64 << 10, 100 << 20), (10, 1000)  # a hundredth of the file system, within these bounds
MARGINS_TO_FREE = 5  # so that the disk is not full again at once
USUAL_RESERVE = 0.05  # for root, on ext4
MANIFEST_BYTES, JOURNAL_BYTES = 512, 2048  # that clearing writes for each leak


class Amount(NamedTuple):
    bytes: int = 0
    inodes: int = 0

    def __str__(self) -> str:
        parts = (size(self.bytes) if self.bytes else "", counted(self.inodes, "inode") if self.inodes else "")
        return " and ".join(filter(None, parts)) or "nothing"

    def less(self, other: Amount) -> Amount:
        return Amount(max(0, self.bytes - other.bytes), max(0, self.inodes - other.inodes))


class Room(NamedTuple):
    free: Amount  # to the schedd, which may not use what is reserved for root
    unused: Amount  # with that reserve
    margin: Amount
    log_bytes: int  # a schedd that has crashed starts only if it can write a copy of its queue log
    bytes_per_leak: int = MANIFEST_BYTES
    size: int = 0

    @property
    def missing(self) -> Amount:
        """Until it no longer counts as full."""
        return Amount(self.log_bytes + self.margin.bytes, self.margin.inodes).less(self.free)

    @property
    def is_full(self) -> bool:
        return any(self.missing)

    @property
    def lets_a_schedd_start(self) -> bool:
        """Perhaps with less than the margin to spare."""
        return not self.is_full or (
            self.free.bytes > self.log_bytes and (self.free.inodes > 0 or not self.margin.inodes)
        )

    @property
    def owed_to_root(self) -> int:
        """What must go before the schedd gets a byte, if the reserve is the usual one. statvfs does not tell."""
        return 0 if self.free.bytes else max(0, int(self.size * USUAL_RESERVE) - self.unused.bytes)

    def to_free(self, leaks: int) -> Amount:
        written = self.log_bytes + leaks * self.bytes_per_leak
        wanted = Amount(written + MARGINS_TO_FREE * self.margin.bytes, MARGINS_TO_FREE * self.margin.inodes)
        return wanted.less(self.free)


def room_in(root: str, queue_logs: Iterable[str]) -> Room:
    status, device = os.statvfs(root), os.stat(root).st_dev
    free = Amount(status.f_bavail * status.f_frsize, status.f_favail)
    margin = Amount(_margin(status.f_blocks * status.f_frsize, *BYTES_MARGIN), _margin(status.f_files, *INODES_MARGIN))
    log_bytes = 0
    for path in queue_logs if status.f_blocks else ():
        with suppress(FileNotFoundError):
            log = os.stat(path)
            log_bytes += log.st_size if log.st_dev == device else 0
    has_journal = False
    with suppress(OSError):
        has_journal = os.stat(os.path.dirname(os.path.dirname(JOURNAL_FILE))).st_dev == device
    per_leak = MANIFEST_BYTES + has_journal * JOURNAL_BYTES if status.f_blocks else 0
    unused = Amount(status.f_bfree * status.f_frsize, status.f_ffree)
    return Room(free, unused, margin, log_bytes, per_leak, status.f_blocks * status.f_frsize)


def _margin(total: int, least: int, most: int) -> int:
    """0 on a file system that does not count this."""
    return total and min(max(total // 100, least), most)


def choose(root: str, leaks: Sequence[Finding], wanted: Amount) -> tuple[list[Finding], Amount]:
    """The first leaks in turn that free this much, and what they free."""
    chosen, freed = [], Amount()
    for leak in sorted(leaks, key=_turn):
        lacking = wanted.less(freed)
        if not any(lacking):
            break
        gain = Amount(leak.cost.disk_bytes, _inodes_of(root, leak) if lacking.inodes else 0)
        if lacking.less(gain) != lacking:
            chosen.append(leak)
            freed = Amount(freed.bytes + gain.bytes, freed.inodes + gain.inodes)
    return chosen, freed


def _turn(leak: Finding) -> tuple[int, float]:
    """What would be deleted anyway, then the quarantine, then the leftovers; of each the oldest first."""
    if isinstance(leak.thing, Item):
        return (1 if leak.reason == ROOM_NEEDED else 0), leak.thing.quarantined_at
    return (0 if leak.thing.type == EMPTY_HASH_DIRECTORY else 2), leak.thing.changed_at


def _inodes_of(root: str, leak: Finding) -> int:
    thing = leak.thing
    path = thing.stored_at if isinstance(thing, Item) else thing.relative_path
    top, folders = (thing.batch, ()) if isinstance(thing, Item) else (root, thing.folders)
    with suppress(OSError), trees.opened(top, *folders) as parent:
        return trees.count(parent, os.path.basename(path))
    return 0
