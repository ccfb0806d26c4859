"""ClassAd values on their way to and from HTCondor's programs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from .._errors import NoAnswerError

Ad = Mapping[str, Any]

_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_LETTERS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def exactly(text: str) -> str:
    """A literal for a constraint. There a backslash is no escape, and a value that came out wrong would look absent."""
    if not text.isprintable() or set(text) & set('"\\'):
        raise NoAnswerError(f"{text!r} cannot be put into a constraint")
    return f'"{text}"'


def one_of(attribute: str, values: Iterable[str | int]) -> str:
    """A constraint that is true where the attribute has one of the values."""
    literals = ",".join(exactly(value) if isinstance(value, str) else str(value) for value in sorted(set(values)))
    return f"member({attribute},{{{literals}}})"


@lru_cache(maxsize=4096)  # most values of a listing repeat
def literal(text: str) -> str | int | None:
    """A printed string or integer. Anything else, `undefined` included, is None."""
    if len(text) > 1 and text[0] == text[-1] == '"':
        return os.fsdecode(_ESCAPE.sub(_unescape, os.fsencode(text[1:-1]))) if "\\" in text else text[1:-1]
    return int(text) if text.isascii() and text.isdigit() else None


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8)]) if len(code) == 3 else _LETTERS.get(code, code)


def parse_json(output: str) -> list[Ad]:
    """The ads of a `-json` listing, which for no ads is no output at all."""
    try:
        ads = json.loads(output.strip() or "[]", strict=False)
    except ValueError as error:
        raise NoAnswerError(f"the reply is not whole: {error}") from error
    if not isinstance(ads, list) or not all(isinstance(ad, dict) for ad in ads):
        raise NoAnswerError("the reply is not a list of ads")
    return ads


def text(ad: Ad, name: str) -> str:
    value = ad.get(name)
    return value if isinstance(value, str) else ""


def number(ad: Ad, name: str) -> int | None:
    value = ad.get(name)
    return int(value) if isinstance(value, (int, float)) and not isinstance(value, bool) else None
