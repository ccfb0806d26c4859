"""The judges of black holes, broken slots and full file systems."""

import os
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.black_hole import judge as black_hole
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.black_hole.advisor import BLACK_HOLE, _remedy
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.broken_slot import advisor as broken_slot
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.disk_space import judge as disk_space
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.disk_space.contents import Contents
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.disk_space.space import Place, Room

# As the startd's history has them, on 23.9 and 25.14.
RAN = {"StarterExitStatus": 0, "JobState": "Exited", "JobDuration": 0.003, "NumShadowStarts": 1}
SUCCEEDED = {**RAN, "ExitCode": 0}
FAILED = {**RAN, "ExitCode": 3}
CRASHED = {**RAN, "ExitBySignal": True, "ExitSignal": 11}
REMOVED = {**RAN, "ExitBySignal": True, "ExitSignal": 15}
HOOK_MISSING = {"StarterExitStatus": 256, "NumShadowStarts": 1}
RERUN = {"StarterExitStatus": 0, "ExitCode": 0, "NumShadowStarts": 4}
RERUN_UNSEEN = {
    **SUCCEEDED,
    "NumShadowStarts": 4,
    "NumVacatesByReason": {"ReconnectFailed": 3},
    "LastRemoteHost": "slot1_5@h",
}
INPUT_MISSING = {"StarterExitStatus": 0, "NumShadowStarts": 1}
RELEASED_AGAIN = {**INPUT_MISSING, "NumShadowStarts": 5, "NumHolds": 4}
SHADOW_LOST = {"StarterExitStatus": 512, "NumShadowStarts": 2}


def ruling(ads, owners=("alice",)):
    """The oldest start first. The owners take turns."""
    more = ({"CompletionDate": 1798186600 + at, "Owner": owners[at % len(owners)]} for at in range(len(ads)))
    finding = black_hole.judge("h", "h", [black_hole.start_of({**ad, **own}, "h") for ad, own in zip(ads, more)], 10)
    return finding and (finding.verdict, finding.reason)


@pytest.mark.parametrize(
    ("ads", "of_one_owner", "of_two"),
    [
        ([HOOK_MISSING] * 10 + [SUCCEEDED] * 10, "starts_fail", "starts_fail"),
        ([RERUN] * 10, "starts_fail", "starts_fail"),
        ([RERUN_UNSEEN] * 10, "starts_fail", "starts_fail"),
        ([{**RERUN_UNSEEN, "LastRemoteHost": "slot1_5@another"}] * 20, None, None),
        ([{**RERUN_UNSEEN, "NumVacatesByReason": {"ReconnectFailed": 1}}] * 20, None, None),  # after a reboot
        ([INPUT_MISSING] * 10, "jobs_at_fault", "starts_fail"),
        ([RELEASED_AGAIN] * 10, "jobs_at_fault", "starts_fail"),
        ([SUCCEEDED] + [FAILED, CRASHED] * 5, "jobs_at_fault", "jobs_fail_at_once"),
        ([FAILED] * 10 + [SUCCEEDED], "jobs_at_fault", "jobs_at_fault"),
        ([HOOK_MISSING] * 9, None, None),
        ([{**FAILED, "JobDuration": 3000}] * 20, None, None),
        ([REMOVED] * 20, None, None),
        ([SHADOW_LOST] * 20, None, None),
        ([], None, None),
    ],
)
def test_failures_are_blamed_on_the_node_only_with_a_sign_of_it(ads, of_one_owner, of_two):
    for reason, owners in ((of_one_owner, ["alice"]), (of_two, ["alice", "bob"])):
        assert ruling(ads, owners) == (reason and ("kept" if reason == "jobs_at_fault" else "advice", reason))


def test_one_stray_failure_of_another_owner_does_not_blame_the_node():
    assert ruling([FAILED] * 20, ["alice"] * 19 + ["bob"]) == ("kept", "jobs_at_fault")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(black_hole.ATTRIBUTES), st.none() | st.booleans() | st.integers() | st.text()))
def test_no_attribute_that_a_job_sets_breaks_the_judge(ad):
    start = black_hole.start_of(ad, "h")
    finding = black_hole.judge("h", "h", [start] * 2, 2)
    assert bool(finding) == (start.ending in ("unfinished", "failed_at_once"))


