"""Which files processes are using. A place is a device and a path on it, and so the same in every namespace."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator

from . import mounts
from .mounts import Mount
from .process_details import Details
from .processes import Process

Place = tuple[str, str]


class FileUse:
    """Remembers each mount table. Use one for one look."""

    def __init__(self) -> None:
        self._own = mounts.read()
        self._tables: dict[tuple[str, str], list[Mount]] = {_view(Details(os.getpid())): self._own}

    def places(self, process: Process) -> set[Place]:
        """Its directories, program, open and mapped files, and what only its namespace has mounted."""
        details = Details(process)
        try:
            view = _view(details)
            if view not in self._tables:
                self._tables[view] = details.mounts()
        except OSError as error:
            if error.errno in (errno.EINVAL, errno.ENOENT):  # it is exiting
                return set()
            raise
        table, root = self._tables[view], view[1].rstrip("/")
        paths = {path.removesuffix(" (deleted)") for path in details.all_paths_in_use() if path.startswith("/")}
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


def _view(details: Details) -> tuple[str, str]:
    return details.namespace("mnt"), details.root()
