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
def scene(tmp_path, monkeypatch):
    root, log = tmp_path.resolve(), tmp_path / "job_queue.log"
    log.write_text("107 1\n103 0.0 NextClusterNum 100\n")
    for path in (FIRST, SECOND, LIVE):
        (root / path).mkdir(parents=True)
    scene = SimpleNamespace(
        root=root, queue=Queue("ap1", 1, 100, 1, frozenset({(8, 0)}), frozenset({8}), queue_log=str(log))
    )
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: [scene.queue])
    scene.cleaner = cleaner.RootCleaner(
        SimpleNamespace(machine="ap1", config=Config({})), Root(str(root), (), ()), SETTINGS
    )
    scene.before = findings(scene)
    assert (sorted(scene.before), scene.healthy) == ([FIRST, SECOND], 1)
    return scene


def findings(scene):
    look = scene.cleaner.look({})
    scene.healthy = look.healthy
    return {os.path.relpath(finding.subject, scene.root): finding for finding in look.findings}


def test_what_is_unchanged_is_confirmed_and_goes_with_its_hash_directories(scene):
    again = findings(scene)
    assert (again, scene.healthy) == (scene.before, 1)
    assert [one.outcome for one in clear(scene.cleaner, list(again.values()))] == ["cleared"] * 2
    assert sorted(os.listdir(scene.root)) == ["8", "job_queue.log"]


def test_a_job_that_is_back_is_healthy(scene):
    scene.queue = scene.queue._replace(jobs=frozenset({(7, 0), (8, 0)}))
    assert (list(findings(scene)), scene.healthy) == ([SECOND], 2)


def test_a_sandbox_that_a_job_now_runs_from_is_kept(scene):
    scene.queue = scene.queue._replace(borrowed=frozenset({(7, 0)}))
    assert findings(scene)[FIRST].reason == "used_by_another_job"


def test_a_new_queue_confirms_nothing(scene):
    scene.queue = scene.queue._replace(birthdate=2)
    assert not {one.id for one in findings(scene).values()} & {one.id for one in scene.before.values()}


def test_a_sandbox_that_has_gone_is_dropped_alone(scene):
    (scene.root / FIRST).rmdir()
    assert (findings(scene), scene.healthy) == ({SECOND: scene.before[SECOND]}, 1)


def test_another_folder_of_the_same_name_is_another_finding(scene):
    (scene.root / FIRST).rename(scene.root / "aside")
    (scene.root / FIRST).mkdir()
    again = findings(scene)
    assert [again[path].id == scene.before[path].id for path in (FIRST, SECOND)] == [False, True]


def test_a_hash_directory_that_became_a_link_is_unknown(scene):
    (scene.root / "7").rename(scene.root / "aside")
    (scene.root / "7").symlink_to("aside")
    assert {path: one.verdict for path, one in findings(scene).items()} == {"7": "unknown"}
