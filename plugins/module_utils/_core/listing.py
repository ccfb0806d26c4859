"""How many things a finding names: a few in its sentence, and more in its details."""

from __future__ import annotations

from collections.abc import Sequence

MOST_NAMED, MOST_LISTED = 3, 20


def a_few(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (" and others" if len(names) > MOST_NAMED else "")
