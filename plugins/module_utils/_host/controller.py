"""Whether a controller still waits for this module, and the sign of life that it asks for.

A controller that ends closes the module's output, or its terminal. One that is cut off, or has given the host up,
cannot say so. It therefore asks a long task for a sign of life over a second login, and each question renews a lease.
"""

from __future__ import annotations

import os
import select
import signal
import socket
import struct
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from .._deadlines import WORK

VARIABLE = "POOLKEEPER_LEASE"
ALIVE = "poolkeeper-is-at-work"
# Run as the module's user, with the lease's name. An abstract socket needs no room on a disk, and leaves nothing.
QUESTION = (
    "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(chr(0) + sys.argv[1]); print(s.recv(99).decode())"
)
_CREDENTIALS = struct.Struct("iII")  # pid, uid and gid
_STDOUT = 1


class Lease(NamedTuple):
    name: str
    seconds: float  # after the start, or the last question
    limit: float  # after the start, whatever is asked

    def as_text(self) -> str:
        return ",".join(map(str, self))


class Controller:
    def __init__(self) -> None:
        self._why_gone: str | None = None
        self._lease_ends = self._limit_ends = float("inf")

    def watch(self) -> None:
        """From here on, each checkpoint cancels the work once the controller has gone."""
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self._note_signal)
        WORK.why_cancelled = self.why_gone

    def take_lease(self) -> None:
        """A task in the background has none, since no controller waits for it."""
        if not (text := os.environ.pop(VARIABLE, "")):
            return
        name, seconds, limit = text.split(",")
        lease = Lease(name, float(seconds), float(limit))
        self._lease_ends, self._limit_ends = _now() + lease.seconds, _now() + lease.limit
        listener = socket.socket(socket.AF_UNIX)
        with suppress(OSError):  # then the work must fit into one lease
            listener.bind(f"\0{lease.name}")
            listener.listen()
            threading.Thread(target=self._answer, args=(listener, lease.seconds), daemon=True).start()

    def why_gone(self) -> str | None:
        """Looks now, so that a process that wakes from a freeze does not get ahead of a watching thread."""
        if not self._why_gone:
            output = select.poll()
            output.register(_STDOUT, 0)  # errors and hang-ups are always reported
            if output.poll(0):
                self._why_gone = "the controller has gone"
            elif _now() > self._limit_ends:
                self._why_gone = "the controller's deadline for this host has passed"
            elif _now() > self._lease_ends:
                self._why_gone = "the controller has not been heard from"
        return self._why_gone and f"Stopped, since {self._why_gone}"

    def _note_signal(self, number: int, __: object) -> None:
        self._why_gone = self._why_gone or f"the module got {signal.Signals(number).name}"

    def _answer(self, listener: socket.socket, seconds: float) -> None:
        """Only work that moves counts: this thread also runs while the module hangs on a dead mount."""
        main = time.pthread_getcpuclockid(threading.main_thread().ident or 0)
        before = None
        while True:
            with suppress(OSError), listener.accept()[0] as peer:
                __, uid, __ = _CREDENTIALS.unpack(
                    peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
                )
                progress = WORK.checkpoints, time.clock_gettime(main)
                if uid == os.geteuid() and progress != before:
                    before = progress
                    self.why_gone()  # a lease that has run out is not revived by a question that waited
                    self._lease_ends = _now() + seconds
                    peer.sendall(ALIVE.encode())


def _now() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)  # it also counts while the host is suspended
