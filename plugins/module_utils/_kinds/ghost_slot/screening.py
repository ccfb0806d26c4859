"""Ghosts as the collector and the schedds show them, on nodes that nobody has logged in to. This clears nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ..._errors import NoAnswerError
from ..._host.classads import Ad, text
from ..._host.installation import Installation
from ..._host.remote_startds import MOST_ASKED, answering_slots
from ..shared.claims import Claim, claims_in
from ..shared.held_claims import Held, HeldClaims
from ..shared.slot_listing import SlotListing, shared_listing, split_name
from . import judge
from .records import Node

USUAL_NODE = Node(vacate_seconds=630)
LAG_SECONDS = 60


class Screening(NamedTuple):
    suspects: list[Claim]
    healthy: int
    unanswered: dict[str, tuple[NoAnswerError, int]]  # by schedd, with the number of its slots


def screen(
    condor: Installation, listing: SlotListing, claims: HeldClaims, min_age: float, leave_out: Collection[str] = ()
) -> Screening:
    """The listing must be older than the schedds' answers. In doubt a slot stays a suspect."""
    living = {name: one for name, one in listing.startds.items() if one.newest >= listing.silent_since}
    listed = [(name, claim) for name, one in living.items() if name not in leave_out for claim in one.claims.values()]
    answers = claims.of_all({claim.schedd for __, claim in listed} - {""})
    failed = {name: answer for name, answer in answers.items() if isinstance(answer, NoAnswerError)}
    held = {claim for one in answers.values() if isinstance(one, Held) for claim in (*one.running, *one.leaving)}
    doubtful = {
        (claim.slot, name, claim.started)
        for name, claim in listed
        if claim.claim_hash not in held and claim.schedd not in failed and listing.now - claim.started >= min_age
    }
    suspects = _confirmed(condor, listing, doubtful, held, min_age)
    unanswered = Counter(claim.schedd for __, claim in listed if claim.schedd in failed)
    healthy = len(listed) - len(doubtful) - sum(unanswered.values())
    return Screening(suspects, healthy, {name: (failed[name], count) for name, count in unanswered.items()})


def count_elsewhere(condor: Installation, hosts: Mapping[str, Any]) -> tuple[int, int]:
    """For the pool's budget: the ghosts and the live jobs on all nodes but these hosts."""
    surveyed = {startd["name"] for host in hosts.values() for startd in host["startds"]}
    if shared_listing(condor).startds.keys() <= surveyed:
        return 0, 0
    min_age = min(host["min_age"] for host in hosts.values())
    found = screen(condor, SlotListing(condor, with_claims=True), HeldClaims(condor), min_age, surveyed)
    unanswered = sum(count for __, count in found.unanswered.values())
    return len({claim.job for claim in found.suspects}), found.healthy + unanswered


def _confirmed(
    condor: Installation, listing: SlotListing, doubtful: set[tuple[str, str, int]], held: set[int], min_age: float
) -> list[Claim]:
    """The collector lags: on a busy pool, a fifth of the jobs that it lists have just ended."""
    ads = listing.collectors.slots_of({run[1] for run in doubtful}, ("Activity", "EnteredCurrentActivity"))
    still = [
        (claim, ad)
        for ad in ads
        for claim in claims_in([ad])
        if (*split_name(claim.slot), claim.started) in doubtful
        and hash(claim.claim_id) not in held
        and not judge.is_ending(claim, USUAL_NODE)
    ]
    slots = answering_slots(condor, sorted({text(ad, "MyAddress") for __, ad in still})[:MOST_ASKED])
    return [claim for claim, ad in still if _is_still_so(claim, ad, slots.get(text(ad, "MyAddress")), min_age)]


def _is_still_so(claim: Claim, ad: Ad, slots: Sequence[Ad] | None, min_age: float) -> bool:
    if slots is None or any(live.run == claim.run for live in claims_in(slots)):
        return True
    # An ad that is only seconds behind its slot is the collector's lag, whatever the minimum age.
    return any((stale.age_seconds or 0) >= max(min_age, LAG_SECONDS) for stale in judge.stale_ads([ad], slots))
