"""Streaming one log file. Only lines with a needle in them are ever split off and decoded."""

from __future__ import annotations

import codecs
import errno
import importlib
import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import BinaryIO

from ..._core.text import encoding_of
from . import lines
from .lines import Line
from .times import Clock

BLOCK_BYTES = 1 << 20
PROBE_BYTES = 1 << 14
LINE_BYTES = 4096  # the rest of a longer line is ignored
CLOCK_STEP = timedelta(hours=1)  # local time runs backwards when summer time ends
PACKERS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
# Other files of HTCondor's that are full of times.
LOOK_ALIKES = {
    "a job's event log": re.compile(r'.*?\d{3} \(\d+\.-?\d+\.-?\d+\) \d|\s*(?:<a n=)?"EventTypeNumber"[>:]'),
    "a job queue's or an accountant's log": re.compile(r"107 \d+ CreationTimestamp |103 \S+ [A-Za-z]\w* "),
}
_AD_VALUE = re.compile(r'.* = |\s*"\w+": |\s*<a n=')


class LogReader:
    def __init__(self, path: str, time_format: str, since: datetime | None) -> None:
        self.path = path
        self.bytes_read = 0
        self.looks_like_a_log = True
        self.is_instead = ""  # which other file of HTCondor's it is
        self._time_format = time_format
        self._since = since

    def lines_with(self, needles: Collection[bytes]) -> Iterator[Line]:
        """In the file's order. Some may be older than `since`."""
        with open(self.path, "rb", opener=_open_regular) as file:
            written = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime)
            if self._since and written < self._since:
                return
            clock = Clock(written, self._time_format)
            for number, block in enumerate(map(_with_plain_spaces, _whole_lines(self._chunks(file, clock)))):
                if number == 0 and block.strip():
                    self._recognise(_some_lines(block), clock)
                for start in sorted({start for needle in needles for start in _starts(block, needle)}):
                    raw = block[start : start + LINE_BYTES].partition(b"\n")[0]
                    yield lines.parse(raw.decode(errors="surrogateescape"), clock)

    def _recognise(self, first: Collection[str], clock: Clock) -> None:
        self.is_instead = next((name for name, form in LOOK_ALIKES.items() if any(map(form.match, first))), "")
        stamps = ((line, clock.stamp(line)) for line in first)
        # A history file or a listing of ads has times only as values.
        self.looks_like_a_log = any(stamp and not _AD_VALUE.match(line[: stamp.start]) for line, stamp in stamps)

    def _chunks(self, file: BinaryIO, clock: Clock) -> Iterator[bytes]:
        packer = next((name for magic, name in PACKERS.items() if _head(file, len(magic)) == magic), "")
        if packer:
            file = importlib.import_module(packer).open(file)  # Python can be built without any of them
        # Windows PowerShell writes UTF-16 when it copies a log. Any other log is searched as the bytes that it is.
        encoding = encoding_of(_head(file, 4))
        decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding.startswith("utf-16") else None
        if self._since and not packer and not decoder:
            file.seek(self._window_start(file, clock, self._since - CLOCK_STEP))
        for chunk in iter(partial(file.read, BLOCK_BYTES), b""):
            self.bytes_read += len(chunk)
            yield decoder.decode(chunk).encode() if decoder else chunk

    def _window_start(self, file: BinaryIO, clock: Clock, since: datetime) -> int:
        """Steps back from the end, twice as far each time, to a stretch in which every line is too old."""
        size = file.seek(0, os.SEEK_END)
        distance = 2 * PROBE_BYTES
        while distance < size:
            file.seek(size - distance)
            probe = file.read(PROBE_BYTES)
            stamps = (clock.stamp(line) for line in _some_lines(probe.partition(b"\n")[2]))
            times = [stamp.time for stamp in stamps if stamp and stamp.start == 0 and stamp.time]
            if times and max(times) < since:
                return size - distance + probe.index(b"\n") + 1
            distance *= 2
        return 0


def _open_regular(path: str, flags: int) -> int:
    """A pipe or a device would never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return os.open(path, flags | os.O_NONBLOCK)


def _head(file: BinaryIO, length: int) -> bytes:
    head = file.read(length)
    file.seek(0)
    return head


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks that end where a line does. A crash leaves runs of zero bytes, which end a line too."""
    rest = b""
    for chunk in chunks:
        block, __, rest = (rest + chunk.replace(b"\r", b"\n").replace(b"\0", b"\n")).rpartition(b"\n")
        rest = rest[:LINE_BYTES]
        if block:
            yield block
    yield rest


def _with_plain_spaces(block: bytes) -> bytes:
    """A log that was pasted from a web page has no-break spaces. Looking for one byte first is much faster."""
    return block.replace(b"\xc2\xa0", b" ") if b"\xc2" in block else block


def _some_lines(block: bytes) -> list[str]:
    return [line[:100].decode(errors="replace") for line in block.lstrip()[: 4 * PROBE_BYTES].split(b"\n") if line]


def _starts(block: bytes, needle: bytes) -> Iterator[int]:
    """Where each line with the needle begins."""
    end = 0
    while end >= 0 and (found := block.find(needle, end)) >= 0:
        yield block.rfind(b"\n", 0, found) + 1
        end = block.find(b"\n", found)
