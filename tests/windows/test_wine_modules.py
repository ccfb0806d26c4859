"""The shipped modules, unchanged, on the Windows build of PowerShell: Wine's registry, handles, locks and processes."""

import json
import os

import pytest

from testpool import controller, schemas
from testpool.pool import OLDEST_CORE
from testpool.waiting import until
from winrig.drive import LEFT_BEHIND, USERS, age
from winrig.played import rulings

pytestmark = pytest.mark.slow

DOCUMENT = "Documents/thesis.docx"
NOBODY = 65534  # Wine shows the ACL of a folder that root owns as naming the module's own account


def tasks(wine, *steps, environment=None):
    """The results of several tasks in one run of ansible-playbook."""
    saved = wine.folder / "results.json"
    listed = [{**step, "register": f"r{n}", "ignore_errors": True} for n, step in enumerate(steps)]
    content = "{{ [" + ", ".join(task["register"] for task in listed) + "] | to_json }}"
    saving = {"copy": {"content": content, "dest": str(saved)}, "delegate_to": "localhost", "diff": False}
    playbook = wine.folder / "tasks.json"
    playbook.write_text(json.dumps([{"hosts": wine.name, "gather_facts": False, "tasks": [*listed, saving]}]))
    controller.play(wine.pool, playbook, "--diff", environment=environment)
    results = json.loads(saved.read_text())
    for finding in (finding for result in results for finding in result.get("findings", ())):
        schemas.validate("finding", finding)
    return results


def profiles(**options):
    return {"poolkeeper.htcondor.win_condor_profile": {"confirm_delay": "0", "retry_delay": "0.2", **options}}


@pytest.fixture(scope="module")
def carol(wine):
    folder = wine.drive.profile("carol", DOCUMENT, "NTUSER.DAT", "Empty/", "shared.dll")
    wine.set_profile_keys({wine.account("carol", "A person"): r"%SystemDrive%\users\carol"})
    return folder


def test_a_thousand_leaked_folders_go_and_a_second_run_changes_nothing(wine, carol):
    drive = wine.drive
    leaked = ["condor-slot1_1.NODE7", *(f"condor-slot1_1.NODE7.{number:03}" for number in range(999))]
    for name in leaked:
        drive.profile(name)
    loaded, admin = wine.account("condor-slot1_1"), wine.account("condor-admin", "A person")
    kept = [carol, drive.profile("TEMP.CAMPUS.034", DOCUMENT), drive.profile("condor-slot1_1", "NTUSER.DAT")]
    kept += [drive.profile(name, DOCUMENT) for name in ("condor-admin", "condor-slot7")]
    keys = {loaded: "condor-slot1_1", admin: "condor-admin", wine.account("dave", "A person"): "CONDOR-SLOT7"}
    wine.set_profile_keys({sid: rf"%SystemDrive%\Users\{name}" for sid, name in keys.items()})
    wine.set_registry({rf"HKEY_USERS\{loaded}": {}})
    job = wine.spawn("job.exe", sid=loaded)
    before = drive.picture(*kept), wine.profile_keys()

    first, second = tasks(wine, profiles(), profiles())

    assert (first["changed"], first["summary"]["cleared"], first["summary"]["findings_omitted"]) == (True, 1000, 803)
    assert (drive.profiles() & set(leaked), (drive.picture(*kept), wine.profile_keys())) == (set(), before)
    spared = {"TEMP.CAMPUS.034": "unproved_temp", "condor-slot1_1": "in_use", "condor-slot7": "other_account"}
    assert (second["changed"], rulings(second)) == (False, spared)
    assert sum(entry["outcome"] == "cleared" for entry in wine.journal()) == 1000
    wine.run("taskkill", "/f", "/pid", str(job))
    until(lambda: job not in wine.pids(), "the job to end")
    wine.forget_owners()
    (third,) = tasks(wine, profiles())
    assert rulings(third)["condor-slot1_1"] == "hive_left_loaded cleared"
    assert loaded not in wine.run("reg", "query", "HKEY_USERS")


