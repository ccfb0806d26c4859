"""The variables of the role condor_configure, checked and turned into what is wanted of a host of any platform."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..module_utils._configure import knobs
from ..module_utils._configure.knobs import Knobs
from ..module_utils._configure.options import SETUP, whole_seconds
from ..module_utils._core import values
from ..module_utils._core.options import Option, Options
from ..module_utils._errors import BadOptionError
from . import _debug_knobs
from ._variables import Lookup, Variables

PREFIX = "condor_configure_"


def _profiles(name: str, value: object) -> list[str]:
    chosen = values.choices(name, value, ("none", *_debug_knobs.PROFILES))
    return [profile for profile in chosen if profile != "none"]


def _batch_size(name: str, value: object) -> str:
    if not re.fullmatch(r"[1-9]\d*|([1-9]\d?|100)%", str(value), re.ASCII):
        raise values.refuse(name, value, "a number of hosts or a percentage, such as 50 or 10%")
    return str(value)


def _line(name: str, value: object) -> str:
    return knobs.read(name, {"it": value})["it"]


def _controller_text(name: str, value: object) -> str:
    """A path of the host's platform, which its module checks."""
    return str(value).strip()


# These need no knowledge of the host, so they become knobs here.
OWN: Options = {
    "debug": Option({"default": "none"}, _profiles),
    "debug_flags": Option({}, _debug_knobs.read_flags),
    "debug_log_size": Option({"default": "20MB"}, _debug_knobs.read_log_size),
    "preen_interval": Option({}, whole_seconds),
    "preen_args": Option({}, _line),
    "preen_admin": Option({}, _line),
    "batch_size": Option({"default": "10%"}, _batch_size),
}
_PATHS = {name: SETUP[name]._replace(read=_controller_text) for name in ("config_file", "bin_dir")}
VARIABLES = {
    option.variable or PREFIX + ("file_name" if name == "name" else name): (name, option)
    for name, option in {**SETUP, **_PATHS, **OWN}.items()
}


def read(defined: Iterable[str], lookup: Lookup) -> dict[str, Any]:
    """Every option of SETUP, with durations in seconds, and with debug and preen knobs among the `settings`.

    `lookup` gives the templated value of a variable that is defined. Raises BadOptionError, with the variable's name.
    """
    variables = Variables(defined, lookup)
    by_variable = variables.read({variable: option for variable, (__, option) in VARIABLES.items()})
    settings = {name: by_variable[variable] for variable, (name, __) in VARIABLES.items()}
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
