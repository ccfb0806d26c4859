"""The options, budgets, journal and marker that Windows shares with Linux. Under PowerShell for Linux."""

import fcntl
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from policy_cases import (
    assert_as_expected,
    each_refused_rule,
    each_refused_selection,
    each_refused_value,
    each_run,
    each_value,
    filled_in,
    read_in_python,
    run_in_python,
)

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import results, values
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.journal import Journal
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.policy import Budget
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from unit.leaks import finding
from winrig.played import rulings

NAMES = ["condor-slot1.000", "condor-slot1.001", "condor-slot2"]


@pytest.fixture
def leaks(host):
    return [host.profile(name, "NTUSER.DAT") for name in NAMES]


def outcomes(result):
    return [(one["outcome"], one["outcome_reason"]) for one in result["findings"]]


def run_in_c_sharp(host, case):
    options, leaks, live_jobs = filled_in(case, "C:", "\\")
    result = host.module("policy_cases", {**options, "leaks": leaks, "live_jobs": live_jobs})
    return {**result, "findings": result.get("judged")}


@each_value
def test_value_is_read_as_meant(host, reader, typed, meant):
    assert host.module("policy_cases", {"reader": reader, "typed": typed})["meant"] == meant


@each_refused_value
def test_bad_value_is_refused_in_the_words_of_linux(host, reader, typed):
    with pytest.raises(BadOptionError) as on_linux:
        read_in_python(reader, typed)
    result = host.module("policy_cases", {"reader": reader, "typed": typed})
    words = "convert to bool" if reader == "flag" else str(on_linux.value).partition("; got")[0]  # Ansible reads flags
    assert result["failed"]
    assert words in result["msg"]


@each_run
def test_policy(host, case):
    result = run_in_c_sharp(host, case)
    assert_as_expected(result, {**case, **case.get("windows", {})})
    if "windows" not in case:
        on_linux = json.dumps(run_in_python(case)["findings"]).replace("/srv", "C:")
        assert result["findings"] == json.loads(on_linux)


@each_refused_rule
def test_rule_that_would_protect_nothing_is_refused(host, rule):
    result = run_in_c_sharp(host, {"options": {"exclude": [rule]}, "leaks": []})
    assert result["failed"]
    assert "exclude" in result["msg"]


@each_refused_selection
def test_doubtful_selection_is_refused(host, selection):
    result = run_in_c_sharp(host, {"options": selection, "leaks": []})
    assert result["failed"]
    assert f"{next(iter(selection))} accepts" in result["msg"]


@pytest.mark.parametrize("name", ["only_owners", "only_jobs"])
def test_null_selection_is_refused(host, leaks, name):
    result = host.clean_profiles(**{name: None})
    assert (result["failed"], f"{name} accepts" in result["msg"], result["changed"]) == (True, True, False)


def test_a_module_says_how_long_a_young_leak_must_wait(host):
    host.profile("condor-slot1", seconds_old=600)
    (young,) = host.clean_profiles(min_age="1d")["findings"]
    assert young["details"]["qualifies_in_seconds"] == 86400 - young["age_seconds"]
    assert "files" in young["details"]


def test_a_module_that_could_check_nothing_warns(host, leaks):
    assert "warnings" not in host.clean_profiles(check=True)
    host.is_administrator = False
    (warning,) = host.clean_profiles()["warnings"]
    assert warning.startswith("Nothing could be checked for win_profile. Not checked: only an administrator")


def test_check_mode_says_what_a_run_then_clears_and_touches_nothing(host, leaks):
    before = host.drive.picture(host.drive.root)
    checked = host.clean_profiles(check=True)
    assert (checked["changed"], host.drive.picture(host.drive.root)) == (True, before)
    done = host.clean_profiles()
    assert [one["id"] for one in checked["findings"]] == [one["id"] for one in done["findings"]]
    assert checked["diff"] == done["diff"]
    assert done["diff"]["before"].startswith(
        "win_profile C:\\users\\condor-slot1.000 (condor-slot1, folder_without_key)\n"
    )
    assert not host.clean_profiles()["changed"]


def test_results_and_journal_have_the_keys_of_linux(host, leaks, tmp_path):
    on_linux = results.result_of(Look([finding("0" * 16)]), "host", 1)
    Journal(str(tmp_path / "journal")).write("intent", on_linux["findings"])
    result = host.clean_profiles()
    assert list(result["findings"][0]) == list(on_linux["findings"][0])
    assert list(result["summary"]) == list(on_linux["summary"])
    assert list(host.journal()[0]) == list(json.loads((tmp_path / "journal").read_text()))
    assert [(one["event"], one["outcome"]) for one in host.journal()] == [("intent", "none")] * 3 + [
        ("outcome", "cleared")
    ] * 3


def test_only_one_slots_profile_goes_and_is_journalled_under_the_given_run(host):
    for name in "condor-slot1", "condor-slot2":
        host.profile(name)
    run = {"id": "7f", "operator": "carol@ctl", "awx_job": "7", "plan": None}
    assert not host.clean_profiles(only_jobs="12.0")["changed"]
    result = host.clean_profiles(only_slots=["slot2"], run=run)
    assert {one["owner"]: one["outcome"] for one in result["findings"]} == {
        "condor-slot1": "held_back",
        "condor-slot2": "cleared",
    }
    assert {(one["run"], one["operator"], one["awx_job"], one["plan"]) for one in host.journal()} == {(*run.values(),)}
    assert result["run_id"] == "7f"
    assert [one["owner"] for one in host.clean_profiles(check=True)["findings"]] == ["condor-slot1"]


