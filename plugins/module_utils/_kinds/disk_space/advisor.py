"""SPOOL, EXECUTE or LOG running out of space or inodes. Only a file system that is low is walked.

On the others, only the files directly in LOG and SPOOL are looked at.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..._core import values
from ..._core.findings import Finding, Look, unchecked
from ..._core.options import Option
from ..._core.steps import reason_for
from ..._deadlines import within
from ..._errors import NoAnswerError
from ..._host.installation import Installation
from ..advisor import advice_kind
from . import housekeeping, judge
from .contents import Contents
from .judge import KIND
from .space import KNOBS, Place, Room, places_of, rooms_of


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    look = Look(list(housekeeping.preen_faults(condor.machine, condor.config_of("MASTER"))))
    places: dict[int, list[Place]] = defaultdict(list)
    rooms = {}
    for place in places_of(condor):
        try:
            device, rooms_there = within(condor.timeout, f"looking at {place.path}", partial(_probe, place.path))
        except FileNotFoundError:  # a daemon makes it when it first starts
            continue
        except (NoAnswerError, OSError) as error:
            look.findings.append(unchecked(KIND, condor.machine, place.path, reason_for(error), error))
            continue
        places[device].append(place)
        rooms[device] = rooms_there
    for device, own in places.items():
        low = {unit: room for unit, room in rooms[device].items() if judge.is_low(unit, room, settings["free_percent"])}
        look.add(Look(_findings(condor, own, low)) if low else _piled_up(condor, own))
    return look


def _piled_up(condor: Installation, places: Sequence[Place]) -> Look:
    findings = []
    for place in (place for place in places if place.knob in housekeeping.KNOBS):
        try:
            files = within(condor.timeout, f"listing {place.path}", partial(housekeeping.files_in, place.path))
        except (NoAnswerError, OSError) as error:
            findings.append(unchecked(KIND, condor.machine, place.path, reason_for(error), error))
        else:
            findings += housekeeping.piled_up(condor.machine, place, files, time.time())
    return Look(findings, healthy=int(not findings))


def _probe(path: str) -> tuple[int, dict[str, Room]]:
    return os.stat(path).st_dev, rooms_of(os.statvfs(path))


def _findings(condor: Installation, places: Sequence[Place], low: Mapping[str, Room]) -> list[Finding]:
    folders = {os.path.realpath(place.path): place.knob for place in places}
    contents = Contents(condor.timeout)
    contents.add(folders, [os.path.realpath(place.path) for place in places if place.knob == "SPOOL"])
    return [
        judge.finding_of(condor.machine, places, unit, room, contents.amounts[unit], contents.is_whole)
        for unit, room in low.items()
    ]


OPTIONS = {
    "free_percent": Option({"type": "float", "default": 5}, values.percent).described(
        "A file system of HTCondor's is low with less than this share of its space or its inodes free."
    )
}
DISK_SPACE = advice_kind(
    KIND, "file systems that are low on space", tuple(KNOBS), _examine, OPTIONS, follows_leaks=True
)
