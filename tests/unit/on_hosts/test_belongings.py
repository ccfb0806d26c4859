"""What goes with a starter that we have killed, and what does not."""

import os
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.exclusions import Exclusions
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Origin, Traits
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers import remains
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers.belongings import Belongings
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers.records import Starter
from unit.leaks import finding
from unit.on_hosts import test_leftover_guards
from unit.on_hosts.leftover_host import NO_PID, VOLUME, starter
from unit.on_hosts.test_leftover_guards import REMOVALS, make_anew

host, node = test_leftover_guards.host, test_leftover_guards.node
IGNORES_TERM = "trap '' TERM; echo; read line"


@pytest.fixture
def journal():
    return []


@pytest.fixture
def due(host, journal):
    def write(event, findings):
        journal.extend(
            (one.outcome if one.outcome == "failed" else event, one.reason.partition("_")[0], len(host.done))
            for one in findings
        )

    return lambda *rules: SimpleNamespace(exclusions=Exclusions("", rules), journal=write)


@pytest.fixture
def ghost(host, node, monkeypatch):
    monkeypatch.setattr(remains, "GRACE_SECONDS", 0.2)
    process = node.start("echo; read line; sleep 60 & echo; read line")
    host.add_cgroup(), host.add_container(process.pid), host.add_volume()
    host.starters.append(Starter(process, "slot1_2", VOLUME))
    return process


@pytest.fixture
def killing(host, node, ghost, due):
    """Kills the starter. Gives how many things went with it, and whether its cgroup stays."""

    def killing(*rules, meanwhile=lambda: None, kills=True, slot="slot1_2@ep1.pool.test", is_stranded=False):
        leak = finding("ghost", owner="carol", origin=Origin(slot=slot), traits=Traits((slot,), (), (host.sandbox,)))
        noted = Belongings(host.condor()).of_starters([(leak, ghost)], have_their_slots=not is_stranded)
        if kills:
            node.children[0].kill(), node.children[0].wait()
        del host.starters[0]
        meanwhile()
        (ended,) = noted.cleared_with([leak.ended("cleared", "starter_killed")], due(*rules))
        return ended.outcome_detail.count("went with it"), host.cgroup.exists()

    return killing


def test_they_are_listed_beforehand_and_nothing_is_touched(host, ghost):
    starters = [(finding("ghost"), ghost), (finding("other"), starter().process)]
    listed = Belongings(host.condor()).of_starters(starters, True).in_words()
    container, volume = f"job container HTCJob2_0_slot1_2_PID{ghost.pid}", f"logical volume condor_STARTD/{VOLUME}"
    assert (listed, host.done) == ({"ghost": [container, volume, f"job cgroup {host.cgroup}"]}, [])


def test_all_that_it_left_goes_and_is_journalled_first(host, killing, journal):
    assert (killing(), host.done) == ((3, False), REMOVALS)
    assert journal[:3] == [("intent", "container", 0), ("outcome", "container", 1), ("intent", "volume", 1)]


def test_nothing_goes_while_it_lives(host, node, killing):
    host.members.append(job := node.start())
    assert (killing(kills=False), host.done, processes.is_running(job)) == ((0, True), [], True)


def test_exclusions_hold(killing):
    assert killing({"slot": "slot1_2"}) == (0, True)


def test_cgroup_that_the_next_job_made_anew_is_spared(host, node, killing):
    host.members.append(job := node.start())
    assert (killing(meanwhile=lambda: make_anew(host.cgroup)), processes.is_running(job)) == ((2, True), True)


def test_cgroup_and_volume_that_the_next_job_took_over_are_spared(host, node, killing):
    """Without unique names, a volume is named after its slot."""
    host.members.append(job := node.start())
    assert (killing(meanwhile=lambda: host.starters.append(starter(7))), processes.is_running(job)) == ((1, True), True)


def test_cgroup_that_it_shared_with_its_slots_next_job_is_not_its_own(host, node, killing):
    host.starters.append(starter(7, volume="next"))
    host.members.append(job := node.start())
    assert (killing(meanwhile=host.starters.clear), processes.is_running(job)) == ((2, True), True)


