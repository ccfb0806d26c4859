"""Listing what HTCondor put below a root, and tidying its hash directories."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from ..._host import trees
from .records import Entry, hash_directory, is_hash, recognise


class Scan:
    def __init__(self, root: str) -> None:
        self.entries: list[Entry] = []
        self.unreadable: dict[str, OSError] = {}
        self.changed_at: dict[str, float] = {}  # of each top-level hash directory
        with trees.opened(root) as top:
            for name in sorted(_hash_directories(list(os.scandir(top)))):
                self._scan(top, (name,))

    def _scan(self, parent: int, folders: tuple[str, ...]) -> None:
        try:
            with trees.entered(parent, folders[-1]) as folder:
                status = os.fstat(folder)
                listing = list(os.scandir(folder))
                self.entries += _recognised(folders, listing)
                if len(folders) == 1:
                    self.changed_at[folders[0]] = status.st_mtime
                    for name in _hash_directories(listing):
                        self._scan(folder, (*folders, name))
        except FileNotFoundError:  # its last job has just left
            return
        except OSError as error:
            self.unreadable["/".join(folders)] = error
            return
        if not listing:
            self.entries.append(hash_directory(folders, *_identity(status)))


def _hash_directories(listing: list[os.DirEntry[str]]) -> list[str]:
    return [item.name for item in listing if is_hash(item.name) and item.is_dir(follow_symlinks=False)]


def _recognised(folders: tuple[str, ...], listing: list[os.DirEntry[str]]) -> Iterator[Entry]:
    for item in listing:
        known = recognise(folders, item.name, item.is_dir(follow_symlinks=False), item.is_file(follow_symlinks=False))
        if known:
            with suppress(FileNotFoundError):
                yield Entry(folders, item.name, *known, *_identity(item.stat(follow_symlinks=False)))


def _identity(status: os.stat_result) -> tuple[int, int, float]:
    return status.st_ino, status.st_uid, status.st_ctime


def is_unchanged(parent: int, entry: Entry) -> bool:
    """Inode numbers are reused at once, so the ctime must agree too."""
    return _identity(os.lstat(entry.name, dir_fd=parent)) == (entry.inode, entry.uid, entry.changed_at)
