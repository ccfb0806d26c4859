"""The soak from the command line: scripts/soak."""

import argparse
import json
import os
import random
import signal
import sys
import time
from dataclasses import asdict
from functools import partial

from testpool.podman import CACHE, SUITES
from testpool.pool import Pool

from . import workload
from .cleaners import CLEANERS
from .course import Soak
from .troubles import every_trouble

JOBS_FOR_EVERY_TROUBLE = 2500  # a longer soak meets each trouble more often
SHOWN_PROBLEMS = 20
say = partial(print, flush=True)


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def cpu_seconds(pool):
    """Of this process and its children, and of the pool's containers."""
    inside = (host.run("grep ^usage_usec /sys/fs/cgroup/cpu.stat").split()[1] for host in pool.hosts.values())
    return sum(os.times()[:4]) + sum(map(int, inside)) / 1e6


def soak(suite, arguments):
    chance = random.Random(arguments.seed)
    rounds = [one for __ in range(max(1, arguments.jobs // JOBS_FOR_EVERY_TROUBLE)) for one in every_trouble(chance)]
    pool, began, spent = Pool(f"long-soak-{suite}"), time.monotonic(), sum(os.times()[:4])
    say(f"Soaking HTCondor {SUITES[suite]} with {arguments.cleaner}, seed {arguments.seed}")
    try:
        pool.create(suite)
        workload.set_up(pool)
        result = Soak(pool, CLEANERS[arguments.cleaner], arguments.seed, say).run(rounds, arguments.jobs)
        cost = {"wall seconds": round(time.monotonic() - began), "CPU seconds": round(cpu_seconds(pool) - spent)}
    finally:
        if not os.environ.get("TESTPOOL_KEEP"):
            pool.destroy()
    figures, problems = {**result.figures(), **cost}, result.problems()
    path = CACHE / "soak" / f"{suite}-{arguments.cleaner}-{arguments.seed}.json"
    path.parent.mkdir(exist_ok=True)
    evidence = {
        "harmed": [asdict(record) for record in result.harmed],
        "leaks": [leak._asdict() for leak in result.leaks],
        "runs": [vars(run) for run in result.runs],
        "journals": result.journals,
    }
    path.write_text(json.dumps({"format_version": 1, "figures": figures, "problems": problems, **evidence}, indent=1))
    say(*(f"{name:26}{value:>12}" for name, value in figures.items()), *problems[:SHOWN_PROBLEMS], sep="\n")
    say(f"{f'FAILED, with {len(problems)} problems' if problems else 'Passed'}. The evidence is in {path}\n")
    return not problems


parser = argparse.ArgumentParser(prog="scripts/soak", description="Tries a cleaner on a busy pool (docs/figures.md).")
parser.add_argument("--suite", choices=SUITES, help="one HTCondor version (default: both, in turn)")
parser.add_argument("--jobs", type=positive, default=5000, help="healthy jobs for each version (default: 5000)")
parser.add_argument("--seed", type=int, default=1, help="decides the jobs, leaks and troubles (default: 1)")
parser.add_argument("--cleaner", choices=CLEANERS, default="remediate", help="what is on trial (default: remediate)")
given = parser.parse_args()
signal.signal(signal.SIGTERM, lambda *__: sys.exit(143))  # so that the pool is still removed
passed = [soak(suite, given) for suite in ([given.suite] if given.suite else SUITES)]
sys.exit(0 if all(passed) else 1)
