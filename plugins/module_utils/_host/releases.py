"""The HTCondor releases whose daemons our proofs hold for."""

from __future__ import annotations

import re

OLDEST_SERIES = 23


def is_too_old(version: str) -> bool:
    """Of a version such as 10.9.0, or of an ad's CondorVersion."""
    series = re.search(r"(\d+)\.\d+\.\d+", version, re.ASCII)
    return series is not None and int(series[1]) < OLDEST_SERIES


def why_too_old(version: str) -> str:
    return (
        f"this is HTCondor {version}, and what proves a leak is known only for {OLDEST_SERIES}.0 and newer. "
        "Upgrade HTCondor"
    )
