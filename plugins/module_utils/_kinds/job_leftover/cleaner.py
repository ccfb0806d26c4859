"""Job cgroups, containers and logical volumes whose starter has gone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core import options
from ..._core.cleaner import Cleaner, Due, LastLook
from ..._core.findings import Finding, Look, unchecked
from ..._core.policy import Budget
from ..._core.steps import reason_for
from ..._errors import NoAnswerError
from ..._host.installation import Installation
from ..kind import Kind
from ..shared.leftovers.judge import judge, removal_of
from ..shared.leftovers.observer import IN_ORDER, Snapshot, snapshot
from ..shared.leftovers.records import KIND


class JobLeftovers(Cleaner):
    def __init__(self, condor: Installation, settings: Mapping[str, Any]) -> None:
        self._condor = condor
        self._host = condor.machine

    def look(self, leaked: Mapping[str, str]) -> Look:
        seen = snapshot(self._condor)
        findings = self._findings(seen, leaked)
        failed = [unchecked(KIND, self._host, name, reason_for(why), why) for name, why in seen.failures.items()]
        live_jobs = len({starter.slot for starter in seen.starters})
        return Look([*failed, *findings], len(seen.resources) - len(findings), {"": live_jobs})

    def _findings(self, seen: Snapshot, leaked: Mapping[str, str]) -> list[Finding]:
        findings: list[Finding] = []
        for resource in seen.resources:
            # A container goes before the volume that it holds. That is one kind's order, and needs no `held_by`.
            own = {held: "" for one in findings if one.verdict == "leak" for held in one.holds}
            if finding := judge(self._host, resource, seen.starters, {**leaked, **own}):
                findings.append(finding)
        return findings

    def by_part(self, leaks: Sequence[Finding]) -> Iterator[tuple[Cleaner, Sequence[Finding]]]:
        for sort in IN_ORDER:
            if own := [leak for leak in leaks if isinstance(leak.thing, sort)]:
                yield self, own

    def look_again(self, leaks: Sequence[Finding]) -> LastLook:
        seen = snapshot(self._condor, {type(leak.thing) for leak in leaks})
        for error in seen.failures.values():
            raise NoAnswerError(str(error)) from error
        now = {finding.subject: finding for finding in self._findings(seen, {})}
        there = {(resource.name, resource.identity) for resource in seen.resources}

        def as_it_stands(leak: Finding) -> Finding:
            if (leak.thing.name, leak.thing.identity) not in there:
                return leak.gone()
            return now[leak.subject]._replace(id=leak.id) if leak.subject in now else leak.changed()

        return as_it_stands

    def act(self, due: Due) -> Iterator[Finding]:
        return map(removal_of, due)


JOB_LEFTOVER = Kind(
    name=KIND,
    title="job leftovers",
    daemons=("STARTD",),
    options=options.limits(min_age="10m", budget_count=100, budget_percent=50),
    pool_budget=Budget(1000, 25),
    cleaner=JobLeftovers,
    clearing="when_named",
    held_by=("ghost_slot", "stranded_starter", "orphan_proc"),
    takes_along=("orphan_proc",),
    min_age_about="How long ago a cgroup, container or volume must have been made.",
    budget_counts="slots with a leftover",
)
