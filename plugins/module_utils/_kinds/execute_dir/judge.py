"""Does anything still need this sandbox? Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._core.findings import Verdict
from ..shared.site import VOLUME_IN
from .records import Sandbox, Surroundings, UsingProcess


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    words: str
    held_by: str | None = None


def judge(sandbox: Sandbox, around: Surroundings, leaked: Mapping[str, str]) -> Ruling | None:
    """None while its starter lives, which covers file transfers and hooks."""
    if around.starter and around.starter.identity not in leaked:
        return None
    gone = f"Its starter, pid {sandbox.starter_pid}, is {'itself a leak' if around.starter else 'gone'}."
    if around.mount_points:
        return Ruling("advice", "holds_mount", f"{gone} But it has a mount, {around.mount_points[0]}. Unmount that.")
    if around.starter:
        return Ruling("leak", "starter_leaked", gone, leaked[around.starter.identity])
    if around.has_volume:
        if holder := leaked.get(f"{VOLUME_IN}{sandbox.path}"):
            return Ruling("leak", "starter_gone", f"{gone} Its job's volume is a leak too.", holder)
        return Ruling("kept", "has_volume", f"{gone} But its job's volume is still mounted; see the kind job_leftover.")
    holders = [_leak_of(user, sandbox, leaked) for user in around.users]
    for user in (user for user, holder in zip(around.users, holders) if holder is None):
        return Ruling("kept", "in_use", f"{gone} But {user.process.name}, pid {user.process.pid}, is using it.")
    for process in around.unreadable:
        return Ruling("unknown", "users_unclear", f"{gone} But {process.name}, pid {process.pid}, cannot be inspected.")
    if holders:
        return Ruling("leak", "starter_gone", f"{gone} Only leaked processes are using it.", holders[0])
    return Ruling("leak", "starter_gone", f"{gone} No process is using it, and nothing is mounted in it.")


def _leak_of(user: UsingProcess, sandbox: Sandbox, leaked: Mapping[str, str]) -> str | None:
    """A forking family has new members at each look. This only predicts: nothing in use is ever removed."""
    return leaked.get(user.process.identity) or (leaked.get(sandbox.path) if user.is_of_a_job else None)
