"""The kinds of Windows hosts, as the controller needs to know them. Their cleaners are in _windows/."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core import options, values
from .._core.cleaner import Cleaner
from .._core.options import Option
from .._core.policy import Budget
from .._errors import PoolkeeperError
from .._host.installation import Installation
from .kind import Kind


def _not_here(condor: Installation, settings: Mapping[str, Any]) -> Cleaner:
    raise PoolkeeperError("this kind occurs only on Windows")


# Neither has run on real Windows, so neither is cleared unless the administrator names it.
WIN_ORPHAN_PROC = Kind(
    name="win_orphan_proc",
    title="orphan processes on Windows",
    daemons=("STARTD",),
    options=options.limits(min_age="10m", budget_count=25, budget_percent=50),
    cleaner=_not_here,
    clearing="when_named",
    pool_budget=Budget(200, 25),
    is_of_windows=True,
    min_age_about="How long ago the job's oldest process must have started.",
    budget_counts="accounts with orphan processes",
)
WIN_PROFILE = Kind(
    name="win_profile",
    title="Windows profiles",
    daemons=("STARTD",),
    options={
        # A first run meets the folders of years, up to a thousand for each slot.
        **options.limits(min_age="1h", budget_count=5000, budget_percent=50),
        "retry_delay": options.duration("5s").described(
            "The time between the three attempts at a profile that is locked, or that Windows does not let go."
        ),
        "pile_warning": Option({"type": "int", "default": 500}, values.count).described(
            "Advise if this many profile folders of one account, or of C(TEMP), are left. "
            "Windows numbers them with three digits."
        ),
    },
    cleaner=_not_here,
    clearing="when_named",
    pool_budget=Budget(50000, 50),
    held_by=(WIN_ORPHAN_PROC.name,),
    is_of_windows=True,
    min_age_about="How long ago the profile must have last changed or been used.",
    budget_counts="leaked profiles",
)
WINDOWS_KINDS = (WIN_ORPHAN_PROC, WIN_PROFILE)