def test_awkward_profiles(wine, carol):
    drive = wine.drive
    idle, missing, broken = (wine.account(f"condor-slot{number}") for number in (2, 3, 4))
    drive.profile("condor-slot2", "NTUSER.DAT", *LEFT_BEHIND)
    os.chown(drive.profile("TEMP", "NTUSER.DAT"), NOBODY, NOBODY)
    keys = {idle: "condor-slot2", missing: "condor-slot3", f"{broken}.bak": "condor-slot4", broken: "TEMP"}
    wine.set_profile_keys({key: rf"{USERS}\{name}" for key, name in keys.items()})
    long_path = "/".join(["long" * 30] * 5)
    odd = drive.profile("condor-slot5", "nul", "dot.", "space /x", "\u00fc\u4e2d", "[a]$(b)", long_path, "read-only")
    (odd / "read-only").chmod(0o444)
    locked = drive.profile("condor-slot5.000", "a", "held", "z")
    holder = wine.spawn("scanner.exe", hold=rf"{USERS}\condor-slot5.000\held")
    (carol / "shared.dll").chmod(0o444)
    os.link(carol / "shared.dll", drive.profile("condor-slot5.001") / "shared.dll")
    # Wine removes the target of a Unix link, so here only the check of the final path protects carol.
    for number, target in enumerate(("../carol/Empty", f"../carol/{DOCUMENT}"), 2):
        (drive.profile(f"condor-slot5.00{number}") / "link").symlink_to(target)
    (drive.users / "condor-slot6").symlink_to("carol/Empty")
    age(drive.users)
    candidates = [drive.users / name for name in drive.profiles() - {"root"}]  # PowerShell writes to its own
    everything, untouched = drive.picture(*candidates), drive.picture(carol, locked)

    (checked,) = tasks(wine, {**profiles(), "check_mode": True})
    assert (checked["summary"]["would_clear"], drive.picture(*candidates)) == (8, everything)
    (result,) = tasks(wine, profiles())

    found = {one["subject"].rpartition("\\")[2]: one for one in result["findings"]}
    cleared = {name: one["reason"] for name, one in found.items() if one["outcome"] == "cleared"}
    assert cleared == {
        "condor-slot2": "idle_profile",
        "condor-slot3": "key_without_folder",
        "TEMP": "backup_key",
        "condor-slot5": "folder_without_key",
    }
    assert found["condor-slot2"]["outcome_detail"] == "DeleteProfile gave Win32 error 145."
    errors = {name: one["details"]["win32_error"] for name, one in found.items() if one["outcome"] == "failed"}
    assert errors == {"condor-slot5.000": 32, "condor-slot5.001": 5, "condor-slot5.002": 161, "condor-slot5.003": 161}
    assert (result["failed"], found["condor-slot6"]["reason"]) == (True, "is_link")
    assert (drive.profiles() & set(cleared), wine.profile_keys() & set(keys)) == (set(), set())
    assert (drive.picture(carol, locked), holder in wine.pids()) == (untouched, True)


def test_lost_processes_end_beside_a_running_job(wine):
    lost, busy, person = wine.account("condor-slot8"), wine.account("condor-slot9"), wine.account("erin", "A person")
    orphans = wine.spawn("bash.exe", "run.sh", sid=lost, child="sleep.exe", child_sid=lost)
    spared = {wine.spawn("bash.exe", sid=person), wine.spawn("sleep.exe", sid=busy)}
    spared |= set(wine.spawn("other-starter.exe", child="job.exe", child_sid=busy))
    ending = {"poolkeeper.htcondor.win_condor_orphan_procs": {"confirm_delay": "0", "min_age": "0"}}

    (result,) = tasks(wine, ending)

    ended, kept = result["findings"]
    assert (ended["outcome"], set(ended["details"]["pids"]), kept["reason"]) == (
        "cleared",
        set(orphans),
        "started_by_other",
    )
    assert ended["details"]["command"].endswith('bash.exe" run.sh')
    assert wine.pids() & {*spared, *orphans} == spared
    wine.forget_owners()


def test_the_oldest_ansible_core_runs_the_modules(wine):
    folder = wine.drive.profile("condor-run-12")
    rule = {"path": rf"{USERS}\condor-slot*", "until": "2999-01-31"}
    (result,) = tasks(wine, profiles(exclude=[rule]), environment=OLDEST_CORE)
    assert (result["summary"]["cleared"], result["summary"]["failed"], folder.exists()) == (1, 0, False)


def test_the_self_check_tells_what_wine_lacks_and_leaves_nothing(wine):
    wine.drive.folder(r"C:\scratch", "mine.txt")
    before = wine.drive.profiles(), wine.profile_keys(), wine.drive.path(r"C:\rig\accounts").read_text()
    variables = {"condor_self_check_dir": r"C:\scratch", "condor_self_check_make_account": "true"}
    played = controller.play(wine.pool, "windows_self_check", status=2, **variables)
    shown = json.JSONDecoder().raw_decode(played.output.partition(f"ok: [{wine.name}] => ")[2])[0]["msg"]
    by_result = {}
    for check in shown["checks"]:
        by_result.setdefault(check["result"], set()).add(check["name"])
    assert by_result["failed"] == {"acls", "lock_holders", "second_account"}
    assert by_result["not_run"] == {"junctions", "symbolic_links", "starter_accounts"}
    assert by_result["passed"] >= {"odd_names", "locks", "hard_links", "clashing_names", "delete_profile", "left_hive"}
    assert (wine.drive.profiles(), wine.profile_keys(), wine.drive.path(r"C:\rig\accounts").read_text()) == before
    assert os.listdir(wine.drive.path(r"C:\scratch")) == ["mine.txt"]
