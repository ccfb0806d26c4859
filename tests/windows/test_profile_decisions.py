"""Which profiles win_condor_profile takes, and which it must leave. Under PowerShell for Linux."""

import os
import time

import pytest

from winrig.drive import MACHINE_SID, OWN_SID, USERS
from winrig.played import refusing, rulings

DOMAIN_USER = "S-1-5-21-7-8-9-1105"
DELETED = f"{MACHINE_SID}-7777"
DOCUMENT = "Desktop/thesis.docx"


def test_every_naming_of_htcondor_goes_and_look_alikes_stay(host):
    leaked = """condor-slot1 condor-slot1_1 condor-slot12_34 condor-slot1000_ CONDOR-SLOT2 condor-slot1.000
        condor-slot1_1.NODE7 condor-slot1_1.NODE7.999 condor-slot1.OLD-PC.001 condor-slot1.NODE7.000.001
        condor-slot1.B\u00dcRO-3 condor-reuse-slot1 condor-reuse-slot1_2.LAB.004 condor-reuse-vm2 condor-run-4712
        condor-run-4712.NODE7"""
    others = """condor condor-admin condor-admin.NODE7 condor-slot condor-slots condor-slot1x condor-slot1-notes
        mycondor-slot1 condor-slot1_ condor-slot1.a.b condor-slot1.this-is-no-machine-name condor-run- condor-vm1
        condor-slot\u0661 TEMPLATE temperance Public Default"""
    for name in f"{leaked} {others}".split():
        host.profile(name, DOCUMENT)
    result = host.clean_profiles()
    assert rulings(result) == dict.fromkeys(leaked.split(), "folder_without_key cleared")
    assert host.drive.profiles() == set(others.split())
    assert result["summary"]["healthy"] == len(others.split())


@pytest.mark.parametrize(
    ("prefix", "name"), [("vm", "condor-vm1.000"), ("gpu.a", "condor-gpu.a2"), ("workstation", "condor-workstati")]
)
def test_resource_prefix_nominates(host, prefix, name):
    host.profile(name)
    assert rulings(host.clean_profiles()) == {}
    host.config["STARTD_RESOURCE_PREFIX"] = prefix
    assert rulings(host.clean_profiles()) == {name: "folder_without_key cleared"}


def test_without_htcondor_its_accounts_still_tell_their_names(host):
    host.program.unlink()
    host.key(host.account("condor-core3"), "condor-core3")
    host.account("condor-admin", "Looks after the pool")
    for name in ("condor-core3", "condor-core3.000", "condor-slot1", "condor-admin"):
        host.profile(name)
    assert host.clean_profiles()["summary"]["cleared"] == 3
    assert (host.drive.profiles(), host.keys) == ({"condor-admin"}, {})


@pytest.mark.parametrize(
    "spelling",
    [
        r"C:\users\condor-slot1",
        r"c:\USERS\CONDOR-SLOT1\\",
        "C:/users/condor-slot1",
        r"\\?\C:\users\condor-slot1",
        r"C:\users\Public\..\condor-slot1.",
        r"C:\users\condor-slot1\AppData",
        r"C:\users\CONDOR~1",
        r"C:\users\CONDOR~1\missing",
    ],
)
@pytest.mark.parametrize("suffix", ["", ".bak", ".old"])
def test_a_persons_key_protects_a_folder_however_it_is_spelt(host, spelling, suffix):
    folder = host.profile("condor-slot1")
    (host.drive.users / "CONDOR~1").symlink_to(folder)
    host.key(host.account("carol", "") + suffix, spelling)
    assert rulings(host.clean_profiles()) == {"condor-slot1": "other_account"}
    assert folder.exists()


def test_accounts_that_only_look_like_htcondors_keep_their_profiles(host):
    host.is_in_domain = True
    host.accounts[OWN_SID] = {"Name": "condor-slot6", "Comment": "Dynamically created Condor account."}
    owners = [host.account("condor-slot1", "Made by hand"), DOMAIN_USER, "S-1-12-1-5-6-7-8888", f"{MACHINE_SID}-500"]
    for number, sid in enumerate([*owners, "S-1-5-18", OWN_SID], 1):
        host.profile(f"condor-slot{number}")
        host.key(sid, f"condor-slot{number}")
    result = host.clean_profiles()
    assert list(rulings(result).values()) == ["other_account"] * 6
    assert (len(host.keys), len(host.drive.profiles()), result["changed"]) == (6, 6, False)


