"""Option values as people type them. `-e` and surveys send everything as a string."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date

from .._errors import BadOptionError

_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(min|[smhdw]?)", re.ASCII)
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
LONGEST = 100 * 365 * 86400


def refuse(name: str, value: object, accepted: str) -> BadOptionError:
    return BadOptionError(f"{name} accepts {accepted}; got {value!r}")


def duration(name: str, value: object) -> float:
    match = _DURATION.fullmatch(str(value).strip().lower())
    if not match or (seconds := float(match[1]) * _SECONDS[match[2]]) > LONGEST:
        raise refuse(name, value, "a duration such as 0, 90s, 30m, 12h or 7d")
    return seconds


def age(name: str, value: object) -> float:
    """Whoever writes 7 for an age means days, and 6M months. As seconds and minutes they would protect nothing."""
    return _with_unit(name, value, "M")


def retention(name: str, value: object) -> float:
    """Nobody keeps things for minutes, so here 6m is in doubt too."""
    return _with_unit(name, value, "Mm")


def _with_unit(name: str, value: object, doubtful: str) -> float:
    with suppress(BadOptionError):
        seconds, last = duration(name, value), str(value).strip()[-1]
        if not seconds or not (last.isdigit() or last in doubtful):
            return seconds
    raise refuse(name, value, "a duration with a clear unit, such as 90s, 30min, 12h, 7d or 26w, or 0")


def time_limit(name: str, value: object) -> float:
    if not 0 < (seconds := duration(name, value)) <= 86400:
        raise refuse(name, value, "a duration above 0 and up to a day, such as 90s or 15m")
    return seconds


def day(name: str, value: object) -> date:
    """Only with the year first: 01/02/2027 is two different days."""
    match = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]\d\d?:.*)?", str(value).strip(), re.ASCII)
    with suppress(ValueError):
        if match:
            return date(*map(int, match.groups()))
    raise refuse(name, value, "a date with the year first, such as 2027-01-31")


def count(name: str, value: object) -> int:
    if not re.fullmatch(r"\d{1,18}", digits := str(value).strip(), re.ASCII):
        raise refuse(name, value, "a whole number, 0 or more")
    return int(digits)


def percent(name: str, value: object) -> float:
    match = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*%?", str(value).strip(), re.ASCII)
    if not match or not 0 <= (number := float(match[1])) <= 100:
        raise refuse(name, value, "a percentage from 0 to 100")
    return number


def flag(name: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise refuse(name, value, "true or false")
    return word in ("true", "yes", "on", "1")


def words(name: str, value: object) -> list[str]:
    """A list, or one string with commas or lines between its items."""
    items = re.split(r"[,\n]", value) if isinstance(value, str) else [value] if isinstance(value, int) else value
    if not isinstance(items, (list, tuple)) or not all(isinstance(item, (str, int)) for item in items):
        raise refuse(name, value, "a list of strings, or one string with commas")
    # `-e name=[a,b]` is a string too. Split at its commas it would match nothing, and so protect nothing.
    if isinstance(value, str) and re.fullmatch(r"\[.*\]", value.strip(), re.DOTALL):
        raise refuse(name, value, "a list, or one string with commas and no brackets around it")
    return [word for item in items if (word := str(item).strip(" \t\r\n\ufeff"))]


def choices(name: str, value: object, allowed: tuple[str, ...]) -> list[str]:
    """The chosen ones, in the order of `allowed`."""
    chosen = [word.lower() for word in words(name, value)]
    if not set(chosen) <= set(allowed):
        raise refuse(name, value, f"any of {', '.join(allowed)}")
    return [choice for choice in allowed if choice in chosen]


def absolute_path(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.startswith("/") or "\0" in value:
        raise refuse(name, value, "an absolute path")
    return value


def absolute_paths(name: str, value: object) -> list[str]:
    return [absolute_path(name, path) for path in words(name, value)]
