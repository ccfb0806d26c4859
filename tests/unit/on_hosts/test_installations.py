"""Finding the other HTCondors that root runs on a host, and keeping each one's things apart."""

import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look, Origin
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.parts import Blind
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import tarball
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon, Installation
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.tarball import Master
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import other_installations
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import runs
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.advisor import Advisor
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.installations import InEach
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner, neighbours
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import Queue
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stuck_node import cleaner as stuck
from unit.leaks import finding
from unit.on_hosts.kind_cases import Condor

CONFIG = "/etc/passwd"  # any file that only root may change
USUAL, SECOND = Master("/usr/bin", None, 64), Master("/usr/bin", CONFIG, 64)


def others_beside(monkeypatch, *masters, lock_holders=(USUAL, SECOND)):
    holders = {master.config_file: master.installation for master in lock_holders}
    monkeypatch.setattr(tarball, "root_masters", lambda: frozenset(masters))
    monkeypatch.setattr(tarball, "_programs_in", lambda folder: [folder])
    monkeypatch.setattr(other_installations, "_running_as", lambda condor: holders.get(condor.config_file))
    condor = Condor("SCHEDD")
    condor.config_file = None
    other_installations.find_others(condor)
    return condor.others


def test_a_second_master_is_another_installation_that_knows_of_the_first(monkeypatch):
    (other,) = others_beside(monkeypatch, USUAL, SECOND, USUAL._replace(uid=0))
    assert (other.label, other.doubt, other.environment) == (CONFIG, "", {"CONDOR_CONFIG": CONFIG})
    assert [first.label for first in other.others] == [""]


def test_a_master_that_names_the_usual_configuration_is_not_another(monkeypatch):
    named = Master("/usr/bin", "/etc/condor/condor_config", 64)
    monkeypatch.setattr(tarball, "root_masters", lambda: frozenset([named]))
    monkeypatch.setattr(other_installations, "_running_as", lambda __: named.installation)
    other_installations.find_others(condor := Condor("SCHEDD"))
    assert condor.others == ()


@pytest.mark.parametrize(
    ("master", "doubt"),
    [
        (SECOND._replace(config_file="/tmp"), "may write to /tmp"),
        (SECOND._replace(bin_dir="/tmp"), "may write to /tmp"),
        (SECOND._replace(config_file="ONLY_ENV"), "not an absolute path"),
        (USUAL._replace(overrides=("_CONDOR_LOCAL_DIR=/srv",)), "does not lead to it"),
        (SECOND._replace(overrides=("_condor_SCHEDD.SPOOL=/srv",)), "does not lead to it"),
    ],
)
def test_one_that_cannot_be_trusted_runs_no_program(monkeypatch, master, doubt):
    (other,) = others_beside(monkeypatch, USUAL, master, lock_holders=(master, USUAL))
    monkeypatch.setattr("shutil.which", lambda *__, **___: "/bin/true")
    with pytest.raises(NoAnswerError, match=doubt):
        other.run("condor_config_val")


def test_nothing_runs_if_the_others_cannot_be_told_from_the_first(monkeypatch):
    condor = Condor("SCHEDD")
    monkeypatch.setattr(tarball, "root_masters", lambda: frozenset([USUAL, SECOND]))
    monkeypatch.setattr(other_installations, "_running_as", lambda __: os.stat("/no/lock"))
    other_installations.find_others(condor)
    assert "/no/lock" in condor.doubt


@pytest.mark.parametrize(("queue_log", "labels"), [(CONFIG, [CONFIG]), ("/no/queue", [])])
def test_a_stopped_ce_counts_once_it_has_had_a_queue(monkeypatch, queue_log, labels):
    monkeypatch.setattr(other_installations, "CE_CONFIG", CONFIG)
    monkeypatch.setattr(Installation, "daemons", Condor("SCHEDD", JOB_QUEUE_LOG=queue_log).daemons)
    assert [one.label for one in others_beside(monkeypatch, USUAL) if not one.doubt] == labels


