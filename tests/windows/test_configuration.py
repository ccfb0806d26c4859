"""win_condor_config, the role and win_condor_facts, against a real master and startd."""

import re
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure import activation
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils import _configure_settings
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._windows import configure, system
from testpool.provoke import multiline
from testpool.waiting import until
from winrig.condor import Condor
from winrig.played import PlayedHost

FILE = "98-poolkeeper-task.conf"
OWN_USERS = "SLOT1_USER = NODE7\\worker1\nSLOT2_USER = NODE7\\worker2\n"
SHARED_USER = "SLOT1_USER = NODE7\\worker\nSLOT2_USER = .\\Worker\n"


class ConnectionLostError(Exception):
    pass


@pytest.fixture(scope="module")
def running(powershell, tmp_path_factory):
    host = PlayedHost(powershell, tmp_path_factory.mktemp("configured") / "c")
    host.condor = Condor(host.drive)
    for name in ("worker", "worker1", "worker2"):
        host.account(name, "")
    try:
        host.condor.start()
        yield host
    finally:
        host.condor.remove()


@pytest.fixture
def node(running, monkeypatch):
    monkeypatch.setattr(system.Windows, "settling_seconds", 0)
    folder = running.condor.home / "config"
    running.folder = folder
    running.daemons = [running.process(f"condor_{name}.exe", parent=running.services) for name in ("master", "startd")]
    running.condor.reconfigs = 0
    yield running
    assert not list(running.drive.path(r"C:\windows\temp").iterdir())
    for pid in running.daemons:
        running.processes.pop(pid, None)
    running.condor.edit_answer = lambda command, text: text
    for path in folder.iterdir():
        path.unlink()
    if running.condor.reconfigs:
        (folder / "mark").write_text("MARK = reset")
        running.condor.run("condor_reconfig")
        until(lambda: running.condor.held("MARK") == "reset", "the reconfig")
        (folder / "mark").unlink()
        running.condor.run("condor_reconfig")
        until(lambda: running.condor.held("MARK").startswith("Not defined"), "the reconfig")


def task(node, check=False, **given):
    return configure.configure(node.module, options.read(configure.OPTIONS, given), check)


def role(node, check=False, **variables):
    given = {f"condor_configure_{name}": value for name, value in variables.items()}
    return configure.set_up(node.module, _configure_settings.read(given, given.get), check)


def site(node, text, name="50-site"):
    (node.folder / name).write_text(text)


def test_debug_levels_and_dedication_are_put_into_force_once_and_taken_back(node):
    site(node, OWN_USERS + "STARTD_DEBUG = D_COMMAND\n")
    params = {"debug": "profiles,load", "execute_login_is_dedicated": "true"}
    assert (role(node, check=True, **params)["action"], len(list(node.folder.iterdir()))) == ("reconfig", 1)
    startd = node.condor.held("PID")
    assert role(node, **params)["path"] == r"C:\condor\config\99-poolkeeper.conf"
    held = [node.condor.held(knob) for knob in ("STARTD_DEBUG", "STARTER_DEBUG", "EXECUTE_LOGIN_IS_DEDICATED", "PID")]
    assert [" ".join(one.split()) for one in held] == ["D_COMMAND D_LOAD:2", "D_PID D_FULLDEBUG", "True", startd]
    assert (role(node, **params)["changed"], node.condor.reconfigs) == (False, 1)
    assert [entry["event"] for entry in node.journal()][-2:] == ["configuring", "configured"]
    assert node.journal()[-2]["run"] == node.journal()[-1]["run"]
    assert node.journal()[-2]["settings"]["EXECUTE_LOGIN_IS_DEDICATED"] == "True"
    assert role(node, state="absent")["changed"]
    assert (node.condor.held("STARTD_DEBUG"), len(list(node.folder.iterdir()))) == ("D_COMMAND", 1)


