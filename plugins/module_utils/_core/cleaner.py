"""What a kind implements, and the last look that stands between a proved leak and its clearing."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Callable

from .._errors import NoAnswerError
from .exclusions import Exclusions
from .findings import Cost, Finding, Look

Journalling = Callable[[str, Sequence[Finding]], None]  # takes the event
LastLook = Callable[[Finding], Finding]  # takes a leak, and gives the finding with its id as it stands now
ONLY_LOOKS = "only_looks"  # in a cleaner's settings: nothing will be cleared, so `act` will measure nothing
UNMEASURED = Cost()  # told by its identity: `act` measures the thing as it goes, or else `measure` does


class Cleaner(ABC):
    """A kind implements `look`, and `act` if it can clear. The rest has defaults that are safe."""

    look_lifetime: float = 10  # seconds for which a last look holds, while the leaks are cleared one by one

    @abstractmethod
    def look(self, leaked: Mapping[str, str]) -> Look:
        """Observes and judges. `leaked` maps what earlier kinds' leaks hold to the ids of those leaks."""

    def act(self, due: Due) -> Iterator[Finding]:
        """Clears and confirms each leak that `due` hands out, and yields it as it ended."""
        raise NotImplementedError("this kind has no way of clearing")

    def look_again(self, leaks: Sequence[Finding]) -> LastLook:
        """The last look at these leaks. A kind for which a whole look costs too much may look at them alone."""
        look = self.look({})
        now = {finding.id: finding for finding in look.findings}
        return lambda leak: now.get(leak.id) or self.not_found(leak, look)

    def not_found(self, leak: Finding, look: Look) -> Finding:
        """How a leak ends that the last look does not list."""
        return leak.gone()

    def measure(self, findings: Sequence[Finding]) -> Sequence[Finding]:
        """The same findings, with a cost in place of UNMEASURED. It is called last, for what is still there."""
        return findings

    def belongings(self, leaks: Sequence[Finding]) -> Mapping[str, Sequence[str]]:
        """By id, what else `act` would remove with these leaks. It is called last, for what is still there."""
        return {}

    def by_part(self, leaks: Sequence[Finding]) -> Iterable[tuple[Cleaner, Sequence[Finding]]]:
        return [(self, leaks)]


class Due:
    """The leaks to clear. Iterating takes the last look, and hands out only those that pass it."""

    def __init__(
        self,
        cleaner: Cleaner,
        leaks: Sequence[Finding],
        exclusions: Exclusions,
        spare: Callable[[Finding], None],
        journal: Journalling,
    ) -> None:
        """`spare` is given each leak that does not pass, as it ended."""
        self.before_last_look = leaks  # to plan an order with, not to act on
        self._cleaner = cleaner
        self.exclusions = exclusions
        self._spare = spare
        self.journal = journal  # for what goes with a leak, and is no finding of this run

    def __iter__(self) -> Iterator[Finding]:
        return self.among(self.before_last_look)

    def among(self, leaks: Sequence[Finding]) -> Iterator[Finding]:
        """Some of the leaks, in this order, after a look of their own."""
        looked_at = -math.inf
        for index, leak in enumerate(leaks):
            try:
                if time.monotonic() - looked_at > self._cleaner.look_lifetime:
                    last_look, looked_at = self._cleaner.look_again(leaks[index:]), time.monotonic()
            except (NoAnswerError, OSError) as error:
                for waiting in leaks[index:]:
                    self._spare(waiting.unanswered(error))
                return
            now = last_look(leak)
            if now is leak:
                yield leak
            elif not now.is_due:
                self._spare(now)
            elif now.before_queue != leak.before_queue or self.exclusions.matching(now):
                self._spare(leak.changed())
            else:
                yield leak._replace(thing=now.thing)


def clear(
    cleaner: Cleaner,
    leaks: Sequence[Finding],
    exclusions: Exclusions,
    spare: Callable[[Finding], None],
    journal: Journalling,
) -> Iterator[Finding]:
    """Each part takes its last look when its turn comes, so that none acts on a look that another has made old."""
    for part, own in cleaner.by_part(leaks):
        yield from part.act(Due(part, own, exclusions, spare, journal))
