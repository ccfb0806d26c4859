"""What keeps a change of the configuration from harming a host, one guard at a time."""

import json
import os
import re

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure import (
    activation,
    dropin,
    hook_plan,
    linux,
    runs,
    tracking_plan,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.lock import host_lock
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError, PoolkeeperError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import hook_files, tracking
from unit.on_hosts.pretended_node import Node

HARMLESS = {"KILLING_TIMEOUT": 45}
FATAL = {"KILLING_TIMEOUT": 46, "FATAL": 1}
RECONFIG = "condor_reconfig -addr MASTER"
DRAIN = "condor_restart -peaceful -daemon startd -addr STARTD"
RESTART = "condor_restart -peaceful"
WITH_SCHEDD = "DAEMON_LIST = MASTER STARTD SCHEDD"
REMEDY = r"[.;,] (Choose|Correct|Give|Leave|Make|Mend|Remove|Run|[Ss]et|Start|Undo|keep one)\b"
ACCOUNTS = {"tracking": "dedicated_accounts", "allow_account_change": True}


@pytest.fixture
def node(tmp_path, monkeypatch):
    return Node(tmp_path, monkeypatch).start()


def assert_refused(node, result, words):
    assert result.get("failed") and result["msg"].startswith("Nothing was changed.") and words in result["msg"], result
    assert (result["changed"], node.text, node.told) == (False, "", [])
    assert re.search(REMEDY, result["msg"]), result["msg"]


def let_die(node, daemon):
    node.on_reading = lambda name, config: name == daemon and config.text("FATAL") and node.processes.pop(name)


def test_change_lands_once_and_is_journalled(node):
    assert node.set(HARMLESS)["action"] == "reconfig" and node.told == [RECONFIG]
    assert node.held["STARTD"].text("KILLING_TIMEOUT") == "45"
    assert not node.set(HARMLESS)["changed"] and node.told == []
    events = [json.loads(line)["event"] for line in (node.folder / "journal").read_text().splitlines()]
    assert events == ["configuring", "configured"]


def test_check_mode_touches_nothing(node):
    result = node.role(check_mode=True, settings={"NUM_CPUS": 3}, restart="drain", **ACCOUNTS)
    assert (result["changed"], result["action"], len(result["created"])) == (True, "restart", 3)
    assert node.told == [] and [path.name for path in node.folder.rglob("*")] == ["config.d"]


def test_needs_root_and_the_lock(node, monkeypatch):
    with host_lock(0, f"{linux.RUN_FOLDER}/configure.lock"), pytest.raises(PoolkeeperError, match="has held"):
        node.set(HARMLESS, timeout="1s")
    monkeypatch.setattr(runs.os, "geteuid", lambda: 1000)
    with pytest.raises(PoolkeeperError, match="needs root"):
        node.set(HARMLESS)


def test_stopped_htcondor_is_not_started(node):
    node.processes.clear()
    assert node.set({"NUM_CPUS": 3})["action"] == "write" and node.text and node.commands == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"KILLING_TIMEOUT": "abc"}, "is not a number"),
        ({"START": ""}, "is empty"),
        ({"MachineMaxVacateTime": None}, "is empty"),
        ({"DAEMON_LIST": "$(DAEMON_LIST) STRATD"}, "has STRATD, but no knob"),
        ({"STARTD_ENVIRONMENT": "A"}, "not of the form NAME=value"),
        ({"A": "YOU_MUST_CHANGE_THIS_INVALID_CONDOR_CONFIGURATION_VALUE"}, "is a placeholder"),
        ({"STARTD_LOG": "/no/such/StartLog"}, "folder that exists"),
        ({"EXECUTE_LOGIN_IS_DEDICATED": True}, "is not safe"),
        ({"SLOT1_1_USER": "nosuchuser"}, "names no account"),
        ({"A_HOOK_JOB_EXIT": "/no/such"}, "does not exist"),
        ({"A_HOOK_PREPARE_JOB_BEFORE_TRANSFER": "/no/such"}, "does not exist"),
        ({"USE_PID_NAMESPACES": True}, "cannot work"),
        ({"USE_GID_PROCESS_TRACKING": True}, "lacks a range"),
        ({"NUM_CPUS": 3}, "Only a restart puts NUM_CPUS"),
        ({"SLOT_TYPE_1_NAME_PREFIX": "gpu"}, "Only a restart puts SLOT_TYPE_1_NAME_PREFIX"),
        ({"LOCAL_DIR": "/scratch"}, "Only a restart puts EXECUTE"),
        ({"DAEMON_LIST": "MASTER"}, "Only a restart puts DAEMON_LIST"),
    ],
)
def test_own_harmful_value_is_refused(node, settings, words):
    assert_refused(node, node.set(settings), words)


