"""The five steps of every cleaner: observe, judge, look again, act, confirm. No kind of leak is known here."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Callable

from .._deadlines import WORK, checkpoint, pause, uninterrupted, within
from .._errors import CancelledError, NoAnswerError
from .batches import LINES_OF_THEIR_OWN, records_of
from .cleaner import UNMEASURED, Cleaner, clear
from .findings import AS_ITS_HOLDER, BELONGINGS, Finding, Look, Outcome, unchecked
from .journal import Journal
from .policy import Policy

JOURNAL_INTERVAL = 1.0
NEVER_CLEARED = "Leaks of this kind are only reported."


@dataclass(frozen=True)
class SweptKind:
    name: str
    make_cleaner: Callable[[], Cleaner]
    policy: Policy
    may_clear: bool = False

    @cached_property
    def cleaner(self) -> Cleaner:
        """Made during the first look, under its deadline: even reading the configuration can hang."""
        return self.make_cleaner()


@dataclass(frozen=True)
class Sweep:
    kinds: Sequence[SweptKind]  # a kind comes after those whose leaks can hold its own
    host: str
    deadline: float  # for one step of one kind

    def prove(self, confirm_delay: float, seen_before: frozenset[str] | None = None) -> dict[str, Look]:
        """Two looks, some time apart. `seen_before` has the suspects of an earlier look, which then is the first."""
        looks = self._look(self.kinds)
        if seen_before is None:
            seen_before = suspect_ids(looks)
            if seen_before:
                pause(confirm_delay)
                suspected = [kind for kind in self.kinds if suspect_ids({kind.name: looks[kind.name]})]
                looks.update(self._look(suspected))
        renamed: dict[str, str] = {}
        for kind in self.kinds:
            look = looks[kind.name]
            look.findings = [_confirmed(finding, seen_before, renamed) for finding in look.findings]
            if not kind.may_clear:
                self.hold_back_all(looks, [kind.name], "never_cleared", NEVER_CLEARED)
            look.findings = kind.policy.hold_back(look)
            look.findings = _after_holders(look.findings, looks, "none")
        return looks

    def mark_would_clear(self, looks: dict[str, Look], names: Sequence[str], along: Sequence[str] = ()) -> None:
        """Check mode: marks what `clear` would act on."""
        for kind, findings, due in self._due(looks, names, along, "would_clear"):
            going = {finding.id for finding in due}
            looks[kind.name].findings = [one.ended("would_clear") if one.id in going else one for one in findings]

    def hold_back_all(self, looks: dict[str, Look], names: Sequence[str], reason: str, detail: str) -> None:
        """Says why nothing of these kinds can be cleared."""
        for look in (look for name, look in looks.items() if name in names):
            look.findings = [one.ended("held_back", reason, detail) if one.is_due else one for one in look.findings]

    def clear(self, looks: dict[str, Look], names: Sequence[str], journal: Journal, along: Sequence[str] = ()) -> None:
        """Of the kinds in `along`, only what holds a leak of the named kinds is cleared."""
        for kind, findings, due in self._due(looks, names, along, "cleared"):
            ended = self._act(kind, due, journal) if due else {}
            looks[kind.name].findings = [ended.get(finding.id, finding) for finding in findings]

    def _due(
        self, looks: Mapping[str, Look], names: Sequence[str], along: Sequence[str], ready: Outcome
    ) -> Iterator[tuple[SweptKind, list[Finding], list[Finding]]]:
        """Each kind in its turn, with its findings, and those of them to act on."""
        named = (one for name, look in looks.items() if along and name in names for one in look.findings)
        holders = {holder for one in named if one.is_due for holder in one.holders}
        for kind in (kind for kind in self.kinds if kind.name in (*names, *along)):
            findings = _after_holders(looks[kind.name].findings, looks, ready)
            due = [one for one in findings if one.is_due]
            if kind.name not in names:
                due = [one for one in due if one.id in holders]
            yield kind, findings, due

    def measure(self, looks: dict[str, Look]) -> None:
        """Adds the costs that the looks left open, and that clearing has not told."""
        for kind in self.kinds:
            look = looks[kind.name]
            if left := [finding for finding in look.findings if finding.cost is UNMEASURED]:
                try:
                    measured = within(self.deadline, "measuring", partial(kind.cleaner.measure, left))
                except Exception as error:  # even if the run is cancelled, it must still tell what it did
                    measured = [without_cost(finding, error) for finding in left]
                by_id = {finding.id: finding for finding in measured}
                look.findings = [by_id.get(finding.id, finding) for finding in look.findings]

    def list_belongings(self, looks: dict[str, Look]) -> None:
        """So that a plan and check mode show all that a clearing takes."""
        for kind in self.kinds:
            look = looks[kind.name]
            if left := [one for one in look.findings if one.verdict == "leak" and one.outcome != "cleared"]:
                with suppress(Exception):  # even if the run is cancelled, it must still tell what it did
                    if listed := within(self.deadline, "looking", partial(_belongings, kind.cleaner, left)):
                        look.findings = [_with_belongings(one, listed.get(one.id)) for one in look.findings]

    def _look(self, kinds: Sequence[SweptKind]) -> dict[str, Look]:
        looks: dict[str, Look] = {}
        leaked: dict[str, str] = {}
        for kind in kinds:
            look = self._look_at(kind, leaked)
            look.findings = [kind.policy.screen(finding) for finding in _with_holders_origin(look.findings, looks)]
            leaked.update({held: leak.id for leak in look.findings if leak.verdict == "leak" for held in leak.holds})
            looks[kind.name] = look
        return looks

    def _look_at(self, kind: SweptKind, leaked: Mapping[str, str]) -> Look:
        try:
            return within(self.deadline, "looking", lambda: kind.cleaner.look(leaked))
        except CancelledError:
            raise
        except Exception as error:  # whatever goes wrong with one kind, the others are still checked
            return Look([unchecked(kind.name, self.host, self.host, reason_for(error), error)])

    def _write(self, journal: Journal, event: str, findings: Sequence[Finding]) -> None:
        with uninterrupted():
            journal.write(event, (finding.as_result(self.host) for finding in findings))

    def _act(self, kind: SweptKind, due: Sequence[Finding], journal: Journal) -> dict[str, Finding]:
        ended: list[Finding] = []
        journalled = 0
        actions_before = WORK.actions
        is_acting = is_over = False
        records = partial(records_of, host=self.host, in_batches=len(due) > LINES_OF_THEIR_OWN)

        def record() -> None:
            nonlocal journalled
            fresh = ended[journalled:]
            with uninterrupted():
                journal.write("outcome", records(fresh))
            journalled += len(fresh)

        def act() -> None:
            nonlocal is_acting
            journal.write("intent", records(due))
            last_record = time.monotonic()
            checkpoint()
            is_acting = True
            try:
                for finding in clear(
                    kind.cleaner, due, kind.policy.exclusions, ended.append, partial(self._write, journal)
                ):
                    if is_over:
                        return
                    ended.append(finding)
                    if time.monotonic() - last_record > JOURNAL_INTERVAL:
                        record()
                        last_record = time.monotonic()
                    checkpoint()
            finally:
                is_acting = False

        reason, detail = "interrupted", "The cleaner gave no outcome."
        try:
            within(self.deadline, "clearing", act, winding_up=self.deadline)  # the item in hand is finished
        except Exception as error:
            is_over, ended = True, list(ended)  # a thread that was left behind may still add to the old list
            if not isinstance(error, CancelledError):
                detail = f"Clearing stopped before this was confirmed: {error}."
            elif is_acting or WORK.actions != actions_before:  # signals and commands go to many before any is confirmed
                detail = f"{error}, before this was confirmed."
            else:
                reason, detail = "not_attempted", f"{error}. Nothing was done to this."
        detail += " The next run goes on from here."
        done = {finding.id for finding in ended}
        ended += [leak.ended("failed", reason, detail) for leak in due if leak.id not in done]
        try:
            record()
        except OSError as error:
            note = f" The outcome is missing from the journal: {error}."
            ended[journalled:] = [one._replace(outcome_detail=one.outcome_detail + note) for one in ended[journalled:]]
        return {finding.id: finding for finding in ended}


def reason_for(error: Exception) -> str:
    """The reason code of a look that failed."""
    if isinstance(error, PermissionError):
        return "needs_root"
    return "no_answer" if isinstance(error, (NoAnswerError, OSError)) else "internal_error"


def without_cost(finding: Finding, error: Exception) -> Finding:
    return finding._replace(evidence=f"{finding.evidence} Its size is not known: {error}.")


def _belongings(cleaner: Cleaner, leaks: Sequence[Finding]) -> dict[str, Sequence[str]]:
    return {name: things for part, own in cleaner.by_part(leaks) for name, things in part.belongings(own).items()}


def _with_belongings(leak: Finding, things: Sequence[str] | None) -> Finding:
    if not things:
        return leak
    words = f"With it go its {' and its '.join(things)}."
    return leak._replace(evidence=f"{leak.evidence} {words}", details={**leak.details, BELONGINGS: list(things)})


def suspect_ids(looks: Mapping[str, Look]) -> frozenset[str]:
    suspects = (finding for look in looks.values() for finding in look.findings if finding.is_suspect)
    return frozenset(name for finding in suspects for name in (finding.id, finding.lasting_id) if name)


def _confirmed(finding: Finding, seen_before: frozenset[str], renamed: dict[str, str]) -> Finding:
    """`renamed` gathers the leaks that go by their lasting id, for the later ones that they hold."""
    if renamed and finding.held_by:
        finding = finding.held([renamed.get(holder, holder) for holder in finding.holders])
    if not finding.is_suspect or finding.id in seen_before:
        return finding
    if finding.lasting_id is not None and finding.lasting_id in seen_before:
        renamed[finding.id] = finding.lasting_id
        return finding._replace(id=finding.lasting_id)
    return finding.judged("kept", "seen_once", "Only one of the two looks showed this, so it waits for the next run.")


def _with_holders_origin(findings: list[Finding], earlier: Mapping[str, Look]) -> list[Finding]:
    if not (wanted := {one.held_by for one in findings if one.held_by and one.origin is AS_ITS_HOLDER}):
        return findings
    origins = {one.id: one.origin for look in earlier.values() for one in look.findings if one.id in wanted}
    return [
        one._replace(origin=origins[one.held_by]) if one.origin is AS_ITS_HOLDER and one.held_by in origins else one
        for one in findings
    ]


def _after_holders(findings: list[Finding], looks: Mapping[str, Look], ready: Outcome) -> list[Finding]:
    """Holds back each leak whose holder is not a leak with the outcome `ready`."""
    if not any(finding.held_by for finding in findings):
        return findings
    everything = (finding for look in looks.values() for finding in look.findings)
    leaks = (finding for finding in everything if finding.verdict == "leak")
    # One that failed may have got far enough to hold nothing any more.
    going = {leak.id for leak in leaks if leak.outcome == ready or (leak.outcome == "failed" and not leak.holds)}
    return [
        finding.ended("held_back", "holder_remains", f"The leak that holds it, {finding.held_by}, must go first.")
        if finding.is_due and finding.held_by and finding.held_by not in going
        else finding
        for finding in findings
    ]
