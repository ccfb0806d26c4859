"""What a check found, for HTCondor and Prometheus. These hold numbers only, and no text from a job."""

from __future__ import annotations

import os
from pathlib import Path

from .._host import files
from .check import Checked

FOLDER = "/run/poolkeeper-watch"  # empty after a boot, so that no count outlives what it counted
AD_FILE = f"{FOLDER}/ad"
METRICS_NAME = "poolkeeper_watch.prom"
AD_PREFIX = "Poolkeeper"  # the startd puts it before each name


def as_ad(checked: Checked) -> str:
    """Advice of these kinds is a leak that only a person can clear."""
    leaks, unknown = checked.count("leak", "advice"), checked.count("unknown")
    return f"Leaks = {leaks}\nUnknown = {unknown}\nCheckedAt = {checked.time}\n"


def as_metrics(checked: Checked) -> str:
    lines = [
        "# HELP poolkeeper_watch_checked_timestamp_seconds When this host's last check began.",
        "# TYPE poolkeeper_watch_checked_timestamp_seconds gauge",
        f"poolkeeper_watch_checked_timestamp_seconds {checked.time}",
        "# HELP poolkeeper_watch_findings What that check found.",
        "# TYPE poolkeeper_watch_findings gauge",
    ]
    for kind, look in checked.looks.items():
        for verdict in "leak", "advice", "unknown":
            count = sum(finding.verdict == verdict for finding in look.findings)
            lines.append(f'poolkeeper_watch_findings{{kind="{kind}",verdict="{verdict}"}} {count}')
    return "".join(f"{line}\n" for line in lines)


def publish(checked: Checked, metrics_dir: str | None) -> None:
    """The ad first: the site's folder may be gone or full."""
    os.makedirs(FOLDER, exist_ok=True)
    os.chmod(FOLDER, 0o755)  # the startd reads it as its own account
    write(AD_FILE, as_ad(checked).encode())
    if metrics_dir:
        write(os.path.join(metrics_dir, METRICS_NAME), as_metrics(checked).encode())


def write(path: str, data: bytes, mode: int = 0o644) -> None:
    Path(draft_of(path)).unlink(missing_ok=True)  # of a run that was killed
    files.replace(path, draft_of(path), data, mode)


def draft_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.new")