@pytest.mark.parametrize(
    ("place", "text", "words"),
    [
        ("site", "no assignment", "site.conf, line 1"),
        ("site", "MEMORY = 4G", "MEMORY = 4G (site.conf, line 1) is not a number"),
        ("site", "DAEMON_LIST = MASTER", "a reconfig would stop STARTD"),
        ("site", "EXECUTE = /tmp", "is a pending edit that needs a restart"),
        ("later", "KILLING_TIMEOUT = 9", "is overridden at later.conf"),
        ("skips_our_file", True, "HTCondor skips the file"),
        ("silent", {"STARTD"}, "gave no answer"),
    ],
)
def test_state_of_the_host_refuses_a_harmless_change(node, place, text, words):
    setattr(node, place, text)
    assert_refused(node, node.set(HARMLESS), words)


def test_override_in_the_environment_is_refused_and_a_later_addition_is_not(node):
    node.environment, node.later = "KILLING_TIMEOUT = 9", "LIST = $(LIST) theirs"
    assert_refused(node, node.start().set(HARMLESS), "overridden by _CONDOR_KILLING_TIMEOUT")
    assert node.set({"LIST": "ours"})["action"] == "reconfig" and node.held["STARTD"].text("LIST") == "ours theirs"


def test_only_other_peoples_faults_that_stay_as_they_are_pass(node):
    node.site = "NUM_CLAIMS = many\nEXECUTE = /tmp"
    assert "NUM_CLAIMS = many" in node.set({})["warnings"][0]  # pending, but nothing is to change
    assert "NUM_CLAIMS = many" in node.start().set(HARMLESS)["warnings"][0]  # in force
    node.file.write_text(node.text + "IDLE_INTERVAL = long\n")
    assert "IDLE_INTERVAL = long" in node.start().set({**HARMLESS, "IDLE_INTERVAL": "long"}, check_mode=True)["msg"]


def test_fault_that_our_change_makes_of_the_sites_line_is_refused(node):
    node.start("EXECUTE_LOGIN_IS_DEDICATED = True\nSTARTER_ALLOW_RUNAS_OWNER = False\nNUM_CPUS = 1\nSLOT1_1_USER = bin")
    assert_refused(node, node.set({"STARTER_ALLOW_RUNAS_OWNER": True}), "is not safe")


@pytest.mark.parametrize(
    "edit", ["KILLING_TIMEOUT = 9", "NUM_CLAIMS = many", "EXECUTE = /tmp", WITH_SCHEDD, "no assignment"]
)
def test_edit_between_the_trial_and_the_landing_is_never_sent(node, monkeypatch, edit):
    as_it_is = node.as_it_is
    monkeypatch.setattr(node, "as_it_is", lambda: setattr(node, "later", edit) or as_it_is())
    assert node.set(HARMLESS)["msg"].endswith("is rolled back. No daemon was told.")
    assert (node.text, node.commands) == ("", [])


def test_master_that_a_change_ends_is_started_again_on_the_old_file(node):
    node.set(HARMLESS)
    old = node.text
    let_die(node, "MASTER")
    said = node.set(FATAL)["msg"]
    assert "ended on the new configuration" in said and said.endswith("All daemons run with the old values.")
    assert (node.text, node.commands) == (old, [RECONFIG, "systemctl condor.service"])


def test_daemon_that_does_not_come_back_is_reported(node):
    let_die(node, "STARTD")
    assert "needs attention" in (said := node.set(FATAL)["msg"]) and "STARTD is not running" in said
    assert (node.text, node.commands) == ("", [RECONFIG, RECONFIG])


@pytest.mark.parametrize("more", [{}, {"NUM_CPUS": 3}])
def test_daemon_that_ends_a_moment_later_is_noticed(node, monkeypatch, more):
    monkeypatch.setattr(activation.time, "sleep", lambda seconds: node.processes.pop("STARTD"))
    assert "ended on the new configuration" in node.set({**HARMLESS, **more}, restart="drain")["msg"]
    assert node.text == ""


def test_reconfig_that_is_not_heard_is_a_failure(node):
    node.hears_commands = False
    assert "does not hold the new value of KILLING_TIMEOUT" in node.set(HARMLESS)["msg"] and node.text == ""


