"""What the judge of slots is given beside a claim and its queue."""

from __future__ import annotations

from typing import NamedTuple

from ..._host.processes import Process

KIND = "ghost_slot"


class Starter(NamedTuple):
    process: Process
    runs_exit_hook: bool = False
    commands: tuple[str, ...] = ()  # of all that runs below it
    sandbox: str | None = None


class Node(NamedTuple):
    vacate_seconds: int  # how long HTCondor may take to end a job by itself
    has_exit_hooks: bool = False
    has_starter_exclusions: bool = False  # by command or path, which only the starter tells
