"""The state of one play's run, in files on the controller, since each step is a process of its own.

In registered variables it would grow Ansible's main process, which forks for every task on every host.
"""

from __future__ import annotations

import os
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils._core.findings import stable_id
from ...module_utils._errors import PoolkeeperError
from ...module_utils._protocol import Account, KindAnswer, TriageAnswer
from .._ansible import Action
from .._report.model import Mode, PlanHeading
from .records import HostRecord, PoolRecord

LAST_RESULT = "__condor_cleanup"  # the role's one registered variable
RUN_FILE = "run"
IS_TRIAGE = "__condor_triage"  # set in its three plays, which share one state
FOLLOWS_PLAN = "__condor_follows_plan"  # set in a play whose hosts a plan may have chosen
THE_POOL = "the pool"  # in a triage's report, the host that has what the collector and the schedds showed


@dataclass
class RunRecord:
    """What belongs to no one host."""

    mode: Mode = "audit"
    plan: PlanHeading | None = None
    pools: dict[str, PoolRecord] = field(default_factory=dict)
    machines: dict[str, list[str]] = field(default_factory=dict)  # by pool, as its collector last listed them
    accounts: dict[str, list[Account]] = field(default_factory=dict)  # by pool, before the first batch was cleared
    asked_from: set[str] = field(default_factory=set)  # the hosts whose queries of a pool were answered
    follows_triage: bool = False  # its plan is a triage's
    triage: TriageAnswer | None = None
    visits: dict[str, set[str]] = field(default_factory=dict)  # in a triage: by host, the kinds with suspects
    uses: dict[str, int] = field(default_factory=dict)  # by host, how often this play has used the role
    use: int = 0  # which of these the batch in hand is at

    def count_use(self, hosts: Sequence[str]) -> None:
        self.use = 1 + max((self.uses.get(name, 0) for name in hosts), default=0)
        self.uses.update(dict.fromkeys(map(str, hosts), self.use))


class State:
    """A host's own steps write only its record. The steps that run once have the others to themselves."""

    def __init__(self, task: Action) -> None:
        self._task = task
        self._variables = task.variables
        self._empty_answers: dict[str, KindAnswer] = {}
        self.is_triage = IS_TRIAGE in task.variables
        self._folder = Path(task.local_tmp, IS_TRIAGE if self.is_triage else task.play_id)

    @cached_property
    def run(self) -> RunRecord:
        return self._load(RUN_FILE) or RunRecord()

    @property
    def own(self) -> HostRecord:
        name = self._variables["inventory_hostname"]
        return self.host(name) or HostRecord(name)

    def host(self, name: str) -> HostRecord | None:
        record: HostRecord | None = self._load(stable_id(str(name)))
        if record:  # most answers are empty and alike, and thousands of copies would take 100 MB
            for kind, answer in record.found.items():
                if not (answer["findings"] or answer["leaks"] or "nodes" in answer):
                    record.found[kind] = self._empty_answers.setdefault(repr(answer), answer)
        return record

    def save(self, *records: HostRecord | RunRecord) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for record in records:
            path = self._folder / (stable_id(str(record.name)) if isinstance(record, HostRecord) else RUN_FILE)
            path.with_suffix(".new").write_bytes(pickle.dumps(record))
            os.replace(path.with_suffix(".new"), path)

    def last_result(self, host: str) -> Mapping[str, Any]:
        return self._task.registered(host, LAST_RESULT)

    def require_last_step(self) -> None:
        """With `ignore_errors` around the role, Ansible goes on after a step that has refused the run."""
        if self.last_result(self._variables["inventory_hostname"]).get("failed"):
            raise PoolkeeperError("An earlier step has failed, so nothing is cleared and no report is written.")

    @cached_property
    def batch(self) -> list[HostRecord]:
        """`serial` may split a play's hosts into batches."""
        names = self._play_hosts if self.is_triage else self._variables["ansible_play_batch"]
        return [self.host(name) or HostRecord(name) for name in names]

    @property
    def inventory(self) -> Sequence[str]:
        """The hosts whose budgets count. A triage clears nothing, and must not read every host's variables."""
        return sorted(self.run.visits) if self.is_triage else list(self._variables["groups"]["all"])

    @property
    def _play_hosts(self) -> Sequence[str]:
        return (
            [THE_POOL, *sorted(self.run.visits)] if self.is_triage else list(self._variables["ansible_play_hosts_all"])
        )

    @property
    def earlier(self) -> list[HostRecord]:
        """Those of earlier batches."""
        return [record for record in self._others.values() if record]

    @property
    def so_far(self) -> list[HostRecord]:
        """Those that the report is about. It names a host that has failed, but none that `when` has left out."""
        known = {record.name: record for record in (*self.batch, *self.earlier)}
        names = (name for name in self._play_hosts if name not in self._waiting)
        return [record for name in names if not (record := known.get(name) or HostRecord(name)).is_left_out]

    @property
    def is_last_batch(self) -> bool:
        return not self._waiting

    @cached_property
    def _others(self) -> dict[str, HostRecord | None]:
        own = {record.name for record in self.batch}
        names = (name for name in self._play_hosts if name not in own)
        return {name: self.host(name) or self._skipped(name) for name in names}

    def _skipped(self, name: str) -> HostRecord | None:
        """Where a condition left out a whole batch, no step ran that could have noted it."""
        return HostRecord(name, is_left_out=True) if self.last_result(name).get("skipped") else None

    @cached_property
    def _waiting(self) -> set[str]:
        return {name for name, record in self._others.items() if not record} & {*self._variables["ansible_play_hosts"]}

    def _load(self, name: str) -> Any:
        try:
            return pickle.loads((self._folder / name).read_bytes())  # written by this very run, in a private folder
        except FileNotFoundError:
            return None
