"""The modules condor_config and condor_facts beside a running job, which nothing here may disturb."""

import json

import pytest

from testpool.controller import module
from testpool.podman import SUITES
from testpool.provoke.configuration import (
    FOLDER,
    TASK_FILE,
    as_the_role,
    daemon_pids,
    in_one_run,
    live,
    shell,
    surveying,
    task,
)
from testpool.provoke.stage import open_stage, start, wait_for

pytestmark = pytest.mark.usual_suite("trixie")

THEIRS = f"{FOLDER}/60-theirs.conf"
LATER = f"{FOLDER}/zz-later.conf"
HARMLESS = {"KILLING_TIMEOUT": 45}
TOKEN = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmF0dXJl"
BAD_VALUES = {
    "KILLING_TIMEOUT": ("abc", "is not a number"),
    "PREEN_INTERVAL": (0, "is not in the range 1 to"),
    "STARTD.POLLING_INTERVAL": ("5 s", "is not a number"),
    "MAX_STARTD_LOG": ("lots", "is not a log size"),
    "SUSPEND": ("(LoadAvg >", "is not a valid ClassAd expression"),
    "PREEMPT": ("False) || (False", "is not a valid ClassAd expression"),
    "USE_PID_NAMESPACES": ("yes", "is neither True nor False"),
    "REMOVE_SIGNIFICANT_ATTRIBUTES_REGEX": (r"(slot\d", "is not a valid regular expression"),
    "SEC_READ_ENCRYPTION": ("maybe", "is not REQUIRED"),
    "STARTD_LOG": ("/no/such/StartLog", "is not a file in a folder that exists"),
}
STOP_JOBS = {
    "EXECUTE_LOGIN_IS_DEDICATED": (True, "is not safe: EXECUTE_LOGIN_IS_DEDICATED is set while jobs can run as their"),
    "SLOT1_1_USER": ("nosuchuser", "names no account"),
    "X_HOOK_JOB_EXIT": ("/no/such/hook", "does not exist"),
    "USE_GID_PROCESS_TRACKING": (True, "lacks a range"),
}
END_DAEMONS = {
    "START": ("", "is empty"),
    "DAEMON_LIST": ("MASTER STARTD STRATD", "has STRATD, but no knob"),
    "STARTD_ENVIRONMENT": ("A", "has an entry that is not"),
    "PREEN_ARGS": ('"-m -r', "has a quote that is not closed"),
    "MAX_DEFAULT_LOG": ("1 day", "is not a log size"),
    "WANT_VACATE": ("yes", "is neither True nor False"),
}
CASES = {"bad_values": BAD_VALUES, "stop_jobs": STOP_JOBS, "end_daemons": END_DAEMONS}
GOOD = {
    "KILLING_TIMEOUT": "2 * 60",
    "STARTD_DEBUG": "$(STARTD_DEBUG) D_COMMAND",
    "MAX_STARTD_LOG": "1 day",
    "WANT_SUSPEND": r'regexp("^\d+$", Owner) =?= True',
    "REMOVE_SIGNIFICANT_ATTRIBUTES_REGEX": r'^No\w+"such\\$',
    "POLLING_INTERVAL": 5,  # the default, which HTCondor does not record as set
    "STARTD.ONLY_THE_STARTD": ["a", "b"],
}


def config(settings, **options):
    return task("condor_config", settings=settings, **options)


def put(path, text):
    return shell(f"printf '{text}\\n' >{path}")


def values_of(cases):
    return {name: value for name, (value, __) in cases.items()}


@pytest.fixture(scope="module")
def witness(pool):
    open_stage(pool.ap1, pool.ep1)
    run = start(pool)
    return run, daemon_pids(pool.ep1)


def assert_undisturbed(pool, witness):
    run, pids = witness
    assert run.job.undisturbed() and pool.ep1.state(run.pid) == "S"
    assert daemon_pids(pool.ep1) == pids


