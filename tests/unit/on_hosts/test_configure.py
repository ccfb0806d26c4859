"""The parts of configuring that need no daemon."""

import io
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure import (
    dropin,
    hook_plan,
    knobs,
    linux,
    previews,
    restarts,
    tracking_plan,
    value_checks,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure.dropin import Section
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import (
    BadOptionError,
    NoAnswerError,
    PoolkeeperError,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import knob_values
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import dedication, facts, tracking
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.origins import (
    Knob,
    TracedConfig,
    TracedInstallation,
    parse_dump,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.secrecy import Censor
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.slots import possible_slots

RECORDED = Path(__file__).parents[1] / "recorded" / "config_val"
TWO_STATIC_SLOTS = {"NUM_SLOTS": "2", "SLOT_TYPE_0_PARTITIONABLE": "False"}
SITE_FILE = "/etc/condor/config.d/60-x.conf"


def knob(name, value="", **more):
    return Knob(name, value, value, f"{SITE_FILE}, line 1", **more)


@pytest.mark.parametrize(
    "wanted",
    [
        *({"A": f"1{end}START = False"} for end in ("\n", "\r", "\0", "\x0b", "\x85", "\u2028")),
        *({"A": value} for value in ("1 \\", "1 \\ \n", ["a\nB = 1"], {"b": 1})),
        *({name: 1} for name in ("A\nB", "A = 1", "include command", "use", "A @", "", "É", "startd.local_config_dir")),
        {"A": 1, "a": 2},
        '{"A": 1, "A": 2}',
        "A = 1\nuse ROLE : Execute",
        ["A = 1"],
    ],
)
def test_nothing_but_one_assignment_for_each_knob_gets_through(wanted):
    with pytest.raises(BadOptionError, match="settings"):
        knobs.read("settings", wanted)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.sampled_from("a =#\\\n\r\t@[]$()é\u2028"), max_size=12))
def test_accepted_value_is_one_line_and_is_read_back(value):
    try:
        wanted = knobs.read("settings", {"A": value, "B": "last"})
    except BadOptionError:
        return
    text = dropin.render([Section("settings", wanted)])
    assert len(text.splitlines()) == 5 and "\\\n" not in text
    assert dropin.sections_of(text) == {"settings": wanted}


@pytest.mark.parametrize(
    "wanted",
    [
        {"A": 1, "B": True, "C": ["x", "y"], "D": None},
        '\ufeff{"A": 1, "B": true, "C": "x, y", "D": ""}\r\n',
        "\ufeff# why\r\nA=1\r\n\r\n  B: True \r\nC = x, y\rD =",
    ],
)
def test_settings_in_every_form_are_the_same(wanted):
    assert knobs.read("settings", wanted) == {"A": "1", "B": "True", "C": "x, y", "D": ""}


def test_own_file_is_known_after_an_editor_has_saved_it(tmp_path):
    text = dropin.render([Section("tracking", {"A": "1"}), Section("hooks", {"B": "2"}, "version < 25.4.0")])
    assert "if version < 25.4.0\nB = 2\nendif\n" in text
    path = tmp_path / "ours.conf"
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode() + b"# caf\xe9\r\n")
    assert dropin.sections_of(dropin.read(str(path))) == {"tracking": {"A": "1"}, "hooks": {"B": "2"}}


def test_foreign_newer_and_linked_files_are_refused(tmp_path):
    text = dropin.render([Section("settings", {"A": "1"})])
    (tmp_path / "foreign").write_text("A = 1\n")
    (tmp_path / "newer").write_text(text.replace("format 1", "format 2"))
    (tmp_path / "real").write_text(text)
    (tmp_path / "link").symlink_to("real")
    for name, words in (("foreign", "not written by"), ("newer", "format 2"), ("link", "not written by")):
        with pytest.raises(PoolkeeperError, match=words):
            dropin.read(str(tmp_path / name))


def test_file_is_readable_whatever_the_umask_and_leaves_nothing_behind(tmp_path):
    (tmp_path / ".ours.conf.new").write_text("of a run that was killed")
    mask = os.umask(0o077)
    try:
        dropin.write(str(tmp_path / "ours.conf"), "A = 1\n")
    finally:
        os.umask(mask)
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("ours.conf", 0o644)]


