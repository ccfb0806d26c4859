"""How win_condor_profile removes: links, locks, and a host that changes under it. Under PowerShell for Linux."""

import shutil

import pytest

from winrig.drive import age
from winrig.played import refusing, rulings

DOCUMENT = "Documents/thesis.docx"


@pytest.fixture
def carol(host):
    """A person's profile, which must be as it was when the test ends."""
    folder = host.profile("carol", DOCUMENT, "Empty/")
    host.key(host.account("carol", ""), "carol")
    before = host.drive.picture(folder)
    yield folder
    assert host.drive.picture(folder) == before


@pytest.fixture
def slot(host):
    sid = host.account("condor-slot1")
    host.profile("condor-slot1", "NTUSER.DAT", "AppData/Local/cache")
    host.key(sid, "condor-slot1")
    return sid


def test_links_are_removed_and_never_entered(host, carol):
    folder = host.profile("condor-slot1.000", "AppData/Local/")
    targets = {"folder": carol, "file": carol / DOCUMENT, "empty": carol / "Empty", "loop": folder, "none": "missing"}
    for name, target in targets.items():
        (folder / "AppData/Local" / name).symlink_to(target)
    age(folder)
    (finding,) = host.clean_profiles()["findings"]
    assert (finding["outcome"], finding["cost"]["disk_bytes"], folder.exists()) == ("cleared", 0, False)


def test_a_candidate_that_is_a_link_is_refused(host, carol):
    host.keys.clear()
    for name in ("condor-slot1", "condor-slot2"):
        (host.drive.users / name).symlink_to(carol)
    host.key(host.account("condor-slot2"), "condor-slot2")
    assert rulings(host.clean_profiles(min_age="0")) == {"condor-slot1": "is_link", "condor-slot2": "is_link"}


def test_a_root_that_is_a_link_is_followed_once(host):
    real = host.drive.folder(r"C:\data\profiles", "condor-slot1.000/AppData/", "condor-slot2/AppData/")
    host.drive.users.rmdir()
    host.drive.users.symlink_to(real)
    host.key(host.account("carol", ""), "condor-slot2")
    expected = {"condor-slot1.000": "folder_without_key cleared", "condor-slot2": "other_account"}
    assert rulings(host.clean_profiles()) == expected


@pytest.mark.parametrize("moment", ["RemoveFolder", "RemoveFile"])
def test_a_folder_that_becomes_a_link_during_the_removal_is_not_entered(host, carol, moment):
    folder = host.profile("condor-slot1.000", DOCUMENT, "z")

    def swap():
        shutil.rmtree(folder / "Documents")
        (folder / "Documents").symlink_to(carol / "Documents")

    def is_due(path, purpose):
        return purpose == moment and "Documents" in path and not (folder / "z").exists()

    host.before("open", swap, is_due)
    assert host.clean_profiles()["summary"]["cleared"] == 1
    assert not host._hooks


def test_a_person_renamed_into_the_place_of_a_leak_stays(host):
    folder, other = host.profile("condor-slot1.000"), host.profile("dave", DOCUMENT)

    def swap():
        folder.rename(folder.with_name("elsewhere"))
        other.rename(folder)

    host.before("open", swap, lambda path, purpose: purpose == "RemoveFolder")
    assert rulings(host.clean_profiles()) == {"condor-slot1.000": "changed"}
    assert (folder / DOCUMENT).exists()


def test_windows_is_not_asked_to_delete_a_folder_that_took_a_registered_ones_place(host, slot):
    folder, other = host.drive.users / "condor-slot1", host.profile("dave", DOCUMENT)

    def swap():
        folder.rename(folder.with_name("elsewhere"))
        other.rename(folder)

    host.before("open", swap, lambda path, purpose: purpose == "RemoveFolder")
    assert (rulings(host.clean_profiles()), set(host.keys)) == ({"condor-slot1": "changed"}, {slot})


def test_windows_is_not_asked_to_delete_a_temp_folder_that_may_go_only_while_empty(host):
    slot = host.account("condor-slot1")
    host.key(slot, "TEMP")
    host.profile("TEMP", "Desktop/", acl=[host.account("carol", "")])
    assert rulings(host.clean_profiles()) == {"TEMP": "idle_profile cleared"}
    assert ("delete_profile", slot) not in host.calls


def test_a_key_that_appears_at_the_last_moment_saves_the_folder(host):
    folder = host.profile("condor-slot1.000", DOCUMENT)
    carol = host.account("carol", "")
    host.before("open", lambda: host.key(carol, folder.name), lambda path, purpose: path.endswith("docx"))
    assert rulings(host.clean_profiles()) == {"condor-slot1.000": "changed"}
    assert (folder / DOCUMENT).exists()


def test_a_folder_that_is_written_to_after_the_looks_stays(host):
    folder = host.profile("condor-slot1.000", DOCUMENT)
    host.between_looks_and_acting((folder / DOCUMENT).touch)
    assert rulings(host.clean_profiles()) == {"condor-slot1.000": "changed"}


