"""Mount tables. A bind mount keeps its device number, so only these tell where one mount ends."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_OCTAL = re.compile(rb"\\([0-3][0-7]{2})")
_LOCAL_TYPES = (
    *("bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "jfs", "nilfs2", "overlay", "ramfs", "reiserfs", "rootfs"),
    *("tmpfs", "xfs", "zfs"),
)


class Mount(NamedTuple):
    device: str
    root: str  # what is mounted, as a path from the root of its own file system
    point: str
    type: str

    @property
    def is_shared(self) -> bool:
        """Whether other hosts may write to it. Any type that is not known to be local counts as shared."""
        return self.type not in _LOCAL_TYPES


def parse(mountinfo: bytes) -> list[Mount]:
    # Without its ids and its propagation, most of a job's table is the same as every other job's.
    lines = (line.split(b" ") for line in mountinfo.split(b"\n"))
    return [_mount(*fields[2:5], fields[fields.index(b"-", 6) + 1]) for fields in lines if b"-" in fields[6:-1]]


@lru_cache(maxsize=4096)
def _mount(device: bytes, root: bytes, point: bytes, type_name: bytes) -> Mount:
    return Mount(*map(_unescape, (device, root.removesuffix(b"//deleted"), point, type_name)))


def _unescape(field: bytes) -> str:
    return os.fsdecode(_OCTAL.sub(lambda match: bytes([int(match[1], 8)]), field))


def read(proc_folder: str = "/proc/self") -> list[Mount]:
    with open(f"{proc_folder}/mountinfo", "rb") as file:
        return parse(file.read())


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def holding(mounts: Sequence[Mount], path: str) -> Mount:
    """The mount on which a resolved path lies. Of two on one point, the later hides the earlier."""
    above = (mount for mount in reversed(mounts) if is_within(path, mount.point))
    return max(above, key=lambda mount: len(mount.point), default=Mount("", "/", "/", ""))


def locate(mounts: Sequence[Mount], path: str) -> tuple[str, str]:
    """A resolved path as its device and its path on that file system, which are the same in every namespace."""
    mount = holding(mounts, path)
    return mount.device, os.path.normpath(os.path.join(mount.root, os.path.relpath(path, mount.point)))
