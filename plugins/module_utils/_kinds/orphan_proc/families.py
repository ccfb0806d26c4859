"""One finding for all the processes that one job left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._core.findings import Cost, Finding, Traits, stable_id
from ..._core.text import counted, shortened
from ..._host import processes
from ..._host.processes import Process
from .judge import Ruling, judge
from .records import KIND, Detached, Snapshot

COMMAND_LENGTH = 200


class Family(NamedTuple):
    ruling: Ruling
    roots: Sequence[Detached]

    @property
    def accounts(self) -> set[str]:
        """More than one where the trail is a slot's, which passes from job to job."""
        return {root.marks.user for root in self.roots}

    @property
    def members(self) -> list[Process]:
        """The oldest first."""
        alive = (member for root in self.roots for member in root.family if not member.is_dead)
        return sorted(alive, key=lambda member: (member.start, member.pid))


def families_in(snapshot: Snapshot, leaked: Mapping[str, str]) -> list[Family]:
    groups: dict[tuple[str, str, str], list[tuple[Ruling, Detached]]] = defaultdict(list)
    for suspect in snapshot.detached:
        if ruling := judge(suspect, snapshot, leaked):
            # One job leaves one leak, whatever gave each part away: they are approved, excluded and ended together.
            sort = "" if ruling.verdict == "leak" else ruling.reason
            groups[ruling.trail.job, ruling.verdict, sort].append((ruling, suspect))
    return [
        Family(max((ruling for ruling, __ in group), key=_precedence), [root for __, root in group])
        for group in groups.values()
    ]


def _precedence(ruling: Ruling) -> tuple[bool, bool]:
    """If another leak holds any part of a family, all of it waits for that leak."""
    return bool(ruling.held_by), not ruling.trail.is_weak


def finding_of(family: Family, boot_id: str) -> Finding:
    ruling, trail, members = family.ruling, family.ruling.trail, family.members
    oldest = min(family.roots, key=lambda root: (root.process.start, root.process.pid))
    commands = [processes.command(member) for member in members]
    command = shortened(commands[0], COMMAND_LENGTH)
    slot = trail.slot or oldest.marks.environment.get("_CONDOR_SLOT") or None
    ended = oldest.marks.job_ended_seconds_ago
    return Finding(
        id=stable_id(KIND, boot_id, oldest.process.identity),
        lasting_id=stable_id(KIND, boot_id, trail.job, ruling.verdict),
        kind=KIND,
        subject=f"pid {oldest.process.pid}",
        verdict=ruling.verdict,
        reason=ruling.reason,
        evidence=f"{counted(len(members), 'process', 'processes')}, led by `{command}`. {trail.words}. {ruling.words}",
        owner=oldest.marks.user,
        age_seconds=int(oldest.age if ended is None else ended),
        cost=Cost(*processes.usage(members)),
        details={
            "pids": [member.pid for member in members[: processes.MOST_PIDS]],
            "processes": len(members),
            "command": command,
            "sandbox": trail.sandbox,
            "slot": slot and shortened(slot, COMMAND_LENGTH),
        },
        held_by=ruling.held_by,
        traits=Traits((slot,) if slot else (), tuple(commands), (trail.sandbox,) if trail.sandbox else ()),
        job=trail.job,
        holds=(*(member.identity for member in members), *filter(None, [trail.sandbox])),
        thing=family,
    )
