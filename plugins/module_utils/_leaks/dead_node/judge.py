"""Which ads of a silent node may go? Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..._host.config import Config
from ..._sweep.findings import Cost, Finding, Traits, Verdict, stable_id
from ..._sweep.text import span
from ..ghost_slot import judge as ghost
from ..ghost_slot.judge import is_backed, startd_of
from ..ghost_slot.records import MEBIBYTE, Queue, claims_in

KIND = "dead_node"
MISSED_UPDATES = 2  # a node is not worth a question before it has missed this many


class Node(NamedTuple):
    name: str
    ads: Sequence[Ad]  # the newest first
    silence: int  # seconds since the collector last heard from it

    @property
    def address(self) -> str:
        return text(self.ads[0], "MyAddress")


def usual_silence(config: Config) -> int:
    return MISSED_UPDATES * (config.integer("UPDATE_INTERVAL") or 300)


def nodes_in(ads: Iterable[Ad], now: int) -> list[Node]:
    by_startd: dict[tuple[str, str], list[Ad]] = defaultdict(list)
    for ad in sorted(filter(_is_from_a_startd, ads), key=lambda one: -_heard(one, now)):
        by_startd[startd_of(ad)].append(ad)
    return [Node(name, own, now - _heard(own[0], now)) for (name, __), own in by_startd.items()]


def _is_from_a_startd(ad: Ad) -> bool:
    """Sites publish machine ads of their own with condor_advertise, which gives those the port 0."""
    address = text(ad, "MyAddress")
    has_port = address.startswith("<") and not address.endswith(":0>")
    return has_port and bool(text(ad, "State") and number(ad, "MyCurrentTime"))


def _heard(ad: Ad, now: int) -> int:
    return number(ad, "LastHeardFrom") or now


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
        # What a schedd's denial is worth is the same as for a ghost, but no startd is there to end the claim.
        denial = ghost.judge(claim._replace(state="Claimed", activity="Busy"), queue, None, ghost.Node(0))
        if denial is None or denial.verdict != "leak":
            return _finding(node, ad, "unknown", "denial_unclear", denial.evidence if denial else "")
        leak = _finding(node, ad, "leak", "job_gone", f"The schedd {claim.schedd} no longer has job {claim.job} there.")
        return replace(leak, before_queue=denial.before_queue)
    return _finding(node, ad, "unknown", "no_schedd", "Its job names no schedd to ask.")


def _finding(node: Node, ad: Ad, verdict: Verdict, reason: str, words: str) -> Finding:
    name, state = text(ad, "Name"), text(ad, "State")
    silent = f"The collector lists this slot as {state}, but has not heard from {node.name} for {span(node.silence)}."
    is_charged = state in ("Claimed", "Preempting")
    return Finding(
        id=stable_id(KIND, name, text(ad, "MyAddress"), number(ad, "MyCurrentTime")),
        kind=KIND,
        subject=name,
        verdict=verdict,
        reason=reason,
        evidence=f"{silent} {words}" if reason == "startd_answers" else f"{silent} Its startd does not answer. {words}",
        owner=text(ad, "RemoteUser") or None,
        age_seconds=node.silence,
        cost=Cost(number(ad, "Cpus") or 0, (number(ad, "Memory") or 0) * MEBIBYTE) if is_charged else Cost(),
        details={
            "node": node.name,
            "global_job_id": text(ad, "GlobalJobId") or None,
            "schedd": text(ad, "RemoteScheddName") or None,
            "accounting_group": text(ad, "AccountingGroup") or None,
        },
        traits=Traits(slots=(name,)),
        job=node.name,
        scope="the pool",
        thing=ad,
    )
