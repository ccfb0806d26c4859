"""Which proved leaks may go: minimum age, exclusions, budgets, and the list of approved ids."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from .exclusions import Exclusions
from .findings import Finding, Look
from .text import counted, span

LIFT_BUDGETS = "lift the budgets for one run (condor_cleanup_ignore_budgets, or ignore_budgets on the module)"


@dataclass(frozen=True)
class Policy:
    min_age: float
    exclusions: Exclusions
    budget_count: int
    budget_percent: float
    ignore_budgets: bool = False
    only: frozenset[str] | None = None

    def screen(self, finding: Finding) -> Finding:
        """Keeps a leak that is exempt or too young."""
        if finding.verdict != "leak":
            return finding
        if rule := self.exclusions.matching(finding):
            return finding.judged("kept", "excluded", f"It is excluded by {rule}.")
        if finding.age_seconds is not None and finding.age_seconds < self.min_age:
            ages = f"It is {span(finding.age_seconds)} old; the minimum age is {span(self.min_age)}."
            return finding.judged("kept", "too_young", ages)
        return finding

    def hold_back(self, look: Look) -> list[Finding]:
        """The findings, with a reason on each leak that must wait."""
        tripped = None if self.ignore_budgets else self._tripped_budget(look)
        return [self._hold_back(finding, tripped) if finding.is_due else finding for finding in look.findings]

    def _hold_back(self, leak: Finding, tripped: str | None) -> Finding:
        if leak.before_queue and not self.ignore_budgets:
            detail = f"It predates the schedd's queue, which may yet be restored. If it will not be, {LIFT_BUDGETS}."
            return leak.ended("held_back", "earlier_queue", detail)
        if tripped:
            return leak.ended("held_back", "budget", tripped)
        if self.only is not None and leak.id not in self.only and leak.lasting_id not in self.only:
            return leak.ended("held_back", "not_listed", "It is not among the ids to clear.")
        return leak

    def _tripped_budget(self, look: Look) -> str | None:
        leaked: dict[str, set[str]] = defaultdict(set)
        for finding in look.findings:
            if finding.is_due and finding.job and not finding.held_by:
                leaked[finding.scope].add(finding.job)
        for scope, jobs in leaked.items():
            share = 100 * len(jobs) / (len(jobs) + look.jobs.get(scope, 0))
            if len(jobs) > self.budget_count and share > self.budget_percent:
                return (
                    f"{counted(len(jobs), 'job')} leaked at once, {share:.0f}% of the jobs of {scope or 'this host'}; "
                    f"the budget is {self.budget_count} or {self.budget_percent:g}%. "
                    f"Check that nothing else is wrong, then {LIFT_BUDGETS}."
                )
        return None
