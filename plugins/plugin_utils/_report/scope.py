"""How much a run set out to cover. A partial run replaces no file that covers more."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._core.findings import stable_id
from .model import Report, Scope


class Extent(NamedTuple):
    """What a file that is already there covers."""

    selection: str | None
    hosts: int
    kinds: int

    @classmethod
    def of(cls, report: Report) -> Extent:
        hosts, kinds = report["summary"]["hosts"], report["summary"]["kinds"]
        return cls((report.get("scope") or {}).get("selection"), hosts["total"] - hosts["no_htcondor"], len(kinds))


def scope_of(selection: object, hosts: int | None, kinds: int | None) -> Scope:
    """`selection` is all that chose the hosts and kinds. Their numbers are None where none was left out."""
    return {"selection": stable_id(selection), "hosts": hosts, "kinds": kinds}


def is_most_of_the_pool(hosts: int, inventory: Mapping[str, Any] | None) -> bool:
    """For a run over a whole inventory. A few machines that it lacks do not make that a slice, or a hand-made list."""
    return inventory is None or len(inventory["only_in_collector"]) < hosts


def merged(parts: Sequence[Report], inventory: Mapping[str, Any] | None) -> Scope:
    """`inventory` is the merged report's, which is None if no part covered its whole inventory."""
    scopes: list[Mapping[str, Any]] = [part.get("scope") or {} for part in parts]
    hosts, kinds = ([one.get(name) or 0 for one in scopes] for name in ("hosts", "kinds"))
    selections = sorted({str(one.get("selection")) for one in scopes})
    is_part = all(hosts) and not (inventory and is_most_of_the_pool(sum(hosts), inventory))
    return scope_of(selections, sum(hosts) if is_part else None, max(kinds) if all(kinds) else None)


def is_partial(report: Report) -> bool:
    return any((report.get("scope") or {}).get(name) is not None for name in ("hosts", "kinds"))


def covers_less(report: Report, other: Extent) -> bool:
    """The same command always replaces its own files, or a pool could never shrink."""
    scope = report.get("scope")
    if not scope or scope["selection"] == other.selection:
        return False
    return any(
        own is not None and own < most
        for own, most in ((scope.get("hosts"), other.hosts), (scope.get("kinds"), other.kinds))
    )


def left_alone(path: str) -> str:
    return f"{path} covers more hosts or kinds than this run, and is left alone. To replace it, remove it first."
