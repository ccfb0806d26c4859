"""The playbooks on a mixed inventory: a real Linux pool, and a host of the same pool under Wine."""

import json
from datetime import datetime

import pytest

from testpool import controller, schemas
from testpool.pool import Pool
from testpool.waiting import until
from winrig.condor import Condor
from winrig.drive import USERS

pytestmark = pytest.mark.slow

WINDOWS_KINDS = "win_orphan_proc,win_profile"
NOT_REMOVED = "UserProfile::destroy: Removing condor-slot1_1's profile directory failed. (last-error = 145)"
LIMIT = ("--limit", "win1,ep1")


@pytest.fixture(scope="module")
def condor(wine):
    condor = Condor(wine.drive, collector="cm.pool.test")
    try:
        (condor.home / "config").rmdir()  # as after a stock install
        (condor.home / "condor_config.local").write_text(
            "WANT_SUSPEND = True\nSUSPEND = LoadAvg - CondorLoadAvg > 0.5\n"
        )
        condor.start()
        condor.serve(wine)
        for name in ("master", "startd"):
            wine.spawn(f"condor_{name}.exe")
        yield condor
    finally:
        condor.remove()


@pytest.fixture(scope="module")
def site(wine, condor):
    pool = Pool("mixed")
    try:
        pool.create("sid")
        linux = json.loads(pool.inventory.read_text())["all"]
        # The Windows host comes first, so the steps that run once run under its variables.
        groups = {"a_windows": {"hosts": {"win1": {**wine.variables, "condor_bin_dir": r"C:\condor\bin"}}}}
        wine.pool.inventory.write_text(json.dumps({**groups, "linux": linux}))
        yield wine.pool
    finally:
        pool.destroy()


@pytest.fixture(scope="module")
def scene(wine, condor):
    """A lost process that holds its profile and suspends the job of another slot, and two leaked folders."""
    lost, busy = wine.account("condor-slot1_1"), wine.account("condor-slot1_2")
    for name in ("condor-slot1_1", "condor-slot1_1.000", "condor-slot1_1.001"):
        wine.drive.profile(name, "NTUSER.DAT")
    wine.set_profile_keys({lost: rf"{USERS}\condor-slot1_1"})
    wine.drive.folder(r"C:\condor\execute\dir_7", "output")
    (condor.home / "log/StarterLog.slot1_1").write_text(f"{datetime.now():%m/%d/%y %H:%M:%S} (pid:7) {NOT_REMOVED}\r\n")

    def suspend(command, text):
        loaded = {"Activity": "Suspended", "TotalLoadAvg": 1.0, "TotalCondorLoadAvg": 0.0}
        ads = json.loads(text or "[]") if command[-1] == "-json" else None
        return json.dumps([{**ad, **loaded} for ad in ads]) if ads else text

    until(condor.has_slots, "the slot")
    condor.edit_answer = suspend
    orphan = wine.spawn("sleep.exe", sid=lost, hold=rf"{USERS}\condor-slot1_1\NTUSER.DAT")
    starter = wine.spawn("condor_starter.exe", "-f", "-a", "slot1_2", "ap1.pool.test")
    return {"orphan": orphan, "starter": starter, "detached": wine.spawn("sleep.exe", sid=busy)}


def on_windows(played, **wanted):
    return {(one["kind"], one["reason"], one["outcome"]) for one in played.findings(host="win1", **wanted)}


@pytest.fixture(scope="module")
def audited(wine, site, scene):
    before = wine.drive.picture(*wine.drive.users.glob("condor-*")), wine.pids()
    played = controller.audit(site, *LIMIT)
    assert (wine.drive.picture(*wine.drive.users.glob("condor-*")), wine.pids()) == before
    assert not wine.drive.path(r"C:\Program Files\poolkeeper").exists()
    return played


