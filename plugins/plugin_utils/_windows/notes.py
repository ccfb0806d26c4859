"""What a summary must say about Windows hosts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ...module_utils._core.text import counted
from ...module_utils._kinds.windows import WINDOWS_KINDS


def sentences(report: Mapping[str, Any]) -> list[str]:
    hosts = report["hosts"].values()
    gaps = Counter(", ".join(host["not_checked"]) for host in hosts if host.get("not_checked"))
    said = [f"Not checked on {counted(count, 'Windows host')}: {kinds}." for kinds, count in gaps.items()]
    totals = report["summary"]["kinds"]
    if waiting := [kind.name for kind in WINDOWS_KINDS if kind.name in totals and _waiting(totals[kind.name])]:
        said.append(
            f"The playbook remediate clears {' and '.join(waiting)} only when condor_cleanup_clear names "
            f"{'them' if waiting[1:] else 'it'}, because the Windows cleaners have not run on real Windows. "
            "Run poolkeeper.htcondor.windows_self_check on one host first."
        )
    return said


def _waiting(totals: Mapping[str, int]) -> int:
    return totals["leak"] - sum(totals[outcome] for outcome in ("cleared", "would_clear", "held_back", "failed"))
