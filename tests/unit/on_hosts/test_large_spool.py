"""A spool with more leftovers than get a line of the journal each, through a whole run."""

import json
import os
import shutil
import subprocess
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import batches, options, results
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Cost, Origin
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.journal import Journal
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import trees
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import runs
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner, quarantine
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import Queue, queue_with
from unit.leaks import finding
from unit.on_hosts.kind_cases import Condor

LEFT = 130


def used_by(paths):
    return int(subprocess.run(["du", "-scB1", *paths], capture_output=True, check=True).stdout.split()[-2])


@pytest.fixture
def spool(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "spool"
    left = [root / f"7/{proc}/cluster7.proc{proc}.subproc0" for proc in range(LEFT)]
    live = root / "8/0/cluster8.proc0.subproc0"
    for number, path in enumerate([*left, live]):
        (path / "folder").mkdir(parents=True)
        (path / "folder/data").write_bytes(os.urandom(1 + number % 3 * 5000))
        os.link(path / "folder/data", path / "link")
    (root / "job_queue.log").write_text("107 1\n103 0.0 NextClusterNum 100\n")
    (tmp_path / "alias").symlink_to(root)
    queue = Queue("ap1", 1, 100, 1, frozenset({(8, 0)}), frozenset({8}), queue_log=str(root / "job_queue.log"))
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: [queue_with(queue, [])])
    monkeypatch.setattr(quarantine, "QUARANTINE_UID", os.geteuid())
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(runs, "installation", lambda __: Condor("SCHEDD", SPOOL=str(tmp_path / "alias")))
    monkeypatch.setattr(runs, "host_lock", nullcontext)
    monkeypatch.setattr(runs, "Journal", lambda run: Journal(str(tmp_path / "journal")))
    return SimpleNamespace(left=left, live=live, size=used_by(left), folder=tmp_path)


def run(check_mode=False, **given):
    usual = {"min_age": "0", "confirm_delay": "0", "quarantine": "0", "roots_are_private": True}
    settings = options.read({**options.SWEEP, **cleaner.SPOOL.options}, {**usual, **given})
    return runs.Run(settings, [(cleaner.SPOOL, {})]).clean(["spool"], check_mode)["spool"]


def remaining(spool):
    assert spool.live.exists()
    return [path for path in spool.left if path.exists()]


@pytest.mark.parametrize(
    ("given", "total", "outcome"),
    [
        ({"check_mode": True}, "lost", "would_clear"),
        ({"budget_count": LEFT - 1}, "lost", "held_back"),
        ({"budget_count": LEFT}, "regained", "cleared"),
    ],
)
def test_sizes_are_those_of_du_whatever_happens_to_the_leftovers(spool, given, total, outcome):
    summary = results.summary_of(run(**given), 0)
    assert (summary[outcome], summary[total]["disk_bytes"]) == (LEFT, spool.size)
    assert remaining(spool) == ([] if outcome == "cleared" else spool.left)


def test_the_manifest_has_the_sizes(spool):
    assert results.summary_of(run(quarantine="7d"), 0)["quarantined_bytes"] == spool.size
    (manifest,) = spool.folder.rglob("manifest.json")
    assert sum(item["disk_bytes"] for item in json.loads(manifest.read_text())["items"]) == spool.size


def test_what_is_deleted_is_not_measured_first(spool, monkeypatch):
    monkeypatch.delattr(trees, "measure")
    assert results.summary_of(run(), 0)["regained"]["disk_bytes"] == spool.size


def test_a_leftover_that_goes_only_in_part_keeps_its_whole_size(spool, monkeypatch):
    def unlink(name, dir_fd, unlink=os.unlink):
        if name == "link":
            raise PermissionError("It is immutable")
        unlink(name, dir_fd=dir_fd)

    (spool.left[0] / "goes").write_bytes(os.urandom(50_000))
    size = used_by(spool.left[:1])
    (planned,) = (one.id for one in run(check_mode=True).findings if one.subject == str(spool.left[0]))
    monkeypatch.setattr(os, "unlink", unlink)
    run(only=[planned])
    lines = map(json.loads, (spool.folder / "journal").read_text().splitlines())
    assert [(one["outcome"], one["cost"]["disk_bytes"]) for one in lines] == [("none", None), ("failed", size)]


