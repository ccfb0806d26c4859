"""Counting the ghosts on nodes that a run leaves out, for the pool's budget. Nothing is cleared on this word."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._errors import NoAnswerError
from ..._host.classads import Ad, number
from ..._host.collector import Collectors
from ..._host.installation import Installation
from ..._host.remote_startds import answering_slots
from ..shared.claims import Claim, Queue, claims_in
from ..shared.queues import HOLDS_A_CLAIM, ask_schedds
from ..shared.slot_ads import nodes_in, startd_of, usual_silence
from . import judge
from .records import Node

USUAL_NODE = Node(vacate_seconds=630)
LAG_SECONDS = 60
MOST_NODES_ASKED = 256  # with suspects on more, the collector's word must do


class Listed(NamedTuple):
    address: str  # of its startd
    ad: Ad
    claim: Claim


def count(condor: Installation, hosts: Mapping[str, Any]) -> tuple[int, int]:
    """Ghosts and live jobs. In doubt a suspect counts, since that holds back more."""
    collectors = Collectors(condor)
    surveyed = {tuple(startd["identity"]) for host in hosts.values() for startd in host["startds"]}
    ads = collectors.slots(more=("Activity", "EnteredCurrentActivity"))
    now = collectors.latest_update(ads)
    others = nodes_in((ad for ad in ads if startd_of(ad) not in surveyed), now)
    living = [node for node in others if node.silence <= usual_silence(condor.config)]
    listed = [Listed(node.address, ad, claim) for node in living for ad in node.ads for claim in claims_in([ad])]
    queues = ask_schedds(condor, collectors.schedds(), [one.claim for one in listed], lambda __: HOLDS_A_CLAIM)
    min_age = min(host["min_age"] for host in hosts.values())
    old = (one for one in listed if one.claim.age + now - (number(one.ad, "LastHeardFrom") or now) >= min_age)
    suspects = [one for one in old if _is_unbacked(one.claim, queues[one.claim.schedd])]
    # The collector lags: on a busy pool, a fifth of the jobs that it lists have just ended.
    slots = answering_slots(condor, sorted({one.address for one in suspects})[:MOST_NODES_ASKED])
    ghosts = {one.claim.job for one in suspects if _is_still_so(one.claim, one.ad, slots.get(one.address), min_age)}
    return len(ghosts), len(listed) - len(suspects)


def _is_unbacked(claim: Claim, queue: Queue | NoAnswerError) -> bool:
    finding = judge.judge(claim, queue, None, USUAL_NODE)
    return finding is not None and finding.verdict == "leak"


def _is_still_so(claim: Claim, ad: Ad, slots: Sequence[Ad] | None, min_age: float) -> bool:
    if slots is None or any(live.run == claim.run for live in claims_in(slots)):
        return True
    # An ad that is only seconds behind its slot is the collector's lag, whatever the minimum age.
    return any((stale.age_seconds or 0) >= max(min_age, LAG_SECONDS) for stale in judge.stale_ads([ad], slots))
