"""Dedicated accounts. HTCondor kills all that such an account started during a job, whoever's it is."""

from __future__ import annotations

import re
from collections import Counter

from .._host import accounts
from .._host.config import Config
from .slots import possible_slots

SHARED_ACCOUNTS = ("root", "condor", "nobody", "nfsnobody")
REGEXP = "DEDICATED_EXECUTE_ACCOUNT_REGEXP"
OLD_KNOB = "EXECUTE_LOGIN_IS_DEDICATED"


def declaring_knob(config: Config) -> str | None:
    """The knob that declares accounts dedicated. The pattern wins, and an expression may come out true."""
    if config.text(REGEXP):
        return REGEXP
    return OLD_KNOB if config.text(OLD_KNOB) and config.flag(OLD_KNOB) is not False else None


def slot_users(config: Config) -> dict[str, str]:
    return {match[1].lower(): user for match, user in config.matching(r"(SLOT\d+(?:_\d+)?)_USER")}


def _declared(config: Config) -> re.Pattern[str]:
    return re.compile(f"^{config.text(REGEXP) or '.*'}$")  # as HTCondor wraps it


def dedicated_accounts(config: Config) -> dict[str, str]:
    """Account to slot, where the site calls it dedicated, no other slot has it, and no job runs as its owner."""
    if config.flag("STARTER_ALLOW_RUNAS_OWNER") is not False:
        return {}
    if not config.text(REGEXP) and not config.flag(OLD_KNOB):
        return {}
    try:
        declared = _declared(config)
    except re.error:
        return {}
    users = slot_users(config)
    uses = Counter([*users.values(), config.text("NOBODY_SLOT_USER"), *SHARED_ACCOUNTS])
    return {user: slot for slot, user in users.items() if uses[user] == 1 and declared.search(user)}


def slots_without_account(config: Config) -> list[str]:
    users = slot_users(config)
    return [slot for slot in possible_slots(config) if slot not in users]


def unsafe_dedication(config: Config) -> str | None:
    """Why the starter's configuration would have a job's end kill other work; None if it would not."""
    knob = declaring_knob(config)
    if knob is None:
        return None
    try:
        declared = _declared(config)
    except re.error as error:
        return f"{REGEXP} is not a regular expression that can be checked ({error}); a bad one stops every job"
    if config.flag("STARTER_ALLOW_RUNAS_OWNER") is not False:
        return (
            f"{knob} is set while jobs can run as their owner (STARTER_ALLOW_RUNAS_OWNER is not False), "
            "so the end of a job can kill its owner's other processes and jobs"
        )
    users = slot_users(config)
    fallback = config.text("NOBODY_SLOT_USER") or "nobody"
    users.update(dict.fromkeys(slots_without_account(config), fallback))
    # Two names with one uid are one account, and HTCondor takes nobody in place of root.
    users = {slot: "nobody" if user == "root" else user for slot, user in users.items()}
    identities = {user: _identity(user) for user in {*users.values(), *SHARED_ACCOUNTS}}
    uses = Counter(identities[user] for user in [*users.values(), *SHARED_ACCOUNTS])
    for slot, user in users.items():
        if declared.search(user) and uses[identities[user]] > 1:
            return (
                f"{knob} covers the account {user}, which {slot} does not have to itself, "
                "so the end of a job can kill other jobs' processes"
            )
    return None


def _identity(user: str) -> int | str:
    uid = accounts.uid_of(user)
    return user if uid is None else uid
