"""Has this process outlived its job? Pure functions over one snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..._core.findings import Verdict
from ..._host.starters import JOB_OOM_SCORE
from ..shared.site import Sandbox
from . import traces
from .records import Detached, LiveStarter, Snapshot
from .traces import Tag

TAG_WORDS = {
    "cgroup": "It is in the job cgroup of {}",
    "tracking_gid": "It has the tracking group {}",
    "volume": "It is in the mount namespace of the job that had the logical volume {}",
    "dedicated_account": "It runs as the dedicated slot account {}",
}
UNKILLABLE = "It survives SIGKILL, so it hangs in the kernel: repair the mount or device that it waits for, or reboot."


class Trail(NamedTuple):
    """Where a process's traces lead."""

    job: str  # the same for all processes that one job left
    reason: str
    words: str
    sandbox: str | None = None
    slot: str | None = None
    owners: Sequence[LiveStarter] = ()  # live starters that it belongs to
    possible_owners: Sequence[LiveStarter] = ()  # live starters that cannot be ruled out
    is_weak: bool = False  # it rests on what the process could have chosen itself, or shares with hooks


class Ruling(NamedTuple):
    trail: Trail
    verdict: Verdict
    reason: str
    words: str
    held_by: str | None = None


def judge(suspect: Detached, snapshot: Snapshot, leaked: Mapping[str, str]) -> Ruling | None:
    """None for a process that shows no sign of a job."""
    trail = _trail(suspect, snapshot)
    if suspect.marks.has_other_pids and not (trail and trail.reason == "mount_namespace"):
        return None  # a container, whose names and numbers are its own
    if trail is None:
        return _judge_nameless(suspect, snapshot)
    if suspect.marks.uid in snapshot.site.daemon_uids:
        words = "But it runs as root or as HTCondor's own account, which no job does."
        return None if trail.is_weak else Ruling(trail, "kept", "system_account", words)
    if not traces.comes_from_htcondor(suspect.marks, snapshot.site) or (
        trail.is_weak and _is_outside(suspect, snapshot)
    ):
        words = "But HTCondor did not start it: it is outside HTCondor's cgroup, or lacks a job's oom_score_adj."
        return Ruling(trail, "kept", "not_started_by_htcondor", words)
    # Its descendants would go with it, and so would the job of any starter among them.
    below = [starter for starter in snapshot.starters if starter.process.pid in {one.pid for one in suspect.family}]
    trail = trail._replace(possible_owners=(*trail.possible_owners, *below))
    return _judge_by_starters(trail, leaked) or _judge_left_behind(suspect, trail, leaked)


def _judge_by_starters(trail: Trail, leaked: Mapping[str, str]) -> Ruling | None:
    for starter in trail.owners:
        if starter.process.identity not in leaked:
            words = f"That job's starter, pid {starter.process.pid}, is still there."
            return Ruling(trail, "kept", "job_running", words)
    for starter in trail.possible_owners:
        if starter.process.identity not in leaked:
            words = f"It may yet belong to the job of the starter with pid {starter.process.pid}."
            return Ruling(trail, "unknown", "owner_unclear", words)
    return None


def _judge_left_behind(suspect: Detached, trail: Trail, leaked: Mapping[str, str]) -> Ruling:
    if trail.is_weak and suspect.marks.oom_score_adj != JOB_OOM_SCORE:
        words = "That job is over, but the process lacks a job's oom_score_adj: a hook may have left it on purpose."
        return Ruling(trail, "unknown", "weak_evidence", words)
    if suspect.marks.kill_is_pending:
        return Ruling(trail, "advice", "unkillable", f"That job is over. {UNKILLABLE}")
    if suspect.marks.has_other_pids:
        words = (
            f"That job is over, but this has a pid namespace of its own. `kill -KILL {suspect.process.pid}` ends it."
        )
        return Ruling(trail, "advice", "other_pid_namespace", words)
    if any(member.has_terminal for member in suspect.family):
        words = "That job is over, but someone may be working in its terminal. Ask the user, then end it by hand."
        return Ruling(trail, "advice", "has_terminal", words)
    for starter in (*trail.owners, *trail.possible_owners):
        words = f"Its starter, pid {starter.process.pid}, is itself part of a leak."
        return Ruling(trail, "leak", trail.reason, words, held_by=leaked[starter.process.identity])
    return Ruling(trail, "leak", trail.reason, "No starter that could have started it is left.")