def pair(first, second):
    first.others, second.others, second.label, second.config_file = (second,), (first,), CONFIG, CONFIG
    return first, second


def look_at(*looks):
    condors = pair(Condor("SCHEDD"), Condor("SCHEDD"))
    by_label = dict(zip(("", CONFIG), looks))
    kind = replace(
        cleaner.SPOOL, prevention=None, cleaner=lambda *both: Advisor(lambda one, __: by_label[one.label], *both)
    )
    return InEach(kind, condors, {"deadline": 60, "bin_dir": None}, "ap1").look({})


def test_schedds_of_one_name_have_budgets_and_job_ids_of_their_own():
    own = {"scope": "ap1", "origin": Origin(job="1.0", schedd="ap1")}
    look = look_at(
        Look([finding("a", **own)], jobs={"ap1": 900, "": 5}), Look([finding("b", **own)], jobs={"ap1": 2, "": 5})
    )
    assert look.jobs == {"ap1": 900, f"{CONFIG}:ap1": 2, "": 5}
    assert [(one.scope, one.origin.schedd) for one in look.findings] == [("ap1",) * 2, (f"{CONFIG}:ap1",) * 2]


@pytest.mark.parametrize(
    ("verdicts", "left"),
    [(("leak", "leak"), "leak"), (("leak", "kept"), "kept"), (("unknown", "leak"), "unknown"), (("kept",) * 2, "kept")],
)
def test_what_both_see_is_one_finding_and_a_leak_only_if_both_say_so(verdicts, left):
    look = look_at(*(Look([finding("a", verdict=verdict)]) for verdict in verdicts))
    assert [one.verdict for one in look.findings] == [left]


def test_two_things_of_one_name_get_two_ids():
    look = look_at(*(Look([finding("a", verdict="advice", evidence=words)]) for words in ("One.", "Two.")))
    assert len({one.id for one in look.findings}) == 2 and CONFIG in look.findings[1].evidence


def test_answers_carried_from_the_pool_are_only_the_first_installations():
    given = {}

    def make(condor, settings):
        given[condor.label] = settings["carried"]
        return Blind(finding("a"))

    kind, settings = replace(cleaner.SPOOL, cleaner=make), {"deadline": 60, "bin_dir": None, "carried": "word"}
    InEach(kind, pair(Condor("STARTD"), Condor("STARTD")), settings, "ep1").look({})
    assert given == {"": "word", CONFIG: None}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """The first queue has the job 7.0, and the second 8.0. Each root has the sandboxes of both."""
    roots = [tmp_path.resolve() / name for name in ("first", "second", "alternate")]
    for path in (root / f"{id_}/0/cluster{id_}.proc0.subproc0" for root in roots for id_ in (7, 8)):
        path.mkdir(parents=True)
    condors = pair(*(Condor("SCHEDD", SPOOL=str(root)) for root in roots[:2]))

    def queues_of(condor, root):
        cluster = 8 if condor.label else 7
        return [Queue("ap1", 1, 100, 1, frozenset({(cluster, 0)}), frozenset({cluster}))]

    def verdicts(**given):
        usual = {"min_age": "0", "confirm_delay": "0", "quarantine": "0", "roots_are_private": True}
        settings = options.read({**options.SWEEP, **cleaner.SPOOL.options}, {**usual, **given})
        found = runs.Run(settings, [(cleaner.SPOOL, {})]).find()["spool"].findings
        assert all(one.cost.disk_bytes == os.stat(one.subject).st_blocks * 512 for one in found if one.thing)
        return {os.path.relpath(one.subject, roots[0].parent).partition("/0/")[0]: one.verdict for one in found}

    monkeypatch.setattr(cleaner, "queues_of", queues_of)
    monkeypatch.setattr(runs, "installation", lambda __: condors[0])
    monkeypatch.setattr(runs, "find_others", lambda __: None)
    return SimpleNamespace(roots=roots, first=condors[0], second=condors[1], verdicts=verdicts)