@pytest.fixture(scope="module")
def refused(pool, witness):
    steps = {
        **{step: config(values_of(cases)) for step, cases in CASES.items()},
        "smuggled": config({"A": "1\nPREEMPT = True"}),
        "needs_restart": config({"NUM_CPUS": 4}),
        "drops_a_daemon": config({"DAEMON_LIST": "MASTER"}),
        "step1": put(THEIRS, "# a comment\\nnot an assignment"),
        "their_syntax": config(HARMLESS),
        "step2": put(THEIRS, "SOON = soon\\nSTARTD.UPDATE_INTERVAL = $(SOON)\\nDAEMON_LIST = MASTER\\nEXECUTE = /tmp"),
        "their_edits": config(HARMLESS),
        "step3": put(THEIRS, "STARTD.CLAIM_WORKLIFE = 99"),
        "step4": put(LATER, "\\n\\nKILLING_TIMEOUT = 30"),
        "overridden": config({**HARMLESS, "CLAIM_WORKLIFE": 100}),
        "not_ours": config(HARMLESS, name="zz-later.conf"),
        "step5": shell(f"rm {LATER}; chmod 600 {THEIRS}"),
        "unreadable": config(HARMLESS),
        "step6": shell(f"rm {THEIRS}"),
        "skipped_name": config(HARMLESS, name="98-x.rpmnew"),
        "left": shell(f"ls -1A {FOLDER}"),
    }
    return in_one_run(pool.ep1, steps)


@pytest.mark.parametrize(("step", "name"), [(step, name) for step, cases in CASES.items() for name in cases])
def test_value_that_would_end_a_daemon_or_stop_jobs_is_refused(refused, step, name):
    result, cases = refused[step], CASES[step]
    value, complaint = cases[name]
    assert result["failed"] and not result["changed"]
    assert f"{name} = {value} ({TASK_FILE}, line {4 + list(cases).index(name)}) {complaint}" in result["msg"]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("smuggled", "must be one line"),
        ("needs_restart", "Only a restart puts NUM_CPUS into force"),
        ("drops_a_daemon", "Only a restart puts DAEMON_LIST into force"),
        ("their_syntax", THEIRS),
        ("their_edits", f"UPDATE_INTERVAL = soon ({THEIRS}, line 2) is not a number"),
        ("their_edits", f"a reconfig would stop STARTD, which DAEMON_LIST ({THEIRS}, line 3)"),
        ("their_edits", f"EXECUTE = /tmp ({THEIRS}, line 4) is a pending edit that needs a restart"),
        ("overridden", f"KILLING_TIMEOUT is overridden at {LATER}, line 3"),
        ("overridden", f"CLAIM_WORKLIFE is overridden at {THEIRS}, line 1"),
        ("not_ours", "was not written by this collection"),
        ("unreadable", THEIRS),
        ("skipped_name", "HTCondor skips the file"),
    ],
)
def test_refusal_names_its_cause(refused, step, words):
    assert refused[step]["failed"] and words in refused[step]["msg"], refused[step]["msg"]


def test_refusals_leave_no_trace(pool, witness, refused):
    assert [name for name in refused["left"]["stdout_lines"] if name >= "50"] == ["50-pool.conf"]
    assert live(pool.ep1, "KILLING_TIMEOUT") == "30"
    assert_undisturbed(pool, witness)


@pytest.fixture(scope="module")
def applied(pool, witness, refused):
    # The schedd's knob is wrong, but every daemon here has read it and lives.
    pool.ep1.configure("site", "STARTD_DEBUG = D_LOAD\nMAX_JOBS_SUBMITTED = many")
    ask = "condor_config_val -startd KILLING_TIMEOUT STARTD_DEBUG ONLY_THE_STARTD || true"
    steps = {
        "step1": put(LATER, "STARTD_DEBUG = $(STARTD_DEBUG) D_CRON"),
        "checked": config(GOOD, check_mode=True),
        "after_check": shell(f"ls -1A {FOLDER}"),
        "first": config(GOOD),
        "held": shell(ask),
        "second": config(GOOD),
        "step2": shell(f"echo 'broken by hand' >>{TASK_FILE}"),
        "repaired": config(GOOD),
        "step3": shell(f"sed -i 's/2 \\* 60/77/' {TASK_FILE}"),
        "unread": config({**GOOD, "KILLING_TIMEOUT": 77}),
        "held_then": shell(ask),
        "removed": config(GOOD, state="absent"),
        "held_at_last": shell(ask),
        "step4": shell(f"rm {LATER}"),
        "again": config(HARMLESS),
        # What a removal leaves if it is killed before the reconfig.
        "step5": shell(f"rm {TASK_FILE}; touch /run/poolkeeper/unfinished{TASK_FILE.replace('/', '-')}"),
        "finished": config({}, state="absent"),
    }
    return in_one_run(pool.ep1, steps)


