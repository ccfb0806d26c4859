"""The report folder on the controller."""

from __future__ import annotations

import gzip
import json
import math
import os
import tempfile
import uuid
from contextlib import suppress

from ...module_utils._core.text import printable
from ...module_utils._core.values import refuse
from ...module_utils._errors import PoolkeeperError
from ...module_utils._host import files
from . import archive, history, markdown, metrics, page, saved, scope, trend
from .model import FILE_NAME, Report

PAGE, MARKDOWN, METRICS, PREVIOUS = "report.html", "report.md", "metrics.prom", "report.previous.json"
PARTIAL = "partial"


def require_writable(folder: str) -> None:
    """Checked before anything is cleared, so that no run ends without its report."""
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        accepted = f"a folder that the controller can write to ({error.strerror})"
        raise refuse("condor_report_dir", folder, accepted) from error


def place_for(report: Report, folder: str) -> str:
    """The folder, or one inside it if the report and the plan that are there cover more."""
    with suppress(saved.UnreadableReportError):
        own = os.path.join(folder, FILE_NAME)
        if scope.is_partial(report) and scope.covers_less(report, scope.Extent.of(saved.read(own))):
            require_writable(aside := os.path.join(folder, PARTIAL))
            return aside
    return folder


def write_bytes(folder: str, name: str, data: bytes, mode: int | None = None) -> str:
    path = os.path.join(folder, name)
    try:
        files.replace(path, f"{path}.{uuid.uuid4().hex[:8]}", data, mode)  # two runs may share the folder
    except OSError as error:
        raise PoolkeeperError(f"{path} cannot be written: {error.strerror}.") from error
    return path


def write_text(folder: str, name: str, text: str) -> str:
    return write_bytes(folder, name, text.encode("utf-8", "backslashreplace"))


def write_all(
    report: Report, folder: str, previous: str | None = None, keep_seconds: float = 0, is_aside: bool = False
) -> Report:
    """Writes every format, and returns the report with its trend. `previous` is the path of the last report.

    A report that `place_for` has put aside is dated in the same folder as the others.
    """
    dated = os.path.join(os.path.dirname(folder) if is_aside else folder, archive.FOLDER)
    try:
        last = _last_report(report, folder, previous)
        report = trend.compared(report, last)
    except saved.UnreadableReportError as error:  # leaks may have been cleared by now, so the report must go out
        last, report = None, trend.not_compared(report, str(error))
    between = archive.clean_ups_between(last, report, dated) if last else ()
    report = history.carried_on(history.begun(report, keep_seconds), last, between, is_aside)
    try:
        if keep_seconds:
            _date(report, dated)
            # A shorter time takes two whole runs, so that one run with it erases nothing.
            before = ((last or {}).get("history") or {}).get("keep_seconds", 0)
            archive.prune(dated, report, math.inf if is_aside else max(keep_seconds, before))
    except (PoolkeeperError, OSError) as error:
        report = {**report, "notes": [*report["notes"], printable(f"The dated reports are not up to date: {error}")]}
    write_formats(report, folder)
    return report


def _date(report: Report, folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    write_bytes(folder, archive.name_of(report), gzip.compress(json.dumps(report).encode(), compresslevel=3))


def write_again(report: Report, folder: str) -> Report:
    """A saved report, with the comparison that it has."""
    with suppress(saved.UnreadableReportError):
        _set_aside(report, folder)
    if "last_success_at" not in report:
        report = trend.compared(report, None)
    write_formats(report, folder)
    return report


def write_formats(report: Report, folder: str) -> None:
    """With no new comparison. report.json comes first, so that it is there whatever happens to the rest."""
    write_text(folder, FILE_NAME, saved.as_text(report))
    write_text(folder, METRICS, metrics.render(report))
    write_text(folder, MARKDOWN, markdown.render(report))
    write_text(folder, PAGE, page.render(report))


def _last_report(report: Report, folder: str, named: str | None) -> Report | None:
    if named and os.path.isdir(named):
        named = os.path.join(named, FILE_NAME)
    if not named or os.path.realpath(named) == os.path.realpath(os.path.join(folder, FILE_NAME)):
        return _set_aside(report, folder)
    if os.path.realpath(named) == os.path.realpath(os.path.join(folder, PREVIOUS)):
        return saved.read(named)
    with suppress(saved.UnreadableReportError):
        _set_aside(report, folder)
    return saved.read(named)


def _set_aside(report: Report, folder: str) -> Report | None:
    """The folder's report of an earlier run. It is kept under another name, even if it cannot be read."""
    own = os.path.join(folder, FILE_NAME)
    if not os.path.exists(own):
        return None
    data = saved.bytes_of(own)
    try:
        last = saved.parse(data, own)
    except saved.UnreadableReportError:
        write_bytes(folder, PREVIOUS, data)
        raise
    if trend.is_same_run(report, last):
        return saved.read(os.path.join(folder, PREVIOUS)) if last.get("trend") else None
    write_bytes(folder, PREVIOUS, data)
    return last
