"""A Windows host's survey and clearing, with the controller's code around them. Under PowerShell for Linux."""

import json
import os
from datetime import datetime, timedelta

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._settings import Settings
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._windows import steps
from testpool import schemas
from winrig.drive import age
from winrig.played import rulings

NOT_REMOVED = "UserProfile::destroy: Removing condor-slot1's profile directory failed. (last-error = 145)"
SUSPENDING = {"SUSPEND": "CpuBusy", "CpuBusy": "(LoadAvg - CondorLoadAvg) > 0.5", "WANT_SUSPEND": "True"}
CONSTANT = dict.fromkeys(("SUSPEND", "WANT_SUSPEND", "PREEMPT", "KILL"), "false") | {"START": "1", "CONTINUE": "true"}


def request_for(**variables):
    given = {f"condor_cleanup_{name}": value for name, value in {"confirm_delay": "0", **variables}.items()}
    settings = Settings(given, given.get)
    options = settings.module_options(settings.kinds)
    return {"kinds": options.pop("kinds"), "options": options}


def survey(host, **variables):
    request = request_for(**variables)
    result = steps.survey_in(host.module(*steps.survey_call(request)), request)
    for finding in (finding for kind in result["kinds"].values() for finding in kind["findings"]):
        schemas.validate("finding", finding)
    return result


def clear(host, kinds, check=False, **variables):
    seen = " ".join(one["suspect_ids"] for one in survey(host, kinds="win_orphan_proc,win_profile")["kinds"].values())
    given = {**request_for(kinds="win_orphan_proc,win_profile", **variables), "clear": kinds, "seen_before": seen}
    return host.module(*steps.clear_call(given), check)["kinds"]


@pytest.fixture
def held(host):
    """A lost process keeps its profile loaded."""
    slot = host.account("condor-slot1")
    host.key(slot, "condor-slot1")
    host.files.locks[host.profile("condor-slot1", "NTUSER.DAT") / "NTUSER.DAT"] = host.process("sleep.exe", slot)
    host.hives = [slot]
    return host


def test_one_run_ends_a_lost_process_and_then_removes_the_profile_that_it_held(held):
    checked = clear(held, ["win_orphan_proc", "win_profile"], check=True)
    assert [kind["findings"][0]["outcome"] for kind in checked.values()] == ["would_clear"] * 2
    kinds = clear(held, ["win_orphan_proc", "win_profile"], win_profile_retry_delay="0")
    (process,), (profile,) = (kind["findings"] for kind in kinds.values())
    assert (process["outcome"], profile["outcome"], profile["held_by"]) == ("cleared", "cleared", process["id"])
    assert (held.keys, held.hives, held.drive.profiles()) == ({}, [], set())


def test_a_profile_stays_while_its_holder_or_its_hive_does(held):
    (profile,) = clear(held, ["win_profile"])["win_profile"]["findings"]
    assert profile["outcome_reason"] == "holder_remains"
    held.unload_hive = lambda name: 5
    kinds = clear(held, ["win_orphan_proc", "win_profile"], win_profile_retry_delay="0")
    assert rulings(kinds["win_profile"]) == {"condor-slot1": "idle_profile failed"}
    assert held.drive.profiles() == {"condor-slot1"}


def test_a_loaded_hive_without_a_key_is_not_promised_to_go(held):
    held.keys.clear()
    kinds = clear(held, ["win_orphan_proc", "win_profile"], check=True)
    assert rulings(kinds["win_profile"]) == {"condor-slot1": "in_use"}


def test_a_survey_changes_nothing_and_says_what_it_did_not_check(held):
    before = held.drive.picture(held.drive.root)
    result = survey(held)
    assert (held.drive.picture(held.drive.root), len(held.processes)) == (before, 2)
    assert (
        set(result["kinds"])
        == set(steps.checked_of(request_for()["kinds"]))
        >= {"win_profile", "execute_dir", "win_orphan_proc"}
    )
    assert {"ghost_slot", "stranded_starter"} <= set(result["not_checked"])
    assert not {"spool", "orphan_proc", *result["kinds"]} & set(result["not_checked"])
    assert survey(held, kinds="orphan_proc")["not_checked"] == ["orphan_proc"]


def test_without_htcondor_or_its_configuration_profiles_are_still_surveyed(host):
    host.profile("condor-slot1")
    host.config = None
    broken = survey(host, kinds="win_profile,execute_dir")
    assert (broken["htcondor"]["collector_host"], broken["kinds"]["execute_dir"]["summary"]["unknown"]) == (None, 1)
    host.program.unlink()
    uninstalled = survey(host)
    assert (uninstalled["htcondor"], set(uninstalled["kinds"])) == (None, {"win_orphan_proc", "win_profile"})
    assert broken["kinds"]["win_profile"]["due"] == uninstalled["kinds"]["win_profile"]["due"] == 1


