"""Slots that do not name their schedd, and jobs that the totals leave out, on a recorded moment of a 25.14 pool."""

import json
import re

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.schedd import Schedd
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.dead_node import judge as dead
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.claims import (
    JOB_ATTRIBUTES,
    Queue,
    claims_in,
    schedd_of,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.queues import about_these, ask_schedds
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.schedds import has_job
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.slot_ads import Node
from unit.on_hosts.daemon_data import recorded
from unit.on_hosts.test_ghost_judge import Moment, ruling

FOLDER = "25.14/preemption"
MOMENT = Moment(FOLDER)
AP1, AP2 = "ap1.pool.test", "ap2.pool.test"


def slot(case, **changes):
    (ad,) = [ad for ad in MOMENT.slots if ad["Name"] in MOMENT.cases[case]]
    return {**ad, **changes}


class Schedds:
    """An installation that reaches both recorded schedds, and the collector's ads of them."""

    def __init__(self):
        self.ads = {name: json.loads(recorded(FOLDER, f"schedd-{name[:3]}.json"))[0] for name in (AP1, AP2)}
        self.listings = {name: recorded(FOLDER, f"queue-{name[:3]}.txt") for name in (AP1, AP2)}

    def _at(self, address):
        return next(name for name, ad in self.ads.items() if ad["MyAddress"] == address)

    def status(self, attributes, *arguments):
        return [self.ads[self._at(arguments[-1])]]

    def run(self, *__, environment):
        with open(environment["_CONDOR_SCHEDD_ADDRESS_FILE"]) as file:
            return self.listings[self._at(file.read().strip())]

    def schedd(self, name):
        return Schedd(self, self.ads[name]["MyAddress"])

    def answers(self, ads):
        return ask_schedds(self, list(self.ads.values()), claims_in(ads), about_these)

    def ruling(self, ad):
        (claim,), (queue,) = claims_in([ad]), self.answers([ad]).values()
        return ruling(claim, queue)


@pytest.fixture
def schedds():
    return Schedds()


def test_only_the_ghost_is_named(schedds):
    cases = MOMENT.cases.keys() - {"staging"}
    assert {case: found for case in cases if (found := schedds.ruling(slot(case)))} == {"ghost": ("leak", "job_gone")}


def test_a_dead_nodes_ads_go_by_the_same_rule(schedds):
    ads = [slot(case) for case in ("ghost", "winner", "winner_with_edited_id")]
    found = dead.judge(Node("ep1.pool.test", ads, 5000), False, schedds.answers(ads))
    assert [one.reason for one in found] == ["job_gone", "job_backed", "job_backed"]
    assert found[0].details["schedd"] == AP2


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"GlobalJobId": "two@ap1#22.0#1798587809"}, "two@ap1"),
        ({"GlobalJobId": "ha@#22.0"}, "ha@"),
        ({"GlobalJobId": "a#1.0#7@ap1#22.0#1798587809"}, "a#1.0#7@ap1"),
        ({"GlobalJobId": "anything"}, AP1),
        ({"RemoteScheddName": "renamed@ap1"}, "renamed@ap1"),
        ({"ClientMachine": None}, ""),  # fetched work
    ],
)
def test_the_schedd_of_a_slot(changes, name):
    assert schedd_of(slot("winner", **changes)) == name


def test_a_second_schedd_of_the_claiming_host_has_a_say(schedds):
    schedds.ads[AP2]["Machine"] = AP1
    assert schedds.ruling(slot("winner_with_edited_id")) is None
    schedds.ads[AP2]["Name"], edited = f"two@{AP1}", slot("winner", ClientMachine="ap1.private")
    assert schedds.ruling({**edited, "GlobalJobId": f"two@{AP1}#{edited['JobId']}#2000000000"}) is None
    schedds.ads[AP2]["Name"] = AP2
    ghost = slot("ghost", ClientMachine=AP1)
    assert schedds.ruling(ghost) == ("leak", "job_gone")
    schedds.listings[AP1] = ""
    assert schedds.ruling(ghost) == schedds.ruling(slot("winner_with_edited_id")) == ("unknown", "other_schedd")
    named = {**ghost, "RemoteScheddName": AP2}
    assert ruling(claims_in([named])[0], schedds.answers([ghost, named])[AP2]) == ("leak", "job_gone")