def test_check_mode_shows_the_file_and_writes_nothing(applied):
    assert applied["checked"]["changed"] and applied["checked"]["diff"] == applied["first"]["diff"]
    assert "KILLING_TIMEOUT = 2 * 60\n" in applied["checked"]["diff"]["after"]
    assert "poolkeeper" not in applied["after_check"]["stdout"]


def test_daemons_hold_the_values_beside_the_sites_own(applied):
    assert applied["first"].get("action") == "reconfig", applied["first"]
    assert applied["held"]["stdout_lines"] == ["2 * 60", "D_LOAD D_COMMAND D_CRON", "a, b"]
    assert not applied["second"]["changed"] and not applied["second"]["failed"]


def test_old_fault_of_the_site_is_only_a_warning(applied):
    assert "MAX_JOBS_SUBMITTED = many" in " ".join(applied["output"].split())


def test_drift_is_repaired(applied):
    assert not applied["repaired"]["failed"] and "broken by hand" in applied["repaired"]["diff"]["before"]
    assert applied["unread"]["action"] == "reconfig" and "diff" not in applied["unread"]
    assert applied["held_then"]["stdout_lines"][0] == "77"


def test_removal_restores_the_sites_values(pool, witness, applied):
    assert applied["removed"]["changed"] and not pool.ep1.exists(TASK_FILE)
    assert applied["held_at_last"]["stdout_lines"][:2] == ["30", "D_LOAD D_CRON"]
    assert_undisturbed(pool, witness)


def test_killed_run_is_finished_by_the_next(pool, applied):
    assert applied["finished"]["action"] == "reconfig" and live(pool.ep1, "KILLING_TIMEOUT") == "30"
    assert not pool.ep1.succeeds("ls /run/poolkeeper/unfinished*")


def test_each_change_is_journalled(pool, applied):
    entries = [json.loads(line) for line in pool.ep1.run("cat /var/log/poolkeeper/journal.jsonl").splitlines()]
    assert [entry["event"] for entry in entries[-12:]] == ["configuring", "configured"] * 6
    assert entries[-6]["before"]["KILLING_TIMEOUT"] == "77"


@pytest.fixture(scope="module")
def facts(pool, witness, applied):
    site = (
        f"MY_API_KEY = hunter2hunter2\nCRON_ARGS = -k $(MY_API_KEY) {TOKEN}\nSTARTD.OWN = 1\nUSE_PID_NAMESPACES = True"
    )
    pool.ep1.configure("site", site)
    knobs = ["KILLING_TIMEOUT", "NUM_CPUS", "OWN", "MY_API_KEY", "CRON_ARGS", "NO_SUCH_KNOB"]
    steps = {
        "step1": put(THEIRS, "\\nKILLING_TIMEOUT = 31"),
        "everything": task("condor_facts", knobs=knobs),
        "step2": put(THEIRS, "not an assignment"),
        "broken": task("condor_facts"),
        "step3": shell(f"rm {THEIRS}"),
        "least": task("condor_facts", gather_subset="min"),
    }
    results = in_one_run(pool.ep1, steps)
    return {name: results[name]["ansible_facts"]["condor"] for name in ("everything", "broken", "least")}


def test_facts_of_an_execute_point(pool, suite, witness, facts):
    found = facts["everything"]
    assert found["errors"] == {} and found["version"].startswith(SUITES[suite])
    assert found["roles"] == ["execute_point"]
    assert found["daemons"]["STARTD"] == {"running": True, "pid": pool.ep1.daemon("startd")}
    assert [slot["user"] for slot in found["slots"] if slot["state"] == "Claimed"] == ["alice@pool.test"]
    (execute,) = (one for one in found["directories"] if one["knob"] == "EXECUTE")
    assert witness[0].sandbox.startswith(execute["path"]) and 0 < execute["free_bytes"] <= execute["total_bytes"]
    assert found["tracking"]["in_force"] == ["pid_namespace"]
    assert "D_PID" in found["debug"]["STARTER"]["flags"]
    assert (found["preen"]["interval"], found["preen"]["removes"]) == (86400, True)
    assert found["load"]["non_condor"] <= found["load"]["total"]


