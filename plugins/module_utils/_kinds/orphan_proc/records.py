"""What the judge of orphans is given: this installation's layout, and what the kernel says of each suspect."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._host.mounts import Mount
from ..._host.processes import Process
from ..shared.site import Site

KIND = "orphan_proc"


class JobVolume(NamedTuple):
    name: str
    slot: str
    points: tuple[str, ...] = ()  # where the process has all of it mounted; its sandbox, until that is removed


class Marks(NamedTuple):
    """What a process has inherited."""

    uid: int
    user: str
    oom_score_adj: int = 0
    cgroups: tuple[str, ...] = ()
    extra_groups: tuple[int, ...] = ()  # that a login of its account would not have
    own_mounts: tuple[Mount, ...] = ()  # that the host's namespace does not have
    cwd: str = ""
    open_paths: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}
    job_ended_seconds_ago: float | None = None
    kill_is_pending: bool = False
    has_other_pids: bool = False  # it is in a pid namespace of its own
    volume: JobVolume | None = None  # of this installation, on which its /tmp lies
    is_on_anothers_volume: bool = False


class Detached(NamedTuple):
    """A process whose parent has gone. Any other is judged with the ancestor that has lost its own."""

    process: Process
    marks: Marks
    age: float
    family: tuple[Process, ...]  # itself and its descendants


class LiveStarter(NamedTuple):
    process: Process
    slot: str | None
    children: tuple[Marks, ...]  # its job and hooks, with their accounts and tags but no mounts or files


class Snapshot(NamedTuple):
    site: Site
    boot_id: str
    detached: tuple[Detached, ...]
    starters: tuple[LiveStarter, ...]
    daemons_have_a_unit: bool = False  # so that nothing outside that unit's cgroup is HTCondor's
