"""The host's record of every action: one JSON object per line, before acting and after."""

from __future__ import annotations

import errno
import json
import os
import pwd
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, TypedDict

from ansible.module_utils.common.warnings import warn

from .system_log import TAG, SystemLog

JOURNAL_FILE = "/var/log/poolkeeper/journal.jsonl"
# A full /var/log may stop syslog from storing anything, so entries also wait here until the journal has room again.
WAITING_FILE = "/run/poolkeeper/journal.jsonl"
FORMAT_VERSION = 1
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


class RunHeading(TypedDict, total=False):
    id: str | None
    operator: str | None
    awx_job: str | None
    plan: str | None


def logged_in_user() -> str:
    """The person behind sudo. A container's uid may have no name."""
    with suppress(KeyError):
        return os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name
    return str(os.getuid())


class Journal:
    """Nothing is created until the first entry, so a run with nothing to do leaves no trace."""

    def __init__(self, path: str = JOURNAL_FILE, run: RunHeading | None = None) -> None:
        """A task that is part of no run is a run of its own."""
        self.path = path
        self._waiting = WAITING_FILE if path == JOURNAL_FILE else None
        run = run or {}
        self.run_id = run.get("id") or uuid.uuid4().hex[:16]
        self._run = {
            "run": self.run_id,
            "operator": run.get("operator") or logged_in_user(),
            "awx_job": run.get("awx_job"),
            "plan": run.get("plan"),
        }
        self._system_log = SystemLog()

    def write(self, event: str, entries: Iterable[Mapping[str, Any]]) -> None:
        """Returns once the entries are on disk or, if the disk takes no more, somewhere else."""
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        heading = {"format_version": FORMAT_VERSION, "time": now, **self._run, "event": event}
        lines = [f"{json.dumps({**heading, **entry})}\n".encode() for entry in entries]
        try:
            self._catch_up()
            _append(self.path, lines)
        except OSError as error:
            if error.errno not in NO_ROOM or not (places := self._divert(lines)):
                raise
            warn(f"{self.path} cannot be written: {error.strerror}. Run {self.run_id} is journalled in {places}.")

    def _catch_up(self) -> None:
        if self._waiting and os.path.exists(self._waiting):
            with open(self._waiting, "rb") as waiting:
                _append(self.path, waiting)
            os.unlink(self._waiting)

    def _divert(self, lines: Sequence[bytes]) -> str:
        """Where they went."""
        places = []
        with suppress(OSError):
            self._system_log.send(lines)
            places.append(f"syslog (`journalctl -t {TAG}`)")
        with suppress(OSError):
            if self._waiting and _can_spare(os.path.dirname(self._waiting), sum(map(len, lines))):
                _append(self._waiting, lines)
                places.append(self._waiting)
        return " and ".join(places)


def _append(path: str, lines: Iterable[bytes]) -> None:
    """All of them or none."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600)
    size = os.fstat(descriptor).st_size
    try:
        with open(descriptor, "ab", closefd=False) as file:
            if size and os.pread(descriptor, 1, size - 1) != b"\n":  # a run was killed in mid-line
                file.write(b"\n")
            file.writelines(lines)
        os.fsync(descriptor)
    except OSError:
        with suppress(OSError):
            os.ftruncate(descriptor, size)
        raise
    finally:
        os.close(descriptor)


def _can_spare(folder: str, count: int) -> bool:
    """The host needs /run more than we do, so half of it stays free."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.statvfs(folder)
    return status.f_bavail - count / status.f_frsize > status.f_blocks / 2
