"""Listing what HTCondor put below a root."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence

from ..._host import trees
from .judge import is_queued
from .records import Entry, Queue, Recognised, hash_directory, is_hash, recognise


class Scan:
    """Names come first. Most are queued jobs', and `identify` spares those the cost of a closer look."""

    def __init__(self, root: str, only: Sequence[Entry] | None = None) -> None:
        """With `only`, just those entries of an earlier scan, as they are now, and already identified."""
        self.entries: list[Entry] = []
        self.unreadable: dict[str, OSError] = {}
        self.changed_at: dict[str, float] = {}  # of each top-level hash directory
        self.sizes: dict[Entry, int] = {}  # of those that are small
        self._root = root
        self._names: list[tuple[tuple[str, ...], str, Recognised]] = []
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
            for name in _hash_directories(listing):
                self._scan(folder, (*folders, name))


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
