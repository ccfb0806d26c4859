"""Reading a journal and its rotated copies. What is damaged costs only its own lines."""

from __future__ import annotations

import glob
import importlib
import io
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from typing import Any, BinaryIO

from .._core import journal
from .._core.batches import entries_in
from .._core.text import encoding_of
from .._errors import BadOptionError
from .logs.reader import PACKERS

READABLE_VERSIONS = (1, 2)
Entry = dict[str, Any]


def of_host() -> list[str]:
    """With the entries that still wait for room on a full disk."""
    found = []
    for path in journal.JOURNAL_FILE, journal.WAITING_FILE:
        try:
            found += _copies_in(*os.path.split(path))
        except FileNotFoundError:  # nothing has been done here yet
            continue
    return found


def named(paths: Sequence[str]) -> list[str]:
    found = []
    for path in paths:
        matches = [path] if os.path.lexists(path) else sorted(glob.glob(path))
        name = os.path.basename(journal.JOURNAL_FILE)
        own = [file for one in matches for file in (_copies_in(one, name) if os.path.isdir(one) else [one])]
        if not own or not all(map(os.path.isfile, own)):
            raise BadOptionError(f"paths: {path!r} is no journal file on this host, and no folder that has one")
        found += own
    return list(dict.fromkeys(found))


def _copies_in(folder: str, name: str) -> list[str]:
    paths = (os.path.join(folder, one) for one in sorted(os.listdir(folder)) if one.startswith(name))
    return list(filter(os.path.isfile, paths))


def time_in(text: str) -> datetime:
    """Without a zone it is the host's time."""
    return datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00")).astimezone(timezone.utc)


class Reader:
    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()  # by file, the lines that are no entries
        self.cut_short: dict[str, str] = {}  # by file, why its rest cannot be read

    def entries(self, path: str) -> Iterator[tuple[datetime, Entry]]:
        for line in self._lines(path):
            if line := line.strip("\0\x1a\ufeff \t\r\n"):  # copytruncate and crashes leave zero bytes
                try:
                    time, entries = _parsed(line)
                except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
                    self.skipped[path] += 1
                else:
                    yield from ((time, entry) for entry in entries)

    def _lines(self, path: str) -> Iterator[str]:
        with open(path, "rb") as raw:
            try:
                file: BinaryIO = raw
                start = raw.peek(8)
                if packer := next((name for magic, name in PACKERS.items() if start.startswith(magic)), ""):
                    file = importlib.import_module(packer).open(raw)
                encoding = "utf-8" if packer or start.startswith(b"\0") else encoding_of(start[:4])
                yield from io.TextIOWrapper(file, encoding, "replace")
            except Exception as error:  # each packer has errors of its own
                self.cut_short[path] = str(error)


def _parsed(line: str) -> tuple[datetime, list[Entry]]:
    record = json.loads(line)
    if record["format_version"] not in READABLE_VERSIONS:
        raise ValueError("a later release wrote it")
    entries = list(entries_in(record))
    for entry in entries:
        names = (entry.get(key) or "" for key in ("id", "kind", "owner", "job", "schedd", "outcome"))
        if not all(isinstance(text, str) for text in (entry["run"], entry["event"], *names)):
            raise TypeError("a name is no text")
    return time_in(record["time"]), entries
