"""Every knob reads as the running daemon has it, and one under which no job would start is not written."""

import json
import subprocess

import pytest

from testpool.controller import about, clean, module
from testpool.podman import CHECKOUT, podman
from testpool.pool import together
from testpool.provoke import configuration, multiline, spool
from testpool.provoke.configuration import (
    PROGRAMS,
    ROLE_FILE,
    TASK_FILE,
    TRIAL_LEFTOVERS,
    as_the_role,
    in_one_run,
    shell,
    task,
)
from testpool.provoke.stage import NOTES, open_stage, start, wait_for

pytestmark = pytest.mark.usual_suite("sid")

# No module shows what the cleaners read, so their reader is run by itself.
READER = """
import json, sys
sys.path.insert(0, "/opt")
from module_utils._host.installation import Installation
from module_utils._inspect.origins import TracedInstallation

def read(condor):
    config = {one.name: one.config for one in condor.daemons(sys.argv[1])}[sys.argv[2]]
    numbers = {name[0]: [config.integer(name[0]), config.flag(name[0])] for name, _ in config.matching(r"N_\\d+")}
    texts = {name[0]: text for name, text in config.matching(".*")}
    return {"texts": texts, "numbers": numbers, "list": config.words("K_GROWS"), "cpus": config.integer("NUM_CPUS")}

print(json.dumps([read(Installation(120)), read(TracedInstallation(120))]))
"""
QUERY = """
import json, subprocess, sys
address = subprocess.getoutput("condor_who -quick").split(f'{sys.argv[1]}_Addr = "')[1].split('"')[0]
def ask(*words):
    return subprocess.run(["condor_config_val", "-address", address, *words], capture_output=True, text=True).stdout
names = json.load(sys.stdin)
answers = ask(*(word for name in names for word in (name, "K_PLAIN_BETWEEN"))).split("=====\\n")
print(json.dumps(dict(zip(names, answers, strict=False))))
"""
OF_THE_PROCESS = {"PID", "PPID", "PERIODIC_CHECKPOINT"}  # the last is drawn at random


@pytest.fixture(scope="module")
def awkward(pool):
    archive = pool.folder / "reader.tar"
    subprocess.run(["tar", "-cf", archive, "-C", CHECKOUT / "plugins", "module_utils"], check=True)

    def prepare(host, daemon, more):
        podman("cp", str(archive), f"{pool.name}-{host.name}:/opt/reader.tar")
        host.write("/opt/read.py", READER)
        host.write("/opt/ask.py", QUERY)
        text = f"{multiline.awkward_forms(daemon)}\nK_PLAIN_BETWEEN = =====\n{more}\n"
        host.write("/etc/condor/config.d/70-awkward.conf", text)
        assert host.knob("K_PLAIN") == "real"
        host.run(
            f"tar -xf /opt/reader.tar -C /opt; install -d -o condor {spool.SECOND_SPOOL}; systemctl restart condor"
        )

    second = spool.SECOND_SCHEDD.replace("-local-name two", "\"-local-name 'two'\"").replace(
        "\nDAEMON_L", "\nMASTER.DAEMON_L"
    )
    together(
        lambda: prepare(pool.ep2, "STARTD", "NUM_CPUS = max({2, 12 / 4})"),
        lambda: prepare(pool.ap1, "SCHEDD", second),
    )
    wait_for(pool.ap1, f"condor_q >/dev/null && [ -e {spool.SECOND_SPOOL}/.schedd_classad ]")
    wait_for(pool.ep2, "condor_config_val -startd K_PLAIN | grep -qx real")


def lines(text):
    return [] if text.startswith("Not defined") else [line.strip() for line in text.split("\n") if line.strip()]


