"""Orphan processes: those that outlived the job that started them."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from ..._core import options
from ..._core.cleaner import Cleaner, Due, LastLook
from ..._core.findings import Finding, Look, unchecked
from ..._core.policy import Budget
from ..._core.text import counted
from ..._host import processes
from ..._host.accounts import require_root
from ..._host.installation import Installation
from ..._inspect.tracking import startd_process, tracking_under
from ..kind import Kind
from ..shared.leftovers.belongings import Belongings
from ..shared.past_jobs import PastJobs
from ..shared.site import Site, site_of
from ..shared.tracking_advice import advised_method, how_to_track
from .ending import Ending
from .families import families_in, finding_of
from .judge import UNKILLABLE
from .observer import Observer
from .origins import with_origins
from .records import KIND
from .volumes import JobVolumes


class OrphanProcesses(Cleaner):
    _observer: Observer  # of the last look

    def __init__(self, condor: Installation, settings: Mapping[str, Any]) -> None:
        self._condor = condor
        self._host = condor.machine
        self._past = PastJobs(condor)
        self._grace: float = settings["grace"]

    @cached_property
    def _site(self) -> Site:
        others = tuple(site_of(other) for other in self._condor.others if not other.doubt)
        return site_of(self._condor)._replace(others=others)

    def look(self, leaked: Mapping[str, str]) -> Look:
        if not processes.HAS_PSUTIL:
            return Look([unchecked(KIND, self._host, "processes", "no_psutil", processes.NO_PSUTIL)])
        require_root()
        observer = Observer(self._site, JobVolumes(self._condor, self._site))
        snapshot = observer.snapshot()
        findings = [finding_of(family, snapshot.boot_id) for family in families_in(snapshot, leaked)]
        findings = with_origins(findings, self._past, self._host)
        for process in observer.unreadable.values():
            why = f"{process.name} hangs, or may not be inspected"
            findings.append(unchecked(KIND, self._host, f"pid {process.pid}", "no_answer", why))
        listed = sum(finding.details.get("processes", 1) for finding in findings)
        healthy = 0 if self._condor.label else max(0, len(observer.table.by_pid) - listed)  # the first counts them all
        return Look(findings, healthy, {"": len(snapshot.starters)})

    def look_again(self, leaks: Sequence[Finding]) -> LastLook:
        """By job, since a family's id changes with its members."""
        self._observer = Observer(self._site, JobVolumes(self._condor, self._site))
        snapshot = self._observer.snapshot()
        now = [finding_of(family, snapshot.boot_id) for family in families_in(snapshot, {})]

        def as_it_stands(leak: Finding) -> Finding:
            same_job = [finding for finding in now if finding.job == leak.job]
            if not same_job:
                # Still due, since a forking family can slip through one snapshot. But not if it has lost its trace.
                return leak.changed() if any(map(processes.is_running, leak.thing.members)) else leak
            # No guard has seen an account that has joined it since.
            same = (one for one in same_job if one.verdict == "leak" and one.thing.accounts <= leak.thing.accounts)
            return next((one._replace(id=leak.id) for one in same), leak.changed())

        return as_it_stands

    def act(self, due: Due) -> Iterator[Finding]:
        held = {leak.id: leak.thing.members for leak in due.before_last_look if leak.held_by}
        return Belongings(self._condor).of_orphans(held).cleared_with(self._end(due), due)

    def _end(self, due: Due) -> Iterator[Finding]:
        leaks = {str(leak.job): leak for leak in due}
        if not leaks:
            return
        ending = Ending(self._observer, {job: leak.thing.accounts for job, leak in leaks.items()})
        ending.run(self._grace)
        for job, leak in leaks.items():
            yield _outcome(leak, ending.survivors.get(job, []), ending.last_signal.get(job))


def _outcome(leak: Finding, survivors: Sequence[processes.Process], last_signal: signal.Signals | None) -> Finding:
    if not survivors:
        if last_signal is None:
            return leak.gone()
        return leak.ended("cleared", "killed" if last_signal == signal.SIGKILL else "terminated")
    if all(processes.is_running(one) and processes.age(one) > processes.SETTLED_SECONDS for one in survivors):
        return leak.judged("advice", "unkillable", UNKILLABLE)
    return leak.ended(
        "failed", "still_there", f"It keeps forking: {counted(len(survivors), 'process', 'processes')} left."
    )


def prevention(condor: Installation, reason: str) -> str:
    return _advice_on_tracking(condor)


@cache  # it asks the startd
def _advice_on_tracking(condor: Installation) -> str:
    # Tracking does not reach the local universe, nor outlast the death of the daemons.
    if not condor.daemons("STARTD") or tracking_under(condor.config_of("STARTER"), startd_process(condor)).in_force:
        return ""
    return f"Process tracking ends such processes with their job. Run {how_to_track(advised_method(condor))}."


ORPHAN_PROC = Kind(
    name=KIND,
    title="orphan processes",
    daemons=("STARTD", "SCHEDD"),
    options={
        **options.limits(min_age="10m", budget_count=25, budget_percent=50),
        "grace": options.duration("10s").described("The time between SIGTERM and SIGKILL."),
    },
    pool_budget=Budget(200, 25),
    prevention=prevention,
    cleaner=OrphanProcesses,
    clearing="by_default",
    held_by=("ghost_slot", "stranded_starter"),
    min_age_about="How long ago the job must have ended. If the kernel does not tell, the age of its oldest process.",
)
