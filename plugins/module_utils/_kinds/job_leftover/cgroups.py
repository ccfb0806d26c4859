"""The cgroups that this installation's starters have made."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from ..._core.text import counted
from ..._host import mounts, processes
from ..._host.installation import Installation
from ..._host.process_details import Details
from ..._host.starters import short_slot_name
from ..shared.site import site_of, slot_of_cgroup
from .records import Resource

USUAL_UNIT = "/system.slice/condor.service"


def job_cgroups(condor: Installation) -> list[Resource]:
    """With cgroup v1 a job has one in each hierarchy, and they make one resource."""
    base = condor.config_of("STARTER").text("BASE_CGROUP").strip("/")
    paths = sorted({path for folder in _base_folders(base) for path in _subfolders(folder)}) if base else []
    if not paths:
        return []
    site = site_of(condor)
    by_slot: dict[str, list[str]] = {}
    for path in paths:
        if name := slot_of_cgroup(os.path.basename(path), site):
            by_slot.setdefault(short_slot_name(name), []).append(path)
    return [resource for slot, own in by_slot.items() if (resource := _resource(slot, own))]


def _base_folders(base: str) -> set[str]:
    """Releases differ in which of the startd's own ancestors they put it under."""
    own = {USUAL_UNIT}
    for startd in (process for process in processes.all_running() if process.name == "condor_startd"):
        with suppress(OSError):
            own.update(Details(startd).cgroups())
    above = {str(parent) for path in map(PurePosixPath, own) for parent in (path, *path.parents)}
    hierarchies = [mount.point for mount in mounts.read() if mount.type in ("cgroup", "cgroup2")]
    return {os.path.normpath(f"{hierarchy}/{parent}/{base}") for hierarchy in hierarchies for parent in above}


def _subfolders(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        yield from (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))


def _resource(slot: str, paths: Sequence[str]) -> Resource | None:
    pids: set[str] = set()
    try:
        inodes = [os.stat(path).st_ino for path in paths]
        for folder, __, __ in os.walk(paths[0]):
            with open(f"{folder}/cgroup.procs") as file:
                pids.update(file.read().split())
    except OSError:  # its job has just ended
        return None
    state = f"holds {counted(len(pids), 'process', 'processes')}" if pids else "is empty"
    first = "The playbook remediate ends orphan processes. Then remove" if pids else "Remove"
    # The slot's next job gets a cgroup of the same name, perhaps before anyone reads this.
    same = " -o ".join(f"-inum {inode}" for inode in inodes)
    remedy = (
        f"{first} it with `find {shlex.join(paths)} -maxdepth 0 '(' {same} ')' "
        "-exec find {} -depth -type d -delete ';'`."
    )
    return Resource("cgroup", paths[0], inodes[0], state, remedy, slot=slot)
