"""Where a tarball install or a second HTCondor is, as its running master shows."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .._errors import NoAnswerError
from . import processes
from .process_details import Details

MASTER = "condor_master"
NAME_IT = "set bin_dir and config_file (condor_bin_dir, condor_config_file)"


class Master(NamedTuple):
    bin_dir: str
    config_file: str | None  # None where HTCondor finds it by itself
    uid: int  # of HTCondor's account, or for moments root's
    overrides: tuple[str, ...] = ()  # knobs in its environment, and its local name

    @property
    def installation(self) -> tuple[object, ...]:
        return self.bin_dir, self.config_file, self.overrides


@cache  # a master that ends on a new configuration must still be found, to roll that back
def root_masters() -> frozenset[Master]:
    found = set()
    for process in processes.all_running(skip_hidden=True):
        with suppress(OSError):
            if process.name == MASTER and (master := root_master(Details(process))):
                found.add(master)
    return frozenset(found)


def root_master(details: Details) -> Master | None:
    """None for a user's, a job's or a container's."""
    if not (details.is_root() and details.shares_our("pid") and details.shares_our_root()):
        return None
    # A user can run a setuid program, such as sudo, under any name and with any environment.
    program, environment = Path(details.program()), details.environment()
    if program.name != MASTER or details.is_setuid() or "_CONDOR_SCRATCH_DIR" in environment:
        return None
    words = details.arguments()
    named = next((value for option, value in zip(words, words[1:]) if option in ("-c", "-config")), None)
    uid = details.effective_uid()
    if not details.is_root():  # it has become a user's program meanwhile
        return None
    overrides = [f"{name}={value}" for name, value in environment.items() if name.upper().startswith("_CONDOR_")]
    overrides += [value for option, value in zip(words, words[1:]) if option == "-local-name"]
    return Master(str(program.parent.parent / "bin"), named or environment.get("CONDOR_CONFIG"), uid, tuple(overrides))


def locate(masters: frozenset[Master], config_file: str | None) -> tuple[str | None, str]:
    """The main configuration file and the programs' folder. Root will run these, so no user may own a part of them."""
    places = {(config_file or master.config_file, master.bin_dir) for master in masters}
    if len(places) > 1:
        raise NoAnswerError(f"{len(places)} installations of HTCondor run here, and none is on the PATH; {NAME_IT}")
    ((found, bin_dir),) = places
    owners = {master.uid for master in masters}
    if doubt := _first_doubt([*_programs_in(bin_dir), *([] if config_file or not found else [found])], owners):
        raise NoAnswerError(f"HTCondor runs from {os.path.dirname(bin_dir)}, but {doubt}; to use it, {NAME_IT}")
    return found, bin_dir


def doubt_about(master: Master, programs_too: bool) -> str | None:
    """Why root must not read that master's configuration, or run its programs."""
    paths = _programs_in(master.bin_dir) if programs_too else []
    return _first_doubt([*paths, *filter(None, [master.config_file])], {master.uid})


def _programs_in(bin_dir: str) -> list[str]:
    paths = [os.path.join(bin_dir, "condor_config_val"), os.path.join(os.path.dirname(bin_dir), "sbin")]
    patterns = ("bin/condor_*", "sbin/condor_*", "lib*/*.so*")
    return paths + [str(one) for pattern in patterns for one in Path(bin_dir).parent.glob(pattern) if one.exists()]


def _first_doubt(paths: list[str], accounts: set[int]) -> str | None:
    return next(filter(None, (_doubt_about(Path(path), {0, *accounts}) for path in paths)), None)


def _doubt_about(path: Path, owners: set[int]) -> str | None:
    if not path.is_absolute():
        return f"{path} is not an absolute path"
    for part in (path, *path.parents, *Path(os.path.realpath(path)).parents):
        try:
            status = part.stat()
        except OSError as error:
            return f"{part} cannot be read ({error.strerror})"
        is_open = status.st_mode & stat.S_IWOTH or (status.st_mode & stat.S_IWGRP and status.st_gid)
        if is_open or status.st_uid not in owners:
            return f"others than root and HTCondor's account may write to {part}"
    return None
