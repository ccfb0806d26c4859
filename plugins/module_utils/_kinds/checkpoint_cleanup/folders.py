"""SPOOL/checkpoint-cleanup/OWNER/clusterC.procP.subproc0: the manifests of checkpoints that are still to be deleted.

The owner can write to all of it.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..._host import trees

FOLDER = "checkpoint-cleanup"
JOB_AD = ".job.ad"
LONGEST_AD = 1 << 18
_NAME = re.compile(r"cluster([0-9]{1,10})\.proc([0-9]{1,10})\.subproc0")
_MANIFEST = re.compile(r"_condor_checkpoint_(?:MANIFEST|FAILURE)\.[0-9]+")
# Without a login or a query, which can hold secrets.
_DESTINATION = re.compile(rb'^CheckpointDestination *= *"([\w+.-]{1,40}://)(?:[^"\n]*@)?([^"?#\n]{0,200})', re.I | re.M)


class Pending(NamedTuple):
    owner: str
    job: tuple[int, int]
    changed_at: float
    checkpoints: int
    disk_bytes: int
    destination: str | None  # None where no job ad names one


def pending_in(root: str) -> Iterator[Pending]:
    with suppress(FileNotFoundError), trees.opened(root, FOLDER) as top:
        for owner in _folders_in(top):
            with suppress(FileNotFoundError), trees.entered(top, owner) as own:
                for name in filter(None, map(_NAME.fullmatch, _folders_in(own))):
                    with suppress(FileNotFoundError, NotADirectoryError), trees.entered(own, name[0]) as folder:
                        if checkpoints := sum(1 for one in os.listdir(folder) if _MANIFEST.fullmatch(one)):
                            job, changed_at = (int(name[1]), int(name[2])), os.fstat(folder).st_ctime
                            size = trees.measure(own, name[0])
                            yield Pending(owner, job, changed_at, checkpoints, size, _destination_in(folder))


def _folders_in(parent: int) -> list[str]:
    return sorted(entry.name for entry in os.scandir(parent) if entry.is_dir(follow_symlinks=False))


def _destination_in(folder: int) -> str | None:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_CLOEXEC
    with suppress(OSError), open(JOB_AD, "rb", opener=lambda name, __: os.open(name, flags, dir_fd=folder)) as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return destination_of(file.read(LONGEST_AD))
    return None


def destination_of(job_ad: bytes) -> str | None:
    found = _DESTINATION.search(job_ad)
    return os.fsdecode(found[1] + found[2]) if found else None
