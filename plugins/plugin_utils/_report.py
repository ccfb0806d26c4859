"""report.json: one document for a whole run."""

from __future__ import annotations

import json
import os
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from ..module_utils._leaks.catalogue import KINDS
from ..module_utils._sweep.results import add_up
from ..module_utils._sweep.text import counted
from ..module_utils._sweep.values import refuse
from ._host_record import HostRecord
from ._settings import REPORT_DIR

FORMAT_VERSION = 1
FILE_NAME = "report.json"
STATUSES = ("checked", "no_htcondor", "unreachable", "failed", "unsupported")
NOT_CHECKED = ("unreachable", "failed", "unsupported")

Report = Mapping[str, Any]


def build(records: Sequence[HostRecord], mode: str) -> Report:
    """`mode` is audit, check or remediate."""
    looked_for = {name for record in records for name in record.survey.get("looked_for", ())}
    by_kind = {
        name: add_up(record.final[name]["summary"] for record in records if name in record.final)
        for name in KINDS
        if name in looked_for
    }
    statuses = [record.status for record in records]
    return {
        "format_version": FORMAT_VERSION,
        "generated_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "mode": mode,
        "summary": {
            **add_up(by_kind.values()),
            "kinds": by_kind,
            "hosts": {"total": len(records), **{status: statuses.count(status) for status in STATUSES}},
        },
        "hosts": {
            record.name: {
                "status": record.status,
                "detail": record.trouble,
                "htcondor": dict(record.htcondor) or None,
                "kinds": {name: result["summary"] for name, result in record.final.items()},
            }
            for record in records
        },
        "findings": [
            {**finding, "host": record.name}
            for record in records
            for result in record.final.values()
            for finding in result["findings"]
        ],
    }


def failure(report: Report, fail_on: Sequence[str]) -> str | None:
    """Why the playbook must exit non-zero, if it must."""
    summary = report["summary"]
    counts = {verdict: summary[verdict] for verdict in fail_on}
    if "leak" in counts:
        counts["leak"] -= summary["cleared"]
    if "unknown" in counts:
        counts["unknown"] += sum(summary["hosts"][status] for status in NOT_CHECKED)
    reasons = [f"{counted(summary['failed'], 'leak')} could not be cleared"] if summary["failed"] else []
    reasons += [f"condor_cleanup_fail_on has {verdict}, of which there are {n}" for verdict, n in counts.items() if n]
    return "; ".join(reasons) or None


def require_writable(folder: str) -> None:
    """Found out before anything is cleared, so that no run ends without its report."""
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise refuse(REPORT_DIR, folder, f"a folder that the controller can write to ({error.strerror})") from error


def write(report: Report, folder: str) -> str:
    path = os.path.join(folder, FILE_NAME)
    draft = f"{path}.{uuid.uuid4().hex[:8]}"  # a reader never sees half a report
    with open(draft, "x", encoding="utf-8") as file:
        json.dump(report, file, indent=1)
        file.write("\n")
    os.replace(draft, path)
    return path
