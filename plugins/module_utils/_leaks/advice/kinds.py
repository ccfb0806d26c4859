"""The kinds that only advise."""

from __future__ import annotations

from ..false_suspension.advisor import FALSE_SUSPENSION
from .exit_hook import EXIT_HOOK
from .log_fault import LOG_FAULT
from .tracking import TRACKING

ADVICE_KINDS = (TRACKING, EXIT_HOOK, FALSE_SUSPENSION, LOG_FAULT)
