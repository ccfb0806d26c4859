"""Why jobs may fail on a node, from its configuration and from what its starters last logged."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ..._core.text import shortened
from ..._errors import NoAnswerError
from ..._host.config import Config
from ..._host.installation import Installation
from ..._inspect.logs import files
from ..._inspect.logs.judge import EXAMPLE_LENGTH
from ..._inspect.logs.lines import Line
from ..._inspect.logs.reader import LogReader
from ..exit_hook import advisor as exit_hook
from ..shared.site import EXECUTE_KNOB
from ..tracking import advisor as tracking

STOP_STARTS = ("path_refused", "gid_tracking_broken")  # reasons of advice under which no job can start
LEAST_BYTES = 1 << 20
# What a starter says as it gives up. Healthy ones log many other lines with "error" or "failed" in them.
_FATAL_LINE = re.compile(r"ERROR[: ]|Cannot find/execute|couldn't create dir|Failed to (?:transfer files|execute)")
_NEEDLES = (b"ERROR", b"Cannot find/execute", b"couldn't create dir", b"Failed to transfer", b"Failed to execute")


class Cause(NamedTuple):
    code: str
    words: str


def likely_causes(condor: Installation, startd: Config, since: float) -> list[Cause]:
    """What a starter last logged comes first. A source that cannot be read leaves the others."""
    causes: list[Cause] = []
    for source in (_logged(condor, since), _in_execute(startd), _in_settings(condor)):
        with suppress(NoAnswerError, OSError):
            causes.extend(source)
    return causes


def _logged(condor: Installation, since: float) -> Iterator[Cause]:
    start = datetime.fromtimestamp(since)
    latest: Line | None = None
    for log in files.of_subsystem(condor.config_of("STARTER"), "STARTER") or ():
        for line in LogReader(log.path, log.time_format, start).lines_with(_NEEDLES):
            if line.time and line.time >= ((latest and latest.time) or start) and _FATAL_LINE.match(line.message):
                latest = line
    if latest:
        yield Cause("starter_error", f"A starter last logged `{shortened(latest.message, EXAMPLE_LENGTH)}`.")


def _in_execute(startd: Config) -> Iterator[Cause]:
    for match, path in startd.matching(EXECUTE_KNOB):
        if not os.path.isdir(path):
            yield Cause("execute_unusable", f"{match[0]}, {path}, is not a directory.")
        elif (status := os.statvfs(path)).f_flag & os.ST_RDONLY:
            yield Cause("execute_unusable", f"{match[0]}, {path}, is on a read-only file system.")
        elif status.f_bavail * status.f_frsize < LEAST_BYTES or (status.f_files and not status.f_favail):
            yield Cause("execute_unusable", f"{match[0]}, {path}, is on a full file system.")


def _in_settings(condor: Installation) -> Iterator[Cause]:
    faults = [*exit_hook.look(condor).findings, *tracking.faults(condor)]
    # No job gets as far as its exit hook while a setting stops it from starting.
    fatal = [one for one in faults if one.reason in STOP_STARTS]
    fatal = fatal or [one for one in faults if one.reason == "jobs_rerun"]
    yield from (Cause(fault.reason, f"{fault.subject}: {fault.evidence}") for fault in fatal)
    if wrapper := condor.config_of("STARTER").text("USER_JOB_WRAPPER"):
        state = "which every job passes through" if os.access(wrapper, os.X_OK) else "which cannot be run"
        yield Cause("job_wrapper", f"USER_JOB_WRAPPER is {wrapper}, {state}.")
