"""explain for a job beside an audit of its two hosts, in a small pool and with 100,000 more slots and 5,000 hosts."""

import json
import tempfile
from pathlib import Path

from testpool import controller
from testpool.provoke import ghosts, slots

from . import triage, usage
from .figures import require

# Adds up the modules' runs, since a playbook may send a host more than one.
ADDING_PYTHON = f"""#!/bin/sh
{usage.TIMED} /usr/bin/python3 "$@"; status=$?
(cat {usage.FOLDER}/used.json; echo) >>{usage.FOLDER}/all
exit $status
"""


def played(pool, more_hosts, playbook, *arguments):
    """The CPU seconds on the controller and in the modules, and the output. Nothing connects to the further hosts."""
    with tempfile.TemporaryDirectory() as folder:
        more = {f"node{number}": {"ansible_host": "127.0.0.1", "ansible_port": 9} for number in range(more_hosts)}
        groups = {"all": {"hosts": more}, "condor_central_managers": {"hosts": {"cm": {}}}}
        Path(folder, "more.json").write_text(json.dumps(groups))
        variables = {**controller.ROLE_IMPATIENT, "ansible_python_interpreter": f"{usage.FOLDER}/adding-python"}
        command = ["ansible-playbook", "-i", pool.inventory, "-i", f"{folder}/more.json", "-e", json.dumps(variables)]
        command += [f"poolkeeper.htcondor.{playbook}", *arguments]
        done = controller.run(pool, *usage.timed_here(record := Path(folder, "used"), *command), cwd=folder)
        require(f"the status of {playbook}, which said {done.stdout[-500:]}", done.returncode, 0)
        lines = (host.run(f"cd {usage.FOLDER}; touch all; cat all; rm all") for host in pool.hosts.values())
        on_hosts = sum(json.loads(line)["cpu"] for text in lines for line in text.splitlines() if line)
        return usage.read(record).cpu, on_hosts, done.stdout


def compare(sheet, pool, ghost, more_hosts, size):
    job = ghost.facts["placement"].global_id
    runs = {
        "explain": played(pool, more_hosts, "explain", "-e", f"condor_explain={job}"),
        "audit of two hosts": played(pool, more_hosts, "audit", "--limit=ap2,ep1"),
    }
    for name, (here, on_hosts, output) in runs.items():
        require(f"the ghost in the {name}", ghost.subjects[0] in output, True)
        sheet.note(f"{size}: {name}", f"{here:.2f} CPU-s on the controller, {on_hosts:.2f} on hosts")
    return [here + on_hosts for here, on_hosts, __ in runs.values()]


def run(sheet, pool):
    for host in pool.hosts.values():
        usage.equip(host)
        host.write(f"{usage.FOLDER}/adding-python", ADDING_PYTHON, "755")
    slots.warm_up(pool)
    ghost = ghosts.lost_release(pool, more="job_lease_duration = 7200")
    small, peer = compare(sheet, pool, ghost, 0, "5 hosts")
    sheet.target("explain over that audit", small / peer, 1.5)

    nodes = sheet.sized(100_000 // triage.SLOTS + 1)
    triage.fill(pool, nodes)
    hosts = sheet.sized(5000)
    large, large_peer = compare(sheet, pool, ghost, hosts, f"{hosts:,} more hosts, {nodes * triage.SLOTS:,} slots")
    sheet.target("explain over that audit", large / large_peer, 1.5)
    sheet.target("explain over the audit in the small pool", large / peer, 1.5)
