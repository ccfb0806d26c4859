"""A schedd's cluster counter, read often. Its last entry may lie a gigabyte back in the queue log."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..._host import schedd

LONGEST_ENTRY = 64  # the last one may have been half written


class _Reading(NamedTuple):
    inode: int
    size: int
    changed_at: int
    next_cluster: int


class Counters:
    """Searches a log again only if what was added to it could have moved the counter."""

    def __init__(self) -> None:
        self._readings: dict[str, _Reading] = {}

    def next_cluster(self, queue_log: str) -> int:
        last = self._readings.get(queue_log)
        status = os.stat(queue_log)
        if last and last[:3] == (status.st_ino, status.st_size, status.st_ctime_ns):
            return last.next_cluster
        with open(queue_log, "rb") as log:
            status = os.fstat(log.fileno())
            if last and last.inode == status.st_ino and last.size <= status.st_size:
                log.seek(max(0, last.size - LONGEST_ENTRY))
                value = schedd.next_cluster(queue_log) if b"NextClusterNum" in log.read() else last.next_cluster
            else:
                value = schedd.next_cluster(queue_log)
        self._readings[queue_log] = _Reading(status.st_ino, status.st_size, status.st_ctime_ns, value)
        return value
