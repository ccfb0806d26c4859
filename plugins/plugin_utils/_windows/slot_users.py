"""The accounts of SLOT<N>_USER on Windows. Those that HTCondor makes are always dedicated, and need no knob."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

from ...module_utils._configure.problems import Problem, no_account
from ...module_utils._host.config import Config
from ...module_utils._inspect.dedication import AS_OWNER, REGEXP, declaring_knob, slot_users
from ...module_utils._inspect.origins import TracedConfig


def _forms(login: str) -> list[str]:
    """The manual has DOMAIN\\name. The starter joins the two the other way round before it matches them."""
    domain, __, name = login.rpartition("\\")
    return [login, f"{name}\\{domain}"] if domain else [login]


def pattern_for(starter: Config) -> str:
    forms = [form for login in slot_users(starter).values() for form in _forms(login)]
    return f"({'|'.join(map(re.escape, dict.fromkeys(forms)))})" if forms else ""


def problems(starter: TracedConfig, machine: str, accounts: Collection[str]) -> Iterator[Problem]:
    """Only local accounts are known, since no domain controller is asked."""
    if (knob := declaring_knob(starter)) and (why := hazard(starter, starter.text(REGEXP) or ".*")):
        remedy = "Unset SLOT<N>_USER, so that jobs get HTCondor's own accounts, which need no declaring"
        yield Problem(starter.knob(knob), f"is not safe: {why}", remedy)
    for slot, login in slot_users(starter).items():
        domain, user = login.rpartition("\\")[0].lower(), starter.knob(f"{slot.upper()}_USER")
        if not domain:
            yield Problem(user, "has no domain, so jobs could not start", "Write .\\ before a local account's name")
        elif domain in (".", machine.lower()) and _account(login) not in map(str.lower, accounts):
            yield no_account(user)


def hazard(starter: Config, pattern: str) -> str | None:
    """Why the accounts that this pattern declares are not dedicated; None if they are."""
    if starter.may_be_true(AS_OWNER):  # unlike on Linux, it is off by default
        return f"jobs can run as their owner ({AS_OWNER})"
    try:
        declared = re.compile(f"^{pattern}$")  # as HTCondor wraps it
    except re.error as error:
        return f"it is not a regular expression that can be checked ({error}); a bad one stops every job"
    users = slot_users(starter)
    uses = Counter(map(_account, users.values()))
    for slot, login in users.items():
        if uses[_account(login)] > 1 and any(map(declared.search, _forms(login))):
            return f"{slot} does not have the account {login} to itself"
    return None


def _account(login: str) -> str:
    """`.\\name` and `HOST\\NAME` are one account."""
    return login.rpartition("\\")[2].lower()
