"""What a starter makes for its job outside the sandbox, and the starters that could own it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ...._host.processes import Process

KIND = "job_leftover"


class Starter(NamedTuple):
    process: Process
    slot: str | None
    volume: str | None = None
    has_other_pids: bool = False  # it is in a container, and knows itself by another pid


class Use(NamedTuple):
    """What keeps a resource from being removed."""

    processes: tuple[Process, ...] = ()
    obstacle: str = ""  # in words


class ReplacedError(Exception):
    """The name now stands for another job's resource."""


@dataclass(frozen=True)
class Resource(ABC):
    type: ClassVar[str]
    noun: ClassVar[str]

    name: str
    identity: object  # what another resource of the same name would not have
    slot: str
    made_at: float
    state: str  # in words
    uid: int | None  # of its job
    sandboxes: tuple[str, ...]

    @property
    def disk_bytes(self) -> int:
        return 0

    @property
    def job_id(self) -> str:
        return ""

    @property
    def is_retried(self) -> bool:
        """The startd will try again to remove it."""
        return False

    @property
    def doubt(self) -> str:
        """Why it may be another installation's."""
        return ""

    def has_its_maker(self) -> bool:
        """The process that made it lives, even if it does not look like a starter."""
        return False

    @abstractmethod
    def is_of(self, starter: Starter) -> bool: ...

    def may_be_of(self, starter: Starter) -> bool:
        """The starter tells too little to rule that out."""
        return False

    @abstractmethod
    def use(self) -> Use:
        """It may read every process, so it is only for a resource without a starter."""

    def members(self) -> list[Process]:
        """The processes that end when it is removed."""
        return []

    def holds(self) -> tuple[str, ...]:
        return tuple(member.identity for member in self.members())

    @abstractmethod
    def remove(self) -> None:
        """Removes this very one. Raises ReplacedError, NoAnswerError or OSError."""
