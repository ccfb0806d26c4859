"""Finding orphans among 5,000 processes, beside ps."""

import json
import subprocess
import time
from statistics import median

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import SETTLED_SECONDS
from testpool.podman import CHECKOUT
from testpool.provoke import orphans
from testpool.provoke.stage import mix, wait_for

from . import queues, usage
from .figures import require

JOBS = 10
ROUNDS = 7
PS = "ps -eo pid,ppid,user,lstart,args"
LEAKS = (orphans.after_exit, orphans.fully_hidden, orphans.family)


def send_code(host):
    packing = ["tar", "-C", CHECKOUT / "plugins", "--exclude=__pycache__", "-c", "module_utils"]
    unpacking = ["ssh", *host.pool.ssh_options, f"root@{host.address}", f"tar -x -C {usage.FOLDER}"]
    subprocess.run(unpacking, input=subprocess.run(packing, capture_output=True, check=True).stdout, check=True)


def find(host, cases):
    result = json.loads(host.run(f"python3 {usage.FOLDER}/find_orphans.py"))
    found = {pid for one in result["findings"] if one["verdict"] == "leak" for pid in one["details"]["pids"]}
    require("orphans", found, {pid for case in cases for pid in case.subjects})
    return result["cpu"]


def compare(sheet, host, cases, situation):
    rounds = [(usage.of_script(host, f"exec {PS} >/dev/null")[0].cpu, find(host, cases)) for __ in range(ROUNDS)]
    listing, finding = map(median, zip(*rounds))
    count = int(host.run("ps -e --no-headers | wc -l"))
    sheet.note(f"{count:,} processes, {situation}: ps", f"{listing:.3f} CPU-s")
    sheet.note(f"{count:,} processes, {situation}: condor_orphan_procs", f"{finding:.3f} CPU-s")
    sheet.target(f"With {situation}, CPU over ps", finding / listing, 2)


def run(sheet, pool):
    host, each = pool.ep1, sheet.sized(5_000 // JOBS)
    usage.equip(host)
    send_code(host)
    orphans.prepare(pool)
    cases = mix(pool, LEAKS)
    queues.keep_busy(pool.ap1, host, JOBS, f"for _ in $(seq {each}); do sleep 3600 & done; wait")
    wait_for(host, f"[ $(pgrep -cxf 'sleep 3600') -ge {JOBS * each} ]")
    time.sleep(SETTLED_SECONDS)  # younger processes are read three times, and how many are that young would vary
    compare(sheet, host, cases, "orphans, two looks")
    used, result = usage.of_module(host, "condor_orphan_procs", min_age="0", confirm_delay="0")
    require("leaks cleared", (result["summary"]["cleared"], any(case.present() for case in cases)), (len(cases), False))
    sheet.note("Finding and ending them, with Python's start-up", used)
    compare(sheet, host, [], "no orphans, one look")
