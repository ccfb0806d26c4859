"""The times at the start of log lines. They are local and have no zone, so they stay that way here."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

FORMATS = (
    "%m/%d/%y %H:%M:%S",  # the default
    "%m/%d %H:%M:%S",  # the default up to 7.4
    "%s",  # D_TIMESTAMP
    "(%s)",  # the same in 7.x
    # Usual values of DEBUG_TIME_FORMAT, and syslog.
    *(f"%Y-%m-%d{gap}%H:%M:%S{zone}" for gap in "T " for zone in ("%z", " %z", "")),
    *("%m/%d/%Y %H:%M:%S", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%c", "%b %d %H:%M:%S"),
    "%H:%M:%S",  # any other that ends in a clock: it gives no date, but shows where the message begins
)
LEEWAY = timedelta(days=2)  # a line from another time zone may seem this much newer than its file
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SHORTHANDS = dict(  # replaced in this order
    pair.split("=")
    for pair in (
        *("%c=%a %b %d %T %Y", "%r=%I:%M:%S %p", "%R=%H:%M", "%X=%T", "%T=%H:%M:%S"),
        *("%F=%Y-%m-%d", "%x=%D", "%D=%m/%d/%y", "%e=%d", "%k=%H", "%l=%I", "%B=%b", "%h=%b"),
    )
)
_DIRECTIVES = {
    **{f"%{letter}": rf" ?(?P<{letter}>\d\d?)" for letter in "mdHIM"},
    "%Y": r"(?P<Y>\d{4})",
    "%y": r"(?P<y>\d\d)",
    "%S": r"(?P<S>\d\d)(?:[.,]\d+)?",
    "%s": r"(?P<s>[12]\d{9})(?:\.\d+)?",
    "%b": rf"(?P<b>{'|'.join(MONTHS)})[a-z]*",
    "%p": r"(?P<p>[AP]M)",
    "%z": r"(?P<z>Z|[+-]\d\d:?\d\d)",
    "%%": "%",
}


class Stamp(NamedTuple):
    start: int
    end: int
    time: datetime | None


def pattern_of(time_format: str) -> re.Pattern[str]:
    """For a strftime format, quoted or not. Raises re.error if it names a part twice."""
    time_format = time_format.strip().strip('"').strip().replace("%-", "%")
    for short, full in _SHORTHANDS.items():
        time_format = time_format.replace(short, full)
    parts = (
        _DIRECTIVES.get(part, r"[\w+-]+") if part.startswith("%") else r"\s+" if part.isspace() else re.escape(part)
        for part in re.findall(r"%.|\s+|.", time_format)
    )
    return re.compile(rf"(?<![\d/]){''.join(parts)}(?!\d)", re.ASCII | re.IGNORECASE)


_USUAL = [pattern_of(time_format) for time_format in FORMATS]


class Clock:
    """Reads the times of one file, which can mix formats since they change at a reconfig."""

    def __init__(self, written: datetime, own_format: str) -> None:
        """`written` is when the file last changed. It gives the year to lines that have none."""
        self._latest = written + LEEWAY
        self._own = []
        with suppress(re.error):
            self._own = [pattern_of(own_format)] if own_format else []

    def stamp(self, line: str) -> Stamp | None:
        """The first time in the line."""
        for pattern in self._own:
            # A date in the future was written before the site put the day first.
            if (match := pattern.match(line)) and (time := self._time(match)) and time <= self._latest:
                return Stamp(0, match.end(), time)
        patterns = (*_USUAL, *self._own)
        first = next(filter(None, (pattern.match(line) for pattern in patterns)), None)
        first = first or min(filter(None, (one.search(line) for one in patterns)), key=re.Match.start, default=None)
        return first and Stamp(first.start(), first.end(), self._time(first))

    def _time(self, match: re.Match[str]) -> datetime | None:
        part = match.groupdict()
        if "s" in part:
            return datetime.fromtimestamp(int(part["s"]))
        if "Y" in part or "y" in part:
            return _in_year(int(part.get("Y") or f"20{part['y']}"), part)
        times = (_in_year(self._latest.year - back, part) for back in range(5))  # February 29 may be 4 years ago
        return next((time for time in times if time and time <= self._latest), None)


def _in_year(year: int, part: Mapping[str, str]) -> datetime | None:
    try:
        month = MONTHS.index(part["b"].lower()) + 1 if "b" in part else int(part["m"])
        hour = int(part["H"]) if "H" in part else int(part["I"]) % 12 + 12 * (part["p"].upper() == "PM")
        time = datetime(year, month, int(part["d"]), hour, int(part["M"]), int(part.get("S", 0)))
        if "z" in part:
            zone = datetime.strptime(part["z"].upper(), "%z").tzinfo
            return time.replace(tzinfo=zone).astimezone().replace(tzinfo=None)
    except (KeyError, ValueError, OverflowError):
        return None
    return time
