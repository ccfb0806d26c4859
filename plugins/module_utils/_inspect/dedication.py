"""Dedicated accounts. HTCondor kills all that such an account started during a job, whoever's it is."""

from __future__ import annotations

import re
from collections import Counter

from .._host import accounts
from .._host.config import Config
from .slots import common_prefix, possible_slots, uncountable_knob

SHARED_ACCOUNTS = ("root", "condor", "nobody", "nfsnobody")
REGEXP = "DEDICATED_EXECUTE_ACCOUNT_REGEXP"
AS_OWNER = "STARTER_ALLOW_RUNAS_OWNER"
OLD_KNOB = "EXECUTE_LOGIN_IS_DEDICATED"
LONGEST_USER_KNOB = 19  # the starter cuts the name there


def declaring_knob(config: Config) -> str | None:
    """The knob that declares accounts dedicated, for all starters or else for those of one type of slot."""
    knobs = (scope + knob for scope, view in _by_slot_type(config).items() if (knob := _declaring(view)))
    return next(knobs, None)


def _by_slot_type(config: Config) -> dict[str, Config]:
    """What each slot type's starters see, by the type's prefix. A starter's local name is its slot's type."""
    own: dict[str, dict[str, str]] = {}
    for match, value in config.matching(rf"(SLOT_TYPE_\d+\.)({REGEXP}|{OLD_KNOB}|{AS_OWNER}|\w+_USER)"):
        own.setdefault(match[1], {})[match[2]] = value
    return {"": config, **{scope: config.overlaid(knobs) for scope, knobs in own.items()}}


def _declaring(config: Config) -> str | None:
    """Where both knobs are set, HTCondor goes by the regular expression."""
    if config.text(REGEXP):
        return REGEXP
    return OLD_KNOB if config.may_be_true(OLD_KNOB) else None


def slot_users(config: Config) -> dict[str, str]:
    return {match[1].lower(): user for match, user in config.matching(r"(SLOT\d+(?:_\d+)?)_USER")}


def user_knob(config: Config, slot: str) -> str:
    """The knob in which that slot's starter looks for its account.

    Unless it is told its slot's name, it finds that in its log's name, by the common prefix. One that finds none, or a
    short one, takes itself for slot1.
    """
    is_told = config.text("STARTER_LOG_NAME_APPEND").lower() not in ("", "true", "1")
    knows_its_name = len(slot) > 4 and (is_told or slot.startswith(common_prefix(config)))
    return f"{slot.upper() if knows_its_name else 'SLOT1'}_USER"[:LONGEST_USER_KNOB]


def _has_own_knob(config: Config, slot: str) -> bool:
    return user_knob(config, slot) == f"{slot.upper()}_USER"


def accounts_by_slot(config: Config) -> dict[str, str]:
    """Whom each slot's jobs run as, if not as their owners. HTCondor takes nobody in place of root."""
    users = {slot: config.text(user_knob(config, slot)) or _fallback(config) for slot in possible_slots(config)}
    return {slot: "nobody" if user == "root" else user for slot, user in users.items()}


def _fallback(config: Config) -> str:
    user = config.text("NOBODY_SLOT_USER")
    return "nobody" if user in ("", "root") else user


def _declared(config: Config) -> re.Pattern[str]:
    return re.compile(f"^{config.text(REGEXP) or '.*'}$")  # as HTCondor wraps it


def is_declared(config: Config, user: str) -> bool:
    """Whether the site certainly calls the account dedicated."""
    try:
        return bool((config.text(REGEXP) or config.flag(OLD_KNOB)) and _declared(config).search(user))
    except re.error:
        return False


def dedicated_accounts(config: Config) -> dict[str, str]:
    """Account to slot, where the site calls it dedicated, no other slot has it, and no job runs as its owner."""
    if config.flag(AS_OWNER) is not False or len(_by_slot_type(config)) > 1:
        return {}
    users = slot_users(config)
    uses = Counter([*{**accounts_by_slot(config), **users}.values(), _fallback(config), *SHARED_ACCOUNTS])
    return {user: slot for slot, user in users.items() if uses[user] == 1 and is_declared(config, user)}


def slots_without_account(config: Config) -> list[str]:
    return [
        slot for slot in possible_slots(config) if not (_has_own_knob(config, slot) and config.text(f"{slot}_USER"))
    ]


def unsafe_dedication(config: Config) -> str | None:
    """Why the starter's configuration would have a job's end kill other work; None if it would not."""
    return next(filter(None, map(_why_unsafe, _by_slot_type(config).values())), None)


def _why_unsafe(config: Config) -> str | None:
    knob = _declaring(config)
    if knob is None:
        return None
    try:
        declared = _declared(config)
    except re.error as error:
        return f"{REGEXP} is not a regular expression that can be checked ({error}); a bad one stops every job"
    if config.flag(AS_OWNER) is not False:
        return (
            f"{knob} is set while jobs can run as their owner (STARTER_ALLOW_RUNAS_OWNER is not False), "
            "so the end of a job can kill its owner's other processes and jobs"
        )
    if (count := uncountable_knob(config)) and declared.search(_fallback(config)):
        return (
            f"{knob} covers the account {_fallback(config)}, which slots without one of their own share, and {count} "
            "is an expression that leaves their number open"
        )
    users = {**slot_users(config), **accounts_by_slot(config)}
    # Two names with one uid are one account.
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