def test_a_schedd_that_only_the_job_names_proves_nothing_about_another_hosts_claim(schedds):
    del schedds.ads[AP1]
    assert schedds.ruling(slot("winner_with_edited_id")) == ("unknown", "other_schedd")
    (idle, *__) = schedds.schedd(AP2).jobs(JOB_ATTRIBUTES)
    assert schedds.ruling(slot("winner", GlobalJobId=idle["GlobalJobId"])) == ("unknown", "other_schedd")
    assert schedds.ruling(slot("ghost", ClientMachine="ap2.private")) == ("leak", "job_gone")


def test_an_edited_id_does_not_stand_in_for_another_owners_job(schedds):
    schedd, victim = schedds.schedd(AP1), MOMENT.claim("victim_vacating")
    jobs = schedd.jobs(JOB_ATTRIBUTES)
    impostor = {**jobs[-1], "GlobalJobId": victim.job}
    assert ruling(victim, Queue(schedd.identity(), schedd.address, [*jobs, impostor])) is None


@pytest.mark.parametrize(
    ("case", "changes", "expected"),
    [
        ("winner", {}, True),
        ("winner", {"Name": "slot1_9@ep1.pool.test"}, True),
        ("winner", {"GlobalJobId": None}, True),
        ("winner", {"RemoteScheddName": AP2}, False),
        ("winner_with_edited_id", {}, True),
        ("winner_still_vacating", {}, True),
        ("victim_vacating", {}, True),
    ],
)
def test_a_queued_job_finds_its_slot(schedds, case, changes, expected):
    schedd = schedds.schedd(AP1)
    (job,) = [job for job in schedd.jobs(JOB_ATTRIBUTES) if job["RemoteHost"] == slot(case)["Name"]]
    others = [ad for ad in MOMENT.slots if ad != slot(case)]  # the ghost has the id of victim_vacating
    assert has_job([*others, slot(case, **changes)], job, schedd.identity()) == expected
    assert not has_job(others, job, schedd.identity())


@pytest.mark.parametrize(
    ("version", "expected"), [("25.10.1", ("unknown", "maybe_data_slot")), ("25.11.0", ("leak", "claim_disowned"))]
)
def test_a_data_slot_without_its_mark_is_spared(schedds, version, expected):
    assert claims_in([slot("staging")]) == []
    for ad in schedds.ads.values():
        ad["CondorVersion"] = ad["CondorVersion"].replace("25.14.1", version)
    assert schedds.ruling(slot("staging", IsDataSlot=None)) == expected
    assert schedds.ruling(slot("ghost")) == ("leak", "job_gone")
    assert schedds.ruling(slot("ghost", JobPid=None, HasCommonFilesTransfer=None)) == ("leak", "job_gone")


@pytest.mark.parametrize(("name", "status"), [(AP1, 9), (AP2, 10)])
def test_jobs_that_the_totals_leave_out_are_in_a_whole_answer(schedds, name, status):
    assert schedds.schedd(name).jobs(JOB_ATTRIBUTES)[-1]["JobStatus"] == status
    whole = schedds.listings[name]
    for damaged in whole.partition("\n")[2], whole.partition("Total")[0]:
        schedds.listings[name] = damaged
        with pytest.raises(NoAnswerError):
            schedds.schedd(name).jobs(JOB_ATTRIBUTES)


@pytest.mark.parametrize("total", [1, 2], ids=["until 25.12", "from 25.13"])
def test_a_failed_job_is_counted_or_not(schedds, total):
    listing = schedds.listings[AP2].replace('"\t10\t', '"\t8\t')
    schedds.listings[AP2] = re.sub(r"\d+ jobs;", f"{total} jobs;", listing)
    assert [job["JobStatus"] for job in schedds.schedd(AP2).jobs(JOB_ATTRIBUTES)] == [1, 8]
