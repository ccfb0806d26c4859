"""HTCondor's releases, and those whose daemons our proofs hold for."""

from __future__ import annotations

import re

OLDEST = (23, 0)


def release_in(version: str) -> tuple[int, ...]:
    """Of a version such as 25.14.1, or of an ad's CondorVersion. Empty if it has none."""
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", version, re.ASCII)
    return tuple(map(int, found.groups())) if found else ()


def too_old(version: str) -> str | None:
    """Why daemons of this version cannot be judged, if they cannot."""
    if not () < (release := release_in(version)) < OLDEST:
        return None
    return f"it is HTCondor {'.'.join(map(str, release))}, and what proves a leak is known only for 23.0 and newer"
