"""Leftover execute directories: sandboxes whose starter is gone."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..._core import options
from ..._core.cleaner import Cleaner, Due, LastLook
from ..._core.findings import AS_ITS_HOLDER, DOES_NOT_APPLY, Cost, Finding, Look, Traits, stable_id, unchecked
from ..._core.parts import Parts
from ..._core.policy import Budget
from ..._errors import NoAnswerError
from ..._host import accounts, mounts, processes, trees
from ..._host.accounts import require_root
from ..._host.installation import Installation
from ..kind import Kind
from ..shared.past_jobs import PastJobs, Trace
from ..shared.site import ExecuteRoot, Site, site_of
from . import observer
from .judge import Ruling, judge
from .records import KIND, Sandbox, Surroundings
from .shared_spool import shared_roots

IF_PRIVATE = "if only this host uses it, set roots_are_private (condor_cleanup_execute_dir_roots_are_private)"


class RootCleaner(Cleaner):
    """The sandboxes in one execute root."""

    def __init__(
        self,
        host: str,
        root: ExecuteRoot,
        site: Site,
        is_private: bool,
        past: PastJobs | None = None,
        has_volumes: bool = False,
    ) -> None:
        self._past = past
        self._host = host
        self._root = root
        self._site = site
        self._is_private = is_private
        self._has_volumes = has_volumes
        self._sizes: dict[Sandbox, int] = {}

    def look(self, leaked: Mapping[str, str]) -> Look:
        require_root()
        sandboxes = [one for one in observer.sandboxes_in(self._root.resolved) if not self._holds_a_root(one)]
        if not processes.HAS_PSUTIL and not all(self._starter(sandbox) for sandbox in sandboxes):
            return Look([unchecked(KIND, self._host, self._root.resolved, "no_psutil", processes.NO_PSUTIL)])
        rulings = self._rulings(sandboxes, leaked)
        findings = [self._finding(sandbox, ruling) for sandbox, ruling in rulings.items()]
        healthy = len(sandboxes) - len(rulings)
        return Look(self._with_origins(findings), healthy, {"": healthy})

    def _with_origins(self, findings: Sequence[Finding]) -> list[Finding]:
        own_accounts = set(map(accounts.name_of, self._site.daemon_uids))
        traces = {
            one.id: Trace(
                one.thing.starter_pid, "" if one.owner in own_accounts else one.owner, 0, one.thing.changed_at
            )
            for one in findings
            if one.owner and one.reason != "starter_leaked"
        }
        found = self._past.origins(traces.values()) if self._past else {}
        origins = {name: found[trace] for name, trace in traces.items() if trace in found}
        origins.update({one.id: AS_ITS_HOLDER for one in findings if one.reason == "starter_leaked"})
        return [one._replace(origin=origins.get(one.id, one.origin)) for one in findings]

    def _holds_a_root(self, folder: Sandbox) -> bool:
        """Such as SLOT1_EXECUTE = $(EXECUTE)/dir_1."""
        paths = (path for root in self._site.roots for path in (root.path, root.resolved))
        return any(mounts.is_within(path, folder.path) for path in paths)

    def _starter(self, sandbox: Sandbox) -> processes.Process | None:
        return observer.starter_of(sandbox, self._site.daemon_uids)

    def _rulings(self, sandboxes: Sequence[Sandbox], leaked: Mapping[str, str]) -> dict[Sandbox, Ruling]:
        starters = {sandbox: self._starter(sandbox) for sandbox in sandboxes}
        # A starter removes its sandbox before it exits, so one that is missing by now has just ended well.
        abandoned = [one for one in sandboxes if not starters[one] and os.path.lexists(one.path)]
        mount = mounts.holding(mounts.read(), self._root.resolved)
        if abandoned and mount.is_shared and not self._is_private:
            raise NoAnswerError(f"other hosts' starters may use this {mount.type} file system; {IF_PRIVATE}")
        around = observer.surroundings(self._root, abandoned)
        for sandbox, starter in starters.items():
            if starter and starter.identity in leaked:
                around[sandbox] = Surroundings(starter, mount_points=observer.mount_points_in(sandbox))
        if self._has_volumes:
            around = {one: observer.with_volume_apart(one, found) for one, found in around.items()}
        return {sandbox: ruling for sandbox in around if (ruling := judge(sandbox, around[sandbox], leaked))}

    def _finding(self, sandbox: Sandbox, ruling: Ruling) -> Finding:
        owner = _owner(sandbox)
        if owner is None and ruling.verdict == "leak" and not _is_gone(sandbox):
            ruling = Ruling("unknown", "no_answer", f"{ruling.words} But it cannot be opened to see whose it is.")
        return Finding(
            id=stable_id(KIND, self._host, sandbox.path, sandbox.inode),
            kind=KIND,
            subject=sandbox.path,
            verdict=ruling.verdict,
            reason=ruling.reason,
            evidence=ruling.words,
            owner=owner or DOES_NOT_APPLY,  # a leak without one has just gone
            # What holds it has passed a minimum age of its own, and may still be writing there.
            age_seconds=DOES_NOT_APPLY if ruling.held_by else max(0, int(time.time() - observer.last_change(sandbox))),
            cost=Cost(disk_bytes=self._size(sandbox)),
            details={"root": sandbox.root, "starter_pid": sandbox.starter_pid},
            held_by=ruling.held_by,
            traits=Traits(slots=(), commands=(), paths=(sandbox.path, os.path.join(self._root.path, sandbox.name))),
            job=sandbox.path,
            thing=sandbox,
        )

    def _size(self, sandbox: Sandbox) -> int:
        if sandbox not in self._sizes:
            self._sizes[sandbox] = 0
            with suppress(OSError), trees.opened(sandbox.root) as root:
                self._sizes[sandbox] = trees.measure(root, sandbox.name)
        return self._sizes[sandbox]

    def look_again(self, leaks: Sequence[Finding]) -> LastLook:
        """At these sandboxes alone, and without measuring them again."""
        rulings = self._rulings([leak.thing for leak in leaks], {})

        def as_it_stands(leak: Finding) -> Finding:
            ruling = rulings.get(leak.thing)
            if ruling is None:
                return leak.gone() if _is_gone(leak.thing) else leak.changed()
            if ruling.verdict != "leak":
                return leak.judged(ruling.verdict, ruling.reason, f"At the last look: {ruling.words}")
            return leak

        return as_it_stands

    def act(self, due: Due) -> Iterator[Finding]:
        return map(self._remove, due)

    def _remove(self, leak: Finding) -> Finding:
        sandbox: Sandbox = leak.thing
        try:
            with trees.opened(sandbox.root) as root:
                if os.lstat(sandbox.name, dir_fd=root).st_ino != sandbox.inode or self._starter(sandbox):
                    return leak.changed()
                trees.remove(root, sandbox.name)
        except FileNotFoundError:
            return leak.gone()
        except OSError as error:
            return leak.ended("failed", "not_removed", f"{error}.")
        return leak.ended("cleared", "deleted")


def _is_gone(sandbox: Sandbox) -> bool:
    try:
        os.lstat(sandbox.path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _owner(sandbox: Sandbox) -> str | None:
    """In the nested layout `dir_N` is HTCondor's and `scratch` the user's."""
    with suppress(OSError), trees.opened(sandbox.root, sandbox.name) as folder:
        uid = os.fstat(folder).st_uid
        with suppress(OSError):
            uid = os.lstat("scratch", dir_fd=folder).st_uid if uid == os.stat(sandbox.root).st_uid else uid
        return accounts.name_of(uid)
    return None


def cleaner(condor: Installation, settings: Mapping[str, Any]) -> Parts:
    site, host, past = site_of(condor), condor.machine, PastJobs(condor)
    shared = shared_roots(condor, site)
    own = (root for root in site.roots if root.resolved not in shared)
    has_volumes = any(one.config.may_be_true("STARTD_ENFORCE_DISK_LIMITS") for one in condor.daemons("STARTD"))
    is_private = settings["roots_are_private"]
    roots = {root.resolved: RootCleaner(host, root, site, is_private, past, has_volumes) for root in own}
    return Parts(KIND, host, {**roots, **shared}, settings["deadline"])


EXECUTE_DIR = Kind(
    name=KIND,
    title="execute directories",
    daemons=("STARTD", "SCHEDD"),
    options={
        **options.limits(min_age="1h", budget_count=100, budget_percent=50),
        "roots_are_private": options.flag().described(
            "Vouches that only this host's starters use its execute roots. "
            "Without it, a root on a network file system is V(unknown)."
        ),
    },
    pool_budget=Budget(1000, 25),
    cleaner=cleaner,
    clearing="by_default",
    held_by=("ghost_slot", "stranded_starter", "orphan_proc", "job_leftover"),
    min_age_about="How long ago a leftover sandbox must have last changed.",
    budget_counts="leftover sandboxes",
    budget_share_of="the host's sandboxes",
)
