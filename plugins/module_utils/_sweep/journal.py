"""The host's record of every action: one JSON object per line, before acting and after."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from typing import Any

JOURNAL_FILE = "/var/log/poolkeeper/journal.jsonl"
FORMAT_VERSION = 1


class Journal:
    """Nothing is created until the first entry, so a run with nothing to do leaves no trace."""

    def __init__(self, path: str = JOURNAL_FILE) -> None:
        self.path = path
        self._run = uuid.uuid4().hex[:12]

    def write(self, event: str, entries: Iterable[Mapping[str, Any]]) -> None:
        """Returns once the entries are on disk."""
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        heading = {"format_version": FORMAT_VERSION, "time": now, "run": self._run, "event": event}
        os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600)
        with open(descriptor, "ab") as file:
            size = os.fstat(descriptor).st_size
            if size and os.pread(descriptor, 1, size - 1) != b"\n":  # a run was killed in mid-line
                file.write(b"\n")
            file.writelines(f"{json.dumps({**heading, **entry})}\n".encode() for entry in entries)
            file.flush()
            os.fsync(descriptor)
