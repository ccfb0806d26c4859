"""The daemons that are running now, asked directly. No collector and no psutil is needed."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from .._errors import NoAnswerError
from .._host import processes
from .._host.config import Config
from .._host.installation import Installation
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


def all_processes() -> list[Process]:
    found = (processes.read(int(name)) for name in os.listdir("/proc") if name.isdigit())
    return [process for process in found if process and not process.is_dead]


def arguments_of(process: Process) -> list[str]:
    with suppress(OSError), open(f"/proc/{process.pid}/cmdline", "rb") as file:
        return os.fsdecode(file.read()).split("\0")
    return []


def status_of(pid: int) -> dict[str, list[str]]:
    with open(f"/proc/{pid}/status", errors="replace") as file:
        return {name: value.split() for name, __, value in (line.partition(":") for line in file)}


def is_root(pid: int) -> bool:
    return status_of(pid)["Uid"][0] == "0"


def environment_of(process: Process) -> dict[str, str]:
    with open(f"/proc/{process.pid}/environ", "rb") as file:
        pairs = (entry.partition("=") for entry in os.fsdecode(file.read()).split("\0"))
    return {name: value for name, __, value in pairs if name}
