"""Every kind of leak, in the order in which they are cleared."""

from __future__ import annotations

from .advice.kinds import ADVICE_KINDS
from .dead_node.cleaner import DEAD_NODE
from .execute_dir.cleaner import EXECUTE_DIR
from .ghost_slot.cleaner import GHOST_SLOT
from .orphan_proc.cleaner import ORPHAN_PROC
from .queued.phantom import PHANTOM_JOB
from .queued.removed import REMOVED_JOB
from .queued.unfetched import UNFETCHED_OUTPUT
from .spool.cleaner import SPOOL
from .stranded_starter.cleaner import STRANDED_STARTER
from .stuck_node.cleaner import STUCK_NODE
from .windows import WINDOWS_KINDS

_ON_NODES = (GHOST_SLOT, STRANDED_STARTER, ORPHAN_PROC, EXECUTE_DIR, STUCK_NODE, DEAD_NODE)
_IN_QUEUES = (SPOOL, REMOVED_JOB, PHANTOM_JOB, UNFETCHED_OUTPUT)
KINDS = {kind.name: kind for kind in (*_ON_NODES, *_IN_QUEUES, *WINDOWS_KINDS, *ADVICE_KINDS)}
