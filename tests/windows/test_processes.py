"""Which processes win_condor_orphan_procs ends, and which it must leave. Under PowerShell for Linux."""

import pytest

from winrig.drive import GENERATED, MACHINE_SID, OWN_SID
from winrig.played import refusing, rulings

DECLARED = {"SLOT1_USER": r"NODE7\worker1", "SLOT2_USER": r".\worker2", "EXECUTE_LOGIN_IS_DEDICATED": "True"}


def reasons(result):
    return list(rulings(result).values())


@pytest.fixture
def slot(host):
    return host.account("condor-slot1_1")


def test_a_lost_family_is_ended_beside_a_running_job_and_a_persons_work(host, slot):
    busy, carol = host.account("condor-slot1_2"), host.account("carol", "")
    host.process("job.exe", busy, parent=host.starter("slot1_2"))
    host.process("detached.exe", busy, parent=999)
    host.process("bash.exe", carol, parent=999)
    host.process("svchost.exe", host.account("condor-slot9", "Made by hand"))
    service = host.process("svchost.exe", parent=host.services, seconds_old=9000)
    survivors = set(host.processes)
    shell = host.process("bash.exe run.sh", slot, parent=999, MemoryBytes=3000)
    host.process("sleep.exe 1000", slot, parent=shell, seconds_old=5, MemoryBytes=500)
    host.process("dllhost.exe", slot, parent=service)
    (finding,) = host.clean_processes()["findings"]
    assert set(host.processes) == survivors
    assert (finding["subject"], finding["owner"], finding["outcome"]) == (f"pid {shell}", "condor-slot1_1", "cleared")
    assert (finding["details"]["processes"], finding["cost"]["memory_bytes"]) == (3, 3500)
    assert not host.clean_processes()["changed"]


@pytest.mark.parametrize(
    ("account", "arguments", "config"),
    [
        ("condor-slot1_1", "-f -a slot1_1 ap1", {}),
        ("condor-reuse-slot1", '-f -a "slot1" ap1', {}),
        ("condor-slot1_100", "-f -a slot1_1000 ap1", {}),
        ("condor-slot1", "-f -slot-name slot1_7 ap1", {}),
        ("condor-slot1", "-f -a 4711.0 -slot-name slot1_7 ap1", {}),
        ("condor-slot1", "-f -a slot2 ap1", {"STARTD_RESOURCE_PREFIX": "vm"}),
        ("condor-slots", "-f -a slot2 ap1", {"STARTER_LOG": r"C:\logs.slots\StarterLog"}),
        ("condor-slot1_1", '-f -a2 "x -a slot9 y" -a slot1_1 ap1', {}),
        ("condor-slots", "-f -a slot2 ap1", {"SLOT_TYPE_1.STARTER_LOG": r"C:\logs.slots\StarterLog"}),
        ("condor-run-40", "-f -a slot1_1 ap1", {}),
    ],
)
def test_a_detached_child_stays_while_a_starter_may_be_using_its_account(host, account, arguments, config):
    host.config.update(config)
    host.process(f"condor_starter.exe {arguments}", pid=40)
    child = host.process("sleep.exe", host.account(account), parent=999)
    assert reasons(host.clean_processes()) == ["starter_running"]
    assert child in host.processes


@pytest.mark.parametrize("doubt", ["no command line", "no htcondor", "renamed starter"])
def test_a_starter_that_cannot_be_placed_spares_every_account(host, slot, doubt):
    starter = host.starter("slot5")
    host.process("sleep.exe", slot)
    assert reasons(host.clean_processes(check=True)) == ["starter_gone would_clear"]
    if doubt == "no htcondor":
        host.program.unlink()
    else:
        host.processes[starter]["command"] = None
    if doubt == "renamed starter":
        host.processes[starter]["Name"] = "Patched.exe"
        host.config["STARTER"] = "C:/condor/bin/patched"
    assert reasons(host.clean_processes()) == ["starter_running"]


def test_a_starters_descendants_are_its_job_whatever_its_arguments_say(host, slot):
    host.process("job.exe", slot, parent=host.process("cmd.exe", parent=host.starter("slot5"), seconds_old=4000))
    assert host.clean_processes()["findings"] == []


@pytest.mark.parametrize("parent", ["condor_schedd.exe", "unheard-of-starter.exe"])
def test_what_a_live_program_of_another_account_started_stays(host, slot, parent):
    host.process("job.exe", slot, parent=host.process(parent, seconds_old=7200))
    assert reasons(host.clean_processes()) == ["started_by_other"]