def test_each_root_is_judged_by_its_own_queue(host):
    assert host.verdicts(alternate_roots=[str(host.roots[2])]) == dict.fromkeys(
        ("first/8", "second/7", "alternate/8"), "leak"
    )


def test_a_named_configuration_is_the_only_one(host):
    assert host.verdicts(config_file="/etc/condor/condor_config") == {"first/8": "leak"}
    assert host.verdicts(bin_dir="/usr/bin") == {"first/8": "leak"}


def test_a_spool_that_both_have_is_unknown(host):
    host.second.config = host.first.config
    assert host.verdicts() == {"first": "unknown"}


def test_an_alternate_root_is_unknown_if_the_other_may_write_there(host):
    host.second.config = Condor("SCHEDD", SPOOL=str(host.roots[1]), ALTERNATE_JOB_SPOOL="x").config
    assert host.verdicts(alternate_roots=[str(host.roots[2])])["alternate"] == "unknown"


def test_one_that_cannot_be_used_is_unknown_and_may_write_to_any_spool(host):
    host.second.doubt = "it is a user's"
    assert sorted(host.verdicts().values()) == ["unknown", "unknown"]


@pytest.mark.parametrize(
    ("runs_from", "verdicts"),
    [("second", {"second/7": "kept"}), ("first", {"second/7": "leak"}), (None, {"second": "unknown"})],
)
def test_a_sandbox_stays_while_a_routed_job_may_run_from_it(host, monkeypatch, runs_from, verdicts):
    def jobs(*__):
        if not runs_from:
            raise NoAnswerError("it is down")
        return [{"Iwd": f"{host.roots[0].parent}/{runs_from}/7/0/cluster7.proc0.subproc0", "Cmd": None}]

    host.second.daemons = lambda name: [Daemon(name, host.second.config)] if name in ("SCHEDD", "JOB_ROUTER") else []
    monkeypatch.setattr(neighbours, "address_of", lambda __: "")
    monkeypatch.setattr(neighbours.Schedd, "jobs", jobs)
    assert host.verdicts() == {"first/8": "leak", **verdicts}


def test_a_sandbox_stays_if_the_others_expression_may_have_sent_it_there(host, monkeypatch):
    host.second.config = Condor("SCHEDD", SPOOL=str(host.roots[1]), ALTERNATE_JOB_SPOOL="x").config
    monkeypatch.setattr(neighbours, "address_of", lambda __: "")
    monkeypatch.setattr(neighbours.Schedd, "jobs", lambda *__: [{"ClusterId": 8, "ProcId": 0, "Iwd": "/", "Cmd": ""}])
    assert host.verdicts() == {"first/8": "kept", "second/7": "leak"}


def test_a_routers_spool_is_unknown_while_no_master_runs_the_schedd_that_it_routes_to(host):
    config = Condor("SCHEDD", SPOOL=str(host.roots[0]), JOB_ROUTER_SCHEDD2_SPOOL="/var/spool/batch").config
    host.first.others, host.first.daemons = (), lambda name: [Daemon(name, config)]
    assert host.verdicts() == {"first": "unknown"}


def test_a_finding_has_the_option_that_names_its_installation():
    (found,) = look_at(Look(), Look([finding("a")])).findings
    assert found.details == {"installation": CONFIG, "config_file": CONFIG}


@pytest.mark.parametrize(("other", "verdicts"), [("SCHEDD", ["leak", "advice"]), ("STARTD", ["advice", "advice"])])
def test_no_startd_is_drained_for_what_may_be_anothers_job(monkeypatch, other, verdicts):
    monkeypatch.setattr(stuck, "ProcessTable", lambda: SimpleNamespace(by_pid={60: Process(60, 2, 1, "job", "D")}))
    for name in "_outlives_sigkill", "_is_of_a_job":
        monkeypatch.setattr(stuck, name, lambda __: True)
    monkeypatch.setattr(stuck.drain, "policy_that_reads_start", lambda __: None)
    looks = (stuck.StuckNode(one, {}).look({}) for one in pair(Condor("STARTD"), Condor(other)))
    assert [look.findings[0].verdict for look in looks] == verdicts