def test_one_audit_reports_both_platforms(audited):
    report = audited.report
    schemas.validate("report", report)
    windows, linux = report["hosts"]["win1"], report["hosts"]["ep1"]
    assert (windows["status"], linux["status"], audited.changed_hosts) == ("checked", "checked", set())
    assert windows["htcondor"]["pool"] == linux["htcondor"]["pool"]
    assert ("ghost_slot" in windows["not_checked"], linux["not_checked"]) == (True, [])
    assert ("win_profile" in linux["kinds"], linux["kinds"]["ghost_slot"]["unknown"]) == (False, 0)
    found = {one[:2] for one in on_windows(audited)}
    loads = {one for one in found if one[1].startswith("load_")}  # whose, Wine's CPU times do not tell
    assert loads
    assert found - loads == {
        ("win_orphan_proc", "starter_gone"),
        ("win_orphan_proc", "starter_running"),
        ("win_profile", "folder_without_key"),
        ("win_profile", "starter_running"),
        ("execute_dir", "left_on_windows"),
        ("log_fault", "profile_not_removed"),
        ("false_suspension", "policy_depends_on_load"),
    }
    assert "Not checked on 1 Windows host: ghost_slot" in audited.output


def test_remediate_leaves_the_windows_kinds_unless_named_and_says_so(wine, site, scene):
    played = controller.remediate(site, *LIMIT, condor_cleanup_kinds=f"{WINDOWS_KINDS},orphan_proc")
    assert (played.changed_hosts, played.report["summary"]["leak"]) == (set(), 3)
    assert "only when condor_cleanup_clear names them" in " ".join(played.output.split())


def test_a_pools_budget_holds_a_kind_back_and_a_plan_lets_just_its_lines_through(wine, site, scene, audited):
    named = {"condor_cleanup_kinds": "win_profile", "condor_cleanup_clear": "win_profile"}
    named |= {"condor_cleanup_ignore_budgets": "false", "condor_cleanup_win_profile_pool_budget_count": "1"}
    held = controller.remediate(site, "--limit", "win1", **named)
    assert [one["outcome_reason"] for one in held.findings(verdict="leak")] == ["pool_budget"] * 2
    plan = audited.folder / "plan.json"
    plan.write_text("".join(line for line in plan.read_text().splitlines(True) if "slot1_1.001" not in line))
    controller.remediate(site, "--limit", "win1", **named, condor_cleanup_plan=str(plan))
    assert wine.drive.profiles() & {"condor-slot1_1.000", "condor-slot1_1.001"} == {"condor-slot1_1.001"}


def test_one_run_ends_the_lost_processes_and_removes_the_profile_that_they_held(wine, site, scene):
    wine.run("taskkill", "/f", "/pid", str(scene["starter"]))
    until(lambda: scene["starter"] not in wine.pids(), "the starter to end")
    named = {"condor_cleanup_kinds": WINDOWS_KINDS, "condor_cleanup_clear": WINDOWS_KINDS}
    played = controller.remediate(site, *LIMIT, "--diff", **named)
    wine.forget_owners()
    assert on_windows(played) == {
        ("win_orphan_proc", "starter_gone", "cleared"),
        ("win_profile", "idle_profile", "cleared"),
        ("win_profile", "folder_without_key", "cleared"),
    }
    assert (wine.pids() & set(scene.values()), wine.drive.profiles()) == (set(), {"Public", "root"})
    assert r"-win_profile C:\users\condor-slot1_1 (condor-slot1_1, idle_profile)" in played.output


def test_one_run_configures_both_platforms(wine, site, condor):
    played = controller.play(site, "configure", *LIMIT, condor_configure_debug="profiles,load")
    assert played.changed_hosts == {"win1", "ep1"}
    assert (condor.held("STARTD_DEBUG"), condor.held("STARTER_DEBUG").split()) == ("D_LOAD:2", ["D_PID", "D_FULLDEBUG"])
    assert not list(wine.drive.path(r"C:\windows\temp").glob("poolkeeper*"))


def test_facts_and_a_refusal_as_tasks(wine, site, condor):
    condor.edit_answer = lambda command, text: text
    facts = controller.module(wine, "win_condor_facts", knobs=["STARTD_DEBUG"])["ansible_facts"]["condor"]
    assert (facts["errors"], facts["knobs"]["STARTD_DEBUG"]["agrees"], len(facts["slots"])) == ({}, True, 1)
    assert all(one["total_bytes"] > one["free_bytes"] > 0 for one in facts["directories"])
    (condor.home / "config/98-poolkeeper-task.conf").write_text("A = 2\n")
    refused = controller.module(wine, "win_condor_config", fails=True, settings={"A": 1})
    assert refused["msg"].startswith(r"Nothing was changed. C:\condor\config\98-poolkeeper-task.conf was not written")
