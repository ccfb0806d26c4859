"""Every kind of leak, in the order in which they are cleared."""

from __future__ import annotations

from .ghost_slot.cleaner import GHOST_SLOT
from .orphan_proc.cleaner import ORPHAN_PROC
from .spool.cleaner import SPOOL

KINDS = {kind.name: kind for kind in (GHOST_SLOT, ORPHAN_PROC, SPOOL)}
