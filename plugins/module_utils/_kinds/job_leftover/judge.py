"""Does a starter still own this cgroup, container or volume? Pure."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.findings import Cost, Finding, stable_id, unchecked
from .records import KIND, Starter, Thing

NOUNS = {"cgroup": "job cgroup", "container": "job container", "volume": "logical volume"}


def judge(host: str, thing: Thing, starters: Sequence[Starter]) -> Finding | None:
    """None for a thing in use. Its advice takes a second look, since a starter tidies up as it ends."""
    if any(_owns(starter, thing) for starter in starters):
        return None
    if thing.slot and (nameless := [starter.pid for starter in starters if starter.slot is None]):
        why = f"the starter with pid {nameless[0]} does not say which slot it serves"
        return unchecked(KIND, host, thing.name, "owner_unclear", why)
    return Finding(
        id=stable_id(KIND, host, thing.name, thing.identity),
        kind=KIND,
        subject=thing.name,
        verdict="advice",
        reason=f"{thing.type}_without_starter",
        evidence=f"The {NOUNS[thing.type]} {thing.name} has no starter, and {thing.state}. {thing.remedy}",
        cost=Cost(disk_bytes=thing.disk_bytes),
        details={"slot": thing.slot},
    )


def _owns(starter: Starter, thing: Thing) -> bool:
    pairs = ((thing.slot, starter.slot), (thing.starter_pid, starter.pid), (thing.volume, starter.volume))
    return any(named is not None and named == own for named, own in pairs)
