"""The sandboxes in an execute root, their starters, and whatever else is using them."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from ..._errors import NoAnswerError
from ..._host import mounts, processes, trees
from ..._host.file_use import FileUse
from ..._host.process_details import Details
from ..._host.processes import Process, ProcessTable
from ..._host.starters import JOB_OOM_SCORE, STARTER
from ..shared.site import ExecuteRoot, volume_points
from .records import Sandbox, Surroundings, UsingProcess

_NAME = re.compile(r"dir_[1-9][0-9]{0,8}")  # dir_3_0 is a scheduler universe job's, and the schedd's to remove
NESTED = ("scratch", "htcondor", "user")  # in that layout dir_N itself never changes after the start
STARTERS_PARENTS = ("condor_startd", "condor_schedd")


def sandboxes_in(root: str) -> list[Sandbox]:
    found = []
    with suppress(FileNotFoundError), trees.opened(root) as top:
        for entry in list(os.scandir(top)):
            if _NAME.fullmatch(entry.name) and entry.is_dir(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    status = entry.stat(follow_symlinks=False)
                    found.append(Sandbox(root, entry.name, status.st_ino, status.st_ctime))
    return found


def last_change(sandbox: Sandbox) -> float:
    times = [sandbox.changed_at]
    for part in NESTED:
        with suppress(OSError), trees.opened(sandbox.root, sandbox.name, part) as folder:
            times.append(os.fstat(folder).st_ctime)
    return max(times)


def starter_of(sandbox: Sandbox, daemon_uids: frozenset[int]) -> Process | None:
    """A dead one counts until it is reaped, since the startd then removes the sandbox itself."""
    process = processes.read(sandbox.starter_pid)
    if process is None:
        return None
    parent = processes.read(process.parent)
    if process.name != STARTER and not (parent and parent.name in STARTERS_PARENTS):
        return None
    with suppress(OSError, LookupError):
        return process if Details(process).status().uid in daemon_uids else None
    return process


def surroundings(root: ExecuteRoot, sandboxes: Sequence[Sandbox]) -> dict[Sandbox, Surroundings]:
    """For sandboxes without a starter. It reads every process, so it is only for those."""
    if not sandboxes:
        return {}
    use = FileUse()
    users: dict[str, list[UsingProcess]] = defaultdict(list)
    unreadable = []
    for process in ProcessTable().by_pid.values():
        try:
            names = processes.without_hanging(process, partial(_users, process, use, root))
        except (NoAnswerError, PermissionError):
            if processes.is_running(process):  # /proc also denies access to one that has just ended
                unreadable.append(process)
            continue
        for name, user in names.items():
            users[name].append(user)
    points: dict[str, list[str]] = defaultdict(list)
    for place, point in use.mount_points():
        for name in _sandbox_at(place, root):
            points[name].append(point)
    return {
        one: Surroundings(None, tuple(users[one.name]), tuple(points[one.name]), tuple(unreadable)) for one in sandboxes
    }


def mount_points_in(sandbox: Sandbox) -> tuple[str, ...]:
    return tuple(mount.point for mount in mounts.read() if mounts.is_within(mount.point, sandbox.path))


def with_volume_apart(sandbox: Sandbox, around: Surroundings) -> Surroundings:
    """The job's volume is the starter's own mount, and no work for a person."""
    others = tuple(point for point in around.mount_points if point not in volume_points(sandbox.path))
    return around._replace(mount_points=others, has_volume=others != around.mount_points)


def _users(process: Process, use: FileUse, root: ExecuteRoot) -> dict[str, UsingProcess]:
    if process.is_dead or process.pid == os.getpid():
        return {}
    try:
        names = {name for place in use.places(process) for name in _sandbox_at(place, root)}
        return (
            dict.fromkeys(names, UsingProcess(process, Details(process).oom_score_adj() == JOB_OOM_SCORE))
            if names
            else {}
        )
    except (FileNotFoundError, ProcessLookupError):
        return {}


def _sandbox_at(place: tuple[str, str], root: ExecuteRoot) -> Iterator[str]:
    device, path = place
    if device == root.device and mounts.is_within(path, root.on_device):
        yield path[len(root.on_device) :].lstrip("/").partition("/")[0]
