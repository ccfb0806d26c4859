"""What one host's finding means beside those of other hosts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._core.listing import MOST_LISTED, a_few
from ...module_utils._core.text import counted

Record = Mapping[str, Any]  # a finding, as the report has it
SKIPPED = ("group_skipped_below_quota", "group_at_allocation")
GHOSTS = ("ghost_slot", "dead_node")  # the claimed slots of either count against their group


def annotate(findings: Sequence[Record]) -> list[Record]:
    """Sets each group that the negotiator skips beside the ghosts charged to it. No verdict changes, nor any total."""
    skipped = {str(one["details"]["group"]).lower() for one in findings if _is_skip(one)}
    ghosts: dict[str, list[Record]] = defaultdict(list)
    charged_to = {}
    for finding in findings:
        if finding["kind"] in GHOSTS and finding["verdict"] in ("leak", "advice") and finding["cost"]["cpus"]:
            group = _group_of(finding["details"].get("accounting_group") or "")
            if group in skipped:
                ghosts[group].append(finding)
                charged_to[finding["id"]] = group
    return [
        _beside_ghosts(one, ghosts[str(one["details"]["group"]).lower()])
        if _is_skip(one)
        else _extended(one, f"The negotiator skips {charged_to[one['id']]} as at or over quota.")
        if one["id"] in charged_to
        else one
        for one in findings
    ]


def _is_skip(finding: Record) -> bool:
    return bool(finding["kind"] == "log_fault" and finding["reason"] in SKIPPED)


def _group_of(accounting_group: str) -> str:
    """As the accountant reads `group.subgroup.user@domain`: the user is what follows the last dot."""
    name = accounting_group.partition("@")[0].lower()
    return name.rpartition(".")[0] or name or "<none>"


def _beside_ghosts(skip: Record, ghosts: Sequence[Record]) -> Record:
    cpus = sum(ghost["cost"]["cpus"] for ghost in ghosts)
    listed = [{name: ghost[name] for name in ("id", "host", "subject")} for ghost in ghosts[:MOST_LISTED]]
    words = (
        f"This report lists {counted(len(ghosts), 'ghost slot')} with {counted(cpus, 'core')} charged to it: "
        f"{a_few([ghost['subject'] for ghost in ghosts])}."
        if ghosts
        else "This report lists no ghost slot charged to it."
    )
    return _extended(skip, words, ghosts=listed, ghost_cpus=cpus)


def _extended(finding: Record, words: str, **details: Any) -> Record:
    return {**finding, "evidence": f"{finding['evidence']} {words}", "details": {**finding["details"], **details}}
