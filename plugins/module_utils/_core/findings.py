"""A finding: one thing that leaked, or looked as if it had."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, overload

from .text import all_printable, printable

if TYPE_CHECKING:
    from typing_extensions import Unpack

NotLeak = Literal["kept", "unknown", "advice"]
Verdict = Literal["leak", NotLeak]
Outcome = Literal["none", "would_clear", "cleared", "held_back", "failed"]
VERDICTS: tuple[Verdict, ...] = ("leak", "advice", "unknown", "kept")

ALSO_HELD_BY = "also_held_by"  # in the details of a leak that several hold: the ids of the others
BELONGINGS = "belongings"  # in the details of a leak: what else goes when it is cleared, in words
STOPS_WORK = "stops_work"  # in the details of a leak that a clean-up may not hold back and still succeed


class Cost(NamedTuple):
    cpus: float = 0
    memory_bytes: int = 0
    disk_bytes: int = 0
    gpus: int = 0

    def as_result(self) -> dict[str, float]:
        return {name: amount for name, amount in zip(self._fields, self) if amount or name != "gpus"}


class Traits(NamedTuple):
    """What exclusions are matched against, beside the owner."""

    slots: tuple[str, ...]
    commands: tuple[str, ...]
    paths: tuple[str, ...]


class Origin(NamedTuple):
    """The job that left a thing, as far as HTCondor's own records tell. What is not known is empty."""

    user: str = ""  # with its domain, where that is known
    job: str = ""  # such as 12.0, or 12 for what belongs to a whole cluster
    schedd: str = ""
    group: str = ""  # the accounting group
    slot: str = ""  # with its host
    mixed_accounts: tuple[str, ...] = ()  # if it has parts of several, as what one slot's jobs have left


AS_ITS_HOLDER = Origin()  # told by its identity: it is of the very job of the leak that holds it


class DoesNotApply(Enum):
    """Says on purpose that a leak has no owner, no age, or no job to count. None may be an oversight."""

    DOES_NOT_APPLY = "does not apply"

    def __bool__(self) -> Literal[False]:
        return False


DOES_NOT_APPLY = DoesNotApply.DOES_NOT_APPLY
_TRAITS_LEFT_OUT = Traits((), (), ())


def stable_id(*identity: object) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


class _Fields(NamedTuple):
    id: str
    kind: str
    subject: str
    verdict: Verdict
    reason: str
    evidence: str

    # What the guards read. A leak must have all four.
    owner: str | DoesNotApply | None = None
    age_seconds: int | DoesNotApply | None = None
    traits: Traits = _TRAITS_LEFT_OUT  # not reported
    job: str | DoesNotApply | None = None  # not reported; a budget counts distinct values of this

    origin: Origin = Origin()
    cost: Cost = Cost()
    details: Mapping[str, Any] = MappingProxyType({})
    outcome: Outcome = "none"
    outcome_reason: str = ""
    outcome_detail: str = ""
    held_by: str | None = None  # the id of the leak that must go first
    prevention: str = ""  # the setting or upgrade that would have prevented it

    # The rest steers the sweep and is not reported.
    scope: str = ""  # whose jobs the budget's share is taken of
    before_queue: bool = False  # held back as by a budget: a lost queue may yet be restored
    holds: tuple[str, ...] = ()  # identities of what it keeps alive, for kinds that are judged later
    lasting_id: str | None = None  # for a thing whose members, and so its id, keep changing
    excluded_by: tuple[str, ...] = ()  # each rule that protects it, in words
    is_settled: bool = False  # advice that a second look would only repeat, such as a setting
    thing: Any = None  # the kind's own record


_OUTCOME = slice(_Fields._fields.index("outcome"), _Fields._fields.index("outcome_detail") + 1)


class _OptionalFields(TypedDict, total=False):
    origin: Origin
    cost: Cost
    details: Mapping[str, Any]
    outcome: Outcome
    outcome_reason: str
    outcome_detail: str
    held_by: str | None
    prevention: str
    scope: str
    before_queue: bool
    holds: tuple[str, ...]
    lasting_id: str | None
    excluded_by: tuple[str, ...]
    is_settled: bool
    thing: Any


