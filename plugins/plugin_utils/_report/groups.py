"""Accounting groups beside the leaked cores that are charged to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._core.submitters import account_of
from ...module_utils._core.text import counted
from ...module_utils._protocol import Account, Charge
from .model import AccountingGroup, Report
from .words import amount

MOST_SENTENCES = 5


def groups_of(report: Report, accounts: Mapping[str, Sequence[Account]]) -> list[AccountingGroup]:
    """`accounts` is by pool. The worst off come first."""
    groups = [group for pool, own in accounts.items() for group in _of_pool(report, pool, own)]
    return sorted(groups, key=lambda one: (not one["is_kept_waiting"], -one["leaked_cpus"], one["name"], one["pool"]))


def accounts_in(reports: Sequence[Report]) -> dict[str, list[Account]]:
    """Of each pool, the first report's: a later slice may have seen what an earlier one freed."""
    accounts: dict[str, list[Account]] = {}
    for report in reports:
        own = defaultdict(list)
        for group in report.get("groups") or ():
            own[group["pool"]].append(group)
        accounts = {**own, **accounts}
    return accounts


def _of_pool(report: Report, pool: str, accounts: Sequence[Account]) -> Iterator[AccountingGroup]:
    by_name = {account["name"]: account for account in accounts}
    names = {name.lower(): name for name, account in by_name.items() if account.get("quota_cpus") is not None}
    charges = defaultdict(list)
    for submitter, charge in _charges(report, pool):
        charges[account_of(submitter, names)].append(charge)
    for name in {*by_name, *charges}:
        without_jobs: Account = {"name": name, "quota_cpus": None, "charged_cpus": 0, "idle_jobs": 0, "excess_cpus": 0}
        account = by_name.get(name, without_jobs)
        leaked = sum(charge["leaked_cpus"] for charge in charges[name])
        regained = sum(charge["regained_cpus"] for charge in charges[name])
        yield {
            "name": name,
            "pool": pool,
            "is_submitter": account.get("quota_cpus") is None,
            "quota_cpus": account.get("quota_cpus"),
            "charged_cpus": max(account["charged_cpus"], leaked),
            "leaked_cpus": leaked,
            "regained_cpus": regained,
            "idle_jobs": account["idle_jobs"],
            "excess_cpus": account["excess_cpus"],
            "is_kept_waiting": regained < account["excess_cpus"] <= leaked,
        }


def _charges(report: Report, pool: str) -> Iterator[tuple[str, Charge]]:
    hosts = {name: host for name, host in report["hosts"].items() if (host.get("htcondor") or {}).get("pool") == pool}
    of_nodes = (node["totals"] for node in report.get("nodes") or () if node["asked_from"] in hosts)
    for totals in (*(one for host in hosts.values() for one in host["kinds"].values()), *of_nodes):
        yield from (totals.get("submitters") or {}).items()


def leaking(report: Report) -> list[AccountingGroup]:
    return [group for group in report.get("groups") or () if group["leaked_cpus"]]


def sentences(report: Report) -> list[str]:
    """For the top of a report: whose jobs wait because of ghosts, and which group got something back."""
    told = [
        one for one in leaking(report) if one["is_kept_waiting"] or (one["regained_cpus"] and not one["is_submitter"])
    ]
    return [sentence_about(group) for group in told[:MOST_SENTENCES]]


def sentence_about(group: Mapping[str, Any]) -> str:
    """Of a group or a submitter with leaked cores."""
    name, left = group["name"], counted(group["leaked_cpus"] - group["regained_cpus"], "core")
    idle = counted(group["idle_jobs"], "idle job")
    share = "" if group.get("quota_cpus") is None else f" of its quota of {amount('cpus', group['quota_cpus'])}"
    if group["regained_cpus"]:
        back = f"{name} got back {counted(group['regained_cpus'], 'core')}{share}"
        if group["is_kept_waiting"]:
            return f"{back}, but ghost slots still hold {left} and keep {idle} waiting."
        waiting = f", for {idle}" if group["idle_jobs"] else ""
        return f"{back}{waiting}{f'; ghost slots still hold {left}' * (group['leaked_cpus'] > group['regained_cpus'])}."
    if group["is_kept_waiting"]:
        return f"Ghost slots keep {idle} of {name} waiting: they hold {left}{share}."
    if group["is_submitter"]:
        return f"{name} is charged for {left} of ghost slots, which worsens its priority."
    return f"{name} is charged for ghost slots: they hold {left}{share}."
