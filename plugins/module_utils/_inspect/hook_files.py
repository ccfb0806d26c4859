"""Whether HTCondor will accept a hook's file, and whether a job's user can run it."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

READ, EXECUTE = 4, 1
HEAD_BYTES = 1 << 16


class User(NamedTuple):
    name: str
    uid: int | None = None
    groups: frozenset[int] = frozenset()


ANY_OWNER = User("a job's owner")


def refusal(path: str) -> str | None:
    """Why the starter would refuse this path as a hook, by its own rules."""
    if not os.path.isabs(path):
        return "is not an absolute path"
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return "does not exist (the setting takes a path, and no arguments)" if " " in path else "does not exist"
    if mode & stat.S_IWOTH:
        return "is world-writable"
    if not mode & stat.S_IXUSR:
        return "is not executable"
    if os.stat(os.path.dirname(path)).st_mode & stat.S_IWOTH:
        return "lies in a world-writable directory"
    return None


def head_of(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(HEAD_BYTES)


def obstacle(path: str, users: Sequence[User]) -> str | None:
    """Why one of these users cannot run the file."""
    head = head_of(path)
    if not head.startswith(b"#!"):
        is_neither = os.path.isfile(path) and not head.startswith(b"\x7fELF")
        return _denial(path, EXECUTE, users) or (f"{path} does not begin with #!" if is_neither else None)
    interpreter = os.fsdecode(head[2:].partition(b"\n")[0]).replace("\t", " ").strip(" ").partition(" ")[0]
    if interpreter.endswith("\r"):
        return f"{path} has Windows line ends"
    if "\0" in interpreter or not os.path.isfile(interpreter):
        return f"its interpreter {interpreter[:200]} does not exist"
    return _denial(path, READ | EXECUTE, users) or _denial(interpreter, EXECUTE, users)


def _denial(path: str, wanted: int, users: Sequence[User]) -> str | None:
    if not os.path.isfile(path):
        return f"{path} is not a file"
    if os.statvfs(path).f_flag & os.ST_NOEXEC:
        return f"{path} is on a file system that is mounted noexec"
    folders = dict.fromkeys((*Path(path).parents, *Path(path).resolve().parents))
    for place, needed in (*((str(folder), EXECUTE) for folder in reversed(folders)), (path, wanted)):
        status = os.stat(place)
        denied = next((user for user in users if _rights(status, user) & needed != needed), None)
        if denied and not _has_acl(place):
            return f"the mode {stat.S_IMODE(status.st_mode):o} of {place} shuts out {denied.name}"
    return None


def _rights(status: os.stat_result, user: User) -> int:
    return status.st_mode >> (6 if status.st_uid == user.uid else 3 if status.st_gid in user.groups else 0)


def _has_acl(path: str) -> bool:
    """An ACL can grant what the mode does not show."""
    try:
        return any("acl" in name for name in os.listxattr(path))
    except OSError:
        return False
