"""The phrases that the formats share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._core.text import counted, size
from .model import time_of

TITLES = {"audit": "audit", "check": "clean-up, in check mode", "remediate": "clean-up"}
RESOURCES = {"cpus": "Cores", "memory_bytes": "Memory", "disk_bytes": "Disk"}
STATUS_WORDS = {"unreachable": "not reached", "failed": "failed"}
OUTCOME_WORDS = {"would_clear": "would clear", "cleared": "cleared", "held_back": "held back", "failed": "failed"}


def host_counts(hosts: Mapping[str, int]) -> str:
    words = {**STATUS_WORDS, "no_htcondor": "without HTCondor"}
    others = [f"{hosts[status]:,} {word}" for status, word in words.items() if hosts[status]]
    return ", ".join([f"{counted(hosts['checked'], 'host')} checked", *others])


def cost_words(cost: Mapping[str, Any]) -> str:
    parts = [
        cost["cpus"] and counted(cost["cpus"], "core"),
        cost.get("gpus") and counted(cost["gpus"], "GPU"),
        cost["memory_bytes"] and f"{size(cost['memory_bytes'])} memory",
        cost["disk_bytes"] and f"{size(cost['disk_bytes'])} disk",
    ]
    return ", ".join(part for part in parts if part)


def amount(resource: str, value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".") if resource in ("cpus", "gpus") else size(value)


def moment(text: str) -> str:
    return time_of(text).strftime("%Y-%m-%d %H:%M UTC")


def some(names: Iterable[str], most: int = 10) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def at_least(findings: Iterable[Mapping[str, Any]], hosts: Mapping[str, Any]) -> str:
    """What goes before the number of these findings. Their hosts may have had more than they listed."""
    totals = (hosts.get(one["host"], {}).get("kinds", {}).get(one["kind"], {}) for one in findings)
    return "at least " if any(one.get("findings_omitted") for one in totals) else ""


def resources_of(summary: Mapping[str, Any]) -> dict[str, str]:
    """With GPUs only where some were lost."""
    return {"cpus": RESOURCES["cpus"], **({"gpus": "GPUs"} if summary["lost"].get("gpus") else {}), **RESOURCES}


def group_figures(group: Mapping[str, Any], mode: str) -> dict[str, str]:
    """Of an accounting group, by their headings."""
    names = {"Quota": "quota_cpus", "Charged": "charged_cpus", "Leaked": "leaked_cpus"}
    names.update({"Regained": "regained_cpus"} if mode == "remediate" else {})
    cores = {title: "" if group.get(name) is None else amount("cpus", group[name]) for title, name in names.items()}
    return {**cores, "Idle jobs": f"{group['idle_jobs']:,}"}