def test_dumps_of_the_files_and_of_a_daemon_are_read_alike():
    files = parse_dump((RECORDED / "files.txt").read_text())
    startd = parse_dump((RECORDED / "startd.txt").read_text(), of_daemon=True)
    assert {name: one[1:3] for name, one in files.knobs.items()} == {
        name: one[1:3] for name, one in startd.knobs.items()
    }
    assert (files.text("m"), files.text("OWN"), files.text("Macros")) == ("a &&\nb", "1", "")
    assert (files.knob("WANT_SUSPEND").file, files.knob("WANT_SUSPEND").line) == (SITE_FILE, 7)
    assert files.knob("KILLING_TIMEOUT").expected == "INT from 0 to 2147483647"
    assert [name for name, one in files.knobs.items() if one.needs_restart] == ["NETWORK_INTERFACE"]


@pytest.mark.parametrize(
    ("name", "expected", "value", "result", "is_fine"),
    [
        ("MAX_STARTD_LOG", "", "10 Mb", "0", True),
        ("MAX_STARTD_LOG", "", "10 Meg", "0", False),
        ("MAX_STARTD_LOG", "", "10 * 1024", "0", False),
        ("MAX_HISTORY_LOG", "", "10 * 1024", "10240", True),
        ("MAX_HISTORY_LOG", "", "10 Mb", None, False),
        ("KILLING_TIMEOUT", "INT from 0 to 2147483647", "-1", "-1", False),
        ("MAX_JOBS_RUNNING", "INT", "3000000000", "3000000000", False),
        ("UPDATE_INTERVAL", "INT", "0", "0", False),
        ("CLAIM_WORKLIFE", "INT", "ifThenElse(Big, 1, 2)", "other", True),
        ("SLOT2_START", "", "a >", None, False),
        ("SUSPEND_VANILLA", "", "a >", None, False),
        ("RunBenchmarks", "", "a >", None, False),
        ("SCHEDD_INTERVAL_TIMESLICE", "", "2", "2", False),
        ("SCHEDD_INTERVAL_TIMESLICE", "", "0.1", "0.1", True),
        ("TRUST_UID_DOMAIN", "", "1", "1", True),
        ("TRUST_UID_DOMAIN", "", "on", "other", False),
    ],
)
def test_rules_for_values(name, expected, value, result, is_fine):
    rule = value_checks.rule_for(knob(name, value, expected=expected))
    assert (value_checks.complaint_about(value, rule, result) is None) == is_fine


def test_slot_knobs_need_a_restart_only_of_a_startd():
    assert restarts.needs_restart(knob("STARTD.NUM_SLOTS_TYPE_2"), "STARTD", "condor_startd")
    assert not restarts.needs_restart(knob("NUM_CPUS"), "SCHEDD", "condor_schedd")
    assert not restarts.needs_restart(knob("SCHEDD_ROUND_ATTR_X", needs_restart=True), "STARTD", "condor_startd")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("run --with s3cr3t-value", "run --with (hidden)"),
        ("<10.0.0.1:9618?sock=a>#1798186361#1#[Crypto=AES;]0f0f0f", "<10.0.0.1:9618?sock=a>(hidden)"),
        ("https://me:pw@example.org/?token=abc&x=1", "https://(hidden)@example.org/?token=(hidden)&x=1"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY----- b", "a (hidden) b"),
        ("/etc/condor/passwords.d/POOL SOMEHOOK \udcff", "/etc/condor/passwords.d/POOL SOMEHOOK \\xff"),
    ],
)
def test_secrets_are_hidden_wherever_they_turn_up(text, shown):
    site = {"DB_PASSWORD": '"s3cr3t-value"', "SEC_PASSWORD_FILE": "/etc/condor/passwords.d/POOL", "KEYWORD": "SOMEHOOK"}
    assert Censor([TracedConfig(knob(*pair) for pair in site.items())]).text(text) == shown


def test_subsets():
    read = facts.OPTIONS["gather_subset"].read
    assert read("it", "min") == read("it", ["!all"]) == []
    assert read("it", "!all, Load") == ["load"]
    assert read("it", "!slots") == [name for name in facts.SUBSETS if name != "slots"]
    with pytest.raises(BadOptionError, match="any of all, min"):
        read("it", "slot")


