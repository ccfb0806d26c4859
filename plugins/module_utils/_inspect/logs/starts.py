"""Which job the starter with some pid ran, from the starters' logs. They outlast a crash of the daemons."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from . import lines
from .files import Log
from .times import Clock

MOST_BYTES = 256 * 2**20  # of all logs together, the newest first
_TELLING = re.compile(
    rb"\*\* PID = |Submitting machine is|universe job with ID|Running job as user|EXITING WITH STATUS"
)
_FACTS = {
    "job": re.compile(r"Starting a \w+ universe job with ID: (\d+\.\d+)", re.ASCII),
    "client": re.compile(r'Submitting machine is "([^"\s]+)"'),
    "account": re.compile(r"Running job as user (\S+)"),
}
_TAG = re.compile(rb"\(pid:(\d+)\)")
_SLOT = re.compile(rf"\.({lines.SLOT})(?=$|[.-])", re.ASCII)
BYTES_OF_A_START = 2**20


class Start(NamedTuple):
    """What is not told, or is told in two ways, is empty: a job's arguments can put lines of their own there."""

    pid: int
    slot: str  # its short name
    began: float
    last_seen: float
    job: str
    client: str  # the host of the job's schedd
    account: str


class Starts(NamedTuple):
    found: Sequence[Start]
    whole_since: float  # a starter that began earlier may be missing


def starts_in(logs: Sequence[Log], pids: Collection[int]) -> Starts:
    """Raises OSError if a log cannot be read."""
    opening = re.compile(rb"\*\* PID = (%b)\b" % b"|".join(b"%d" % pid for pid in pids))
    found: list[Start] = []
    first_times: dict[str, list[float]] = defaultdict(list)
    whole_since, left = 0.0, MOST_BYTES
    for written, log in sorted((os.stat(one.path).st_mtime, one) for one in logs if os.path.isfile(one.path))[::-1]:
        if left <= 0:
            whole_since = max(whole_since, written)
            break
        with open(log.path, "rb") as file:
            is_cut = file.seek(max(0, file.seek(0, os.SEEK_END) - left)) > 0
            data = file.read(left)
        left -= len(data)
        clock, named = Clock(datetime.fromtimestamp(written), log.time_format), _SLOT.search(os.path.basename(log.path))
        slot = named[1] if named else ""
        first = next(filter(None, (_parsed(line, clock)[0] for line in data[:4096].split(b"\n"))), written)
        first_times[slot] += [first] * (1 + is_cut)
        for hit in opening.finditer(data):
            with suppress(StopIteration):
                found.append(_start(int(hit[1]), slot, _own_lines(data, hit, bool(slot), clock)))
    # Where a log has been rotated, an older copy may have been deleted.
    return Starts(found, max([whole_since, *(min(times) for times in first_times.values() if len(times) > 1)]))


def _parsed(raw: bytes, clock: Clock) -> tuple[float, str]:
    line = lines.parse(raw.decode(errors="surrogateescape"), clock)
    return line.time.timestamp() if line.time else 0, line.message


def _own_lines(data: bytes, opening: re.Match[bytes], is_of_a_slot: bool, clock: Clock) -> Iterator[tuple[float, str]]:
    """Without D_PID lines do not name their starter. Only a slot's own log then has one starter after the other."""
    for hit in _TELLING.finditer(data, opening.start(), opening.start() + BYTES_OF_A_START):
        start = data.rfind(b"\n", 0, hit.start()) + 1
        tag = _TAG.search(data, start, hit.start())
        if tag and tag[1] != opening[1]:
            continue
        if hit.start() > opening.start() and (hit[0].endswith(b"= ") or not (tag or is_of_a_slot)):
            return
        yield _parsed(data[start : start + 4096].partition(b"\n")[0], clock)


def _start(pid: int, slot: str, own: Iterator[tuple[float, str]]) -> Start:
    began, __ = next(own)
    rest = list(own)
    told = {name: {hit[1] for __, text in rest if (hit := fact.fullmatch(text))} for name, fact in _FACTS.items()}
    facts = {name: own.pop() if len(own) == 1 else "" for name, own in told.items()}
    return Start(pid, slot, began, max([began, *(time for time, __ in rest)]), **facts)
