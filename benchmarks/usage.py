"""What a command, a module or a run of Ansible uses. Peers and the collection are measured in the same way."""

import json
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from testpool import controller

ON_HOST = Path(__file__).with_name("on_host")
FOLDER = "/opt/benchmark"
TIMED = f"/usr/bin/python3 {FOLDER}/timed.py {FOLDER}/used.json"
# The controller asks a long task for a sign of life with `python -c`, which must not overwrite the module's record.
TIMED_PYTHON = f"""#!/bin/sh
[ "$1" = -c ] && exec /usr/bin/python3 "$@"
exec {TIMED} /usr/bin/python3 "$@"
"""
PATIENCE_SECONDS = 3600


class Usage(NamedTuple):
    cpu: float  # user and system seconds, with child processes
    wall: float
    peak_mb: float  # resident, of the largest process

    def __str__(self):
        return f"{self.cpu:.2f} CPU-s, {self.wall:.1f} s, {self.peak_mb:.0f} MB"


def equip(host):
    for path in ON_HOST.glob("*.py"):
        host.write(f"{FOLDER}/{path.name}", path.read_text())
    host.write(f"{FOLDER}/timed-python", TIMED_PYTHON, "755")


def of_script(host, script):
    output = host.run(f"{TIMED} sh -ec {shlex.quote(script)}", timeout=PATIENCE_SECONDS)
    return last_on(host), output


def of_module(host, name, *arguments, **options):
    """On the host, from the start of Python, as Ansible sends and runs it."""
    timing = ["-e", f"ansible_python_interpreter={FOLDER}/timed-python"]
    result = controller.module(host, name, *arguments, *timing, **options)
    return last_on(host), result


def last_on(host):
    return Usage(**json.loads(host.run(f"cat {FOLDER}/used.json; rm {FOLDER}/used.json")))


def timed_here(record, *command):
    """A command line for this machine, after which `read(record)` has its usage."""
    return [sys.executable, str(ON_HOST / "timed.py"), str(record), *map(str, command)]


def read(record):
    return Usage(**json.loads(record.read_text()))
