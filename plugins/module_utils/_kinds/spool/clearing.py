"""Moving leftovers to the quarantine, or deleting them, if each is still the one that was judged."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import Callable

from ..._core.cleaner import Due
from ..._core.findings import Finding
from ..._errors import NoAnswerError
from ..._host import trees
from . import judge
from .counter import Counters
from .quarantine import Item, Quarantine
from .records import EMPTY_HASH_DIRECTORY, Entry, Queue, hash_directory
from .rows import with_size
from .scan import is_unchanged


class Clearing:
    def __init__(
        self, quarantine: Quarantine, queues: Callable[[], list[Queue]], settled: frozenset[str], keeps: bool
    ) -> None:
        """`queues` gives the answer of the last look.

        `settled` has the top-level hash directories that were past the minimum age when they were scanned.
        """
        self._quarantine = quarantine
        self._root = quarantine.root
        self._queues = queues
        self._settled = settled
        self._keeps = keeps
        self._counters = Counters()
        self._batch: tuple[int, str] | None = None
        self._no_batch: str | None = None
        self._last_in: dict[str, str] = {}  # by top-level hash directory, the id of its last leak

    def run(self, due: Due, leaks: Sequence[Finding]) -> Iterator[Finding]:
        # Purging first frees the space that a manifest needs.
        pending = sorted(leaks, key=lambda leak: isinstance(leak.thing, Entry))
        self._last_in = {leak.thing.top_folder: leak.id for leak in pending if isinstance(leak.thing, Entry)}
        with ExitStack() as stack:
            stack.callback(self._quarantine.drop_empty_batches)
            top = cache(lambda: stack.enter_context(trees.opened(self._root)))
            for leak in due.among(pending):
                try:
                    if self._keeps and is_worth_keeping(leak) and (problem := self._open_batch(stack, pending)):
                        yield leak.ended("failed", "no_quarantine", problem)
                    else:
                        yield self._clear(top(), leak, self._queues())
                except (NoAnswerError, OSError) as error:
                    yield leak.ended("failed", "not_removed", f"{error}.")

    def _open_batch(self, stack: ExitStack, leaks: Sequence[Finding]) -> str | None:
        """Why there is no batch. It is tried once: on a full disk, each try would write the whole manifest again."""
        if self._batch is None and self._no_batch is None:
            items = [_item(leak) for leak in leaks if is_worth_keeping(leak)]
            try:
                self._batch = stack.enter_context(self._quarantine.new_batch(items))
            except OSError as error:
                remedy = "Mend that, or set the quarantine time to 0 to delete at once."
                self._no_batch = f"The quarantine cannot be written: {error}. {remedy}"
        return self._no_batch

    def _clear(self, top: int, leak: Finding, queues: Sequence[Queue]) -> Finding:
        if isinstance(leak.thing, Item):
            self._quarantine.purge(leak.thing)
            return leak.ended("cleared", "purged")
        entry: Entry = leak.thing
        if not self._is_out_of_reach(entry, queues):
            return leak.changed()
        try:
            with trees.entered(top, *entry.folders, flags=trees.PASSAGE) as parent:
                ended = self._remove(leak, parent) if is_unchanged(parent, entry) else leak.changed()
            if ended.outcome == "cleared":
                self._prune(top, entry.folders, queues, self._last_in[entry.top_folder] == leak.id)
        except FileNotFoundError:
            return leak.gone()
        return ended

    def _is_out_of_reach(self, entry: Entry, queues: Sequence[Queue]) -> bool:
        """Whether no submit since the answer can want it. A dead id returns only when the counter reaches it."""
        is_hash = entry.type == EMPTY_HASH_DIRECTORY
        if is_hash and entry.proc is not None:
            return True  # the schedd makes such a directory again if it vanishes
        coming = [judge.coming_ids(queue, self._counters.next_cluster(queue.queue_log)) for queue in queues]
        return not any(judge.hash_is_coming(entry.cluster, ids) if is_hash else entry.cluster in ids for ids in coming)

    def _remove(self, leak: Finding, parent: int) -> Finding:
        entry: Entry = leak.thing
        if entry.type == EMPTY_HASH_DIRECTORY:
            leak = with_size(leak, trees.measure(parent, entry.name))
            try:
                os.rmdir(entry.name, dir_fd=parent)
            except OSError as error:
                if error.errno == errno.ENOTEMPTY:
                    return leak.changed()
                raise
        elif self._batch:
            descriptor, path = self._batch
            os.rename(entry.name, leak.id, src_dir_fd=parent, dst_dir_fd=descriptor)
            kept = leak._replace(details={**leak.details, "stored_at": os.path.join(path, leak.id)})
            return kept.ended("cleared", "quarantined")
        else:
            sizes = trees.Sizes()
            try:
                trees.remove(parent, entry.name, sizes)
            except FileNotFoundError:
                raise
            except OSError as error:  # a later measuring would miss the part that has gone
                return with_size(leak, sizes.total).ended("failed", "not_removed", f"{error}.")
            leak = with_size(leak, sizes.total)
        return leak.ended("cleared", "deleted")

    def _prune(self, top: int, folders: tuple[str, ...], queues: Sequence[Queue], is_last: bool) -> None:
        """Removes the hash directories that this left empty, so that a second run has nothing to do."""
        with suppress(OSError, NoAnswerError):
            for depth in reversed(range(0 if is_last else 1, len(folders))):
                empty = hash_directory(folders[: depth + 1])
                is_old_enough = depth or folders[0] in self._settled
                if not (is_old_enough and judge.judge(empty, queues) and self._is_out_of_reach(empty, queues)):
                    return
                with trees.entered(top, *empty.folders, flags=trees.PASSAGE) as parent:
                    os.rmdir(empty.name, dir_fd=parent)


def is_unwanted(thing: Entry | Item, queues: Sequence[Queue]) -> bool:
    if isinstance(thing, Item):
        return not (thing.is_whole and judge.is_queued(thing.cluster, thing.proc, queues))
    ruling = judge.judge(thing, queues)
    return ruling is not None and ruling.verdict == "leak"


def is_worth_keeping(leak: Finding) -> bool:
    return isinstance(leak.thing, Entry) and leak.thing.type != EMPTY_HASH_DIRECTORY


def _item(leak: Finding) -> Item:
    entry: Entry = leak.thing
    return Item(
        leak.id, entry.relative_path, leak.owner or "", entry.cluster, entry.proc, leak.cost.disk_bytes, leak.evidence
    )
