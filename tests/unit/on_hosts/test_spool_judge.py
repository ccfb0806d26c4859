"""Which names in a spool are HTCondor's, and which of them a queue still needs."""

import os
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import mounts, schedd
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner, judge, roots
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.counter import Counters
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import (
    Entry,
    Queue,
    hash_directory,
    recognise,
)
from unit.leaks import clear
from unit.on_hosts.daemon_data import each_version, recorded, seeded

BORN = 1000
IDS = st.tuples(st.integers(1, 30000), st.integers(0, 3))


def queue(jobs=(), next_cluster=100, factories=(), **more):
    clusters = frozenset({*factories, *(cluster for cluster, __ in jobs)})
    return Queue("ap1", BORN, next_cluster, 1, frozenset(jobs), clusters)._replace(**more)


def entry(cluster, proc, changed_at=BORN + 5):
    return Entry((), "", "factory_file" if proc is None else "sandbox", cluster, proc, changed_at=changed_at)


def ruling(thing, *queues):
    found = judge.judge(thing, queues)
    return found and (found.verdict, found.reason, found.needs_consent)


@pytest.mark.parametrize(
    ("path", "is_folder", "expected"),
    [
        ("12/3/cluster10012.proc20003.subproc0", True, ("sandbox", 10012, 20003)),
        ("12/3/cluster12.proc3.subproc0.swap", True, ("sandbox", 12, 3)),
        ("12/cluster12.ickpt.subproc0", False, ("cluster_executable", 12, None)),
        ("12/condor_submit.12.items", False, ("factory_file", 12, None)),
        ("12/_condor_creds.cluster12.proc3", True, ("shadow_hook_file", 12, 3)),
        ("12/3/cluster12.proc3.subproc0", False, None),
        ("12/4/cluster12.proc3.subproc0", True, None),
        ("12/3/cluster012.proc3.subproc0", True, None),
        ("12/3/cluster12.proc3.subproc0\n", True, None),
        ("12/3/cluster1\u0662.proc3.subproc0", True, None),
        ("12/condor_submit.12.items", True, None),
        ("13/condor_submit.12.items", False, None),
        ("condor_submit.12.items", False, None),
    ],
)
def test_only_whole_names_in_their_own_place(path, is_folder, expected):
    *folders, name = path.split("/")
    known = recognise(tuple(folders), name)
    assert (known if known and known.may_be(is_folder, not is_folder) else None) == expected


@seeded
@given(own=IDS, others=st.sets(IDS), counter=st.integers(1, 40000), changed_at=st.integers(0, 2 * BORN))
def test_what_any_one_queue_has_is_in_use(own, others, counter, changed_at):
    queues = queue(others, counter), queue({own}, counter)
    for proc in own[1], None:
        assert ruling(entry(own[0], proc, changed_at), *queues) is None
        assert ruling(entry(own[0], proc, changed_at), *reversed(queues)) is None


@pytest.mark.parametrize(
    ("thing", "asked", "expected"),
    [
        (entry(7, 0), queue({(7, 1), (10007, 0)}), ("leak", "sandbox", False)),
        (entry(7, None), queue(factories={7}), None),
        (entry(7, 0), queue(borrowed={(7, 0)}), ("kept", "used_by_another_job", False)),
        (entry(7, 0, BORN + 0.9), queue(), ("leak", "sandbox", True)),
        (entry(7, 0, BORN - 1), queue({(7, 1)}), ("advice", "id_returning", False)),
        (entry(99, 0), queue(), ("leak", "sandbox", False)),
        (entry(100, 0), queue(), ("advice", "id_returning", False)),
        (entry(109, 0), queue(), ("advice", "id_returning", False)),
        (entry(110, 0), queue(), ("leak", "sandbox", True)),
        (entry(150, 0), queue(cluster_step=10), ("advice", "id_returning", False)),
        (hash_directory(("7",)), queue(), ("leak", "empty_hash_directory", False)),
        (hash_directory(("7",)), queue(next_cluster=9999), None),
        (hash_directory(("7", "0")), queue(hashes={(7, 0)}), None),
    ],
)
def test_rulings(thing, asked, expected):
    assert ruling(thing, asked) == expected


def test_an_id_that_the_other_schedd_is_about_to_issue_is_kept():
    assert ruling(entry(7, 0), queue(), queue(next_cluster=5)) == ("kept", "id_returning", False)


