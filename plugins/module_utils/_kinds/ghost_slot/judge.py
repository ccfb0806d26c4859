"""Is this claim a ghost? Pure functions over what the daemons said."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.findings import DOES_NOT_APPLY, Finding, Traits, Verdict, stable_id
from ..._core.text import counted, span
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..shared import origins
from ..shared.claims import LEAVING, STATUS_NAMES, Claim, Denial, Queue, denial_of, is_backed, time_in_status
from ..shared.slot_ads import charge_for, startd_of, submitter_of
from .records import KIND, Node, Starter, Word


def word_on(claim: Claim, queue: Queue) -> Word:
    if not is_backed(claim, queue):
        return Word(denial_of(claim, queue))
    job = queue.jobs.get(claim.job, {})
    if number(job, "JobStatus") in LEAVING:
        return Word(None, STATUS_NAMES[job["JobStatus"]], time_in_status(job, queue.identity))
    return Word(None)


def is_ending(claim: Claim, node: Node) -> bool:
    """A graceful vacate may be allowed any time, and the startd's own timer ends it."""
    is_on_its_way = claim.state == "Preempting" or claim.activity == "Cleaning"
    return claim.activity == "Vacating" or (is_on_its_way and claim.activity_age <= node.vacate_seconds)


def judge(claim: Claim, word: Word | NoAnswerError, starter: Starter | None, node: Node) -> Finding | None:
    """None for a plainly healthy slot."""
    if isinstance(word, NoAnswerError):
        return unanswered(claim, word)
    if starter and starter.process.is_dead:
        advice = "Repair the mount that it hangs on, or end its tracer. Restarting the startd would evict every job."
        words = f"Its starter, pid {starter.process.pid}, is dead but cannot be reaped. {advice}"
        return _finding(claim, starter, "advice", "unkillable_starter", words)
    if word.denial is None:
        return _judge_backed(claim, word, starter, node)
    carried = f" It was asked from {word.asked_from}, since this host got no answer." if word.asked_from else ""
    return _judge_unbacked(claim, word.denial._replace(words=word.denial.words + carried), starter, node)


def unanswered(claim: Claim, error: NoAnswerError) -> Finding:
    return _finding(claim, None, "unknown", "no_answer", f"The schedd {claim.schedd} could not be asked: {error}.")


def unanswered_schedd(schedd: str, error: NoAnswerError, slots: int) -> Finding:
    """One finding for all of its slots, with the same id on every host."""
    evidence = f"The schedd {schedd} could not be asked, so its slots were not checked: {error}."
    details = {"schedd": schedd, "slots": slots}
    return Finding(
        stable_id(KIND, schedd), KIND, f"slots of {schedd}", "unknown", "no_answer", evidence, details=details
    )


def _judge_backed(claim: Claim, word: Word, starter: Starter | None, node: Node) -> Finding | None:
    if starter and starter.process.is_stopped:
        pid = starter.process.pid
        words = f"The schedd still backs it, but its starter is stopped. `kill -CONT {pid}` lets it go on."
        return _finding(claim, starter, "advice", "stopped_starter", words)
    if word.leaving and word.waited > node.vacate_seconds:
        words = (
            f"The job has been {word.leaving} for {span(word.waited)} and still holds the claim; "
            f"vacating takes at most {span(node.vacate_seconds)}. Read this slot's starter log and the shadow log."
        )
        return _finding(claim, starter, "advice", "overdue_vacate", words)
    return None


def _judge_unbacked(claim: Claim, denial: Denial, starter: Starter | None, node: Node) -> Finding:
    words = denial.words
    if not denial.is_proof:
        return _finding(claim, starter, "unknown", denial.reason, words)
    if not (starter and starter.process.is_stopped):
        if is_ending(claim, node):
            return _finding(claim, starter, "kept", "ending", f"{words} The startd is already ending it.")
        if starter and starter.runs_exit_hook:
            return _finding(claim, starter, "kept", "exit_hook_running", f"{words} Its exit hook is still at work.")
        if node.has_exit_hooks and starter is None:
            doubt = "Its starter cannot be seen, and may be running an exit hook."
            return _finding(claim, starter, "unknown", "starter_not_seen", f"{words} {doubt}")
    if node.has_starter_exclusions and starter is None:
        doubt = "Its starter cannot be seen, so exclusions by command or path cannot be checked."
        return _finding(claim, starter, "unknown", "starter_not_seen", f"{words} {doubt}")
    return _finding(claim, starter, "leak", denial.reason, words)._replace(before_queue=denial.before_queue)


def _finding(claim: Claim, starter: Starter | None, verdict: Verdict, reason: str, words: str) -> Finding:
    charged = f", charged to {claim.accounting_group}" if claim.accounting_group else ""
    held = f"The slot is {claim.state}/{claim.activity} with job {claim.job} on {counted(claim.cpus, 'core')}{charged}."
    return Finding(
        id=stable_id(KIND, *claim.run),
        kind=KIND,
        subject=claim.slot,
        verdict=verdict,
        reason=reason,
        evidence=f"{held} {words}",
        owner=claim.user or DOES_NOT_APPLY,
        origin=origins.of_claim(claim),
        age_seconds=claim.age,
        cost=claim.cost,
        details={
            "global_job_id": claim.job,
            "schedd": claim.schedd,
            "accounting_group": claim.accounting_group or None,
            "submitter": claim.accounting_group or claim.user or None,
            "starter_pid": starter.process.pid if starter else None,
            "sandbox": starter.sandbox if starter else None,
        },
        traits=Traits(
            slots=(claim.slot,),
            commands=starter.commands if starter else (),
            paths=(starter.sandbox,) if starter and starter.sandbox else (),
        ),
        job=claim.job,
        holds=(starter.process.identity,) if starter else (),
    )


def stale_ads(advertised: Sequence[Ad], live: Sequence[Ad]) -> list[Finding]:
    """Ads of this startd for slots that it says it does not have. `live` must be read after `advertised`."""
    names = {text(ad, "Name").lower() for ad in live}
    startds = {startd_of(ad) for ad in live}
    now = number(live[0], "MyCurrentTime") or 0
    return [
        _stale_ad(ad, now) for ad in advertised if startd_of(ad) in startds and text(ad, "Name").lower() not in names
    ]


def _stale_ad(ad: Ad, now: int) -> Finding:
    name, written = text(ad, "Name"), number(ad, "MyCurrentTime") or now
    return Finding(
        id=stable_id(KIND, name, text(ad, "MyAddress"), number(ad, "MyCurrentTime")),
        kind=KIND,
        subject=name,
        verdict="leak",
        reason="stale_ad",
        evidence=f"The collector lists this slot as {text(ad, 'State')}, but the running startd has no such slot.",
        owner=text(ad, "RemoteUser") or DOES_NOT_APPLY,  # a slot that nobody had claimed
        origin=origins.of_slot(ad),
        age_seconds=max(0, now - written),
        cost=charge_for(ad),
        details={
            "global_job_id": text(ad, "GlobalJobId") or None,
            "accounting_group": text(ad, "AccountingGroup") or None,
            "submitter": submitter_of(ad) or None,
        },
        traits=Traits(slots=(name,), commands=(), paths=()),
        job=text(ad, "GlobalJobId") or DOES_NOT_APPLY,  # an ad without a job counts against no budget
        thing=ad,
    )
