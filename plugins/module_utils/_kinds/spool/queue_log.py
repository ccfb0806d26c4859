"""The queue that a schedd would load from its log. None of HTCondor's tools reads that file.

107 SEQUENCE CreationTimestamp TIME    the first line
101 KEY ..., 102 KEY                   an ad is made, or destroyed
103 KEY NAME VALUE, 104 KEY NAME       an attribute is set, or deleted
105, 106                               a transaction begins, or is committed

A log starts with a snapshot of the one before it, each ad in one piece and without transactions.
"""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..._errors import NoAnswerError
from .records import Queue, queue_with

Key = tuple[int, int]
HEADER: Key = (0, 0)
CLUSTER_AD = -1
PATHS, COUNTER, FACTORY = (b"iwd", b"cmd"), b"nextclusternum", b"jobmaterializedigestfile"
_KEY = rb"-?\d+\.-?\d+"
_FIRST_LINE = re.compile(rb"107 (\d+) CreationTimestamp (\d+)\n")
# Each whole line, except for those about attributes that do not matter here, which are nearly all.
_TELLING = re.compile(rb"\n(?!10[34] %b (?!(?i:%b)\s))([^\n]*)(?=\n)" % (_KEY, b"|".join((*PATHS, COUNTER, FACTORY))))
_ENTRY = re.compile(rb"(10[1-4]) (-?\d+)\.(-?\d+)(?: (\S*) ?(.*))?")
# What no snapshot has: a removal, a transaction, or an attribute of another ad than the line before is about.
_APPENDED = re.compile(rb"\n(?:10[245]|10[13] (%b) [^\n]*\n103 (?!\1 )%b )" % (_KEY, _KEY))


def _telling_lines(text: mmap.mmap) -> Iterator[tuple[int, bytes]]:
    """Each with its offset. Not finditer, which would keep the map from closing after an error."""
    offset = 0
    while line := _TELLING.search(text, offset):
        offset = line.end()
        yield line.start(1), line[1].rstrip()


class _Log:
    """One file, played to its end."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.ads: dict[Key, dict[bytes, bytes]] = {}
        self.ever_made: set[Key] = set()
        self.uncommitted: set[Key] = set()  # made by the transaction that the schedd died in
        with open(path, "rb") as file:
            first = _FIRST_LINE.fullmatch(file.readline(100))
            if not first:
                raise NoAnswerError(f"{path} does not begin as a queue log does")
            self.sequence, self.birthdate = int(first[1]), int(first[2])
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                # A lost block reads as zeros, and would pass for the value of the attribute that it begins in.
                if 0 <= (hole := text.find(b"\0")) < text.rfind(b"\n"):
                    raise NoAnswerError(f"{path} is damaged at byte {hole}")
                self.outgrew_snapshot = _APPENDED.search(text) is not None
                self._play(_telling_lines(text))

    def _play(self, lines: Iterable[tuple[int, bytes]]) -> None:
        transaction: list[re.Match[bytes]] | None = None
        for offset, line in lines:
            entry = _ENTRY.fullmatch(line)
            if entry and transaction is None:
                self._apply(entry)
            elif entry and transaction is not None:
                transaction.append(entry)
            elif line == b"105" and transaction is None:
                transaction = []
            elif line.partition(b" ")[0] == b"106" and transaction is not None:
                for entry in transaction:
                    self._apply(entry)
                transaction = None
            else:
                raise NoAnswerError(f"{self._path} is damaged at byte {offset}")  # the line may hold a secret
        self.uncommitted = {(int(entry[2]), int(entry[3])) for entry in transaction or () if entry[1] == b"101"}

    def _apply(self, entry: re.Match[bytes]) -> None:
        operation, key = entry[1], (int(entry[2]), int(entry[3]))
        if operation == b"101":
            self.ads.setdefault(key, {})
            self.ever_made.add(key)
        elif operation == b"102":
            self.ads.pop(key, None)
        elif operation == b"103":
            self.ads.get(key, {})[entry[4].lower()] = entry[5]
        else:
            self.ads.get(key, {}).pop(entry[4].lower(), None)


def read(path: str, schedd: str, cluster_step: int) -> Queue:
    """Raises NoAnswerError unless the log is whole. A half-written last entry is normal: the schedd drops it too."""
    written_at = os.stat(path).st_ctime
    log = _Log(path)
    _require_whole_snapshot(path, log)
    counter = log.ads.get(HEADER, {}).get(COUNTER, b"")
    if not counter.isdigit():
        raise NoAnswerError(f"{path} does not say which cluster id comes next")
    keys = {key for key in (*log.ads, *log.uncommitted) if key[0] > 0 and key[1] >= CLUSTER_AD}
    jobs = {key for key in keys if key[1] != CLUSTER_AD}
    ads = ({**log.ads.get((job[0], CLUSTER_AD), {}), **log.ads.get(job, {})} for job in jobs)
    paths = (os.fsdecode(ad.get(name, b"")) for ad in ads for name in PATHS)
    queue = Queue(
        schedd=schedd,
        birthdate=log.birthdate,
        next_cluster=int(counter),
        cluster_step=cluster_step,
        jobs=frozenset(jobs),
        clusters=frozenset(cluster for cluster, __ in keys),
        queue_log=path,
        written_at=written_at,
        factories=frozenset(cluster for (cluster, __), ad in log.ads.items() if FACTORY in ad),
    )
    return queue_with(queue, paths)


def _require_whole_snapshot(path: str, log: _Log) -> None:
    """A log that was cut later on lacks only ids that it has not issued. One cut within its snapshot lacks any."""
    before = None
    with suppress(FileNotFoundError, NoAnswerError):
        before = _Log(f"{path}.{log.sequence - 1}")
    if before and before.birthdate == log.birthdate:
        if lost := sorted(key for key in before.ads.keys() - log.ever_made if key[0] > 0 and key[1] >= 0):
            raise NoAnswerError(
                f"{path} is truncated: it lacks job {lost[0][0]}.{lost[0][1]} of {path}.{before.sequence}"
            )
    elif log.sequence > 1 and not log.outgrew_snapshot:
        raise NoAnswerError(f"{path} may be truncated: it ends with its snapshot, and the log before it is gone")
