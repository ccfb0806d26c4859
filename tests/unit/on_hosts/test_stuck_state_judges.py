"""The judges of stranded starters, dead nodes, queued jobs and sandboxes, on a recorded moment of a real pool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.dead_node import judge as dead
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.execute_dir import judge as execute
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.execute_dir.records import (
    Sandbox,
    Surroundings,
    UsingProcess,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.phantom_job import advisor as phantom
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.removed_job import judge as removed_judge
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.slot_ads import Node, nodes_in
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stranded_starter import judge as stranded
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.stranded_starter.observer import client_in
from unit.on_hosts.daemon_data import VERSIONS, seeded
from unit.on_hosts.test_ghost_judge import Moment

NODE = "ep1.pool.test"
PROCESS = Process(100, 5, 1, "condor_starter", "S")
NO_CLAIM = {"RemoteHost": None, "PublicClaimId": None, "PublicClaimIds": None}


@pytest.fixture(scope="module", params=VERSIONS)
def moment(request):
    return Moment(request.param)


@pytest.fixture(scope="module")
def running(moment):
    """A healthy job's ad, and its schedd."""
    claim = moment.claim("parallel")
    queue = moment.queue(claim)
    return {**queue.jobs[claim.job], "JobCurrentStartDate": queue.identity.now - 20}, queue.identity


def of_stranded(running, changes, **fields):
    job, schedd = running
    usual = {"age": 20, "slot": job["RemoteHost"].partition("@")[0], "client": "ap1", "is_connected": False}
    starter = stranded.Stranded(PROCESS, sandbox="/execute/dir_100", **{**usual, **fields})
    return stranded.judge(starter, [stranded.Answer(schedd, [{**job, **change} for change in changes])])


@pytest.mark.parametrize(
    ("changes", "fields", "ruling"),
    [
        ([{}], {}, ("advice", "job_backed")),
        ([{}], {"slot": None}, ("advice", "job_backed")),
        ([{"RemoteHost": f"slot1@{NODE}", "RemoteHosts": None, "AllRemoteHosts": None}], {}, ("advice", "job_backed")),
        ([{"RemoteHost": f"big_gpu2@{NODE}"}], {"slot": "big_gpu2_7"}, ("advice", "job_backed")),
        ([{"RemoteHost": f"big_gpu3@{NODE}"}], {"slot": "big_gpu2_7"}, ("leak", "job_gone")),
        ([{"JobStatus": 3}, {}], {}, ("advice", "job_backed")),
        ([{"JobStatus": 3}], {"is_connected": True}, ("leak", "job_removed")),
        ([{"JobStatus": 3}], {"is_connected": True, "age": 900}, ("unknown", "shadow_connected")),
        ([], {"is_connected": True}, ("unknown", "shadow_connected")),
        ([{}], {"slot": "slot2_1"}, ("leak", "job_gone")),
        ([], {"client": None}, ("advice", "no_schedd")),
        ([], {"runs_exit_hook": True}, ("kept", "exit_hook_running")),
        ([{"JobStatus": 3}], {"runs_exit_hook": True}, ("kept", "exit_hook_running")),
        ([{"JobStatus": 1}], {}, ("advice", "job_backed")),
        ([NO_CLAIM], {}, ("advice", "job_backed")),
        ([{**NO_CLAIM, "JobStatus": 1}], {}, ("leak", "job_gone")),
    ],
)
def test_stranded_starter(running, changes, fields, ruling):
    assert of_stranded(running, changes, **fields)[:2] == ruling


def test_stranded_starter_waits_for_a_lost_queue_and_for_a_silent_schedd(running):
    assert of_stranded(running, [], age=10**6).before_queue
    starter = stranded.Stranded(PROCESS, 20, "slot1_1", "ap1", "/execute/dir_100", False)
    assert stranded.judge(starter, NoAnswerError("down"))[:2] == ("unknown", "no_answer")


