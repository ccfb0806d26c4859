"""The judge of slots, on one recorded moment of a pool with ghosts beside healthy jobs."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.schedd import Identity, parse_listing
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import judge
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot.records import Node, Starter
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import queues
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.claims import (
    JOB_ATTRIBUTES,
    Queue,
    claims_in,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.exit_hooks import exit_hook_seconds
from unit.on_hosts.daemon_data import VERSIONS, recorded, seeded

NODE = Node(vacate_seconds=630)
NO_CLAIM = {"PublicClaimId": None, "PublicClaimIds": None, "RemoteHost": None}


def starter(state="S", **fields):
    return Starter(Process(100, 5, 50, "condor_starter", state), **fields)


class Moment:
    def __init__(self, version):
        self.version = version
        self.slots = json.loads(recorded(version, "slots.json"))
        self.cases = json.loads(recorded(version, "cases.json"))
        self.claims = claims_in(self.slots)

    def claim(self, case, index=0):
        return [claim for claim in self.claims if claim.slot in self.cases[case]][index]

    def queue(self, claim, job=None, **identity):
        """The claim's schedd's answer, with changes to the claim's job and to the schedd's identity."""
        host = claim.schedd.partition(".")[0]
        (ad,) = json.loads(recorded(self.version, f"schedd-{host}.json"))
        rows, __ = parse_listing(
            recorded(self.version, f"queue-{host}.txt"), ["ClusterId", "ProcId", "JobUniverse", *JOB_ATTRIBUTES]
        )
        rows = [{**row, **(job or {})} if row["GlobalJobId"] == claim.job else row for row in rows]
        itself = Identity(ad["Name"], ad["Machine"], ad["JobQueueBirthdate"], ad["MyCurrentTime"])
        return Queue(replace(itself, **identity), ad["MyAddress"], rows)


@pytest.fixture(scope="module", params=VERSIONS)
def moment(request):
    return Moment(request.param)


def ruling(claim, queue, its_starter=None, node=NODE):
    word = queue if isinstance(queue, NoAnswerError) else judge.word_on(claim, queue)
    finding = judge.judge(claim, word, its_starter, node)
    return finding and (finding.verdict, finding.reason)


def test_only_the_ghosts_are_named(moment):
    names = {slot: case for case, slots in moment.cases.items() for slot in slots}
    rulings = {names[one.slot]: found for one in moment.claims if (found := ruling(one, moment.queue(one)))}
    assert rulings == {
        "lost_release": ("leak", "job_gone"),
        "job_idle_again": ("leak", "claim_disowned"),
        "slot_preempting": ("kept", "ending"),
    }


@pytest.mark.parametrize("sign_left", [{"Cpus": 1}, {"IsDataSlot": None}])
def test_a_data_slot_is_no_claim(sign_left):
    (ad,) = [ad for ad in Moment("25.14").slots if ad["Name"].startswith("data")]
    assert claims_in([{**ad, **sign_left}]) == []
    assert len(claims_in([{**ad, "Cpus": 1, "IsDataSlot": None}])) == 1


@pytest.mark.parametrize("missing", [["GlobalJobId"], ["JobId"], ["RemoteScheddName", "ClientMachine"]])
def test_what_names_no_schedds_job_is_no_claim(moment, missing):
    assert claims_in({**ad, **dict.fromkeys(missing)} for ad in moment.slots) == []


@seeded
@given(
    status=st.integers(0, 11),
    state=st.sampled_from(["Claimed", "Preempting"]),
    activity=st.sampled_from(["Busy", "Idle", "Suspended", "Retiring", "Killing", "Vacating", "Cleaning"]),
    age=st.integers(0, 10**7),
    letter=st.sampled_from("SRDTtZ"),
    forgotten=st.sampled_from(["PublicClaimId", "RemoteHost", "GlobalJobId"]),
)
def test_any_word_of_the_claim_prevents_a_leak(moment, status, state, activity, age, letter, forgotten):
    claim = moment.claim("common_files")._replace(state=state, activity=activity, activity_age=age)
    queue = moment.queue(claim, {"JobStatus": status, forgotten: "other"}, now=2 * 10**9)
    assert (ruling(claim, queue, starter(letter)) or ("healthy",))[0] in ("healthy", "advice")


def test_no_answer_is_unknown(moment):
    assert ruling(moment.claim("lost_release"), NoAnswerError("down"), starter("T")) == ("unknown", "no_answer")


def test_parallel_jobs_list_of_slots_counts_only_while_it_holds_claims(moment):
    for index in 0, 1:
        claim = moment.claim("parallel", index)
        assert ruling(claim._replace(claim_id=""), moment.queue(claim)) is None
        assert ruling(claim._replace(slot="other"), moment.queue(claim)) is None
        assert ruling(claim, moment.queue(claim, {**NO_CLAIM, "JobStatus": 1})) == ("leak", "claim_disowned")


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (None, ("unknown", "job_names_no_slot")),
        ("slot1@ep1.pool.test", ("unknown", "job_names_no_slot")),
        ("slot1_1@ep2.pool.test", ("leak", "claim_disowned")),
    ],
)
def test_a_running_job_disowns_a_slot_only_by_naming_another(moment, place, expected):
    claim = moment.claim("job_idle_again")
    assert ruling(claim, moment.queue(claim, {"JobStatus": 2, "RemoteHost": place})) == expected


def test_a_schedd_of_the_same_name_on_another_host_proves_nothing(moment):
    claim = moment.claim("lost_release")
    elsewhere = moment.queue(claim, name="shared@", machine="ap9.pool.test")
    assert ruling(claim, elsewhere) == ("unknown", "other_schedd")
    assert ruling(claim, moment.queue(claim, name="shared@")) == ("leak", "job_gone")


def test_a_claim_from_before_the_queue_is_marked(moment):
    def is_marked(claim, queue):
        return judge.judge(claim, judge.word_on(claim, queue), None, NODE).before_queue

    gone, idle = moment.claim("lost_release"), moment.claim("job_idle_again")
    later = idle.started + gone.started
    assert (is_marked(gone, moment.queue(gone)), is_marked(gone, moment.queue(gone, birthdate=later))) == (False, True)
    # Without the time in a GlobalJobId, the new queue's job of that number looks like the claim's own.
    short = idle.job.rpartition("#")[0]
    assert is_marked(idle._replace(job=short), moment.queue(idle, {"GlobalJobId": short}, birthdate=later))
    assert not is_marked(idle._replace(job=short), moment.queue(idle, {"GlobalJobId": short}))


@pytest.mark.parametrize(
    ("changes", "its_starter", "node", "expected"),
    [
        ({"activity": "Cleaning"}, starter(), NODE, ("kept", "ending")),
        ({"state": "Preempting", "activity": "Killing", "activity_age": 630}, starter(), NODE, ("kept", "ending")),
        ({"state": "Preempting", "activity": "Killing", "activity_age": 631}, starter(), NODE, ("leak", "job_gone")),
        ({"state": "Preempting", "activity": "Vacating", "activity_age": 9999}, starter(), NODE, ("kept", "ending")),
        ({"state": "Preempting", "activity": "Vacating"}, starter("T"), NODE, ("leak", "job_gone")),
        ({}, starter("Z"), NODE, ("advice", "unkillable_starter")),
        ({}, starter(runs_exit_hook=True), NODE, ("kept", "exit_hook_running")),
        ({}, None, NODE._replace(has_exit_hooks=True), ("unknown", "starter_not_seen")),
        ({}, None, NODE._replace(has_starter_exclusions=True), ("unknown", "starter_not_seen")),
        ({}, starter(), Node(630, True, True), ("leak", "job_gone")),
    ],
)
def test_an_unbacked_claim_by_what_its_slot_and_starter_do(moment, changes, its_starter, node, expected):
    claim = moment.claim("lost_release")._replace(**changes)
    assert ruling(claim, moment.queue(claim), its_starter, node) == expected


@pytest.mark.parametrize("status", [3, 4, 5])
def test_a_backed_job_that_never_leaves_is_advice(moment, status):
    claim = moment.claim("common_files")
    job = {"JobStatus": status, "EnteredCurrentStatus": 1000}
    assert ruling(claim, moment.queue(claim, job, now=1630)) is None
    assert ruling(claim, moment.queue(claim, job, now=1631)) == ("advice", "overdue_vacate")


def test_id_follows_one_run_of_one_job(moment):
    claim = moment.claim("lost_release")

    def id_with(**changes):
        return judge.unanswered(claim._replace(**changes), NoAnswerError()).id

    assert id_with(state="Preempting", claim_id="", age=9) == id_with()
    assert len({id_with(), id_with(started=1), id_with(job="other"), id_with(slot="other")}) == 4


def test_only_this_startds_ads_can_be_stale(moment):
    ad = moment.slots[-1]
    stale = {**ad, "Name": "slot1_99@ep1.pool.test", "MyCurrentTime": ad["MyCurrentTime"] - 700}
    others = [
        {**stale, "Name": "slot1_99@glidein@ep1.pool.test"},
        {**stale, "MyAddress": "<192.0.2.1:9618>"},
        {**ad, "Name": ad["Name"].upper()},
    ]
    (finding,) = judge.stale_ads([*moment.slots, *others, stale], moment.slots)
    assert (finding.subject, finding.reason) == (stale["Name"], "stale_ad")
    assert finding.age_seconds == moment.slots[0]["MyCurrentTime"] - stale["MyCurrentTime"]


def test_a_question_about_many_claims_fits_in_one_argument(moment):
    claim = moment.claim("lost_release")
    many = [claim._replace(cluster=number, claim_id=f"{claim.claim_id}{number}") for number in range(2000)]
    assert len(queues.about_these(many)) < 128 * 1024
    assert claim.claim_id in queues.about_these([claim])


@pytest.mark.parametrize(
    ("knobs", "seconds"),
    [
        ({"A_HOOK_PREPARE_JOB": "/x", "A_HOOK_JOB_EXIT_TIMEOUT": "9"}, None),
        ({"A_HOOK_JOB_EXIT": "/x"}, 30),
        ({"A_HOOK_JOB_EXIT": "/x", "STARTER.A_HOOK_JOB_EXIT_TIMEOUT": "10 * 60"}, 600),
        ({"A_HOOK_JOB_EXIT": "/x", "A_HOOK_JOB_EXIT_TIMEOUT": "TARGET.Patience"}, 86400),
    ],
)
def test_how_long_an_exit_hook_may_take(knobs, seconds):
    assert exit_hook_seconds(Config(knobs)) == seconds
