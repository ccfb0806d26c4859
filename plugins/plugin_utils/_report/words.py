"""The phrases that the formats share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._core.text import counted, size
from .saved import time_of

TITLES = {"audit": "audit", "check": "clean-up, in check mode", "remediate": "clean-up"}
RESOURCES = {"cpus": "Cores", "memory_bytes": "Memory", "disk_bytes": "Disk"}
STATUS_WORDS = {"unreachable": "not reached", "failed": "failed"}
OUTCOME_WORDS = {"would_clear": "would clear", "cleared": "cleared", "held_back": "held back", "failed": "failed"}


def host_counts(hosts: Mapping[str, int]) -> str:
    words = {**STATUS_WORDS, "no_htcondor": "without HTCondor"}
    others = [f"{hosts[status]:,} {word}" for status, word in words.items() if hosts[status]]
    return ", ".join([f"{counted(hosts['checked'], 'host')} checked", *others])


def cost_words(cost: Mapping[str, float]) -> str:
    parts = [
        cost["cpus"] and counted(cost["cpus"], "core"),
        cost["memory_bytes"] and f"{size(cost['memory_bytes'])} memory",
        cost["disk_bytes"] and f"{size(cost['disk_bytes'])} disk",
    ]
    return ", ".join(part for part in parts if part)


def amount(resource: str, value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".") if resource == "cpus" else size(value)


def moment(text: str) -> str:
    return time_of(text).strftime("%Y-%m-%d %H:%M UTC")


def dead_nodes(findings: Iterable[Mapping[str, Any]]) -> str:
    """Their slots are listed under a host that is alive, which a reader must not take for the culprit."""
    own = [one for one in findings if (one["kind"], one["verdict"]) == ("dead_node", "leak")]
    nodes = some(sorted({str((one.get("details") or {}).get("node")) for one in own}))
    return nodes and f"{nodes} (listed under {some(sorted({one['host'] for one in own}))}, which asked the collector)"


def some(names: Iterable[str], most: int = 10) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