def test_neither_a_reused_parent_pid_nor_a_starters_name_shelters_a_lost_process(host, slot):
    host.process("sleep.exe", slot, parent=host.starter("slot5", seconds_old=10))
    host.process("condor_starter.exe -f -a slot1_1", slot)
    assert reasons(host.clean_processes()) == ["starter_gone cleared"]
    assert len(host.processes) == 2


@pytest.mark.parametrize("pattern", ["", r"NODE7\\worker[0-9]", r"worker1\\NODE7"])
def test_an_account_that_the_site_declares_dedicated_counts(host, pattern):
    host.config.update(DECLARED, DEDICATED_EXECUTE_ACCOUNT_REGEXP=pattern)
    host.process("sleep.exe", host.account("worker1", ""))
    child = host.process("sleep.exe", host.account("worker2", ""))
    host.starter("slot2")
    assert reasons(host.clean_processes())[0] == "starter_gone cleared"
    assert child in host.processes


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"EXECUTE_LOGIN_IS_DEDICATED": ""}, ["not_declared"]),
        ({"EXECUTE_LOGIN_IS_DEDICATED": "Arch == 1"}, ["not_declared"]),
        ({"DEDICATED_EXECUTE_ACCOUNT_REGEXP": "other"}, ["not_declared"]),
        ({"DEDICATED_EXECUTE_ACCOUNT_REGEXP": "("}, ["not_declared"]),
        ({"STARTER_ALLOW_RUNAS_OWNER": "True"}, ["shared_account"]),
        ({"STARTER_ALLOW_RUNAS_OWNER": 'Owner == "worker1"'}, ["shared_account"]),
        ({"SLOT3_USER": r".\WORKER1"}, ["shared_account"]),
        ({"SLOT1_USER": r"CAMPUS\worker1"}, []),
    ],
)
def test_an_account_that_may_be_shared_is_never_touched(host, change, told):
    host.config.update({**DECLARED, **change})
    child = host.process("sleep.exe", host.account("worker1", ""))
    result = host.clean_processes()
    assert (reasons(result), result["summary"]["leak"], child in host.processes) == (told, 0, True)


@pytest.fixture
def busy(host):
    """A SLOT1_USER with a running job and its detached child, in the logon session 2."""
    host.config.update(DECLARED)
    host.worker, host.own_starter = host.account("worker1", ""), host.starter("slot1")
    host.job = host.process("bash.exe", host.worker, parent=host.own_starter, logon="2")
    host.process("detached.exe", host.worker, parent=999, logon="2")
    return host


def test_what_an_earlier_job_left_is_named_beside_the_running_job_and_ended_after_it(busy):
    server = busy.process("mspdbsrv.exe", busy.worker, parent=998, seconds_old=9000)
    before = set(busy.processes)
    (finding,) = busy.clean_processes()["findings"]
    assert (finding["verdict"], finding["reason"], finding["details"]["pids"]) == ("advice", "earlier_job", [server])
    assert set(busy.processes) == before
    del busy.processes[busy.job], busy.processes[busy.own_starter]
    (finding,) = busy.clean_processes()["findings"]
    assert (finding["outcome"], set(busy.processes)) == ("cleared", {busy.services})
    assert "cannot track a SLOT<N>_USER" in finding["prevention"]


@pytest.mark.parametrize(
    "doubt",
    [
        "younger",
        "same session",
        "descendant",
        "job unseen",
        "second starter",
        "clock set back",
        "task",
        "hidden",
        "own",
    ],
)
def test_a_session_that_may_be_the_running_jobs_is_not_called_an_earlier_ones(busy, doubt):
    facts = {
        "younger": {"seconds_old": 7000},
        "same session": {"logon": "2"},
        "clock set back": {"parent": busy.own_starter},
        "task": {"parent": busy.services},
    }
    busy.process("sleep.exe", busy.worker, **{"seconds_old": 9000, **facts.get(doubt, {})})
    if doubt == "descendant":
        busy.process("child.exe", busy.worker, parent=busy.job, seconds_old=60 * 60)
    if doubt == "job unseen":
        del busy.processes[busy.job]
    if doubt == "second starter":
        busy.process("condor_starter.exe", seconds_old=60)
    if doubt == "hidden":
        busy.processes[busy.job]["Logon"] = None
    if doubt == "own":  # the procd counts all of such an account as the job's
        busy.accounts[busy.worker] = {"Name": "condor-slot1", "Comment": GENERATED}
    before = set(busy.processes)
    assert ("earlier_job" in reasons(busy.clean_processes()), set(busy.processes)) == (False, before)