@pytest.mark.parametrize(
    ("host", "subsystem", "name"), [("ep2", "STARTD", "STARTD"), ("ap1", "SCHEDD", "SCHEDD"), ("ap1", "SCHEDD", "TWO")]
)
@pytest.mark.usefixtures("awkward")
def test_each_knob_reads_as_the_daemon_answers(pool, host, subsystem, name):
    host = pool.hosts[host]
    read, traced = json.loads(host.run(f"python3 /opt/read.py {subsystem} {name}"))
    unset = ("K_EMPTY", "K_EMPTIED", "K_NO_LINE", "K_FORGED", "K_ONLY_OTHER", "K_ONLY_LOCAL", "K_ONLY_ENVIRONMENT")
    written = {word for word in multiline.awkward_forms(subsystem).upper().split() if word.replace("_", "").isalnum()}
    # Each knob costs a connection, so only one daemon is asked for those that are not written here as well.
    others = {knob for knob in {*read["texts"], *traced["texts"]} if subsystem == "STARTD" or knob.startswith("K_")}
    names = sorted({*others, *unset, *written, "SPOOL", "SCHEDD_LOG"} - OF_THE_PROCESS - {"K_PLAIN_BETWEEN"})
    held = json.loads(host.run(f"python3 /opt/ask.py {name}", stdin=json.dumps(names)))
    assert len(held) == len(names)
    assert "K_PLAIN = forged" in lines(held["K_TAKES_IN"])
    for view in read, traced:
        pairs = {knob: (lines(view["texts"].get(knob, "")), lines(held[knob])) for knob in names}
        assert {knob: pair for knob, pair in pairs.items() if pair[0] != pair[1]} == {}
        by_daemon = [int(held[f"K_INT_{number}"]) for number in range(len(multiline.NUMBERS))]
        assert view["numbers"] == {f"N_{number}": [value, value != 0] for number, value in enumerate(by_daemon)}
        assert view["list"] == ["a", "b", "c"]
    if subsystem == "STARTD":
        assert read["cpus"] == host.slots()[0]["TotalCpus"] == 3


@pytest.mark.usefixtures("awkward")
def test_facts_agree_with_the_daemons_about_knobs_of_several_lines(pool):
    facts = module(pool.ep2, "condor_facts", knobs=["K_TAKES_IN", "K_PLAIN", "K_LINES"])["ansible_facts"]["condor"]
    assert (facts["errors"], facts["roles"]) == ({}, ["execute_point"])
    assert [knob["agrees"] for knob in facts["knobs"].values()] == [True] * 3
    assert {one["path"] for one in facts["directories"]} == {"/var/log/condor", "/var/lib/condor/execute"}


def test_input_that_another_schedd_put_into_this_spool_survives(pool, undo):
    open_stage(pool.ap2)
    leak = undo(spool.left_sandboxes(pool, on=pool.ap2))
    case = undo(multiline.input_in_another_schedds_spool(pool))
    pool.ap2.run(f"sleep 1; touch {' '.join(leak.subjects)}")  # or it would count as of an earlier queue
    result = clean(pool.ap2, "condor_spool_gc")
    assert (case.present(), about(case, result["findings"]), leak.present()) == (True, [], False)


GIDS = {"USE_GID_PROCESS_TRACKING": True, "MIN_TRACKING_GID": 90000, "MAX_TRACKING_GID": 90099}


