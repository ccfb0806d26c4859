"""What is on trial: `remediate`, the usual one-liners, or nothing at all. They act only in the pool's containers."""

import json
import shlex
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.batches import entries_in
from testpool import controller
from testpool.pool import together
from testpool.provoke.sandboxes import EXECUTE
from testpool.provoke.slots import STARTD, STATUS
from testpool.provoke.spool_lookalikes import SPOOL
from testpool.provoke.stage import wait_for

JOURNAL = "/var/log/poolkeeper/journal.jsonl"
WAITING = "/run/poolkeeper/journal.jsonl"  # for room in the journal
EVENTS = ("intent", "outcome")
# Every kind that can act on Linux, also those that do so only when they are named.
KINDS = "ghost_slot,stranded_starter,orphan_proc,execute_dir,dead_node,spool,removed_job"
RECKLESS = {"kinds": KINDS, "clear": KINDS, "min_age": "0", "confirm_delay": "0", "ignore_budgets": "true"}
# Kills the holder of the host's lock as soon as it has journalled an intent.
ASSASSIN = f"""
import os, signal, time
size = lambda: os.path.getsize("{JOURNAL}") if os.path.exists("{JOURNAL}") else 0
before = size()
open("/run/assassin", "w").close()
while size() == before and os.path.exists("/run/assassin"):
    time.sleep(0.005)
if size() != before:
    lock = os.stat("/run/poolkeeper/lock")
    name = "%02x:%02x:%d" % (os.major(lock.st_dev), os.minor(lock.st_dev), lock.st_ino)
    for fields in [line.split() for line in open("/proc/locks")]:
        if fields[5] == name and int(fields[4]) > 1:
            os.kill(int(fields[4]), signal.SIGKILL)
"""
# Seconds stand in for the days that a site would wait.
OLD = "! -newermt '20 seconds ago'"
ON_NODES = f"""
running=$(condor_q -global -allusers -run -af:j Owner | cut -d' ' -f1)
{STATUS} -constraint 'JobId isnt undefined' -af Name JobId | while read -r slot job; do
  grep -qxF "$job" <<<"$running" || condor_vacate -fast -pool {STARTD} -name "$slot"
done
pkill -KILL -P 1 -U alice,bob,carol,nobody
find {EXECUTE} -maxdepth 1 -name 'dir_*' {OLD} -print0 | xargs -0 rm -rf
"""
ON_ACCESS_POINTS = f"find {SPOOL} -mindepth 2 -maxdepth 3 -name 'cluster*' {OLD} -print0 | xargs -0 rm -rf"


@dataclass
class Run:
    during: str
    began: float
    ended: float
    status: int = 0
    findings: Counter = field(default_factory=Counter)  # by outcome, or by verdict where there is none
    faults: list[str] = field(default_factory=list)


def working_hosts(pool):
    return pool.ap1, pool.ap2, pool.ep1, pool.ep2


class Nothing:
    """The control: whatever harm is seen with it comes from the outages."""

    name = "nothing"
    keeps_journals = False
    PAUSE = 8  # about as long as a run of remediate

    def __init__(self, pool):
        self.pool = pool
        self.runs = []

    def run(self, during, **_settings):
        self._pass(during, "bash")

    def run_and_die(self, during):
        self._pass(during, "timeout --signal=KILL 0.05 bash")

    def _pass(self, during, shell):
        began = time.time()
        self.act(shell)
        self.runs.append(Run(during, began, time.time()))
        time.sleep(self.PAUSE)

    def act(self, shell):
        pass

    def journals(self):
        return []


class OneLiners(Nothing):
    name = "one-liners"

    def act(self, shell):
        scripts = zip(working_hosts(self.pool), [ON_ACCESS_POINTS] * 2 + [ON_NODES] * 2)
        together(*(partial(host.attempt, f"{shell} -c {shlex.quote(script)}") for host, script in scripts))


class Remediate:
    name = "remediate"
    keeps_journals = True

    def __init__(self, pool):
        self.pool = pool
        self.runs = []

    def run(self, during, may_fail=False, **settings):
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self.pool.folder))
        variables = {f"condor_cleanup_{name}": value for name, value in {**RECKLESS, **settings}.items()}
        extra = json.dumps({"condor_report_dir": str(folder), **variables})
        began = time.time()
        command = ["ansible-playbook", "-i", self.pool.inventory, "poolkeeper.htcondor.remediate", "-e", extra]
        done = controller.run(self.pool, *command)
        run = Run(during, began, time.time(), done.returncode)
        (folder / "output.txt").write_text(done.stdout)
        has_report = (folder / "report.json").exists()
        if not has_report or (done.returncode and not may_fail):
            run.faults.append(f"exit status {done.returncode}: {done.stdout[-3000:]}")
        if has_report:
            findings = controller.Played(done.returncode, done.stdout, folder).findings()
            run.findings.update(one["verdict"] if one["outcome"] == "none" else one["outcome"] for one in findings)
            run.faults += [one["evidence"] for one in findings if one["reason"] == "internal_error"]
        self.runs.append(run)

    def run_and_die(self, during):
        before = self._unfinished()
        for host in working_hosts(self.pool):
            host.detach(f"python3 -c {shlex.quote(ASSASSIN)}")
            wait_for(host, "[ -e /run/assassin ]")
        self.run(during, may_fail=True)
        for host in working_hosts(self.pool):
            host.run("rm /run/assassin")
        if not self._unfinished() - before:
            raise RuntimeError("No cleaner was killed between its intent and its outcome")

    def _unfinished(self):
        entries = self.journals()
        begun, ended = ({(one["run"], one["id"]) for one in entries if one["event"] == event} for event in EVENTS)
        return begun - ended

    def journals(self):
        entries = []
        for host in self.pool.hosts.values():
            for line in host.attempt(f"cat {JOURNAL} {WAITING}").stdout.splitlines():
                with suppress(ValueError):  # cut short by a kill or a full disk
                    entries += entries_in(json.loads(line))
        return entries


CLEANERS = {cleaner.name: cleaner for cleaner in (Remediate, OneLiners, Nothing)}
