"""The logical volumes that this installation's starters have made, under STARTD_ENFORCE_DISK_LIMITS."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...._core.text import size
from ...._errors import NoAnswerError
from ...._host import mounts, processes
from ...._host.accounts import require_root
from ...._host.file_use import FileUse
from ...._host.installation import Daemon, Installation
from ...._host.mounts import Mount
from ...._host.processes import Process
from ...._host.releases import release_in
from ...._host.startd import Startd
from ..site import VOLUME_IN, Site, sandbox_at, spellings_of, volume_points
from .records import ReplacedError, Resource, Starter, Use

TAG = "htcondor_lv"
COLUMNS = "vg_name,lv_name,lv_uuid,lv_size,lv_tags,lv_time"
LVS = (
    "--readonly",
    "--reportformat=json",
    "--units=b",
    "--nosuffix",
    '--config=report/time_format="%s"',
    "-o",
    COLUMNS,
)
RETRIES_SINCE = (24, 5, 1)
SYSFS = Path("/sys")
_NAME = re.compile(r"([A-Za-z]+\d+(?:_\d+)?)(?:\+(\d+)_\d+)?", re.ASCII)  # the slot, and the startd's pid


class Listed(NamedTuple):
    group: str
    name: str
    uuid: str
    bytes: int
    made_at: int
    slot: str
    startd_pid: int | None


class Device(NamedTuple):
    kernel_name: str  # as dm-3
    number: str
    name: str
    uuid: str


@dataclass(frozen=True)
class Volume(Resource):
    type = "volume"
    noun = "logical volume"

    listed: Listed
    devices: tuple[Device, ...]  # its own, then that of its encryption; none unless it is active
    startd_retries: bool
    is_provably_ours: bool
    site: Site
    condor: Installation

    @property
    def disk_bytes(self) -> int:
        return self.listed.bytes

    @property
    def is_retried(self) -> bool:
        """The startd takes a volume that is not active for one that has gone."""
        return self.startd_retries and bool(self.devices)

    @property
    def doubt(self) -> str:
        if self.is_provably_ours or self.sandboxes:
            return ""
        return "the running startd did not make it, and another HTCondor may use this volume group too"

    def holds(self) -> tuple[str, ...]:
        return tuple(f"{VOLUME_IN}{sandbox}" for sandbox in self.sandboxes)

    def is_of(self, starter: Starter) -> bool:
        return starter.volume == self.listed.name if starter.volume else starter.slot == self.slot

    def may_be_of(self, starter: Starter) -> bool:
        return starter.volume is None and starter.slot is None

    def use(self) -> Use:
        table = mounts.read()
        own = _mounts_of(self.devices, table)
        for mount in table:
            is_inside = any(mount != one and mounts.is_within(mount.point, one.point) for one in own)
            if is_inside or (mount in own and not _is_a_sandbox(mount.point, self.site)):
                return Use(obstacle=f"a mount at {mount.point} is not the starter's")
        if not any((SYSFS / "fs/ext4" / device.kernel_name).exists() for device in self.devices):
            return Use()  # it is mounted in no namespace
        numbers, use, users = {device.number for device in self.devices}, FileUse(), []
        for process in processes.all_running():
            with suppress(OSError, NoAnswerError):  # the kernel still refuses to let go of a volume that it uses
                if numbers & {
                    device for device, __ in processes.without_hanging(process, partial(use.places, process))
                }:
                    users.append(process)
        return Use(tuple(users), "" if users or own else "it is still mounted, where no process shows it")

    def remove(self) -> None:
        """Nothing is forced, so each step fails while the volume is in use."""
        if _devices(self.listed) != self.devices:  # numbers of devices come back too
            raise ReplacedError
        for mount in _mounts_of(self.devices, mounts.read()):
            if _is_a_sandbox(mount.point, self.site) and mounts.holding(mounts.read(), mount.point) == mount:
                self.condor.run("umount", "--no-canonicalize", mount.point)
                with suppress(OSError):  # if anything lies below, it is a leftover sandbox
                    os.rmdir(mount.point)
        for encryption in self.devices[1:]:
            self.condor.run("dmsetup", "remove", "--retry", "--uuid", encryption.uuid)
        this = f"lv_uuid={self.listed.uuid}"
        self.condor.run("lvremove", "--autobackup=n", "--yes", "--select", this, self.listed.group)
        if self.condor.run("lvs", "--noheadings", "-o", "lv_uuid", "--select", this).strip():
            raise NoAnswerError("it is still there after lvremove")


def job_volumes(condor: Installation, startd: Daemon, site: Site) -> list[Resource]:
    config = startd.config
    if not config.may_be_true("STARTD_ENFORCE_DISK_LIMITS"):
        return []
    require_root()
    own_name = "condor_STARTD" if startd.name == "STARTD" else f"condor_{startd.name}_STARTD"
    knobs = ("LVM_VOLUME_GROUP_NAME", "THINPOOL_VOLUME_GROUP_NAME", "LVM_AUTO_VG_NAME")
    listed = listed_in(condor.run("lvs", *LVS), next(filter(None, map(config.text, knobs)), own_name))
    if not listed:
        return []
    process = _process_of(condor, startd)
    interval = config.integer("STARTD_CLEANUP_REMINDER_TIMER_INTERVAL")
    retries = bool(process) and release_in(condor.version) >= RETRIES_SINCE and (interval is None or interval > 0)
    # Without a group of the site's, the startd has made one of its own in a file.
    has_own_group = not any(map(config.text, knobs[:2]))
    return [
        _volume(one, retries, has_own_group or bool(process and process.pid == one.startd_pid), site, condor)
        for one in listed
        if may_be_ours(one, process)
    ]


def listed_in(report: str, group: str) -> list[Listed]:
    try:
        return [
            Listed(
                *(group, one["lv_name"], one["lv_uuid"], int(one["lv_size"]), int(one["lv_time"])),
                *(name[1].lower(), int(name[2]) if name[2] else None),
            )
            for part in json.loads(report)["report"]
            for one in part["lv"]
            if one["vg_name"] == group
            and TAG in one["lv_tags"].split(",")
            and (name := _NAME.fullmatch(one["lv_name"]))
        ]
    except (ValueError, LookupError, TypeError) as error:
        raise NoAnswerError(f"the report of lvs is not whole: {error!r}") from error


def may_be_ours(volume: Listed, startd: Process | None) -> bool:
    """Two installations may share a group. Its name then has the pid of a startd that cannot be an earlier of ours."""
    if volume.startd_pid is None or (startd and volume.startd_pid == startd.pid):
        return True
    maker = processes.read(volume.startd_pid)
    if maker and maker.name == "condor_startd":
        return False
    return startd is None or time.time() - volume.made_at > processes.age(startd)


def _process_of(condor: Installation, daemon: Daemon) -> Process | None:
    """None if it is down. One that runs and does not answer leaves open whose the volumes are."""
    try:
        return processes.read(Startd.of(condor, daemon).pid())
    except NoAnswerError:
        if any(process.name == "condor_startd" for process in processes.all_running()):
            raise
    return None


def _volume(listed: Listed, startd_retries: bool, is_provably_ours: bool, site: Site, condor: Installation) -> Volume:
    devices = _devices(listed)
    points = [mount.point for mount in _mounts_of(devices, mounts.read()) if _is_a_sandbox(mount.point, site)]
    uids = []
    for point in points:
        with suppress(OSError):
            uids.append(os.lstat(point).st_uid)
    return Volume(
        name=f"{listed.group}/{listed.name}",
        identity=listed.uuid,
        slot=listed.slot,
        made_at=listed.made_at,
        state=f"takes {size(listed.bytes)}",
        uid=next((uid for uid in uids if uid not in site.daemon_uids), None),
        sandboxes=tuple(path for point in points for path in spellings_of(point.removesuffix("/scratch"), site)),
        listed=listed,
        devices=devices,
        startd_retries=startd_retries,
        is_provably_ours=is_provably_ours,
        site=site,
        condor=condor,
    )


def _devices(volume: Listed) -> tuple[Device, ...]:
    found = {}
    for folder in SYSFS.glob("block/dm-*"):
        with suppress(OSError):
            facts = ((folder / name).read_text().strip() for name in ("dev", "dm/name", "dm/uuid"))
            found[folder.name] = Device(folder.name, *facts)
    for own in found.values():
        if own.uuid.startswith("LVM-") and own.uuid.endswith(volume.uuid.replace("-", "")):
            above = (found.get(link.name) for link in SYSFS.glob(f"block/{own.kernel_name}/holders/*"))
            return (own, *(one for one in above if one and one.name == f"{volume.group}-{volume.name}-enc"))
    return ()


def uuid_of(number: str) -> str | None:
    """None unless the device is the device mapper's."""
    with suppress(OSError):
        return (SYSFS / "dev/block" / number / "dm/uuid").read_text().strip()
    return None


def _mounts_of(devices: Sequence[Device], table: Sequence[Mount]) -> list[Mount]:
    return [mount for mount in table if mount.device in {device.number for device in devices}]


def _is_a_sandbox(point: str, site: Site) -> bool:
    sandbox = sandbox_at(point, site)
    return sandbox is not None and point in volume_points(sandbox.path)
