"""Hosts as the page shows them: in the matrix, on the map, and as what a search must not take for clean."""

from __future__ import annotations

from typing import Any

from ..model import NOT_CHECKED
from ..overview import Overview
from ..words import STATUS_WORDS

MOST_ROWS = 12  # of the matrix; a larger pool also gets the map
NOTHING_THERE = ("cleared", "clean", "none")


class Hosts:
    def __init__(self, overview: Overview) -> None:
        self._overview = overview
        self._hosts = overview.hosts_with_nodes
        found = {state: words for state, words in overview.states.words.items() if state not in ("cleared", "kept")}
        # The gravest first.
        self.words = {
            **found,
            "unchecked": "not checked",
            "cleared": "cleared",
            "clean": "clean",
            "none": "does not apply",
        }
        self.has_map = len(self._hosts) > MOST_ROWS
        self.kinds = self._kinds_to_show()
        self._gravest = {name: self._gravest_of(name) for name in self._hosts}

    def _kinds_to_show(self) -> list[str]:
        """Those with something to say. A column of clean cells for each of the others would only hide them."""
        kinds = self._overview.summary["kinds"]
        telling = [kind for kind, totals in kinds.items() if totals["leak"] or totals["advice"] or totals["unknown"]]
        left_out = [kind for host in self._hosts.values() for kind in host.get("not_checked") or ()]
        return list(dict.fromkeys([*telling, *left_out])) or list(kinds)

    def cell(self, name: str, kind: str) -> list[tuple[str, int]]:
        """The states of one kind on one host, the gravest first, and how many findings have each."""
        host = self._hosts[name]
        if (host["status"] in NOT_CHECKED and kind not in host["kinds"]) or kind in (host.get("not_checked") or ()):
            return [("unchecked", 0)]
        if kind not in host["kinds"]:
            return [("none", 0)]
        counts = self._overview.states.counts[name, kind]
        return [(state, counts[state]) for state in self.words if counts[state]] or [("clean", 0)]

    def _gravest_of(self, name: str) -> str:
        host = self._hosts[name]
        states = {self.cell(name, kind)[0][0] for kind in (*host["kinds"], *(host.get("not_checked") or ()))}
        states.add({"checked": "clean", "no_htcondor": "none"}.get(host["status"], "unchecked"))
        return next(state for state in self.words if state in states)

    @property
    def matrix(self) -> dict[str, Any]:
        """All of a small pool. Of a large one, the worst of those that are not clean now."""
        lost, order = {one.name: one.lost for one in self._overview.worst_hosts_now}, list(self.words)
        names = [*lost, *sorted(self._hosts.keys() - lost, key=lambda name: (order.index(self._gravest[name]), name))]
        names = [name for name in names if not self.has_map or self._gravest[name] not in NOTHING_THERE]
        rows: list[dict[str, Any]] = [
            {"name": name, "cells": {kind: self.cell(name, kind) for kind in self.kinds}, "lost": lost.get(name)}
            for name in names[:MOST_ROWS]
        ]
        states = {state for row in rows for cell in row["cells"].values() for state, __ in cell}
        return {"rows": rows, "states": states, "more": len(names) - len(rows)}

    @property
    def squares(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "state": state, "cells": [self.cell(name, kind) for kind in self.kinds]}
            for name, state in self._gravest.items()
        ]

    @property
    def gaps(self) -> list[dict[str, str]]:
        missing = (self._overview.report.get("inventory") or {}).get("only_in_collector", ())
        gaps = dict.fromkeys(missing, "not in the inventory, so not checked.")
        for name, host in self._hosts.items():
            if host["status"] in NOT_CHECKED:
                gaps[name] = f"{STATUS_WORDS[host['status']]}, so not checked: {host['detail']}"
            elif host.get("not_checked"):
                gaps[name] = f"partly checked. Not looked for: {', '.join(host['not_checked'])}."
        return [{"name": name, "gap": gap} for name, gap in gaps.items()]
