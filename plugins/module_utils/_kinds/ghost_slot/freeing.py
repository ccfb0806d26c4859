"""Freeing ghost slots: the gentlest step first, all slots of a startd at once, and proof that it worked."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..._core.findings import Finding
from ..._deadlines import wait_for
from ..._errors import NoAnswerError
from ..._host import processes
from ..._host.classads import Ad, text
from ..._host.processes import Process
from ..._host.startd import Startd
from ..shared.claims import Claim, claims_in

SIGNAL_SECONDS = 10
POLL_SECONDS = 0.5
STILL_CLAIMED = "still_claimed"


@dataclass
class IdleClaim:
    """What a ghost leaves when a signal has ended its starter."""

    claim: Claim
    is_vacated: bool = False
    refusal: str = ""

    def is_in(self, slots: Sequence[Ad]) -> bool:
        """Once the claim has another job, it is no longer ours."""
        return bool(self.claim.claim_id) and any(
            (text(ad, "Name"), text(ad, "PublicClaimId")) == (self.claim.slot, self.claim.claim_id)
            and not text(ad, "GlobalJobId")
            for ad in slots
        )


def release(startd: Startd, claims: Sequence[IdleClaim]) -> list[IdleClaim]:
    """Vacates those that are idle, and returns those that are not known to have gone."""
    staying = list(claims)

    def are_gone() -> bool:
        slots = startd.slots()
        staying[:] = [one for one in staying if one.is_in(slots)]
        return not staying

    try:
        if staying and not are_gone():
            for one in staying:
                try:
                    if one.is_in(startd.slots()):  # the command carries only a name
                        startd.vacate(one.claim.slot)
                        one.is_vacated = True
                except NoAnswerError as error:
                    one.refusal = f"{error}."
            wait_for(are_gone, SIGNAL_SECONDS, POLL_SECONDS)
    except NoAnswerError as error:
        for one in staying:
            one.refusal = f"{error}."
    return staying


@dataclass
class Ghost:
    finding: Finding
    claim: Claim
    starter: Process | None
    startd: str = ""  # its address
    step: str = ""  # the last one taken
    refusal: str = ""

    def has_job(self, slots: Sequence[Ad]) -> bool:
        return any(claim.run == self.claim.run for claim in claims_in(slots))

    def has_starter(self) -> bool:
        return self.starter is not None and processes.current(self.starter) is not None


class Freeing:
    def __init__(self, startd: Startd, vacate_seconds: float) -> None:
        self._startd = startd
        self._vacate_seconds = vacate_seconds

    def free(self, ghosts: Sequence[Ghost]) -> Iterator[Finding]:
        present = []
        for ghost in ghosts:
            try:
                # The command carries only a name, which a new job can take within a second.
                if ghost.has_job(self._startd.slots()):
                    self._vacate(ghost)
                    present.append(ghost)
                else:
                    yield ghost.finding.gone()
            except NoAnswerError as error:
                yield ghost.finding.unanswered(error)
        self._wait([ghost for ghost in present if not ghost.refusal], self._vacate_seconds)
        # SIGQUIT gets the time that the startd would give, since an exit hook may run in it.
        for number, seconds in (signal.SIGQUIT, self._vacate_seconds), (signal.SIGKILL, SIGNAL_SECONDS):
            self._wait([ghost for ghost in present if self._signal(ghost, number)], seconds)
        release(self._startd, [IdleClaim(ghost.claim) for ghost in present])
        yield from self._outcomes(present)

    def _vacate(self, ghost: Ghost) -> None:
        try:
            self._startd.vacate(ghost.claim.slot)
            ghost.step = ghost.step or "vacated"
        except NoAnswerError as error:
            ghost.refusal = str(error)

    def _signal(self, ghost: Ghost, number: signal.Signals) -> bool:
        """Only while the startd still has that job there, which shows that the starter was rightly matched."""
        starter = processes.current(ghost.starter) if ghost.starter else None
        if starter is None or (starter.is_stopped and number != signal.SIGKILL):
            return False
        with suppress(NoAnswerError, PermissionError):
            if ghost.has_job(self._startd.slots()):
                processes.send(starter, number)
                ghost.step = "starter_killed" if number == signal.SIGKILL else "starter_ended"
                return True
        return False

    def _wait(self, ghosts: Sequence[Ghost], seconds: float) -> None:
        if ghosts:
            wait_for(lambda: self._are_free(ghosts), seconds, POLL_SECONDS)

    def _are_free(self, ghosts: Sequence[Ghost]) -> bool:
        if any(ghost.has_starter() for ghost in ghosts):
            return False
        try:
            slots = self._startd.slots()
        except NoAnswerError:
            return False
        return not any(ghost.has_job(slots) for ghost in ghosts)

    def _outcomes(self, ghosts: Sequence[Ghost]) -> list[Finding]:
        try:
            slots = self._startd.slots()
        except NoAnswerError as error:
            detail = f"The startd stopped answering: {error}."
            return [ghost.finding.ended("failed", "not_confirmed", detail) for ghost in ghosts]
        return [_outcome(ghost, slots) for ghost in ghosts]


def _outcome(ghost: Ghost, slots: Sequence[Ad]) -> Finding:
    refusal = f" {ghost.refusal}." if ghost.refusal else ""
    if ghost.has_starter() and ghost.step == "starter_killed":
        advice = "Its starter survived SIGKILL. Repair the mount that it hangs on, or end its tracer."
        return ghost.finding.judged("advice", "unkillable_starter", advice)
    if ghost.has_starter() or ghost.has_job(slots):
        return ghost.finding.ended("failed", "still_there", f"The slot still has the job.{refusal}")
    if IdleClaim(ghost.claim).is_in(slots):
        detail = f"The job is gone, but the slot stays claimed until the lease ends.{refusal}"
        advice = "Vacating needs the startd's ALLOW_ADMINISTRATOR."
        return ghost.finding.ended("failed", STILL_CLAIMED, f"{detail} {advice}")._replace(holds=())
    return ghost.finding.ended("cleared", ghost.step) if ghost.step else ghost.finding.gone()