def test_daemons_that_keep_the_new_values_after_the_rollback_are_reported(node):
    def stop_hearing(name, config):
        node.hears_commands, node.silent = False, {"STARTD"}

    node.on_reading = stop_hearing
    assert "needs attention" in (said := node.set(HARMLESS)["msg"]) and "MASTER does not hold the old value" in said


@pytest.mark.parametrize("edits", ["no assignment\n", "MEMORY = 4G\n", "no assignment\nMEMORY = 4G\n"])
def test_rollback_does_not_hand_the_daemons_a_spoilt_file(node, edits):
    node.set(HARMLESS)
    old = node.text
    node.file.write_text(old + edits)
    let_die(node, "MASTER")
    assert "without the edits in it that would end a daemon. All daemons run" in node.set(FATAL)["msg"]
    assert node.text == old and node.held["STARTD"].text("KILLING_TIMEOUT") == "45"


def lock_out_on(node, knob):
    node.refuses_commands = lambda: bool(node.held["MASTER"].text(knob))
    node.on_reading = lambda name, config: setattr(node, "silent", {name} if config.text(knob) else set())


def test_change_that_locks_root_out_is_rolled_back_by_a_signal(node):
    lock_out_on(node, "DENY_READ")
    assert node.set({"DENY_READ": "*"})["msg"].endswith("All daemons run with the old values.")
    assert node.commands == [RECONFIG, "SIGHUP MASTER"]


def test_no_signal_where_condor_reconfig_never_passed_the_files(node):
    node.refuses_commands = lambda: True
    assert "DENIED" in node.set(HARMLESS)["msg"] and (node.text, node.commands) == ("", [])


def test_no_signal_once_a_file_cannot_be_read(node):
    def spoil(name, config):
        node.silent = {name}
        node.later = "no assignment" if name == "STARTD" else ""

    node.on_reading = spoil
    assert "needs attention" in node.set(HARMLESS)["msg"] and node.commands == [RECONFIG]


def test_rollback_that_cannot_write_says_so(node, monkeypatch):
    def fill_the_disk(name, config):
        node.silent = {name}
        monkeypatch.setattr(dropin, "write", lambda path, text: os.mkdir("/proc/full"))

    node.on_reading = fill_the_disk
    assert "gave no answer. See whether this account may send the master commands" in (
        said := node.set(HARMLESS)["msg"]
    )
    assert f"The host needs attention: {node.path} stays" in said


def test_unsafe_dedication_is_refused_with_the_method_that_makes_it_safe(node):
    assert_refused(node, node.role(execute_login_is_dedicated=True), "condor_configure_tracking=dedicated_accounts")
    assert not node.role(execute_login_is_dedicated=True, **ACCOUNTS).get("failed")


def test_drift_is_what_the_file_or_a_daemon_lacks(node):
    node.set({**HARMLESS, "SAME": 1, "GOES": 1})
    node.file.write_text(node.text.replace("45", "77"))
    wanted = {"KILLING_TIMEOUT": 77, "SAME": 1, "NEW": 1}
    assert node.set(wanted, check_mode=True)["differs_in"] == ["GOES", "KILLING_TIMEOUT", "NEW"]


def test_file_that_the_daemons_have_not_read_is_sent(node):
    node.set(HARMLESS)
    node.file.write_text(node.text.replace("45", "77"))
    assert node.set({"KILLING_TIMEOUT": 77})["changed"] and node.commands == [RECONFIG]


def test_removal_that_was_cut_short_is_finished_by_a_later_run(node):
    def interrupt():
        raise KeyboardInterrupt

    node.set(HARMLESS)
    node.refuses_commands = interrupt
    with pytest.raises(KeyboardInterrupt):
        node.set({}, state="absent")
    node.refuses_commands = lambda: True
    assert node.set({}, state="absent")["failed"]
    node.refuses_commands = lambda: False
    assert node.set({}, state="absent")["changed"] and node.held["STARTD"].text("KILLING_TIMEOUT") == "30"
    assert not node.set({}, state="absent")["changed"]


def test_restart_is_peaceful_and_follows_the_drain(node):
    assert node.set({"NUM_CPUS": 3}, restart="drain")["action"] == "restart"
    assert node.commands == [DRAIN, RESTART] and node.held["STARTD"].text("NUM_CPUS") == "3"


def test_jobs_that_outlast_the_drain_stop_the_change(node):
    node.add_child("STARTD", "condor_starter")
    assert "with 1 job running" in node.set({"NUM_CPUS": 3}, restart="drain")["msg"]
    assert (node.text, node.commands) == ("", [DRAIN])


