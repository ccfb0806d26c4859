"""Settling most hosts with one question to each schedd, so that the pool's load does not grow with its nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..._core.findings import Look
from ..._errors import NoAnswerError
from ..._host import processes
from ..._host.classads import Ad, text
from ..._host.collector import Collectors
from ..._host.installation import Installation
from ..._host.startd import Startd
from ..._host.starters import STARTER
from ..shared.claims import Claim, Queue, claims_in, is_backed
from ..shared.queues import AT_ONCE, HOLDS_A_CLAIM, ask_schedds
from ..shared.slot_ads import startd_of
from . import judge

RECHECK_SECONDS = 5  # a node that the asking host cannot reach soon looks for itself


def describe(condor: Installation) -> dict[str, Any]:
    startds = []
    for daemon in condor.daemons("STARTD"):
        startd = Startd.of(condor, daemon)
        slots = startd.slots()
        startds.append(
            {
                "address": startd.address,
                "identity": startd_of(slots[0]),
                "slots": [text(ad, "Name") for ad in slots],
                "claims": claims_in(slots),
            }
        )
    table = processes.ProcessTable().by_pid.values() if processes.HAS_PSUTIL else ()
    is_stuck = any(one.name == STARTER and (one.is_stopped or one.is_dead) for one in table)
    return {"startds": startds, "has_stuck_starter": is_stuck}


def settle(condor: Installation, hosts: Mapping[str, Any]) -> dict[str, Look | None]:
    collectors = Collectors(condor)
    claims = [Claim(*claim) for host in hosts.values() for startd in host["startds"] for claim in startd["claims"]]
    queues = ask_schedds(condor, collectors.schedds(), claims, lambda __: HOLDS_A_CLAIM)
    advertised: dict[tuple[str, ...], list[Ad]] = defaultdict(list)
    for ad in collectors.slots():
        advertised[startd_of(ad)].append(ad)
    impatient = condor.with_timeout(min(condor.timeout, RECHECK_SECONDS))

    def settle_host(host: Mapping[str, Any]) -> Look | None:
        if host["has_stuck_starter"]:
            return None
        total = Look()
        for startd in host["startds"]:
            look = _settle_startd(impatient, startd, queues, advertised.get(tuple(startd["identity"]), []))
            if look is None:
                return None
            total.add(look)
        return total

    with ThreadPoolExecutor(AT_ONCE) as threads:
        return dict(zip(hosts, threads.map(settle_host, hosts.values())))


def _settle_startd(
    condor: Installation, startd: Mapping[str, Any], queues: Mapping[str, Queue | NoAnswerError], ads: Sequence[Ad]
) -> Look | None:
    look = Look(jobs={"": len(startd["claims"])})
    doubtful = set()
    for claim in (Claim(*fields) for fields in startd["claims"]):
        queue = queues[claim.schedd]
        if isinstance(queue, NoAnswerError):
            look.findings.append(judge.unanswered(claim, queue))
            continue
        look.healthy += 1
        if not is_backed(claim, queue) or judge.is_leaving(claim, queue):
            doubtful.add(claim.run)
    unknown_ads = [ad for ad in ads if text(ad, "Name") not in startd["slots"]]
    if not doubtful and not unknown_ads:
        return look
    # Jobs end and start while a survey runs. Only what is still so after the answers is a suspect.
    try:
        slots = Startd(condor, startd["address"]).slots()
    except NoAnswerError:
        return None
    is_suspect = any(claim.run in doubtful for claim in claims_in(slots)) or judge.stale_ads(unknown_ads, slots)
    return None if is_suspect else look
