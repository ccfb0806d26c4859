"""Which files to read: the host's own logs, or those that were named."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._errors import BadOptionError
from ..._host.config import Config
from ..._host.installation import Installation

# For each daemon, the children that keep a log of their own.
SUBSYSTEMS = {"STARTD": ("STARTER",), "SCHEDD": ("SHADOW", "STARTER"), "NEGOTIATOR": ()}
NOT_FILES = ("SYSLOG", "1>", "2>", os.devnull)


class Log(NamedTuple):
    path: str
    time_format: str = ""


def of_host(condor: Installation) -> tuple[list[Log], list[str]]:
    """The logs with their rotated copies, and the subsystems that write to no file."""
    configs: list[tuple[str, Config]] = [("MASTER", condor.config)]
    for subsystem, children in SUBSYSTEMS.items():
        for daemon in condor.daemons(subsystem):
            configs += [(name, daemon.config) for name in (subsystem, *children)]
    found = [(subsystem, of_subsystem(config, subsystem)) for subsystem, config in configs]
    fileless = dict.fromkeys(subsystem for subsystem, logs in found if logs is None)
    return _once_each(log for __, logs in found for log in logs or ()), list(fileless)


def of_subsystem(config: Config, subsystem: str) -> list[Log] | None:
    """None if it writes to no file. The prefix is tried here, so that a parent's configuration will do."""
    path, time_format = (
        config.text(f"{subsystem}.{knob}") or config.text(knob) for knob in (f"{subsystem}_LOG", "DEBUG_TIME_FORMAT")
    )
    if config.flag("LOG_TO_SYSLOG") or path in NOT_FILES:
        return None
    return [Log(found, time_format) for found in _with_siblings(path)] if path else []


def _with_siblings(path: str) -> list[str]:
    """StarterLog stands for StarterLog.slot1_1 too, and each log for its .old, its dated and its packed copies."""
    folder, name = os.path.split(path)
    try:
        names = os.listdir(folder)
    except FileNotFoundError:  # the daemons have never run
        return []
    own = (one for one in names if one == name or one.startswith((f"{name}.", f"{name}-")))
    return [os.path.join(folder, one) for one in sorted(own) if not one.endswith(".lock")]


def named(paths: Iterable[str]) -> list[Log]:
    return _once_each(Log(found) for path in paths for found in _expanded(path))


def _expanded(path: str) -> Iterator[str]:
    matches = [path] if os.path.lexists(path) else sorted(glob.glob(path))
    if not matches:
        raise BadOptionError(f"paths: no file on this host matches {path!r}, or this account may not see it")
    for match in matches:
        if not os.path.isdir(match):
            yield match
            continue
        inside = (os.path.join(match, name) for name in sorted(os.listdir(match)) if "Log" in name)
        if not (logs := list(filter(os.path.isfile, inside))):
            raise BadOptionError(f"paths: the folder {match!r} has no file with Log in its name; name the files")
        yield from logs


def _once_each(logs: Iterable[Log]) -> list[Log]:
    return list({os.path.realpath(log.path): log for log in logs}.values())
