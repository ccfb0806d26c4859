"""The traces that lead from a process to a job of this installation. Pure."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ..._host.starters import JOB_OOM_SCORE, short_slot_name
from ..shared.site import Sandbox, Site, sandbox_at, sandbox_below, slot_of_cgroup
from .records import Marks

_JOB_OUTPUT = re.compile(r"/_condor_std(?:out|err)(?: \(deleted\))?$")
OUTPUT, ENVIRONMENT = "output", "environment"  # pointers that a mere visit to a sandbox does not give
_UNIT = re.compile(r"/[^/]*condor[^/]*\.service(?:/|$)")


class Tag(NamedTuple):
    """A mark that the kernel keeps, and that passes from one job of a slot to the next."""

    type: Literal["cgroup", "tracking_gid", "volume", "dedicated_account"]
    value: str
    slot: str | None = None


def mounted_sandboxes(marks: Marks, site: Site) -> list[Sandbox]:
    """Matched by device, since an HTCondor in a container has directories of the same name."""
    found = (
        sandbox_below(mount.root, root.on_device, root.resolved)
        for mount in marks.own_mounts
        for root in site.roots
        if mount.device == root.device
    )
    return sorted({sandbox for sandbox in found if sandbox})


def scratch_sandboxes(marks: Marks, site: Site) -> list[Sandbox]:
    """Those mounted the way MOUNT_UNDER_SCRATCH does it: a folder of the sandbox over the folder of that name."""
    return [
        sandbox
        for mount in marks.own_mounts
        for sandbox in mounted_sandboxes(marks._replace(own_mounts=(mount,)), site)
        if mount.root.rpartition(f"/dir_{sandbox.starter_pid}/")[2] in (mount.point[1:], f"scratch{mount.point}")
    ]


def sits_in_own_sandbox(pid: int, cwd: str, site: Site) -> bool:
    """Only a starter does, whatever its program is called and whoever it runs as."""
    sandbox = sandbox_at(cwd, site) if f"/dir_{pid}" in cwd else None  # asked of every process
    return sandbox is not None and sandbox.starter_pid == pid


def named_sandboxes(marks: Marks, site: Site) -> dict[Sandbox, list[str]]:
    """Sandboxes that it points to in ways that it could have chosen itself, with those ways."""
    pointers = {
        "working directory": [marks.cwd],
        "open files": [path for path in marks.open_paths if not _JOB_OUTPUT.search(path)],
        OUTPUT: [path for path in marks.open_paths if _JOB_OUTPUT.search(path)],
        "volume": list(marks.volume.points) if marks.volume else [],
        ENVIRONMENT: [marks.environment.get("_CONDOR_SCRATCH_DIR", "")],
    }
    named: dict[Sandbox, list[str]] = {}
    for way, paths in pointers.items():
        for sandbox in sorted({found for path in paths if (found := sandbox_at(path, site))}):
            named.setdefault(sandbox, []).append(way)
    return named


def tags(marks: Marks, site: Site) -> list[Tag]:
    """The strongest first."""
    slots = [slot for path in marks.cgroups if (slot := slot_of_cgroup(path, site))]
    found = [Tag("cgroup", slot, short_slot_name(slot)) for slot in slots[:1]]
    found += [Tag("tracking_gid", str(gid)) for gid in marks.extra_groups if gid in site.tracking_gids][:1]
    if marks.volume:
        found.append(Tag("volume", marks.volume.name, marks.volume.slot))
    if marks.uid in site.dedicated_accounts:
        found.append(Tag("dedicated_account", marks.user, site.dedicated_accounts[marks.uid]))
    return found


def needs_a_volume(marks: Marks, site: Site) -> bool:
    """Whether it looks like a job's, and no stronger trace leads to that job."""
    is_tagged = any(tag.type != "dedicated_account" for tag in tags(marks, site))
    return comes_from_htcondor(marks, site) and not (is_tagged or mounted_sandboxes(marks, site))


def is_in_a_condor_unit(cgroups: tuple[str, ...]) -> bool:
    return any(_UNIT.search(path) and "/user@" not in path for path in cgroups)


def comes_from_htcondor(marks: Marks, site: Site) -> bool:
    """Whether it shows a sign of having been started by HTCondor, and not by someone who only visited a job."""
    return (
        marks.oom_score_adj == JOB_OOM_SCORE
        or is_in_a_condor_unit(marks.cgroups)
        or any(slot_of_cgroup(path, site) for path in marks.cgroups)
    )
