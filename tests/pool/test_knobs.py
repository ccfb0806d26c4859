"""Every knob reads as the running daemon has it, however it is written."""

import json
import subprocess

import pytest

from testpool.controller import about, clean, module
from testpool.podman import CHECKOUT, podman
from testpool.pool import together
from testpool.provoke import multiline, spool
from testpool.provoke.stage import open_stage, wait_for

pytestmark = pytest.mark.usual_suite("sid")

# No module shows what the cleaners read, so their reader is run by itself.
READER = """
import json, sys
sys.path.insert(0, "/opt")
from module_utils._host.installation import Installation
from module_utils._setup.origins import TracedInstallation

def read(condor):
    config = {one.name: one.config for one in condor.daemons(sys.argv[1])}[sys.argv[2]]
    numbers = {name[0]: [config.integer(name[0]), config.flag(name[0])] for name, _ in config.matching(r"N_\\d+")}
    texts = {name[0]: text for name, text in config.matching(".*")}
    return {"texts": texts, "numbers": numbers, "list": config.words("K_GROWS"), "cpus": config.integer("NUM_CPUS")}

print(json.dumps([read(Installation(120)), read(TracedInstallation(120))]))
"""
ASKER = """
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
        host.write("/opt/ask.py", ASKER)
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
