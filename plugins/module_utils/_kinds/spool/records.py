"""What lies in a spool, and what its schedds say."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..._host.schedd import BUCKETS

KIND = "spool"

_ID = "(0|[1-9][0-9]{0,9})"
_HASH = re.compile("0|[1-9][0-9]{0,3}")
_SANDBOX = re.compile(rf"cluster{_ID}\.proc{_ID}\.subproc0(?:\.tmp|\.swap)?")
_CLUSTER_LEVEL = {
    "shadow_hook_file": re.compile(rf"_condor_creds\.cluster{_ID}\.proc{_ID}"),
    "cluster_executable": re.compile(rf"cluster{_ID}\.ickpt\.subproc0"),
    "factory_file": re.compile(rf"condor_submit\.{_ID}\.(?:digest|items)"),
}
_BORROWED = re.compile(r"/cluster(\d+)\.proc(\d+)\.subproc0", re.ASCII)
EMPTY_HASH_DIRECTORY = "empty_hash_directory"


class Recognised(NamedTuple):
    type: str
    cluster: int
    proc: int | None  # None for what belongs to the whole cluster

    def may_be(self, is_folder: bool, is_file: bool) -> bool:
        """Whether HTCondor makes it of that type."""
        return is_folder if self.type == "sandbox" else is_file or (is_folder and self.type == "shadow_hook_file")


class Entry(NamedTuple):
    """Something that HTCondor put below a root. An empty hash directory has its hash values as its ids."""

    folders: tuple[str, ...]
    name: str
    type: str
    cluster: int
    proc: int | None
    inode: int = 0
    uid: int = 0
    changed_at: float = 0  # the ctime, which no user can set back

    @property
    def relative_path(self) -> str:
        return "/".join((*self.folders, self.name))

    @property
    def top_folder(self) -> str:
        """The top-level hash directory that it lies in, or is."""
        return self.folders[0] if self.folders else self.name

    @property
    def job(self) -> str:
        return str(self.cluster) if self.proc is None else f"{self.cluster}.{self.proc}"


class Queue(NamedTuple):
    """One schedd's whole queue."""

    schedd: str
    birthdate: int
    next_cluster: int
    cluster_step: int
    jobs: frozenset[tuple[int, int]]
    clusters: frozenset[int]  # with a job, or with a factory
    borrowed: frozenset[tuple[int, int]] = frozenset()  # sandboxes that queued jobs run from
    hashes: frozenset[tuple[int, int | None]] = frozenset()  # the hash directories of all these
    queue_log: str = ""
    # Only for a queue that was read from its log, which cannot speak of what came later.
    written_at: float = math.inf
    factories: frozenset[int] = frozenset()


def queue_with(queue: Queue, paths: Iterable[str]) -> Queue:
    """With its hash directories, and the sandboxes in which these paths of its jobs lie."""
    return queue._replace(
        borrowed=sandboxes_holding(paths),
        hashes=frozenset(
            {(cluster % BUCKETS, proc % BUCKETS) for cluster, proc in queue.jobs}
            | {(one % BUCKETS, None) for one in queue.clusters}
        ),
    )


def sandboxes_holding(paths: Iterable[str]) -> frozenset[tuple[int, int]]:
    return frozenset((int(found[1]), int(found[2])) for path in set(paths) if (found := _BORROWED.search(path)))


def is_hash(name: str) -> bool:
    return _HASH.fullmatch(name) is not None


def hash_directory(folders: tuple[str, ...], inode: int = 0, uid: int = 0, changed_at: float = 0) -> Entry:
    proc = int(folders[1]) if len(folders) == 2 else None
    return Entry(folders[:-1], folders[-1], EMPTY_HASH_DIRECTORY, int(folders[0]), proc, inode, uid, changed_at)


def recognise(folders: tuple[str, ...], name: str) -> Recognised | None:
    """Only a whole name of HTCondor's, in the hash directory where HTCondor would put it."""
    if len(folders) == 2:
        match = _SANDBOX.fullmatch(name)
        if not match:
            return None
        cluster, proc = int(match[1]), int(match[2])
        return (
            Recognised("sandbox", cluster, proc) if folders == (f"{cluster % BUCKETS}", f"{proc % BUCKETS}") else None
        )
    for type_, pattern in _CLUSTER_LEVEL.items():
        match = pattern.fullmatch(name)
        if match and folders == (str(int(match[1]) % BUCKETS),):
            return Recognised(type_, int(match[1]), int(match[2]) if pattern.groups == 2 else None)
    return None
