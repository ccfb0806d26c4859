"""Which proved leaks may go: minimum age, exclusions, the selection, budgets, and the list of approved ids."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from .exclusions import Exclusions
from .findings import Finding, Look, Origin
from .selection import Selection
from .text import counted, span

NOT_LISTED = "It is not in the plan, or not among the ids to clear."
NOT_SELECTED = "not_selected"
LIFT_BUDGETS = "apply the audit's plan (condor_cleanup_plan), or lift the budgets (condor_cleanup_ignore_budgets)"


class Budget(NamedTuple):
    jobs: int
    percent: float

    def excess(self, leaked: int, alive: int, where: str) -> str | None:
        """Why this many leaks mean that something else is wrong. Both limits must be passed."""
        share = 100 * leaked / max(1, leaked + alive)
        if leaked <= self.jobs or share <= self.percent:
            return None
        return (
            f"{counted(leaked, 'job')} leaked at once, {share:.0f}% of the jobs of {where}; the budget is "
            f"{self.jobs} or {self.percent:g}%. Check that nothing else is wrong, then {LIFT_BUDGETS}."
        )


@dataclass(frozen=True)
class Policy:
    min_age: float
    exclusions: Exclusions
    budget: Budget
    ignore_budgets: bool = False
    only: frozenset[str] | None = None
    selection: Selection | None = None
    uid_domain: str = ""  # that of the host's accounts

    def screen(self, finding: Finding) -> Finding:
        """Keeps a leak that is exempt or too young."""
        if finding.verdict != "leak":
            return finding
        if rules := self.exclusions.matching(finding):
            until = f" until {rules[0].until}" if rules[0].until else ""
            because = f"It is excluded by {rules[0].words}{until}{f': {rules[0].reason}' if rules[0].reason else ''}."
            return finding.judged("kept", "excluded", because)._replace(excluded_by=tuple(rule.words for rule in rules))
        if isinstance(finding.age_seconds, (int, float)) and finding.age_seconds < self.min_age:
            ages = f"It is {span(finding.age_seconds)} old; the minimum age is {span(self.min_age)}."
            waiting = {**finding.details, "qualifies_in_seconds": math.ceil(self.min_age - finding.age_seconds)}
            return finding.judged("kept", "too_young", ages)._replace(details=waiting)
        return finding

    def hold_back(self, look: Look) -> list[Finding]:
        """The findings, with a reason on each leak that must wait."""
        tripped = None if self.ignore_budgets else self._tripped_budget(look)
        findings = self._narrowed(look.findings, self.selection) if self.selection else look.findings
        return [self._hold_back(finding, tripped) if finding.is_due else finding for finding in findings]

    def _narrowed(self, findings: list[Finding], selection: Selection) -> list[Finding]:
        """The others stay leaks, so that a budget still sees how much is wrong."""
        origins = {leak.id: self._origin_of(leak) for leak in findings if leak.verdict == "leak"}
        misses = {name: selection.misses(origin) for name, origin in origins.items()}
        doubt = selection.doubt(origin for name, origin in origins.items() if not misses[name])

        def narrowed(leak: Finding) -> Finding:
            if misses[leak.id]:
                return leak.ended("held_back", NOT_SELECTED, misses[leak.id])
            return leak.ended("held_back", "ambiguous_job", doubt) if doubt else leak

        return [narrowed(finding) if finding.verdict == "leak" else finding for finding in findings]

    def _origin_of(self, leak: Finding) -> Origin:
        user = leak.origin.user or leak.owner or ""
        return leak.origin._replace(user=f"{user}@{self.uid_domain}" if user and "@" not in user else user)

    def _hold_back(self, leak: Finding, tripped: str | None) -> Finding:
        if leak.before_queue and not self.ignore_budgets:
            detail = f"It predates the schedd's queue, which may yet be restored. If it will not be, {LIFT_BUDGETS}."
            return leak.ended("held_back", "earlier_queue", detail)
        if tripped:
            return leak.ended("held_back", "budget", tripped)
        if self.only is not None and leak.id not in self.only and leak.lasting_id not in self.only:
            return leak.ended("held_back", "not_listed", NOT_LISTED)
        return leak

    def _tripped_budget(self, look: Look) -> str | None:
        for scope, jobs in look.leaked_jobs().items():
            if excess := self.budget.excess(len(jobs), look.jobs.get(scope, 0), scope or "this host"):
                return excess
        return None
