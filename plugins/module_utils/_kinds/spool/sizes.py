"""The sizes of leftovers. One that is deleted is measured as it goes, so a look measures only where it must."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.cleaner import UNMEASURED
from ..._core.findings import Finding
from ..._host import trees
from .records import Entry
from .rows import with_size


def measured(root: str, findings: Sequence[Finding]) -> list[Finding]:
    with trees.opened(root) as top:
        return [with_size(one, _size(top, one.thing)) if one.cost is UNMEASURED else one for one in findings]


def _size(top: int, entry: Entry) -> int:
    return trees.measure(top, *entry.folders, entry.name)
