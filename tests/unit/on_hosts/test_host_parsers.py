"""The readers of HTCondor's output and of its files."""

import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import classads, commands, schedd, starters
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon, Installation
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.startd import Startd
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.claims import JOB_ATTRIBUTES
from unit.on_hosts.daemon_data import each_version, path_of, recorded, seeded

COLUMNS = ["ClusterId", "ProcId", "JobUniverse", *JOB_ATTRIBUTES]


class Replying:
    """An installation whose programs all print one thing."""

    def __init__(self, output):
        self.output = output
        self.calls = []

    def run(self, *argv, environment=None):
        self.calls.append(argv)
        return self.output

    def status(self, *__):
        return classads.parse_json(self.output)


def jobs_in(output, constraint=None):
    return schedd.Schedd(Replying(output), "<address>").jobs(JOB_ATTRIBUTES, constraint)


@seeded
@given(st.binary())
def test_any_bytes_survive_as_one_string_literal(raw):
    quoted = '"' + "".join(chr(byte) if chr(byte) in "az 09" else f"\\{byte:03o}" for byte in raw) + '"'
    assert os.fsencode(classads.literal(quoted)) == raw


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("12", 12),
        ('"12"', "12"),
        ('""', ""),
        (r'"a\tb\"c\\"', 'a\tb"c\\'),
        ("undefined", None),
        ('"', None),
        ("²", None),
    ],
)
def test_printed_values(printed, value):
    assert classads.literal(printed) == value


def test_a_value_of_the_wrong_type_is_no_value():
    ad = {"Text": "7", "Flag": True, "Real": 2.5}
    assert [classads.number(ad, name) for name in (*ad, "Missing")] == [None, None, 2, None]
    assert [classads.text(ad, name) for name in (*ad, "Missing")] == ["7", "", "", ""]


@each_version
def test_json_is_whole_or_no_answer(version):
    output = recorded(version, "slots.json").rstrip()
    assert len(classads.parse_json(output)) == output.count('"Name":')
    assert classads.parse_json("") == []
    for length in range(1, len(output), 37):
        with pytest.raises(NoAnswerError):
            classads.parse_json(output[:length])


@each_version
def test_queue_listing(version):
    rows = jobs_in(recorded(version, "queue-ap2.txt"))
    assert [(row["JobStatus"], row["RemoteHost"]) for row in rows] == [(1, None)] * 2
    assert all(row["GlobalJobId"].startswith(f"ap2.pool.test#{row['ClusterId']}.0#") for row in rows)


@each_version
def test_a_listing_cut_anywhere_never_gives_fewer_jobs(version):
    output = recorded(version, "queue-ap1.txt")
    last_total = output.index(" jobs;", output.index("all users"))
    for length in range(last_total):
        with pytest.raises(NoAnswerError):
            jobs_in(output[:length])


@each_version
@pytest.mark.parametrize("constraint", [None, "true"])
def test_a_listing_that_lacks_a_row_is_no_answer(version, constraint):
    with pytest.raises(NoAnswerError, match="its total for query"):
        jobs_in(recorded(version, "queue-ap1.txt").partition("\n")[2], constraint)


@each_version
def test_one_users_jobs_are_not_the_whole_queue(version):
    with pytest.raises(NoAnswerError, match="all users is 9"):
        jobs_in(recorded(version, "queue-ap2.txt").replace("all users: 2", "all users: 9"))


@each_version
def test_totals_leave_out_scheduler_universe_jobs(version):
    output = recorded(version, "queue-ap2.txt").replace("\t0\t5\t", "\t0\t7\t", 1).replace(": 2 jobs", ": 1 jobs")
    assert len(jobs_in(output)) == 2


@each_version
def test_schedd_identity_needs_a_birthdate(version):
    (ad,) = json.loads(recorded(version, "schedd-ap1.json"))
    identity = schedd.Schedd(Replying(json.dumps([ad])), "").identity()
    assert (identity.name, identity.birthdate) == ("ap1.pool.test", ad["JobQueueBirthdate"])
    for ads in [], [ad, ad], [{**ad, "JobQueueBirthdate": None}]:
        with pytest.raises(NoAnswerError):
            schedd.Schedd(Replying(json.dumps(ads)), "").identity()


def schedd_address(ad_file, address_file="", name="SCHEDD"):
    knobs = {"SCHEDD_DAEMON_AD_FILE": str(ad_file), "SCHEDD_ADDRESS_FILE": str(address_file)}
    return schedd.address_of(Daemon(name, Config(knobs)))


@each_version
def test_address_in_a_schedds_ad_file(version, tmp_path):
    (ad,) = json.loads(recorded(version, "schedd-ap2.json"))
    assert schedd_address(path_of(version, "schedd_classad.txt")) == ad["MyAddress"]
    with pytest.raises(NoAnswerError, match="not running"):
        schedd_address(tmp_path / "missing")
    with pytest.raises(NoAnswerError, match="no address"):
        schedd_address(path_of(version, "config.txt"))


