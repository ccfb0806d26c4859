"""Faults that the host's own logs show."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core import options
from ..._core.findings import Look
from ..._host.installation import Installation
from ..._inspect.logs import diagnosis, judge
from ..._inspect.logs.files import SUBSYSTEMS
from ..advisor import advice_kind


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    return diagnosis.of_host(condor, settings["since"]).look


LOG_FAULT = advice_kind(
    judge.KIND,
    "faults in the logs",
    tuple(SUBSYSTEMS),
    _examine,
    {
        "since": options.age(judge.DEFAULT_WINDOW).described(
            "How far back to read the daemons' logs. V(0) reads everything."
        )
    },
)
