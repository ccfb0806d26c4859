"""Inventories with many names for the test pool's two execute points, and timed runs over them."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import psutil

from testpool import controller
from testpool.provoke.slots import warm_up

from . import queues, usage
from .figures import require

JOBS_ON_A_NODE = 8
CENTRAL = ("cm", "ap1", "ap2")


def start_jobs(pool):
    """Each node runs healthy jobs, so that there are claims to ask a schedd about."""
    warm_up(pool)
    queues.keep_busy(pool.ap1, pool.ep1, JOBS_ON_A_NODE)
    queues.keep_busy(pool.ap2, pool.ep2, JOBS_ON_A_NODE)


class Fleet:
    def __init__(self, pool, nodes, folder=None, **variables):
        self._pool = pool
        self._over_ssh = [] if "ansible_connection" in variables else list(pool.hosts.values())
        self.folder = Path(tempfile.mkdtemp(prefix="fleet-", dir=folder or pool.folder))
        aliases = {f"node{number:04}": f"ep{number % 2 + 1}" for number in range(nodes)}
        self.real_names = {**{name: name for name in CENTRAL}, **aliases}
        real = json.loads(pool.inventory.read_text())["all"]
        hosts = {name: real["hosts"][behind] for name, behind in self.real_names.items()}
        self._inventory = self.folder / "inventory.json"
        self._inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": {**real["vars"], **variables}}}))

    def __len__(self):
        return len(self.real_names)

    def ping(self, **environment):
        used, output = self._run(environment, "ansible", "all", "-m", "ansible.builtin.ping")
        require("hosts that answered", output.count('"pong"'), len(self))
        return used

    def audit(self, **environment):
        """With the default settings. Every host must come out checked and clean."""
        report_dir = f"condor_report_dir={self.folder}"
        used, output = self._run(environment, "ansible-playbook", "poolkeeper.htcondor.audit", "-e", report_dir)
        report = controller.Played(0, output, self.folder).report
        require("hosts checked", report["summary"]["hosts"]["checked"], len(self))
        require("leaks and unknowns", [one for one in report["findings"] if one["verdict"] in ("leak", "unknown")], [])
        jobs = JOBS_ON_A_NODE * (len(self) - len(CENTRAL))
        require("healthy claims", report["summary"]["kinds"]["ghost_slot"]["healthy"], jobs)
        return used

    def triage(self, **variables):
        extra = json.dumps({"condor_report_dir": str(self.folder), **variables})
        used, output = self._run({}, "ansible-playbook", "poolkeeper.htcondor.triage", "-e", extra)
        return used, controller.Played(0, output, self.folder).report

    def _run(self, environment, *command):
        record = self.folder / "used.json"
        before = self._cpu_of_ssh_masters()
        done = subprocess.run(
            usage.timed_here(record, *command, "-i", self._inventory),
            env={**self._pool.environment(), **environment},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        used = usage.read(record)
        # One that was idle for minutes has left, and another has taken its place.
        ssh = sum(seconds - before.get(pid, seconds) for pid, seconds in self._cpu_of_ssh_masters().items())
        return used._replace(cpu=used.cpu + ssh), done.stdout

    def _cpu_of_ssh_masters(self):
        """They encrypt all traffic, but are no children of Ansible."""
        seconds = {}
        for host in self._over_ssh:
            host.run("true")
            asking = ["ssh", *self._pool.ssh_options, "-O", "check", f"root@{host.address}"]
            answer = subprocess.run(asking, capture_output=True, text=True, check=True).stderr
            pid = int(re.search(r"pid=(\d+)", answer)[1])
            seconds[pid] = sum(psutil.Process(pid).cpu_times()[:2])
        return seconds