class Finding(_Fields):
    """Whatever may be a leak takes its owner, age, traits and job. Both mypy and Python refuse it without them."""

    __slots__ = ()

    @overload
    def __new__(
        cls,
        id: str,
        kind: str,
        subject: str,
        verdict: NotLeak,
        reason: str,
        evidence: str,
        *,
        owner: str | None = ...,
        age_seconds: int | None = ...,
        **optional: Unpack[_OptionalFields],
    ) -> Finding:
        """What cannot be a leak."""

    @overload
    def __new__(
        cls,
        id: str,
        kind: str,
        subject: str,
        verdict: Verdict,
        reason: str,
        evidence: str,
        *,
        owner: str | DoesNotApply,
        age_seconds: int | DoesNotApply,
        traits: Traits,
        job: str | DoesNotApply,
        **optional: Unpack[_OptionalFields],
    ) -> Finding:
        """What may be one."""

    def __new__(cls, *fields: Any, **named: Any) -> Finding:
        return super().__new__(cls, *fields, **named)._checked()

    if TYPE_CHECKING:

        def _replace(  # type: ignore[override]
            self,
            *,
            id: str = ...,
            verdict: NotLeak = ...,
            reason: str = ...,
            evidence: str = ...,
            **optional: Unpack[_OptionalFields],
        ) -> Finding:
            """It makes no leak, and changes nothing that the guards read."""

    @classmethod
    def _make(cls, iterable: Iterable[Any]) -> Finding:  # type: ignore[override]
        """`_replace` builds with this, and not with `__new__`."""
        return tuple.__new__(cls, iterable)._checked()

    def _checked(self) -> Finding:
        if self.verdict == "leak" and (
            self.owner in (None, "")
            or self.age_seconds is None
            or self.traits is _TRAITS_LEFT_OUT
            or self.job in (None, "")
        ):
            raise TypeError(f"a leak of the kind {self.kind} lacks its owner, age_seconds, traits or job")
        return self

    @property
    def is_suspect(self) -> bool:
        """It takes a second look to say this."""
        return self.verdict == "leak" or (self.verdict == "advice" and not self.is_settled)

    @property
    def is_due(self) -> bool:
        """A proved leak that nothing holds back."""
        return self.verdict == "leak" and self.outcome == "none"

    @property
    def holders(self) -> list[str]:
        return [self.held_by, *self.details.get(ALSO_HELD_BY, ())] if self.held_by else []

    def held(self, holders: Sequence[str]) -> Finding:
        others = {ALSO_HELD_BY: list(holders[1:])} if holders[1:] else {}
        return self._replace(held_by=holders[0], details={**self.details, **others}) if holders else self

    @property
    def user(self) -> str | None:
        """The job's owner, or else the account that has the thing. Without a domain, which the kernel does not give."""
        return (self.origin.user or self.owner or "").partition("@")[0] or None

    def judged(self, verdict: NotLeak, reason: str, because: str) -> Finding:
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
        fields = list(self)  # `_replace` takes several times as long
        fields[_OUTCOME] = outcome, reason, detail
        return tuple.__new__(type(self), fields)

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
        origin = self.origin
        names = {
            "owner": self.user,
            "owner_domain": (origin.user or self.owner or "").partition("@")[2],
            **{name: getattr(origin, name) for name in ("group", "job", "schedd", "slot")},
        }
        return {
            "id": self.id,
            "kind": self.kind,
            "host": printable(host),
            "subject": printable(self.subject),
            **{key: printable(name) if name else None for key, name in names.items()},
            "age_seconds": None if self.age_seconds is DOES_NOT_APPLY else self.age_seconds,
            "verdict": self.verdict,
            "reason": printable(self.reason),
            "evidence": printable(self.evidence),
            "cost": self.cost.as_result(),
            "outcome": self.outcome,
            "outcome_reason": self.outcome_reason,
            "outcome_detail": printable(self.outcome_detail),
            "held_by": self.held_by,
            "prevention": printable(self.prevention),
            "details": all_printable(dict(self.details)),
        }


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
