"""What stands between a verdict and an action for stranded starters, removed jobs, dead nodes and stuck nodes."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process, ProcessTable
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.schedd import Identity
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.dead_node.cleaner import DeadNodes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.removed_job import cleaner as removed
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.removed_job import judge as removed_judge
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import schedds
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import ExecuteRoot, Site
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stranded_starter import (
    cleaner,
    judge,
    observer,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stuck_node import cleaner as stuck
from unit.leaks import clear, finding

NODE = "ep1.pool.test"
SCHEDD = Identity("ap1.pool.test", "ap1.pool.test", 1, 10**9)
NO_SUCH_PID = 99999999


def condor(**knobs):
    """It can run no program, so whatever acts through one fails the test."""
    config = Config(knobs)
    daemon = SimpleNamespace(name="STARTD", config=config)
    own = {"config": config, "config_of": lambda __: config, "daemons": lambda __: [daemon]}
    return SimpleNamespace(label="", others=(), machine=NODE, **own)


def settings(*rules):
    limits = options.limits(min_age="0", budget_count=10, budget_percent=50)
    return {**options.read({**options.SWEEP, **limits}, {"exclude": list(rules)}), "grace": 0, "alternate_roots": []}


@pytest.fixture
def starter(tmp_path):
    """Starts a process that stands in its own sandbox, and names a pid as its daemon's."""
    children = []

    def start(daemon, sandbox="dir_$$"):
        script = f"mkdir {sandbox}; cd {sandbox}; echo; read line"
        environment = {**os.environ, "CONDOR_INHERIT": f"{daemon} <10.0.0.1:9618> 0"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        children.append(subprocess.Popen(["sh", "-c", script], cwd=tmp_path, env=environment, **pipes))
        children[-1].stdout.readline()
        return processes.read(children[-1].pid)

    yield start
    for child in children:
        child.communicate(b"\n")


def site(root, uid=None):
    return Site(
        (ExecuteRoot("/execute", str(root.resolve()), "", ""),), frozenset([os.getuid() if uid is None else uid])
    )


def test_starter_is_stranded_only_once_its_daemon_is_gone(starter, tmp_path):
    behind_a_wrapper, lost = starter(os.getppid()), starter(NO_SUCH_PID)
    assert observer.stranded(behind_a_wrapper, site(tmp_path)) is None
    assert observer.stranded(lost, site(tmp_path)).process == lost


def test_starter_of_another_htcondor_is_not_ours(starter, tmp_path):
    lost = starter(NO_SUCH_PID)
    assert observer.stranded(lost, site(tmp_path / "other")) is None
    assert observer.stranded(lost, site(tmp_path, os.getuid() + 1)) is None


def test_fork_of_a_starter_is_not_one(starter, tmp_path):
    assert observer.stranded(starter(NO_SUCH_PID, "dir_1"), site(tmp_path)) is None


def test_younger_process_with_the_daemons_pid_is_not_the_daemon(starter, tmp_path):
    lost = starter(os.getpid())
    assert observer._has_lost_its_daemon(lost._replace(start=0), f"{os.getpid()} <10.0.0.1:9618>")


def test_parallel_job_may_be_a_stranded_starters_although_the_new_startd_has_one_of_its_claims():
    assert observer._is_known({"PublicClaimId": "a"}, {"a"})
    assert not observer._is_known({"PublicClaimId": "a", "RemoteHosts": f"slot1_1@{NODE},slot1_2@{NODE}"}, {"a"})


def test_schedd_that_a_shared_spool_names_is_left_to_its_own_host(monkeypatch):
    monkeypatch.setattr(schedds.OwnSchedd, "schedd", SimpleNamespace(jobs=lambda *__: [], identity=lambda: SCHEDD))
    with pytest.raises(NoAnswerError, match="runs on ap1"):
        removed.RemovedJobs(condor(), condor(FULL_HOSTNAME="ap2.pool.test"), {}).jobs([], "true")


def stranded_finding(root, rule, slot="slot1_1"):
    process = Process(NO_SUCH_PID, 5, 1, "condor_starter", "S")
    lost = judge.Stranded(process, 20, slot, "ap1", f"{root.resolve()}/dir_9", False)
    job = {"Owner": "alice", "JobStatus": 3, "JobCurrentStartDate": SCHEDD.now - 20}
    starters = cleaner.StrandedStarters(condor(STARTD_NAME="gpu"), settings(rule))
    found = starters._finding(lost, [judge.Answer(SCHEDD, [job])], ProcessTable(), site(root))
    return options.policy_of(settings(rule)).screen(found)


@pytest.mark.parametrize(
    "rule",
    [
        *({"slot": name} for name in ("slot1_1", f"slot1_1@{NODE}", "*@ep1.*", f"slot1_1@gpu@{NODE}")),
        {"owner": "alice"},
        {"path": "/execute/dir_9"},
    ],
)
def test_exclusions_protect_a_stranded_starter(tmp_path, rule):
    assert stranded_finding(tmp_path, rule).reason == "excluded"


def test_exclusion_by_slot_that_cannot_be_checked_casts_doubt(tmp_path):
    assert stranded_finding(tmp_path, {"slot": "slot2*"}).verdict == "leak"
    assert stranded_finding(tmp_path, {"slot": "slot2*"}, slot=None).reason == "no_slot"
    assert stranded_finding(tmp_path, {"owner": "bob"}, slot=None).verdict == "leak"


@pytest.mark.parametrize(
    ("rule", "is_protected"),
    [
        ({"path": "/spool/7/0/cluster10007.proc0.subproc0/result"}, True),
        ({"path": "/spool/7/1"}, False),
        ({"command": "simulate"}, True),
        ({"command": "* --keep"}, True),
        ({"command": "other"}, False),
    ],
)
def test_exclusions_protect_a_removed_job_and_its_spooled_files(monkeypatch, rule, is_protected):
    job = {"ClusterId": 10007, "ProcId": 0, "JobStatus": 3, "Cmd": "/bin/simulate", "Arguments": "--keep"}
    job.update({removed_judge.PINNED: 1, "JobFinishedHookDone": 1})
    jobs = removed.RemovedJobs(condor(), condor(SPOOL="/spool"), settings())
    monkeypatch.setattr(jobs, "jobs", lambda *__: ([job], SCHEDD))
    monkeypatch.setattr(removed, "ask_peers", lambda *__: {})
    (leak,) = jobs.look({}).findings
    assert (options.policy_of(settings(rule)).screen(leak).verdict == "kept") == is_protected


@pytest.mark.parametrize(("silence", "is_dead"), [(200, False), (2000, True)])
def test_startd_that_does_not_answer_is_dead_only_if_the_collector_misses_it_too(monkeypatch, silence, is_dead):
    ad = {"Name": f"slot1@{NODE}", "MyAddress": "<10.0.0.1:9618>", "State": "Claimed", "MyCurrentTime": 1}
    ads = [{**ad, "LastHeardFrom": 5000 - silence}]
    monkeypatch.setattr(
        schedds, "Collectors", lambda __: SimpleNamespace(slots=lambda: ads, latest_update=lambda __: 5000)
    )
    monkeypatch.setattr(schedds, "answering_slots", lambda *__: {})
    assert (schedds.ask_peers(condor(), [{"RemoteHost": f"slot1_1@{NODE}"}])[NODE] is None) == is_dead


def test_silent_startd_that_was_not_asked_is_not_taken_for_dead(monkeypatch):
    old = {"State": "Claimed", "MyCurrentTime": 1, "LastHeardFrom": 1}
    ads = [{**old, "Name": f"slot1@n{number}", "MyAddress": f"<127.0.0.{number}:9>"} for number in (1, 2)]
    collectors = SimpleNamespace(slots=lambda: ads, latest_update=lambda __: 5000)
    monkeypatch.setattr(schedds, "Collectors", lambda __: collectors)
    monkeypatch.setattr(schedds, "answering_slots", lambda *__: {})
    monkeypatch.setattr(schedds, "MOST_ASKED", 1)
    peers = schedds.ask_peers(condor(), [{"RemoteHost": ad["Name"]} for ad in ads])
    assert (peers["n1"], type(peers["n2"])) == (None, NoAnswerError)


LEAK = finding("id", thing=Process(NO_SUCH_PID, 5, 1, "condor_starter", "S"))
CLEANERS = {
    "stranded": lambda: cleaner.StrandedStarters(condor(), settings()),
    "dead": lambda: DeadNodes(condor(), settings()),
    "removed": lambda: removed.RemovedJobs(condor(), condor(), settings()),
    "stuck": lambda: stuck.StuckNode(condor(), settings()),
}


@pytest.mark.parametrize(
    ("kind", "now"),
    [
        *((kind, []) for kind in CLEANERS),
        *((kind, [LEAK.judged("kept", "job_backed", "")]) for kind in ("stranded", "dead", "removed")),
        *((kind, [LEAK._replace(before_queue=True)]) for kind in ("stranded", "dead")),
    ],
)
def test_last_look_stops_the_action(monkeypatch, kind, now):
    one = CLEANERS[kind]()
    monkeypatch.setattr(one, "look", lambda __: Look(now))
    assert [(ended.verdict, ended.outcome) for ended in clear(one, [LEAK])] == [("kept", "none")]


@pytest.mark.parametrize("kind", CLEANERS)
def test_last_look_without_an_answer_is_unknown(monkeypatch, kind):
    def fail(leaked):
        raise NoAnswerError("late")

    one = CLEANERS[kind]()
    monkeypatch.setattr(one, "look", fail)
    assert [(ended.verdict, ended.outcome) for ended in clear(one, [LEAK])] == [("unknown", "none")]


@pytest.fixture
def unreaped(monkeypatch):
    """Looks at a node where pid 50 has a startd's name and a dead starter, given the real startd's pid."""
    table = {50: Process(50, 1, 1, "condor_startd", "S"), 60: Process(60, 2, 50, "condor_starter", "Z")}
    monkeypatch.setattr(stuck, "ProcessTable", lambda: SimpleNamespace(by_pid=table))
    monkeypatch.setattr(stuck.drain, "policy_that_reads_start", lambda __: None)

    def look(pid, is_reaped=False):
        monkeypatch.setattr(stuck.Startd, "of", lambda *__: SimpleNamespace(pid=pid))
        monkeypatch.setattr(processes, "current", lambda process: None if is_reaped else process)
        return [one.reason for one in stuck.StuckNode(condor(), {}).look({}).findings]

    return look


def test_dead_starter_counts_only_if_our_own_startd_answers_and_leaves_it(unreaped):
    def busy():
        raise NoAnswerError("late")

    assert unreaped(lambda: 50) == ["unkillable"]
    assert unreaped(lambda: 50, is_reaped=True) == []
    assert unreaped(lambda: 49) == []
    with pytest.raises(NoAnswerError):
        unreaped(busy)
