"""Dedicated accounts on Windows. The accounts that HTCondor makes are always dedicated; the knobs are for others."""

from __future__ import annotations

import re
from collections import Counter

from ...module_utils._host.config import Config
from ...module_utils._inspect.dedication import AS_OWNER, REGEXP, declaring_knob, slot_users


def _forms(login: str) -> list[str]:
    """The manual has DOMAIN\\name. The starter joins the two the other way round before it matches them."""
    domain, __, name = login.rpartition("\\")
    return [login, f"{name}\\{domain}"] if domain else [login]


def pattern_for_slot_users(starter: Config) -> str:
    forms = [form for login in slot_users(starter).values() for form in _forms(login)]
    return f"({'|'.join(map(re.escape, dict.fromkeys(forms)))})" if forms else ""


def why_unsafe(starter: Config) -> str | None:
    """Why the end of a job would kill other work; None if it would not."""
    return hazard(starter, starter.text(REGEXP) or ".*") if declaring_knob(starter) else None


def hazard(starter: Config, pattern: str) -> str | None:
    """The same, if this pattern declared the accounts."""
    if starter.may_be_true(AS_OWNER):  # unlike on Linux, it is off by default
        return f"jobs can run as their owner ({AS_OWNER}), so the end of a job can kill its owner's other processes"
    try:
        declared = re.compile(f"^{pattern}$")  # as HTCondor wraps it
    except re.error as error:
        return f"it is not a regular expression that can be checked ({error}); a bad one stops every job"
    users = slot_users(starter)
    uses = Counter(map(_account, users.values()))
    for slot, login in users.items():
        if uses[_account(login)] > 1 and any(map(declared.search, _forms(login))):
            return f"{slot} does not have the account {login} to itself, so the end of a job can kill other jobs"
    return None


def _account(login: str) -> str:
    """`.\\name` and `HOST\\NAME` are one account."""
    return login.rpartition("\\")[2].lower()
