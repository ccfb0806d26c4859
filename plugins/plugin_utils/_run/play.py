"""The hosts of one play, which `serial` may split into batches."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .host_record import SURVEY, HostRecord


class Play:
    def __init__(self, variables: Mapping[str, Any], identity: str) -> None:
        self._variables = variables
        self.identity = identity

    def record(self, name: str) -> HostRecord:
        """Results stay registered after their play, and are no news of this one."""
        variables = self._variables["hostvars"].raw_get(name)
        is_stale = (variables.get(SURVEY) or {}).get("play", self.identity) != self.identity
        return HostRecord(name, {} if is_stale else variables)

    @cached_property
    def batch(self) -> list[HostRecord]:
        return [self.record(name) for name in self._variables["ansible_play_batch"]]

    @property
    def earlier(self) -> list[HostRecord]:
        """Those of earlier batches."""
        return [record for record in self._others if record.survey]

    @property
    def so_far(self) -> list[HostRecord]:
        """Those that the report is about. It names a host that has failed, but none that `when` has left out."""
        records = {record.name: record for record in (*self.batch, *self._others)}
        names = (name for name in self._variables["ansible_play_hosts_all"] if name not in self._waiting)
        return [records[name] for name in names if not records[name].survey.get("skipped")]

    @property
    def is_last_batch(self) -> bool:
        return not self._waiting

    @cached_property
    def _others(self) -> list[HostRecord]:
        own = set(self._variables["ansible_play_batch"])
        return [self.record(name) for name in self._variables["ansible_play_hosts_all"] if name not in own]

    @cached_property
    def _waiting(self) -> set[str]:
        return {record.name for record in self._others if not record.survey} & {*self._variables["ansible_play_hosts"]}
