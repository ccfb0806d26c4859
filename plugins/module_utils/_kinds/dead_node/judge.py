"""Which ads of a silent node may go? Pure."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.findings import DOES_NOT_APPLY, Finding, Traits, Verdict, stable_id
from ..._core.text import span
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..shared import origins
from ..shared.claims import Queue, claims_in, denial_of, is_backed, schedd_of
from ..shared.slot_ads import Node, charge_for, submitter_of

KIND = "dead_node"


def judge(node: Node, answers: bool, queues: Mapping[str, Queue | NoAnswerError]) -> list[Finding]:
    """`answers` says whether its startd replied to a direct question."""
    if answers:
        words = "But its startd answers. Check UPDATE_INTERVAL there, and its way to the collector."
        return [_finding(node, node.ads[0], "kept", "startd_answers", words)]
    # A slot without a core only holds files for jobs on other slots.
    with_jobs = {id(ad): _judge_job(node, ad, queues) for ad in node.ads if text(ad, "JobId") and number(ad, "Cpus")}
    doubt = next((finding for finding in with_jobs.values() if finding.verdict != "leak"), None)

    def jobless(ad: Ad) -> Finding:
        if doubt:
            return _finding(node, ad, "kept", "node_may_live", f"But its job on {doubt.subject} may still be running.")
        return _finding(node, ad, "leak", "node_silent", "Its ads show no job that a schedd still has there.")

    return [with_jobs.get(id(ad)) or jobless(ad) for ad in node.ads]


def _judge_job(node: Node, ad: Ad, queues: Mapping[str, Queue | NoAnswerError]) -> Finding:
    for claim in claims_in([ad]):
        queue = queues[claim.schedd]
        if isinstance(queue, NoAnswerError):
            return _finding(node, ad, "unknown", "no_answer", f"The schedd {claim.schedd} could not be asked: {queue}.")
        if is_backed(claim, queue):
            words = f"But {claim.schedd} still has job {claim.job} there, so the node may only be cut off."
            return _finding(node, ad, "kept", "job_backed", words)
        denial = denial_of(claim, queue)
        if not denial.is_proof:
            return _finding(node, ad, "unknown", "denial_unclear", denial.words)
        leak = _finding(node, ad, "leak", "job_gone", f"The schedd {claim.schedd} no longer has job {claim.job} there.")
        return leak._replace(before_queue=denial.before_queue)
    return _finding(node, ad, "unknown", "no_schedd", "Its job names no schedd to ask.")


def id_of(ad: Ad) -> str:
    """A node that comes back sends a newer ad, which is another thing."""
    return stable_id(KIND, text(ad, "Name"), text(ad, "MyAddress"), number(ad, "MyCurrentTime"))


def _finding(node: Node, ad: Ad, verdict: Verdict, reason: str, words: str) -> Finding:
    name, state = text(ad, "Name"), text(ad, "State")
    silent = f"The collector lists this slot as {state}, but has not heard from {node.name} for {span(node.silence)}."
    return Finding(
        id=id_of(ad),
        kind=KIND,
        subject=name,
        verdict=verdict,
        reason=reason,
        evidence=f"{silent} {words}" if reason == "startd_answers" else f"{silent} Its startd does not answer. {words}",
        owner=text(ad, "RemoteUser") or DOES_NOT_APPLY,  # a slot that nobody has claimed
        origin=origins.of_slot(ad),
        age_seconds=node.silence,
        cost=charge_for(ad),
        details={
            "node": node.name,
            "global_job_id": text(ad, "GlobalJobId") or None,
            "schedd": schedd_of(ad) or None,
            "accounting_group": text(ad, "AccountingGroup") or None,
            "submitter": submitter_of(ad) or None,
        },
        traits=Traits(slots=(name,), commands=(), paths=()),
        job=node.name,
        scope="the pool",
        thing=ad,
    )
