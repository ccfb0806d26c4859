"""The trace of a job whose sandbox is a logical volume. Its /tmp stays on that volume when the sandbox has gone."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from ..._errors import NoAnswerError
from ..._host.installation import Installation
from ..._host.mounts import Mount
from ..shared.leftovers import volumes
from ..shared.leftovers.volumes import Volume
from ..shared.site import Site
from .records import JobVolume


class JobVolumes:
    """LVM is asked once, and only if a process has such a mount."""

    def __init__(self, condor: Installation, site: Site) -> None:
        self._condor = condor
        self._site = site

    def under_scratch(self, own_mounts: Sequence[Mount]) -> JobVolume | None:
        """The one whose folders are mounted over those of their names, as MOUNT_UNDER_SCRATCH does it."""
        # By UUID, since the number of a device passes on to the next volume.
        uuids = {volumes.uuid_of(one.device) for one in own_mounts if one.root == one.point != "/"} - {None}
        found = [one for one in self._listed if uuids & {device.uuid for device in one.devices}] if uuids else []
        if not len(found) == len(uuids) == 1:
            return None
        numbers = {device.number for device in found[0].devices}
        points = tuple(one.point for one in own_mounts if one.device in numbers and one.root == "/")
        return JobVolume(found[0].name, found[0].slot, points)

    def is_anothers(self, own_mounts: Sequence[Mount]) -> bool:
        return any(other.under_scratch(own_mounts) for other in self._others)

    @cached_property
    def _others(self) -> list[JobVolumes]:
        others = (other for other in self._condor.others if not other.doubt)
        return list(map(JobVolumes, others, self._site.others))

    @cached_property
    def _listed(self) -> list[Volume]:
        with suppress(NoAnswerError, OSError):  # the kind job_leftover says why
            startds = self._condor.daemons("STARTD")
            listed = (one for startd in startds for one in volumes.job_volumes(self._condor, startd, self._site))
            return [one for one in listed if isinstance(one, Volume) and not one.doubt]
        return []
