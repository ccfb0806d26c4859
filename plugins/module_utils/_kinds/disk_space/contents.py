"""What fills HTCondor's directories. The walk follows no link and enters no mount, and it stops when time is up."""

from __future__ import annotations

import errno
import os
import re
import stat
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from ..._host import mounts, trees
from ..._inspect.quarantine_place import INNER_NAME, places_of

CORES, QUARANTINE, OTHER = "core_files", "quarantine", "other_files"
CORE_NAME = re.compile(r"core(?:\.\d+|\.[A-Z_]+(?:\.\d+)?|\.\d+\.\d+)?")  # a kernel's, a daemon's, a spooled job's
_SORTS = {  # by the name of an entry directly below one of the directories
    QUARANTINE: re.compile(re.escape(INNER_NAME)),
    "accountant_log": re.compile(r"Accountant(?:new)?\.log.*"),
    "job_queue_log": re.compile(r"job_queue\.log.*"),
    "history": re.compile(r"\w*history(?:\..*)?"),
    "logs": re.compile(r"\w*Log(?:[.-].*)?|.*\.log"),
    "sandboxes": re.compile(r"dir_[\d_]+"),
    "spooled_files": re.compile(r"\d{1,4}|cluster\d+\..*"),
}


class _TimeIsUpError(Exception):
    pass


class Contents:
    def __init__(self, seconds: float) -> None:
        # By unit, then by sort, the amount of each top-level path.
        self.amounts: dict[str, dict[str, Counter[str]]] = {unit: defaultdict(Counter) for unit in ("bytes", "inodes")}
        self.is_whole = True
        self._ends_at = time.monotonic() + seconds
        self._linked: set[int] = set()

    def add(self, folders: Collection[str], spools: Collection[str]) -> None:
        """All are resolved paths on one file system."""
        sorts = {}
        for folder in folders:
            try:
                sorts.update({os.path.join(folder, name): sort_of(name) for name in os.listdir(folder)})
            except OSError:
                self.is_whole = False
        for beside, __, in_lost_and_found in map(places_of, spools):
            sorts[beside] = QUARANTINE
            lost_and_found = os.path.dirname(in_lost_and_found)
            with suppress(OSError), trees.opened(lost_and_found) as inside:
                sorts.update({os.path.join(lost_and_found, name): sort_of(name) for name in os.listdir(inside)})
                sorts.pop(lost_and_found, None)
        try:
            # Jobs' trees go last, in case time runs out.
            for path in sorted(sorts, key=lambda path: sorts[path] in ("sandboxes", "spooled_files")):
                if not any(mounts.is_within(folder, path) for folder in folders):  # that one is counted by itself
                    self._measure(sorts[path], path)
        except _TimeIsUpError:
            self.is_whole = False

    def _measure(self, sort: str, path: str) -> None:
        try:
            with trees.opened(os.path.dirname(path)) as parent:
                trees.walk(parent, os.path.basename(path), partial(self._count, sort, path))
        except OSError as error:
            # What has gone, or lies on another file system, fills nothing here.
            self.is_whole &= error.errno in (errno.ENOENT, errno.EXDEV)

    def _count(self, sort: str, path: str, folder: int, name: str, is_folder: bool) -> None:
        if time.monotonic() > self._ends_at:
            raise _TimeIsUpError
        status = os.lstat(name, dir_fd=folder)
        if status.st_nlink > 1 and not is_folder:
            if status.st_ino in self._linked:
                return
            self._linked.add(status.st_ino)
        if sort != QUARANTINE and stat.S_ISREG(status.st_mode) and CORE_NAME.fullmatch(name):
            sort = CORES
        self.amounts["bytes"][sort][path] += status.st_blocks * trees.BLOCK_BYTES
        self.amounts["inodes"][sort][path] += 1


def sort_of(name: str) -> str:
    return next((sort for sort, pattern in _SORTS.items() if pattern.fullmatch(name)), OTHER)