def test_the_pattern_covers_just_the_slots_accounts(node):
    assert not role(node, check=True, tracking="dedicated_accounts")["changed"]  # HTCondor's own always are dedicated
    site(node, OWN_USERS)
    result = role(node, check=True, tracking="auto")
    assert result["warnings"] == [configure.NOT_TRACKED]
    pattern = result["settings"]["DEDICATED_EXECUTE_ACCOUNT_REGEXP"]
    logins = [r"NODE7\worker1", r"worker2\NODE7", r"NODE7\worker12", r"carol\NODE7"]
    assert [bool(re.match(f"^{pattern}$", login)) for login in logins] == [True, True, False, False]
    site(node, SHARED_USER)
    for method in ("auto", "cgroup"):
        result = role(node, check=True, tracking=method)
        assert (result["changed"], len(result["warnings"])) == (False, 1)


@pytest.mark.parametrize(
    ("text", "params", "cause"),
    [
        (SHARED_USER, {"execute_login_is_dedicated": "true"}, "to itself"),
        (SHARED_USER, {"tracking": "dedicated_accounts"}, "to itself"),
        ("STARTER_ALLOW_RUNAS_OWNER = True", {"execute_login_is_dedicated": "true"}, "can run as their owner"),
        ("", {"settings": {"KILLING_TIMEOUT": "abc"}}, "is not a number"),
        ("", {"settings": {"SUSPEND": "(LoadAvg >"}}, "not a valid ClassAd expression"),
        ("", {"settings": {"NUM_CPUS": 4}}, "Only a restart puts NUM_CPUS into force. Let the jobs end, stop"),
        (
            "CORES = 2\nNUM_CPUS = $(CORES)",
            {"settings": {"CORES": 4}, "restart": "drain"},
            "Only a restart puts NUM_CPUS",
        ),
        ("", {"settings": {"STARTD_LOG": r"C:\missing\StartLog"}}, "in a folder that exists"),
        ("", {"settings": {"STARTD_LOG": r"C:\condor\log"}}, "in a folder that exists"),
        ("", {"settings": {"SLOT1_USER": r".\missing"}}, "names no account"),
        ("", {"settings": {"SLOT1_USER": "worker1"}}, "has no domain"),
        ("MAX_STARTD_LOG = lots", {"debug": "profiles"}, r"50-site, line 1) is not a log size"),
        ("NETWORK_HOSTNAME = other.pool.test", {"debug": "load"}, "needs a restart"),
        ("DAEMON_LIST = MASTER", {"debug": "load"}, "would stop STARTD"),
        ("this is no assignment", {"debug": "load"}, "50-site"),
    ],
)
def test_what_could_harm_jobs_is_refused(node, text, params, cause):
    site(node, text + "\n")
    result = role(node, **params)
    assert (result["failed"], result["changed"], node.condor.reconfigs) == (True, False, 0)
    assert cause in result["msg"]
    assert [path.name for path in node.folder.iterdir()] == ["50-site"]


def test_a_later_file_may_add_to_a_value_but_not_replace_it(node):
    site(node, "STARTD_DEBUG = $(STARTD_DEBUG) D_COMMAND\n", "zz-last")
    assert "failed" not in role(node, check=True, debug="load")
    site(node, "STARTD_DEBUG = D_COMMAND\n", "zz-last")
    assert r"STARTD_DEBUG is overridden at C:\condor\config\zz-last" in role(node, debug="load")["msg"]


def test_somebody_elses_file_is_never_replaced(node):
    site(node, "KILLING_TIMEOUT = 5\n")
    assert "was not written by" in task(node, name="50-site", settings={"KILLING_TIMEOUT": 9})["msg"]


def before_the_write(node, action):
    node.before("make_folder", action, lambda path: path.endswith("/log"))  # for the journal


def test_an_edit_between_the_check_and_the_write_stops_it(node):
    before_the_write(node, lambda: site(node, "NETWORK_HOSTNAME = other.pool.test\n"))
    assert task(node, settings={"KILLING_TIMEOUT": 9})["msg"].endswith("is rolled back. No daemon was told.")
    assert (node.condor.reconfigs, [path.name for path in node.folder.iterdir()]) == (0, ["50-site"])


def test_the_folder_that_the_installer_names_is_made_for_all_to_read(node):
    node.folder.rmdir()
    assert (task(node, check=True, settings={"KILLING_TIMEOUT": 9})["changed"], node.folder.exists()) == (True, False)
    assert (task(node, state="absent")["changed"], node.folder.exists()) == (False, False)
    assert task(node, settings={"KILLING_TIMEOUT": 9})["path"] == rf"C:\condor\config\{FILE}"
    assert (node.condor.held("KILLING_TIMEOUT"), node.files.acls[node.folder]) == ("9", ["S-1-5-32-545"])


