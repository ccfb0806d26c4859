"""Whose job an ad is about. Pure."""

from __future__ import annotations

from ..._core.findings import Origin
from ..._host.classads import Ad, text
from .claims import Claim, claims_in

JOB_ATTRIBUTES = ("User", "AccountingGroup")


def group_in(submitter: str, user: str) -> str:
    """AccountingGroup is the group, a dot and a user's name, which may have dots itself."""
    name, own = submitter.partition("@")[0], f".{user.partition('@')[0]}"
    return name.removesuffix(own) if user and name.endswith(own) else name.rpartition(".")[0]


def of_claim(claim: Claim) -> Origin:
    """A job's owner can edit its GlobalJobId, but not the cluster that the startd shows."""
    job = claim.job.partition("#")[2].partition("#")[0]
    job = job if job.startswith(f"{claim.cluster}.") else str(claim.cluster)
    return Origin(claim.user, job, claim.schedd, group_in(claim.accounting_group, claim.user), claim.slot)


def of_slot(ad: Ad) -> Origin:
    user = text(ad, "RemoteUser")
    jobless = Origin(user, group=group_in(text(ad, "AccountingGroup"), user), slot=text(ad, "Name"))
    return next(map(of_claim, claims_in([ad])), jobless)


def of_job(ad: Ad, schedd: str) -> Origin:
    user = text(ad, "User") or text(ad, "Owner")
    group = group_in(text(ad, "AccountingGroup"), user)
    return Origin(user, f"{ad.get('ClusterId')}.{ad.get('ProcId')}", schedd, group, text(ad, "RemoteHost"))