def hook_site(tmp_path, version="24.0.1", mode=0o755, **more):
    hook = tmp_path / "it's a $hook"
    hook.write_text('#!/bin/sh\necho "$@"; cat; exit 3\n')
    hook.chmod(mode)
    return Config({"CONDOR_VERSION": version, "A_HOOK_JOB_EXIT": str(hook), "KILLING_TIMEOUT": "30", **more})


def test_wrapper_passes_on_the_ad_the_arguments_and_the_status(tmp_path):
    site = hook_site(tmp_path)
    (text,) = hook_plan.plan(site, site, None, True).wrappers.values()
    ad = b'Cmd = "%s \\n $(x) `y` \xff"\n' * 20000 + b"\n\n"
    done = subprocess.run(["/bin/sh", "-c", text, "wrapper", "evict"], input=ad, capture_output=True, check=False)
    assert (done.stdout, done.returncode) == (b"evict\n" + ad, 3)


def test_wrapper_does_not_hide_a_hook_that_htcondor_refuses(tmp_path):
    site = hook_site(tmp_path, mode=0o777)
    with pytest.raises(PoolkeeperError, match="world-writable"):
        hook_plan.plan(site, site, None, True)


@pytest.mark.parametrize(
    ("version", "killing", "wanted"),
    [
        ("25.3.1", "30", {"A_HOOK_JOB_EXIT_TIMEOUT": "60", "KILLING_TIMEOUT": "60"}),
        ("25.3.1", "900", {"A_HOOK_JOB_EXIT_TIMEOUT": "60"}),
        ("25.4.0", "30", {}),
    ],
)
def test_time_limits_go_together(tmp_path, version, killing, wanted):
    site = hook_site(tmp_path, version, KILLING_TIMEOUT=killing)
    assert hook_plan.plan(site, site, 60, False).sections[0].knobs == wanted


def choose(method, site, earlier=None, **params):
    params = {"tracking": method, "account_prefix": "pk-test-", "allow_account_change": True, **params}
    return tracking_plan.Planner(params, Config({**TWO_STATIC_SLOTS, **site}), earlier or {}, None).choose()


def test_auto_without_namespaces_takes_existing_accounts_or_says_what_is_left(monkeypatch):
    monkeypatch.setattr(tracking, "namespace_obstacle", lambda pid: "the startd lacks CAP_SYS_ADMIN")
    site = {"SLOT1_USER": "daemon", "SLOT2_USER": "bin", "STARTER_ALLOW_RUNAS_OWNER": "False"}
    assert choose("auto", site).knobs["DEDICATED_EXECUTE_ACCOUNT_REGEXP"] == "(daemon|bin)"
    for change in ({"SLOT2_USER": "daemon"}, {"SLOT2_USER": "nobody"}, {"STARTER_ALLOW_RUNAS_OWNER": "True"}):
        with pytest.raises(PoolkeeperError, match=r"lacks CAP_SYS_ADMIN.*gid"):
            choose("auto", {**site, **change})


def test_auto_never_sends_jobs_back_to_their_owners_accounts():
    earlier = choose("dedicated_accounts", {})
    assert earlier.new_accounts == ("pk-test-slot1", "pk-test-slot2")
    assert choose("auto", {}, earlier.knobs).knobs == earlier.knobs


def test_accounts_are_not_changed_under_a_hook_that_they_could_not_run(tmp_path):
    site = {"A_HOOK_JOB_EXIT": hook_site(tmp_path, mode=0o750).text("A_HOOK_JOB_EXIT")}
    with pytest.raises(PoolkeeperError, match="would hang in the exit hook"):
        choose("dedicated_accounts", site)


def test_somebody_elses_account_is_never_taken_for_a_slot():
    with pytest.raises(PoolkeeperError, match="was not made for a slot"):
        tracking_plan.slot_accounts.is_missing("daemon")


def test_too_few_tracking_gids_are_refused():
    with pytest.raises(PoolkeeperError, match="fewer than the 2 jobs"):
        choose("gid", {}, tracking_gids="90000-90000")


