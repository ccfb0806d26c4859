"""The second look at a spool is narrower than the first, and must still see all that happened to a suspect."""

import os
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import Queue
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.roots import Root
from unit.leaks import clear

SETTINGS = {"roots_are_private": True, "min_age": 0, "quarantine": 0, "earlier_queue": False}
FIRST, SECOND, LIVE = (
    f"{cluster}/{proc}/cluster{cluster}.proc{proc}.subproc0" for cluster, proc in ((7, 0), (7, 1), (8, 0))
)


@pytest.fixture
def spool(tmp_path, monkeypatch):
    root, log = tmp_path.resolve(), tmp_path / "job_queue.log"
    log.write_text("107 1\n103 0.0 NextClusterNum 100\n")
    for path in (FIRST, SECOND, LIVE):
        (root / path).mkdir(parents=True)
    spool = SimpleNamespace(
        root=root, queue=Queue("ap1", 1, 100, 1, frozenset({(8, 0)}), frozenset({8}), queue_log=str(log))
    )
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: [spool.queue])
    spool.condor = SimpleNamespace(machine="ap1", config=Config({}))
    spool.cleaner = cleaner.RootCleaner(spool.condor, Root(str(root), (), ()), SETTINGS)
    spool.before = findings(spool)
    assert (sorted(spool.before), spool.healthy) == ([FIRST, SECOND], 1)
    return spool


def findings(spool):
    look = spool.cleaner.look({})
    spool.healthy = look.healthy
    return {os.path.relpath(finding.subject, spool.root): finding for finding in look.findings}


def test_what_is_unchanged_is_confirmed_and_goes_with_its_hash_directories(spool):
    again = findings(spool)
    assert (again, spool.healthy) == (spool.before, 1)
    assert [one.outcome for one in clear(spool.cleaner, list(again.values()))] == ["cleared"] * 2
    assert sorted(os.listdir(spool.root)) == ["8", "job_queue.log"]


def test_a_job_that_is_back_is_healthy(spool):
    spool.queue = spool.queue._replace(jobs=frozenset({(7, 0), (8, 0)}))
    assert (list(findings(spool)), spool.healthy) == ([SECOND], 2)


def test_a_sandbox_that_a_job_now_runs_from_is_kept(spool):
    spool.queue = spool.queue._replace(borrowed=frozenset({(7, 0)}))
    assert findings(spool)[FIRST].reason == "used_by_another_job"


def test_a_new_queue_confirms_nothing(spool):
    spool.queue = spool.queue._replace(birthdate=2)
    assert not {one.id for one in findings(spool).values()} & {one.id for one in spool.before.values()}


def test_a_sandbox_that_has_gone_is_dropped_alone(spool):
    (spool.root / FIRST).rmdir()
    assert (findings(spool), spool.healthy) == ({SECOND: spool.before[SECOND]}, 1)


def test_another_folder_of_the_same_name_is_another_finding(spool):
    (spool.root / FIRST).rename(spool.root / "aside")
    (spool.root / FIRST).mkdir()
    again = findings(spool)
    assert [again[path].id == spool.before[path].id for path in (FIRST, SECOND)] == [False, True]


def test_a_hash_directory_that_became_a_link_is_unknown(spool):
    (spool.root / "7").rename(spool.root / "aside")
    (spool.root / "7").symlink_to("aside")
    assert {path: one.verdict for path, one in findings(spool).items()} == {"7": "unknown"}


def test_a_sandbox_that_goes_while_the_queue_is_asked_is_no_finding(spool, monkeypatch):
    fresh = cleaner.RootCleaner(spool.condor, Root(str(spool.root), (), ()), SETTINGS)
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: (spool.root / FIRST).rmdir() or [spool.queue])
    assert [one.subject for one in fresh.look({}).findings] == [str(spool.root / SECOND)]


def test_a_sandbox_that_comes_while_the_queue_is_asked_is_no_finding(spool, monkeypatch):
    fresh, late = cleaner.RootCleaner(spool.condor, Root(str(spool.root), (), ()), SETTINGS), f"{FIRST}.tmp"
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: (spool.root / late).mkdir() or [spool.queue])
    assert sorted(one.subject for one in fresh.look({}).findings) == [str(spool.root / FIRST), str(spool.root / SECOND)]
