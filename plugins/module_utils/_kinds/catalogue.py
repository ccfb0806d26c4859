"""Every kind, in the order in which they are cleared. A kind comes after those whose leaks can hold its own."""

from __future__ import annotations

from .black_hole.advisor import BLACK_HOLE
from .broken_slot.advisor import BROKEN_SLOT
from .checkpoint_cleanup.advisor import CHECKPOINT_CLEANUP
from .closed_node.advisor import CLOSED_NODE
from .dead_node.cleaner import DEAD_NODE
from .disk_space.advisor import DISK_SPACE
from .execute_dir.cleaner import EXECUTE_DIR
from .exit_hook.advisor import EXIT_HOOK
from .false_suspension.advisor import FALSE_SUSPENSION
from .ghost_slot.cleaner import GHOST_SLOT
from .idle_claim.advisor import IDLE_CLAIM
from .job_leftover.cleaner import JOB_LEFTOVER
from .log_fault.advisor import LOG_FAULT
from .orphan_proc.cleaner import ORPHAN_PROC
from .phantom_job.advisor import PHANTOM_JOB
from .removed_job.cleaner import REMOVED_JOB
from .spool.cleaner import SPOOL
from .stranded_starter.cleaner import STRANDED_STARTER
from .stuck_node.cleaner import STUCK_NODE
from .tracking.advisor import TRACKING
from .unfetched_output.advisor import UNFETCHED_OUTPUT
from .windows import WINDOWS_KINDS

_IN_ORDER = (
    GHOST_SLOT,
    STRANDED_STARTER,
    ORPHAN_PROC,
    JOB_LEFTOVER,
    EXECUTE_DIR,
    STUCK_NODE,
    DEAD_NODE,
    SPOOL,
    REMOVED_JOB,
    PHANTOM_JOB,
    UNFETCHED_OUTPUT,
    CHECKPOINT_CLEANUP,
    *WINDOWS_KINDS,
    BLACK_HOLE,
    BROKEN_SLOT,
    IDLE_CLAIM,
    CLOSED_NODE,
    DISK_SPACE,
    TRACKING,
    EXIT_HOOK,
    FALSE_SUSPENSION,
    LOG_FAULT,
)
KINDS = {kind.name: kind for kind in _IN_ORDER}
