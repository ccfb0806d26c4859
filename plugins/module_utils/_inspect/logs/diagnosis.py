"""From log files to findings."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ..._core.findings import Finding, Look, unchecked
from ..._host.config import Config
from ..._host.installation import Installation
from . import files
from .files import Log
from .judge import KIND, findings_of
from .reader import LogReader
from .signatures import NEEDLES
from .tally import Tally


class Diagnosis(NamedTuple):
    look: Look
    files_read: int
    bytes_read: int


def of_host(condor: Installation, window: float, time_format: str = "") -> Diagnosis:
    logs, fileless = files.of_host(condor)
    diagnosis = diagnose(logs, condor.machine, window, time_format, condor.config_of("STARTER"))
    if fileless:
        why = f"{', '.join(fileless)} write to no file; save their messages and give condor_log_info the paths"
        diagnosis.look.findings.append(unchecked(KIND, condor.machine, "logs", "no_log_file", why))
    return diagnosis


def diagnose(
    logs: Iterable[Log], host: str, window: float, time_format: str = "", starter: Config | None = None
) -> Diagnosis:
    """`window` is how many seconds back to read; 0 is no limit. Copied logs come without a starter's knobs."""
    since = datetime.fromtimestamp(max(time.time() - window, 86400)) if window else None
    tally, look, sizes = Tally(since, starter), Look(), []
    for log in sorted(logs, key=_last_written):
        reader = LogReader(log.path, time_format or log.time_format, since)
        try:
            matched = tally.add(log.path, reader.lines_with([needle.encode() for needle in NEEDLES]))
        except Exception as error:  # each unpacker has errors of its own, and one bad file stops no other
            look.findings.append(_unreadable(host, log.path, error))
        else:
            if reader.is_instead:
                why = f"it is {reader.is_instead}, and not a daemon's"
                look.findings.append(unchecked(KIND, host, log.path, "not_a_daemon_log", why))
            elif not matched and not reader.looks_like_a_log:
                why = "no line at its start has a known time format; if it is a daemon's log, set time_format"
                look.findings.append(unchecked(KIND, host, log.path, "unknown_format", why))
            elif not matched and reader.bytes_read:
                look.healthy += 1
        sizes.append(reader.bytes_read)
    look.findings += findings_of(tally, host)
    return Diagnosis(look, sum(map(bool, sizes)), sum(sizes))


def _last_written(log: Log) -> float:
    try:
        return os.stat(log.path).st_mtime
    except OSError:  # reading it will say why
        return 0


def _unreadable(host: str, path: str, error: Exception) -> Finding:
    reason = "needs_root" if isinstance(error, PermissionError) else "unreadable"
    return unchecked(KIND, host, path, reason, getattr(error, "strerror", None) or error)
