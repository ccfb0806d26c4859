"""The process table, and signals that cannot reach a reused pid."""

from __future__ import annotations

import os
import signal
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from typing import Callable, NamedTuple, TypeVar

from .._deadlines import WORK, checkpoint, within
from .._errors import NoAnswerError

try:
    import psutil
except ImportError:
    HAS_PSUTIL = False
else:
    HAS_PSUTIL = True

T = TypeVar("T")
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
SETTLED_SECONDS = 5  # a younger process may not have reached its exec yet
PROBE_SECONDS = 2
MOST_PIDS = 100  # listed in one finding
NO_PSUTIL = "no Python on this host has psutil; the playbook poolkeeper.htcondor.prepare installs it"


class Process(NamedTuple):
    """One line of /proc/PID/stat. psutil gives the start time only by the wall clock, which can be stepped."""

    pid: int
    start: int  # ticks since boot; with the pid, the identity of the process
    parent: int
    name: str
    state: str
    threads: int = 1
    has_terminal: bool = False

    @property
    def identity(self) -> str:
        return f"{self.pid}@{self.start}"

    @property
    def is_dead(self) -> bool:
        """A process whose first thread has ended looks like a zombie while the others run on."""
        return self.state in "ZX" and self.threads <= 1

    @property
    def is_stopped(self) -> bool:
        return self.state in "Tt"


def parse_stat(line: bytes) -> Process:
    head, __, tail = line.rpartition(b") ")  # the name may hold anything, brackets too
    pid, __, name = head.partition(b" (")
    field = tail.split(None, 20)
    return Process(
        int(pid), int(field[19]), int(field[1]), os.fsdecode(name), field[0].decode(), int(field[17]), field[4] != b"0"
    )


def read(pid: int) -> Process | None:
    try:
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)  # a file object would cost more than the reading
        try:
            line = os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, ProcessLookupError):
        return None
    return parse_stat(line) if line else None


def all_running(skip_hidden: bool = False) -> list[Process]:
    """For the code that must work without psutil. The mount option hidepid hides other users' processes."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(PermissionError) if skip_hidden else nullcontext():
            found.append(read(int(pid)))
    return [process for process in found if process and not process.is_dead]


def current(process: Process) -> Process | None:
    """The same process now, or None if it is gone, whoever has its pid."""
    now = read(process.pid)
    return now if now and now.start == process.start else None


def is_running(process: Process) -> bool:
    now = current(process)
    return now is not None and not now.is_dead


def uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def age(process: Process) -> float:
    return max(0.0, uptime() - process.start / TICKS_PER_SECOND)


def sysctl(name: str) -> str:
    with open(f"/proc/sys/{name.replace('.', '/')}") as file:
        return file.read().strip()


def boot_id() -> str:
    return sysctl("kernel.random.boot_id")


class ProcessTable:
    def __init__(self) -> None:
        if not HAS_PSUTIL:
            raise NoAnswerError(NO_PSUTIL)
        self.by_pid: dict[int, Process] = {}
        self._children: dict[int, list[Process]] = {}
        self._settled: set[int] = set()
        self.was_too_slow = False  # in the last refresh, a new process ended before it could be read
        self.refresh()

    def refresh(self) -> None:
        """Reads only what is new, young or newly orphaned, so that a quickly forking family can be followed."""
        pids, known = set(psutil.pids()), self.by_pid
        settled = {pid for pid in self._settled & pids if self.by_pid[pid].parent in pids}
        self._settled, self.by_pid = settled, {pid: self.by_pid[pid] for pid in settled}
        settled_before = (time.clock_gettime(time.CLOCK_BOOTTIME) - SETTLED_SECONDS) * TICKS_PER_SECOND
        for pid in sorted(pids - settled, reverse=True):
            if process := read(pid):
                self.by_pid[pid] = process
                if process.start < settled_before:
                    settled.add(pid)
        self.was_too_slow = any(pid not in self.by_pid or self.by_pid[pid].is_dead for pid in pids - known.keys())
        self._children = defaultdict(list)
        for process in self.by_pid.values():
            self._children[process.parent].append(process)

    def children(self, parent: Process) -> list[Process]:
        if self.by_pid.get(parent.pid, parent).start != parent.start:
            return []
        return [child for child in self._children.get(parent.pid, ()) if child.start >= parent.start]

    def families(self, roots: Iterable[Process]) -> list[Process]:
        """These processes and all that descend from them."""
        found: dict[str, Process] = {}
        pending = list(roots)
        while pending:
            process = pending.pop()
            if process.identity not in found:
                found[process.identity] = process
                pending += self.children(process)
        return list(found.values())

    def ancestors(self, process: Process) -> Iterator[Process]:
        seen = {process.pid}
        while (parent := self.by_pid.get(process.parent)) and parent.pid not in seen:
            seen.add(parent.pid)
            yield parent
            process = parent


def without_hanging(process: Process, read: Callable[[], T]) -> T:
    """Reading from a process that hangs in the kernel can hang too. Then this raises NoAnswerError."""
    return within(PROBE_SECONDS, "a probe", read) if process.state == "D" else read()


def probe(process: Process, question: Callable[[psutil.Process], T]) -> T | None:
    """An answer about this very process; None if it has gone, or hangs so that its memory cannot be read."""
    with suppress(psutil.Error, OSError, NoAnswerError):
        answer = without_hanging(process, lambda: question(psutil.Process(process.pid)))
        if current(process):
            return answer
    return None


def real_uid(process: Process) -> int | None:
    """Daemons switch their effective user all the time. No job can have root as its real one."""
    return probe(process, lambda handle: handle.uids().real)


def arguments(process: Process) -> list[str]:
    return probe(process, lambda handle: handle.cmdline()) or []


def environment(process: Process) -> dict[str, str]:
    return probe(process, lambda handle: handle.environ()) or {}


def command(process: Process) -> str:
    return " ".join(arguments(process)) or process.name


def usage(members: Iterable[Process]) -> tuple[float, int]:
    """Together: the cores that each has used on average over its life, and their resident bytes."""
    cores, memory = 0.0, 0
    for process in members:
        if used := probe(process, lambda handle: (sum(handle.cpu_times()[:2]), handle.memory_info().rss)):
            cores += used[0] / max(age(process), 1.0)
            memory += used[1]
    return round(cores, 2), memory


def send(process: Process, number: signal.Signals) -> None:
    """Signals this process if it still exists. The handle is taken first and the identity checked second."""
    if number != signal.SIGCONT:  # SIGCONT only lets the signal before it take effect, so it is never cancelled
        checkpoint()
    WORK.actions += 1
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        try:
            pidfd = os.pidfd_open(process.pid)
        except (AttributeError, OSError):  # before Linux 5.3, psutil checks the identity again as it signals
            handle = psutil.Process(process.pid)
            if current(process):
                try:
                    handle.send_signal(number)
                except psutil.AccessDenied:
                    raise PermissionError(f"pid {process.pid} may not be signalled") from None
            return
        try:
            if current(process):
                signal.pidfd_send_signal(pidfd, number)
        finally:
            os.close(pidfd)


def send_to_all(members: Iterable[Process], number: signal.Signals) -> None:
    for member in members:
        with suppress(PermissionError):  # it is then found among those left
            send(member, number)
