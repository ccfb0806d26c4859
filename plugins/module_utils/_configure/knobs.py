"""Wanted knobs as people give them, made safe to write one to a line. The controller uses this too."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from .._core import values
from .._errors import BadOptionError

Knobs = dict[str, str]

_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+){0,2}", re.ASCII)
_STATEMENTS = ("USE", "INCLUDE", "IF", "ELIF", "ELSE", "ENDIF", "ERROR", "WARNING")
# With these the file would choose which files are read, itself included.
_SOURCES = ("LOCAL_CONFIG_DIR", "LOCAL_CONFIG_FILE", "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", "CONFIG_ROOT")


def base_name(knob: str) -> str:
    """Without the daemon in front of it."""
    return knob.rpartition(".")[2].upper()


def read(option: str, given: object) -> Knobs:
    """Knobs in the order given. Raises BadOptionError for anything that would not stay one assignment."""
    knobs: Knobs = {}
    for key, value in pairs(option, given):
        name = str(key).strip()
        if not _NAME.fullmatch(name) or name.upper() in _STATEMENTS:
            raise BadOptionError(f"{option}: {name!r} is not the name of a knob")
        if base_name(name) in _SOURCES:
            raise BadOptionError(f"{option}: {name} decides which files are read, so it cannot be set from this one")
        if name.upper() in map(str.upper, knobs):
            raise BadOptionError(f"{option} has {name} twice; HTCondor ignores letter case")
        knobs[name] = _text(f"{option}: the value of {name}", value)
    return knobs


def pairs(option: str, given: object) -> list[tuple[Any, Any]]:
    """A mapping, or one as a survey sends it: JSON, or lines of `NAME = value` or `NAME: value`."""
    if isinstance(given, Mapping):
        return list(given.items())
    if not isinstance(given, str):
        raise values.refuse(option, given, "a mapping, as such, as JSON or as lines of NAME = value")
    text = given.strip(" \t\r\n\ufeff")
    if text.startswith("{"):
        try:
            return list(json.loads(text, object_pairs_hook=tuple))
        except ValueError as error:
            raise BadOptionError(f"{option} is not valid JSON: {error}") from error
    found = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if match := re.fullmatch(r"\s*([\w.]+)\s*(?:=|:\s)(.*)", line):
            found.append((match[1], match[2]))
        elif line.strip() and not line.lstrip().startswith("#"):
            raise BadOptionError(f"{option}: line {number} is not of the form NAME = value")
    return found


def _text(what: str, value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_text(what, item) for item in value)
    if value is not None and not isinstance(value, (str, int, float)):
        raise BadOptionError(f"{what} must be text, a number, true or false, or a list of those")
    text = "" if value is None else str(value).strip()  # YAML's folded blocks end in a line break
    if odd := next((letter for letter in text if letter != "\t" and not letter.isprintable()), None):
        raise BadOptionError(f"{what} must be one line of printable text, but it has {odd!r}")
    if text.endswith("\\"):
        raise BadOptionError(f"{what} ends in a backslash, which would join the next line to it")
    return text