@pytest.mark.parametrize("sid", [OWN_SID, f"{MACHINE_SID}-500"])
def test_the_modules_own_account_and_the_built_in_ones_are_never_dedicated(host, sid):
    host.config.update(DECLARED)
    host.accounts[sid] = {"Name": "worker1", "Comment": ""}
    host.process("pwsh.exe", sid)
    assert host.clean_processes()["findings"] == []


@pytest.mark.parametrize("use", ["scheduled task", "personal htcondor"])
def test_a_declared_account_that_is_used_for_something_else_stays(host, use):
    host.config.update(DECLARED)
    worker = host.account("worker1", "")
    if use == "scheduled task":
        host.process("backup.exe", worker, parent=host.process("svchost.exe", seconds_old=9000))
    else:
        host.process("condor_master.exe", worker)
    assert reasons(host.clean_processes()) == ["started_by_other"]


def test_a_job_that_starts_before_the_last_look_is_not_touched(host, slot):
    lost = host.process("sleep.exe", slot)
    host.between_looks_and_acting(lambda: host.starter("slot1_1"))
    assert reasons(host.clean_processes()) == ["changed"]
    assert lost in host.processes


@pytest.mark.parametrize("arrival", ["excluded.exe", "condor_starter.exe"])
def test_ending_stops_once_the_proof_no_longer_holds(host, slot, arrival):
    host.process("bash.exe", slot)
    host.before("end", lambda: host.process("child.exe", slot, pid=8))
    host.before("end", lambda: host.process(arrival, *([slot] if arrival == "excluded.exe" else [])))
    (finding,) = host.clean_processes(exclude=[{"command": "excluded"}])["findings"]
    assert (finding["outcome"], 8 in host.processes) == ("failed", True)


def test_children_forked_meanwhile_are_ended_but_a_later_logon_is_not(host, slot):
    lost = host.process("bash.exe", slot)
    host.before("end", lambda: host.process("bash.exe", slot, parent=lost, seconds_old=0))
    host.before("end", lambda: host.process("job.exe", slot, logon="2", seconds_old=0, pid=8))
    assert reasons(host.clean_processes()) == ["starter_gone cleared"]
    assert set(host.processes) == {host.services, 8}


def test_what_a_job_has_just_left_is_too_young_even_beside_older_processes(host, slot):
    host.process("sleep.exe", slot)
    host.process("job.exe", slot, logon="2", seconds_old=60)
    assert reasons(host.clean_processes()) == ["too_young"]


def test_what_only_one_look_showed_waits(host, slot):
    host.before("list_processes", lambda: host.process("sleep.exe", slot), lambda: ("list_processes",) in host.calls)
    host.process("sleep.exe", host.account("condor-slot2"))
    assert sorted(reasons(host.clean_processes())) == ["seen_once", "starter_gone cleared"]


def test_a_process_that_cannot_be_ended_is_a_failure(host, slot):
    host.process("sleep.exe", slot)
    host.end = refusing(5)
    result = host.clean_processes()
    assert (result["failed"], result["findings"][0]["details"]["win32_error"]) == (True, 5)


@pytest.mark.parametrize("trouble", ["configuration", "token", "owner"])
def test_no_answer_means_no_action(host, slot, trouble):
    lost = host.process("sleep.exe", None if trouble == "owner" else slot, logon=None if trouble == "token" else "1")
    if trouble == "configuration":
        host.config = None
    assert reasons(host.clean_processes()) == ["no_answer"]
    assert lost in host.processes


@pytest.mark.parametrize("pattern", ["mspdbsrv", "MSPDBSRV.EXE", r"C:\Build Tools\*", "* -start"])
def test_one_excluded_command_protects_the_whole_account(host, slot, pattern):
    host.process("cmd.exe", slot)
    host.process(r'"C:\Build Tools\mspdbsrv.exe" -start', slot, Name="mspdbsrv.exe")
    assert reasons(host.clean_processes(exclude=[{"command": pattern}])) == ["excluded"]
