"""Does any queue still need this? Pure functions over a scan, and over answers that came after it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..._core.findings import Verdict
from ..._host.schedd import BUCKETS
from .records import EMPTY_HASH_DIRECTORY, Entry, Queue

IDS_AHEAD = 10  # how many of a schedd's next cluster ids count as about to be issued


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    but: str = ""  # what there is to say, beside that no queue has the job
    needs_consent: bool = False  # it may be from a queue that is lost and can still be restored


def is_queued(cluster: int, proc: int | None, queues: Sequence[Queue]) -> bool:
    for queue in queues:  # noqa: SIM110  # any() takes three times as long, and this runs for every directory
        if cluster in queue.clusters if proc is None else (cluster, proc) in queue.jobs:
            return True
    return False


def coming_ids(queue: Queue, next_cluster: int | None = None) -> range:
    """The ids from the queue's answer until shortly after `next_cluster`, a later reading of its counter."""
    latest = queue.next_cluster if next_cluster is None else next_cluster
    if latest < queue.next_cluster:  # it has wrapped, or the queue is another
        return range(2**63 - 1)
    return range(queue.next_cluster, latest + IDS_AHEAD * queue.cluster_step)


def hash_is_coming(bucket: int, coming: range) -> bool:
    return (bucket - coming.start) % BUCKETS < len(coming)


def judge(entry: Entry, queues: Sequence[Queue]) -> Ruling | None:
    """None for what is plainly in use."""
    if entry.type == EMPTY_HASH_DIRECTORY:
        return _judge_hash_directory(entry, queues)
    if is_queued(entry.cluster, entry.proc, queues):
        return None
    is_borrowed = is_beyond_log = is_older = is_issued = is_coming = False
    cluster, changed_at = entry.cluster, entry.changed_at
    for queue in queues:  # one pass, since this runs three times for every leftover
        is_borrowed |= (cluster, entry.proc) in queue.borrowed
        is_beyond_log |= changed_at > queue.written_at or cluster in queue.factories
        is_older |= changed_at < queue.birthdate + 1  # which is cut to whole seconds
        is_issued |= cluster < queue.next_cluster
        is_coming |= cluster >= queue.next_cluster and cluster in coming_ids(queue)
    if is_borrowed and entry.type == "sandbox":
        return Ruling("kept", "used_by_another_job", "But a queued job runs from it.")
    if is_beyond_log:
        later = "But it may have come after the last entry of the queue's log, so only the schedd can tell."
        return Ruling("kept", "beyond_queue_log", later)
    is_doubtful = is_older or not is_issued
    if is_coming:
        coming = "But a schedd is about to issue that id, and the new job would take these files over."
        return Ruling("advice" if is_doubtful else "kept", "id_returning", coming)
    if is_doubtful and is_queued(cluster, None, queues):
        return Ruling("advice", "id_returning", "It is from an earlier queue, but its cluster id is in use again.")
    if is_older:
        return Ruling("leak", entry.type, "It is older than that queue.", needs_consent=True)
    if not is_issued:
        return Ruling("leak", entry.type, "That queue has not issued the id yet.", needs_consent=True)
    return _plain_leak(entry.type)


@cache
def _plain_leak(type_: str) -> Ruling:
    return Ruling("leak", type_)


def evidence_for(entry: Entry, ruling: Ruling, schedds: str) -> str:
    if entry.type == EMPTY_HASH_DIRECTORY:
        return "It is an empty hash directory that no queued job maps to."
    what = "cluster" if entry.proc is None else "job"
    return f"The whole queue of {schedds} has no {what} {entry.job}. {ruling.but}".rstrip()


def _judge_hash_directory(entry: Entry, queues: Sequence[Queue]) -> Ruling | None:
    if any((entry.cluster, entry.proc) in queue.hashes for queue in queues):
        return None
    if entry.proc is None and any(hash_is_coming(entry.cluster, coming_ids(queue)) for queue in queues):
        return None  # a submit makes this directory only once, and fails if it vanishes
    return _plain_leak(entry.type)
