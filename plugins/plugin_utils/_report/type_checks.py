"""Whether data from a file fits a type of the model. Keys that a later release has added do no harm."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from ...module_utils._core.text import shortened
from .model import time_of

LARGEST_NUMBER = 2**80

Check = Callable[[Any], str | None]  # where the value first differs, and how


@cache
def check_for(shape: Any) -> Check:
    origin, parts = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return _simple(_is_time, "a time with a zone") if datetime in parts else check_for(parts[0])
    if origin in (Union, UnionType):  # only ever with None
        return _optional(check_for(parts[0]))
    if origin is Literal:
        return _simple(parts.__contains__, f"one of {', '.join(sorted(map(str, parts)))}")
    if origin is list:
        return _list(check_for(parts[0]))
    if origin is dict:
        return _mapping(lambda value: dict.fromkeys(value, check_for(parts[1])))
    if is_typeddict(shape):
        fields = {name: check_for(one) for name, one in get_type_hints(shape, include_extras=True).items()}
        fields.update({name: _optional(fields[name]) for name in shape.__optional_keys__})
        return _mapping(lambda __: fields)
    return _SIMPLE[shape]


def _simple(fits: Callable[[Any], bool], words: str) -> Check:
    return lambda value: None if fits(value) else " is missing" if value is None else f" is not {words}"


def _optional(check: Check) -> Check:
    return lambda value: None if value is None else check(value)


def _list(check: Check) -> Check:
    def check_list(value: Any) -> str | None:
        if not isinstance(value, list):
            return " is not a list"
        return next((f"[{place}]{flaw}" for place, item in enumerate(value) if (flaw := check(item))), None)

    return check_list


def _mapping(checks_for: Callable[[Any], dict[str, Check]]) -> Check:
    def check_mapping(value: Any) -> str | None:
        if not isinstance(value, dict):
            return " is not a mapping"
        flaws = ((key, check(value.get(key))) for key, check in checks_for(value).items())
        return next((f".{shortened(key, 60)}{flaw}" for key, flaw in flaws if flaw), None)

    return check_mapping


def _is_time(value: Any) -> bool:
    try:
        return isinstance(value, str) and bool(time_of(value))
    except (ValueError, OverflowError):
        return False


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < LARGEST_NUMBER


_SIMPLE: dict[Any, Check] = {
    Any: lambda __: None,
    bool: _simple(lambda value: isinstance(value, bool), "true or false"),
    str: _simple(lambda value: isinstance(value, str), "text"),
    int: _simple(lambda value: isinstance(value, int) and _is_number(value), "a count"),
    float: _simple(_is_number, "an amount"),
}