@each_version
def test_an_ad_file_that_a_full_disk_emptied_gives_way_to_the_main_schedds_address_file(version, tmp_path):
    (ad,) = json.loads(recorded(version, "schedd-ap2.json"))
    emptied, address = tmp_path / "ad", tmp_path / "address"
    emptied.touch()
    address.write_text(f"{ad['MyAddress']}\nanother line\n")
    assert schedd_address(emptied, address) == ad["MyAddress"]
    with pytest.raises(NoAnswerError, match="not running"):
        schedd_address(tmp_path / "missing", address)
    with pytest.raises(NoAnswerError, match="no address"):
        schedd_address(emptied, address, name="SCHEDD2")
    address.write_text(ad["MyAddress"][:-5])
    with pytest.raises(NoAnswerError, match="no address"):
        schedd_address(emptied, address)


@each_version
@pytest.mark.parametrize(
    ("added", "value"),
    [
        ("103 0.0 NextClusterNum 4711\n", 4711),
        ("103 0.0 NextClusterNum 4711\n103 0.0 NextClusterNum 4", 4711),
        ('103 0.0 NextClusterNum 4711\n103 9.0 Args "103 0.0 NextClusterNum 1"\n', 4711),
    ],
)
def test_next_cluster_is_the_last_whole_entry(version, tmp_path, added, value):
    (tmp_path / "log").write_text(recorded(version, "job_queue.log.txt") + added)
    assert schedd.next_cluster(tmp_path / "log") == value


@pytest.mark.parametrize("content", ["", "107 1 CreationTimestamp 1\n"])
def test_a_log_without_a_counter_is_no_answer(tmp_path, content):
    (tmp_path / "log").write_text(content)
    with pytest.raises(NoAnswerError):
        schedd.next_cluster(tmp_path / "log")


@each_version
def test_configuration_dump(version):
    dump = recorded(version, "config.txt")
    config = Config.from_dump(dump + dump[: dump.index("@end")])
    assert config.text("execute") == "/var/lib/condor/execute"  # not the line inside a multi-line value
    assert (config.words("DAEMON_LIST"), config.text("BASE_CGROUP")) == (["MASTER", "STARTD"], "")
    assert (config.integer("KILLING_TIMEOUT"), config.integer("MachineMaxVacateTime")) == (30, None)
    assert (config.flag("RUNBENCHMARKS"), config.flag("MachineMaxVacateTime")) == (False, None)
    assert [Config({"A": text}).flag("A") for text in ("TRUE", "0", "t", "f", "yes")] == [True, False, None, None, None]
    assert [match[1] for match, __ in config.matching(r"(\w+)_HOOK_JOB_EXIT")] == ["SLOWEXIT"]


@pytest.mark.parametrize(
    ("text", "value"), [("10 * 60", 600), ("(2*3)", 6), ("10 + 60", 70), ("-1", -1), ("10 Mb", None), ("", None)]
)
def test_integers_in_the_configuration(text, value):
    assert Config({"A": text}).integer("a") == value


@each_version
def test_each_starter_names_a_slot_of_the_startd(version):
    busy = {ad["Name"] for ad in json.loads(recorded(version, "slots.json")) if "JobId" in ad}
    served = {starters.slot_served(line.split()) for line in recorded(version, "starters.txt").splitlines()}
    assert served == set(map(starters.short_slot_name, busy))


@pytest.mark.parametrize(
    ("options", "slot"),
    [("-a 12.0 -slot-name slot1_3", "slot1_3"), ("-a 12.0", None), ("-job-cluster 3 -job-proc 0", None), ("-a", None)],
)
def test_a_log_suffix_is_not_a_slot(options, slot):
    assert starters.slot_served(["condor_starter", "-f", *options.split()]) == slot


@pytest.mark.parametrize("content", ["", "$CondorVersion: 25.14.1 $\n", None])
def test_startd_without_an_address_is_no_answer(tmp_path, content):
    if content is not None:
        (tmp_path / "address").write_text(content)
    with pytest.raises(NoAnswerError):
        Startd.of(Replying(""), Daemon("STARTD", Config({"STARTD_ADDRESS_FILE": str(tmp_path / "address")})))


def test_startd_without_slots_is_no_answer():
    with pytest.raises(NoAnswerError):
        Startd(Replying(""), "<address>").slots()


def test_a_name_that_would_vacate_the_whole_node_is_never_sent():
    condor = Replying("")
    with pytest.raises(NoAnswerError, match="whole node"):
        Startd(condor, "<address>").vacate("ep1.pool.test")
    assert condor.calls == []


@pytest.mark.parametrize(
    ("script", "timeout", "message"),
    [("print('part'); raise SystemExit('broke off')", 60, "broke off"), ("import time; time.sleep(600)", 0.1, "0.1 s")],
)
def test_a_program_that_fails_or_hangs_gives_no_output(script, timeout, message):
    with pytest.raises(NoAnswerError, match=message):
        commands.run([sys.executable, "-c", script], timeout, {})


def test_each_daemons_view_of_the_configuration_is_read_once(monkeypatch):
    asked = []

    def run(program, *arguments, environment):
        asked.append(arguments)
        return f"DAEMON_LIST = STARTD\nSTARTD = /usr/sbin/condor_startd\nASKED_AS = {arguments[1]}\n"

    condor = Installation(1)
    monkeypatch.setattr(condor, "run", run)
    for __ in range(2):
        views = [condor.daemons("STARTD")[0].config, condor.config_of("STARTD"), condor.config_of("STARTER")]
        assert [view.text("ASKED_AS") for view in views] == ["STARTD", "STARTD", "STARTER"]
    assert len(asked) == 3
