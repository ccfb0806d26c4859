"""The ways in which HTCondor follows a job's processes: those configured, and those that really work here."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from .._errors import NoAnswerError
from .._host import accounts, processes
from .._host.config import Config
from .._host.installation import Installation
from .._host.process_details import Details
from .._host.processes import Process
from .._host.releases import release_in
from .._host.startd import Startd
from . import hooks
from .dedication import accounts_by_slot, declaring_knob, is_declared, slots_without_account, unsafe_dedication

CAP_SYS_ADMIN = 21
NOT_ROOT = "HTCondor does not run as root"
GID_WITH_CGROUPS = "cgroups work here (BASE_CGROUP), and a starter that has both ends before its job starts"


class Tracking(NamedTuple):
    in_force: tuple[str, ...]  # for a job that starts now: cgroup, pid_namespace, gid or dedicated_accounts
    configured: tuple[str, ...]
    why_not: dict[str, str]  # for each configured method that is not in force
    startd_runs: bool  # if not, `in_force` is what a startd would get, judged from this process


def tracking_gids(config: Config) -> range:
    low, high = config.integer("MIN_TRACKING_GID"), config.integer("MAX_TRACKING_GID")
    return range(low, high + 1) if config.flag("USE_GID_PROCESS_TRACKING") and low and high else range(0)


def startd_process(condor: Installation) -> Process | None:
    for daemon in condor.daemons("STARTD"):
        with suppress(NoAnswerError):
            process = processes.read(Startd.of(condor, daemon).pid())
            if process and process.name.startswith("condor_"):  # else that pid is of another host or container
                return process
    return None


def tracking_under(starter: Config, startd: Process | None) -> Tracking:
    """Each starter reads the files anew, so they count, and not what the startd last read."""
    pid = startd.pid if startd else os.getpid()
    obstacles: dict[str, str | None] = {}
    if base := starter.text("BASE_CGROUP"):
        obstacles["cgroup"] = cgroup_obstacle(pid, base) or hook_obstacle(starter)
    if starter.flag("USE_PID_NAMESPACES"):
        obstacles["pid_namespace"] = pid_namespace_obstacle(starter, pid)
    if starter.flag("USE_GID_PROCESS_TRACKING"):
        obstacles["gid"] = _gid_obstacle(starter, pid, startd)
    if declaring_knob(starter):
        obstacles["dedicated_accounts"] = _accounts_obstacle(starter) if Details(pid).is_root() else NOT_ROOT
    why_not = {method: obstacle for method, obstacle in obstacles.items() if obstacle}
    in_force = tuple(method for method in obstacles if method not in why_not)
    return Tracking(in_force, tuple(obstacles), why_not, startd is not None)


def hook_obstacle(starter: Config) -> str | None:
    found = hooks.hooks_that_end_cgroups(starter)
    if not found:
        return None
    knob = min(found, key=lambda knob: (found[knob] == "job", knob))
    whose = "jobs that name its keyword" if found[knob] == "job" else "jobs"
    return (
        f"before HTCondor {hooks.FIRST_RELEASE_WITH_HOOKS_AND_CGROUPS}, the hook {knob} leaves {whose} without a cgroup"
    )


def cgroups_work(starter: Config, pid: int) -> bool:
    """Whether jobs get a cgroup. If so, tracking by gid as well ends their starters."""
    base = starter.text("BASE_CGROUP")
    return bool(base) and not cgroup_obstacle(pid, base)


def _some_job_gets_a_cgroup(starter: Config, pid: int) -> bool:
    return cgroups_work(starter, pid) and "forced" not in hooks.hooks_that_end_cgroups(starter).values()


def pid_namespace_obstacle(starter: Config, pid: int) -> str | None:
    """On some releases a job tries to enter its cgroup by a pid that its own namespace does not have."""
    version = starter.text("CONDOR_VERSION")
    release = release_in(version)
    if ((0,) < release < (23, 0, 16) or (23, 1) < release < (23, 10)) and _some_job_gets_a_cgroup(starter, pid):
        return f"on HTCondor {version} a job with both a cgroup (BASE_CGROUP) and a pid namespace does not start"
    return namespace_obstacle(pid)


def cgroup_obstacle(pid: int, base: str) -> str | None:
    """The starter's own test, made in the mounts that this process and its children see."""
    if not Details(pid).is_root():
        return NOT_ROOT
    details = Details(pid)
    if os.path.exists(details.as_it_sees("/sys/fs/cgroup/cgroup.procs")):
        folders = [f"/sys/fs/cgroup{os.path.dirname(details.cgroup_v2()).rstrip('/')}"]
    else:
        folders = [f"/sys/fs/cgroup/{controller}" for controller in ("memory", "cpu,cpuacct", "freezer")]
    for folder in folders:
        tried = f"{folder}/{base}" if os.path.isdir(details.as_it_sees(f"{folder}/{base}")) else folder
        if not os.path.exists(details.as_it_sees(f"{tried}/cgroup.procs")):
            return f"the startd sees no cgroup at {tried}"
        if not os.access(details.as_it_sees(tried), os.R_OK | os.W_OK):
            return f"the startd cannot write to {tried}"
    return None


def namespace_obstacle(pid: int) -> str | None:
    if not Details(pid).is_root():
        return NOT_ROOT
    if not Details(pid).has_capability(CAP_SYS_ADMIN):
        return "the startd lacks CAP_SYS_ADMIN, which a new pid namespace needs"
    with suppress(OSError):
        if processes.sysctl("user.max_pid_namespaces") == "0":
            return "user.max_pid_namespaces is 0"
    return None


def procd_gids(startd: Process) -> range:
    """The gids that the procd was started with. It is the startd's own child, or else the master's."""
    procds = [process for process in processes.all_running() if process.name == "condor_procd"]
    for parent in (startd.pid, startd.parent):
        for procd in (process for process in procds if process.parent == parent):
            arguments = Details(procd).arguments()
            bounds = arguments[arguments.index("-G") + 1 :][:2] if "-G" in arguments else []
            return range(int(bounds[0]), int(bounds[1]) + 1) if len(bounds) == 2 else range(0)
    return range(0)


def _gid_obstacle(starter: Config, pid: int, startd: Process | None) -> str | None:
    if _some_job_gets_a_cgroup(starter, pid):
        return GID_WITH_CGROUPS
    if not tracking_gids(starter):
        return "MIN_TRACKING_GID and MAX_TRACKING_GID give no range"
    if startd and not procd_gids(startd):
        return "the procd was started without tracking gids, so jobs cannot start until the master is restarted"
    return None


def _accounts_obstacle(starter: Config) -> str | None:
    if unsafe := unsafe_dedication(starter):
        return unsafe
    if missing := slots_without_account(starter):
        return f"{missing[0]} has no account of its own"
    for slot, user in accounts_by_slot(starter).items():
        if not is_declared(starter, user):
            return f"the account of {slot} is not declared dedicated"
        if accounts.uid_of(user) is None:
            return f"the account {user} of {slot} does not exist"
    return None