def test_a_deleted_account_is_known_by_its_folder(host):
    cloned_from = "S-1-5-21-4-5-6-1002"
    for sid, name in ((DELETED, "condor-run-812"), (cloned_from, "condor-slot1"), (f"{MACHINE_SID}-7778", "dave")):
        host.profile(name)
        host.key(sid, name)
    host.key(f"{MACHINE_SID}-7779", "TEMP")
    host.profile("TEMP", DOCUMENT)
    host.key(f"{MACHINE_SID}-7780.bak", "erin")
    host.key(f"{MACHINE_SID}-7780", "condor-slot9")
    cleared = dict.fromkeys(["condor-run-812", "condor-slot1"], "idle_profile cleared")
    assert rulings(host.clean_profiles()) == {**cleared, "TEMP": "other_account"}
    assert (host.drive.profiles(), len(host.keys)) == ({"dave", "TEMP"}, 4)


def test_an_acl_spares_a_persons_folder_but_not_one_that_an_administrator_looked_into(host):
    slot, carol = host.account("condor-slot1"), host.account("carol", "")
    host.profile("condor-slot1.000", DOCUMENT, acl=[carol])
    host.profile("condor-slot1.001", acl=[slot, carol])
    host.profile("condor-run-4", acl=[DELETED, carol])
    host.profile("condor-slot1.bak", acl=[slot])
    host.profile("condor-slot1.Old", acl=[slot])
    assert rulings(host.clean_profiles()) == {
        "condor-slot1.000": "other_account",
        **dict.fromkeys(["condor-slot1.001", "condor-run-4"], "folder_without_key cleared"),
        **dict.fromkeys(["condor-slot1.bak", "condor-slot1.Old"], "renamed_by_hand"),
    }


def test_temp_folders_go_only_with_proof(host):
    slot, carol = host.account("condor-slot1"), host.account("carol", "")
    host.profile("TEMP.NODE7", DOCUMENT, acl=[slot])
    host.profile("TEMP.NODE7.000", "AppData/Local/")
    host.profile("TEMP.NODE7.001", DOCUMENT)
    host.profile("TEMP.NODE7.002", DOCUMENT, acl=[slot, carol])
    host.profile("TEMP.NODE7.003", DOCUMENT, acl=[slot, DOMAIN_USER])
    host.profile("TEMP.NODE7.004", DOCUMENT, acl=[slot, OWN_SID])
    host.profile("TEMP.NODE7.005", DOCUMENT, acl=[DELETED])
    host.files.owners[host.profile("TEMP.NODE7.006", DOCUMENT, acl=[slot])] = carol
    host.files.owners[host.profile("TEMP.NODE7.007", DOCUMENT)] = slot
    host.profile("temp", "scratch/")
    host.profile("TEMP.NODE7.008", "AppData/")
    host.key(carol, "TEMP.NODE7.008")
    assert rulings(host.clean_profiles()) == {
        "TEMP.NODE7": "temp_of_slot cleared",
        "TEMP.NODE7.000": "empty_temp cleared",
        **{f"TEMP.NODE7.00{number}": "unproved_temp" for number in range(1, 8)},
        "temp": "unproved_temp",
        "TEMP.NODE7.008": "other_account",
    }
    assert len(host.drive.profiles()) == 9


def test_a_slots_stale_key_does_not_condemn_the_temp_folder_that_a_person_got_since(host):
    host.key(host.account("condor-slot1"), "TEMP")
    folder = host.profile("TEMP", DOCUMENT, acl=[host.account("carol", "")])
    assert rulings(host.clean_profiles()) == {"TEMP": "unproved_temp"}
    assert (folder / DOCUMENT).exists()


