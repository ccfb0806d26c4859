"""The kinds that only advise."""

from __future__ import annotations

from ..black_hole.advisor import BLACK_HOLE
from ..disk_space.advisor import DISK_SPACE
from ..false_suspension.advisor import FALSE_SUSPENSION
from ..job_leftover.advisor import JOB_LEFTOVER
from .broken_slot import BROKEN_SLOT
from .exit_hook import EXIT_HOOK
from .log_fault import LOG_FAULT
from .tracking import TRACKING

ADVICE_KINDS = (BLACK_HOLE, BROKEN_SLOT, JOB_LEFTOVER, DISK_SPACE, TRACKING, EXIT_HOOK, FALSE_SUSPENSION, LOG_FAULT)
