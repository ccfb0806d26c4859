"""This installation's execute directories and its ways of tracking jobs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ..._host import accounts, mounts
from ..._host.config import Config
from ..._host.installation import Installation
from ..._inspect.dedication import dedicated_accounts
from ..._inspect.tracking import tracking_gids

EXECUTE_KNOB = r"(?:SLOT[\d_]+_)?EXECUTE"
VOLUME_IN = "volume in "  # before a sandbox's path: what a leftover volume holds
_SANDBOX = re.compile(r"/(dir_([1-9]\d*))(?:/|$| \(deleted\)$)", re.ASCII)  # dir_3_0 is a job id, not a starter


class ExecuteRoot(NamedTuple):
    path: str  # as configured
    resolved: str
    device: str
    on_device: str  # its path from the root of that file system


class Site(NamedTuple):
    """How this installation marks its jobs."""

    roots: tuple[ExecuteRoot, ...]
    daemon_uids: frozenset[int]
    tracking_gids: range = range(0)
    dedicated_accounts: Mapping[int, str] = {}  # uid to the short name of its slot
    others: tuple[Site, ...] = ()  # of the host's other installations


class Sandbox(NamedTuple):
    path: str
    starter_pid: int


def site_of(condor: Installation) -> Site:
    startds = [daemon.config for daemon in condor.daemons("STARTD")]
    paths = [path for config in startds for __, path in config.matching(EXECUTE_KNOB)]
    paths += [daemon.config.text("LOCAL_UNIV_EXECUTE") for daemon in condor.daemons("SCHEDD")]
    table = mounts.read()
    roots = []
    uids = {0}
    for path in dict.fromkeys(filter(os.path.isabs, paths)):
        resolved = os.path.realpath(path)
        roots.append(ExecuteRoot(path, resolved, *mounts.locate(table, resolved)))
        with suppress(OSError):
            uids.add(os.stat(resolved).st_uid)
    # Two startds would give out the same slot names, gids and accounts.
    starter = condor.config_of("STARTER") if len(startds) == 1 else Config({})
    dedicated = {accounts.uid_of(name): slot for name, slot in dedicated_accounts(starter).items()}
    by_uid = {uid: slot for uid, slot in dedicated.items() if uid is not None}
    return Site(tuple(roots), frozenset(uids), tracking_gids(starter), by_uid)


def startd_names(condor: Installation) -> list[str]:
    """What may follow the first `@` in the name of a slot of this host."""
    given = {daemon.config.text("STARTD_NAME") for daemon in condor.daemons("STARTD")} - {""}
    own = (name.rstrip("@") for one in given for name in (one, one if "@" in one else f"{one}@{condor.machine}"))
    return sorted({condor.machine, *own})


def volume_points(sandbox: str) -> tuple[str, ...]:
    """Where a starter mounts its job's volume, in the flat and in the nested layout."""
    return sandbox, f"{sandbox}/scratch"


def spellings_of(sandbox: str, site: Site) -> tuple[str, ...]:
    """Resolved and as configured, since an exclusion may name either."""
    root, name = os.path.split(sandbox)
    return (sandbox, *(os.path.join(one.path, name) for one in site.roots if one.resolved == root))


def sandbox_at(path: str, site: Site) -> Sandbox | None:
    found = (sandbox_below(path, name, root.resolved) for root in site.roots for name in (root.resolved, root.path))
    return next(filter(None, found), None)


def sandbox_below(path: str, prefix: str, root: str) -> Sandbox | None:
    prefix = prefix.rstrip("/")
    match = _SANDBOX.match(path, len(prefix)) if path.startswith(prefix) else None
    return Sandbox(f"{root}/{match[1]}", int(match[2])) if match else None


def slot_of_cgroup(path: str, site: Site) -> str | None:
    """The starter names it after EXECUTE and the slot. A user's own systemd can make any name, so that one is out."""
    if "/user@" in path:
        return None
    for level in path.split("/"):
        for root in site.roots:
            prefix = re.escape(root.path.replace("/", "_"))
            match = re.fullmatch(rf"(?:condor)?{prefix}_([A-Za-z]+\d+(?:_\d+)?@.+?)(?:\.slice|\.scope)?", level)
            if match:
                return match[1]
    return None
