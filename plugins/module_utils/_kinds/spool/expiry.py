"""Quarantined leftovers whose time is up."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from ..._core.findings import DOES_NOT_APPLY, Cost, Finding, Traits, stable_id
from ..._core.text import span
from .judge import is_queued
from .quarantine import Item
from .records import KIND, Queue
from .roots import Root

EXPIRED, ROOM_NEEDED = "quarantine_expired", "room_needed"


def judge_item(
    item: Item, root: Root, queues: Sequence[Queue], retention: float, is_full: bool = False
) -> Finding | None:
    """None while it is simply waiting, on a disk that has room for it."""
    waited = time.time() - item.quarantined_at
    origin = os.path.join(root.path, item.relative_path)
    finding = Finding(
        id=stable_id(KIND, item.batch, item.id),
        kind=KIND,
        subject=os.path.join(item.batch, item.id),
        verdict="leak",
        reason=EXPIRED,
        evidence=f"It was {origin}, and has been in quarantine for {span(max(0, waited))}.",
        owner=item.owner or DOES_NOT_APPLY,
        # It passed the minimum age and the budget when it was quarantined.
        age_seconds=DOES_NOT_APPLY,
        job=DOES_NOT_APPLY,
        cost=Cost(disk_bytes=item.disk_bytes),
        details={"quarantine_id": item.id, "path": origin},
        traits=Traits(
            slots=(),
            commands=(),
            paths=(item.stored_at, *(os.path.join(name, item.relative_path) for name in (root.path, *root.names))),
        ),
        thing=item,
    )
    if item.is_whole and is_queued(item.cluster, item.proc, queues):
        words = "A job with its id is in the queue again. Restore it or purge it with condor_quarantine."
        return finding.judged("advice", "job_is_back", words)
    if waited >= retention or not item.is_whole:
        return finding
    return finding._replace(reason=ROOM_NEEDED) if is_full else None
