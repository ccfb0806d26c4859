"""A starter that is killed does not tidy up. Whoever kills it does that in its place."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ...._core.cleaner import Due
from ...._core.findings import Finding
from ...._errors import NoAnswerError
from ...._host.installation import Installation
from ...._host.processes import Process, is_running
from .cgroups import Cgroup
from .judge import left_by, removal_of
from .observer import IN_ORDER, Snapshot, snapshot
from .records import Resource, Starter
from .remains import Remains, empty, remains_of
from .volumes import Volume


class Belongings:
    """The cgroups, containers and volumes of some leaks. They are noted while those leaks' processes live."""

    def __init__(self, condor: Installation) -> None:
        self._condor = condor
        self._own: dict[str, tuple[Sequence[Process], list[Resource]]] = {}
        self._remains: list[Remains] = []

    def of_starters(self, starters: Sequence[tuple[Finding, Process]], have_their_slots: bool) -> Belongings:
        seen = self._snapshot(IN_ORDER if starters else ())
        for leak, process in starters:
            own = [one for one in seen.resources if _is_only_of(process, one, seen.starters)]
            self._own[leak.id] = [process], own
            for cgroup in (one for one in own if isinstance(one, Cgroup)):
                with suppress(NoAnswerError, OSError):
                    if remains := remains_of(self._condor.machine, leak, process, cgroup, have_their_slots):
                        self._remains.append(remains)
        return self

    def of_orphans(self, families: Mapping[str, Sequence[Process]]) -> Belongings:
        """For those that a starter left as we killed it: what they use could not go with that starter."""
        seen = self._snapshot((Volume, Cgroup) if families else ())
        users = [(one, {user.identity for user in one.use().processes}) for one in _unclaimed(seen)]
        for leak, members in families.items():
            self._own[leak] = members, [one for one, own in users if any(member.identity in own for member in members)]
        return self

    def in_words(self) -> dict[str, list[str]]:
        return {leak: [f"{one.noun} {one.name}" for one in noted] for leak, (__, noted) in self._own.items() if noted}

    def cleared_with(self, ended: Iterable[Finding], due: Due) -> Iterator[Finding]:
        """The same findings, each after what it has left is gone too."""
        ended = list(ended)
        leaks = {leak.id for leak in ended if leak.verdict == "leak"}
        own = {
            leak: noted for leak, (live, noted) in self._own.items() if leak in leaks and not any(map(is_running, live))
        }
        # First, since what a job has left running holds its volume too. After an error they are said to be in use.
        with suppress(NoAnswerError, OSError):
            empty([one for one in self._remains if one.leak.id in own], due)
        now = _unclaimed(self._snapshot({type(one) for noted in own.values() for one in noted}))
        for leak in ended:
            before = {(one.name, one.identity) for one in own.get(leak.id, ())}
            notes = [self._clear(one, leak, due) for one in now if (one.name, one.identity) in before]
            yield leak._replace(outcome_detail=" ".join([leak.outcome_detail, *notes]).strip()) if notes else leak

    def _snapshot(self, wanted: Collection[type[Resource]]) -> Snapshot:
        """What cannot be listed is left for the kind job_leftover, and keeps no slot from being freed."""
        with suppress(NoAnswerError, OSError):
            if wanted:
                return snapshot(self._condor, wanted)
        return Snapshot([], [], {})

    def _clear(self, resource: Resource, leak: Finding, due: Due) -> str:
        its, use = f"Its {resource.noun} {resource.name}", resource.use()
        if use.obstacle or use.processes:
            return f"{its} is still in use."
        leftover = left_by(leak, self._condor.machine, resource, f"{resource.type}_without_starter", resource.members())
        if due.exclusions.matching(leftover):
            return f"{its} is excluded."
        due.journal("intent", [leftover])
        ended = removal_of(leftover)
        due.journal("outcome", [ended])
        if ended.outcome == "failed":
            return f"{its} stays: {ended.outcome_detail}"
        return f"{its} went with it." if ended.outcome == "cleared" else f"{its} now belongs to the slot's next job."


def _unclaimed(seen: Snapshot) -> list[Resource]:
    return [
        one
        for one in seen.resources
        if not (one.has_its_maker() or any(one.is_of(other) or one.may_be_of(other) for other in seen.starters))
    ]


def _is_only_of(process: Process, resource: Resource, starters: Sequence[Starter]) -> bool:
    """A stranded starter's slot may have a new job. A child of the starter is its wrapped self, or its transfer."""
    owners = [starter.process for starter in starters if resource.is_of(starter)]
    return bool(owners) and all(one.identity == process.identity or one.parent == process.pid for one in owners)