def test_keys_without_folders_and_backup_keys(host):
    first, second, third, carol = *(host.account(f"condor-slot{n}") for n in (1, 2, 3)), host.account("carol", "")
    host.key(first, "condor-slot1")
    host.key(f"{second}.bak", "condor-slot2")
    host.key(second, "TEMP.NODE7")
    host.profile("condor-slot2", "NTUSER.DAT")
    host.profile("TEMP.NODE7", "NTUSER.DAT")
    host.key(third, None)
    host.key(f"{carol}.bak", "carol")
    assert rulings(host.clean_profiles()) == {
        "condor-slot1": "key_without_folder cleared",
        "TEMP.NODE7": "backup_key cleared",
        third: "key_without_folder cleared",
    }
    assert (set(host.keys), host.drive.profiles()) == ({f"{carol}.bak"}, set())
    assert [call for call in host.calls if call[0] == "delete_profile"] == [("delete_profile", second)]


@pytest.mark.parametrize("path", [r"C:\users\carol", USERS, r"C:\data\condor-slot1", r"D:\users\condor-slot1", "C:\\"])
def test_a_slots_key_that_points_elsewhere_is_left_alone(host, path):
    host.profile("carol", DOCUMENT)
    host.drive.folder(r"C:\data\condor-slot1", DOCUMENT)
    host.key(host.account("condor-slot1"), path)
    result = host.clean_profiles()
    assert list(rulings(result).values()) == ["unexpected_folder"]
    assert (len(host.keys), result["changed"]) == (1, False)


def test_a_folder_that_a_person_shares_with_a_slot_stays(host):
    host.profile("condor-slot1")
    for sid in (host.account("condor-slot1"), host.account("carol", "")):
        host.key(sid, "condor-slot1")
    assert rulings(host.clean_profiles()) == {"condor-slot1": "other_account"}
    assert len(host.keys) == 2


@pytest.mark.parametrize("sign", ["process", "process and hive", "lock"])
def test_a_profile_in_use_stays(host, sign):
    slot = host.account("condor-slot1")
    folder = host.profile("condor-slot1", "NTUSER.DAT")
    host.key(slot, "condor-slot1")
    host.hives = [slot] if "hive" in sign else []
    if "process" in sign:
        host.process("sleep.exe", slot)
    if sign == "lock":
        host.files.locks[folder / "NTUSER.DAT"] = host.services
    assert rulings(host.clean_profiles(check=True)) == {"condor-slot1": "in_use"}


def test_beside_a_running_job_only_what_no_job_can_get_goes(host):
    busy, idle, broken = (host.account(f"condor-slot{n}") for n in (1, 2, 3))
    host.process("job.exe", busy, parent=host.starter("slot1"))
    host.hives = [busy]
    for sid, name in ((busy, "condor-slot1.001"), (idle, "condor-slot2")):
        host.profile(name, "NTUSER.DAT")
        host.key(sid, name)
    host.key(broken, "condor-slot3")
    host.profile("condor-slot1.000")
    assert rulings(host.clean_profiles()) == {
        "condor-slot1.000": "folder_without_key cleared",
        "condor-slot2": "starter_running",
        "condor-slot3": "key_without_folder cleared",
    }
    # A starter that finds its profile open deletes it.
    opened = {call[1] for call in host.calls if call[0] == "open" and call[2] != "Inspect"}
    assert not [path for path in opened if "condor-slot1.001" in path or "condor-slot2" in path]


def test_a_key_stays_while_its_own_starter_prepares_a_job(host):
    host.key(host.account("condor-slot1"), "condor-slot1")
    host.starter("slot1")
    assert rulings(host.clean_profiles()) == {"condor-slot1": "starter_running"}


def test_a_stale_key_goes_without_the_folder_of_the_account_that_has_it_now(host):
    slot = host.account("condor-slot1")
    folder = host.profile("condor-slot1", "AppData/Local/")
    host.key(DELETED, "condor-slot1")
    host.key(slot, "condor-slot1")
    host.hives = [slot]
    host.process("job.exe", slot)
    host.clean_profiles()
    assert (set(host.keys), folder.exists()) == ({slot}, True)
    assert not [call for call in host.calls if call[0] == "delete_profile"]
    assert not [call for call in host.calls[host.calls.index(("delete_key", DELETED)) :] if "RemoveFolder" in call]


