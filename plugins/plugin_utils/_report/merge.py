"""One report out of several, such as those of a job's slices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...module_utils._core.findings import stable_id
from ...module_utils._core.results import add_up
from ...module_utils._errors import PoolkeeperError
from ...module_utils._kinds.catalogue import KINDS
from . import scope
from .model import FORMAT_VERSION, STATUSES, Report
from .saved import time_of

MISSING = {"status": "failed", "detail": "none of the merged reports has it", "htcondor": None, "switched_off": None}
_NOTHING = add_up([])


def merged(reports: Iterable[Report], expected_hosts: Iterable[str] = ()) -> Report:
    """Each host comes from the latest report that has it. An expected host that none has is listed as failed."""
    ordered = sorted(reports, key=lambda report: time_of(report["generated_at"]))
    if len(modes := {report["mode"] for report in ordered}) > 1:
        raise PoolkeeperError(f"Reports of different modes cannot be merged: {' and '.join(sorted(modes))}.")
    source = {name: report for report in ordered for name in report["hosts"]}
    parts = [report for report in ordered if any(source[name] is report for name in report["hosts"])] or ordered
    hosts: dict[str, Any] = {name: {**MISSING, "kinds": {}} for name in expected_hosts}
    hosts.update({name: report["hosts"][name] for name, report in source.items()})
    repeats = _repeats(hosts)
    for name, kind in repeats:
        hosts[name] = {**hosts[name], "kinds": {key: one for key, one in hosts[name]["kinds"].items() if key != kind}}
    findings = (one for part in parts for one in part["findings"] if source.get(one["host"]) is part)
    inventory = _inventory(parts, hosts)
    return {
        "format_version": FORMAT_VERSION,
        "generated_at": ordered[-1]["generated_at"],
        "run_id": stable_id([part.get("run_id", part["generated_at"]) for part in parts]),
        "mode": ordered[-1]["mode"],
        "merged_from": [{"generated_at": part["generated_at"], "hosts": len(part["hosts"])} for part in parts],
        "plan": next((part["plan"] for part in parts if part.get("plan")), None),
        "scope": scope.merged(parts, inventory),
        "brakes": list({(one["pool"], one["kind"]): one for part in parts for one in part["brakes"]}.values()),
        "exemptions": _exemptions(parts),
        "inventory": inventory,
        "summary": _summary(parts, hosts),
        "hosts": dict(sorted(hosts.items())),
        "findings": [one for one in findings if (one["host"], one["kind"]) not in repeats],
    }


def _repeats(hosts: Mapping[str, Any]) -> set[tuple[str, str]]:
    """One host of each slice looks for the kinds of the pool itself. The best look counts, and any that acted."""
    looks: dict[tuple[str, str], list[tuple[tuple[int, ...], str]]] = {}
    for name, host in hosts.items():
        for kind, one in host["kinds"].items():
            if kind in KINDS and KINDS[kind].is_of_the_pool and host.get("htcondor"):
                worth = (one["cleared"] + one["failed"], one["leak"] + one["advice"], -one["unknown"])
                looks.setdefault((host["htcondor"].get("pool"), kind), []).append((worth, name))
    return {(name, kind) for (__, kind), own in looks.items() for worth, name in sorted(own)[:-1] if not worth[0]}


def _summary(parts: Sequence[Report], hosts: Mapping[str, Any]) -> dict[str, Any]:
    by_kind: dict[str, list[Any]] = {kind: [] for part in parts for kind in part["summary"]["kinds"]}
    for host in hosts.values():
        for kind, totals in host["kinds"].items():
            by_kind.setdefault(kind, []).append(_known_totals(totals))
    kinds = {kind: add_up(totals) for kind, totals in by_kind.items()}
    statuses = [host["status"] for host in hosts.values()]
    counts = {"total": len(hosts), **{status: statuses.count(status) for status in STATUSES}}
    return {**add_up(kinds.values()), "kinds": kinds, "hosts": counts}


def _known_totals(totals: Mapping[str, Any]) -> dict[str, Any]:
    """Without what a later release has added, of which it is not known whether it adds up."""
    return {
        name: {part: totals[name][part] for part in zero} if isinstance(zero, dict) else totals[name]
        for name, zero in _NOTHING.items()
    }


def _exemptions(parts: Sequence[Report]) -> list[dict[str, Any]]:
    """A rule that matches in one slice is in use."""
    rules: dict[tuple[str, ...], dict[str, Any]] = {}
    for one in (one for part in parts for one in part["exemptions"]):
        key = (one["rule"], one["reason"], one["until"])
        matched = one["matched"] + rules.get(key, {}).get("matched", 0)
        rules[key] = {**one, "matched": matched, "state": "in_use" if matched else one["state"]}
    return list(rules.values())


def _inventory(parts: Sequence[Report], hosts: Mapping[str, Any]) -> dict[str, list[str]] | None:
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
