"""The controller's CPU for an audit of 200 clean hosts, beside ansible -m ping."""

from . import fleet, usage

COUNTING_PYTHON = f'#!/bin/sh\necho >>{usage.FOLDER}/tasks\nexec /usr/bin/python3 "$@"\n'


def run(sheet, pool):
    fleet.start_jobs(pool)
    for host in pool.hosts.values():
        host.write(f"{usage.FOLDER}/counting-python", COUNTING_PYTHON, "755")
    nodes = sheet.sized(200, least=5) - len(fleet.CENTRAL)
    hosts = fleet.Fleet(pool, nodes, ansible_python_interpreter=f"{usage.FOLDER}/counting-python")
    audited = hosts.audit()
    tasks = sum(int(host.run(f"wc -l <{usage.FOLDER}/tasks")) for host in (pool.ep1, pool.ep2))
    pinged = hosts.ping()
    sheet.note(f"{len(hosts)} hosts: ansible -m ping", pinged)
    sheet.note(f"{len(hosts)} hosts: audit", audited)
    sheet.target("Audit, controller CPU over ping", audited.cpu / pinged.cpu, 2)
    sheet.target("Remote tasks for each clean node", tasks / nodes, 1)