def _judge_nameless(suspect: Detached, snapshot: Snapshot) -> Ruling | None:
    marks = suspect.marks
    if marks.oom_score_adj != JOB_OOM_SCORE or marks.uid in snapshot.site.daemon_uids or _is_outside(suspect, snapshot):
        return None
    elsewhere = (_trail(suspect, snapshot._replace(site=other)) for other in snapshot.site.others)
    if marks.is_on_anothers_volume or any(elsewhere):
        return None  # that installation's look judges it
    trail = Trail(suspect.process.identity, "no_job_named", "It has a job's oom_score_adj and has lost its parent")
    return Ruling(trail, "unknown", trail.reason, "Nothing ties it to one job of this HTCondor.")


def _is_outside(suspect: Detached, snapshot: Snapshot) -> bool:
    return snapshot.daemons_have_a_unit and not traces.is_in_a_condor_unit(suspect.marks.cgroups)


def _trail(suspect: Detached, snapshot: Snapshot) -> Trail | None:
    """By the strongest trace alone: what the kernel keeps outranks what a process can choose."""
    # A starter's pid may have been reused. No starter is younger than what it started.
    older = [starter for starter in snapshot.starters if starter.process.start <= suspect.process.start]
    named = traces.named_sandboxes(suspect.marks, snapshot.site)
    if mounted := traces.mounted_sandboxes(suspect.marks, snapshot.site):
        return _trail_by_mounts(suspect, mounted, older, snapshot)
    if tags := traces.tags(suspect.marks, snapshot.site):
        return _trail_by_tag(tags[0], named, older, snapshot)
    if named:
        return _trail_by_name(suspect, named, older, snapshot)
    return None


def _starters_of(sandboxes: Iterable[Sandbox], starters: Sequence[LiveStarter]) -> list[LiveStarter]:
    pids = {sandbox.starter_pid for sandbox in sandboxes}
    return [starter for starter in starters if starter.process.pid in pids]


def _trail_by_mounts(
    suspect: Detached, mounted: Sequence[Sandbox], older: Sequence[LiveStarter], snapshot: Snapshot
) -> Trail:
    own = traces.scratch_sandboxes(suspect.marks, snapshot.site)
    # A running job can mount another's sandbox, or inherit such a mount from the daemons.
    rivals = [] if own else [starter for starter in older if _could_have_started(starter, suspect, snapshot)]
    path = min(own or mounted).path
    words = f"It is in the mount namespace of the job in {path}" if own else f"It has a part of {path} mounted"
    return Trail(path, "mount_namespace", words, path, None, _starters_of(mounted, older), rivals)


def _trail_by_tag(
    tag: Tag, named: Mapping[Sandbox, list[str]], older: Sequence[LiveStarter], snapshot: Snapshot
) -> Trail:
    owners, possible = [], _starters_of(named, older)
    for starter in older:
        shown = [one for child in starter.children for one in traces.tags(child, snapshot.site) if one.type == tag.type]
        serves_its_slot = tag.slot is not None and starter.slot == tag.slot
        if tag in shown or serves_its_slot:
            owners.append(starter)
        elif not shown and None in (tag.slot, starter.slot):  # between phases, a starter shows nothing
            possible.append(starter)
    sandbox = next(iter(named)).path if len(named) == 1 else None
    words = TAG_WORDS[tag.type].format(tag.value)
    is_weak = tag.type == "dedicated_account"  # the site's hooks run as that account too
    return Trail(f"{tag.type} {tag.value}", tag.type, words, sandbox, tag.slot, owners, possible, is_weak)


def _trail_by_name(
    suspect: Detached, named: Mapping[Sandbox, list[str]], older: Sequence[LiveStarter], snapshot: Snapshot
) -> Trail:
    sandbox = max(named, key=lambda one: len(named[one]))
    ways = named[sandbox]
    # A running job can restore a saved environment, or visit another sandbox and open files there.
    is_native = len(ways) > 1 and (traces.ENVIRONMENT in ways or traces.OUTPUT in ways)
    rivals = [starter for starter in older if not is_native and _could_have_started(starter, suspect, snapshot)]
    words = f"It points to {sandbox.path} by its {' and '.join(ways)}"
    owners = _starters_of(named, older)
    return Trail(sandbox.path, "sandbox_named", words, sandbox.path, None, owners, rivals, is_weak=True)


def _could_have_started(starter: LiveStarter, suspect: Detached, snapshot: Snapshot) -> bool:
    users = {child.uid for child in starter.children} - snapshot.site.daemon_uids
    return not users or suspect.marks.uid in users