def test_small_sandboxes_are_measured_as_they_are_looked_at(spool, monkeypatch):
    for path in spool.left:
        shutil.rmtree(path / "folder")
    monkeypatch.delattr(trees, "measure")
    assert results.summary_of(run(check_mode=True), 0)["lost"]["disk_bytes"] == used_by(spool.left)


@pytest.mark.parametrize("keeping", ["0", "7d"])
def test_a_size_that_cannot_be_had_is_said_and_loses_no_finding(spool, monkeypatch, keeping):
    monkeypatch.setattr(cleaner, "measured", lambda *__: os.stat("/no/such/mount"))
    found = run(check_mode=True, quarantine=keeping).findings
    assert len(found) == LEFT and all("Its size is not known" in one.evidence for one in found)


def test_the_controller_hears_of_every_selected_job_and_of_no_other(spool):
    assert results.selected_jobs(run(check_mode=True, only_jobs="7.5,7.99,9")) == [["7.5", "ap1"], ["7.99", "ap1"]]


def test_a_plan_has_every_leftover_and_one_taken_out_of_it_stays(spool):
    lines = results.answer_of(run(check_mode=True), "ap1", 5)["leaks"].splitlines()
    planned = {line.split()[1]: line.split()[0] for line in lines}
    assert planned.keys() == set(map(str, spool.left))
    run(only=[name for path, name in planned.items() if path != str(spool.left[77])])
    assert remaining(spool) == [spool.left[77]]


def test_only_the_named_job_goes(spool):
    run(only_jobs=["ap1#7.77"])
    assert remaining(spool) == spool.left[:77] + spool.left[78:]


@pytest.mark.parametrize("name", ["spool", "alias"])
def test_an_excluded_one_stays_by_either_name_of_its_root(spool, name):
    look = run(exclude=[{"path": f"{spool.folder.resolve()}/{name}/7/77"}])
    (kept,) = (one for one in look.findings if one.verdict == "kept")
    assert remaining(spool) == [spool.left[77]]
    assert kept.evidence.startswith("The whole queue of ap1 has no job 7.77. It is excluded by path")
    assert (kept.details["job_id"], kept.cost.disk_bytes) == ("7.77", used_by([spool.left[77]]))


@pytest.mark.parametrize("time_kept", ["0", "7d"])
def test_the_journal_has_few_lines_and_every_leftover_whole(spool, time_kept):
    ended = {one.id: one.as_result(os.uname().nodename) for one in run(quarantine=time_kept).findings}
    lines = [json.loads(line) for line in (spool.folder / "journal").read_text().splitlines()]
    entries = [entry for line in lines for entry in batches.entries_in(line)]
    intents, outcomes = ([one for one in entries if one["event"] == event] for event in ("intent", "outcome"))
    assert [line["event"] for line in lines].count("intent") == 2
    assert {one["cost"]["disk_bytes"] is None for one in intents} == {time_kept == "0"}
    assert [(one["id"], one["evidence"]) for one in intents] == [(one["id"], one["evidence"]) for one in outcomes]
    assert {one["id"]: {key: one[key] for key in ended[one["id"]]} for one in outcomes} == ended


def test_a_batch_keeps_apart_what_differs_and_passes_no_text_on_raw():
    found = [
        finding(
            "a\n", origin=Origin(job="1.0", slot="slot\udcff"), age_seconds=5, details={"pids": [1], "name": "\x1b"}
        ),
        finding("b", details={"pids": [2, 3], "name": "x"}, cost=Cost(cpus=2)),
        finding("c", details={"other": 1}),
        finding("d").ended("failed", "not_removed", "Busy."),
        finding("e"),
        finding("f", owner="alice@pool.test"),
    ]
    found[0] = found[0]._replace(id="a")
    records = json.loads(json.dumps(list(batches.records_of(found, "ep1", in_batches=True))))
    entries = [entry for record in records for entry in batches.entries_in(record)]
    assert len(records) == 5
    assert entries == [{"format_version": 2, **one.as_result("ep1")} for one in found]
