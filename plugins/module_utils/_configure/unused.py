"""Wrappers and slot accounts that the configuration no longer names."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from .._errors import NoAnswerError
from .._host import processes
from .._host.config import Config
from . import hook_plan, slot_accounts


def find(starter: Config, with_accounts: bool) -> list[str]:
    """The paths of wrappers, then the names of accounts."""
    named = {value for __, value in starter.matching(r".*_(HOOK_JOB_EXIT|USER)")}
    accounts = slot_accounts.made() if with_accounts else []
    return [one for one in (*hook_plan.installed(), *accounts) if one not in named]


def may_be_in_use(config_folder: str, is_changing: bool) -> bool:
    """A starter keeps what it read when it began, so one that is older than the last change may need them."""
    since_change = 0 if is_changing else time.time() - os.stat(config_folder).st_mtime
    starters = (process for process in processes.all_running() if process.name == "condor_starter")
    return any(processes.age(starter) >= since_change - 1 for starter in starters)


def remove(names: Sequence[str], timeout: float) -> tuple[list[str], list[str]]:
    """What was removed, and why the rest was not."""
    removed, troubles = [], []
    for name in names:
        try:
            if os.path.isabs(name):
                hook_plan.uninstall(name)
            else:
                slot_accounts.delete(name, timeout)
            removed.append(name)
        except NoAnswerError as error:
            troubles.append(f"The account {name} stays: {error}")
    return removed, troubles
