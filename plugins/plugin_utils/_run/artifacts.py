"""What one job of an AWX workflow hands to the next, since no disk outlasts a job: a summary, and the plan."""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...module_utils._core.findings import stable_id
from ...module_utils._errors import PoolkeeperError
from .._settings import GENERAL
from .._variables import Variables
from . import plans
from .plans import Plan, PlanRefusedError

FORMAT_VERSION = 1
PLAN_PREFIX = "condor_plan_"
SUMMARY_PREFIX = "condor_summary_"
LARGEST_PLAN = 660_000  # characters; ansible-runner empties a task's result at 700,000
MOST_BUDGETS = 10
SOURCE = "from the artifacts"
_PLAN_NAME = re.compile(f"{PLAN_PREFIX}[0-9a-f]{{16}}")
_PACKING = f"plan{FORMAT_VERSION}:"


def stats_of(report: Mapping[str, Any], plan: Plan | None, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The `ansible_stats` of a result. AWX lets equal names overwrite each other, so each slice has its own."""
    tag = stable_id(str(variables.get("awx_inventory_id")), sorted(map(str, variables["ansible_play_hosts_all"])))
    summary = {
        "format_version": FORMAT_VERSION,
        **{name: report[name] for name in ("generated_at", "mode", "summary")},
        "run_id": report.get("run_id"),
        "brakes": report["brakes"][:MOST_BUDGETS],
        "plan": None,
    }
    data: dict[str, Any] = {SUMMARY_PREFIX + tag: summary}
    if plan:
        carried, data[PLAN_PREFIX + tag] = _bounded(plan)
        summary["plan"] = {**carried.heading(), "omitted": plan.listed - carried.listed}
    return {"data": data, "per_host": False, "aggregate": False}


def plan_named_in(own: Variables, variables: Mapping[str, Any]) -> Plan | None:
    """Before a play has hosts, so from extra variables alone. The run itself says what is wrong with one."""
    with suppress(PoolkeeperError):
        settings = own.settings(
            {name: GENERAL[name] for name in ("condor_cleanup_plan", "condor_cleanup_plan_from_artifacts")}
        )
        if settings["plan"]:
            return plans.read(settings["plan"])
        return plan_in(variables) if settings["plan_from_artifacts"] else None
    return None


def plan_in(variables: Mapping[str, Any]) -> Plan:
    """The plans of all earlier jobs and slices as one. It ends when the first of them does."""
    names = sorted(name for name in variables if _PLAN_NAME.fullmatch(str(name)))
    if not names:
        why = f"there is no variable {PLAN_PREFIX}*. This job must come after an audit in the same workflow."
        raise PlanRefusedError(SOURCE, why)
    parts = [_unpacked(variables[name], f"in the artifact {name}") for name in names]
    hosts: dict[str, dict[str, dict[str, str]]] = {}
    for host, kinds in (entry for plan in parts for entry in plan.hosts.items()):
        for kind, leaks in kinds.items():
            hosts.setdefault(host, {}).setdefault(kind, {}).update(leaks)
    pools = tuple(sorted({pool for plan in parts for pool in plan.pools}))
    created_at, expires_at = min(plan.created_at for plan in parts), min(plan.expires_at for plan in parts)
    asked_from = tuple(sorted({host for plan in parts for host in plan.asked_from}))
    return Plan(pools, created_at, expires_at, hosts, SOURCE, all(plan.is_of_triage for plan in parts), asked_from)


def _bounded(plan: Plan) -> tuple[Plan, str]:
    most = plan.listed
    while True:
        carried = _cut(plan, most)
        text = _packed(carried)
        if len(text) <= LARGEST_PLAN or not most:
            return carried, text
        most = int(most * 0.99 * LARGEST_PLAN / len(text))


def _cut(plan: Plan, most: int) -> Plan:
    """Only the ids. The shortest lists come first, so that one flooded spool crowds out no other host."""
    lists = [(host, kind, leaks) for host, kinds in plan.hosts.items() for kind, leaks in kinds.items()]
    hosts: dict[str, dict[str, dict[str, str]]] = {}
    for host, kind, leaks in sorted(lists, key=lambda entry: len(entry[2])):
        if ids := list(leaks)[:most]:
            hosts.setdefault(host, {})[kind] = dict.fromkeys(sorted(ids), "")
            most -= len(ids)
    return replace(plan, hosts=hosts)


def _packed(plan: Plan) -> str:
    """One plain word, which neither YAML nor Jinja can take for something else. zlib adds a checksum."""
    packer = zlib.compressobj(strategy=zlib.Z_FILTERED)  # ids are random, so short matches only cost
    data = packer.compress(json.dumps(plan.as_document(), separators=(",", ":")).encode()) + packer.flush()
    return _PACKING + base64.b64encode(data).decode()


def _unpacked(text: object, source: str) -> Plan:
    if not isinstance(text, str) or not text.startswith(_PACKING):
        raise PlanRefusedError(source, "it is not a plan that this release can read.")
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.b64decode(text.removeprefix(_PACKING)), plans.LARGEST_BYTES)
    except (ValueError, zlib.error) as error:
        raise PlanRefusedError(source, f"it is damaged: {error}.") from error
    if not unpacker.eof:
        raise PlanRefusedError(source, "it is damaged: its end is missing.")
    return plans.parse(data, source)