def test_facts_say_where_a_knob_is_set_and_whether_the_daemon_agrees(facts):
    knobs = facts["everything"]["knobs"]
    pending = knobs["KILLING_TIMEOUT"]
    assert (pending["value"], pending["file"], pending["line"], pending["agrees"]) == ("31", THEIRS, 2, False)
    assert pending["daemons"]["STARTD"]["running_value"] == "30"
    assert (knobs["NUM_CPUS"]["value"], knobs["NUM_CPUS"]["agrees"]) == ("32", True)
    assert [knobs["OWN"]["daemons"][name]["running_value"] for name in ("STARTD", "MASTER")] == ["1", None]
    assert knobs["NO_SUCH_KNOB"]["value"] is None


def test_no_secret_is_among_the_facts(pool, facts):
    text = json.dumps(facts)
    assert facts["everything"]["knobs"]["CRON_ARGS"]["value"] == "-k (hidden) (hidden)"
    claim = pool.ep1.run("cat /var/log/condor/.startd_claim_id.slot1").rpartition("]")[2]
    assert len(claim) > 20 and not any(secret in text for secret in ("hunter2", TOKEN, claim))


def test_subsets_and_a_broken_configuration(facts):
    assert "daemons" in facts["least"] and not {"slots", "tracking", "debug"} & set(facts["least"])
    assert THEIRS in facts["broken"]["errors"]["configuration"]


def test_cgroups_behind_a_prepare_hook_are_claimed_only_where_jobs_get_one(pool, suite, witness):
    host = pool.ep2
    open_stage(host)
    host.configure("hook", "BASE_CGROUP = htcondor\nSTARTER_JOB_HOOK_KEYWORD = A\nA_HOOK_PREPARE_JOB = /bin/true")
    run = start(pool, on=host)
    has_cgroup = "/htcondor/" in host.run(f"cat /proc/{run.pid}/cgroup")
    run.remove()
    steps = {
        "facts": task("condor_facts", gather_subset="tracking"),
        "survey": surveying("tracking"),
        "auto": as_the_role(tracking="auto"),
        "undone": as_the_role(state="absent"),
    }
    done = in_one_run(host, steps)
    host.configure("hook", "")
    assert has_cgroup == (suite == "sid")
    assert done["facts"]["ansible_facts"]["condor"]["tracking"]["in_force"] == (["cgroup"] if has_cgroup else [])
    assert ("A_HOOK_PREPARE_JOB leaves jobs without a cgroup" in json.dumps(done["survey"])) != has_cgroup
    assert done["auto"]["tracking"] == ["cgroup" if has_cgroup else "pid_namespace"]


def test_facts_are_gathered_with_a_play_and_without_htcondor(pool):
    on_the_controller = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    steps = {
        "gathered": {"ansible.builtin.debug": {"msg": "{{ ansible_facts.condor }}"}},
        "absent": {**task("condor_facts"), "vars": on_the_controller},
    }
    variables = {"ansible_facts_modules": ["poolkeeper.htcondor.condor_facts"]}
    results = in_one_run(pool.ap1, steps, gather_facts=True, vars=variables)
    (schedd,) = results["gathered"]["msg"]["schedds"]
    assert (schedd["name"], schedd["spool"], schedd["running"]) == (pool.ap1.fqdn, pool.ap1.knob("SPOOL"), True)
    assert results["absent"]["ansible_facts"]["condor"] == {"installed": False, "errors": {}}


