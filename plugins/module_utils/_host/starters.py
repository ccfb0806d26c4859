"""Telling HTCondor's daemons from processes that only bear their names."""

from __future__ import annotations

from . import processes
from .processes import Process, ProcessTable

STARTER = "condor_starter"
JOB_OOM_SCORE = 800  # the starter gives it to jobs, and to nothing else


def is_daemon(process: Process, name: str, uids: frozenset[int]) -> bool:
    """Any job can take a daemon's name, but not its real uid. If the uid cannot be read, it counts as a daemon."""
    return process.name == name and processes.real_uid(process) in (*uids, None)


def daemons_named(table: ProcessTable, name: str, uids: frozenset[int]) -> list[Process]:
    return [process for process in table.by_pid.values() if is_daemon(process, name, uids)]


def slot_served(arguments: list[str]) -> str | None:
    """The short slot name in a starter's command line. `-a` is the log's suffix, which need not be a slot."""
    for option in ("-slot-name", "-a"):
        if option in arguments[:-1]:
            name = short_slot_name(arguments[arguments.index(option) + 1])
            return name if name[:1].isalpha() else None
    return None


def short_slot_name(name: str) -> str:
    return name.partition("@")[0].lower()
