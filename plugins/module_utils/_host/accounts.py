"""Accounts, asked once each: the name service may be a slow directory server."""

from __future__ import annotations

import os
import pwd
from functools import cache


@cache
def name_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def uid_of(name: str) -> int | None:
    try:
        return pwd.getpwnam(name).pw_uid
    except KeyError:
        return None


@cache
def groups_of(uid: int) -> frozenset[int]:
    """The groups that a login of this account gets."""
    try:
        account = pwd.getpwuid(uid)
    except KeyError:
        return frozenset()
    return frozenset(os.getgrouplist(account.pw_name, account.pw_gid))


def require_root() -> None:
    if os.geteuid() != 0:
        raise PermissionError("only root can see the namespaces and files of other users' processes; use become")
