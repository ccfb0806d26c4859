"""One log line, taken apart."""

from __future__ import annotations

import re
from datetime import datetime
from typing import NamedTuple

from .times import Clock

SLOT = r"[A-Za-z]+\d+(?:_\d+)?"
_PREFIXES = re.compile(
    rf"""(?:\s*(?:
        \.\d+ | :                            # D_SUB_SECOND after a format that ends in a space; the procd's colon
      | [A-Z]{{3,4}}(?=\ )(?<=[CT])          # a zone's name
      | \S+\ (?:ht)?condor\w*(?:\[\d+\])?:   # syslog's host and tag
      | \((?:fd|pid|tid|cid|bt):[\w:]+\) | \(D_[\w:|]+\)
      | \((?P<job>\d+\.\d+)\) | \(\?\.\?\) | \(\d+\):  # a shadow's job and pid
    ))*\s*
    (?:(?P<slot>{SLOT})(?:\[(?P<slot_job>\d+\.\d+)?[^\]]*\])?:\ +)?""",
    re.VERBOSE | re.ASCII,
)
_SECRETS = re.compile(r"(#\d+#\d+#)\S+|\beyJ[\w-]{8,}\.[\w.-]+")  # the end of a claim id; a token


class Line(NamedTuple):
    text: str
    message: str
    time: datetime | None
    slot: str | None
    job: str | None


def parse(raw: str, clock: Clock) -> Line:
    """Stray bytes ahead of the time are dropped, and secrets are gone before anything else sees the text."""
    text = _SECRETS.sub(r"\1...", raw).lstrip("\ufeff").strip()
    stamp = clock.stamp(text)
    if stamp and " = " in text[: stamp.start]:
        stamp = None  # a value in a dumped ad, which a job's owner chose
    prefixes = _PREFIXES.match(text, stamp.end if stamp else 0)
    if prefixes is None:
        raise AssertionError("every part of the pattern is optional")
    return Line(
        text=text[stamp.start :] if stamp and stamp.time else text,
        message=text[prefixes.end() :],
        time=stamp.time if stamp else None,
        slot=prefixes["slot"],
        job=prefixes["job"] or prefixes["slot_job"],
    )
