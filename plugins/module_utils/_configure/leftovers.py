"""Wrappers and slot accounts that the configuration no longer names."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from .._errors import NoAnswerError
from .._host import processes
from .._host.config import Config
from .._inspect import hooks
from . import hook_plan, slot_accounts


class Leftovers(NamedTuple):
    wrappers: Sequence[str] = ()
    accounts: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [*self.wrappers, *self.accounts]


def unused(starter: Config, with_accounts: bool) -> Leftovers:
    named = {value for __, value in starter.matching(r".*_(HOOK_JOB_EXIT|USER)")}
    wrappers = [path for path in hook_plan.installed() if path not in named]
    return Leftovers(wrappers, [name for name in slot_accounts.made() if with_accounts and name not in named])


def may_be_in_use(config_folder: str, is_changing: bool) -> bool:
    """A starter keeps what it read when it began, so one that is older than the last change may need them."""
    since_change = 0 if is_changing else time.time() - os.stat(config_folder).st_mtime
    starters = (process for process in processes.all_running() if process.name == "condor_starter")
    return any(processes.age(starter) >= since_change - 1 for starter in starters)


def remove(leftovers: Leftovers, timeout: float) -> tuple[list[str], list[str]]:
    """What was removed, and why the rest was not."""
    removed, troubles = list(leftovers.wrappers), []
    for path in leftovers.wrappers:
        os.unlink(path)
        with suppress(OSError):
            os.rmdir(hooks.WRAPPER_FOLDER)
    for name in leftovers.accounts:
        try:
            slot_accounts.delete(name, timeout)
            removed.append(name)
        except NoAnswerError as error:
            troubles.append(f"The account {name} stays: {error}")
    return removed, troubles