@pytest.mark.parametrize(
    ("site", "slots"),
    [
        ({"CONDOR_VERSION": "23.9.6"}, ["slot1_1", "slot1_2"]),
        ({"CONDOR_VERSION": "23.9.6", "SLOT_TYPE_0_PARTITIONABLE": "false"}, ["slot1", "slot2"]),
        ({"CONDOR_VERSION": "10.0.9"}, ["slot1", "slot2"]),
    ],
)
def test_slots_of_a_node_that_defines_none(site, slots):
    assert possible_slots(Config({"NUM_CPUS": "2", **site})) == slots


@pytest.mark.parametrize(
    ("site", "slots"),
    [
        ({"NUM_CPUS": "(2 * 2 - 3 + 2)"}, ["slot1_1", "slot1_2", "slot1_3"]),
        ({"STARTD_RESOURCE_PREFIX": "vm"}, ["vm1_1", "vm1_2"]),
        ({"NUM_SLOTS_TYPE_1": "2 - 1", "NUM_SLOTS_TYPE_2": "1", "SLOT_TYPE_2_NAME_PREFIX": "gpu"}, ["slot1", "gpu2"]),
    ],
)
def test_slots_by_sums_and_with_names_of_the_sites_own(site, slots):
    assert possible_slots(Config({"CONDOR_VERSION": "24.0.1", "NUM_CPUS": "2", **site})) == slots


DEDICATED = {
    "NUM_SLOTS_TYPE_1": "1",
    "NUM_SLOTS_TYPE_2": "1",
    "SLOT1_USER": "daemon",
    "SLOT2_USER": "bin",
    "STARTER_ALLOW_RUNAS_OWNER": "False",
    "EXECUTE_LOGIN_IS_DEDICATED": "True",
}
NAMED = {"SLOT_TYPE_2_NAME_PREFIX": "large", "LARGE2_USER": "sys"}


@pytest.mark.parametrize(
    ("site", "hazard", "dedicated"),
    [
        ({}, None, {"daemon", "bin"}),
        (NAMED, "covers the account daemon", {"bin"}),  # that starter takes itself for slot1
        ({**NAMED, "STARTER_LOG_NAME_APPEND": "Slot"}, None, {"daemon", "bin"}),
        ({**NAMED, "STARTER_LOG_NAME_APPEND": "Slot", "SLOT_TYPE_2_NAME_PREFIX": "gpu"}, "account daemon", {"bin"}),
        ({"STARTD_RESOURCE_PREFIX": "large"}, "covers the account nobody", {"daemon", "bin"}),
        ({"NUM_CPUS": "min({4, 8})"}, "NUM_CPUS is an expression", {"daemon", "bin"}),
        ({"NUM_CPUS": "min({4, 8})", "DEDICATED_EXECUTE_ACCOUNT_REGEXP": "bin"}, None, {"bin"}),
        ({"SLOT_TYPE_2.STARTER_ALLOW_RUNAS_OWNER": "True"}, "can run as their owner", set()),
    ],
)
def test_accounts_are_judged_as_each_starter_finds_them(site, hazard, dedicated):
    starter = Config({**DEDICATED, **site})
    found = dedication.unsafe_dedication(starter)
    assert hazard in found if hazard else found is None
    assert dedication.dedicated_accounts(starter).keys() == dedicated


def test_dedication_for_one_type_of_slot_is_found():
    starter = Config({"SLOT_TYPE_1.EXECUTE_LOGIN_IS_DEDICATED": "True"})
    assert dedication.declaring_knob(starter) == "SLOT_TYPE_1.EXECUTE_LOGIN_IS_DEDICATED"
    assert "can run as their owner" in dedication.unsafe_dedication(starter)


@pytest.mark.parametrize(
    ("name", "fine", "fatal"),
    [
        ("MAX_DEFAULT_LOG", ["10 Mb", "5M", "1 GiB", "2MiB", "1000"], ["1 day", "10m", "10 min", "3600 s"]),
        ("DCSTATISTICS_TIMESPANS", ["4m:240 20m:1200", "1h:3600,"], ["foo", "1m:60s"]),
        ("PREEN_ARGS", ["-m -r", "-m 'x", '"-m \'a b\' """'], ['"-m -r', '"-m" -r', '"-m \'r"']),
        ("STARTD_ENVIRONMENT", ["A=1; B=2 3;", "\"A='1 2' 'B=3 4' C=\""], ["A", "A=1;=2", '"A=1 2"', '"A=\'b"']),
        ("WANT_VACATE", ["True", "Owner == 1"], ["yes", '"True"']),
    ],
)
def test_forms_that_end_a_daemon(name, fine, fatal):
    rule = value_checks.rule_for(knob(name), daemons=["STARTD"])
    assert [value for value in fine + fatal if value_checks.complaint_about(value, rule, "other")] == fatal


