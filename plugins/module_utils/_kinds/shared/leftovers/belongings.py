"""A starter that is killed does not tidy up. Whoever kills it does that in its place."""

from __future__ import annotations

import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from ...._core.exclusions import Exclusions
from ...._core.findings import Finding
from ...._deadlines import wait_for
from ...._errors import NoAnswerError
from ...._host import processes
from ...._host.installation import Installation
from ...._host.processes import Process
from .cgroups import Cgroup
from .judge import Ruling, finding_of
from .observer import IN_ORDER, Snapshot, snapshot
from .records import ReplacedError, Resource, Starter

KILL_SECONDS = 10


class Belongings:
    """The cgroups, containers and volumes of some starters. Make it while they live, and can be told from heirs."""

    def __init__(self, condor: Installation, exclusions: Exclusions, starters: Mapping[str, Process]) -> None:
        """`starters` are given by the ids of their leaks."""
        self._condor = condor
        self._exclusions = exclusions
        self._starters = starters
        seen = self._snapshot(IN_ORDER) if starters else Snapshot([], [], {})
        self._own = {
            leak: [one for one in seen.resources if _is_only_of(process, one, seen.starters)]
            for leak, process in starters.items()
        }

    def cleared_with(self, ended: Iterable[Finding]) -> Iterator[Finding]:
        """The same findings, each after what its starter has left is gone too."""
        ended = list(ended)
        own = {
            leak.id: self._own[leak.id]
            for leak in ended
            if leak.verdict == "leak" and leak.id in self._own and not processes.is_running(self._starters[leak.id])
        }
        now = self._snapshot({type(one) for resources in own.values() for one in resources})
        for leak in ended:
            before = {(one.name, one.identity) for one in own.get(leak.id, ())}
            left = [
                one
                for one in now.resources
                if (one.name, one.identity) in before and not any(_claims(other, one) for other in now.starters)
            ]
            notes = self._clear([one for one in left if not self._is_excluded(one)])
            yield leak._replace(outcome_detail=" ".join([leak.outcome_detail, *notes]).strip()) if notes else leak

    def _snapshot(self, wanted: Iterable[type[Resource]]) -> Snapshot:
        """What cannot be listed is left for the kind job_leftover, and keeps no slot from being freed."""
        with suppress(NoAnswerError, OSError):
            if sorts := set(wanted):
                return snapshot(self._condor, sorts)
        return Snapshot([], [], {})

    def _is_excluded(self, resource: Resource) -> bool:
        members = [*resource.use().processes, *resource.members()]
        return bool(self._exclusions.matching(finding_of("", resource, Ruling("kept", "excluded"), members)))

    def _clear(self, left: Sequence[Resource]) -> list[str]:
        for cgroup in (one for one in left if isinstance(one, Cgroup)):
            wait_for(partial(_kill_members, cgroup), KILL_SECONDS, 0.05)
        notes = []
        for resource in left:
            try:
                use = resource.use()
                if use.obstacle or use.processes:
                    notes.append(f"Its {resource.noun} {resource.name} is in use, and stays.")
                else:
                    resource.remove()
                    notes.append(f"Its {resource.noun} {resource.name} went with it.")
            except ReplacedError:
                pass
            except (NoAnswerError, OSError) as error:
                notes.append(f"Its {resource.noun} {resource.name} stays: {error}.")
        return notes


def _claims(starter: Starter, resource: Resource) -> bool:
    return resource.is_of(starter) or resource.may_be_of(starter)


def _is_only_of(process: Process, resource: Resource, starters: Sequence[Starter]) -> bool:
    """A stranded starter's slot may have a new job. A child of the starter is its wrapped self, or its transfer."""
    owners = [starter.process for starter in starters if resource.is_of(starter)]
    return bool(owners) and all(one.identity == process.identity or one.parent == process.pid for one in owners)


def _kill_members(cgroup: Cgroup) -> bool:
    """Whether there is no more to do. Members are listed before starters, so that none is the next job's."""
    members = [one for one in cgroup.use().processes if processes.real_uid(one) not in cgroup.daemon_uids]
    if not members or not cgroup.is_unclaimed():
        return True
    for member in members:
        with suppress(PermissionError):
            processes.send(member, signal.SIGKILL)
    return False
