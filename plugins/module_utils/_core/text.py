"""Values as people read them. Job owners choose names and command lines, so none is passed on raw."""

from __future__ import annotations

import json
from typing import Any

_SIZES = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")
_SPANS = (("d", 86400), ("h", 3600), ("min", 60))


def encoding_of(start: bytes) -> str:
    """Of a file that a person may have saved: UTF-8, 16 or 32, with or without a byte order mark."""
    return json.detect_encoding(start)


def decoded(data: bytes) -> str:
    """The text of such a file, without the end mark or the padding that some Windows programs add."""
    return data.decode(encoding_of(data), "replace").rstrip("\x1a\0")


def printable(text: str) -> str:
    """With escapes in place of control characters and of bytes that are not UTF-8, which would fail the task."""
    return (
        text if text.isprintable() else "".join(letter if letter.isprintable() else _escape(letter) for letter in text)
    )


def _escape(letter: str) -> str:
    code = ord(letter)
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else letter.encode("unicode_escape").decode()


def all_printable(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {printable(key): all_printable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [all_printable(item) for item in value]
    return value


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def counted(count: float, noun: str, plural: str | None = None) -> str:
    number = f"{count:,}" if isinstance(count, int) else f"{count:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def size(count: float) -> str:
    power = min(max(int(count).bit_length() - 1, 0) // 10, len(_SIZES) - 1)
    return f"{count / 1024**power:.1f}".removesuffix(".0") + f" {_SIZES[power]}"


def span(seconds: float) -> str:
    unit, length = next((entry for entry in _SPANS if seconds >= entry[1]), ("s", 1))
    return f"{seconds / length:.1f}".removesuffix(".0") + f" {unit}"