def test_the_list_is_capped_but_totals_and_clearing_are_not(host, leaks):
    host.profile("TEMP", "notes.txt")
    result = host.clean_profiles(max_findings=2)
    assert [one["verdict"] for one in result["findings"]] == ["leak", "kept"]
    assert (result["summary"]["cleared"], result["summary"]["findings_omitted"]) == (3, 2)
    assert result["diff"]["before"].endswith("\nand 1 more\n")


def test_a_budget_trips_only_when_count_and_share_are_passed(host, leaks):
    host.starter("slot9")
    tripped = host.clean_profiles(budget_count=2, budget_percent=74)
    assert outcomes(tripped) == [("held_back", "budget")] * 3
    assert tripped["findings"][0]["outcome_detail"] == Budget(2, 74).excess(3, 1, "this host")
    for lifted in ({"budget_count": 3}, {"budget_percent": 75}, {"ignore_budgets": "true"}):
        assert host.clean_profiles(check=True, **{"budget_count": 2, "budget_percent": 74, **lifted})["changed"]


def test_only_clears_what_it_lists_and_an_empty_list_nothing(host, leaks):
    assert not host.clean_profiles(only=[])["changed"]
    assert not host.clean_profiles(only="")["changed"]
    chosen = host.clean_profiles(check=True)["findings"][1]["id"]
    assert outcomes(host.clean_profiles(only=[chosen]))[0] == ("held_back", "not_listed")
    assert [folder.exists() for folder in leaks] == [True, False, True]


@pytest.mark.parametrize(
    ("rule", "spared"),
    [
        ({"owner": r"NODE7\Condor-Slot1"}, NAMES[:2]),
        ({"slot": "slot2@node7"}, NAMES[2:]),
        ({"path": "c:/Users/condor-slot1.00[!0]"}, NAMES[1:2]),
        ({"path": "C:\\users\\"}, NAMES),
        ({"path": r"C:\users\condor-slot2\Desktop\*.txt"}, NAMES[2:]),
        ({"path": "*.000", "owner": "condor-slot2"}, []),
        ({"path": "/var/lib/condor"}, []),
        ({"owner": "*", "until": "2020-01-31"}, []),
        ({"owner": "*", "until": "2999/1/31", "reason": "a study"}, NAMES),
    ],
)
def test_exclusions(host, leaks, rule, spared):
    host.clean_profiles(exclude=[rule])
    assert host.drive.profiles() == set(spared)


@pytest.mark.parametrize(
    "options",
    [
        {"min_age": "soon"},
        {"min_age": "7"},
        {"min_age": "-1"},
        {"deadline": "0"},
        {"budget_count": -1},
        {"budget_percent": 101},
        {"max_findings": -1},
        {"bin_dir": "bin"},
        {"exclude": [{"reason": "no pattern"}]},
        {"exclude": [{"path": "condor-slot2"}]},
        {"exclude": [{"onwer": "x"}]},
        {"exclude": [{"owner": "x", "until": "01/02/2027"}]},
    ],
    ids=str,
)
def test_a_bad_option_is_named_and_nothing_is_cleared(host, leaks, options):
    result = host.clean_profiles(**options)
    assert result["failed"]
    assert next(iter(options)) in result["msg"] or "until accepts" in result["msg"]
    assert all(folder.exists() for folder in leaks)


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(st.from_regex(r" ?[0-9]{0,8}[.,]?[0-9]? ?[smhdwyD]? ?", fullmatch=True))
def test_ages_mean_what_they_mean_on_linux(host, text):
    if not host.drive.profiles():
        host.profile("condor-slot1", seconds_old=5.5 * 86400)
    result = host.clean_profiles(check=True, min_age=text)
    try:
        assert result["changed"] == (values.age("min_age", text) < 5.5 * 86400)
        assert "failed" not in result
    except BadOptionError:
        assert result["failed"]


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("no-cleaning", b"", "no reason given"),
        ("no-cleaning.txt", "for a\r\nstudy\r\n".encode("utf-16"), "for a study"),
        ("no-cleaning", b"\xef\xbb\xbfstray \xff\x1b", "stray \ufffd\\x1b"),
    ],
)
def test_the_marker_switches_cleaning_off(host, leaks, name, content, note):
    Path(host.own_folder).mkdir(parents=True)
    Path(host.own_folder, name).write_bytes(content)
    result = host.clean_profiles()
    assert outcomes(result) == [("held_back", "switched_off")] * 3
    assert result["findings"][0]["outcome_detail"].endswith(f"here: {note}")


def test_one_cleaner_runs_at_a_time(host, leaks):
    Path(host.own_folder, "log").mkdir(parents=True)
    with Path(host.own_folder, "log/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert outcomes(host.clean_profiles(timeout="0.1")) == [("held_back", "locked")] * 3


def test_nothing_is_removed_that_cannot_be_journalled(host, leaks):
    Path(host.own_folder, "log/journal.jsonl").mkdir(parents=True)
    assert outcomes(host.clean_profiles()) == [("failed", "interrupted")] * 3
    assert all(folder.exists() for folder in leaks)


def test_a_journal_that_was_cut_in_mid_line_goes_on_in_a_new_one(host, leaks):
    journal = Path(host.own_folder, "log/journal.jsonl")
    journal.parent.mkdir(parents=True)
    journal.write_text('{"format_vers')
    host.clean_profiles()
    assert json.loads(journal.read_text().splitlines()[1])["event"] == "intent"


def test_names_stay_text(host):
    host.profile('condor-slot1.{{7*7}}"$(x)\x1b')
    assert list(rulings(host.clean_profiles()).values()) == ["folder_without_key cleared"]
    assert host.journal()[0]["subject"] == r'C:\users\condor-slot1.{{7*7}}"$(x)\x1b'
