"""From a slot to its starter."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..._host import processes
from ..._host.process_details import Details
from ..._host.processes import Process, ProcessTable
from ..._host.starters import STARTER, short_slot_name, slot_served
from ..shared.claims import Claim
from ..shared.exit_hooks import runs_exit_hook
from .records import Starter

SAME_START_SECONDS = 5


class Starters:
    """The direct children of one startd. A glidein's starter has the same command line, but another parent."""

    def __init__(self, startd_pid: int, hook_seconds: int | None) -> None:
        self._table = ProcessTable()
        self._hook_seconds = hook_seconds
        startd = self._table.by_pid.get(startd_pid)
        children = self._table.children(startd) if startd and startd.name == "condor_startd" else []
        # The startd gives its starter that name in the command line, whatever the program is called.
        lines = {child: processes.arguments(child) for child in children}
        self._slots = {child: slot_served(line) for child, line in lines.items() if STARTER in (child.name, *line[:1])}

    def process_of(self, claim: Claim) -> Process | None:
        if claim.starter_pid:
            return _only([process for process in self._slots if process.pid == claim.starter_pid])
        named = [process for process, slot in self._slots.items() if slot == short_slot_name(claim.slot)]
        # A zombie has no command line. Its start time is enough, because a zombie is never signalled.
        dead = [one for one in self._slots if one.is_dead and abs(processes.age(one) - claim.age) < SAME_START_SECONDS]
        return _only(named) if named else next(iter(dead), None)

    def describe(self, process: Process) -> Starter:
        children = self._table.children(process)
        sandbox = None
        with suppress(OSError):
            sandbox = Details(process).cwd()
        return Starter(
            process,
            runs_exit_hook=runs_exit_hook(process, self._table, self._hook_seconds),
            commands=tuple(map(processes.command, self._table.families(children))),
            sandbox=sandbox,
        )


def _only(candidates: Sequence[Process]) -> Process | None:
    return candidates[0] if len(candidates) == 1 else None
