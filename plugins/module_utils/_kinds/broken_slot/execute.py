"""Execute directories that do not belong to HTCondor's account. A startd refuses those when it starts."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..._core.findings import Cost, Finding
from ..._core.text import counted
from ..._host import accounts
from ..._host.classads import Ad, number
from ..._host.config import Config
from ..advisor import advice, losing

FIRST_RELEASE = (24, 4)
AT_START = (1, 3)  # of SlotBrokenCode. With 1 the refused directory has left the slot no disk


class Folder(NamedTuple):
    path: str
    owner: str
    right_owner: str


def with_wrong_owner(startd: Config) -> Iterator[Folder]:
    uid = _uid_of_htcondor(startd)
    for path in dict.fromkeys(path for __, path in startd.matching(r"(?:SLOT\d+_)?EXECUTE")):
        with suppress(FileNotFoundError):  # the slot's own code says that
            if uid is not None and (owner := os.stat(path).st_uid) != uid:
                yield Folder(path, accounts.name_of(owner), accounts.name_of(uid))


def _uid_of_htcondor(startd: Config) -> int | None:
    """A startd writes its address as that account, however it came to choose it."""
    with suppress(OSError):
        return os.stat(startd.text("STARTD_ADDRESS_FILE")).st_uid
    named = startd.text("CONDOR_IDS").partition(".")[0]
    return int(named) if named.isdecimal() else accounts.uid_of("condor")


def has_broken(folder: Folder, slot: Ad, startd: Config, release: tuple[int, ...]) -> bool:
    own = startd.text(f"SLOT{number(slot, 'SlotID')}_EXECUTE") or startd.text("EXECUTE")
    return release >= FIRST_RELEASE and own == folder.path and number(slot, "SlotBrokenCode") in AT_START


def refused(kind: str, host: str, folder: Folder, lost: Cost, restart: str) -> Finding:
    words = f"{_fault(folder)}, so the startd has refused it, and {counted(lost.cpus, 'core')} take no job."
    evidence = f"{words} {_remedy(folder)} {restart}"
    return losing(advice(kind, host, folder.path, "execute_refused", evidence, **folder._asdict()), lost)


def warning(kind: str, host: str, folder: Folder, release: tuple[int, ...]) -> Finding:
    when = "whenever it starts" if release >= FIRST_RELEASE else "after an upgrade to HTCondor 24.4 or newer"
    evidence = f"{_fault(folder)}. The startd will refuse it {when}, and take no job. {_remedy(folder)}"
    return advice(kind, host, folder.path, "execute_will_be_refused", evidence, **folder._asdict())


def _fault(folder: Folder) -> str:
    return f"The execute directory {folder.path} belongs to {folder.owner} and not to {folder.right_owner}"


def _remedy(folder: Folder) -> str:
    return (
        f"Run `chown {shlex.quote(folder.right_owner)} {shlex.quote(folder.path)}` as root; if others use that "
        "directory too, give HTCondor one of its own instead."
    )
