"""What the judge of slots is given beside a claim."""

from __future__ import annotations

from typing import NamedTuple

from ..._host.processes import Process
from ..shared.claims import Denial

KIND = "ghost_slot"


class Word(NamedTuple):
    """What a schedd's answer says about one claim."""

    denial: Denial | None  # None if it backs the claim
    leaving: str = ""  # the job's status, if that is removed, completed or held
    waited: int = 0  # in that status
    asked_from: str = ""  # if another host has asked


class Starter(NamedTuple):
    process: Process
    runs_exit_hook: bool = False
    commands: tuple[str, ...] = ()  # of all that runs below it
    sandbox: str | None = None


class Node(NamedTuple):
    vacate_seconds: int  # how long HTCondor may take to end a job by itself
    has_exit_hooks: bool = False
    has_starter_exclusions: bool = False  # by command or path, which only the starter tells
