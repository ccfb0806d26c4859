"""report.html: one file that loads nothing. The answer is plain HTML; the script adds the map and the table."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined, Template

from ....module_utils._core.findings import VERDICTS
from ....module_utils._core.text import counted, printable, shortened, size
from .. import groups, history, words
from ..model import Report, time_of
from ..next_steps import steps_of
from ..overview import Overview, user_of
from ..states import FOR_A_PERSON, STILL_THERE
from .hosts import Hosts

SCRIPTS = ("data", "format", "finding", "view", "table", "map", "start")


def render(report: Report) -> str:
    script = "".join(_source(f"{name}.js") for name in SCRIPTS)
    overview = Overview(report)
    hosts = Hosts(overview)
    return _template().render(
        report=report,
        made=time_of(report["generated_at"]).isoformat(),
        overview=overview,
        summary=overview.summary,
        words=words,
        accounting=groups,
        run=history.run_words(report),
        core_hours=history.core_hour_words(report),
        states=overview.states,
        steps=steps_of(overview),
        for_a_person=",".join(FOR_A_PERSON),
        hosts=hosts,
        style=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_packed(overview, hosts),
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
        printable=printable,
        size=size,
        some=words.some,
        spaced=lambda code: code.replace("_", " "),
        user=user_of,
    )
    return environment.from_string(_source("page.html"))


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _link(selection: Mapping[str, str]) -> str:
    return f"#findings?{urlencode(selection, errors='replace')}"


def _packed(overview: Overview, hosts: Hosts) -> str:
    """Compressed, so that 50,000 findings fit a mail; and as base64, in which nothing can end its element."""
    states, trend = overview.states, overview.trend or {}
    findings = [{**one, "state": states.of(one)} for one in states.urgent_first()]
    data = {
        "findings": [{**one, "why_left": states.why_left(one)} if one["state"] == "left" else one for one in findings],
        "earlier": [
            {**one, "state": state, "trend": {"state": state}}
            for state in ("gone", "unverified")
            for one in trend.get(state, ())
        ],
        "unlisted": [
            {**one, "verdict": one["state"] if one["state"] in VERDICTS else "leak"} for one in states.unlisted()
        ],
        "states": states.words,
        "state_groups": {",".join(STILL_THERE): "leaks still there", ",".join(FOR_A_PERSON): "needs a person"},
        "hosts": hosts.squares,
        "host_states": hosts.words,
        "gaps": hosts.gaps,
        "kinds": hosts.kinds,
        "controller": (overview.report.get("commands") or {}).get("controller"),
    }
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()
