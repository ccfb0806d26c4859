"""Measuring and removing trees whose content a job's owner controls.

Everything is relative to directory descriptors. No link is followed and no mount entered, and depth costs neither
stack nor descriptors.
"""

from __future__ import annotations

import errno
import os
import stat
from contextlib import suppress
from typing import Callable, NamedTuple

from . import openat2

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC
PASSAGE = FOLDER | os.O_PATH  # cheaper, for a folder that is never listed
# Or a nightly audit would write every folder's access time to disk. Only root and the owner may ask for that.
LISTING = FOLDER | (0 if os.geteuid() else os.O_NOATIME)
BLOCK_BYTES = 512
SMALL_FOLDER_BYTES = 4096

_Visit = Callable[[int, str, bool], None]  # the parent's descriptor, a name in it, and whether that is a folder


class _Level(NamedTuple):
    name: str
    inode: int
    folders: list[str]  # still to enter


class _Open(int):
    """A descriptor for a `with`. A generator would cost more than the system calls."""

    def __enter__(self) -> int:
        return self

    def __exit__(self, *__: object) -> None:
        os.close(self)


def opened(root: str, *names: str) -> _Open:
    """A descriptor of the folder that `names` lead to from `root`, without passing a link or a mount."""
    top = _Open(os.open(root, FOLDER))
    if not names:
        return top
    with top:
        return entered(top, *names)


def entered(parent: int, *names: str, flags: int = LISTING) -> _Open:
    return _Open(enter(parent, *names, flags=flags))


def enter(parent: int, *names: str, flags: int = LISTING) -> int:
    """A new descriptor of the folder that `names` lead to, none of which is a link or a mount."""
    descriptor = openat2.attempt(parent, "/".join(names) or os.curdir, flags)
    if descriptor is not None:
        return descriptor
    mount, descriptor = _mount_id(parent), os.dup(parent)
    try:
        for name in names:
            descriptor = _moved(descriptor, os.open(name, FOLDER, dir_fd=descriptor))
            if _mount_id(descriptor) != mount:
                raise OSError(errno.EXDEV, "Something is mounted on it", name)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


class Sizes:
    """Bytes on disk, with each hard-linked file once."""

    def __init__(self) -> None:
        self.total = 0
        self._linked: set[int] = set()

    def add(self, folder: int, entry: str, is_folder: bool) -> None:
        status = os.lstat(entry, dir_fd=folder)
        if status.st_ino not in self._linked:  # its other links may have been deleted since
            self.total += status.st_blocks * BLOCK_BYTES
            if status.st_nlink > 1 and not is_folder:
                self._linked.add(status.st_ino)


def measure(parent: int, *names: str) -> int:
    """The bytes on disk of what `names` lead to. What cannot be read is left out."""
    sizes = Sizes()
    try:
        here = enter(parent, *names)
        sizes.total = os.fstat(here).st_blocks * BLOCK_BYTES
        _walk_below(here, sizes.add)
    except NotADirectoryError:
        with suppress(OSError), entered(parent, *names[:-1], flags=PASSAGE) as folder:
            sizes.add(folder, names[-1], False)
    except OSError:
        pass
    return sizes.total


def at_a_glance(parent: int, *names: str) -> tuple[os.stat_result, int | None]:
    """The status and, for a folder with only a few plain files, what `measure` would say."""
    try:
        here = enter(parent, *names)
    except OSError:
        return os.lstat("/".join(names), dir_fd=parent), None
    try:
        status = os.fstat(here)
        blocks = _blocks_of_few_files(here) if status.st_size <= SMALL_FOLDER_BYTES else None
        return status, None if blocks is None else (status.st_blocks + blocks) * BLOCK_BYTES
    finally:
        os.close(here)


def _blocks_of_few_files(folder: int) -> int | None:
    blocks = 0
    try:
        for name in os.listdir(folder):
            status = os.lstat(name, dir_fd=folder)
            if status.st_nlink > 1 or stat.S_ISDIR(status.st_mode):
                return None
            blocks += status.st_blocks
    except OSError:
        return None
    return blocks


def count(parent: int, name: str) -> int:
    """Files and folders, itself included. What cannot be read is left out."""
    total = 0

    def add(folder: int, entry: str, is_folder: bool) -> None:
        nonlocal total
        total += 1

    with suppress(OSError):
        walk(parent, name, add)
    return total


def remove(parent: int, name: str, sizes: Sizes | None = None) -> None:
    """Removes all that can be removed, then raises the first error, if there was one. `sizes` counts what it meets."""

    def delete(folder: int, entry: str, is_folder: bool) -> None:
        try:  # suppress() costs as much as the system call
            if sizes:
                sizes.add(folder, entry, is_folder)
        except OSError:
            pass
        (os.rmdir if is_folder else os.unlink)(entry, dir_fd=folder)

    walk(parent, name, delete)


def walk(parent: int, top: str, visit: _Visit) -> None:
    """Visits a tree from the bottom up."""
    try:
        here = enter(parent, top)
    except NotADirectoryError:
        visit(parent, top, False)
        return
    errors = _walk_below(here, visit)
    _try(visit, parent, top, True, errors)
    if errors:
        raise errors[0]


def _walk_below(here: int, visit: _Visit) -> list[OSError]:
    """Closes `here`, and returns the first error, if there was one."""
    errors: list[OSError] = []
    try:
        folders = _visit_files(here, visit, errors)
        path = [_Level("", os.fstat(here).st_ino, folders)] if folders else []
        while path and (path[-1].folders or len(path) > 1):
            if path[-1].folders:
                name = path[-1].folders.pop()
                try:
                    here = _moved(here, enter(here, name))
                    path.append(_Level(name, os.fstat(here).st_ino, _visit_files(here, visit, errors)))
                except OSError as error:
                    _note(error, errors)
            else:
                name = path.pop().name
                here = _moved(here, enter(here, os.pardir))
                if os.fstat(here).st_ino != path[-1].inode:
                    raise OSError(errno.ESTALE, "A folder was moved away during the walk", name)
                _try(visit, here, name, True, errors)
    finally:
        os.close(here)
    return errors


def _visit_files(folder: int, visit: _Visit, errors: list[OSError]) -> list[str]:
    """Visits what is not a folder, and returns the rest."""
    folders = []
    try:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
                continue
            try:
                visit(folder, entry.name, False)
            except OSError as error:
                _note(error, errors)
    except OSError as error:
        _note(error, errors)
    return folders


def _try(visit: _Visit, folder: int, name: str, is_folder: bool, errors: list[OSError]) -> None:
    try:
        visit(folder, name, is_folder)
    except OSError as error:
        _note(error, errors)


def _note(error: OSError, errors: list[OSError]) -> None:
    if not errors and not isinstance(error, FileNotFoundError):
        errors.append(error)


def _moved(old: int, new: int) -> int:
    os.close(old)
    return new


def _mount_id(descriptor: int) -> bytes:
    info = os.open(f"/proc/self/fdinfo/{descriptor}", os.O_RDONLY)
    try:
        __, found, rest = os.read(info, 4096).partition(b"mnt_id:")
    finally:
        os.close(info)
    if not found:
        raise OSError(errno.ENOTSUP, "This kernel does not tell mounts apart")
    return rest.split()[0]
