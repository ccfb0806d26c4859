"""What condor_log_info accepts and returns."""

from __future__ import annotations

import re
import socket
from collections.abc import Mapping
from typing import Any

from ..._core import options, results, values
from ..._core.findings import Look
from ..._core.options import Option
from ..._deadlines import within
from ..._host.installation import Installation
from . import diagnosis, files, times
from .diagnosis import Diagnosis
from .judge import DEFAULT_WINDOW


def _time_format(name: str, value: str) -> str:
    try:
        parts = times.pattern_of(value).groupindex
    except re.error:
        parts = {}
    if not {"d", "M"} <= parts.keys() and "s" not in parts:
        raise values.refuse(name, value, "a strftime format with a date and a time, such as '%d/%m/%y %H:%M:%S'")
    return value


def _paths(name: str, value: list[str]) -> list[str]:
    if not value or not all(path and "\0" not in path for path in value):
        raise values.refuse(name, value, "one or more paths; leave it out to read the host's own logs")
    return value


OPTIONS = {
    **options.HTCONDOR,
    "paths": Option({"type": "list", "elements": "path"}, _paths).described(
        "Files to read in place of the host's own logs. They may be packed with gzip, bzip2 or xz. Shell patterns are "
        "expanded. A folder stands for its files that have C(Log) in their name."
    ),
    "since": Option({"type": "str"}, values.age).described(
        "How far back to read. V(0) reads everything. The default is V(24h) for the host's own logs, and everything "
        "for O(paths)."
    ),
    "time_format": Option({"type": "str"}, _time_format).described(
        "The C(DEBUG_TIME_FORMAT) with which the logs were written. HTCondor's own formats and ISO 8601 need none, and "
        "the host's own setting is found by itself. Give it for O(paths) whose dates have the day before the month."
    ),
    "deadline": options.SWEEP["deadline"].described("How long reading may take before the task fails."),
    "max_findings": options.SWEEP["max_findings"].described("The most findings to return. Totals stay exact."),
}


def read_logs(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    host = socket.gethostname()
    found = within(settings["deadline"], "reading the logs", lambda: _diagnose(settings, host))
    look, files_read, bytes_read = found or Diagnosis(Look(), 0, 0)
    result = results.result_of(look, host, settings["max_findings"])
    return {"applicable": found is not None, **result, "files_read": files_read, "bytes_read": bytes_read}


def _diagnose(settings: Mapping[str, Any], host: str) -> Diagnosis | None:
    window, time_format = settings["since"], settings["time_format"] or ""
    if settings["paths"]:
        return diagnosis.diagnose(files.named(settings["paths"]), host, window or 0, time_format)
    condor = Installation(settings["timeout"], settings["config_file"], settings["bin_dir"])
    if not condor.exists:
        return None
    return diagnosis.of_host(
        condor, values.duration("since", DEFAULT_WINDOW) if window is None else window, time_format
    )
