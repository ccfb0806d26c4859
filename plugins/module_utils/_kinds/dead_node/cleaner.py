"""Ads of dead nodes, which go on counting against users' priority and group quota."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..._core import options
from ..._core.cleaner import Cleaner, Due
from ..._core.findings import Finding, Look, unchecked
from ..._core.text import counted
from ..._deadlines import wait_for
from ..._errors import NoAnswerError
from ..._host.classads import text
from ..._host.collector import Collectors
from ..._host.installation import Installation
from ..._host.remote_startds import MOST_ASKED, answering_slots
from ..kind import Kind, PoolCheck
from ..shared.claims import claims_in
from ..shared.queues import about_these, ask_schedds
from ..shared.slot_ads import SHORTER_LIFETIME, Node, nodes_in
from ..shared.slot_listing import SlotListing, shared_listing
from .judge import KIND, id_of, judge

COLLECTOR_SECONDS = 15


def silent_nodes(listing: SlotListing) -> tuple[list[Node], Look]:
    """The silent nodes, the longest first, and a look at the others."""
    with_old_ads = [name for name, startd in listing.startds.items() if startd.oldest < listing.silent_since]
    nodes = nodes_in(listing.collectors.slots_of(with_old_ads), listing.now)
    silent = [node for node in nodes if node.silence > listing.now - listing.silent_since]
    alive = sum(startd.newest >= listing.silent_since for startd in listing.startds.values())
    return sorted(silent, key=lambda node: (-node.silence, node.name)), Look([], alive, {"the pool": alive})


class DeadNodes(Cleaner):
    def __init__(self, condor: Installation, settings: Mapping[str, Any]) -> None:
        self._condor = condor
        self._collectors = Collectors(condor)

    def look(self, leaked: Mapping[str, str]) -> Look:
        silent, look = silent_nodes(SlotListing(self._condor))
        silent, unasked = silent[:MOST_ASKED], silent[MOST_ASKED:]
        answers = answering_slots(self._condor, [node.address for node in silent])
        claims = [claim for node in silent if node.address not in answers for claim in claims_in(node.ads)]
        queues = ask_schedds(self._condor, self._collectors.schedds(), claims, about_these) if claims else {}
        look.findings = [finding for node in silent for finding in judge(node, node.address in answers, queues)]
        if unasked:
            # For the budget, those that were asked stand for all silent nodes.
            look.jobs = {
                scope: alive * len(silent) // (len(silent) + len(unasked)) for scope, alive in look.jobs.items()
            }
            why = f"{counted(len(unasked), 'more node')} fell silent; a run asks the {MOST_ASKED} that did so first"
            look.findings.append(unchecked(KIND, "", "further silent nodes", "no_answer", why))
        return look

    def act(self, due: Due) -> Iterator[Finding]:
        sent = []
        for leak in list(due):  # one last look for all, since each look waits for the dead nodes to answer
            try:
                self._collectors.invalidate_slot(leak.subject, text(leak.thing, "MyAddress"))
                sent.append(leak)
            except NoAnswerError as error:
                yield leak.ended("failed", "refused", f"{error}.")
        yield from self._confirmed(sent)

    def _confirmed(self, sent: Sequence[Finding]) -> Iterator[Finding]:
        listed, startds = {leak.id for leak in sent}, {leak.details["node"] for leak in sent}

        def are_gone() -> bool:
            listed.intersection_update(map(id_of, self._collectors.slots_of(startds)))
            return not listed

        with suppress(NoAnswerError):
            wait_for(lambda: not sent or are_gone(), COLLECTOR_SECONDS, 1)
        detail = "The collector still lists it. Removing an ad needs ADVERTISE_STARTD access from this host."
        for leak in sent:
            yield (
                leak.ended("failed", "still_advertised", detail)
                if leak.id in listed
                else leak.ended("cleared", "ad_removed")
            )


def _settle(condor: Installation, hosts: Mapping[str, Any]) -> dict[str, Look | None]:
    silent, look = silent_nodes(shared_listing(condor))
    return dict.fromkeys(hosts, None if silent else look)


def prevention(condor: Installation, reason: str) -> str:
    return SHORTER_LIFETIME


DEAD_NODE = Kind(
    name=KIND,
    title="ads of dead nodes",
    daemons=(),
    options=options.limits(min_age="20m", budget_count=10, budget_percent=10),
    prevention=prevention,
    cleaner=DeadNodes,
    clearing="when_named",
    pool_check=PoolCheck(None, _settle),
    min_age_about="How long the collector must not have heard from a node.",
    budget_counts="dead nodes",
    budget_share_of="the pool's nodes",
)
