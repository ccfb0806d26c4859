"""Asking the schedds that claims name, each once and side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from ..._errors import NoAnswerError
from ..._host.classads import Ad, one_of, text
from ..._host.installation import Installation
from ..._host.schedd import Schedd, schedd_at
from .claims import JOB_ATTRIBUTES, Claim, Queue, is_same_host, may_be_same_host

AT_ONCE = 8
LONGEST_CONSTRAINT = 100_000  # Linux allows an argument 128 KiB
HOLDS_A_CLAIM = "PublicClaimId isnt undefined || PublicClaimIds isnt undefined || RemoteHost isnt undefined"


def about_these(claims: Sequence[Claim]) -> str:
    """The claims' own clusters in every state, and any other job that has taken over one of the claims."""
    clusters = one_of("ClusterId", (claim.cluster for claim in claims))
    narrow = f"{clusters} || {one_of('PublicClaimId', (claim.claim_id for claim in claims if claim.claim_id))}"
    return narrow if len(narrow) < LONGEST_CONSTRAINT else f"{clusters} || {HOLDS_A_CLAIM}"


def ask_schedds(
    condor: Installation, schedd_ads: Sequence[Ad], claims: Sequence[Claim], constraint: Callable[[list[Claim]], str]
) -> dict[str, Queue | NoAnswerError]:
    by_schedd: dict[str, list[Claim]] = defaultdict(list)
    # Where only the job names its schedd, every schedd on the host that made the claim has a say.
    doubted = [claim for claim in claims if claim.is_named_by_job]
    clients = {claim.client for claim in doubted}
    on_host = {
        client: {text(ad, "Name") for ad in schedds_on(client, schedd_ads, may_be_same_host)} for client in clients
    }
    for claim in claims:
        for name in {claim.schedd, *(on_host[claim.client] if claim.is_named_by_job else ())}:
            by_schedd[name].append(claim)

    def ask(name: str) -> Queue | NoAnswerError:
        try:
            return _ask(condor, schedd_ads, name, constraint(by_schedd[name]))
        except NoAnswerError as error:
            return error

    with ThreadPoolExecutor(AT_ONCE) as threads:
        answers = dict(zip(by_schedd, threads.map(ask, by_schedd)))
    for name, client in {(claim.schedd, claim.client) for claim in doubted}:
        if isinstance(queue := answers[name], Queue):
            queue.rivals[client] = {rival: answers[rival] for rival in sorted(on_host[client] - {name})}
    return {claim.schedd: answers[claim.schedd] for claim in claims}


def schedds_on(
    client: str, schedd_ads: Sequence[Ad], matches: Callable[[str, str, str], bool] = is_same_host
) -> list[Ad]:
    return [ad for ad in schedd_ads if matches(client, text(ad, "Machine"), text(ad, "MyAddress"))]


def schedd_named(condor: Installation, schedd_ads: Sequence[Ad], name: str) -> Schedd:
    addresses = {text(ad, "MyAddress") for ad in schedd_ads if text(ad, "Name").lower() == name.lower()}
    if len(addresses) != 1:
        raise NoAnswerError(f"the collector knows {len(addresses) or 'no'} schedds of that name")
    return schedd_at(condor, addresses.pop())


def _ask(condor: Installation, schedd_ads: Sequence[Ad], name: str, constraint: str) -> Queue:
    schedd = schedd_named(condor, schedd_ads, name)
    jobs = schedd.jobs(JOB_ATTRIBUTES, constraint)
    identity = schedd.identity()  # afterwards, so that a queue that was lost before the answer shows
    if identity.name.lower() != name.lower():
        raise NoAnswerError(f"its address now belongs to {identity.name}")
    if jobs and not any(text(job, "GlobalJobId") for job in jobs):  # one owner's edit must not void the answer
        raise NoAnswerError("it lists its jobs without a GlobalJobId")
    return Queue(identity, schedd.address, jobs)