@pytest.mark.parametrize("daemon", ["STARTD", "MASTER"])
def test_change_that_ends_a_daemon_is_rolled_back(pool, daemon):
    host, before = pool.ep2, pool.ep2.daemon(daemon.lower())
    host.run("touch /var/log/condor/Frozen; chattr +i /var/log/condor/Frozen")
    try:
        steps = {"good": config(HARMLESS), "fatal": config({"KILLING_TIMEOUT": 46, f"{daemon}_LOG": "$(LOG)/Frozen"})}
        result = in_one_run(host, steps)["fatal"]
    finally:
        host.run("chattr -i /var/log/condor/Frozen")
    assert host.daemon(daemon.lower()) != before
    assert (
        "ended on the new configuration" in result["msg"]
        and "is rolled back. All daemons run with the old values." in result["msg"]
    )
    assert host.run(f"tail -n 1 {TASK_FILE}") == "KILLING_TIMEOUT = 45"
    assert live(host, "KILLING_TIMEOUT") == "45"


def test_change_that_locks_root_out_is_rolled_back_and_not_to_a_spoilt_file(pool):
    host, pids = pool.ep2, daemon_pids(pool.ep2)
    host.run(f"printf 'broken by hand\\nMEMORY = 4G\\n' >>{TASK_FILE}")
    lock_out = {f"DENY_{level}": "*" for level in ("READ", "WRITE", "ADMINISTRATOR")}
    result = module(host, "condor_config", fails=True, settings={"KILLING_TIMEOUT": 46, **lock_out}, timeout="15s")
    assert result["msg"].endswith("that would end a daemon. All daemons run with the old values.")
    assert host.run(f"tail -n 1 {TASK_FILE}") == "KILLING_TIMEOUT = 45"
    assert live(host, "KILLING_TIMEOUT") == "45" and daemon_pids(host) == pids


def test_root_that_may_not_reconfigure_is_told_so_before_anything_is_written(pool):
    host, master = pool.ep2, pool.ep2.daemon("master")
    host.write(f"{FOLDER}/zz-closed.conf", "DENY_ADMINISTRATOR = *\n")
    try:
        host.signal("HUP", master)
        wait_for(host, "! condor_ping -type master DC_RECONFIG_FULL")
        result = module(host, "condor_config", fails=True, settings={"KILLING_TIMEOUT": 47})
    finally:
        host.run(f"rm {FOLDER}/zz-closed.conf")
        host.signal("HUP", master)
    assert result["msg"].startswith("Nothing was changed. The master does not let the user ")
    wait_for(host, "condor_ping -type master DC_RECONFIG_FULL")


def test_hung_daemon_stops_the_change_before_it_lands(pool):
    startd = pool.ep2.daemon("startd")
    pool.ep2.signal("STOP", startd)
    try:
        result = module(pool.ep2, "condor_config", fails=True, settings={"KILLING_TIMEOUT": 47}, timeout="10s")
    finally:
        pool.ep2.signal("CONT", startd)
    assert result["msg"].startswith("Nothing was changed.") and "47" not in pool.ep2.run(f"cat {TASK_FILE}")


def test_stopped_htcondor_is_described_and_configured_and_not_started(pool):
    steps = {
        "step1": shell("systemctl stop condor"),
        "written": config({"NUM_CPUS": 4}),
        "facts": task("condor_facts", knobs="NUM_CPUS"),
    }
    results = in_one_run(pool.ep2, steps)
    found = results["facts"]["ansible_facts"]["condor"]
    assert results["written"]["action"] == "write" and not pool.ep2.succeeds("pgrep condor_")
    assert (found["errors"], found["slots"], found["daemons"]["STARTD"]["running"]) == ({}, [], False)
    assert (found["knobs"]["NUM_CPUS"]["value"], found["knobs"]["NUM_CPUS"]["agrees"]) == ("4", None)


def test_override_in_the_daemons_environment_is_named(pool):
    pool.ep2.run("systemctl set-environment _CONDOR_KILLING_TIMEOUT=9; systemctl start condor")
    wait_for(pool.ep2, "condor_who -quick | grep -q 'IsReady = true'")
    result = module(pool.ep2, "condor_config", fails=True, settings={"NUM_CPUS": 4, **HARMLESS})
    assert "KILLING_TIMEOUT is overridden by _CONDOR_KILLING_TIMEOUT" in result["msg"]
