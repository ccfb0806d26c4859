"""Settling most hosts with one question to each schedd, so that the pool's load does not grow with its nodes.

A host sends checksums of its claims, and not the claims. Where the schedds' differ, its startd is asked.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypedDict

from ..._core.findings import Look
from ..._errors import NoAnswerError
from ..._host import processes, remote_startds
from ..._host.classads import Ad, number, text
from ..._host.installation import Installation
from ..._host.startd import Startd
from ..._host.starters import STARTER
from ..shared.claims import claims_in
from ..shared.held_claims import Held, HeldClaims, checksums
from ..shared.slot_listing import shared_listing, split_name
from . import judge

RECHECK_SECONDS = 5  # a node that the asking host cannot reach soon looks for itself


class Surveyed(TypedDict):
    """One startd, as its host saw it."""

    name: str
    address: str
    time: int  # on its own clock
    slots: str  # their names without the startd's, with spaces between them
    claims: dict[str, tuple[int, dict[str, int]]]  # by schedd: how many, and their checksums


def describe(condor: Installation) -> dict[str, Any]:
    startds = [Startd.of(condor, daemon) for daemon in condor.daemons("STARTD")]
    surveyed = [summary_of(startd.address, startd.slots()) for startd in startds]
    table = processes.ProcessTable().by_pid.values() if processes.HAS_PSUTIL else ()
    is_stuck = any(one.name == STARTER and (one.is_stopped or one.is_dead) for one in table)
    return {"startds": surveyed, "has_stuck_starter": is_stuck}


def summary_of(address: str, slots: Sequence[Ad]) -> Surveyed:
    by_schedd = defaultdict(list)
    for claim in claims_in(slots):
        by_schedd[claim.schedd.lower()].append(claim.claim_id or claim.slot)  # without an id, it matches nothing
    names = [split_name(text(ad, "Name")) for ad in slots]
    return {
        "name": names[0][1],
        "address": address,
        "time": number(slots[0], "MyCurrentTime") or 0,
        "slots": " ".join(slot for slot, __ in names),
        "claims": {schedd: (len(ids), dict(checksums(ids))) for schedd, ids in by_schedd.items()},
    }


def settle(condor: Installation, hosts: Mapping[str, Any]) -> dict[str, Look | None]:
    startds: list[Surveyed] = [startd for host in hosts.values() for startd in host["startds"]]
    held = HeldClaims(condor, with_checksums=True).of(name for startd in startds for name in startd["claims"])
    listed = shared_listing(condor).startds
    impatient = condor.with_timeout(min(condor.timeout, RECHECK_SECONDS))
    unreached: list[str] = []

    def live_slots(startd: Surveyed) -> list[Ad] | None:
        if len(unreached) < remote_startds.MOST_ASKED:  # or a firewall would cost a timeout for each node
            try:
                return Startd(impatient, startd["address"]).slots()
            except NoAnswerError:
                unreached.append(startd["name"])
        return None

    def is_clean(startd: Surveyed) -> bool:
        advertised = listed[startd["name"]].slots if startd["name"] in listed else ()
        unknown_ads = set(advertised) - set(startd["slots"].split())
        if not unknown_ads and _checksums_agree(startd, held):
            return True
        # Jobs end and start while a survey runs. Only what is still so after the answers is a suspect.
        slots = live_slots(startd)
        return slots is not None and not _has_suspect(startd, slots, unknown_ads, held)

    def settle_host(host: Mapping[str, Any]) -> Look | None:
        if host["has_stuck_starter"] or not all(map(is_clean, host["startds"])):
            return None
        look = Look(jobs={"": 0})
        for schedd, (count, __) in (entry for startd in host["startds"] for entry in startd["claims"].items()):
            look.jobs[""] += count
            if isinstance(answer := held[schedd], NoAnswerError):
                look.findings.append(judge.unanswered_schedd(schedd, answer, count))
            else:
                look.healthy += count
        return look

    with ThreadPoolExecutor(remote_startds.AT_ONCE) as threads:
        return dict(zip(hosts, threads.map(settle_host, hosts.values())))


def _checksums_agree(startd: Surveyed, held: Mapping[str, Held | NoAnswerError]) -> bool:
    return all(
        answer.checksums.get(key) == checksum
        for schedd, (__, sums) in startd["claims"].items()
        if isinstance(answer := held[schedd], Held)
        for key, checksum in sums.items()
    )


def _has_suspect(
    startd: Surveyed, slots: Sequence[Ad], unknown_ads: set[str], held: Mapping[str, Held | NoAnswerError]
) -> bool:
    surveyed = (claim for claim in claims_in(slots) if claim.started <= startd["time"])
    answers = ((claim, held.get(claim.schedd.lower())) for claim in surveyed)
    is_unbacked = any(
        isinstance(answer, Held) and hash(claim.claim_id) not in answer.running for claim, answer in answers
    )
    return is_unbacked or bool(unknown_ads - {split_name(text(ad, "Name"))[0] for ad in slots})
