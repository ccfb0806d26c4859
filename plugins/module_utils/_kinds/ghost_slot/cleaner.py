"""Ghost slots: claims that the owning schedd does not back, and slot ads that the startd denies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._core import options
from ..._core.cleaner import Cleaner, Due
from ..._core.exclusions import Exclusions
from ..._core.findings import Finding, Look, unchecked
from ..._core.parts import Parts
from ..._core.policy import Budget
from ..._deadlines import wait_for
from ..._errors import NoAnswerError
from ..._host import processes
from ..._host.classads import Ad, number, text
from ..._host.collector import Collectors
from ..._host.installation import Daemon, Installation
from ..._host.releases import release_in
from ..._host.startd import Startd
from ..kind import Kind, PoolCheck
from ..shared.claims import Claim, Queue, claims_in
from ..shared.exit_hooks import DAY, exit_hook_seconds
from ..shared.leftovers.belongings import Belongings
from ..shared.queues import about_these, ask_schedds
from ..shared.slot_ads import SHORTER_LIFETIME
from . import judge, pool_check, screening
from .carried import Carried
from .freeing import Freeing, Ghost
from .records import KIND, Node
from .starters import Starters

VACATE_MARGIN_SECONDS = 10
LONGEST_VACATE_SECONDS = 600
COLLECTOR_SECONDS = 15
CARRIED_SECONDS = 5
COLLECTOR_ADS = "slot ads in the collector"


class StartdCleaner(Cleaner):
    """The ghosts of one startd."""

    _startd: Startd  # the one that the latest look asked

    def __init__(self, condor: Installation, daemon: Daemon, exclusions: Exclusions, carried: Carried) -> None:
        self._carried = carried
        self._condor = condor
        self._daemon = daemon
        self._collectors = Collectors(condor)
        self._machine = daemon.config.text("FULL_HOSTNAME")
        self._hook_seconds = exit_hook_seconds(daemon.config)
        self._killing_seconds = daemon.config.integer("KILLING_TIMEOUT") or 30
        vacate_seconds = (daemon.config.integer("MachineMaxVacateTime") or DAY) + self._killing_seconds
        self._node = Node(vacate_seconds, self._hook_seconds is not None, exclusions.looks_at("command", "path"))

    def look(self, leaked: Mapping[str, str]) -> Look:
        """The slots, then their schedds, then the slots again: a job may have ended while its schedd answered."""
        startd = self._startd = Startd.of(self._condor, self._daemon)
        before = claims_in(startd.slots())
        queues = self._queues(before)
        look = Look()
        try:
            advertised = self._collectors.slots(self._machine)
        except NoAnswerError as error:
            advertised = []
            look.findings.append(unchecked(KIND, self._machine, COLLECTOR_ADS, "no_answer", error))
        starters = Starters(startd.pid(), self._hook_seconds) if before and processes.HAS_PSUTIL else None
        slots = startd.slots()
        look.findings += judge.stale_ads(advertised, slots)
        asked = {claim.run for claim in before}
        claims = claims_in(slots)
        judged = [self._judge(claim, queues[claim.schedd], starters) for claim in claims if claim.run in asked]
        found = [finding for finding in judged if finding]
        look.findings += found
        look.healthy = len(claims) - len(found)
        look.jobs[""] = len(claims) - sum(finding.verdict == "leak" for finding in found)
        return look

    def _queues(self, claims: Sequence[Claim]) -> Mapping[str, Queue | NoAnswerError]:
        try:
            ads = self._collectors.schedds() if claims else []
            own = [claim for claim in claims if claim.schedd not in self._carried.schedds]
            queues = ask_schedds(self._condor, ads, own, about_these)
            # An answer of its own is better, but waiting long for one would let the carried one grow old.
            if carried := [claim for claim in claims if claim.schedd in self._carried.schedds]:
                impatient = self._condor.with_timeout(min(self._condor.timeout, CARRIED_SECONDS))
                queues.update(ask_schedds(impatient, ads, carried, about_these))
            return queues
        except NoAnswerError as error:
            return {claim.schedd: error for claim in claims}

    def _judge(self, claim: Claim, queue: Queue | NoAnswerError, starters: Starters | None) -> Finding | None:
        process = starters.process_of(claim) if starters else None
        starter = starters.describe(process) if starters and process else None
        word = judge.word_on(claim, queue) if isinstance(queue, Queue) else self._carried.word_on(claim, process, queue)
        finding = judge.judge(claim, word, starter, self._node)
        return finding and finding._replace(thing=Ghost(finding, claim, process, self._startd.address))

    def not_found(self, leak: Finding, look: Look) -> Finding:
        unasked = [finding for finding in look.findings if finding.subject == COLLECTOR_ADS]
        if unasked and not isinstance(leak.thing, Ghost):
            return leak.judged("unknown", "no_answer", unasked[0].evidence)
        return leak.changed()

    def _belongings(self, leaks: Sequence[Finding]) -> Belongings:
        starters = [(one, one.thing.starter) for one in leaks if isinstance(one.thing, Ghost) and one.thing.starter]
        return Belongings(self._condor).of_starters(starters, have_their_slots=True)

    def belongings(self, leaks: Sequence[Finding]) -> Mapping[str, Sequence[str]]:
        return self._belongings(leaks).in_words()

    def act(self, due: Due) -> Iterator[Finding]:
        # Noted before the last look, so that a slow Docker or LVM does not make that look old.
        belongings = self._belongings(due.before_last_look)
        leaks = list(due)
        startd = self._startd
        ghosts = [replace(leak.thing, finding=leak) for leak in leaks if isinstance(leak.thing, Ghost)]
        ads = [leak for leak in leaks if not isinstance(leak.thing, Ghost)]
        yield from self._invalidate(startd, ads)
        patience = min(self._killing_seconds, LONGEST_VACATE_SECONDS) + VACATE_MARGIN_SECONDS
        yield from self._confirm_in_collector(
            startd, list(belongings.cleared_with(Freeing(startd, patience).free(ghosts), due))
        )

    def _invalidate(self, startd: Startd, leaks: Sequence[Finding]) -> Iterator[Finding]:
        sent = []
        for leak in leaks:
            try:
                if self._invalidate_if_denied(startd, leak.thing):
                    sent.append(leak.ended("cleared", "ad_removed"))
                else:
                    yield leak.changed()
            except NoAnswerError as error:
                yield leak.ended("failed", "refused", f"{error}.")
        yield from self._confirm_in_collector(startd, sent)

    def _invalidate_if_denied(self, startd: Startd, ad: Ad) -> bool:
        is_denied = bool(judge.stale_ads([ad], startd.slots()))
        if is_denied:
            self._collectors.invalidate_slot(text(ad, "Name"), text(ad, "MyAddress"))
        return is_denied

    def _confirm_in_collector(self, startd: Startd, ended: Sequence[Finding]) -> list[Finding]:
        """A slot that the collector still shows is still charged to its user."""
        freed = [finding for finding in ended if finding.outcome == "cleared"]
        shown: dict[str, Ad] = {}

        def collector_agrees() -> bool:
            ads = {_run_in(ad): ad for ad in self._collectors.slots(self._machine)}
            keys = {one.id: _run_of(one) for one in freed}
            shown.clear()
            shown.update({name: ads[key] for name, key in keys.items() if key in ads})
            return not shown

        with suppress(NoAnswerError):  # a collector that is down charges nobody, and starts afresh
            if freed and not wait_for(collector_agrees, COLLECTOR_SECONDS):
                for ad in list(shown.values()):  # the startd's own notice was lost
                    self._invalidate_if_denied(startd, ad)
                wait_for(collector_agrees, COLLECTOR_SECONDS)
        detail = "The startd no longer has it, but the collector still lists it."
        return [one.ended("failed", "still_advertised", detail) if one.id in shown else one for one in ended]


def _run_in(ad: Ad) -> tuple[str, str, int]:
    """With the start time: a job that is idle again may be back on a slot of the same name within seconds."""
    return text(ad, "Name"), text(ad, "GlobalJobId"), number(ad, "JobStart") or 0


def _run_of(leak: Finding) -> tuple[str, str, int]:
    if isinstance(leak.thing, Ghost):
        return leak.thing.claim.run
    return _run_in(leak.thing)


def cleaner(condor: Installation, settings: Mapping[str, Any]) -> Parts:
    exclusions, carried = settings["exclude"], settings.get("carried") or Carried()
    startds = {one.name.lower(): StartdCleaner(condor, one, exclusions, carried) for one in condor.daemons("STARTD")}
    return Parts(KIND, condor.machine, startds, settings["deadline"])


def prevention(condor: Installation, reason: str) -> str:
    if reason == "stale_ad":
        if condor.config.flag("UPDATE_COLLECTOR_WITH_TCP") is False:
            return "UPDATE_COLLECTOR_WITH_TCP = True keeps the message that withdraws a slot from being lost."
        return SHORTER_LIFETIME
    if reason not in ("job_gone", "claim_disowned"):
        return ""
    lease = (
        "A shorter job lease (JOB_DEFAULT_LEASE_DURATION on the access point, or job_lease_duration) ends such a "
        "claim sooner, but also gives jobs less time to outlast an outage."
    )
    upgrade = " From HTCondor 25.14 on, the startd also ends a starter that hangs before its first keep-alive."
    return lease + (upgrade if release_in(condor.version) < (25, 14) else "")


GHOST_SLOT = Kind(
    name=KIND,
    title="ghost slots",
    daemons=("STARTD",),
    options=options.limits(min_age="10m", budget_count=10, budget_percent=50),
    pool_budget=Budget(50, 10),
    prevention=prevention,
    cleaner=cleaner,
    clearing="by_default",
    pool_check=PoolCheck(pool_check.describe, pool_check.settle, screening.count_elsewhere),
    min_age_about="How long the job must have been on its slot. For a stale ad, how long ago the startd wrote it.",
)
