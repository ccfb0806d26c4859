"""Peak memory and time of condor_log_info on a large log. It fails if the peak passes 60 MB.

Usage: python benchmarks/log_memory.py [--megabytes 1024] [--folder DIR]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

LIMIT_MB = 60
COLLECTIONS = Path(__file__).resolve().parents[1] / ".cache/collections"
MODULE = "ansible_collections.poolkeeper.htcondor.plugins.modules.condor_log_info"
DAYS = 100
JOBS_IN_A_BLOCK = 100
# About the share of lines that name their job in a real StartLog, and one fault for each job.
JOB = [
    "slot1_{slot}: Remote job ID is {job}.0",
    *["slot1_{slot}: Changing state and activity: Claimed/Idle -> Preempting/Killing"] * 22,
    "slot1_{slot}: State change: SUSPEND is TRUE",
]


def write_log(path: Path, megabytes: int) -> int:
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


def run_module(folder: Path, **options: object) -> tuple[dict, float]:
    """The module's result and its peak in MB, from a process of its own that includes Ansible's part."""
    arguments, output = folder / "arguments.json", folder / "result.json"
    arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": options}))
    began = time.monotonic()
    with output.open("w") as file:
        command = [sys.executable, "-m", MODULE, str(arguments)]
        process = subprocess.Popen(command, stdout=file, env={**os.environ, "PYTHONPATH": str(COLLECTIONS)})
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The module failed: {output.read_text()}")
    result, peak = json.loads(output.read_text()), usage.ru_maxrss * 1024 / 1e6
    print(
        f"since={options['since']}: read {result['bytes_read'] / 2**20:,.0f} MiB, peak {peak:.1f} MB, "
        f"{usage.ru_utime + usage.ru_stime:.1f} CPU-s, {time.monotonic() - began:.1f} s"
    )
    return result, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--folder", help="where to write the log; by default the temporary folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as name:
        log = Path(name) / "StartLog"
        faults = write_log(log, given.megabytes)
        result, peak = run_module(Path(name), paths=[str(log)], since="0")
        run_module(Path(name), paths=[str(log)], since="24h")
    if (found := [one["details"]["count"] for one in result["findings"]]) != [faults]:
        sys.exit(f"The log has {faults} faults, but the module counted {found}")
    if peak > LIMIT_MB:
        sys.exit(f"The peak is above {LIMIT_MB} MB")


if __name__ == "__main__":
    main()
