"""What the judge of execute directories is given."""

from __future__ import annotations

from typing import NamedTuple

from ..._host.processes import Process

KIND = "execute_dir"


class Sandbox(NamedTuple):
    """A folder `dir_N` in an execute root, which the starter with pid N made."""

    root: str
    name: str
    inode: int
    changed_at: float  # the ctime, which no user can set back

    @property
    def path(self) -> str:
        return f"{self.root}/{self.name}"

    @property
    def starter_pid(self) -> int:
        return int(self.name.removeprefix("dir_"))


class UsingProcess(NamedTuple):
    """A process that has something of a sandbox open, mapped or mounted, or stands in it."""

    process: Process
    is_of_a_job: bool = False


class Surroundings(NamedTuple):
    starter: Process | None = None
    users: tuple[UsingProcess, ...] = ()
    mount_points: tuple[str, ...] = ()  # inside it in any namespace, or showing a part of it elsewhere
    unreadable: tuple[Process, ...] = ()  # that may be using it
    has_volume: bool = False  # the job's logical volume is mounted in it
