"""Suspects as compact rows. A spool can have a million, of which a report lists a few."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from ..._core.cleaner import UNMEASURED
from ..._core.findings import DOES_NOT_APPLY, Cost, Finding, Origin, Traits, stable_id
from ..._host import accounts
from .judge import Ruling, evidence_for
from .records import EMPTY_HASH_DIRECTORY, KIND, Entry, Queue
from .roots import Root

_ID, _SUBJECT, _EVIDENCE, _OWNER, _AGE, _JOB, _COST, _THING = map(
    Finding._fields.index, ("id", "subject", "evidence", "owner", "age_seconds", "job", "cost", "thing")
)


class Row(Finding):
    """A finding to every guard, but its evidence, traits, details and origin are made only when they are read."""

    __slots__ = ()
    _alike: Alike = property(itemgetter(_EVIDENCE))  # type: ignore[assignment]  # kept in place of the evidence

    @property
    def evidence(self) -> str:
        return evidence_for(self.thing, self._alike.ruling, self._alike.schedds)

    @property
    def traits(self) -> Traits:
        path = self.thing.relative_path
        return Traits(slots=(), commands=(), paths=tuple(prefix + path for prefix in self._alike.prefixes))

    @property
    def details(self) -> Mapping[str, Any]:
        return {"job_id": self.job or None, "root": self.scope}

    @property
    def origin(self) -> Origin:
        return Origin("", self.job or "", self._alike.only_schedd)

    def _replace(self, **changes: Any) -> Finding:  # type: ignore[override]
        whole = {"evidence": self.evidence, "traits": self.traits, "details": self.details, "origin": self.origin}
        return tuple.__new__(Finding, self)._replace(**{**whole, **changes})


class Alike:
    """What the rows of one root and one ruling share."""

    def __init__(self, host: str, root: Root, queues: Sequence[Queue], ruling: Ruling) -> None:
        self.ruling = ruling
        self.schedds = " and ".join(queue.schedd for queue in queues)
        is_named = len(queues) == 1 and math.isinf(queues[0].written_at)  # a queue that was read from its log is not
        self.only_schedd = self.schedds if is_named else ""
        self.prefixes = list(dict.fromkeys(os.path.join(name, "") for name in (root.path, *root.names)))
        self._host = host
        self._births = [queue.birthdate for queue in queues]
        shared = {"kind": KIND, "verdict": ruling.verdict, "reason": ruling.reason, "scope": root.path}
        known = {**Finding._field_defaults, **shared, "evidence": self, "cost": UNMEASURED}
        self._fields = [known.get(name) for name in Finding._fields]

    def row(self, entry: Entry, now: float, disk_bytes: int | None) -> Row:
        fields = self._fields.copy()
        fields[_SUBJECT] = path = self.prefixes[0] + entry.relative_path
        fields[_ID] = stable_id(KIND, self._host, path, entry.inode, self._births)
        fields[_OWNER] = accounts.name_of(entry.uid)
        fields[_AGE] = max(0, int(now - entry.changed_at))
        fields[_JOB] = DOES_NOT_APPLY if entry.type == EMPTY_HASH_DIRECTORY else entry.job
        fields[_THING] = entry
        if disk_bytes is not None:
            fields[_COST] = _cost_of(disk_bytes)
        return tuple.__new__(Row, fields)


def with_size(finding: Finding, disk_bytes: int) -> Finding:
    """A row stays a row."""
    fields = list(finding)
    fields[_COST] = _cost_of(disk_bytes)
    return tuple.__new__(type(finding), fields)


@cache
def _cost_of(disk_bytes: int) -> Cost:
    return Cost(disk_bytes=disk_bytes)