@pytest.fixture(scope="module")
def tried(pool):
    """On a node with cgroups that is full, and that would refuse any job if it were not."""
    host = pool.ep1
    open_stage(pool.ap1, host, pool.ep2)
    host.configure("site", "BASE_CGROUP = htcondor")
    witness = start(pool, more="request_cpus = 32")
    host.configure("site", "BASE_CGROUP = htcondor\nSTART = False")
    host.write(f"{PROGRAMS}/hangs", "#!/bin/sh\nsetsid sleep 3600 &\nexec sleep 3600\n", "755")
    host.write(f"{PROGRAMS}/books", f"#!/bin/sh\ntouch {NOTES}/booked\n", "755")
    stoppers = configuration.stoppers(host)
    broken, theirs = stoppers["failing_wrapper"][0], "/etc/condor/config.d/60-theirs.conf"
    hooks = f"STARTER_JOB_HOOK_KEYWORD = A\\nA_HOOK_PREPARE_JOB = {PROGRAMS}/books\\nA_HOOK_JOB_EXIT = {PROGRAMS}/books"
    steps = {
        **{name: task("condor_config", settings=settings) for name, (settings, __) in stoppers.items()},
        "hanging": task("condor_config", settings={"USER_JOB_WRAPPER": f"{PROGRAMS}/hangs"}, timeout="15s"),
        "gid_knobs": task("condor_config", settings=GIDS, restart="drain", drain_timeout="1s"),
        "gid_method": as_the_role(tracking="gid", restart="drain", drain_timeout="1s"),
        "written": shell(f"ls {TASK_FILE} {ROLE_FILE} 2>/dev/null; true"),
        "step1": shell(f"printf '{hooks}\\n' >{theirs}"),
        "harmless": task("condor_config", settings={"KILLING_TIMEOUT": 45}),
        "booked": shell(f"ls {NOTES}/booked 2>/dev/null; rm {theirs}"),
        "insisted": task("condor_config", settings=broken, trial_job=False),
        "broken_before": task("condor_config", settings={**broken, "KILLING_TIMEOUT": 46}),
        "step2": shell(f"echo STARTER.USER_JOB_WRAPPER = {PROGRAMS}/refuses >{theirs}"),
        "mended": task("condor_config", settings={"STARTER.USER_JOB_WRAPPER": ""}),
        "undone": task("condor_config", state="absent"),
        "left": shell(f"rm {theirs}; {TRIAL_LEFTOVERS}"),
    }
    yield {**in_one_run(host, steps), "witness": witness, "stoppers": stoppers}
    witness.remove()
    host.configure("site", "")


def test_change_that_stops_jobs_is_refused_with_the_starters_words(tried):
    for name, (__, words) in {**tried["stoppers"], "hanging": ({}, "had not started after 15")}.items():
        message = tried[name].get("msg", "")
        assert message.startswith("Nothing was changed. A trial job") and words in message, (name, message)
    assert tried["written"]["stdout"].strip() == ""


def test_gid_tracking_beside_cgroups_is_refused_however_it_is_asked_for(tried):
    for name in "gid_knobs", "gid_method":
        assert not tried[name]["changed"] and "cgroups work here" in tried[name]["msg"]


def test_trial_job_blames_no_other_change_and_holds_up_no_undoing(tried):
    for name in "harmless", "insisted", "broken_before", "mended", "undone":
        assert tried[name]["changed"] and not tried[name].get("failed"), (name, tried[name])
    assert tried["output"].count("does not start without the change either") == 1


def test_running_job_survives_the_trial_jobs_and_they_leave_nothing(pool, tried):
    assert tried["witness"].job.undisturbed() and pool.ep1.state(tried["witness"].pid) == "S"
    assert (tried["left"]["stdout"].strip(), tried["booked"]["stdout"].strip()) == ("", "")


@pytest.mark.parametrize("name", ["failing_wrapper", "failing_hook"])
def test_real_jobs_fare_as_the_trial_job_did(pool, tried, name):
    assert configuration.stops_a_real_job(pool, pool.ep2, configuration.stoppers(pool.ep2)[name][0])


def test_first_host_stops_the_playbook(pool, tried):
    settings = configuration.stoppers(pool.ep2)["failing_wrapper"][0]
    output = configuration.configure(pool, by_host={"ep1": {}, "ep2": {}}, settings=settings, status=2).output
    assert output.count("with the change it does not") >= 1 and "fatal: [ep2]" not in output
    assert not pool.ep1.exists(ROLE_FILE) and not pool.ep2.exists(ROLE_FILE)
