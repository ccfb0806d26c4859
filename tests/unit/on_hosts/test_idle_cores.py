"""Advice on cores that take no job, and on files that pile up."""

import os

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.broken_slot import execute
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.closed_node import advisor, clauses
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.disk_space import housekeeping
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.disk_space.space import Place
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.idle_claim import advisor as idle_claim

MIB = 1 << 20


@pytest.mark.parametrize(
    ("start", "own"),
    [
        ('(TARGET.Owner is "a") && (Well is true)', ["Well is true"]),
        ("((Well && (Cpus > 1)))", ["Well", "Cpus > 1"]),
        ('Well && MY.Word == "a && (b"', ["Well", 'MY.Word == "a && (b"']),
        ("Well && Cpus > 1 || Cpus > 9", ["Well && Cpus > 1 || Cpus > 9"]),
        ("Well ? Cpus > 1 && Well : false", ["Well ? Cpus > 1 && Well : false"]),
        ("Well =?= true && member(Cpus, {1, 2})", ["Well =?= true", "member(Cpus, {1, 2})"]),
        ("(Well) == (Cpus > 1 && Well)", ["(Well) == (Cpus > 1 && Well)"]),
        ("Checks", ["Well", "Cpus > 1"]),
        ("Promised is true", ["Promised is true"]),
        ("WantsGpu is true", []),
        ("ForOne is true", []),
        ("Loop", ["Loop"]),
    ],
)
def test_only_clauses_about_the_node_itself_are_evaluated(start, own):
    expressions = {"Start": start, "Checks": "Well && Cpus > 1", "ForOne": 'TARGET.Owner is "a"', "Loop": "Loop"}
    ad = {"Well": False, "Cpus": 4, **{name: f"/Expr({text})/" for name, text in expressions.items()}}
    assert list(clauses.Slot(ad, ["Promised"]).own_clauses("START")) == own


def test_a_partitionable_slot_is_idle_since_its_last_job():
    slot = {"MyCurrentTime": 1000, "EnteredCurrentState": 100}
    assert (advisor.idle_for(slot), advisor.idle_for({**slot, "NumDynamicSlotsTime": 990})) == (900, 10)


def test_idle_claims_are_grouped_once_they_are_old_enough():
    def slot(number, user, since):
        ad = {"Name": f"slot{number}@h", "State": "Claimed", "Cpus": 2, "RemoteUser": user, "ClientMachine": "ap"}
        return {**ad, "MyCurrentTime": 5000, "EnteredCurrentActivity": since}

    slots = [slot(1, "a@x", 1000), slot(2, "a@x", 1400), slot(3, "a@x", 1401), slot(4, "b@x", 1), slot(5, "c@x", 4999)]
    found = idle_claim.judge("h", slots, 3600)
    assert [(one.owner, one.cost.cpus, one.details["schedd"]) for one in found] == [("a", 4, "ap"), ("b", 2, "ap")]


def test_a_wrong_owner_explains_only_the_slots_that_use_that_directory(tmp_path):
    (tmp_path / "second").mkdir()
    os.chown(tmp_path / "second", 4321, -1)
    knobs = {"EXECUTE": str(tmp_path), "SLOT2_EXECUTE": f"{tmp_path}/second", "SLOT3_EXECUTE": f"{tmp_path}/none"}
    startd = Config({**knobs, "CONDOR_IDS": "4321.4321"})
    (folder,) = execute.with_wrong_owner(startd)
    assert folder == (str(tmp_path), "root", "4321")
    cases = [(1, 1, (24, 4)), (1, 3, (25, 0)), (2, 1, (25, 0)), (1, 6, (25, 0)), (1, 1, (24, 3))]
    broken = [execute.has_broken(folder, {"SlotID": n, "SlotBrokenCode": code}, startd, at) for n, code, at in cases]
    assert broken == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("files", "reasons"),
    [
        ({f"core.{pid}": 1 for pid in range(20)}, ["many_core_files"]),
        ({"core.SCHEDD.7": 2000 * MIB}, ["many_core_files"]),
        ({"core.7": 99 * MIB, "Accountantnew.log": 255 * MIB, "job_queue.log": 2000 * MIB}, []),
        ({"Accountantnew.log": 256 * MIB, "SchedLog": 1024 * MIB, "history": 1024 * MIB}, ["large_file"] * 3),
        ({"cluster7.ickpt.subproc0": 2000 * MIB}, []),
    ],
)
def test_what_piles_up_is_named_from_its_size_on(tmp_path, files, reasons):
    for name, length in files.items():
        with open(tmp_path / name, "w") as file:
            file.truncate(length)
    found = housekeeping.piled_up("h", Place("LOG", str(tmp_path)), housekeeping.files_in(str(tmp_path)), 0)
    assert [one.reason for one in found] == reasons


@pytest.mark.parametrize(
    ("program", "arguments", "knobs"),
    [
        ("condor_preen", "-m -r", []),
        ("condor_preen", '"-remove"', []),
        ("condor_preen", "-m", ["PREEN_ARGS"]),
        ("own_script", "", []),
        ("missing", "-r", ["PREEN"]),
        ("", "-r", ["PREEN"]),
    ],
)
def test_preen_is_off_unless_it_can_run_and_remove(tmp_path, program, arguments, knobs):
    for name in "condor_preen", "own_script":
        (tmp_path / name).touch(0o755)
    master = Config({"PREEN": program and str(tmp_path / program), "PREEN_ARGS": arguments})
    assert [one.subject for one in housekeeping.preen_faults("h", master)] == knobs
