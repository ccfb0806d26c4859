"""Matching lines against the signatures, and counting them in a bounded amount of memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ..._host.config import Config
from .lines import SLOT, Line
from .signatures import GROUP_TURNS, JOB_MARKS, SIGNATURES, Form, Signature

MOST_VALUES = 20  # slots, jobs or files listed for one group
MOST_GROUPS = 500  # of one signature
MOST_SLOTS = 10_000
FAR_BELOW_QUOTA = 0.5
OTHERS = "others"
_SLOT_OF_LOG = re.compile(rf"StarterLog\.({SLOT})\b[^/\\]*$")
_JOB_OF_PATH = re.compile(r"cluster(\d+)\.proc(\d+)")


@dataclass
class Group:
    signature: Signature
    key: str
    example: Line  # the latest
    fields: Mapping[str, str]  # of the example
    count: int = 0
    first: datetime | None = None
    seen: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    ongoing_since: datetime | None = None
    has_ended: bool = False
    longest_seconds: float = 0

    @property
    def was_brief(self) -> bool:
        return self.has_ended and self.longest_seconds < self.signature.lasts

    def add(self, line: Line, fields: Mapping[str, str], places: Mapping[str, str | None]) -> None:
        self.count += 1
        if self.has_ended or not self.ongoing_since:
            self.ongoing_since, self.has_ended = line.time, False
        if line.time and self.ongoing_since:
            self.longest_seconds = max(self.longest_seconds, (line.time - self.ongoing_since).total_seconds())
        if line.time:
            self.first = min(self.first or line.time, line.time)
            if line.time >= (self.example.time or line.time):
                self.example, self.fields = line, fields
        for name, value in places.items():
            if value and len(self.seen[name]) < MOST_VALUES and value not in self.seen[name]:
                self.seen[name].append(value)


class Tally:
    def __init__(self, since: datetime | None = None, starter: Config | None = None) -> None:
        self._since = since
        self._signatures = [one for one in SIGNATURES if not starter or _applies(one, starter)]
        self._groups: dict[str, dict[str, Group]] = {signature.reason: {} for signature in SIGNATURES}

    @property
    def groups(self) -> list[Group]:
        return [group for by_key in self._groups.values() for group in by_key.values() if not group.was_brief]

    def add(self, path: str, lines: Iterable[Line]) -> int:
        """Counts the lines of one file, and says how many matched. Older files must come first."""
        named = _SLOT_OF_LOG.search(path)
        jobs: dict[str | None, str | None] = {}
        matched = 0
        for line in lines:
            slot = line.slot or (named[1] if named else None)
            if (mark := _fields(JOB_MARKS, line.message)) is not None:
                if not mark or len(jobs) > MOST_SLOTS:
                    jobs.clear()
                jobs[slot] = mark.get("job")
                continue
            if self._since and line.time and line.time < self._since:
                continue
            found = _recognise(line.message, self._signatures)
            if not (found and found[0].lasts) and (turn := _fields(GROUP_TURNS, line.message)):
                self._end(turn["group"])
            if found:
                signature, fields = found
                in_path = _JOB_OF_PATH.search(fields.get("path", ""))
                job = line.job or (f"{in_path[1]}.{in_path[2]}" if in_path else jobs.get(slot))
                places = {"slots": slot, "jobs": job, "files": path, "errors": fields.get("error")}
                self._group(signature, line, fields).add(line, fields, places)
                matched += 1
        return matched

    def _end(self, key: str) -> None:
        for by_key in self._groups.values():
            if key in by_key:
                by_key[key].has_ended = True

    def _group(self, signature: Signature, line: Line, fields: Mapping[str, str]) -> Group:
        by_key = self._groups[signature.reason]
        key = fields.get(signature.by, "")
        if key not in by_key and len(by_key) >= MOST_GROUPS:
            key = OTHERS
        if key not in by_key:
            by_key[key] = Group(signature, key, line, fields)
        return by_key[key]


def _fields(forms: Iterable[Form], message: str) -> dict[str, str] | None:
    for form in forms:
        if form.needle in message and (match := re.match(form.pattern, message, re.ASCII)):
            return {name: value for name, value in match.groupdict().items() if value is not None}
    return None


def _applies(signature: Signature, starter: Config) -> bool:
    knobs = starter.matching(rf"(?:SLOT_TYPE_\d+\.)?{signature.only_if_true}")
    return not signature.only_if_true or any(starter.may_be_true(knob[0]) for knob, __ in knobs)


def _recognise(message: str, signatures: Iterable[Signature]) -> tuple[Signature, dict[str, str]] | None:
    for signature in signatures:
        fields = _fields(signature.forms, message)
        if fields is not None and (not signature.only_below_quota or _is_below_quota(fields)):
            return signature, fields
    return None


def _is_below_quota(fields: Mapping[str, str]) -> bool:
    try:
        return float(fields["usage"]) < FAR_BELOW_QUOTA * float(fields["quota"])
    except ValueError:
        return False
