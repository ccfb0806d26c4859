"""Is a file system running out, and what is the matter with it? Pure functions over what was measured."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..._core.findings import Finding
from ..._core.listing import MOST_NAMED
from ..._core.text import counted, size
from ..advisor import advice
from .space import Place, Room

KIND = "disk_space"
REASONS = {"bytes": "low_space", "inodes": "low_inodes"}
PLENTY = {"bytes": 100 << 30, "inodes": 10_000_000}  # no share of a huge file system is little if this much is free
NOTABLE_SHARE = 0.01
ELSEWHERE, UNMEASURED = "elsewhere", "unmeasured"
LARGEST = '`du -xh -d 2 "$(stat -c %m {folder})" | sort -h | tail` lists the largest directories.'
STILL_OPEN = (
    "`find -L /proc/[0-9]*/fd -maxdepth 1 -type f -links 0 -printf '%s %p\\n' | sort -n | tail` lists the largest "
    "deleted files that are open."
)
SORTS = {  # what it is called, and what to do
    "core_files": ("core files", "Delete the core files; CREATE_CORE_FILES = False stops the daemons' own."),
    "logs": ("daemon logs", "Switch debug flags off, and lower MAX_DEFAULT_LOG and MAX_NUM_<SUBSYS>_LOG."),
    "history": ("history files", "Lower MAX_HISTORY_LOG and MAX_HISTORY_ROTATIONS."),
    "accountant_log": ("the accountant's log", "MAX_ACCOUNTANT_DATABASE_SIZE says when the negotiator compacts it."),
    "job_queue_log": ("the job queue's log", "A lower QUEUE_CLEAN_INTERVAL compacts it sooner. Never delete it."),
    "quarantine": (
        "this collection's quarantine",
        "Purge it with condor_quarantine, or lower condor_cleanup_quarantine.",
    ),
    "spooled_files": ("jobs' spooled files", "The playbook remediate clears those that no queued job owns."),
    "sandboxes": ("jobs' sandboxes", "The playbook remediate clears dead ones; RESERVED_DISK keeps room from jobs."),
    "other_files": ("other files in HTCondor's directories", "Find out who put them there."),
    ELSEWHERE: (
        "files outside HTCondor's directories, or deleted and still open",
        f"{LARGEST} {STILL_OPEN} Or give HTCondor a file system of its own.",
    ),
    UNMEASURED: ("what could not be measured, as time ran out or access was refused", LARGEST),
}


def is_low(unit: str, room: Room, least_percent: float) -> bool:
    return room.free_percent < least_percent and room.free < PLENTY[unit]


def finding_of(
    host: str, places: Sequence[Place], unit: str, room: Room, amounts: Mapping[str, Counter[str]], is_whole: bool
) -> Finding:
    """`amounts` has, for each sort of content, the amount of each path."""
    contents: list[dict[str, Any]] = [
        {"sort": sort, unit: sum(paths.values()), "largest": paths.most_common(1)[0][0]}
        for sort, paths in amounts.items()
    ]
    rest = room.used - sum(content[unit] for content in contents)
    contents.append({"sort": ELSEWHERE if is_whole else UNMEASURED, unit: rest, "largest": None})
    contents = sorted((one for one in contents if one[unit] > 0), key=lambda one: -one[unit])
    named = [one for one in contents[:MOST_NAMED] if one[unit] >= NOTABLE_SHARE * room.used] or contents[:1]
    where = ", ".join(f"{place.knob} ({place.path})" for place in places)
    filling = "; ".join(_share(one, unit) for one in named)
    words = (
        f"The file system of {where} has {_amount(room.free, unit)} free, {room.free_percent:.1f}% of "
        f"{_amount(room.used + room.free, unit)}. It is filled by {filling}. "
        + " ".join(SORTS[one["sort"]][1].format(folder=shlex.quote(places[0].path)) for one in named)
    )
    details = {"knobs": [place.knob for place in places], f"free_{unit}": room.free, f"used_{unit}": room.used}
    return advice(KIND, host, places[0].path, REASONS[unit], words, **details, contents=contents)


def _share(content: Mapping[str, Any], unit: str) -> str:
    largest = f", most in {content['largest']}" if content["largest"] else ""
    return f"{SORTS[content['sort']][0]} ({_amount(content[unit], unit)}{largest})"


def _amount(count: int, unit: str) -> str:
    return size(count) if unit == "bytes" else counted(count, "inode")