def test_processes_in_its_cgroup_are_ended_first(host, node, killing, journal):
    host.members += [node.start(), node.start(IGNORES_TERM)]
    stranger = node.start()
    assert (killing(), processes.is_running(stranger)) == ((3, False), True)
    assert [child.wait() for child in node.children[1:3]] == [-15, -9]
    assert journal[:3] == [("intent", "left", 0), ("outcome", "left", 0), ("intent", "container", 0)]


def test_job_that_takes_the_slot_during_the_grace_time_is_not_hit(host, node, killing, monkeypatch, journal):
    def next_job_comes(members, number, send=processes.send_to_all):
        send(members, number)
        host.starters.append(starter(7, volume="next"))
        host.members.append(node.start())

    host.members.append(node.start(IGNORES_TERM))
    monkeypatch.setattr(processes, "send_to_all", next_job_comes)
    assert (killing(), [processes.is_running(one) for one in host.members]) == ((2, True), [True, True])
    assert journal[1] == ("failed", "left", 0)


def test_journal_says_so_if_a_process_that_may_not_be_ended_has_joined(host, node, killing, monkeypatch, journal):
    def another_joins(members, number, send=processes.send_to_all):
        send(members, number)
        host.members.append(node.start(name="precious"))

    host.members.append(node.start())
    monkeypatch.setattr(processes, "send_to_all", another_joins)
    assert (killing({"command": "precious"}), journal[1]) == ((2, True), ("failed", "left", 0))
    assert [processes.is_running(one) for one in host.members] == [False, True]


@pytest.mark.parametrize("about_the_job", [{"owner": "carol"}, {"path": "*/dir_*"}, {"slot": "*@ep1.*"}])
def test_exclusion_that_names_a_command_of_one_job_holds(host, node, killing, about_the_job):
    host.members.append(member := node.start(name="precious"))
    assert (killing({**about_the_job, "command": "precious"}), processes.is_running(member)) == ((2, True), True)


@pytest.mark.parametrize("how", [{"is_stranded": True}, {"slot": "slot1_2@second@ep1.pool.test"}])
def test_slots_short_name_alone_ends_no_process(host, node, killing, how):
    """A later job may have had a stranded starter's slot, and a second startd has slots of the same names."""
    host.members.append(member := node.start())
    assert (killing(**how), processes.is_running(member)) == ((2, True), True)


@pytest.mark.parametrize("is_of_the_same_account", [True, False])
def test_stranded_starters_cgroup_is_known_by_its_job(host, node, ghost, killing, monkeypatch, is_of_the_same_account):
    node.go_on(ghost)
    host.members += [*processes.ProcessTable().children(ghost), detached := node.start()]
    if not is_of_the_same_account:
        monkeypatch.setattr(processes, "real_uid", lambda one: os.getuid() + (one.pid == detached.pid))
    assert killing(is_stranded=True) == ((3, False) if is_of_the_same_account else (2, True))
    assert processes.is_running(detached) != is_of_the_same_account


@pytest.mark.parametrize("why", ["excluded", "older", "terminal", "daemon"])
def test_no_process_is_signalled_if_one_may_not_be(host, node, killing, monkeypatch, journal, why):
    changes, read = {"older": {"start": 0}, "terminal": {"has_terminal": True}}.get(why, {}), processes.read
    host.members += [node.start(), odd := node.start(name="precious")._replace(**changes)]
    monkeypatch.setattr(processes, "read", lambda pid: odd if pid == odd.pid else read(pid))
    monkeypatch.setattr(processes, "real_uid", lambda one: NO_PID if (one, why) == (odd, "daemon") else os.getuid())
    assert killing(*[{"command": "precious"}] * (why == "excluded")) == (2, True)
    assert [child.poll() for child in node.children[1:]] == [None, None]
    assert "left" not in {reason for __, reason, __ in journal}


def test_cgroup_goes_with_the_orphan_that_kept_it(host, node, due):
    host.add_cgroup()
    host.members.append(orphan := node.start())
    noted = Belongings(host.condor()).of_orphans({"orphan": [orphan], "stranger": [node.start()]})
    for child in node.children:
        child.kill(), child.wait()
    ended = noted.cleared_with([finding(name).ended("cleared", "killed") for name in ("stranger", "orphan")], due())
    assert (["went with it" in one.outcome_detail for one in ended], host.cgroup.exists()) == ([False, True], False)