def test_a_file_of_the_first_release_is_kept_with_its_declaration(node):
    site(node, OWN_USERS)
    header = "# Managed by poolkeeper.htcondor, format 1. The next run undoes any edit.\n"
    site(node, header + "\n# [dedication]\nDEDICATED_EXECUTE_ACCOUNT_REGEXP = (worker1)\n", "99-poolkeeper.conf")
    result = role(node, check=True)
    assert (result["settings"], "diff" in result) == ({"DEDICATED_EXECUTE_ACCOUNT_REGEXP": "(worker1)"}, False)


def test_an_account_that_may_not_reconfigure_is_told_so_before_anything_is_written(node):
    site(node, "DENY_ADMINISTRATOR = *\n")
    node.condor.run("condor_reconfig")
    try:
        until(lambda: node.condor.held("DENY_ADMINISTRATOR") == "*", "the reconfig")
        said = task(node, check=True, settings={"KILLING_TIMEOUT": 9})["msg"]
        assert re.match(r"Nothing was changed. .* the user \w+@\S+ reconfigure it. Add it to ALLOW_ADMINISTRATOR", said)
        assert not task(node).get("failed")  # nothing is to change
    finally:
        let_in_again(node)


def let_in_again(node):
    for path in node.folder.iterdir():
        path.unlink()
    node.condor.run("sh", "-c", f"kill -HUP {node.condor.master}")
    until(lambda: node.condor.held("DENY_ADMINISTRATOR").startswith("Not defined"), "the reconfig")


@pytest.fixture
def service(node, monkeypatch):
    """What net.exe was asked."""
    verbs, run = [], node.run

    def answer(program, arguments, environment):
        if not program.endswith("net.exe"):
            return run(program, arguments, environment)
        verbs.append(arguments[0])
        getattr(node.condor, arguments[0])()
        if arguments[0] == "start" and node.daemons[0] not in node.processes:
            node.daemons[0] = node.process("condor_master.exe", parent=node.services)
        return {"Status": 0}

    monkeypatch.setattr(node, "run", answer)
    return verbs


LOCK_OUT = {f"DENY_{level}": "*" for level in ("READ", "WRITE", "ADMINISTRATOR")}


@pytest.mark.slow
def test_a_lock_out_is_undone_by_a_restart_and_not_to_a_spoilt_file_and_shows_no_secret(node, service):
    task(node, settings={"KILLING_TIMEOUT": 41, "API_TOKEN": "hunter2hunter2"})
    before = (node.folder / FILE).read_text()
    site(node, before + "broken by hand\nMEMORY = 4G\n", FILE)
    result = task(node, settings=LOCK_OUT, timeout="15s")
    assert result["msg"].endswith("that would end a daemon. All daemons run with the old values."), result["msg"]
    assert ((node.folder / FILE).read_text(), service) == (before, ["stop", "start"])
    assert "API_TOKEN = (hidden)" in result["diff"]["before"] and "hunter2" not in str([result, node.journal()])


@pytest.mark.slow
def test_the_service_is_never_restarted_under_a_job(node, service):
    node.daemons.append(node.starter("slot1_1"))
    try:
        said = task(node, settings=LOCK_OUT, timeout="5s")["msg"]
    finally:
        let_in_again(node)
    assert "needs attention" in said and said.endswith("Restart it once they have ended."), said
    assert service == []


@pytest.mark.slow
def test_a_master_that_ends_a_while_after_the_change_is_started_again(node, service, monkeypatch):
    def end_the_master(seconds):
        node.condor.stop()
        for pid in node.daemons:
            del node.processes[pid]

    monkeypatch.setattr(activation, "time", SimpleNamespace(sleep=end_the_master))
    said = task(node, settings={"KILLING_TIMEOUT": 42})["msg"]
    assert "ended on the new configuration" in said and said.endswith("All daemons run with the old values.")
    assert (service, list(node.folder.iterdir())) == (["start"], [])


