"""The queues of a root whose disk is full, where a schedd may be down, or keep crashing."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ..._deadlines import pause
from ..._errors import NoAnswerError
from ..._host import mounts, processes
from ..._host.installation import Daemon, Installation
from ..._host.process_details import Details
from ..._host.schedd import is_highly_available
from . import queue_log
from .records import Queue
from .roots import OtherHostsSpoolError, Root, cluster_step_of, distinct, queue_log_of, queue_of
from .supervision import child_of

PAUSE_SECONDS = 1


class FullQueues:
    """A schedd that runs is asked. Only for one that does not is the log read."""

    def __init__(self, condor: Installation, root: Root, is_vouched_for: bool) -> None:
        self._condor = condor
        self._root = root
        self._is_vouched_for = is_vouched_for
        self._read: dict[str, tuple[tuple[int, ...], Queue]] = {}

    def ask(self) -> list[Queue]:
        return distinct([self._queue_of(daemon) for daemon in self._root.writers])

    def _queue_of(self, daemon: Daemon) -> Queue:
        """One that is starting neither answers nor leaves its log alone. It will soon do one or the other."""
        deadline = time.monotonic() + self._condor.timeout
        while True:
            try:
                return queue_of(self._condor, daemon)
            except OtherHostsSpoolError:
                raise
            except NoAnswerError:
                pass
            try:
                child = child_of(self._condor, daemon)
                if child.pid:
                    return queue_of(self._condor, daemon, child.address)
                _require_no_writer(queue_log_of(daemon))
            except NoAnswerError:
                if time.monotonic() > deadline:
                    raise
            else:
                if queue := self._from_log(daemon):
                    return queue
                if time.monotonic() > deadline:
                    raise NoAnswerError(f"{queue_log_of(daemon)} keeps changing, although its schedd is down")
            pause(PAUSE_SECONDS)

    def _from_log(self, daemon: Daemon) -> Queue | None:
        """None if it was written to meanwhile."""
        path = queue_log_of(daemon)
        self._require_own(daemon, path)
        version = _version_of(path)
        if path not in self._read or self._read[path][0] != version:
            name = f"the stopped {daemon.name}, as {path} has it,"
            self._read[path] = version, queue_log.read(path, name, cluster_step_of(daemon))
        return self._read[path][1] if _version_of(path) == version else None

    def _require_own(self, daemon: Daemon, path: str) -> None:
        down = f"{daemon.name} is down, and"
        if is_highly_available(self._condor, daemon):
            raise NoAnswerError(f"{down} with high availability another host may be running it")
        if [queue_log_of(one) for one in self._condor.daemons("SCHEDD")].count(path) > 1:
            raise NoAnswerError(f"{down} another schedd has {path} as its queue too")
        table = mounts.read()
        for mount in (mounts.holding(table, path), mounts.holding(table, self._root.path)):
            if mount.is_shared and not self._is_vouched_for:
                raise NoAnswerError(f"{down} other hosts may write to the {mount.type} file system {mount.point}")


def _version_of(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _require_no_writer(path: str) -> None:
    """A schedd keeps its log open. It may have outlived its master, or be another installation's."""
    log = os.stat(path)
    for process in (one for one in processes.all_running() if one.name.startswith("condor_schedd")):
        with suppress(FileNotFoundError, ProcessLookupError):
            for descriptor in Details(process).descriptors():
                with suppress(FileNotFoundError):
                    if os.path.samestat(log, os.stat(descriptor)):
                        raise NoAnswerError(f"the schedd with pid {process.pid} has {path} open, but does not answer")
