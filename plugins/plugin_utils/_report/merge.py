"""One report out of several, such as those of a job's slices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...module_utils._core.findings import stable_id
from ...module_utils._core.results import add_up
from ...module_utils._errors import PoolkeeperError
from ...module_utils._kinds.catalogue import KINDS
from . import groups, scope
from .model import Exemption, Inventory, Node, Report, document, found_by, time_of

MISSING = {"status": "failed", "detail": "none of the merged reports has it", "htcondor": None, "switched_off": None}


def merged(reports: Iterable[Report], expected_hosts: Iterable[str] = ()) -> Report:
    """Each host comes from the latest report that has it. An expected host that none has is listed as failed."""
    ordered = sorted(reports, key=lambda report: time_of(report["generated_at"]))
    if len(modes := {report["mode"] for report in ordered}) > 1:
        raise PoolkeeperError(f"Reports of different modes cannot be merged: {' and '.join(sorted(modes))}.")
    source = {name: report for report in ordered for name in report["hosts"]}
    parts = [report for report in ordered if any(source[name] is report for name in report["hosts"])] or ordered
    unvisited = {name for part in parts for name in part.get("unvisited") or ()} - source.keys()
    hosts: dict[str, Any] = {name: {**MISSING, "kinds": {}} for name in expected_hosts if name not in unvisited}
    hosts.update({name: report["hosts"][name] for name, report in source.items()})
    nodes = [one for part in parts for one in part.get("nodes") or () if source.get(one["asked_from"]) is part]
    repeats = _repeats(hosts, nodes)
    for name, kind in repeats:
        hosts[name] = {**hosts[name], "kinds": {key: one for key, one in hosts[name]["kinds"].items() if key != kind}}
    findings = (one for part in parts for one in part["findings"] if source.get(found_by(one)) is part)
    inventory = _inventory(parts, hosts)
    whole = {
        **document(
            generated_at=ordered[-1]["generated_at"],
            mode=ordered[-1]["mode"],
            plan=next((part["plan"] for part in parts if part.get("plan")), None),
            exceeded_budgets=[one for part in parts for one in part["brakes"]],
            exemptions=_exemptions(parts),
            inventory=inventory,
            kinds=[kind for part in parts for kind in part["summary"]["kinds"]],
            hosts=dict(sorted(hosts.items())),
            nodes=[one for one in nodes if (one["asked_from"], one["kind"]) not in repeats],
            findings=[one for one in findings if (found_by(one), one["kind"]) not in repeats],
        ),
        "run_id": stable_id([part.get("run_id", part["generated_at"]) for part in parts]),
        "unvisited": sorted(unvisited),
        "merged_from": [
            {"generated_at": part["generated_at"], "hosts": len(part["hosts"]), "run_id": part.get("run_id")}
            for part in parts
        ],
        "operator": ", ".join(sorted({part["operator"] for part in parts if part.get("operator")})) or None,
        "awx_job": ", ".join(sorted({part["awx_job"] for part in parts if part.get("awx_job")})) or None,
        "scope": scope.merged(parts, inventory),
    }
    return {**whole, "groups": groups.groups_of(whole, groups.accounts_in(parts))}


def _repeats(hosts: Mapping[str, Any], nodes: Sequence[Node]) -> set[tuple[str, str]]:
    """Hosts and kinds to leave out. Each slice checks the pool-wide kinds: keep the best check, and any that acted."""
    looks: dict[tuple[str, str], list[tuple[tuple[int, ...], str]]] = {}
    for name, host in hosts.items():
        for kind, own in host["kinds"].items():
            if kind in KINDS and KINDS[kind].is_of_the_pool and host.get("htcondor"):
                one = add_up([own, *(n["totals"] for n in nodes if (n["asked_from"], n["kind"]) == (name, kind))])
                worth = (one["cleared"] + one["failed"], one["leak"] + one["advice"], -one["unknown"])
                looks.setdefault((host["htcondor"].get("pool"), kind), []).append((worth, name))
    return {(name, kind) for (__, kind), own in looks.items() for worth, name in sorted(own)[:-1] if not worth[0]}


def _exemptions(parts: Sequence[Report]) -> list[Exemption]:
    """A rule that matches in one slice is in use."""
    rules: dict[tuple[str, ...], Any] = {}
    for one in (one for part in parts for one in part["exemptions"]):
        key = (one["rule"], one["reason"], one["until"])
        matched = one["matched"] + rules.get(key, {}).get("matched", 0)
        rules[key] = {**one, "matched": matched, "state": "in_use" if matched else one["state"]}
    return list(rules.values())


def _inventory(parts: Sequence[Report], hosts: Mapping[str, Any]) -> Inventory | None:
    """A slice takes its own hosts for the whole inventory, and so misses those of the other slices."""
    compared = [part["inventory"] for part in parts if part.get("inventory")]
    if not compared:
        return None
    known = {host["htcondor"]["machine"].lower() for host in hosts.values() if host.get("htcondor")}
    guessed = {name.lower() for name, host in hosts.items() if not host.get("htcondor")}
    unlisted = {name for one in compared for name in one["only_in_collector"]} - known
    return {
        "only_in_collector": sorted(name for name in unlisted if not {name, name.partition(".")[0]} & guessed),
        "only_in_inventory": sorted({name for one in compared for name in one["only_in_inventory"]}),
    }