@each_version
def test_counter_is_searched_for_only_when_it_may_have_moved(version, tmp_path, monkeypatch):
    log, searches, search, counters = tmp_path / "log", [], schedd.next_cluster, Counters()
    monkeypatch.setattr(schedd, "next_cluster", lambda path: searches.append(path) or search(path))
    other = "103 1.0 JobStatus 2\n" * 9

    def after(added):
        with open(log, "a") as file:
            file.write(added)
        return counters.next_cluster(log)

    assert [after(f"{recorded(version, 'job_queue.log.txt')}103 0.0 NextClusterNum 50\n{other}"), after(other)] == [
        50,
        50,
    ]
    assert len(searches) == 1
    assert [after("103 0.0 NextClus"), after("terNum 5"), after(f"1\n{other}")] == [50, 50, 51]
    (tmp_path / "new").write_text(f"107 1\n103 0.0 NextClusterNum 1\n{other * 50}")
    os.rename(tmp_path / "new", log)
    assert after("") == 1


@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        ("nothing", ("leak", "cleared")),
        ("job is back", ("kept", "none")),
        ("queue is new", ("unknown", "none")),
        ("schedd is down", ("unknown", "none")),
        ("counter wrapped", ("kept", "none")),
        ("folder replaced", ("kept", "none")),
    ],
)
def test_last_look_before_deleting(tmp_path, monkeypatch, meanwhile, expected):
    sandbox, log = tmp_path / "7/0/cluster7.proc0.subproc0", tmp_path / "job_queue.log"
    sandbox.mkdir(parents=True)
    log.write_text(f"107 1\n103 0.0 NextClusterNum {1 if meanwhile == 'counter wrapped' else 100}\n")
    before = queue(queue_log=str(log))
    settings = {"roots_are_private": True, "min_age": 0, "quarantine": 0, "earlier_queue": False}
    spool = cleaner.RootCleaner(
        SimpleNamespace(machine="ap1", config=Config({})), roots.Root(str(tmp_path), (), ()), settings
    )
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: [before])
    (leak,) = spool.look({}).findings
    assert leak.is_due
    if meanwhile == "folder replaced":
        sandbox.rename(tmp_path / "aside")
        sandbox.mkdir()

    def ask(*__):
        if meanwhile == "schedd is down":
            raise NoAnswerError("down")
        changes = {"job is back": {"jobs": {(7, 0)}}, "queue is new": {"birthdate": BORN + 1}}
        return [before._replace(**changes.get(meanwhile, {}))]

    monkeypatch.setattr(cleaner, "queues_of", ask)
    (ended,) = clear(spool, [leak])
    assert (ended.verdict, ended.outcome) == expected
    assert sandbox.exists() == (tmp_path / "7").exists() == (meanwhile != "nothing")


@pytest.mark.parametrize(
    ("file_system", "knobs", "is_alternate", "doubt"),
    [
        ("nfs4", {"JOB_QUEUE_LOG": "{root}/job_queue.log"}, False, None),
        ("nfs4", {"JOB_QUEUE_LOG": "/ssd/job_queue.log"}, False, "other hosts may write"),
        ("nfs4", {"ALTERNATE_JOB_SPOOL": "x", "JOB_QUEUE_LOG": "/spool/log"}, True, "other hosts may write"),
        ("ext4", {"ALTERNATE_JOB_SPOOL": "x"}, True, None),
        ("ext4", {}, True, "no schedd here has ALTERNATE_JOB_SPOOL"),
    ],
)
def test_a_root_that_others_may_write_to(tmp_path, monkeypatch, file_system, knobs, is_alternate, doubt):
    monkeypatch.setattr(mounts, "read", lambda: [mounts.Mount("0:1", "/", "/", file_system)])
    path = str(tmp_path.resolve())
    writer = Daemon("SCHEDD", Config({name: value.format(root=path) for name, value in knobs.items()}))
    root = roots.Root(path, (), (writer,), is_alternate)
    roots.require_private(root, is_vouched_for=bool(doubt))
    if doubt:
        with pytest.raises(NoAnswerError, match=doubt):
            roots.require_private(root, is_vouched_for=False)


def test_another_schedds_spool_is_never_an_alternate_root(tmp_path):
    (tmp_path / "spool_version").touch()
    with pytest.raises(NoAnswerError, match="SPOOL of a schedd"):
        roots.require_private(roots.Root(str(tmp_path), (), (), is_alternate=True), is_vouched_for=True)
