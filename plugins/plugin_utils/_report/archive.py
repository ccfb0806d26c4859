"""The dated reports, in a folder of their own. Nothing else in it is touched."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone

from ...module_utils._core.findings import stable_id
from . import saved
from .model import Report, time_of

FOLDER = "history"
_TIME = "%Y-%m-%dT%H%M%SZ"
_NAME = re.compile(r"(?P<time>\d{4}-\d\d-\d\dT\d{6}Z)-(?P<mode>[a-z]+)-(?P<run>[0-9a-f]{16})\.json\.gz", re.ASCII)


def name_of(report: Report) -> str:
    return f"{time_of(report['generated_at']):{_TIME}}-{report['mode']}-{_run_of(report)}.json.gz"


def _run_of(report: Report) -> str:
    """A saved report can have any text as its id."""
    run = report.get("run_id", report["generated_at"])
    return run if re.fullmatch("[0-9a-f]{16}", run) else stable_id(run)


def _dated(folder: str) -> Iterator[tuple[datetime, re.Match[str]]]:
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        with suppress(ValueError):
            if named := _NAME.fullmatch(name):
                yield datetime.strptime(named["time"], _TIME).replace(tzinfo=timezone.utc), named


def clean_ups_between(previous: Report, report: Report, folder: str) -> Iterator[Report]:
    for time, named in _dated(folder):
        is_between = time_of(previous["generated_at"]) <= time <= time_of(report["generated_at"])
        if is_between and named["mode"] == "remediate" and named["run"] not in map(_run_of, (previous, report)):
            with suppress(saved.UnreadableReportError):
                yield saved.read(os.path.join(folder, named[0]))


def prune(folder: str, report: Report, keep_seconds: float) -> None:
    """Also removes what this run's earlier batches wrote."""
    now = min(datetime.now(timezone.utc), time_of(report["generated_at"]))
    for time, named in _dated(folder):
        if (now - time).total_seconds() > keep_seconds or (
            named["run"] == _run_of(report) and named[0] != name_of(report)
        ):
            with suppress(FileNotFoundError):  # two runs may share the folder
                os.unlink(os.path.join(folder, named[0]))
