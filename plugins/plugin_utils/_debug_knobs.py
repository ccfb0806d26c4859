"""Debug profiles and flags as knobs. They are the same on every platform."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from ..module_utils._configure import knobs
from ..module_utils._configure.knobs import Knobs
from ..module_utils._core import values
from ..module_utils._errors import BadOptionError

Flags = Mapping[str, list[str]]  # by daemon

PROFILES: Mapping[str, Flags] = {
    "load": {"STARTD": ["D_LOAD:2"]},
    "tracking": {"STARTD": ["D_PROCFAMILY"], "STARTER": ["D_PROCFAMILY", "D_FULLDEBUG"]},
    "profiles": {"STARTER": ["D_FULLDEBUG"]},
    "hooks": {"STARTER": ["D_FULLDEBUG"]},
    "spool": {"SCHEDD": ["D_FULLDEBUG"]},
}
DAEMONS = (
    *("MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "SHADOW", "STARTD", "STARTER", "SHARED_PORT", "CREDD", "KBDD"),
    *("DEFRAG", "GANGLIAD", "GRIDMANAGER", "HAD", "JOB_ROUTER", "REPLICATION", "ROOSTER"),
)
# HTCondor accepts any word in silence, so a slip would only show as a log that stays quiet.
_CATEGORIES = """ACCOUNTANT ALL ALWAYS ANY AUDIT BACKTRACE CAT CATEGORY COMMAND CONFIG CRON DAEMONCORE ERROR FAILURE FDS
FULLDEBUG HOSTNAME IDENT IDLE JOB KEYBOARD LEVEL LOAD MACHINE MATCH MATERIALIZE NETWORK PERF_TRACE PID PRIV PROCFAMILY
PROTOCOL SECURITY STATS STATUS SUB_SECOND SYSCALLS TEST THREADS TIMESTAMP"""
FLAGS = [f"D_{category}" for category in _CATEGORIES.split()]
_KIBIBYTES = {"k": 1, "m": 1024, "g": 1024**2}


def read_flags(name: str, value: object) -> Flags:
    flags: dict[str, list[str]] = {}
    for key, given in knobs.pairs(name, value):
        daemon = str(key).strip().upper().removesuffix("_DEBUG")
        if daemon not in DAEMONS:
            raise values.refuse(name, key, f"flags for {', '.join(DAEMONS).lower()}")
        words = " ".join(values.words(name, given)).upper().replace("|", " ").split()
        flags.setdefault(daemon, []).extend(_checked(name, word) for word in words)
    return flags


def _checked(name: str, flag: str) -> str:
    if re.sub(r"^[-+]|:[0-3]$", "", flag) not in FLAGS:
        close = get_close_matches(flag, FLAGS, 1)
        raise BadOptionError(f"{name}: {flag!r} is not a debug flag." + (f" Did you mean {close[0]}?" if close else ""))
    return flag


def read_log_size(name: str, value: object) -> str:
    """As HTCondor spells it. To HTCondor, 0 is no limit and `10m` is ten minutes."""
    match = re.fullmatch(r"(\d{1,9})\s*([kmg])(?:i?b)?", str(value).strip().lower(), re.ASCII)
    if not match or not 64 <= int(match[1]) * _KIBIBYTES[match[2]] <= 10 * 1024**2:
        raise values.refuse(name, value, "a size with its unit, from 64KB to 10GB, such as 20MB")
    return f"{int(match[1])} {match[2].upper()}b"


def debug_knobs(profiles: Iterable[str], flags: Flags, log_size: str) -> Knobs:
    """Each daemon's flags after the site's own, and a bound on its log."""
    sources = [*(PROFILES[profile] for profile in profiles), flags]
    wanted = {}
    for daemon in DAEMONS:
        if added := dict.fromkeys(flag for source in sources for flag in source.get(daemon, ())):
            wanted[f"{daemon}_DEBUG"] = f"$({daemon}_DEBUG) {' '.join(added)}"
            wanted[f"MAX_{daemon}_LOG"] = log_size
    return wanted