@pytest.mark.parametrize(
    ("command", "client"),
    [
        ("condor_starter -f -a slot1_1 ap1.pool.test", "ap1.pool.test"),
        ("condor_starter -f -a slot1_1", None),
        ("condor_starter -f -job-cluster 3 -job-proc 0 -schedd-addr <x>", None),
        ("", None),
    ],
)
def test_client_of_a_starter(command, client):
    assert client_in(command.split()) == client


def of_dead_node(moment, ads, answers=False, outage=None):
    (node,) = nodes_in([{**ad, "LastHeardFrom": 1000} for ad in ads], 5000)
    queues = {claim.schedd: outage or moment.queue(claim) for claim in moment.claims}
    return {one.subject: (one.verdict, one.reason) for one in dead.judge(node, answers, queues)}


def test_dead_node_loses_only_the_ads_that_no_schedd_backs(moment):
    found = of_dead_node(moment, moment.slots)
    assert found[moment.cases["lost_release"][0]] == ("leak", "job_gone")
    assert {found[slot] for slot in moment.cases["parallel"]} == {("kept", "job_backed")}
    assert found[f"slot1@{NODE}"] == ("kept", "node_may_live")


def test_dead_node_with_no_backed_job_loses_every_ad(moment):
    ads = [ad for ad in moment.slots if ad["Name"] in (f"slot1@{NODE}", *moment.cases["lost_release"])]
    assert sorted(of_dead_node(moment, ads).values()) == [("leak", "job_gone"), ("leak", "node_silent")]


def test_no_ad_goes_while_the_startd_answers_or_a_schedd_does_not(moment):
    assert set(of_dead_node(moment, moment.slots, answers=True).values()) == {("kept", "startd_answers")}
    assert {verdict for verdict, __ in of_dead_node(moment, moment.slots, outage=NoAnswerError()).values()} == {
        "unknown",
        "kept",
    }


@pytest.mark.parametrize(
    "change", [{"MyAddress": "<10.0.0.1:0>"}, {"MyAddress": ""}, {"State": None}, {"MyCurrentTime": None}]
)
def test_an_ad_that_no_startd_wrote_is_no_node(moment, change):
    assert nodes_in([{**moment.slots[0], **change}], 5000) == []


def test_dead_node_does_not_take_the_word_of_a_schedd_that_only_has_the_same_name(moment):
    claim = moment.claim("lost_release")
    ad = next(ad for ad in moment.slots if ad["Name"] == claim.slot)
    queue = moment.queue(claim, name="schedd@", machine="ap.elsewhere")
    queue.jobs.clear()
    (finding,) = dead.judge(Node(NODE, [ad], 5000), False, {claim.schedd: queue})
    assert (finding.verdict, finding.reason) == ("unknown", "denial_unclear")


def test_dead_node_waits_for_a_lost_queue_even_if_its_clock_ran_ahead(moment):
    claim = moment.claim("lost_release")
    ad = next(ad for ad in moment.slots if ad["Name"] == claim.slot)
    queue = moment.queue(claim, birthdate=claim.started + 60)
    queue.jobs.clear()
    node = Node(NODE, [{**ad, "JobStart": claim.started + 3600}], 5000)
    (finding,) = dead.judge(node, False, {claim.schedd: queue})
    assert (finding.verdict, finding.before_queue) == ("leak", True)


OFF_SLOT = {"RemoteHost": None}
PINNED = {**OFF_SLOT, removed_judge.PINNED: 1}
GRID = {**OFF_SLOT, "GridJobId": "condor ce 7.0", "GridResource": "condor ce cm", "Managed": "External"}
AUTOMATIC = {"RemoveReason": "The system macro SYSTEM_PERIODIC_REMOVE expression 'true' evaluated to TRUE"}