@pytest.mark.slow
def test_every_daemon_is_watched(node, monkeypatch):
    site(node, "DAEMON_LIST = MASTER STARTD COLLECTOR\n")
    node.condor.run("condor_reconfig")

    def collector():
        return re.search(r"COLLECTOR_PID = ([1-9]\d*)", node.condor.run("condor_who", "-quick", check=False).stdout)

    until(lambda: "COLLECTOR_Addr" in node.condor.run("condor_who", "-quick", check=False).stdout, "the collector")
    pid = collector()[1]

    def end_it(seconds):
        node.condor.run("sh", "-c", f"kill -KILL {pid}; while [ -e /proc/{pid} ]; do sleep 0.1; done")

    monkeypatch.setattr(activation, "time", SimpleNamespace(sleep=end_it))
    assert f"COLLECTOR (pid {pid}) ended on the new" in task(node, settings={"KILLING_TIMEOUT": 42})["msg"]


@pytest.mark.slow
def test_a_removal_that_was_cut_short_is_finished_by_the_next_run(node):
    def cut_short(module, arguments):
        if "condor_reconfig" in str(arguments):
            raise ConnectionLostError
        return node.module(module, arguments)

    task(node, settings={"KILLING_TIMEOUT": 41})
    with pytest.raises(ConnectionLostError):
        configure.configure(cut_short, options.read(configure.OPTIONS, {"state": "absent"}), False)
    assert (node.condor.held("KILLING_TIMEOUT"), list(node.folder.iterdir())) == ("41", [])
    assert (task(node, state="absent")["changed"], node.condor.held("KILLING_TIMEOUT")) == (True, "30")
    assert not task(node, state="absent")["changed"]


@pytest.mark.slow
def test_a_rollback_leaves_the_file_of_another_run(node):
    def overtake(command, text):
        if command[0] == "condor_reconfig":
            site(node, "# of another run\n", FILE)
            node.condor.edit_answer = lambda command, text: "" if command[0] == "condor_who" else text
        return text

    node.condor.edit_answer = overtake
    assert "needs attention" in task(node, settings={"KILLING_TIMEOUT": 42}, timeout="5s")["msg"]
    assert (node.folder / FILE).read_text() == "# of another run\n"


def test_a_stopped_htcondor_only_gets_the_file(node):
    for pid in node.daemons:
        del node.processes[pid]
    result = task(node, settings={"NUM_CPUS": 4, "API_TOKEN": "hunter2hunter2"})
    assert (result["action"], node.condor.reconfigs) == ("write", 0)
    assert "NUM_CPUS = 4\n" in (node.folder / "98-poolkeeper-task.conf").read_text()
    assert "hunter2" not in str([result, node.journal()])


def test_a_startd_that_ends_on_the_new_file_brings_the_old_one_back(node):
    task(node, settings={"KILLING_TIMEOUT": 41})
    before, startd = (node.folder / "98-poolkeeper-task.conf").read_bytes(), node.condor.held("PID")

    def end_the_startd_once(command, text):
        if command[0] == "condor_reconfig" and node.condor.reconfigs == 2:
            node.condor.run("sh", "-c", f"kill -KILL {startd}")
            until(lambda: node.condor.held("PID") not in ("", startd), "a new startd")
        return text

    node.condor.edit_answer = end_the_startd_once
    result = task(node, settings={"KILLING_TIMEOUT": 42}, timeout="3s")
    assert (result["failed"], node.journal()[-1]["event"]) == (True, "configure_failed")
    assert "is rolled back" in result["msg"]
    assert (node.folder / "98-poolkeeper-task.conf").read_bytes() == before
    until(lambda: node.condor.held("KILLING_TIMEOUT") == "41", "the old value")


