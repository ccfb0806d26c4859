"""What the check of the playbook watch tells the collector, as triage reads it. It only says where to look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

KINDS = ("stranded_starter", "orphan_proc", "job_leftover", "execute_dir")
ATTRIBUTES = ("PoolkeeperCheckedAt", "PoolkeeperLeaks", "PoolkeeperUnknown")
STALE_SECONDS = 1800  # the longest wait between two checks, a check's deadline, and the way to the collector
AHEAD_SECONDS = 300  # a time further ahead than this would pass for fresh for too long

State = Literal["clean", "reporting", "stale", "not_watched"]


def state_of(values: Sequence[str], now: int, is_silent: bool) -> State:
    """`values` are those of ATTRIBUTES, as printed. `now` is by the collector's clock."""
    if all(value == "undefined" for value in values):
        return "not_watched"
    if is_silent or not all(value.isdecimal() for value in values):
        return "stale"
    checked_at, leaks, unknown = map(int, values)
    if not now - STALE_SECONDS <= checked_at <= now + AHEAD_SECONDS:
        return "stale"
    return "reporting" if leaks or unknown else "clean"