def test_leftover_execute_directories_are_listed_and_never_due(host):
    for name in (f"dir_{host.starter('slot1')}", "dir_4", "dir_8", "cache"):
        host.drive.folder(rf"C:\condor\execute\{name}", "output.txt")
    os.utime(host.drive.path(r"C:\condor\execute\dir_8\output.txt"))
    found = survey(host, kinds="execute_dir")["kinds"]["execute_dir"]
    assert rulings(found) == {"dir_4": "left_on_windows", "dir_8": "too_young"}
    assert (found["due"], found["summary"]["healthy"], found["summary"]["lost"]["disk_bytes"]) == (0, 1, 22)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_profile_failures_are_read_from_the_starter_logs(host, encoding, newline):
    host.config.update(MASTER_LOG=r"C:\condor\log\MasterLog", STARTD_LOG=r"C:\condor\log\StartLog")
    logs = host.drive.folder(r"C:\condor\log", "StartLog", "StarterLog.slot2", seconds_old=0)
    now, long_ago = (f"{datetime.now() - timedelta(days=days):%m/%d/%y %H:%M:%S} (pid:44)" for days in (0, 3))
    lines = [f"{long_ago} {NOT_REMOVED}", f"{now} Starting a VANILLA universe job with ID: 7.0", f"{now} Job exited"]
    lines += [f"{now} {NOT_REMOVED}", f"{now} {NOT_REMOVED.replace('failed', 'succeeded')}"]
    (logs / "StarterLog.slot1").write_text("\n".join(lines), encoding, newline=newline)
    (logs / "StarterLog.slot1.old").write_text(f"{now} {NOT_REMOVED}")
    age(logs / "StarterLog.slot1.old")
    host.files.locks[logs / "StarterLog.slot2"] = host.services
    fault, unread = survey(host, kinds="log_fault")["kinds"]["log_fault"]["findings"]
    assert (fault["reason"], fault["details"]["count"], fault["details"]["jobs"]) == ("profile_not_removed", 1, ["7.0"])
    assert (unread["verdict"], unread["subject"]) == ("unknown", r"C:\condor\log\StarterLog.slot2")


def suspended_by(host, spinners):
    """The findings while these processes burn CPU."""
    host.config.update(CONSTANT | SUSPENDING, STARTD_ADDRESS_FILE=r"C:\condor\address")
    host.drive.path(r"C:\condor\address").write_text("<127.0.0.1:9618>\r\n")
    ad = {"Name": "slot2@node7", "Activity": "Suspended", "TotalLoadAvg": 2.0, "TotalCondorLoadAvg": 1.0}
    of_config = host.run

    def run(program, *rest):
        return {"Status": 0, "Output": json.dumps([ad])} if "condor_status" in program else of_config(program, *rest)

    host.run = run

    def spin():
        for pid in spinners:
            host.processes[pid]["CpuSeconds"] = 1000

    host.before("list_processes", spin, lambda: ("list_processes",) in host.calls)
    return survey(host, kinds="false_suspension")["kinds"]["false_suspension"]["findings"]


def test_the_detached_child_of_a_slot_users_job_is_named_and_no_setting_is_promised(host):
    host.config.update(SLOT2_USER=r".\worker", EXECUTE_LOGIN_IS_DEDICATED="True")
    worker = host.account("worker", "")
    spinners = [host.process("sh.exe", worker, parent=999), host.process("task.exe", worker, logon="2")]
    spinners.append(host.process("bash.exe", worker, parent=host.starter("slot2", logon="3e7")))
    findings = {one["reason"]: one for one in suspended_by(host, spinners)}
    escaped, other = findings["load_from_escaped_children"], findings["load_from_other_work"]
    assert [source["pid"] for one in (escaped, other) for source in one["details"]["sources"]] == spinners[:2]
    assert "condor_configure_tracking" not in escaped["evidence"] and "own accounts" in escaped["evidence"]


def test_a_suspension_is_traced_to_the_lost_process_and_not_to_the_job(host):
    busy = host.account("condor-slot2")
    spinners = [host.process("lost.exe", host.account("condor-slot1")), host.process("detached.exe", busy)]
    spinners.append(host.process("job.exe", busy, parent=host.starter("slot2")))
    findings = suspended_by(host, spinners)
    assert [one["reason"] for one in findings] == ["load_from_orphans", "policy_depends_on_load"]
    (source,) = findings[0]["details"]["sources"]
    assert (source["pid"], source["finding"]) == (spinners[0], host.clean_processes(check=True)["findings"][0]["id"])


def test_a_startd_is_asked_only_about_a_policy_that_can_change(host):
    host.config.update(CONSTANT, START="True")
    assert survey(host, kinds="false_suspension")["kinds"]["false_suspension"]["summary"]["healthy"] == 1
    host.config.update(SUSPENDING, STARTD_ADDRESS_FILE=r"C:\condor\missing")
    found = survey(host, kinds="false_suspension")["kinds"]["false_suspension"]
    assert rulings(found) == {"policy of STARTD": "policy_depends_on_load", "load": "no_answer"}


def test_a_policy_of_several_lines_is_read_from_the_one_dump(host):
    """A knob that takes in such a value is printed with no mark around its lines. Only the notes show its end."""
    knobs = {**host.config, **CONSTANT, "SUSPEND": "KeyboardIdle < 60 ||\nLoadAvg > 0.5"}
    host.config = {name: f"{value}\n # at: C:\\condor\\condor_config, line 1" for name, value in knobs.items()}
    findings = survey(host, kinds="false_suspension")["kinds"]["false_suspension"]["findings"]
    assert "policy_depends_on_load" in [one["reason"] for one in findings]
    assert all("-dump" in call[2] for call in host.calls if call[0] == "run")
