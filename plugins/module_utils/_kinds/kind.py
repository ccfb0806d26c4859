"""What a kind of leak tells the modules and the roles about itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Callable, Literal, NamedTuple

from .._core.cleaner import Cleaner
from .._core.findings import Look
from .._core.options import Options, policy_of
from .._core.policy import Budget, Policy
from .._host.installation import Installation

# The options that guard a kind, each with the value at which it holds nothing back.
_WITHOUT_LIMITS = {"min_age": 0, "budget_count": 0, "budget_percent": 100}


class PoolCheck(NamedTuple):
    """For a kind that a host cannot settle alone without every host asking the same daemons.

    It only narrows the work. A host that it cannot settle proves its own leaks.
    """

    # On each host: what to ask the pool about, as plain data. None for a kind of the pool itself.
    describe: Callable[[Installation], Any] | None
    # On one host for all: each host's result, or None where that host must look for itself.
    settle: Callable[[Installation, Mapping[str, Any]], Mapping[str, Look | None]]
    # On that host too, for the pool's budget: the jobs that leaked, and the live ones, on all nodes but these hosts.
    count_elsewhere: Callable[[Installation, Mapping[str, Any]], tuple[int, int]] | None = None


@dataclass(frozen=True)
class Kind:
    name: str
    title: str  # a plural noun phrase, for generated descriptions
    daemons: tuple[str, ...]  # the subsystems on whose hosts it occurs; none for a kind of the pool itself
    options: Options
    cleaner: Callable[[Installation, Mapping[str, Any]], Cleaner]
    clearing: Literal["by_default", "when_named", "never"] = "never"
    # What would have prevented a leak, from the configuration and the leak's reason code. Empty if nothing would.
    prevention: Callable[[Installation, str], str] | None = None
    pool_budget: Budget | None = None  # the default. A kind of the pool itself has it in its options instead
    limits_that_do_not_apply: tuple[str, ...] = ()  # options of `options.limits` that it lacks on purpose
    budget_counts_hosts: bool = False  # and not jobs
    held_by: tuple[str, ...] = ()  # kinds whose leaks can keep its own alive
    takes_along: tuple[str, ...] = ()  # those of them whose holding leaks are cleared with its own, named or not
    follows_leaks: bool = False  # leaks can be the cause of its advice, so it is looked at again after a clearing
    pool_check: PoolCheck | None = None
    is_of_windows: bool = False  # never sent to a Linux host
    # For the generated descriptions of its limits.
    min_age_about: str = ""  # whole sentences that say what the age is counted from
    budget_counts: str = "jobs that left one"  # as in "if there are more ... than this"
    budget_share_of: str = "the host's jobs"  # as in "in percent of ..."; the pool's budget takes the pool's

    def __post_init__(self) -> None:
        if self.can_clear:
            missing = [name for name in _WITHOUT_LIMITS if name not in (*self.options, *self.limits_that_do_not_apply)]
            if not (self.pool_budget or (self.is_of_the_pool and "budget_count" in self.options)):
                missing.append("pool_budget")
            if missing:
                raise TypeError(f"the kind {self.name} can clear, but lacks {', '.join(missing)}")

    @property
    def can_clear(self) -> bool:
        return self.clearing in ("by_default", "when_named")

    def policy(self, settings: Mapping[str, Any]) -> Policy:
        lacking = {name: value for name, value in _WITHOUT_LIMITS.items() if name not in self.options}
        return policy_of({**settings, **lacking})

    @property
    def is_of_the_pool(self) -> bool:
        """It lies on no host, so the one that asks the pool's daemons deals with it."""
        return self.pool_check is not None and self.pool_check.describe is None