def test_a_registered_folder_that_a_person_has_set_aside_stays(host):
    host.profile("condor-slot1.old")
    host.key(host.account("condor-slot1"), "condor-slot1.old")
    assert rulings(host.clean_profiles()) == {"condor-slot1.old": "unexpected_folder"}


def test_an_account_of_htcondors_that_was_renamed_for_a_person_is_the_persons(host):
    host.profile("condor-slot1")
    host.key(host.account("carol"), "condor-slot1")
    assert rulings(host.clean_profiles()) == {"condor-slot1": "other_account"}


@pytest.mark.parametrize("call", ["list_accounts", "list_processes"])
def test_an_empty_list_is_no_answer(host, call):
    folder = host.profile("condor-slot1")
    host.key(host.account("condor-slot1"), "condor-slot1")
    setattr(host, call, list)
    assert (list(rulings(host.clean_profiles()).values()), folder.exists()) == (["no_answer"], True)


def test_a_keyless_folder_with_a_loaded_hive_stays(host):
    folder = host.profile("condor-slot1.000", "NTUSER.DAT")
    host.files.locks[folder / "NTUSER.DAT"] = host.services
    (finding,) = host.clean_profiles()["findings"]
    assert (finding["reason"], finding["details"]["win32_error"]) == ("in_use", 32)
    assert f"held by services.exe (pid {host.services})" in finding["evidence"]


def test_age_is_that_of_the_newest_thing_inside_or_of_the_last_use(host):
    os.utime(host.profile("condor-slot1.000", "a/b/c") / "a/b/c")
    os.utime(host.profile("condor-slot1.001", "future") / "future", (time.time() + 10**8,) * 2)
    host.profile("condor-slot2")
    host.key(host.account("condor-slot2"), "condor-slot2", seconds_old=60)
    host.key(host.account("condor-slot3"), "condor-slot3", seconds_old=60)
    young = dict.fromkeys(["condor-slot1.000", "condor-slot2", "condor-slot3"], "too_young")
    assert rulings(host.clean_profiles()) == {**young, "condor-slot1.001": "folder_without_key cleared"}


@pytest.mark.parametrize("call", ["list_keys", "list_accounts"])
def test_no_answer_means_no_action(host, call):
    folder = host.profile("condor-slot1")
    setattr(host, call, refusing(5))
    assert rulings(host.clean_profiles()) == {"NODE7": "no_answer"}
    assert folder.exists()


@pytest.mark.parametrize("trouble", ["processes", "owner", "configuration"])
def test_a_registered_profile_stays_when_its_use_cannot_be_checked(host, trouble):
    host.profile("condor-slot1")
    host.profile("condor-slot1.000")
    host.key(host.account("condor-slot1"), "condor-slot1")
    if trouble == "processes":
        host.list_processes = refusing(5)
    elif trouble == "owner":
        host.process("hidden.exe", None)
    else:
        host.config = None
    expected = {"condor-slot1": "no_answer", "condor-slot1.000": "folder_without_key cleared"}
    assert rulings(host.clean_profiles()) == expected


def test_it_takes_an_administrator(host):
    host.profile("condor-slot1")
    host.is_administrator = False
    assert rulings(host.clean_profiles()) == {"NODE7": "needs_root"}


def test_a_pile_is_warned_of_until_it_is_cleared(host):
    for number in range(3):
        host.profile(f"condor-slot1.NODE7.00{number}")
        host.profile(f"condor-slot{number + 2}")
    result = host.clean_profiles(check=True, pile_warning=3)
    assert rulings(result)["condor-slot1*"] == "pile_near_limit"
    assert [warning[:43] for warning in result["warnings"]] == [r"3 folders are named C:\users\condor-slot1*."]
    assert "warnings" not in host.clean_profiles(check=True, pile_warning=4)
    assert "warnings" not in host.clean_profiles(pile_warning=3)
