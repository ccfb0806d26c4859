"""One line of the journal for many leaks that are alike. What they share stands once, and the rest in columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

BATCH = "batch"


def entries_in(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A line of the journal as one entry for each thing. A column such as `cost.disk_bytes` is of a nested field."""
    shared = {key: value for key, value in record.items() if key != BATCH}
    columns = record.get(BATCH) or {}
    for row in zip(*columns.values()) if columns else [()]:
        entry = dict(shared)
        for name, value in zip(columns, row):
            key, __, part = name.partition(".")
            entry[key] = {**entry.get(key, {}), part: value} if part else value
        yield entry
