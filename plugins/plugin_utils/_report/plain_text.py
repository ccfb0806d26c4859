"""Sections, paragraphs and tables for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from ...module_utils._core.text import counted

WIDTH = 110
MOST_ROWS = 10


def section(title: str, lines: Sequence[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def more(count: int, noun: str, most: int = MOST_ROWS) -> list[str]:
    return [f"and {counted(count - most, f'more {noun}')}"] if count > most else []


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
