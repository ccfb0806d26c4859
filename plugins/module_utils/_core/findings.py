"""A finding: one thing that leaked, or looked as if it had."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from .text import all_printable

Verdict = Literal["leak", "kept", "unknown", "advice"]
Outcome = Literal["none", "would_clear", "cleared", "held_back", "failed"]
VERDICTS: tuple[Verdict, ...] = ("leak", "advice", "unknown", "kept")

STOPS_WORK = "stops_work"  # in the details of a leak that a clean-up may not hold back and still succeed


class Cost(NamedTuple):
    cpus: float = 0
    memory_bytes: int = 0
    disk_bytes: int = 0


class Traits(NamedTuple):
    """What exclusions are matched against, beside the owner."""

    slots: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


def stable_id(*identity: object) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


class Finding(NamedTuple):
    id: str
    kind: str
    subject: str
    verdict: Verdict
    reason: str
    evidence: str
    owner: str | None = None
    age_seconds: int | None = None  # None where no minimum age applies
    cost: Cost = Cost()
    details: Mapping[str, Any] = MappingProxyType({})
    outcome: Outcome = "none"
    outcome_reason: str = ""
    outcome_detail: str = ""
    held_by: str | None = None  # the id of the leak that must go first
    prevention: str = ""  # the setting or upgrade that would have prevented it

    # The rest steers the sweep and is not reported.
    traits: Traits = Traits()
    job: str | None = None  # budgets count distinct jobs; None is not counted
    scope: str = ""  # whose jobs the budget's share is taken of
    before_queue: bool = False  # held back as by a budget: a lost queue may yet be restored
    holds: tuple[str, ...] = ()  # identities of what it keeps alive, for kinds that are judged later
    lasting_id: str | None = None  # for a thing whose members, and so its id, keep changing
    excluded_by: tuple[str, ...] = ()  # each rule that protects it, in words
    is_settled: bool = False  # advice that a second look would only repeat, such as a setting
    thing: Any = None  # the kind's own record

    @property
    def is_suspect(self) -> bool:
        """It takes a second look to say this."""
        return self.verdict == "leak" or (self.verdict == "advice" and not self.is_settled)

    @property
    def is_due(self) -> bool:
        """A proved leak that nothing holds back."""
        return self.verdict == "leak" and self.outcome == "none"

    def judged(self, verdict: Verdict, reason: str, because: str) -> Finding:
        """With a new verdict. The earlier evidence stays, to show why it was looked at."""
        return self._replace(
            verdict=verdict,
            reason=reason,
            evidence=f"{self.evidence} {because}",
            outcome="none",
            outcome_reason="",
            outcome_detail="",
        )

    def ended(self, outcome: Outcome, reason: str = "", detail: str = "") -> Finding:
        return self._replace(outcome=outcome, outcome_reason=reason, outcome_detail=detail)

    def gone(self) -> Finding:
        """For a leak that was no longer there at the last look."""
        if self.held_by:
            return self.ended("cleared", "with_holder", "It went with the leak that held it.")
        return self.judged("kept", "gone", "It went by itself before anything was done.")

    def changed(self) -> Finding:
        return self.judged("kept", "changed", "That no longer held at the last look before acting.")

    def unanswered(self, error: Exception) -> Finding:
        return self.judged("unknown", "no_answer", f"The last look before acting failed: {error}.")

    def as_result(self, host: str) -> dict[str, Any]:
        result: dict[str, Any] = all_printable(
            {
                "id": self.id,
                "kind": self.kind,
                "host": host,
                "subject": self.subject,
                "owner": self.owner,
                "age_seconds": self.age_seconds,
                "verdict": self.verdict,
                "reason": self.reason,
                "evidence": self.evidence,
                "cost": self.cost._asdict(),
                "outcome": self.outcome,
                "outcome_reason": self.outcome_reason,
                "outcome_detail": self.outcome_detail,
                "held_by": self.held_by,
                "prevention": self.prevention,
                "details": dict(self.details),
            }
        )
        return result


def unchecked(kind: str, host: str, subject: str, reason: str, why: object) -> Finding:
    """Says that something could not be looked at, so that it is never taken for clean."""
    return Finding(stable_id(kind, host, subject), kind, subject, "unknown", reason, f"Not checked: {why}.")


@dataclass
class Look:
    """What one look at one kind found."""

    findings: list[Finding] = field(default_factory=list)
    healthy: int = 0
    jobs: dict[str, int] = field(default_factory=dict)  # by scope: jobs that are alive and well
    spent: int = 0  # what earlier runs cleared and still counts against the pool's budget

    def leaked_jobs(self) -> dict[str, set[str]]:
        """By scope, the jobs that left a proved leak. What only another leak holds is counted with that one."""
        leaked: dict[str, set[str]] = {}
        for finding in self.findings:
            if finding.verdict == "leak" and finding.job and not finding.held_by:
                leaked.setdefault(finding.scope, set()).add(finding.job)
        return leaked

    def add(self, other: Look) -> None:
        self.findings += other.findings
        self.healthy += other.healthy
        self.spent += other.spent
        for scope, count in other.jobs.items():
            self.jobs[scope] = self.jobs.get(scope, 0) + count
