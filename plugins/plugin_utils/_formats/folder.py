"""The report folder on the controller."""

from __future__ import annotations

import json
import os
import tempfile
import uuid
from collections.abc import Mapping
from typing import Any

from ...module_utils._sweep.values import refuse

Report = Mapping[str, Any]


def require_writable(folder: str) -> None:
    """Found out before anything is cleared, so that no run ends without its report."""
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        accepted = f"a folder that the controller can write to ({error.strerror})"
        raise refuse("condor_report_dir", folder, accepted) from error


def write_text(folder: str, name: str, text: str) -> str:
    path = os.path.join(folder, name)
    draft = f"{path}.{uuid.uuid4().hex[:8]}"  # a reader never sees half a file
    with open(draft, "x", encoding="utf-8") as file:
        file.write(text)
    os.replace(draft, path)
    return path


def write_all(report: Report, folder: str, previous: str | None = None) -> Report:
    write_text(folder, "report.json", json.dumps(report, indent=1) + "\n")
    return report