def test_facts(node):
    site(node, "KILLING_TIMEOUT = 77\nAPI_TOKEN = hunter2hunter2\nCOPY = -t $(API_TOKEN)\n")
    node.account("condor-slot1")
    node.profile("condor-slot1.000")
    until(node.condor.has_slots, "the slot")
    result = node.module("win_condor_facts", {"knobs": ["KILLING_TIMEOUT", "NUM_CPUS", "API_TOKEN", "COPY"]})
    facts = result["ansible_facts"]["condor"]
    assert (facts["errors"], facts["version"][:3], facts["roles"]) == ({}, "25.", ["execute_point"])
    assert facts["config_files"] == [
        r"C:\condor\condor_config",
        r"C:\condor\config\50-site",
        r"C:\condor\condor_config.local",
    ]
    assert facts["daemons"]["STARTD"] == {"running": True, "pid": node.daemons[1]}
    assert [(slot["type"], slot["cpus"], slot["job"]) for slot in facts["slots"]] == [("Partitionable", 2, None)]
    assert facts["knobs"]["KILLING_TIMEOUT"] == {
        "value": "77",
        "source": r"C:\condor\config\50-site, line 1",
        "agrees": False,
    }
    assert facts["knobs"]["NUM_CPUS"]["agrees"]
    assert "hunter2" not in str(facts)
    assert facts["dedicated_accounts"] == {"declared_by": None, "accounts": {"slot1": "condor-slot1"}}
    assert (facts["profiles"]["folders"], facts["debug"]["STARTER"]["flags"]) == ({"condor-slot1": 1}, ["D_PID"])


def test_awkward_knobs_read_as_the_startd_has_them(node):
    site(node, multiline.awkward_forms("MASTER") + "EXECUTE_LOGIN_IS_DEDICATED = 1 > 2\n")
    node.condor.run("condor_reconfig")
    node.condor.reconfigs += 1
    until(lambda: node.condor.held("K_PLAIN") == "real", "the reconfig")
    names = ["K_PLAIN", "K_LINES", "K_TAKES_IN", "K_GROWS", "K_CRLF_LINES", "K_GOES_ON", "K_QUOTED", "K_SIGNS"]
    facts = node.module("win_condor_facts", {"knobs": [*names, "K_ONLY_OWN"]})["ansible_facts"]["condor"]
    for name in names:
        held = [line.strip().replace("\t", r"\t") for line in node.condor.held(name).split("\n")]
        assert (facts["knobs"][name]["value"].split(r"\n"), facts["knobs"][name]["agrees"]) == (held, True)
        assert facts["knobs"][name]["source"].startswith(r"C:\condor\config\50-site, line ")
    assert (facts["knobs"]["K_ONLY_OWN"]["value"], facts["roles"]) == (r"x\ny", ["execute_point"])
    assert facts["dedicated_accounts"]["declared_by"] is None
    site(node, """STARTD_ENVIRONMENT = "A='b c' _CONDOR_EXECUTE_LOGIN_IS_DEDICATED='2 > 1'"\n""")
    facts = node.module("win_condor_facts", {})["ansible_facts"]["condor"]
    assert facts["dedicated_accounts"]["declared_by"] == "EXECUTE_LOGIN_IS_DEDICATED"


@pytest.mark.parametrize(
    ("program", "parent", "is_job"),
    [
        ("condor_starter.exe", None, True),
        ("renamed-starter.exe", "startd", True),
        ("condor_dagman.exe", "schedd", True),
        ("conhost.exe", "startd", False),
        ("condor_procd.exe", "schedd", False),
    ],
)
def test_what_counts_as_a_job_before_a_restart(host, program, parent, is_job):
    daemons = {name: host.process(f"condor_{name}.exe") for name in ("master", "startd", "schedd")}
    host.process(program, parent=daemons.get(parent, 0))
    host.module("win_condor_internal_host", {"step": "configure", "request": {"do": "restart"}})
    assert [call[2][0] for call in host.calls if call[0] == "run"] == ([] if is_job else ["stop", "start"])


def test_a_starter_that_has_outlived_all_daemons_does_not_keep_them_down(host):
    host.process("condor_starter.exe", parent=0)
    host.module("win_condor_internal_host", {"step": "configure", "request": {"do": "restart"}})
    assert [call[2][0] for call in host.calls if call[0] == "run"] == ["start"]


def test_a_host_without_htcondor(host):
    host.program.unlink()
    facts = host.module("win_condor_facts", {"gather_subset": "min"})["ansible_facts"]
    assert facts == {"condor": {"installed": False, "errors": {}}}
    assert role(host, tracking="auto") == {"changed": False, "htcondor": False, "msg": "HTCondor is not installed."}
    assert task(host, settings={"A": 1})["failed"]
