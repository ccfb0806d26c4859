"""The logical volumes that this installation's starters have made, under STARTD_ENFORCE_DISK_LIMITS."""

from __future__ import annotations

import json
import os

from ..._core.text import size
from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._host.process_details import Details
from .records import Resource

TAG = "htcondor_lv"
VARIABLE = "CONDOR_LVM_LV_NAME"  # by which the startd tells a starter its volume
LVS = ("--readonly", "--reportformat=json", "--units=b", "--nosuffix", "-o", "vg_name,lv_name,lv_uuid,lv_size,lv_tags")


def job_volumes(condor: Installation, startd: Daemon) -> list[Resource]:
    config = startd.config
    if not config.may_be_true("STARTD_ENFORCE_DISK_LIMITS"):
        return []
    if os.geteuid() != 0:
        raise PermissionError("only root can list logical volumes; use become")
    own_name = "condor_STARTD" if startd.name == "STARTD" else f"condor_{startd.name}_STARTD"
    knobs = ("LVM_VOLUME_GROUP_NAME", "THINPOOL_VOLUME_GROUP_NAME", "LVM_AUTO_VG_NAME")
    return resources_in(condor.run("lvs", *LVS), next(filter(None, map(config.text, knobs)), own_name))


def resources_in(report: str, group: str) -> list[Resource]:
    try:
        volumes = [volume for part in json.loads(report)["report"] for volume in part["lv"]]
        own = (one for one in volumes if one["vg_name"] == group and TAG in one["lv_tags"].split(","))
        return [_resource(group, one["lv_name"], one["lv_uuid"], int(one["lv_size"])) for one in own]
    except (ValueError, LookupError, TypeError) as error:
        raise NoAnswerError(f"the report of lvs is not whole: {error!r}") from error


def _resource(group: str, name: str, uuid: str, disk_bytes: int) -> Resource:
    remedy = f"If the startd's own retries keep failing, unmount it and run `lvremove {group}/{name}`."
    return Resource(
        "volume", f"{group}/{name}", uuid, f"takes {size(disk_bytes)}", remedy, volume=name, disk_bytes=disk_bytes
    )


def volume_of(starter_pid: int) -> str | None:
    try:
        return Details(starter_pid).environment().get(VARIABLE)
    except (FileNotFoundError, ProcessLookupError):
        return None
