"""Nodes that take new jobs although they have processes that cannot be killed. Clearing one drains it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..._core.cleaner import Cleaner, Due
from ..._core.findings import DOES_NOT_APPLY, Finding, Look, Traits, Verdict, stable_id, unchecked
from ..._core.policy import Budget
from ..._core.text import counted
from ..._errors import NoAnswerError, PoolkeeperError
from ..._host import processes
from ..._host.installation import Installation
from ..._host.process_details import Details
from ..._host.processes import Process, ProcessTable
from ..._host.startd import Startd
from ..._host.starters import JOB_OOM_SCORE, STARTER
from ..kind import Kind
from . import drain

KIND = "stuck_node"
DRAINED = ("drained", "can_resume")
UNDO = "the playbook poolkeeper.htcondor.undrain"


class StuckNode(Cleaner):
    def __init__(self, condor: Installation, settings: Mapping[str, Any]) -> None:
        self._condor = condor
        self._settings = settings

    def look(self, leaked: Mapping[str, str]) -> Look:
        if not processes.HAS_PSUTIL:
            return Look([unchecked(KIND, self._condor.machine, "processes", "no_psutil", processes.NO_PSUTIL)])
        table = ProcessTable()
        is_drained = any(map(os.path.lexists, drain.paths(self._condor)))
        stuck = [one for one in table.by_pid.values() if _outlives_sigkill(one) and _is_of_a_job(one)]
        starters = [one for one in table.by_pid.values() if one not in stuck and _may_be_stuck_starter(one, table)]
        try:
            stuck += self._still_ours(starters)
        except NoAnswerError:
            if is_drained:
                stuck += starters
            elif not stuck:
                raise
        stuck.sort(key=lambda one: one.start)
        if is_drained:
            reason, words = ("drained", "Repair or reboot it, then run") if stuck else ("can_resume", "Run")
            return Look([self._finding(stuck, "advice", reason, f"It is drained. {words} {UNDO}.")], spent=1)
        if not stuck:
            return Look(healthy=1, jobs={"": 1})
        has_rivals = any(other.doubt or other.daemons("STARTD") for other in self._condor.others)
        if self._condor.label or (has_rivals and not set(stuck) & set(starters)):
            words = "The host has several installations of HTCondor, so drain the one whose jobs hang by hand."
            return Look([self._finding(stuck, "advice", "cannot_drain", words)])
        if chain := drain.policy_that_reads_start(self._condor):
            words = f"Draining could evict its jobs, since its policy reads START: {' -> '.join(chain)}."
            return Look([self._finding(stuck, "advice", "cannot_drain", words)])
        return Look([self._finding(stuck, "leak", "unkillable", "It still takes new jobs, which may hang too.")])

    def _still_ours(self, starters: Sequence[Process]) -> list[Process]:
        """Any user can give a process a daemon's name. And a busy startd reaps nothing, but then it does not answer."""
        if not starters:
            return []
        startds = {Startd.of(self._condor, daemon).pid() for daemon in self._condor.daemons("STARTD")}
        return [one for one in starters if one.parent in startds and processes.current(one)]

    def _finding(self, stuck: Sequence[Process], verdict: Verdict, reason: str, words: str) -> Finding:
        host = self._condor.machine
        oldest = f", the oldest being {stuck[0].name} with pid {stuck[0].pid}" if stuck else ""
        count = counted(len(stuck), "process", "processes")
        return Finding(
            id=stable_id(KIND, host, processes.boot_id(), reason, stuck and stuck[0].identity),
            kind=KIND,
            subject=host,
            verdict=verdict,
            reason=reason,
            evidence=f"This node has {count} of jobs or starters that SIGKILL does not end{oldest}. {words}",
            details={"stuck_pids": [process.pid for process in stuck[: processes.MOST_PIDS]]},
            owner=DOES_NOT_APPLY,  # the leak is the node, and draining it harms nobody's job
            age_seconds=DOES_NOT_APPLY,  # the kernel does not tell since when a process has been stuck
            traits=Traits(slots=(), commands=tuple(process.name for process in stuck), paths=()),
            job=host,
            is_settled=reason in DRAINED,
        )

    def not_found(self, leak: Finding, look: Look) -> Finding:
        return leak.changed()

    def act(self, due: Due) -> Iterator[Finding]:
        for leak in due:
            try:
                drain.start(self._condor, self._settings)
                yield leak.ended("cleared", "drained", f"To undo it, run {UNDO}.")
            except PoolkeeperError as error:
                yield leak.ended("failed", "not_drained", str(error))


def _outlives_sigkill(process: Process) -> bool:
    """For a moment any process that is being killed looks so. It is the second look that tells."""
    with suppress(OSError, LookupError):
        return process.state in "Dt" and Details(process).status().kill_is_pending
    return False


def _is_of_a_job(process: Process) -> bool:
    with suppress(OSError):
        return Details(process).oom_score_adj() == JOB_OOM_SCORE
    return False


def _may_be_stuck_starter(process: Process, table: ProcessTable) -> bool:
    parent = table.by_pid.get(process.parent)
    if process.name != STARTER or parent is None or parent.name != "condor_startd" or parent.is_stopped:
        return False
    return process.is_dead or _outlives_sigkill(process)


STUCK_NODE = Kind(
    name=KIND,
    title="stuck nodes",
    daemons=("STARTD",),
    options={},
    limits_that_do_not_apply=("min_age", "budget_count", "budget_percent"),  # a host has one such leak, with no age
    cleaner=StuckNode,
    clearing="when_named",
    pool_budget=Budget(5, 2),
    budget_counts_hosts=True,
    budget_counts="nodes to drain, with those that earlier runs drained,",
    budget_share_of="the pool's nodes",
)
