"""What the negotiator charges each accounting group for, and what the schedds ask for it. It lists no slot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from .._core.submitters import NO_GROUP, account_of
from .._errors import NoAnswerError
from .._protocol import Account
from .classads import Ad, text
from .collector import Collectors
from .installation import Installation

CHARGED = ("Name", "IsAccountingGroup", "EffectiveQuota", "SurplusPolicy", "WeightedResourcesUsed", "LastUpdate")
ASKED = ("Name", "MyAddress", "IdleJobs", "WeightedIdleJobs", "WeightedRunningJobs")
PATIENCE_SECONDS = 10  # a negotiator in a long cycle answers late


def accounts(condor: Installation, collectors: Collectors) -> list[Account]:
    charged, asked = collectors.accounting(CHARGED), collectors.submitters(ASKED)
    return list(accounts_in(charged, asked, cache(partial(_skips_served_groups, condor, collectors))))


def accounts_in(charged: Sequence[Ad], asked: Sequence[Ad], skips_served: Callable[[], bool]) -> Iterator[Account]:
    """Each group without its subgroups, as the negotiator counts. In a pool without groups, each submitter."""
    groups = {text(ad, "Name"): ad for ad in charged if ad.get("IsAccountingGroup") is True}
    names = {name.lower(): name for name in groups} if groups.keys() - {NO_GROUP} else {}
    demand = defaultdict(list)
    for ad in asked:
        demand[account_of(text(ad, "Name"), names)].append(ad)
    for name in names.values():
        yield _group(groups[name], demand.pop(name, []), skips_served)
    # The ad of a submitter without jobs is no longer renewed, but stays listed.
    last_cycle = max((_amount(ad, "LastUpdate") for ad in charged), default=0)
    current = {text(ad, "Name"): ad for ad in charged if _amount(ad, "LastUpdate") == last_cycle}
    for name, ads in demand.items():
        used = _amount(current[name], "WeightedResourcesUsed") if name in current else _sum(ads, "WeightedRunningJobs")
        if (idle := int(_sum(ads, "IdleJobs"))) or used:
            yield {"name": name, "quota_cpus": None, "charged_cpus": used, "idle_jobs": idle, "excess_cpus": 0}


def _group(ad: Ad, demand: Sequence[Ad], skips_served: Callable[[], bool]) -> Account:
    quota, charged = _amount(ad, "EffectiveQuota"), _amount(ad, "WeightedResourcesUsed")
    idle_jobs = int(_sum(demand, "IdleJobs"))
    # It gets a match, of whatever size, while it is charged for less than its limit.
    limit, wanted = quota, _sum(demand, "WeightedIdleJobs") + _sum(demand, "WeightedRunningJobs")
    if idle_jobs and charged >= wanted:  # it is charged for slots that no schedd has a job on
        if (policy := text(ad, "SurplusPolicy")) != "no":
            limit = max(limit, wanted)
        if policy != "regroup" and skips_served():  # such a group gets another turn with those outside any
            limit = min(limit, wanted)
    return {
        "name": text(ad, "Name"),
        "quota_cpus": quota,
        "charged_cpus": charged,
        "idle_jobs": idle_jobs,
        "excess_cpus": int(charged - limit) + 1 if idle_jobs and charged >= limit else 0,
    }


def _skips_served_groups(condor: Installation, collectors: Collectors) -> bool:
    """Without preemption, a group that is charged for all that it asks for gets no turn, whatever its quota."""
    impatient = condor.with_timeout(min(condor.timeout, PATIENCE_SECONDS))
    for ad in collectors.negotiators():
        with suppress(NoAnswerError):
            return impatient.live_value(text(ad, "MyAddress"), "NEGOTIATOR_CONSIDER_PREEMPTION").lower() in (
                "false",
                "0",
            )
    return False


def _amount(ad: Ad, name: str) -> float:
    value = ad.get(name)
    return round(value, 2) if isinstance(value, (int, float)) and value > 0 else 0


def _sum(ads: Sequence[Ad], name: str) -> float:
    return round(sum(_amount(ad, name) for ad in ads), 2)
