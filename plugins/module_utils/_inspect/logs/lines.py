"""One log line, taken apart."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from .signatures import FORMS
from .times import Clock, Stamp

SLOT = r"[A-Za-z]+\d+(?:_\d+)?"
_PREFIXES = re.compile(
    rf"""(?:\s*(?:
        \.\d+                                # D_SUB_SECOND after a format that ends in a space
      | [:\])>|-]                            # the procd's colon, or the end of a site's own time format
      | [A-Z]{{3,4}}(?=\ )(?<=[CT])          # a zone's name
      | \S+\ (?:ht)?condor\w*(?:\[\d+\])?:   # syslog's host and tag
      | \((?:fd|pid|tid|cid|bt):[\w:]+\) | \(D_[\w:|]+\)
      | \((?P<job>\d+\.\d+)\) | \(\?\.\?\) | \(\d+\):  # a shadow's job and pid
    ))*\s*
    (?:(?P<slot>{SLOT})(?:\[(?P<slot_job>\d+\.\d+)?[^\]]*\])?:\ +)?""",
    re.VERBOSE | re.ASCII,
)
_SECRETS = re.compile(r"(#\d+#\d+#)\S+|\beyJ[\w-]{8,}\.[\w.-]+")  # the end of a claim id; a token
_SLOT_AT_END = re.compile(r"\b(slot\d+(?:_\d+)?)(?:\[[^\]]*\])?: +$")
_JSON_MESSAGE = re.compile(r'\{.*?"(?:log|message|msg)" ?: ?("(?:\\.|[^"\\])*")', re.IGNORECASE)
_QUOTES_A_JOB = re.compile(
    r" = |About to exec|Using wrapper|(?:Input|Output|Error) file: |IWD: |Error from |Hold state|[Rr]eason[:=]"
)


class Line(NamedTuple):
    text: str
    message: str
    time: datetime | None
    slot: str | None
    job: str | None


def parse(raw: str, clock: Clock) -> Line:
    """What stands ahead of the daemon's own time is dropped, and secrets go before anything else sees the text."""
    text = _SECRETS.sub(r"\1...", _unwrapped(raw.lstrip("\ufeff"))).strip()
    start = _start_of_known_message(text)
    stamp = clock.stamp(text) if start is None else _last_stamp(text[:start], clock)
    if stamp and " = " in text[: stamp.start]:
        stamp = None  # a value in a dumped ad, which a job's owner chose
    prefixes = _PREFIXES.match(text, stamp.end if stamp else 0)
    if prefixes is None:
        raise AssertionError("every part of the pattern is optional")
    slot = prefixes["slot"] or (start and (named := _SLOT_AT_END.search(text, 0, start)) and named[1])
    return Line(
        text=text[stamp.start :] if stamp and stamp.time else text,
        message=text[prefixes.end() if start is None else start :],
        time=stamp.time if stamp else None,
        slot=slot or None,
        job=prefixes["job"] or prefixes["slot_job"],
    )


def _unwrapped(raw: str) -> str:
    """Docker's own log files, journalctl and log shippers can give each line as JSON."""
    if wrapped := _JSON_MESSAGE.match(raw):
        with suppress(ValueError):
            return str(json.loads(wrapped[1]))
    return raw


def _start_of_known_message(text: str) -> int | None:
    """Anything may stand before it, but a message that repeats a job's own words."""
    found = (re.search(form.pattern, text, re.ASCII) for form in FORMS if form.needle in text)
    start = min((match.start() for match in found if match), default=None)
    return None if start is None or _QUOTES_A_JOB.search(text, 0, start) else start


def _last_stamp(head: str, clock: Clock) -> Stamp | None:
    """Docker, Kubernetes and syslog put a time of their own before the daemon's."""
    last, at = None, 0
    while found := clock.stamp(rest := head[at:].lstrip()):
        start, end = (len(head) - len(part.lstrip()) for part in (rest[found.start :], rest[found.end :]))
        is_in_a_hash = head[start - 1 : start].isalnum() or rest[found.end :][:1].isalnum()
        if not last or (found.time and not is_in_a_hash):
            last = Stamp(start, end, found.time)
        at = max(end, at + 1)
    return last
