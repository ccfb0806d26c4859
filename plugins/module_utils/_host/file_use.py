"""Which files processes are using. A place is a device and a path on it, and so the same in every namespace."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import suppress

from . import mounts
from .mounts import Mount
from .processes import Process

Place = tuple[str, str]


class FileUse:
    """Remembers each mount table. Use one for one look."""

    def __init__(self) -> None:
        self._own = mounts.read()
        self._tables: dict[tuple[str, str], list[Mount]] = {_view("/proc/self"): self._own}

    def places(self, process: Process) -> set[Place]:
        """Its directories, program, open and mapped files, and what only its namespace has mounted."""
        folder = _living_thread(process)
        try:
            view = _view(folder)
            if view not in self._tables:
                self._tables[view] = mounts.read(folder)
        except OSError as error:
            if error.errno in (errno.EINVAL, errno.ENOENT):  # it is exiting
                return set()
            raise
        table, root = self._tables[view], view[1].rstrip("/")
        paths = {path.removesuffix(" (deleted)") for path in _paths(folder) if path.startswith("/")}
        # Links are read from the root of its namespace, and its mount table from its own root.
        inside = (path[len(root) :] or "/" for path in paths if mounts.is_within(path, root or "/"))
        found = {mounts.locate(table, path) for path in inside} | {mounts.locate(self._own, path) for path in paths}
        ours = {(mount.device, mount.root) for mount in self._own}
        return found | ({(mount.device, mount.root) for mount in table} - ours)

    def mount_points(self) -> Iterator[tuple[Place, str]]:
        """Each point with the place that it covers, in the namespaces seen so far, and ours with what they show."""
        for table in list(self._tables.values()):
            for mount in table:
                device, above = mounts.locate(table, os.path.dirname(mount.point))
                yield (device, os.path.join(above, os.path.basename(mount.point))), mount.point
        yield from (((mount.device, mount.root), mount.point) for mount in self._own)


def _view(folder: str) -> tuple[str, str]:
    return os.readlink(f"{folder}/ns/mnt"), os.readlink(f"{folder}/root")


def _living_thread(process: Process) -> str:
    folder = f"/proc/{process.pid}"
    others = [name for name in os.listdir(f"{folder}/task") if name != str(process.pid)] if process.state == "Z" else []
    return f"/proc/{others[0]}" if others else folder


def _paths(folder: str) -> Iterator[str]:
    for link in ("cwd", "root", "exe", *(f"fd/{name}" for name in os.listdir(f"{folder}/fd"))):
        try:
            yield os.readlink(f"{folder}/{link}")
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ESRCH, errno.ENAMETOOLONG):
                raise
    with suppress(ProcessLookupError), open(f"{folder}/maps", "rb") as file:
        yield from {os.fsdecode(line[line.index(b"/") : -1]) for line in file if b"/" in line}
