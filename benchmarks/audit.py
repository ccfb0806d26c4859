"""The controller's CPU for an audit of 200 clean hosts, beside ansible -m ping."""

from collections import Counter

from . import fleet, usage

# Ansible passes the host's name to this on the command line, and the module on standard input.
COUNTING_PYTHON = f"""#!/bin/sh
echo "$1" >>{usage.FOLDER}/tasks
exec /usr/bin/python3
"""


def run(sheet, pool):
    fleet.start_jobs(pool)
    for host in pool.hosts.values():
        host.write(f"{usage.FOLDER}/counting-python", COUNTING_PYTHON, "755")
    python = f"{usage.FOLDER}/counting-python {{{{ inventory_hostname }}}}"
    hosts = fleet.Fleet(pool, sheet.sized(200, least=5) - len(fleet.CENTRAL), ansible_python_interpreter=python)
    audited = hosts.audit()
    tasks = Counter(name for host in (pool.ep1, pool.ep2) for name in host.run(f"cat {usage.FOLDER}/tasks").split())
    pinged = hosts.ping()
    sheet.note(f"{len(hosts)} hosts: ansible -m ping", pinged)
    sheet.note(f"{len(hosts)} hosts: audit", audited)
    sheet.target("Audit, controller CPU over ping", audited.cpu / pinged.cpu, 2)
    sheet.target("Most remote tasks on a clean node", max(tasks.values()), 1)
