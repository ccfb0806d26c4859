"""Does anything still need this cgroup, container or volume?"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...._core.findings import DOES_NOT_APPLY, Cost, Finding, Origin, Traits, Verdict, stable_id, unchecked
from ...._errors import NoAnswerError
from ...._host import accounts, processes
from ...._host.process_details import Details
from ...._host.processes import Process
from .records import KIND, ReplacedError, Resource, Starter, Use


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    words: str = ""
    holders: tuple[str, ...] = ()


def judge(host: str, resource: Resource, starters: Sequence[Starter], leaked: Mapping[str, str]) -> Finding | None:
    """None while it has a starter."""
    if resource.has_its_maker() or any(map(resource.is_of, starters)):
        return None
    for starter in filter(resource.may_be_of, starters):
        why = f"the starter with pid {starter.process.pid} does not say which slot it serves"
        return unchecked(KIND, host, resource.name, "owner_unclear", why)
    use = resource.use()
    return finding_of(host, resource, _ruling(resource, use, leaked), [*use.processes, *resource.members()])


def _ruling(resource: Resource, use: Use, leaked: Mapping[str, str]) -> Ruling:
    """It only predicts that leaked processes will let go: the last look knows of no leaks."""
    if use.obstacle:
        return Ruling("kept", "in_use", f" But {use.obstacle}.")
    holders = tuple(dict.fromkeys(leaked[one.identity] for one in use.processes if leaked.get(one.identity)))
    for process in use.processes:
        is_new_member = holders and processes.age(process) < processes.SETTLED_SECONDS  # of a forking family
        if process.identity not in leaked and not is_new_member:
            return Ruling("kept", "in_use", f" But {process.name}, pid {process.pid}, is using it.")
    if resource.is_retried:
        return Ruling("kept", "startd_retries", " The startd tries again by itself, and removes it once it is free.")
    if resource.doubt:
        return Ruling("unknown", "owner_unclear", f" But {resource.doubt}.")
    words = " Only leaked processes are using it." if holders else ""
    return Ruling("leak", f"{resource.type}_without_starter", words, holders)


def finding_of(host: str, resource: Resource, ruling: Ruling, members: Sequence[Process]) -> Finding:
    uid = resource.uid if resource.uid is not None else _first_uid(members)
    owner = "" if uid is None else accounts.name_of(uid)
    return Finding(
        id=stable_id(KIND, host, resource.name, resource.identity),
        kind=KIND,
        subject=resource.name,
        verdict=ruling.verdict,
        reason=ruling.reason,
        evidence=f"The {resource.noun} {resource.name} has no starter, and {resource.state}.{ruling.words}",
        owner=owner or DOES_NOT_APPLY,
        origin=Origin(user=owner, job=resource.job_id, slot=resource.slot and f"{resource.slot}@{host}"),
        # What holds it has passed a minimum age of its own.
        age_seconds=DOES_NOT_APPLY if ruling.holders else max(0, int(time.time() - resource.made_at)),
        cost=Cost(disk_bytes=resource.disk_bytes),
        details={"slot": resource.slot or None},
        traits=Traits(
            slots=(resource.slot,) if resource.slot else (),
            commands=tuple(map(_command, members)),
            paths=resource.sandboxes,
        ),
        job=resource.slot or resource.name,
        holds=resource.holds(),
        thing=resource,
    ).held(ruling.holders)


def left_by(leak: Finding, host: str, resource: Resource, reason: str, members: Sequence[Process]) -> Finding:
    """With all that is known of that leak's job, since an exclusion may name it together with one of these commands."""
    own = finding_of(host, resource, Ruling("leak", reason, holders=(leak.id,)), members)
    uids = {uid for member in members if (uid := _first_uid([member])) is not None}
    names = (own.owner, leak.owner, *leak.origin.mixed_accounts, *map(accounts.name_of, uids))
    origin = leak.origin._replace(
        slot=leak.origin.slot or own.origin.slot, mixed_accounts=tuple(one for one in names if one)
    )
    traits = Traits(*((*ours, *its) for ours, its in zip(own.traits, leak.traits)))
    return Finding(**{**own._asdict(), "origin": origin, "traits": traits})


def removal_of(leak: Finding) -> Finding:
    resource: Resource = leak.thing
    try:
        resource.remove()
    except ReplacedError:
        return leak.changed()
    except (NoAnswerError, OSError) as error:
        return leak.ended("failed", "not_removed", f"{error}.")
    return leak.ended("cleared", "removed")


def _first_uid(members: Sequence[Process]) -> int | None:
    for member in members:
        with suppress(OSError):
            return Details(member).status().uid
    return None


def _command(process: Process) -> str:
    with suppress(OSError, NoAnswerError):
        return " ".join(processes.without_hanging(process, Details(process).arguments)).strip() or process.name
    return process.name
