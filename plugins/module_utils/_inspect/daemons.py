"""The daemons that are running now, asked directly. No collector and no psutil is needed."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from .._errors import NoAnswerError
from .._host import processes
from .._host.config import Config
from .._host.installation import Installation
from .._host.process_details import Details
from .._host.processes import Process


class Running(NamedTuple):
    name: str  # as DAEMON_LIST has it
    address: str
    process: Process


def address_of(config: Config, subsystem: str) -> str | None:
    with suppress(OSError), open(config.text(f"{subsystem}_ADDRESS_FILE"), errors="replace") as file:
        address = file.readline().strip()
        return address if address.startswith("<") else None
    return None


def running(condor: Installation, config: Config, subsystem: str, name: str | None = None) -> Running | None:
    """None for a daemon that has left no address. One that has, and does not answer, is a NoAnswerError."""
    address = address_of(config, subsystem)
    if address is None:
        return None
    pid = condor.live_value(address, "PID")
    process = processes.read(int(pid)) if pid.isdigit() else None
    if process is None or not process.name.startswith("condor_"):
        raise NoAnswerError(f"the daemon at {address} is not a process of this host")
    return Running(name or subsystem, address, process)


def is_root(pid: int) -> bool:
    return Details(pid).status().uid == 0
