"""For each kind that can clear, a host with one leak that its real cleaner finds.

The daemons' answers are recorded ones. Files and processes are real, and belong to the test.
"""

import math
import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Callable

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import accounts, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon, Installation
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.dead_node import cleaner as dead_nodes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.execute_dir import cleaner as execute_dirs
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import cleaner as ghost_slots
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot.records import Starter
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc import cleaner as orphans
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.removed_job import cleaner as removed_jobs
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.removed_job.judge import PINNED
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import ExecuteRoot, Site
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner as spools
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import queue_log
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stranded_starter import cleaner as stranded
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stranded_starter.judge import Answer
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stuck_node import cleaner as stuck_nodes
from unit.on_hosts import leftover_host
from unit.on_hosts.daemon_data import path_of
from unit.on_hosts.test_execute_guards import DISK
from unit.on_hosts.test_ghost_guards import GHOST, GHOST_AD, MOMENT
from unit.on_hosts.test_orphan_guards import NO_PID, WAIT

ME = accounts.name_of(os.getuid())


class Condor(Installation):
    """One daemon of one type. It runs no program."""

    exists = True

    def __init__(self, subsystem, **knobs):
        super().__init__(timeout=0)
        self.config = Config({"CONDOR_VERSION": "25.14.1", "FULL_HOSTNAME": "ep1.pool.test", **knobs})
        self._subsystem = subsystem

    def config_of(self, subsystem, name=None):
        return self.config

    def daemons(self, subsystem):
        return [Daemon(subsystem, self.config)] if subsystem == self._subsystem else []

    def run(self, program, *arguments, environment=None):
        raise NoAnswerError(f"there is no {program} here")


@dataclass
class Case:
    condor: Condor
    protected_by: Mapping[str, str]  # a pattern for each key of an exclusion that applies
    is_untouched: Callable[[], bool]
    make_it_needed: Callable[[], None]  # after this it is no leak
    then_ends: str  # as the last look then has it, and not a later check of the kind's own
    options: Mapping[str, str] = field(default_factory=dict)
    lists_young_ones: bool = True


def _recorded_job(**changes):
    claim = MOMENT.claim("common_files")
    queue = MOMENT.queue(claim)
    return {**queue.jobs[claim.job], "Owner": "alice", **changes}, queue.identity


def ghost_slot(request, monkeypatch):
    pool = request.getfixturevalue("pool")
    starter = Starter(Process(NO_PID, 5, 1, "condor_starter", "S"), commands=("sleep 60",), sandbox="/execute/dir_7")
    starters = SimpleNamespace(process_of=lambda __: starter.process, describe=lambda __: starter)
    monkeypatch.setattr(ghost_slots, "Starters", lambda *__: starters)
    return Case(
        Condor("STARTD"),
        {"owner": GHOST.user, "slot": GHOST.slot, "command": "sleep", "path": "/execute/dir_7"},
        is_untouched=lambda: not pool.hit,
        make_it_needed=lambda: pool.live.append({**pool.live.pop(), "JobStart": GHOST.started + 1}),
        then_ends="kept changed",
    )


def dead_node(request, monkeypatch):
    pool, answering = request.getfixturevalue("pool"), {}
    pool.advertised, pool.collectors.latest_update = [{**GHOST_AD, "LastHeardFrom": 1000}], lambda __: 5000
    monkeypatch.setattr(dead_nodes, "Collectors", lambda __: pool.collectors)
    monkeypatch.setattr(dead_nodes, "ask_schedds", pool.ask)
    monkeypatch.setattr(dead_nodes, "answering_slots", lambda *__: answering)
    return Case(
        Condor("STARTD"),
        {"owner": GHOST.user, "slot": GHOST.slot},
        is_untouched=lambda: not pool.hit,
        make_it_needed=lambda: answering.update({GHOST_AD["MyAddress"]: [GHOST_AD]}),
        then_ends="kept startd_answers",
    )


def orphan_proc(request, monkeypatch):
    node = request.getfixturevalue("process_node")
    monkeypatch.setattr(orphans, "site_of", lambda __: node.site)
    monkeypatch.setenv("_CONDOR_SLOT", "slot1_7")
    starter = node.start(f"{WAIT}; cd dir_$$; {WAIT}")
    orphan = node.job(starter=starter.pid)
    return Case(
        Condor("SCHEDD"),
        {"owner": ME, "slot": "slot1_7", "command": "sh", "path": f"{node.root}/dir_{starter.pid}"},
        is_untouched=lambda: processes.is_running(orphan),
        make_it_needed=lambda: node.go_on(starter),
        then_ends="kept changed",
    )


