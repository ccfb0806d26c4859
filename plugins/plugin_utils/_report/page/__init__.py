"""report.html: one file that loads nothing. The answer is plain HTML; the script adds the map and the table."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined, Template

from ....module_utils._core.text import counted, printable, shortened, size
from .. import words
from ..model import NOT_CHECKED, Report, time_of
from ..overview import STATE_WORDS, Overview

MOST_HOSTS = 12  # rows of the matrix; a larger pool also gets the map
# What a host is shown as, the gravest first.
HOST_STATES = {
    "failed": "could not be cleared",
    "leak": "leak",
    "advice": "advice",
    "unknown": "unknown",
    "unchecked": "not checked",
    "cleared": "cleared",
    "clean": "clean",
    "none": "does not apply",
}


def render(report: Report) -> str:
    script = _source("format.js") + _source("table.js") + _source("map.js") + _source("start.js")
    overview = Overview(report)
    return _template().render(
        report=report,
        made=time_of(report["generated_at"]).isoformat(),
        overview=overview,
        summary=overview.summary,
        words=words,
        state_words=STATE_WORDS,
        host_states=HOST_STATES,
        has_map=len(overview.hosts_with_nodes) > MOST_HOSTS,
        matrix=_matrix(overview),
        style=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_packed(overview),
    )


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        cost=words.cost_words,
        counted=counted,
        link=_link,
        moment=words.moment,
        number="{:,}".format,
        plain=lambda text, most=600: shortened(printable(text), most),
        size=size,
        some=words.some,
    )
    return environment.from_string(_source("page.html"))


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _link(selection: Mapping[str, str]) -> str:
    return f"#findings?{urlencode(selection, errors='replace')}"


def _cell(host: Mapping[str, Any], kind: str) -> list[tuple[str, int]]:
    """The states of one kind on one host, the gravest first, and how many findings have each."""
    if (host["status"] in NOT_CHECKED and kind not in host["kinds"]) or kind in (host.get("not_checked") or ()):
        return [("unchecked", 0)]
    if kind not in host["kinds"]:
        return [("none", 0)]
    totals = host["kinds"][kind]
    counts = {**totals, "leak": totals["leak"] - totals["cleared"] - totals["failed"]}
    return [(state, counts[state]) for state in HOST_STATES if counts.get(state)] or [("clean", 0)]


def _gravest(host: Mapping[str, Any]) -> str:
    states = {_cell(host, kind)[0][0] for kind in (*host["kinds"], *(host.get("not_checked") or ()))}
    states.add({"checked": "clean", "no_htcondor": "none"}.get(host["status"], "unchecked"))
    return next(state for state in HOST_STATES if state in states)


def _kinds_to_show(report: Report) -> list[str]:
    """Those with something to say. A column of clean cells for each of the others would only hide them."""
    kinds = report["summary"]["kinds"]
    telling = [kind for kind, totals in kinds.items() if totals["leak"] or totals["advice"] or totals["unknown"]]
    left_out = [kind for host in report["hosts"].values() for kind in host.get("not_checked") or ()]
    return list(dict.fromkeys([*telling, *left_out])) or list(kinds)


def _matrix(overview: Overview) -> dict[str, Any]:
    hosts, kinds = overview.hosts_with_nodes, _kinds_to_show(overview.report)
    lost = {share.name: share.lost for share in overview.worst_hosts}
    order = list(HOST_STATES)
    others = sorted((name for name in hosts if name not in lost), key=lambda name: order.index(_gravest(hosts[name])))
    rows: list[dict[str, Any]] = [
        {"name": name, "cells": {kind: _cell(hosts[name], kind) for kind in kinds}, "lost": lost.get(name)}
        for name in [*lost, *others][:MOST_HOSTS]
    ]
    states = {state for row in rows for cell in row["cells"].values() for state, __ in cell}
    return {"kinds": kinds, "rows": rows, "states": states}


def _packed(overview: Overview) -> str:
    """Compressed, so that 50,000 findings fit a mail; and as base64, in which nothing can end its element."""
    report = overview.report
    trend, kinds = overview.trend or {}, _kinds_to_show(report)
    hosts = [
        {
            "name": name,
            "state": _gravest(host),
            "cells": [_cell(host, kind) for kind in kinds],
            "detail": host["detail"],
        }
        for name, host in overview.hosts_with_nodes.items()
    ]
    earlier = [{**one, "trend": {"state": state}} for state in ("gone", "unverified") for one in trend.get(state, ())]
    data = {"findings": report["findings"], "earlier": earlier, "hosts": hosts, "kinds": kinds, "states": HOST_STATES}
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()