GID = {"USE_GID_PROCESS_TRACKING": "True", "MIN_TRACKING_GID": "90000", "MAX_TRACKING_GID": "90999"}
CGROUP, NAMESPACE = {"BASE_CGROUP": "htcondor"}, {"USE_PID_NAMESPACES": "True"}


@pytest.mark.parametrize(
    ("method", "site", "earlier", "obstacle", "wanted"),
    [
        ("pid_namespace", NAMESPACE, {}, None, {}),
        ("auto", CGROUP, {}, None, {}),
        ("auto", {}, CGROUP, None, CGROUP),
        ("auto", {}, {}, None, NAMESPACE),
        ("auto", {}, GID, "no namespaces", GID),
        ("auto", GID, {}, "no namespaces", {}),
    ],
)
def test_tracking_that_works_is_kept(monkeypatch, method, site, earlier, obstacle, wanted):
    monkeypatch.setattr(tracking, "namespace_obstacle", lambda pid: obstacle)
    monkeypatch.setattr(tracking, "cgroup_obstacle", lambda pid, base: None)
    assert choose(method, site, earlier).knobs == wanted


def test_gids_of_a_users_containers_are_not_free(monkeypatch):
    monkeypatch.setattr(tracking_plan, "open", lambda path, errors: io.StringIO("alice:100000:65536\n"), raising=False)
    with pytest.raises(PoolkeeperError, match="gives some to alice"):
        choose("gid", {}, tracking_gids="165535-165540")
    assert choose("gid", {}, tracking_gids="165536-165540").knobs


@pytest.mark.parametrize(
    ("cgroup", "unit"),
    [("0::/system.slice/condor.service/daemons", "condor.service"), ("0::/system.slice/ssh.service", None)],
)
def test_only_htcondors_own_service_is_ever_started(monkeypatch, cgroup, unit):
    monkeypatch.setattr(linux.Details, "_text", lambda details, name: cgroup)
    assert linux._unit_of(SimpleNamespace(pid=1, state="S")) == unit


def test_write_that_fails_leaves_nothing_behind(tmp_path):
    (tmp_path / "ours.conf").mkdir()
    with pytest.raises(IsADirectoryError):
        dropin.write(str(tmp_path / "ours.conf"), "A = 1\n")
    assert os.listdir(tmp_path) == ["ours.conf"]


def test_daemon_that_turns_the_question_away_does_not_pass_for_one_without_those_knobs():
    condor = SimpleNamespace(run=lambda *arguments: "# Configuration from machine: ep1\n")
    with pytest.raises(NoAnswerError, match="ALLOW_READ"):
        TracedInstallation.live(condor, "<127.0.0.1:9618>", ["A"])


def test_program_that_cannot_evaluate_passes_no_value():
    with pytest.raises(NoAnswerError, match="no value can be checked"):
        knob_values.evaluate(SimpleNamespace(run=lambda *arguments, environment: ""), ["2"])


def test_trial_needs_a_folder_and_can_be_read_by_htcondors_account(tmp_path):
    program, folder, scratch = tmp_path / "condor_config_val", tmp_path / "config.d", tmp_path / "scratch"
    said = f"\n\t{tmp_path}/main\nLOCAL_CONFIG_DIR = {folder}\n # at: main, line 1\n"
    program.write_text(f"#!/bin/sh\nprintf '{said}'\n")
    program.chmod(0o755)
    scratch.mkdir(0o700)
    given = {"timeout": 30, "config_file": None, "bin_dir": str(tmp_path), "name": "ours.conf"}
    with pytest.raises(PoolkeeperError, match="no folder that exists"):
        previews.Previews(given, str(scratch))
    folder.mkdir()
    mask = os.umask(0o077)
    try:
        previews.Previews(given, str(scratch)).with_text("A = 1\n")
    finally:
        os.umask(mask)
    assert {path.stat().st_mode & 0o777 for path in (scratch, *scratch.rglob("*"))} == {0o711, 0o755, 0o644}
    assert os.listdir(folder) == []