@pytest.mark.parametrize(
    ("why", "is_applied"),
    [("SECMAN:2011:Connection closed during command authorization.", True), ('SECMAN:2010:Received "DENIED".', False)],
)
def test_restart_waits_for_a_startd_that_is_still_starting_after_the_drain(node, monkeypatch, why, is_applied):
    errors = [NoAnswerError(f"condor_restart failed: {why} Can't send Set-Peaceful-Shutdown command to local startd")]

    def obey(program, arguments, obey=node.obey):
        if arguments == ("-peaceful",) and errors:
            raise errors.pop()
        return obey(program, arguments)

    monkeypatch.setattr(node, "obey", obey)
    node.set({"NUM_CPUS": 3}, restart="drain")
    assert (node.held["STARTD"].text("NUM_CPUS") == "3") == is_applied


def test_schedd_with_jobs_is_never_restarted_but_one_that_answers_a_query_is(node):
    node.start(WITH_SCHEDD).add_child("SCHEDD", "condor_schedd")
    assert node.set({"NUM_CPUS": 3}, restart="drain", check_mode=True)["action"] == "restart"
    node.add_child("SCHEDD", "condor_shadow")
    assert_refused(node, node.set({"NUM_CPUS": 3}, restart="drain"), "SCHEDD has 1 running job")


def test_schedd_that_got_a_job_during_the_drain_is_not_restarted(node):
    node.start(WITH_SCHEDD).refuses_commands = lambda: node.add_child("SCHEDD", "condor_shadow")
    assert "Only a startd is drained" in node.set({"NUM_CPUS": 3}, restart="drain")["msg"]
    assert (node.text, node.commands) == ("", [DRAIN])


def test_startd_that_does_not_start_on_the_new_file_gets_the_old_one(node):
    let_die(node, "STARTD")
    said = node.set({"NUM_CPUS": 3, "FATAL": 1}, restart="drain")["msg"]
    assert "STARTD has not come back" in said and said.endswith("All daemons run with the old values.")
    assert (node.text, node.commands) == ("", [DRAIN, RESTART, RESTART])


def test_reconfig_is_not_taken_for_a_restart(node, monkeypatch):
    node.start("DAEMON_LIST = MASTER SCHEDD")
    monkeypatch.setattr(node, "start", node.read_again)
    assert "the old daemons have not ended" in node.set({"SCHEDD_NAME": "b"}, restart="drain")["msg"]


def test_gid_tracking_counts_only_once_the_procd_has_the_gids(node, monkeypatch):
    monkeypatch.setattr(tracking_plan, "uses_of", lambda gids: iter(()))
    assert_refused(node, node.role(tracking="gid"), "Only a restart puts USE_GID_PROCESS_TRACKING")
    node.procd_has_gids = False
    assert "the procd has no tracking gids" in node.role(tracking="gid", restart="drain")["msg"] and node.text == ""


@pytest.mark.parametrize(
    ("site", "params", "words"),
    [
        ("", {"tracking": "dedicated_accounts"}, "allow_account_change"),
        ("STARTD_RESOURCE_PREFIX = node", ACCOUNTS, "node1_1 has a name prefix"),
        ("DAEMON_LIST = MASTER STARTD STARTD2\nSTARTD2 = $(STARTD)", ACCOUNTS, "several startds"),
        ("", {**ACCOUNTS, "settings": {"SLOT1_1_USER": "nobody"}}, "which another variable sets too"),
        ("", {"tracking": "cgroup"}, "cannot work here"),
        ("", {"tracking": "gid", "restart": "drain"}, "90001 is the group taken"),
    ],
)
def test_setting_that_does_not_suit_the_host_is_refused(node, monkeypatch, site, params, words):
    monkeypatch.setattr(tracking, "cgroup_obstacle", lambda pid, base: "the startd cannot write")
    groups = {90001: type("Group", (), {"gr_name": "taken"})}
    monkeypatch.setattr(tracking_plan.grp, "getgrgid", groups.__getitem__)
    assert_refused(node, node.start(site).role(**params), words)


def test_gid_that_a_process_has_is_not_free(node, monkeypatch):
    monkeypatch.setattr(tracking_plan.Details, "all_gids", lambda details: {0, 90002})
    assert_refused(node, node.role(tracking="gid", restart="drain"), "(condor_master) has 90002")


