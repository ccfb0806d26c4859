"""What a starter makes for its job outside the sandbox, and the starters that could own it."""

from __future__ import annotations

from typing import NamedTuple

KIND = "job_leftover"


class Resource(NamedTuple):
    """It names its starter in exactly one of `slot`, `starter_pid` and `volume`."""

    type: str  # "cgroup", "container" or "volume"
    name: str
    identity: object  # what another resource of the same name would not have
    state: str  # in words
    remedy: str
    slot: str | None = None
    starter_pid: int | None = None
    volume: str | None = None
    disk_bytes: int = 0


class Starter(NamedTuple):
    pid: int
    slot: str | None
    volume: str | None = None
