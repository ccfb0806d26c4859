"""The reader of /proc/PID, for what psutil hides: namespaces, cgroups, groups, pending signals, and deleted files.

It also gives the arguments, the environment and the uid to the code that must work on a host without psutil.
"""

from __future__ import annotations

import errno
import os
import signal
import stat
from collections.abc import Iterator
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


def _fields(status: str) -> dict[str, list[str]]:
    return {name: value.split() for name, __, value in (line.partition(":") for line in status.split("\n"))}


def parse_status(text: str) -> Status:
    fields = _fields(text)
    pending = int(fields["SigPnd"][0], 16) | int(fields["ShdPnd"][0], 16)
    killed = bool(pending >> (signal.SIGKILL - 1) & 1)
    return Status(int(fields["Uid"][0]), tuple(map(int, fields["Groups"])), killed)


def parse_cgroups(text: str) -> tuple[str, ...]:
    """A process's path in each hierarchy, v1 and v2 alike."""
    return tuple(dict.fromkeys(line.split(":", 2)[-1] for line in text.split("\n") if line))


class Details:
    """Each method raises OSError if the process has gone. Callers check its identity afterwards."""

    def __init__(self, process: Process | int) -> None:
        pid = process if isinstance(process, int) else process.pid
        self._folder = f"/proc/{pid}"
        if not isinstance(process, int) and process.state == "Z":  # only a thread that still runs can be asked
            threads = [name for name in os.listdir(f"{self._folder}/task") if name != str(pid)]
            self._folder = f"/proc/{threads[0]}" if threads else self._folder

    def status(self) -> Status:
        return parse_status(self._text("status"))

    def is_root(self) -> bool:
        return self.status().uid == 0

    def effective_uid(self) -> int:
        return int(_fields(self._text("status"))["Uid"][1])

    def program(self) -> str:
        return os.readlink(f"{self._folder}/exe").removesuffix(" (deleted)")

    def is_setuid(self) -> bool:
        return bool(os.stat(f"{self._folder}/exe").st_mode & stat.S_ISUID)

    def all_gids(self) -> set[int]:
        """The real, effective and saved ones, and the supplementary groups."""
        fields = _fields(self._text("status"))
        return set(map(int, fields["Gid"] + fields["Groups"]))

    def has_capability(self, number: int) -> bool:
        return bool(int(_fields(self._text("status"))["CapPrm"][0], 16) >> number & 1)

    def arguments(self) -> list[str]:
        """Empty if it has gone."""
        with suppress(OSError):
            return self._text("cmdline").split("\0")
        return []

    def environment(self) -> dict[str, str]:
        pairs = (entry.partition("=") for entry in self._text("environ").split("\0"))
        return {name: value for name, __, value in pairs if name}

    def oom_score_adj(self) -> int:
        return int(self._text("oom_score_adj"))

    def cgroups(self) -> tuple[str, ...]:
        return parse_cgroups(self._text("cgroup"))

    def cgroup_v2(self) -> str:
        return next((line[3:] for line in self._text("cgroup").split("\n") if line.startswith("0::")), "/")

    def namespace(self, kind: str) -> str:
        return os.readlink(f"{self._folder}/ns/{kind}")

    def shares_our(self, kind: str) -> bool:
        return self.namespace(kind) == os.readlink(f"/proc/self/ns/{kind}")

    def root(self) -> str:
        return os.readlink(f"{self._folder}/root")

    def as_it_sees(self, path: str) -> str:
        """A path by which we reach what that absolute path means to the process."""
        return f"{self._folder}/root{path}"

    def shares_our_root(self) -> bool:
        """Whether a path means the same to it as to us. Its root is not touched: that may be a dead FUSE mount."""
        if self.root() != "/":
            return False
        return self.shares_our("mnt") or mounts.holding(self.mounts(), "/") == mounts.holding(mounts.read(), "/")

    def mounts(self) -> list[Mount]:
        return mounts.read(self._folder)

    def cwd(self) -> str:
        return os.readlink(f"{self._folder}/cwd")

    def descriptors(self, most: int | None = None) -> list[str]:
        """The links to its open files."""
        with os.scandir(f"{self._folder}/fd") as entries:
            return [entry.path for entry in islice(entries, most)]

    def open_paths(self, most: int | None = MOST_DESCRIPTORS) -> list[str]:
        """Its program and open files, as far as they can be read."""
        paths = []
        for link in (f"{self._folder}/exe", *self.descriptors(most)):
            with suppress(OSError):
                paths.append(os.readlink(link))
        return paths

    def all_paths_in_use(self) -> Iterator[str]:
        """Its directories, program, open and mapped files. One that we may not read is an error."""
        for link in (*(f"{self._folder}/{name}" for name in ("cwd", "root", "exe")), *self.descriptors()):
            try:
                yield os.readlink(link)
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ESRCH, errno.ENAMETOOLONG):
                    raise
        with suppress(ProcessLookupError), open(f"{self._folder}/maps", "rb") as file:
            yield from {os.fsdecode(line[line.index(b"/") : -1]) for line in file if b"/" in line}

    def deleted_at(self, path: str) -> float | None:
        """When a folder that it still has mounted was deleted."""
        with suppress(OSError, NoAnswerError):
            status = within(PROBE_SECONDS, "a probe", partial(os.lstat, self.as_it_sees(path)))
            return None if status.st_nlink else status.st_ctime
        return None

    def _text(self, name: str) -> str:
        with open(f"{self._folder}/{name}", "rb") as file:
            return os.fsdecode(file.read())
