"""Every process that could own a cgroup, a container or a volume. One that is missed would lose them."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from ...._errors import NoAnswerError
from ...._host import processes
from ...._host.process_details import Details
from ...._host.processes import Process
from ...._host.starters import STARTER, slot_served
from .records import Starter

INIT = 1
VOLUME_VARIABLE = "CONDOR_LVM_LV_NAME"  # by which the startd tells a starter its volume, from 23.9 on


def starters(daemon_uids: frozenset[int]) -> list[Starter]:
    """Of every installation. Those of the local universe have no slot, and make nothing under a slot's name."""
    table = {process.pid: process for process in processes.all_running()}
    found = []
    for process in table.values():
        parent = table[process.parent].name if process.parent in table else ""
        if parent == "condor_schedd" or not (
            process.name == STARTER or parent == "condor_startd" or process.parent == INIT
        ):
            continue
        try:
            with suppress(FileNotFoundError, ProcessLookupError):
                found.append(processes.without_hanging(process, partial(_starter, process, parent, daemon_uids)))
        except NoAnswerError:
            if process.name == STARTER or parent == "condor_startd":
                found.append(Starter(process, None))
    return [starter for starter in found if starter]


def _starter(process: Process, parent: str, daemon_uids: frozenset[int]) -> Starter | None:
    """STARTER may name a program of any name, or a wrapper. A glidein's starter runs as a job does."""
    details = Details(process)
    if details.status().uid not in daemon_uids and details.shares_our("pid"):
        return None
    arguments = details.arguments()
    slot = slot_served(arguments)
    if STARTER not in (process.name, *arguments[:1]) and not (slot and parent == "condor_startd"):
        return None
    return Starter(process, slot, details.environment().get(VOLUME_VARIABLE), not details.shares_our("pid"))