@pytest.mark.parametrize(
    ("changes", "peers", "ruling"),
    [
        ({removed_judge.PINNED: 1}, "has it", ("kept", "vacating")),
        ({}, {NODE: []}, ("leak", "slot_gone")),
        ({}, {NODE: None}, ("leak", "dead_peer")),
        ({}, {}, ("leak", "dead_peer")),
        ({"RemotePool": "cm.elsewhere"}, {}, ("unknown", "other_pool")),
        ({"RemotePool": "cm.elsewhere"}, {NODE: []}, ("unknown", "other_pool")),
        ({"RemotePool": "cm.elsewhere"}, {NODE: None}, ("unknown", "other_pool")),
        ({}, {NODE: NoAnswerError("a firewall")}, ("unknown", "no_answer")),
        ({**PINNED, "JobFinishedHookDone": 1000}, {}, ("leak", "leave_in_queue")),
        ({**PINNED, "JobFinishedHookDone": 1000, "JobUniverse": 7}, {}, ("leak", "leave_in_queue")),
        ({**PINNED, "JobUniverse": 7}, {}, ("advice", "still_exiting")),
        (OFF_SLOT, {}, ("unknown", "no_pin_found")),
        ({**OFF_SLOT, "JobUniverse": 7}, {}, ("advice", "still_exiting")),
        ({**OFF_SLOT, "Managed": "External", removed_judge.PINNED: 1}, {}, ("advice", "managed")),
        (GRID, {}, ("advice", "grid_peer")),
        ({**GRID, "GridResourceUnavailableTime": 1}, {}, ("leak", "dead_grid_peer")),
        ({**GRID, **AUTOMATIC, "LastJobStatus": 5, "NumHolds": 4}, {}, ("advice", "bouncing")),
        ({**GRID, **AUTOMATIC, "JobStatus": 5, "JobStatusOnRelease": 3, "NumHolds": 4}, {}, ("advice", "bouncing")),
        ({**GRID, "JobStatus": 5, "JobStatusOnRelease": 3, "NumHolds": 1}, {}, None),
        ({**OFF_SLOT, **AUTOMATIC, "LastJobStatus": 5, "NumHolds": 4}, {}, ("unknown", "no_pin_found")),
    ],
)
def test_removed_job(moment, running, changes, peers, ruling):
    job, schedd = running
    job = {**job, "JobStatus": 3, removed_judge.PINNED: None, **changes}
    found = removed_judge.judge(job, schedd, {NODE: moment.slots} if peers == "has it" else peers)
    assert (found and found[:2]) == ruling


@pytest.mark.parametrize(
    ("silence", "peers", "reason"),
    [
        (9000, "has it", None),
        (9000, {}, "lease_expired"),
        (5, {NODE: []}, "slot_denies"),
        (5, {NODE: None}, None),
        (5, {NODE: NoAnswerError()}, None),
    ],
)
def test_phantom_job(moment, running, silence, peers, reason):
    job, schedd = running
    job = {**job, "JobLeaseDuration": 2400, "LastJobLeaseRenewal": schedd.now - silence}
    found = phantom.judge(job, schedd, {NODE: moment.slots} if peers == "has it" else peers)
    assert (found and found.reason) == reason


processes = st.integers(1, 6).map(lambda pid: PROCESS._replace(pid=pid))
surroundings = st.builds(
    Surroundings,
    st.none() | processes,
    st.lists(st.builds(UsingProcess, processes, st.booleans()), max_size=3).map(tuple),
    st.sampled_from([(), (), ("/execute/dir_9/mnt",)]),
    st.lists(processes, max_size=1).map(tuple),
)


@seeded
@given(surroundings, st.sets(st.sampled_from([*(f"{pid}@5" for pid in range(1, 7)), "/execute/dir_9"])))
def test_a_sandbox_is_free_to_go_only_if_nothing_at_all_is_around_it(around, leaked):
    ruling = execute.judge(Sandbox("/execute", "dir_9", 1, 0), around, dict.fromkeys(leaked, "a leak"))
    assert bool(ruling and ruling.verdict == "leak" and not ruling.held_by) == (around == Surroundings())
    if ruling and ruling.held_by:
        assert leaked and not around.mount_points
