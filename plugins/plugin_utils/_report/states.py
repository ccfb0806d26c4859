"""One state for each finding, out of its verdict and its outcome. Tags, cells, the map and their counts all use it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from ...module_utils._core.findings import ALSO_HELD_BY
from ...module_utils._core.policy import NOT_SELECTED
from ...module_utils._kinds.catalogue import KINDS
from .model import Report, found_by, without_outcome

Finding = Mapping[str, Any]

# The gravest first. A leak is `left` where condor_cleanup_clear does not name its kind, or that of its holder.
WORDS = {
    "failed": "failed",
    "held_back": "held back",
    "left": "left",
    "leak": "leak",
    "would_clear": "would clear",
    NOT_SELECTED: "not selected",
    "advice": "advice",
    "unknown": "unknown",
    "cleared": "cleared",
    "kept": "spared",
}
STILL_THERE = ("failed", "held_back", "left", "leak", "would_clear", NOT_SELECTED)
FOR_A_PERSON = ("failed", "held_back", "advice")
DUE = ("leak", "would_clear")
# What goes with one core in an ordinary slot. Shares of the totals would put the only lost file above any ghost.
ONE_CORE = {"cpus": 1, "gpus": 1 / 8, "memory_bytes": 4 * 2**30, "disk_bytes": 32 * 2**30}


def weight(cost: Mapping[str, float]) -> float:
    return sum(cost.get(part, 0) / amount for part, amount in ONE_CORE.items())


class States:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._is_audit = report["mode"] == "audit"
        self.words = {**WORDS, "left": "needs naming"} if self._is_audit else WORDS
        self._leaks = {(one["host"], one["id"]): one for one in report["findings"] if one["verdict"] == "leak"}
        self._taken_along = {
            (one["host"], holder["id"])
            for one in self._leaks.values()
            for name in (one.get("held_by") or "", *one["details"].get(ALSO_HELD_BY, ()))
            if (holder := self._leaks.get((one["host"], name)))
            and one["kind"] in KINDS
            and holder["kind"] in KINDS[one["kind"]].takes_along
            and one["outcome"] == holder["outcome"] == "none"
            and self._is_named(found_by(one), one["kind"])
            and not self._is_named(found_by(holder), holder["kind"])
        }
        # By host and kind. They come from the totals, so they cover what is not listed.
        self.counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for name, host in report["hosts"].items():
            for kind, totals in host["kinds"].items():
                self._count(name, kind, name, totals)
        for node in report.get("nodes") or ():
            self._count(node["host"], node["kind"], node["asked_from"], node["totals"])
        for one in report["findings"]:
            if one.get("held_by") and self.of(one) == "left" and self._is_named(found_by(one), one["kind"]):
                self.counts[one["host"], one["kind"]].update(leak=-1, left=1)
            elif (one["host"], one["id"]) in self._taken_along and self.of(one) == "leak":
                self.counts[one["host"], one["kind"]].update(leak=1, left=-1)
        self._count_unselected()
        self.total: Counter[str] = sum(self.counts.values(), Counter())

    def _count_unselected(self) -> None:
        """The totals have them as held back. A list has some of each reason, so if it has no other, they all are."""
        listed = Counter((one["host"], one["kind"], self.of(one)) for one in self._leaks.values())
        for (host, kind, state), count in listed.items():
            if state == NOT_SELECTED:
                counts = self.counts[host, kind]
                counts[state] = count if listed[host, kind, "held_back"] else counts["held_back"]
                counts["held_back"] -= counts[state]

    def _count(self, host: str, kind: str, looked_from: str, totals: Mapping[str, Any]) -> None:
        counts = {state: totals[state] for state in WORDS if state not in ("leak", "left", NOT_SELECTED)}
        counts["leak" if self._is_named(looked_from, kind) else "left"] = without_outcome(totals)
        self.counts[host, kind].update(counts)

    def _is_named(self, host: str, kind: str) -> bool:
        """For a leak without an outcome. Where the host does not say, an audit goes by the default."""
        if (not_named := self._report["hosts"].get(host, {}).get("not_named")) is not None:
            return kind not in not_named
        return self._is_audit and kind in KINDS and KINDS[kind].clearing == "by_default"

    def of(self, finding: Finding) -> str:
        if finding["verdict"] != "leak":
            return str(finding["verdict"])
        if finding["outcome"] != "none":
            return NOT_SELECTED if finding["outcome_reason"] == NOT_SELECTED else str(finding["outcome"])
        return "left" if self.kind_to_name(finding) else "leak"

    def kind_to_name(self, leak: Finding) -> str | None:
        """Its own, or that of a leak which must go first."""
        link: Finding | None = leak
        for __ in KINDS:  # no chain is longer, but a damaged file may have a loop
            if not link:
                break
            if not (self._is_named(found_by(link), link["kind"]) or (link["host"], link["id"]) in self._taken_along):
                return str(link["kind"])
            link = self._leaks.get((link["host"], link.get("held_by")))
        return None

    def why_left(self, leak: Finding) -> str:
        kind = self.kind_to_name(leak)
        holder = "" if kind == leak["kind"] else ", the kind of a leak that must go first"
        return f"condor_cleanup_clear does not name {kind}{holder}."

    def urgent_first(self) -> list[Finding]:
        """What failed, then the other leaks that are still there, then each other state. In each, the costliest."""
        ranks = {state: bool(at) if state in STILL_THERE else at for at, state in enumerate(WORDS)}
        return sorted(self._report["findings"], key=lambda one: (ranks[self.of(one)], -weight(one["cost"])))

    def unlisted(self) -> list[dict[str, Any]]:
        """How many of each host, kind and state are counted, but not listed."""
        listed = Counter((one["host"], one["kind"], self.of(one)) for one in self._report["findings"])
        return [
            {"host": host, "kind": kind, "state": state, "count": count - listed[host, kind, state]}
            for (host, kind), counts in self.counts.items()
            for state, count in counts.items()
            if count > listed[host, kind, state]
        ]
