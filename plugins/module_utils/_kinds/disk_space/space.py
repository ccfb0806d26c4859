"""HTCondor's directories, and how much room their file systems have."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..._host.installation import Installation
from ..shared.site import EXECUTE_KNOB

KNOBS = {
    "STARTD": rf"{EXECUTE_KNOB}|LOG|SPOOL",
    "SCHEDD": "SPOOL|LOG|LOCAL_UNIV_EXECUTE",
    "NEGOTIATOR": "SPOOL|LOG",
    "COLLECTOR": "LOG",
}


class Place(NamedTuple):
    knob: str
    path: str


class Room(NamedTuple):
    """In bytes or in inodes. What only root may use counts as neither used nor free, as in `df`."""

    used: int
    free: int

    @property
    def free_percent(self) -> float:
        """100 where the file system does not count this at all."""
        return 100 * self.free / (self.used + self.free) if self.used > 0 else 100


def places_of(condor: Installation) -> list[Place]:
    """Each directory once, and before those inside it. Of two knobs that name one, the shorter stands for both."""
    by_path = {place.path: place for place in sorted(_places(condor), key=lambda place: -len(place.knob))}
    return [by_path[path] for path in sorted(by_path)]


def _places(condor: Installation) -> Iterator[Place]:
    for subsystem, pattern in KNOBS.items():
        for daemon in condor.daemons(subsystem):
            yield from (Place(match[0], path) for match, path in daemon.config.matching(pattern))
            if subsystem == "SCHEDD" and (queue_log := daemon.config.text("JOB_QUEUE_LOG")):
                yield Place("JOB_QUEUE_LOG", os.path.dirname(queue_log))


def rooms_of(status: os.statvfs_result) -> dict[str, Room]:
    return {
        "bytes": Room((status.f_blocks - status.f_bfree) * status.f_frsize, status.f_bavail * status.f_frsize),
        "inodes": Room(status.f_files - status.f_ffree, status.f_favail),
    }
