"""The options of the two modules that write configuration. The role's variables are read by the same rules."""

from __future__ import annotations

import math
import re

from .._core import options, values
from .._core.options import Option, Options
from . import knobs

TRACKING = ("none", "auto", "cgroup", "pid_namespace", "gid", "dedicated_accounts")


def choice(*allowed: str) -> Option:
    """The first is the default."""

    def read(name: str, value: object) -> str:
        if (word := str(value).strip().lower()) not in allowed:
            raise values.refuse(name, value, f"one of {', '.join(allowed)}")
        return word

    return Option({"type": "str", "choices": list(allowed), "default": allowed[0]}, read)


def _matching(default: str, pattern: str, accepted: str) -> Option:
    def read(name: str, value: object) -> str:
        if not re.fullmatch(pattern, text := str(value).strip(), re.ASCII):
            raise values.refuse(name, value, accepted)
        return text

    return Option({"type": "str", "default": default}, read)


def _file_name(default: str) -> Option:
    return _matching(default, r"\w[\w.-]{0,99}", "a file's name without its folder, such as 99-poolkeeper.conf")


def _gids(name: str, value: object) -> str:
    match = re.fullmatch(r"(\d+)\s*-\s*(\d+)", str(value).strip(), re.ASCII)
    if not match or not 1000 <= int(match[1]) <= int(match[2]) < min(2**31, int(match[1]) + 10000):
        raise values.refuse(name, value, "a range of up to 10000 group ids from 1000 up, such as 90000-90999")
    return f"{int(match[1])}-{int(match[2])}"


def whole_seconds(name: str, value: object) -> int:
    if not 1 <= (seconds := values.duration(name, value)) < 2**31:
        raise values.refuse(name, value, "a duration of a second or more, such as 90s, 5m or 12h")
    return math.ceil(seconds)


_WRITING: Options = {
    **options.HTCONDOR,
    "settings": Option({"type": "dict", "default": {}}, knobs.read),
    "state": choice("present", "absent"),
    "restart": choice("never", "drain"),
    "drain_timeout": Option({"type": "str", "default": "1h"}, whole_seconds),
    "trial_job": Option({"type": "bool", "default": True}, values.flag),
}
# The two default names differ, so that a task never replaces the role's file.
CONFIG: Options = {**_WRITING, "name": _file_name("98-poolkeeper-task.conf")}
SETUP: Options = {
    **_WRITING,
    "name": _file_name("99-poolkeeper.conf"),
    "tracking": choice(*TRACKING),
    "tracking_gids": Option({"type": "str", "default": "90000-90999"}, _gids),
    "account_prefix": _matching("condor-", r"[a-z_][a-z0-9_-]{0,19}", "up to 20 small letters, digits, - and _"),
    "allow_account_change": options.flag(),
    "execute_login_is_dedicated": Option({"type": "bool"}, values.flag),
    "protect_quarantine": Option({"type": "bool", "default": True}, values.flag),
    "hook_timeout": Option({"type": "str"}, whole_seconds),
    "hook_wrapper": options.flag(),
}