def test_a_file_that_lands_in_an_empty_temp_folder_survives(host):
    folder = host.profile("TEMP", "Desktop/", "Videos/")
    host.before("delete", (folder / "Desktop/notes.txt").touch)
    host.clean_profiles()
    assert (folder / "Desktop/notes.txt").exists()


@pytest.mark.parametrize("arrival", ["starter", "hive", "process", "key"])
def test_a_job_that_arrives_while_the_profile_is_being_walked_keeps_it(host, slot, arrival):
    arrive = {
        "starter": lambda: host.starter("slot1"),
        "hive": lambda: host.hives.append(slot),
        "process": lambda: host.process("job.exe", slot),
        "key": lambda: host.key(slot, "condor-slot1.000"),
    }
    host.before("open", arrive[arrival], lambda path, purpose: path.endswith("cache"))
    assert rulings(host.clean_profiles()) == {"condor-slot1": "changed"}
    assert (set(host.keys), host.drive.profiles()) == ({slot}, {"condor-slot1"})


def test_error_145_is_finished_by_hand(host, slot):
    (finding,) = host.clean_profiles()["findings"]
    assert (finding["outcome"], finding["outcome_detail"]) == ("cleared", "DeleteProfile gave Win32 error 145.")
    assert (host.keys, host.drive.profiles()) == ({}, set())


@pytest.mark.parametrize("code", [0, 32])
def test_a_key_that_stays_keeps_its_folder_whatever_the_call_returned(host, slot, code):
    host.delete_profile = lambda sid: code
    result = host.clean_profiles()
    assert (result["failed"], result["findings"][0]["outcome_reason"]) == (True, "key_remains")
    assert (host.drive.users / "condor-slot1/NTUSER.DAT").exists()


def test_the_profile_that_a_new_job_gets_under_the_same_name_stays(host, slot):
    folder = host.drive.users / "condor-slot1"

    def delete_and_give_anew(sid):
        folder.rename(host.drive.root / "deleted")
        host.keys.clear()
        host.profile("condor-slot1", "NTUSER.DAT", seconds_old=0)  # Windows makes the folder before the key
        return 0

    host.delete_profile = delete_and_give_anew
    assert rulings(host.clean_profiles()) == {"condor-slot1": "idle_profile cleared"}
    assert (folder / "NTUSER.DAT").exists()


def test_a_locked_folder_is_left_whole_and_stops_no_other(host, slot):
    host.profile("condor-slot1.001")
    locked = [host.profile("condor-slot1.000", "a", "b", "c"), host.drive.users / "condor-slot1"]
    scanner = host.process("scanner.exe")
    host.files.locks = {locked[0] / "b": scanner, locked[1] / "AppData/Local/cache": scanner}
    before = host.drive.picture(*locked)
    result = host.clean_profiles()
    assert (result["failed"], result["changed"], result["summary"]["failed"]) == (True, True, 2)
    assert (host.drive.picture(*locked), set(host.keys)) == (before, {slot})
    (failed,) = (one for one in result["findings"] if one["subject"].endswith(".000"))
    assert failed["outcome_reason"] == "locked"
    assert failed["details"] == {
        "win32_error": 32,
        "left": r"C:\users\condor-slot1.000\b",
        "holders": [f"scanner.exe (pid {scanner})"],
        "files": 3,
    }
    assert scanner in host.processes


def test_a_lock_that_passes_is_waited_for(host):
    folder = host.profile("condor-slot1.000", "a")
    host.files.locks[folder / "a"] = host.services
    host.before("holders", host.files.locks.clear)
    assert rulings(host.clean_profiles()) == {"condor-slot1.000": "folder_without_key cleared"}


@pytest.mark.parametrize("is_registered", [False, True])
def test_a_removal_that_fails_halfway_is_finished_by_the_next_attempt(host, is_registered):
    folder = host.profile("condor-slot1", "a", "b", "c")
    if is_registered:
        host.key(host.account("condor-slot1"), "condor-slot1")
    host.before("delete", refusing(5), lambda handle: host.files.handles[handle].endswith("b"))
    assert (host.clean_profiles()["summary"]["cleared"], folder.exists()) == (1, False)


def test_a_retry_spares_the_folder_that_has_taken_the_name_meanwhile(host):
    folder = host.profile("condor-slot1", "a", "b")

    def replace():
        folder.rename(host.drive.root / "deleted")
        host.profile("condor-slot1", "NTUSER.DAT", seconds_old=0)  # Windows makes the folder before the key

    host.before("delete", refusing(5))
    host.before("holders", replace)
    assert rulings(host.clean_profiles(min_age="0")) == {"condor-slot1": "changed"}
    assert (folder / "NTUSER.DAT").exists()


def test_a_delete_that_only_claims_success_is_found_out(host):
    host.profile("condor-slot1.000")
    host.delete = lambda handle: None
    (finding,) = host.clean_profiles()["findings"]
    assert (finding["outcome"], finding["details"]["win32_error"]) == ("failed", 145)


def test_a_deep_tree_is_removed(host):
    folder = host.profile("condor-slot1.000", "d/" * 40 + "file")
    assert (host.clean_profiles()["summary"]["cleared"], folder.exists()) == (1, False)
