"""Does a starter still own this cgroup, container or volume? Pure."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.findings import Cost, Finding, stable_id, unchecked
from .records import KIND, Resource, Starter

NOUNS = {"cgroup": "job cgroup", "container": "job container", "volume": "logical volume"}


def judge(host: str, resource: Resource, starters: Sequence[Starter]) -> Finding | None:
    """None for a resource in use. Its advice takes a second look, since a starter tidies up as it ends."""
    if any(_owns(starter, resource) for starter in starters):
        return None
    if resource.slot and (nameless := [starter.pid for starter in starters if starter.slot is None]):
        why = f"the starter with pid {nameless[0]} does not say which slot it serves"
        return unchecked(KIND, host, resource.name, "owner_unclear", why)
    return Finding(
        id=stable_id(KIND, host, resource.name, resource.identity),
        kind=KIND,
        subject=resource.name,
        verdict="advice",
        reason=f"{resource.type}_without_starter",
        evidence=f"The {NOUNS[resource.type]} {resource.name} has no starter, and {resource.state}. {resource.remedy}",
        cost=Cost(disk_bytes=resource.disk_bytes),
        details={"slot": resource.slot},
    )


def _owns(starter: Starter, resource: Resource) -> bool:
    pairs = ((resource.slot, starter.slot), (resource.starter_pid, starter.pid), (resource.volume, starter.volume))
    return any(named is not None and named == own for named, own in pairs)
