"""Stranded starters: after the procd or the startd died, a starter and its job run on outside any slot."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core import options
from ..._core.cleaner import Cleaner, Due
from ..._core.findings import DOES_NOT_APPLY, Cost, Finding, Look, Origin, Traits, stable_id, unchecked
from ..._core.policy import Budget
from ..._deadlines import wait_for
from ..._errors import NoAnswerError
from ..._host import accounts, processes
from ..._host.accounts import require_root
from ..._host.classads import text
from ..._host.installation import Installation
from ..._host.processes import ProcessTable
from ..._host.starters import STARTER
from ..kind import Kind
from ..shared import origins
from ..shared.exit_hooks import exit_hook_seconds, runs_exit_hook
from ..shared.leftovers.belongings import Belongings
from ..shared.site import Site, site_of, spellings_of, startd_names
from . import observer
from .judge import KIND, Answer, Stranded, judge

KILL_SECONDS = 10


class StrandedStarters(Cleaner):
    def __init__(self, condor: Installation, settings: Mapping[str, Any]) -> None:
        self._condor = condor
        self._grace: float = settings["grace"]
        self._exclusions = settings["exclude"]

    def look(self, leaked: Mapping[str, str]) -> Look:
        if not processes.HAS_PSUTIL:
            return Look([unchecked(KIND, self._condor.machine, "starters", "no_psutil", processes.NO_PSUTIL)])
        table = ProcessTable()
        total = sum(process.name == STARTER for process in table.by_pid.values())
        findings = []
        if lost := observer.without_daemon(table):
            require_root()
            site = site_of(self._condor)
            hook_seconds = exit_hook_seconds(self._condor.config_of("STARTER"))
            starters = [
                one._replace(runs_exit_hook=runs_exit_hook(process, table, hook_seconds))
                for process in lost
                if (one := observer.stranded(process, site))
            ]
            answers = {client: self._ask(client) for client in {starter.client for starter in starters}}
            findings = [self._finding(one, answers[one.client], table, site) for one in starters]
        return Look(findings, total - len(findings), {"": total - len(findings)})

    def _finding(
        self, starter: Stranded, answers: Sequence[Answer] | NoAnswerError, table: ProcessTable, site: Site
    ) -> Finding:
        slots = [f"{starter.slot}@{name}" for name in startd_names(self._condor)] if starter.slot else []
        finding = _finding(starter, answers, table, site, slots)
        if finding.verdict == "leak" and self._exclusions.looks_at("slot") and not slots:
            return finding.judged("unknown", "no_slot", "It names no slot, so exclusions by slot cannot be checked.")
        return finding

    def _ask(self, client: str | None) -> Sequence[Answer] | NoAnswerError:
        try:
            return observer.ask(self._condor, client) if client else []
        except NoAnswerError as error:
            return error

    def not_found(self, leak: Finding, look: Look) -> Finding:
        return leak.changed() if processes.is_running(leak.thing) else leak.gone()

    def _belongings(self, leaks: Sequence[Finding]) -> Belongings:
        return Belongings(self._condor).of_starters([(one, one.thing) for one in leaks], have_their_slots=False)

    def belongings(self, leaks: Sequence[Finding]) -> Mapping[str, Sequence[str]]:
        return self._belongings(leaks).in_words()

    def act(self, due: Due) -> Iterator[Finding]:
        # Noted before the last look, so that a slow Docker or LVM does not make that look old.
        belongings = self._belongings(due.before_last_look)
        return belongings.cleared_with(self._end(list(due)), due)

    def _end(self, due: Sequence[Finding]) -> Iterator[Finding]:
        table = ProcessTable()
        families = {leak.id: table.families([leak.thing]) for leak in due}
        # A starter that is allowed to tidy up kills what is in its slot's cgroup, and a new job may have that slot.
        processes.send_to_all([leak.thing for leak in due], signal.SIGKILL)

        def follow(number: signal.Signals | None) -> bool:
            table.refresh()
            for name, members in families.items():
                families[name] = table.families(filter(processes.is_running, members))
            left = [member for members in families.values() for member in members]
            if number:
                processes.send_to_all(left, number)
            return not left

        follow(signal.SIGTERM)
        if not wait_for(lambda: follow(None), self._grace, 0.1):
            wait_for(lambda: follow(signal.SIGKILL), KILL_SECONDS, 0.02)
        for leak in due:
            if left := [member.pid for member in families[leak.id] if processes.is_running(member)]:
                yield leak.ended("failed", "still_there", f"Pid {left[0]} is left after SIGKILL.")
            else:
                yield leak.ended("cleared", "killed")


def _finding(
    starter: Stranded, answers: Sequence[Answer] | NoAnswerError, table: ProcessTable, site: Site, slots: Sequence[str]
) -> Finding:
    ruling, process = judge(starter, answers), starter.process
    members = sorted(table.families([process]), key=lambda member: member.start)
    users = (uid for uid in map(processes.real_uid, members) if uid is not None and uid not in site.daemon_uids)
    # The processes may run as nobody, or under a slot's account.
    owner = text(ruling.job, "Owner") if ruling.job and ruling.verdict == "leak" else ""
    origin = origins.of_job(ruling.job, text(ruling.job, "GlobalJobId").partition("#")[0]) if ruling.job else Origin()
    return Finding(
        id=stable_id(KIND, processes.boot_id(), process.identity),
        kind=KIND,
        subject=f"pid {process.pid}",
        verdict=ruling.verdict,
        reason=ruling.reason,
        evidence=f"The starter of {starter.sandbox} has lost its daemon and runs outside any slot. {ruling.words}",
        owner=owner or next(map(accounts.name_of, users), "") or DOES_NOT_APPLY,  # no job is left below it
        origin=(origin if owner else Origin())._replace(slot=slots[0] if len(slots) == 1 else ""),
        age_seconds=int(starter.age),
        cost=Cost(*processes.usage(members)),
        details={
            "pids": [member.pid for member in members[: processes.MOST_PIDS]],
            "sandbox": starter.sandbox,
            "slot": starter.slot,
            "access_point": starter.client,
            "global_job_id": text(ruling.job, "GlobalJobId") if ruling.job else None,
        },
        traits=Traits(
            slots=tuple(slots),
            commands=tuple(map(processes.command, members)),
            paths=spellings_of(starter.sandbox, site),
        ),
        job=process.identity,
        before_queue=ruling.before_queue,
        holds=tuple(member.identity for member in members),
        thing=process,
    )


STRANDED_STARTER = Kind(
    name=KIND,
    title="stranded starters",
    daemons=("STARTD", "SCHEDD"),
    # One dead procd strands every starter of its host, so the pool's budget is the one that tells.
    options={
        **options.limits(min_age="10m", budget_count=256, budget_percent=50),
        "grace": options.duration("10s").described(
            "The time between SIGTERM and SIGKILL for a stranded starter's job."
        ),
    },
    pool_budget=Budget(500, 10),
    cleaner=StrandedStarters,
    clearing="when_named",
    min_age_about="How long a stranded starter must have been running.",
    budget_counts="stranded starters",
)
