"""The variables of the role condor_configure, checked and turned into settings for a host of any platform."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..module_utils._configure import knobs
from ..module_utils._configure.knobs import Knobs
from ..module_utils._configure.options import SETUP, whole_seconds
from ..module_utils._core import values
from ..module_utils._core.options import Option, Options, flag
from ..module_utils._errors import BadOptionError
from . import _debug_knobs
from ._variables import Lookup, Variables, variables_for

PREFIX = "condor_configure_"
FAIL_ON_DRIFT = f"{PREFIX}fail_on_drift"


def _profiles(name: str, value: object) -> list[str]:
    chosen = values.choices(name, value, ("none", *_debug_knobs.PROFILES))
    return [profile for profile in chosen if profile != "none"]


def _batch_size(name: str, value: object) -> str:
    if not re.fullmatch(r"[1-9]\d*|([1-9]\d?|100)%", str(value), re.ASCII):
        raise values.refuse(name, value, "a number of hosts or a percentage, such as 50 or 10%")
    return str(value)


def _line(name: str, value: object) -> str:
    return knobs.read(name, {"it": value})["it"]


def _host_path(name: str, value: object) -> str:
    """A path of the host's platform, which its module checks."""
    return str(value).strip()


# These need no knowledge of the host, so they become knobs on the controller.
_KNOBS: Options = {
    "debug": Option({"type": "list", "default": "none"}, _profiles).described(
        "Debug profiles, whose flags are added to the site's own. V(load) shows whose load it is, V(tracking) how "
        "process families are registered and killed, V(profiles) why a Windows profile was not deleted, V(hooks) hooks "
        "starting and timing out, and V(spool) spool directories being removed. To turn them off, leave this out."
    ),
    "debug_flags": Option({"type": "dict"}, _debug_knobs.read_flags).described(
        "Further debug flags by daemon, as a mapping or as V(startd=D_COMMAND). They follow the site's own."
    ),
    "debug_log_size": Option({"type": "str", "default": "20MB"}, _debug_knobs.read_log_size).described(
        "The size at which the log of a daemon with added flags is rotated, from V(64KB) to V(10GB). Each slot has a "
        "starter log of that size."
    ),
    "preen_interval": Option({"type": "str"}, whole_seconds).described(
        "C(PREEN_INTERVAL): how often C(condor_preen) runs."
    ),
    "preen_args": Option({"type": "str"}, _line).described(
        "C(PREEN_ARGS): the arguments of C(condor_preen). V(-m) reports by mail, and V(-r) removes."
    ),
    "preen_admin": Option({"type": "str"}, _line).described("C(PREEN_ADMIN): who gets the mail of C(condor_preen)."),
}
_OPTIONS: Options = {
    **SETUP,
    **{name: SETUP[name]._replace(read=_host_path) for name in ("config_file", "bin_dir")},
    "name": SETUP["name"]._replace(variable=f"{PREFIX}file_name"),
    "settings": SETUP["settings"].described(
        "Further knobs, as a mapping, as JSON, or as lines of C(NAME = value). Write C($(NAME)) in a value to add to "
        "the site's own. Every user of the host can read them."
    ),
    "state": SETUP["state"].described(
        "V(absent) removes the file, the hook wrappers and the slot accounts, whatever the other variables say."
    ),
    "timeout": SETUP["timeout"].described(
        "How long one of HTCondor's programs or a trial job may take, and how long daemons may take to show a change."
    ),
    **_KNOBS,
    "batch_size": Option({"type": "str", "default": "10%"}, _batch_size).described(
        "For the playbook C(configure), the number or percentage of hosts that are changed at once after the first. "
        "Give it with C(-e), since a play does not see inventory variables."
    ),
    "fail_on_drift": flag().described(
        "Whether the playbook C(configure) fails in check mode, after its summary, if any host differs."
    ),
}
VARIABLES = variables_for(PREFIX, _OPTIONS)


def read(defined: Iterable[str], lookup: Lookup) -> dict[str, Any]:
    """Every option of SETUP, with durations in seconds, and with debug and preen knobs among the `settings`.

    `lookup` gives the templated value of a variable that is defined. Raises BadOptionError, with the variable's name.
    """
    settings = Variables(defined, lookup).settings(VARIABLES)
    return {**{name: settings[name] for name in SETUP}, "settings": _knobs(settings)}


def _knobs(settings: dict[str, Any]) -> Knobs:
    wanted = _debug_knobs.debug_knobs(settings["debug"], settings["debug_flags"] or {}, settings["debug_log_size"])
    preen = {name.upper(): str(value) for name, value in settings.items() if name.startswith("preen_") and value}
    wanted.update(preen)
    for name in settings["settings"]:
        if name.upper() in wanted:
            family = "preen" if name.upper() in preen else "debug"
            raise BadOptionError(f"{PREFIX}settings has {name}, which the {PREFIX}{family} variables set too; keep one")
    return {**wanted, **settings["settings"]}
