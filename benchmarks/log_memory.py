"""Peak memory and time of condor_log_info on a log of 1 GiB."""

import json
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from . import usage
from .figures import require

MODULE = "ansible_collections.poolkeeper.htcondor.plugins.modules.condor_log_info"
DAYS = 100
JOBS_IN_A_BLOCK = 100
# About the share of lines that name their job in a real StartLog, and one fault for each job.
JOB = [
    "slot1_{slot}: Remote job ID is {job}.0",
    *["slot1_{slot}: Changing state and activity: Claimed/Idle -> Preempting/Killing"] * 22,
    "slot1_{slot}: State change: SUSPEND is TRUE",
]


def write_log(path, megabytes):
    """A log that spans DAYS and ends now. Returns the number of faults in it."""
    lines = (line.format(slot=job % 64 + 1, job=job) for job in range(JOBS_IN_A_BLOCK) for line in JOB)
    block = "".join(f"@ {line}\n" for line in lines)
    stamp = "%m/%d/%y %H:%M:%S"
    blocks = -(-(megabytes << 20) // len(block.replace("@", datetime.now().strftime(stamp))))
    now = datetime.now()
    with path.open("w") as file:
        for left in reversed(range(blocks)):
            file.write(block.replace("@", (now - timedelta(days=DAYS * left / blocks)).strftime(stamp)))
    return blocks * JOBS_IN_A_BLOCK


def run_module(sheet, log, since):
    """In a process of its own, which includes Ansible's part."""
    arguments, record = log.with_name("arguments.json"), log.with_name("used.json")
    arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {"paths": [str(log)], "since": since}}))
    command = usage.timed_here(record, sys.executable, "-m", MODULE, arguments)
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    used = usage.read(record)
    sheet.note(f"since={since}: read {result['bytes_read'] / 2**20:,.0f} MiB", used)
    return used, result


def run(sheet):
    with tempfile.TemporaryDirectory() as name:
        log = Path(name) / "StartLog"
        faults = write_log(log, sheet.sized(1024))
        used, result = run_module(sheet, log, "0")
        require("faults", [one["details"]["count"] for one in result["findings"]], [faults])
        run_module(sheet, log, "24h")
    sheet.target("Peak MB", used.peak_mb, 60)
