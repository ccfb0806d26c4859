"""What psutil hides about a process: namespaces, cgroups, groups, pending signals, and deleted files in use."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from .._deadlines import within
from .._errors import NoAnswerError
from . import mounts
from .mounts import Mount
from .processes import PROBE_SECONDS, Process

MOST_DESCRIPTORS = 256


class Status(NamedTuple):
    uid: int
    groups: tuple[int, ...]
    kill_is_pending: bool


def parse_status(text: str) -> Status:
    fields = {name: value.split() for name, __, value in (line.partition(":") for line in text.split("\n"))}
    pending = int(fields["SigPnd"][0], 16) | int(fields["ShdPnd"][0], 16)
    killed = bool(pending >> (signal.SIGKILL - 1) & 1)
    return Status(int(fields["Uid"][0]), tuple(map(int, fields["Groups"])), killed)


def parse_cgroups(text: str) -> tuple[str, ...]:
    """A process's path in each hierarchy, v1 and v2 alike."""
    return tuple(dict.fromkeys(line.split(":", 2)[-1] for line in text.split("\n") if line))


class Details:
    """Each method raises OSError if the process has gone. Callers check its identity afterwards."""

    def __init__(self, process: Process) -> None:
        self._folder = f"/proc/{process.pid}"
        if process.state == "Z":  # only a thread that still runs can be asked
            threads = [name for name in os.listdir(f"{self._folder}/task") if name != str(process.pid)]
            self._folder = f"/proc/{threads[0]}" if threads else self._folder

    def status(self) -> Status:
        return parse_status(self._text("status"))

    def oom_score_adj(self) -> int:
        return int(self._text("oom_score_adj"))

    def cgroups(self) -> tuple[str, ...]:
        return parse_cgroups(self._text("cgroup"))

    def shares_our(self, namespace: str) -> bool:
        return os.readlink(f"{self._folder}/ns/{namespace}") == os.readlink(f"/proc/self/ns/{namespace}")

    def shares_our_root(self) -> bool:
        """Whether a path means the same to it as to us. Its root is not touched: that may be a dead FUSE mount."""
        if os.readlink(f"{self._folder}/root") != "/":
            return False
        return self.shares_our("mnt") or mounts.holding(self.mounts(), "/") == mounts.holding(mounts.read(), "/")

    def mounts(self) -> list[Mount]:
        return mounts.read(self._folder)

    def cwd(self) -> str:
        return os.readlink(f"{self._folder}/cwd")

    def open_paths(self) -> list[str]:
        paths = []
        with os.scandir(f"{self._folder}/fd") as entries:
            links = [f"{self._folder}/exe", *(entry.path for entry in islice(entries, MOST_DESCRIPTORS))]
        for link in links:
            with suppress(OSError):
                paths.append(os.readlink(link))
        return paths

    def deleted_at(self, path: str) -> float | None:
        """When a folder that it still has mounted was deleted."""
        with suppress(OSError, NoAnswerError):
            status = within(PROBE_SECONDS, "a probe", partial(os.lstat, f"{self._folder}/root{path}"))
            return None if status.st_nlink else status.st_ctime
        return None

    def _text(self, name: str) -> str:
        with open(f"{self._folder}/{name}", "rb") as file:
            return os.fsdecode(file.read())
