"""The test pool from the command line: python -m testpool COMMAND."""

import argparse
import json
import os
import signal
import sys

from . import sample
from .demo import demo
from .podman import SUITES, image
from .pool import Pool, together

parser = argparse.ArgumentParser(prog="python -m testpool")
parser.add_argument("command", choices=["images", "create", "provoke", "destroy", "demo"])
parser.add_argument("--name", default=os.environ.get("TESTPOOL_NAME", "default"))
parser.add_argument("--suite", choices=SUITES, default=os.environ.get("TESTPOOL_SUITE", "trixie"))
arguments = parser.parse_args()
pool = Pool(arguments.name)
signal.signal(signal.SIGTERM, lambda *__: sys.exit(143))  # so that the demo still removes its pool

if arguments.command == "images":
    print("Getting the test pool's images; building them takes a few minutes the first time", flush=True)
    together(*(lambda suite=suite: image(suite) for suite in SUITES))
elif arguments.command == "create":
    pool.create(arguments.suite)
    print(pool.inventory)
elif arguments.command == "provoke":
    groups = sample.set_up(pool)._asdict().items()
    probes = [
        {"name": case.name, "host": case.host.name, "command": sample.probe(case), "survives": group == "healthy"}
        for group, cases in groups
        for case in cases
    ]
    (pool.folder / "probes.json").write_text(json.dumps(probes))
elif arguments.command == "destroy":
    pool.destroy()
else:
    sys.exit(demo(pool, arguments.suite))
