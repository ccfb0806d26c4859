"""Measuring and removing trees whose content a job's owner controls.

Everything is relative to directory descriptors. No link is followed and no mount entered, and depth costs neither
stack nor descriptors.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Callable, NamedTuple

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC
BLOCK_BYTES = 512

_Visit = Callable[[int, str, bool], None]  # the parent's descriptor, a name in it, and whether that is a folder


class _Level(NamedTuple):
    name: str
    inode: int
    folders: list[str]  # still to enter


@contextmanager
def opened(root: str, *names: str) -> Iterator[int]:
    """A descriptor of the folder that `names` lead to from `root`, without passing a link or a mount."""
    descriptor = os.open(root, FOLDER)
    try:
        for name in names:
            descriptor = _moved(descriptor, _enter(descriptor, name, _mount_id(descriptor)))
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def entered(parent: int, name: str) -> Iterator[int]:
    """A descriptor of a folder that is neither a link nor a mount."""
    descriptor = _enter(parent, name, _mount_id(parent))
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def measure(parent: int, name: str) -> int:
    """Bytes on disk, with each hard-linked file once. What cannot be read is left out."""
    total = 0
    linked: set[int] = set()

    def count(folder: int, entry: str, is_folder: bool) -> None:
        nonlocal total
        status = os.lstat(entry, dir_fd=folder)
        if status.st_nlink > 1 and not is_folder:
            if status.st_ino in linked:
                return
            linked.add(status.st_ino)
        total += status.st_blocks * BLOCK_BYTES

    with suppress(OSError):
        walk(parent, name, count)
    return total


def remove(parent: int, name: str) -> None:
    """Removes all that can be removed, then raises the first error, if there was one."""

    def delete(folder: int, entry: str, is_folder: bool) -> None:
        (os.rmdir if is_folder else os.unlink)(entry, dir_fd=folder)

    walk(parent, name, delete)


def walk(parent: int, top: str, visit: _Visit) -> None:
    """Visits a tree from the bottom up."""
    if not stat.S_ISDIR(os.lstat(top, dir_fd=parent).st_mode):
        visit(parent, top, False)
        return
    errors: list[OSError] = []
    mount = _mount_id(parent)
    here = _enter(parent, top, mount)
    try:
        path = [_Level(top, os.fstat(here).st_ino, _visit_files(here, visit, errors))]
        while path[-1].folders or len(path) > 1:
            if path[-1].folders:
                name = path[-1].folders.pop()
                with _noting(errors):
                    here = _moved(here, _enter(here, name, mount))
                    path.append(_Level(name, os.fstat(here).st_ino, _visit_files(here, visit, errors)))
            else:
                name = path.pop().name
                here = _moved(here, _enter(here, os.pardir, mount))
                if os.fstat(here).st_ino != path[-1].inode:
                    raise OSError(errno.ESTALE, "A folder was moved away during the walk", name)
                with _noting(errors):
                    visit(here, name, True)
    finally:
        os.close(here)
    with _noting(errors):
        visit(parent, top, True)
    if errors:
        raise errors[0]


def _visit_files(folder: int, visit: _Visit, errors: list[OSError]) -> list[str]:
    """Visits what is not a folder, and returns the rest."""
    folders = []
    with _noting(errors):
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            else:
                with _noting(errors):
                    visit(folder, entry.name, False)
    return folders


@contextmanager
def _noting(errors: list[OSError]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass
    except OSError as error:
        if not errors:
            errors.append(error)


def _moved(old: int, new: int) -> int:
    os.close(old)
    return new


def _enter(parent: int, name: str, mount: bytes) -> int:
    descriptor = os.open(name, FOLDER, dir_fd=parent)
    try:
        if _mount_id(descriptor) != mount:
            raise OSError(errno.EXDEV, "Something is mounted on it", name)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _mount_id(descriptor: int) -> bytes:
    info = os.open(f"/proc/self/fdinfo/{descriptor}", os.O_RDONLY)
    try:
        _, found, rest = os.read(info, 4096).partition(b"mnt_id:")
    finally:
        os.close(info)
    if not found:
        raise OSError(errno.ENOTSUP, "This kernel does not tell mounts apart")
    return rest.split()[0]
