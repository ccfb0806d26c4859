"""Listing what HTCondor put below a root."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence

from ..._host import mounts, trees
from ..._host.schedd import BUCKETS
from .judge import is_queued
from .records import Entry, Queue, Recognised, hash_directory, is_hash, recognise

_Name = tuple[tuple[str, ...], str, Recognised]  # the hash directories, and a name in the last of them


class Scan:
    """Names come first. Most are queued jobs', and `identify` spares those the cost of a closer look."""

    def __init__(self, root: str, only: Sequence[Entry] | None = None) -> None:
        """With `only`, just those entries of an earlier scan, as they are now, and already identified."""
        self.entries: list[Entry] = []
        self.unreadable: dict[str, OSError] = {}
        self.changed_at: dict[str, float] = {}  # of each top-level hash directory
        self.sizes: dict[Entry, int] = {}  # of those that are small
        self._root = root
        self._names: list[_Name] = []
        self._has_mounts = any(one.point != root and mounts.is_within(one.point, root) for one in mounts.read())
        with trees.opened(root) as top:
            if only is None:
                for name in _hash_directories(list(os.scandir(top))):
                    self._scan(top, (name,))
            else:
                self._scan_again(top, only)

    @property
    def is_empty(self) -> bool:
        return not (self.entries or self._names)

    def identify(self, queues: Sequence[Queue] = (), with_sizes: bool = False) -> int:
        """Makes entries of the names that none of these queues has, and says how many they have."""
        unqueued = [one for one in self._names if not is_queued(one[2].cluster, one[2].proc, queues)]
        queued, self._names = len(self._names) - len(unqueued), []
        look = trees.at_a_glance if with_sizes else _status_alone
        with trees.opened(self._root) as top:
            for folders, name, known in unqueued:
                try:
                    status, size = look(top, *folders, name)
                except (FileNotFoundError, NotADirectoryError):  # its job has just left
                    continue
                except OSError as error:
                    self.unreadable["/".join(folders)] = error
                    continue
                if known.may_be(stat.S_ISDIR(status.st_mode), stat.S_ISREG(status.st_mode)):
                    self.entries.append(entry := Entry(folders, name, *known, *_identity(status)))
                    if size is not None:
                        self.sizes[entry] = size
        return queued

    def _scan_again(self, top: int, earlier: Sequence[Entry]) -> None:
        """A hash directory is listed again only if one of its entries is no longer exactly as it was."""
        by_top: dict[str, list[Entry]] = {}
        for entry in earlier:
            by_top.setdefault(entry.top_folder, []).append(entry)
        for name, entries in by_top.items():
            if not self._keep_if_unchanged(top, name, entries):
                known, paths = len(self.entries), {entry.relative_path for entry in entries}
                self._scan(top, (name,))
                self.identify()
                self.entries[known:] = [entry for entry in self.entries[known:] if entry.relative_path in paths]

    def _keep_if_unchanged(self, top: int, name: str, entries: Sequence[Entry]) -> bool:
        try:
            with trees.entered(top, name) as folder:
                self.changed_at[name] = os.fstat(folder).st_mtime
            if not all(_is_the_same(os.lstat(entry.relative_path, dir_fd=top), entry) for entry in entries):
                return False
        except OSError:
            return False
        self.entries += entries
        return True

    def _scan(self, parent: int, folders: tuple[str, ...]) -> None:
        try:
            folder = trees.enter(parent, folders[-1])
            try:
                self._list(folder, folders)
            finally:
                os.close(folder)
        except FileNotFoundError:  # its last job has just left
            pass
        except OSError as error:
            self.unreadable["/".join(folders)] = error

    def _list(self, folder: int, folders: tuple[str, ...]) -> None:
        if len(folders) == 1:
            listing = list(os.scandir(folder))
            names = [item.name for item in listing]
            self.changed_at[folders[0]] = os.fstat(folder).st_mtime
        else:
            listing, names = [], os.listdir(folder)
        if not names:
            self.entries.append(hash_directory(folders, *_identity(os.fstat(folder))))
        for name in names:
            if not name.isdigit() and (known := recognise(folders, name)):
                self._names.append((folders, name, known))
        if listing:
            self._scan_procs(folder, folders[0], _hash_directories(listing))

    def _scan_procs(self, parent: int, top: str, names: Sequence[str]) -> None:
        """A cluster's jobs mostly have the same sandboxes, and to confirm that costs less than half of a listing."""
        last = _Sandboxes([])
        for name in names:
            if alike := last.exactly_in(parent, (top, name)):
                self._names += alike
                continue
            known = len(self._names)
            self._scan(parent, (top, name))
            if not self._has_mounts:  # only opening a folder shows a mount on it
                last = _Sandboxes(self._names[known:])


class _Sandboxes:
    """Those of one proc's hash directory, as a pattern for the next."""

    def __init__(self, names: Sequence[_Name]) -> None:
        self._patterns = [
            (f"cluster{known.cluster}.proc", known.proc - known.proc % BUCKETS, name[name.index(".subproc") :], known)
            for __, name, known in names
            if known.proc is not None
        ]

    def exactly_in(self, parent: int, folders: tuple[str, str]) -> list[_Name] | None:
        """Their likes in that directory, if it has all of them and no other folder.

        A folder has two links, and one more for each folder in it. Where links are not counted, it has one or two.
        """
        found: list[_Name] = []
        folder = folders[1]
        try:
            if not self._patterns or os.lstat(folder, dir_fd=parent).st_nlink != 2 + len(self._patterns):
                return None
            for start, first_proc, end, known in self._patterns:
                proc = first_proc + int(folder)
                name = f"{start}{proc}{end}"
                if not stat.S_ISDIR(os.lstat(f"{folder}/{name}", dir_fd=parent).st_mode):
                    return None
                found.append((folders, name, Recognised(known.type, known.cluster, proc)))
        except OSError:
            return None
        return found


def _status_alone(top: int, *names: str) -> tuple[os.stat_result, int | None]:
    return os.lstat("/".join(names), dir_fd=top), None


def _hash_directories(listing: list[os.DirEntry[str]]) -> list[str]:
    """By number, which is mostly the order in which they were made."""
    return sorted((item.name for item in listing if is_hash(item.name) and item.is_dir(follow_symlinks=False)), key=int)


def _identity(status: os.stat_result) -> tuple[int, int, float]:
    return status.st_ino, status.st_uid, status.st_ctime


def _is_the_same(status: os.stat_result, entry: Entry) -> bool:
    """Inode numbers are reused at once, so the ctime must agree too."""
    return _identity(status) == (entry.inode, entry.uid, entry.changed_at)


def is_unchanged(parent: int, entry: Entry) -> bool:
    return _is_the_same(os.lstat(entry.name, dir_fd=parent), entry)
