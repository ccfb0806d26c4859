"""The benchmarks from the command line."""

import argparse
import os
import signal
import sys

from testpool.podman import SUITES
from testpool.pool import Pool

from . import (
    audit,
    controller_growth,
    controller_memory,
    explain,
    ghosts,
    log_memory,
    orphans,
    queries,
    report,
    spool,
    triage,
    watch,
)
from .figures import Sheet

ON_A_POOL = (spool, audit, triage, watch, explain, controller_growth, controller_memory, queries, orphans, ghosts)
BENCHMARKS = {module.__name__.rpartition(".")[2]: module for module in (*ON_A_POOL, report, log_memory)}


def parse_arguments():
    listing = "\n".join(f"  {name:19}{module.__doc__.splitlines()[0]}" for name, module in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark", epilog=f"names:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all")
    parser.add_argument("--suite", choices=SUITES, default="sid", help="sid has HTCondor 25, and trixie 23.9")
    parser.add_argument("--scale", type=float, default=1, metavar="FACTOR", help="of every size; try 0.1 while tuning")
    arguments = parser.parse_args()
    arguments.names = arguments.names or list(BENCHMARKS)
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if not 0 < arguments.scale <= 100:
        parser.error("--scale must be above 0 and at most 100")
    if os.geteuid() and any(BENCHMARKS[name] in ON_A_POOL for name in arguments.names):
        parser.error("the test pool needs root; try sudo")
    return arguments


def run_on_a_fresh_pool(name, sheet, suite):
    pool = Pool(f"benchmark-{name}".replace("_", "-"))
    try:
        pool.create(suite)
        print(f"  HTCondor {pool.cm.knob('CONDOR_VERSION')}", flush=True)
        BENCHMARKS[name].run(sheet, pool)
    finally:
        pool.destroy()


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *__: sys.exit(143))  # so that the pool is still removed
    sheet = Sheet(arguments.scale)
    for name in arguments.names:
        print(f"\n{name}: {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True)
        if BENCHMARKS[name] in ON_A_POOL:
            run_on_a_fresh_pool(name, sheet, arguments.suite)
        else:
            BENCHMARKS[name].run(sheet)
    print(f"\nTargets met: {sheet.met}. Missed: {sheet.missed}.")


main()