@pytest.mark.parametrize("count", [0, 1, 1001, "many"])
def test_a_senseless_number_of_failures_is_refused(count):
    with pytest.raises(BadOptionError, match="failures"):
        options.read(BLACK_HOLE.options, {"failures": count})


@pytest.mark.parametrize(
    ("slot", "reasons"),
    [
        ({}, []),
        ({"SlotBrokenCode": 1, "SlotBrokenReason": "Not enough Memory"}, ["not_provisioned"]),
        ({"SlotBrokenCode": 3, "SlotBrokenReason": "no directory"}, ["no_execute_directory"]),
        ({"SlotBrokenCode": 7, "SlotBrokenReason": "Could not cleanup CGroup for slot"}, ["not_cleaned_up"]),
        ({"BrokenSlotCpus": 2, "BrokenSlotMemory": 128}, ["resources_lost"]),
    ],
)
def test_a_broken_slot_is_told_by_its_code(slot, reasons):
    findings = broken_slot.judge("h", {"Name": "slot1@h", "TotalSlotCpus": 8, **slot}, "<127.0.0.1:9618>", "")
    assert [one.reason for one in findings] == reasons


@pytest.mark.parametrize(
    ("name", "address_file", "is_advised"), [("STARTD", "/a", True), ("STARTD", "/b", False), ("TWO", "/a", False)]
)
def test_condor_off_is_advised_only_for_the_startd_that_it_stops_peacefully(name, address_file, is_advised):
    condor = SimpleNamespace(machine="h", config=Config({"STARTD_ADDRESS_FILE": "/a"}))
    startd = Daemon(name, Config({"STARTD_ADDRESS_FILE": address_file}))
    assert ("condor_off" in _remedy(condor, startd, {"config_file": None, "bin_dir": None})) == is_advised


@pytest.mark.parametrize(
    ("unit", "room", "is_low"),
    [
        ("bytes", Room(used=96, free=4), True),
        ("bytes", Room(used=95, free=5), False),
        ("bytes", Room(used=100 << 40, free=1 << 40), False),
        ("inodes", Room(used=100, free=0), True),
        ("inodes", Room(used=0, free=0), False),  # btrfs counts none
    ],
)
def test_low_is_a_small_share_that_is_also_little(unit, room, is_low):
    assert disk_space.is_low(unit, room, 5) == is_low


@pytest.fixture
def spool(tmp_path):
    names = ["Accountantnew.log", "job_queue.log", "history.20261225T060144", "core.SCHEDD", "12/0/core.4711"]
    names += ["12/0/core.c", "log/SchedLog", "../spool.quarantine/batch/core", "../elsewhere/big", "notes"]
    for name in names:
        path = Path(os.path.normpath(tmp_path / "spool" / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    (tmp_path / "spool/12/0/link").symlink_to(tmp_path / "elsewhere")
    os.link(tmp_path / "spool/12/0/core.c", tmp_path / "spool/12/0/again.c")
    return str(tmp_path / "spool")


def test_each_inode_is_counted_once_under_its_sort_and_no_link_is_followed(spool):
    contents = Contents(600)
    contents.add([spool, f"{spool}/log"], [spool])
    assert contents.is_whole
    assert {sort: sum(paths.values()) for sort, paths in contents.amounts["inodes"].items()} == {
        **dict.fromkeys(["accountant_log", "job_queue_log", "history", "logs", "other_files"], 1),
        "core_files": 2,
        "spooled_files": 4,
        "quarantine": 3,
    }


def test_a_walk_that_runs_out_of_time_blames_nobody(spool):
    contents = Contents(-1)
    contents.add([spool], [spool])
    amounts = contents.amounts["bytes"]
    finding = disk_space.finding_of("h", [Place("SPOOL", spool)], "bytes", Room(99, 1), amounts, contents.is_whole)
    assert [one["sort"] for one in finding.details["contents"]] == ["unmeasured"]


def test_what_is_not_htcondors_is_said_to_lie_elsewhere():
    amounts = {"logs": Counter({"/log/StartLog": 5})}
    finding = disk_space.finding_of("h", [Place("LOG", "/log")], "bytes", Room(9900, 100), amounts, True)
    assert [(one["sort"], one["bytes"]) for one in finding.details["contents"]] == [("elsewhere", 9895), ("logs", 5)]
    assert "daemon logs" not in finding.evidence
