"""report.json as a file: written so that it can be searched by line, and read back as data only."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from ...module_utils._core.findings import VERDICTS, Cost
from ...module_utils._core.results import OUTCOMES
from ...module_utils._core.text import decoded, printable, shortened
from ...module_utils._errors import PoolkeeperError
from .model import FORMAT_VERSION, STATUSES, Report

LARGEST_BYTES = 2**30
LARGEST_NUMBER = 2**80
ANY_KEY = "*"

# What the formats rely on; docs/schemas has the whole. A tuple is a choice, and a key that may be None may be absent.
_COST = dict.fromkeys(Cost._fields, float)
_COUNTS = ("healthy", *VERDICTS, *OUTCOMES, "quarantined_bytes", "findings_omitted")
_TOTALS = {**dict.fromkeys(_COUNTS, int), "lost": _COST, "regained": _COST}
_CAUSE = {"host": str, "kind": str, "reason": str, "owner": (str, None)}
_THING = {**_CAUSE, "id": str, "subject": str, "verdict": frozenset(VERDICTS)}
_EARLIER = {**_THING, "first_seen": datetime, "last_seen": datetime}
_STATES = ("new", "persisting", "recurring")
_FINDING = {
    **_THING,
    **dict.fromkeys(("evidence", "outcome_reason", "outcome_detail"), str),
    "outcome": frozenset(("none", *OUTCOMES)),
    "cost": _COST,
    "age_seconds": (float, None),
    "prevention": (str, None),
    "details": ({}, None),
    "trend": ({"state": frozenset(_STATES), "first_seen": datetime, "returns": int}, None),
}
_HOST = {
    "status": frozenset(STATUSES),
    "detail": str,
    "htcondor": ({"machine": str, "pool": (str, None), "collector_host": (str, None)}, None),
    "switched_off": (str, None),
    "kinds": {ANY_KEY: _TOTALS},
    "not_checked": ([str], None),
}
_TREND = {
    **dict.fromkeys(_STATES, int),
    "previous_at": datetime,
    "gone": [_EARLIER],
    "unverified": [_EARLIER],
    "causes": [{**_CAUSE, "last_seen": datetime, "returns": int}],
}
_REPORT = {
    "generated_at": datetime,
    "last_success_at": (datetime, None),
    "mode": frozenset(("audit", "check", "remediate")),
    "plan": ({"created_at": datetime, "listed": int}, None),
    "brakes": [dict.fromkeys(("kind", "pool", "detail"), str)],
    "exemptions": [{**dict.fromkeys(("rule", "reason", "until", "state"), str), "matched": int}],
    "inventory": ({"only_in_collector": [str], "only_in_inventory": [str]}, None),
    "summary": {**_TOTALS, "kinds": {ANY_KEY: _TOTALS}, "hosts": dict.fromkeys(("total", *STATUSES), int)},
    "hosts": {ANY_KEY: _HOST},
    "findings": [_FINDING],
    "scope": ({"selection": str, "hosts": (int, None), "kinds": (int, None)}, None),
    "trend": (_TREND, None),
    "notes": ([str], None),
    "merged_from": ([{}], None),
}
_WORDS = {str: "text", int: "a count", float: "an amount", datetime: "a time with a zone"}


class UnreadableReportError(PoolkeeperError):
    def __init__(self, source: str, why: str) -> None:
        super().__init__(printable(f"The report {source} cannot be read: {why}."))


def time_of(text: str) -> datetime:
    time = datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00"))
    if time.tzinfo is None:
        raise ValueError("no time zone")
    return time.astimezone(timezone.utc)


def as_text(report: Report) -> str:
    """One line for each host and each finding."""

    def lines(name: str, value: Any) -> str:
        if name == "hosts" and value:
            return "{\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(one)}" for key, one in value.items()) + "\n }"
        if name == "findings" and value:
            return "[\n" + ",\n".join(f"  {json.dumps(one)}" for one in value) + "\n ]"
        return json.dumps(value, indent=None if name == "trend" else 1).replace("\n", "\n ")

    return "{\n" + ",\n".join(f" {json.dumps(name)}: {lines(name, value)}" for name, value in report.items()) + "\n}\n"


def bytes_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(min(os.path.getsize(path), LARGEST_BYTES) + 1)
    except OSError as error:
        raise UnreadableReportError(path, str(error.strerror)) from error


def read(path: str) -> Report:
    return parse(bytes_of(path), path)


def parse(data: bytes, source: str) -> Report:
    if len(data) > LARGEST_BYTES:
        raise UnreadableReportError(source, f"it is larger than {LARGEST_BYTES // 2**20} MiB")
    try:
        document = json.loads(decoded(data), parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise UnreadableReportError(source, f"it is not JSON ({error})") from error
    if not isinstance(document, dict) or not {"format_version", "findings"} <= document.keys():
        raise UnreadableReportError(source, "it is not a report.json of this collection")
    if document["format_version"] != FORMAT_VERSION:
        version = shortened(repr(document["format_version"]), 20)
        raise UnreadableReportError(source, f"it has format version {version}, and this release reads {FORMAT_VERSION}")
    if flaw := _flaw(document, _REPORT):
        raise UnreadableReportError(source, f"it is damaged: {flaw.removeprefix('.')}")
    return document


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _flaw(value: Any, shape: Any) -> str | None:
    """Where the value first differs from the shape, and how."""
    if isinstance(shape, tuple):
        return None if value is None else _flaw(value, shape[0])
    if isinstance(shape, frozenset):
        return None if isinstance(value, str) and value in shape else f" is not one of {', '.join(sorted(shape))}"
    if isinstance(shape, list):
        if not isinstance(value, list):
            return " is not a list"
        return next((f"[{place}]{flaw}" for place, item in enumerate(value) if (flaw := _flaw(item, shape[0]))), None)
    if isinstance(shape, dict):
        return _flaw_in_mapping(value, shape)
    return None if _is(value, shape) else " is missing" if value is None else f" is not {_WORDS[shape]}"


def _flaw_in_mapping(value: Any, shape: Mapping[str, Any]) -> str | None:
    if not isinstance(value, dict):
        return " is not a mapping"
    for key, part in (dict.fromkeys(value, shape[ANY_KEY]) if ANY_KEY in shape else shape).items():
        item = value.get(key)
        if not (part is str and isinstance(item, str)) and (flaw := _flaw(item, part)):  # most are plain text
            return f".{shortened(key, 60)}{flaw}"
    return None


def _is(value: Any, kind: type) -> bool:
    if kind is datetime:
        try:
            return isinstance(value, str) and bool(time_of(value))
        except (ValueError, OverflowError):
            return False
    if kind is str:
        return isinstance(value, str)
    return type(value) in (int, kind) and abs(value) < LARGEST_NUMBER