def test_accounts_come_before_the_file_and_go_only_when_no_job_can_need_them(node):
    node.role(**ACCOUNTS)
    assert node.commands == ["useradd condor-slot1_1", "useradd condor-slot1_2", RECONFIG]
    assert not node.role()["changed"]  # the method stays
    node.file.unlink()
    assert not node.start().role()["changed"]  # and so do the accounts, until they are asked to go
    node.site = "SLOT1_1_USER = condor-slot1_1"
    node.add_child("STARTD", "condor_starter")
    assert "Running jobs may still need condor-slot1_2" in node.role(state="absent")["warnings"][0]
    node.jobs.clear()
    assert node.role(state="absent", check_mode=True)["removed"] == ["condor-slot1_2"] and len(node.accounts) == 2
    assert node.role(state="absent")["changed"] and node.accounts == ["condor-slot1_1"]
    assert '"removed": ["condor-slot1_2"]' in (node.folder / "journal").read_text()
    node.add_child("STARTD", "condor_starter")
    assert node.role(state="absent")["warnings"] == []


@pytest.fixture
def hooked(node, monkeypatch):
    hook = node.folder / "hook"
    hook.write_text("#!/bin/sh\n")
    hook.chmod(0o755)
    monkeypatch.setattr(hook_files, "obstacle", lambda path, users: None)  # pytest's folders are private
    return node.start(f"A_HOOK_JOB_EXIT = {hook}")


def test_only_a_wrapper_that_nothing_names_is_removed(hooked):
    (wrapper,) = hooked.role(hook_wrapper=True)["created"]
    other = hooked.folder / "wrappers" / "the-sites-own"
    other.touch()
    assert "if version < 25.4.0\n" in hooked.text
    assert not hooked.role(hook_wrapper=True)["changed"] and hook_plan.installed() == [wrapper]
    assert hooked.role()["removed"] == [wrapper] and not os.path.exists(wrapper) and other.exists()


def test_wrapper_that_jobs_could_not_run_is_never_named(hooked, monkeypatch):
    monkeypatch.setattr(hook_files, "obstacle", lambda path, users: "it is mounted noexec")
    assert "could not run the wrapper" in hooked.role(hook_wrapper=True)["msg"] and hooked.text == ""


def test_no_wrapper_where_it_makes_jobs_run_again(hooked):
    result = hooked.start(f"{hooked.site}\nCONDOR_VERSION = 25.4.0").role(hook_wrapper=True)
    assert not result["changed"] and "is not wrapped" in result["warnings"][0]


@pytest.mark.parametrize(
    ("site", "line"),
    [
        ("PREEN_ARGS = -m -r", "VALID_SPOOL_FILES = $(VALID_SPOOL_FILES) poolkeeper-quarantine"),
        ('PREEN_ARGS = "-r -m"', "VALID_SPOOL_FILES = $(VALID_SPOOL_FILES) poolkeeper-quarantine"),
        ("PREEN_ARGS = -m", ""),
        ("PREEN_ARGS = -r\nVALID_SPOOL_FILES = pool*", ""),
    ],
)
def test_quarantine_inside_the_spool_is_kept_from_preen(node, site, line):
    spool = node.folder / "open" / "spool"
    spool.mkdir(parents=True)
    spool.parent.chmod(0o1777)
    node.start(f"DAEMON_LIST = MASTER SCHEDD\nSPOOL = {spool}\nPREEN = condor_preen\n{site}").role()
    assert node.text.strip().rpartition("\n")[2] == line


def test_secret_is_in_neither_the_result_nor_the_journal(node):
    added = node.set({"DB_PASSWORD": "hunter2hunter2"})
    assert "hunter2" in node.text and "DB_PASSWORD = (hidden)" in added["diff"]["after"]
    assert "hunter2" not in json.dumps([added, node.set({})]) + (node.folder / "journal").read_text()


def test_secret_of_a_file_that_cannot_be_read_is_hidden_too(node):
    node.set({"DB_PASSWORD": "hunter2hunter2"})
    node.file.write_text(node.text + "no assignment\n")
    assert "hunter2" not in json.dumps(node.set(HARMLESS)) + (node.folder / "journal").read_text()


def test_change_that_was_rolled_back_leaves_nothing_to_finish(node):
    node.hears_commands = False
    assert node.set(HARMLESS)["failed"] and not node.set({})["changed"]


def test_host_without_htcondor_fails_the_module_and_is_passed_over_by_the_role(node, monkeypatch):
    monkeypatch.setattr(runs, "_has_htcondor", lambda settings: False)
    assert node.role(settings=HARMLESS)["htcondor"] is False
    with pytest.raises(PoolkeeperError, match="not installed"):
        node.set(HARMLESS)
