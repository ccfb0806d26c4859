"""When a node may go by an answer that another host got. The test's own process stands in for the starter."""

import json
import os
import socket
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import carried, judge
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot.freeing import Ghost
from unit.on_hosts.test_ghost_judge import NODE, Moment

MOMENT = Moment("25.14")
GHOST, HEALTHY = MOMENT.claim("lost_release"), MOMENT.claim("common_files")
REFUSAL = NoAnswerError("it refuses")
STARTER = processes.read(os.getpid())


@pytest.fixture
def answer(monkeypatch):
    collectors = SimpleNamespace(schedds=list, slots_of=lambda __: MOMENT.slots)
    monkeypatch.setattr(carried, "Collectors", lambda __: collectors)
    monkeypatch.setattr(carried, "ask_schedds", lambda *given: {one.schedd: MOMENT.queue(one) for one in given[2]})
    findings = [judge.unanswered(one, REFUSAL)._replace(thing=Ghost(None, one, STARTER)) for one in (GHOST, HEALTHY)]
    with socket.socket():
        yield carried.answer(SimpleNamespace(machine="cm"), carried.question_about(Look(findings)))


def verdict(answer, claim=GHOST, starter=STARTER):
    finding = judge.judge(claim, carried.Carried(answer).word_on(claim, starter, REFUSAL), None, NODE)
    return finding and finding.verdict


def test_it_judges_as_the_schedds_own_answer_would(answer):
    assert (verdict(answer), verdict(answer, HEALTHY), verdict("")) == ("leak", None, "unknown")
    assert verdict(answer, GHOST._replace(claim_id="")) == "leak"


@pytest.mark.parametrize("other", [{"started": 1}, {"job": "ap#1.0#1"}, {"slot": "slot9@x"}, {"claim_id": "<a>#1#2"}])
def test_it_holds_for_no_other_claim(answer, other):
    assert verdict(answer, GHOST._replace(**other)) == "unknown"


@pytest.mark.parametrize("age", [carried.FRESH_SECONDS + 1, -3600], ids=["old", "before a reboot"])
def test_it_must_be_fresh(answer, age):
    given = json.loads(answer)
    assert verdict(json.dumps({**given, "looked_at": given["looked_at"] - age})) == "unknown"


def test_a_starter_that_has_a_new_connection_or_cannot_be_seen_is_spared(answer):
    assert verdict(answer, starter=None) == "unknown"
    with socket.socket():
        assert verdict(answer) == "unknown"


def test_nothing_is_carried_from_a_host_that_got_no_answer_either(answer, monkeypatch):
    monkeypatch.setattr(carried, "ask_schedds", lambda *given: {one.schedd: REFUSAL for one in given[2]})
    assert carried.answer(None, answer) == ""


def test_nothing_is_carried_from_a_pool_that_has_the_same_names_but_not_this_claim(answer):
    carried.Collectors(None).slots_of = lambda __: [{**ad, "JobStart": 1} for ad in MOMENT.slots]
    assert carried.answer(SimpleNamespace(machine="cm"), answer) == ""
