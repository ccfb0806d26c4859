"""The pool's budgets. They hold however a run is cut up, although each part sees only its own hosts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Callable, NamedTuple

from ...module_utils._core.policy import LIFT_BUDGETS, Budget
from ...module_utils._core.text import counted
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.kind import Kind
from .._report.model import ExceededBudget
from .._settings import DEFAULT_POOL_BUDGETS
from . import pools
from .records import NO_SETTINGS, HostRecord, PoolRecord

Limits = Mapping[str, Budget]  # one host's budgets for its pool, where they differ from the usual ones


class Inventory(NamedTuple):
    """What the controller knows beyond the hosts that have been surveyed."""

    hosts: Sequence[str]
    limits_of: Callable[[str], Limits | None]  # None where the budgets are lifted
    may_be_a_slice: bool = False


class Part(NamedTuple):
    """How much of a pool some hosts are."""

    fraction: float  # of the hosts on which a kind occurs
    alive_elsewhere: int | None  # None if it is not known

    def allowance(self, budget: Budget, alive: int) -> float:
        """The whole pool may clear the count, or what the share comes to, whichever is more.

        A part gets a portion of that, by its hosts and its live jobs, so that all portions add up to it.
        """
        per_live_job = budget.percent / (100 - budget.percent)
        own = budget.jobs * self.fraction + per_live_job * alive
        if self.alive_elsewhere is None or not own:
            return own / 2  # the least that the other formula can give
        by_share = per_live_job * (alive + self.alive_elsewhere)
        return max(budget.jobs, by_share) * own / (budget.jobs + by_share)

    def excess(self, budget: Budget, leaked: int, alive: int, where: str) -> str | None:
        if budget.percent >= 100 or leaked <= (allowed := int(round(self.allowance(budget, alive), 6))):
            return None
        return (
            f"{counted(leaked, 'job')} leaked at once in a part of {where}. The pool's budget is {budget.jobs} or "
            f"{budget.percent:g}%, of which these hosts get {allowed:,}, since the others were not seen. "
            f"Run over the whole pool at once. Or check that nothing else is wrong, then {LIFT_BUDGETS}."
        )


def exceeded(
    batch: Sequence[HostRecord], earlier: Sequence[HostRecord], queried: Mapping[str, PoolRecord], inventory: Inventory
) -> list[ExceededBudget]:
    """The kinds of which so much of a pool looks leaked that something else must be wrong."""
    return [
        {"kind": kind, "pool": pool, "detail": detail}
        for pool in sorted({record.pool for record in batch if record.pool is not None})
        for kind, detail in _Pool(pool, queried[pool], batch, earlier, inventory).excesses()
    ]


class _Pool:
    def __init__(
        self,
        name: str,
        queried: PoolRecord,
        batch: Sequence[HostRecord],
        earlier: Sequence[HostRecord],
        inventory: Inventory,
    ) -> None:
        self._name = name
        self._where = f"the pool {name}"
        self._batch = batch
        self._members = [record for record in batch if record.pool == name]
        self._earlier = [record for record in earlier if record.pool == name]
        self._surveyed = {record.name for record in (*batch, *earlier) if record.settings != NO_SETTINGS}
        self._inventory = inventory
        self._was_queried = bool(queried.tried)
        overview = queried.overview
        # A collector that has just started, or has no ads of masters, says nothing of the pool's size.
        is_credible = overview and {record.machine for record in self._members} & set(overview["machines"])
        self._overview = overview if is_credible else None

    def excesses(self) -> Iterator[tuple[str, str]]:
        kinds = [KINDS[name] for name in DEFAULT_POOL_BUDGETS if _tally(self._members, name)[0]]
        limits = self._limits() if kinds else []
        for kind in kinds:
            # Of hosts that disagree, the stricter wins.
            budgets = sorted({own.get(kind.name, DEFAULT_POOL_BUDGETS[kind.name]) for own in limits})
            if detail := next(filter(None, (self._excess(kind, budget) for budget in budgets)), None):
                yield kind.name, detail

    def _excess(self, kind: Kind, budget: Budget) -> str | None:
        leaked, alive = _tally(self._members, kind.name)
        if kind.is_of_the_pool:
            return budget.excess(leaked, alive, self._where)
        if elsewhere := self._elsewhere(kind):
            # What earlier batches have cleared is gone from the collector, and what they left is in its count.
            others = max(elsewhere[0], _tally(self._earlier, kind.name)[0])
            return budget.excess(leaked + others, alive + elsewhere[1], self._where)
        so_far = budget.excess(*_tally([*self._earlier, *self._members], kind.name), self._where)
        part = self._part(kind)
        return so_far if so_far or part.fraction >= 1 else part.excess(budget, leaked, alive, self._where)

    def _elsewhere(self, kind: Kind) -> Sequence[int] | None:
        """The rest of the pool's tally. A collector that lacks some of these hosts' slots may lack the others' too."""
        if not self._overview:
            return None
        listed = {machine for daemon in kind.daemons for machine in self._overview["jobs"].get(daemon, ())}
        own = {record.machine for record in self._members if kind.name in record.found}
        return self._overview["elsewhere"].get(kind.name) if own <= listed else None

    def _part(self, kind: Kind) -> Part:
        sizes = self._overview["jobs"] if self._overview else {}
        jobs = {machine: count for daemon in kind.daemons for machine, count in sizes.get(daemon, {}).items()}
        others = pools.unaccounted(jobs, self._batch)
        # A daemon that has crashed is not in the collector, but its master is.
        known = set(self._overview["machines"]) if self._overview else set()
        own = (jobs.keys() - others) | (known & {one.machine for one in self._members if kind.name in one.found})
        if own:
            alive = len(others) if kind.budget_counts_hosts else sum(jobs[machine] for machine in others)
            return Part(len(own) / (len(own) + len(others)), alive)
        # A slice's inventory looks whole, and only the collector could have told.
        if others or (self._inventory.may_be_a_slice and self._was_queried):
            return Part(0, None)
        # Without their collector's word, hosts that spell it otherwise may be of this pool too.
        unplaced = sum(one.pool not in (None, self._name) and not any(one.collectors.values()) for one in self._batch)
        left_out = max(0, len(self._inventory.hosts) - len(self._batch))
        return Part(len(self._members) / (len(self._members) + unplaced + left_out), None)

    def _limits(self) -> list[Limits]:
        """Also of the pool's hosts that were left out, or a limit could choose the most lenient."""
        known = [record.settings.pool_budgets for record in (*self._earlier, *self._members)]
        left_out = [name for name in self._inventory.hosts if name not in self._surveyed]
        if self._overview and all(record.name.lower() in pools.names_of(record.machine) for record in self._members):
            in_pool = {name for machine in self._overview["machines"] for name in pools.names_of(machine)}
            left_out = [name for name in left_out if name.lower() in in_pool]
        elif self._overview and not pools.unaccounted(self._overview["machines"], [*self._earlier, *self._members]):
            left_out = []
        return [limits for limits in (*known, *map(self._inventory.limits_of, left_out)) if limits is not None]


def _tally(records: Sequence[HostRecord], kind: str) -> tuple[int, int]:
    """The jobs that leaked, and the live ones."""
    found = [record.found[kind] for record in records if kind in record.found]
    return sum(one["leaked_jobs"] for one in found), sum(one["live_jobs"] for one in found)