def stranded_starter(request, monkeypatch):
    node = request.getfixturevalue("process_node")
    job, schedd = _recorded_job(JobStatus=3)
    job["JobCurrentStartDate"], slot = schedd.now - 20, job["RemoteHost"].partition("@")[0]
    (node.root / "condor_starter").symlink_to(shutil.which("sh"))
    argv = [node.root / "condor_starter", "-c", f"mkdir dir_$$; cd dir_$$; {WAIT}", "-f", "-a", slot, "ap1.pool.test"]
    monkeypatch.setenv("CONDOR_INHERIT", f"{NO_PID} <127.0.0.1:9618> 0")
    node.children.append(subprocess.Popen(argv, cwd=node.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    node.children[-1].stdout.readline()
    starter = processes.read(node.children[-1].pid)
    monkeypatch.setattr(processes, "age", lambda __: 20)
    monkeypatch.setattr(stranded, "require_root", lambda: None)
    monkeypatch.setattr(stranded, "site_of", lambda __: node.site._replace(daemon_uids=frozenset([os.getuid()])))
    monkeypatch.setattr(stranded.observer, "ask", lambda *__: [Answer(schedd, [job])])
    return Case(
        Condor("STARTD"),
        {"owner": "alice", "slot": slot, "command": "condor_starter", "path": f"{node.root}/dir_{starter.pid}"},
        is_untouched=lambda: processes.is_running(starter),
        make_it_needed=lambda: job.update(JobStatus=2),
        then_ends="advice job_backed",
    )


def execute_dir(request, monkeypatch):
    node = request.getfixturevalue("execute_node")
    site = Site((ExecuteRoot(node.root, node.root, DISK.device, node.root),), frozenset([os.getuid()]))
    monkeypatch.setattr(execute_dirs, "site_of", lambda __: site)
    return Case(
        Condor("STARTD"),
        {"owner": ME, "path": str(node.sandbox)},
        is_untouched=node.sandbox.exists,
        make_it_needed=lambda: node.start(cwd=node.sandbox),
        then_ends="kept in_use",
    )


def job_leftover(request, monkeypatch):
    host = leftover_host.LeftoverHost(request.getfixturevalue("tmp_path").resolve(), monkeypatch, Condor)
    host.add_container()
    return Case(
        host.condor(),
        {"owner": ME, "slot": "slot1_2", "path": host.sandbox},
        is_untouched=lambda: not host.done,
        make_it_needed=lambda: host.starters.append(leftover_host.starter()),
        then_ends="kept changed",
    )


def stuck_node(request, monkeypatch):
    table = {50: Process(50, 1, 1, "condor_startd", "S"), 60: Process(60, 2, 50, "condor_starter", "Z")}
    drained = []
    monkeypatch.setattr(stuck_nodes, "ProcessTable", lambda: SimpleNamespace(by_pid=table))
    monkeypatch.setattr(stuck_nodes, "_outlives_sigkill", lambda __: False)
    monkeypatch.setattr(stuck_nodes.Startd, "of", lambda *__: SimpleNamespace(pid=lambda: 50))
    monkeypatch.setattr(stuck_nodes.drain, "policy_that_reads_start", lambda __: None)
    monkeypatch.setattr(stuck_nodes.drain, "start", lambda *__: drained.append(True))
    monkeypatch.setattr(processes, "current", lambda process: table.get(process.pid))
    return Case(
        Condor("STARTD"),
        {"command": "condor_starter"},
        is_untouched=lambda: not drained,
        make_it_needed=lambda: table.pop(60),
        then_ends="kept changed",
    )


def spool(request, monkeypatch):
    root = request.getfixturevalue("tmp_path").resolve() / "spool"
    sandbox = root / "6/0/cluster6.proc0.subproc0"  # the recorded queue has issued that id, and no longer has the job
    sandbox.mkdir(parents=True)
    log = shutil.copy(path_of(MOMENT.version, "restarted_queue.log.txt"), root / "job_queue.log")
    queues = [queue_log.read(str(log), "ap1", 1)._replace(birthdate=1, written_at=math.inf)]
    monkeypatch.setattr(spools, "queues_of", lambda *__: list(queues))
    return Case(
        Condor("SCHEDD", SPOOL=str(root)),
        {"owner": ME, "path": str(sandbox)},
        is_untouched=sandbox.exists,
        make_it_needed=lambda: queues.append(queues.pop()._replace(jobs=frozenset({(6, 0)}))),
        then_ends="kept changed",
        options={"quarantine": "0", "roots_are_private": "yes"},
    )


def removed_job(request, monkeypatch):
    job, schedd = _recorded_job(JobStatus=3, Cmd="/bin/simulate", **{PINNED: None})
    jobs, peers = [job], {}
    answers = SimpleNamespace(address="", jobs=lambda *__: list(jobs), identity=lambda: replace(schedd, job_count=1))
    condor = Condor("SCHEDD", FULL_HOSTNAME=schedd.machine, SPOOL="/spool")
    monkeypatch.setattr(removed_jobs.RemovedJobs, "schedd", answers)
    monkeypatch.setattr(removed_jobs, "ask_peers", lambda *__: peers)
    monkeypatch.setattr(condor, "run", lambda *__: jobs.clear())
    return Case(
        condor,
        {"owner": "alice", "slot": job["RemoteHost"], "command": "simulate", "path": f"/spool/{job['ClusterId']}"},
        is_untouched=lambda: bool(jobs),
        make_it_needed=lambda: peers.update({"ep1.pool.test": MOMENT.slots}),
        then_ends="kept vacating",
        lists_young_ones=False,  # most are on their way out
    )


CASES = {
    case.__name__: case
    for case in (
        ghost_slot,
        dead_node,
        orphan_proc,
        stranded_starter,
        job_leftover,
        execute_dir,
        stuck_node,
        spool,
        removed_job,
    )
}
