"""report.json as a file: written so that it can be searched by line, and read back as data only."""

from __future__ import annotations

import gzip
import io
import json
import os
import zlib
from typing import Any

from ...module_utils._core.text import decoded, printable, shortened
from ...module_utils._errors import PoolkeeperError
from .model import FORMAT_VERSION, Document, Report
from .type_checks import check_for

LARGEST_BYTES = 2**30


class UnreadableReportError(PoolkeeperError):
    def __init__(self, source: str, why: str) -> None:
        super().__init__(printable(f"The report {source} cannot be read: {why}."))


def as_text(report: Report) -> str:
    """One line for each host and each finding."""

    def lines(name: str, value: Any) -> str:
        if name == "hosts" and value:
            return "{\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(one)}" for key, one in value.items()) + "\n }"
        if name in ("findings", "nodes", "groups") and value:
            return "[\n" + ",\n".join(f"  {json.dumps(one)}" for one in value) + "\n ]"
        return json.dumps(value, indent=None if name in ("trend", "history") else 1).replace("\n", "\n ")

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
    try:
        if data.startswith(b"\x1f\x8b"):  # a dated one
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableReportError(source, f"it cannot be unpacked ({error})") from error
    if len(data) > LARGEST_BYTES:
        raise UnreadableReportError(source, f"it is larger than {LARGEST_BYTES // 2**20} MiB")
    alike: dict[str, Any] = {}

    def shared(value: dict[str, Any]) -> Any:
        """Most hosts have the same totals."""
        return alike.setdefault(repr(value), value) if "findings_omitted" in value else value

    try:
        document = json.loads(decoded(data), parse_constant=_refuse_constant, object_hook=shared)
    except (ValueError, RecursionError) as error:
        raise UnreadableReportError(source, f"it is not JSON ({error})") from error
    if not isinstance(document, dict) or not {"format_version", "findings"} <= document.keys():
        raise UnreadableReportError(source, "it is not a report.json of this collection")
    if document["format_version"] != FORMAT_VERSION:
        version = shortened(repr(document["format_version"]), 20)
        raise UnreadableReportError(source, f"it has format version {version}, and this release reads {FORMAT_VERSION}")
    if flaw := check_for(Document)(document):
        raise UnreadableReportError(source, f"it is damaged: {flaw.removeprefix('.')}")
    return document


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")
