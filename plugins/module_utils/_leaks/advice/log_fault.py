"""Faults that the host's own logs show."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._host.installation import Installation
from ..._logs import diagnosis, judge
from ..._logs.files import SUBSYSTEMS
from ..._sweep import options
from ..._sweep.findings import Look
from .advisor import advice_kind


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    return diagnosis.of_host(condor, settings["since"]).look


LOG_FAULT = advice_kind(judge.KIND, tuple(SUBSYSTEMS), _examine, {"since": options.age(judge.DEFAULT_WINDOW)})
