"""The local accounts that the role makes for slots."""

from __future__ import annotations

import os
import pwd
import shutil

from .._errors import PoolkeeperError
from .._host import commands
from .._host.installation import USUAL_FOLDERS

COMMENT = "HTCondor slot account made by poolkeeper"


def is_missing(name: str) -> bool:
    """Somebody else's account of that name is an error: the end of each job would kill its processes."""
    try:
        account = pwd.getpwnam(name)
    except KeyError:
        return True
    if account.pw_gecos != COMMENT:
        raise PoolkeeperError(f"The account {name} exists and was not made for a slot. Choose another account prefix.")
    return False


def made() -> list[str]:
    """From the local file, since listing a directory service can take minutes."""
    with open("/etc/passwd", errors="replace") as file:
        return [fields[0] for line in file if (fields := line.split(":"))[4:5] == [COMMENT]]


def create(name: str, timeout: float) -> None:
    # A system uid is never one that the site's directory gives to a person later.
    options = ["--system", "--user-group", "--no-create-home", "--home-dir", "/nonexistent", "--comment", COMMENT]
    commands.run([_program("useradd"), *options, "--shell", _program("nologin"), name], timeout, {})


def delete(name: str, timeout: float) -> None:
    """userdel refuses while a process has the account."""
    commands.run([_program("userdel"), name], timeout, {})


def _program(name: str) -> str:
    return shutil.which(name, path=os.pathsep.join([*USUAL_FOLDERS, "/sbin"])) or name
