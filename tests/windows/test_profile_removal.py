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

    host.before("delete", refusing(5, r"C:\users\condor-slot1\b"))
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


@pytest.fixture
def loaded(host, slot):
    """As a killed starter leaves it."""
    host.hives = [slot, f"{slot}_Classes"]
    host.files.locks[host.drive.users / "condor-slot1/NTUSER.DAT"] = slot
    return slot


def test_a_hive_that_a_killed_starter_left_goes_and_a_persons_stays(host, carol, loaded):
    (person,) = set(host.keys) - {loaded}
    host.hives.append(person)
    assert rulings(host.clean_profiles(check=True)) == {"condor-slot1": "hive_left_loaded would_clear"}
    assert len(host.hives) == 3
    assert rulings(host.clean_profiles()) == {"condor-slot1": "hive_left_loaded cleared"}
    assert (host.hives, set(host.keys), host.drive.profiles()) == ([person], {person}, {"carol"})


@pytest.mark.parametrize(
    ("doubt", "reason"),
    [
        ("own starter", None),
        ("other starter", "starter_running"),
        ("other starter, no folder", "starter_running"),
        ("process", "in_use"),
        ("hidden process", "no_answer"),
        ("just loaded", "too_young"),
    ],
)
def test_a_hive_that_may_be_in_use_stays_loaded(host, loaded, doubt, reason):
    if "starter" in doubt:
        host.starter("slot1" if doubt == "own starter" else "slot2")
    if "process" in doubt:
        host.process("job.exe", loaded if doubt == "process" else None)
    if "no folder" in doubt:
        shutil.rmtree(host.drive.users / "condor-slot1")
    if doubt == "just loaded":
        host.key(loaded, "condor-slot1", seconds_old=60)
    assert (rulings(host.clean_profiles()).get("condor-slot1"), len(host.hives)) == (reason, 2)


@pytest.mark.parametrize("arrival", ["starter", "process"])
def test_a_job_that_arrives_during_the_last_look_keeps_its_hive(host, loaded, arrival):
    def arrive():
        return host.starter("slot1") if arrival == "starter" else host.process("job.exe", loaded)

    host.between_looks_and_acting(lambda: host.before("open", arrive, lambda path, purpose: path.endswith("Local")))
    assert (rulings(host.clean_profiles()), len(host.hives)) == ({"condor-slot1": "changed"}, 2)


def test_a_folder_that_is_replaced_during_the_last_look_keeps_its_hive(host, loaded):
    def swap():
        (host.drive.users / "condor-slot1").rename(host.drive.root / "elsewhere")
        host.profile("condor-slot1", "NTUSER.DAT", "AppData/Local/cache")

    host.between_looks_and_acting(lambda: host.before("open", swap, lambda path, purpose: path.endswith("Local")))
    assert (rulings(host.clean_profiles()), len(host.hives)) == ({"condor-slot1": "changed"}, 2)


def test_a_profile_that_stays_after_its_hive_was_unloaded_is_not_journalled_as_untouched(host, loaded):
    host.before("open", lambda: host.starter("slot1"), lambda path, purpose: not host.hives)
    assert rulings(host.clean_profiles()) == {"condor-slot1": "hive_left_loaded failed"}
    assert (host.journal()[-1]["details"]["hive_unloaded"], set(host.keys)) == (True, {loaded})


@pytest.mark.parametrize("code", [0, 5])
def test_a_hive_that_windows_does_not_unload_keeps_its_profile_whole(host, loaded, code):
    host.unload_hive = lambda name: code
    before = host.drive.picture(host.drive.users)
    assert host.clean_profiles()["findings"][0]["outcome_reason"] == "hive_remains"
    assert (host.drive.picture(host.drive.users), set(host.keys)) == (before, {loaded})


@pytest.mark.parametrize("tag", [0x9000001A, 0x9000601A])
def test_a_cloud_placeholder_goes_with_what_is_in_it(host, carol, tag):
    folder = host.profile("condor-slot1.000", f"OneDrive/{DOCUMENT}")
    (folder / "OneDrive/link").symlink_to(carol)
    age(folder)
    host.files.tags = {folder / name: tag for name in ("OneDrive", "OneDrive/Documents", f"OneDrive/{DOCUMENT}")}
    assert (host.clean_profiles()["summary"]["cleared"], folder.exists()) == (1, False)


@pytest.mark.parametrize("tag", [0xA0000003, 0x8000000A, 0x9000001C, 0])  # a mount point, DFS, ProjFS, unreadable
def test_no_other_reparse_point_is_entered(host, tag):
    folder = host.profile("condor-slot1.000", f"Mounted/{DOCUMENT}")
    host.files.tags[folder / "Mounted"] = tag
    host.clean_profiles()
    assert (folder / "Mounted" / DOCUMENT).exists()


@pytest.mark.parametrize("held", [".", "AppData"])
def test_the_holder_of_a_locked_folder_is_named_by_a_file_in_it(host, held):
    folder, scanner = host.profile("condor-slot1.000", "AppData/Local/index"), host.process("scanner.exe")
    host.files.locks = {folder / held: scanner, folder / "AppData/Local/index": scanner}
    (finding,) = host.clean_profiles()["findings"]
    assert not finding["details"]["left"].endswith("index")
    assert finding["details"]["holders"] == [f"scanner.exe (pid {scanner})"]
