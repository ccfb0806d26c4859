"""Writing every report format for 2,000 hosts and 50,000 findings, generated from recorded ones."""

import tempfile
import time
from pathlib import Path

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import folder
from unit import reports

from .figures import require


def run(sheet):
    hosts, findings = sheet.sized(2_000), sheet.sized(50_000)
    report = reports.large(hosts, findings)
    with tempfile.TemporaryDirectory() as name:
        for day, what in enumerate(("all formats", "all formats, compared with the report before"), 1):
            began = time.process_time()
            written = folder.write_all({**report, "run_id": str(day), "generated_at": reports.day(day)}, name)
            sheet.note(f"{hosts:,} hosts, {findings:,} findings: {what}", f"{time.process_time() - began:.2f} CPU-s")
            require("it has a comparison", bool(written.get("trend")), day > 1)
        for file in (folder.PAGE, folder.FILE_NAME, folder.MARKDOWN, folder.METRICS):
            sheet.note(file, f"{Path(name, file).stat().st_size / 1e6:.2f} MB")
