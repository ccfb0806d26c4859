"""The cgroups that this installation's starters have made."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from ...._core.text import counted
from ...._deadlines import WORK, checkpoint
from ...._host import mounts, processes
from ...._host.installation import Installation
from ...._host.process_details import Details
from ...._host.starters import short_slot_name
from ..site import Site, slot_of_cgroup, startd_names
from .records import ReplacedError, Resource, Starter, Use
from .starters import starters

USUAL_UNIT = "/system.slice/condor.service"


@dataclass(frozen=True)
class Cgroup(Resource):
    """The slot's next job gets one of the same name. That is a new one with cgroup v2, unless this cannot go."""

    type = "cgroup"
    noun = "job cgroup"

    full_slot: str  # with the startd's name
    inodes: Mapping[str, int]  # by path; with cgroup v1 a job has one in each hierarchy
    daemon_uids: frozenset[int]

    def is_of(self, starter: Starter) -> bool:
        return starter.slot == self.slot

    def may_be_of(self, starter: Starter) -> bool:
        return starter.slot is None

    def use(self) -> Use:
        """Each was in it both before and after it was read, so none is a stranger with a reused pid."""
        with suppress(FileNotFoundError, ReplacedError):
            read = [process for pid in _pids(self.inodes) if (process := processes.read(pid))]
            still = _pids(self.inodes)
            return Use(tuple(process for process in read if process.pid in still))
        return Use()

    def is_unclaimed(self) -> bool:
        return not any(self.is_of(one) or self.may_be_of(one) for one in starters(self.daemon_uids))

    def remove(self) -> None:
        """The kernel refuses while a process is in it. An empty one may be about to get its job."""
        checkpoint()
        WORK.actions += 1
        for path, inode in self.inodes.items():
            with suppress(FileNotFoundError), _opened(path, inode) as top:
                if not self.is_unclaimed():
                    raise ReplacedError
                for _path, folders, _files, above in os.fwalk(topdown=False, dir_fd=top):
                    for name in folders:
                        os.rmdir(name, dir_fd=above)
                if os.stat(path).st_ino != inode:
                    raise ReplacedError
                os.rmdir(path)


@contextmanager
def _opened(path: str, inode: int) -> Iterator[int]:
    with ExitStack() as stack:
        top = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, top)
        if os.fstat(top).st_ino != inode:
            raise ReplacedError
        yield top


def _pids(inodes: Mapping[str, int]) -> set[int]:
    pids: set[int] = set()
    for path, inode in inodes.items():
        with _opened(path, inode) as top:
            for *__, folder in os.fwalk(dir_fd=top):
                # One that has just gone, or that holds only threads, cannot be read.
                with suppress(OSError), open(os.open("cgroup.procs", os.O_RDONLY, dir_fd=folder)) as file:
                    pids.update(map(int, file.read().split()))
    return pids


def job_cgroups(condor: Installation, site: Site) -> list[Resource]:
    base = condor.config_of("STARTER").text("BASE_CGROUP").strip("/")
    paths = sorted({path for folder in _base_folders(base) for path in _subfolders(folder)}) if base else []
    # An HTCondor in a container may have the same EXECUTE.
    ours = {name.lower() for name in startd_names(condor)}
    by_slot: dict[str, list[str]] = {}
    for path in paths:
        name = slot_of_cgroup(os.path.basename(path), site)
        if name and name.lower().partition("@")[2] in ours:
            by_slot.setdefault(name.lower(), []).append(path)
    return [cgroup for slot, own in by_slot.items() if (cgroup := _cgroup(slot, own, site))]


def _base_folders(base: str) -> set[str]:
    """Releases differ in which of the startd's own ancestors they put it under."""
    own = {USUAL_UNIT}
    for startd in (process for process in processes.all_running() if process.name == "condor_startd"):
        with suppress(OSError):
            if Details(startd).shares_our("pid"):
                own.update(Details(startd).cgroups())
    above = {str(parent) for path in map(PurePosixPath, own) for parent in (path, *path.parents)}
    hierarchies = [mount.point for mount in mounts.read() if mount.type in ("cgroup", "cgroup2")]
    return {os.path.normpath(f"{hierarchy}/{parent}/{base}") for hierarchy in hierarchies for parent in above}


def _subfolders(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        yield from (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))


def _cgroup(slot: str, paths: Sequence[str], site: Site) -> Cgroup | None:
    try:
        found = {path: os.stat(path) for path in paths}
        inodes = {path: status.st_ino for path, status in found.items()}
        count = len(_pids(inodes))
    except (FileNotFoundError, ReplacedError):  # its job has just ended
        return None
    first = found[paths[0]]
    return Cgroup(
        name=paths[0],
        identity=first.st_ino,
        slot=short_slot_name(slot),
        made_at=first.st_ctime,
        state=f"holds {counted(count, 'process', 'processes')}" if count else "is empty",
        uid=None if first.st_uid in site.daemon_uids else first.st_uid,  # the starter hands it to the job's account
        sandboxes=(),
        full_slot=slot,
        inodes=inodes,
        daemon_uids=site.daemon_uids,
    )
