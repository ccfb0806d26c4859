"""What differs between Linux and Windows: our file, HTCondor's programs and its service. Nothing here decides."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from .._host.processes import Process
from .._inspect.master import Running
from .._inspect.origins import TracedConfig, TracedInstallation

if TYPE_CHECKING:
    from .problems import Problem


class System(Protocol):
    path: str  # of our file
    text: str  # as it was found; empty for no file
    is_unfinished: bool  # a run was killed in the middle
    settling_seconds: float  # a daemon may take a value and end on its first use
    way_to_restart: str
    way_to_be_allowed: str

    def with_text(self, text: str) -> TracedInstallation: ...  # HTCondor as it would be with that in our file
    def as_it_is(self) -> TracedInstallation: ...
    def write(self, text: str) -> None: ...
    def note(self, event: str, entry: Mapping[str, Any], is_unfinished: bool = False) -> None: ...  # in the journal
    def unusable_logs(self, paths: Collection[str]) -> Collection[str]: ...

    def job_start_problems(
        self, starter: TracedConfig, startd: Process | None, to_create: Collection[str]
    ) -> Iterable[Problem]: ...

    def lacks_gids(self, starter: TracedConfig, startd: Process) -> bool: ...
    def running_daemons(self, condor: TracedInstallation) -> dict[str, Running]: ...
    def ended(self, condor: TracedInstallation, running: Mapping[str, Running]) -> list[str]: ...
    def has_master(self, condor: TracedInstallation) -> bool: ...
    def start_master(self) -> None: ...
    def force_reconfig(self, old_master: Running, trouble: str) -> None: ...  # of one that takes no commands
