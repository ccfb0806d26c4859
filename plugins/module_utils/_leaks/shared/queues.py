"""Asking the schedds that claims name, each once and side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from ..._errors import NoAnswerError
from ..._host.classads import Ad, one_of, text
from ..._host.installation import Installation
from ..._host.schedd import Schedd
from .claims import JOB_ATTRIBUTES, Claim, Queue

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
    for claim in claims:
        by_schedd[claim.schedd].append(claim)

    def ask(name: str) -> Queue | NoAnswerError:
        try:
            return _ask(condor, schedd_ads, name, constraint(by_schedd[name]))
        except NoAnswerError as error:
            return error

    with ThreadPoolExecutor(AT_ONCE) as threads:
        return dict(zip(by_schedd, threads.map(ask, by_schedd)))


def _ask(condor: Installation, schedd_ads: Sequence[Ad], name: str, constraint: str) -> Queue:
    addresses = {text(ad, "MyAddress") for ad in schedd_ads if text(ad, "Name").lower() == name.lower()}
    if len(addresses) != 1:
        raise NoAnswerError(f"the collector knows {len(addresses) or 'no'} schedds of that name")
    schedd = Schedd(condor, addresses.pop())
    jobs = schedd.jobs(JOB_ATTRIBUTES, constraint)
    identity = schedd.identity()  # afterwards, so that a queue that was lost before the answer shows
    if identity.name.lower() != name.lower():
        raise NoAnswerError(f"its address now belongs to {identity.name}")
    if not all(text(job, "GlobalJobId") for job in jobs):
        raise NoAnswerError("it lists a job without a GlobalJobId")
    return Queue(identity, schedd.address, jobs)
