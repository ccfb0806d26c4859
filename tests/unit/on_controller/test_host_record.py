"""What the controller makes of a host's results. No step without an answer may pass for clean."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import model
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import pools
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.host_record import (
    ANSWERS,
    CLEARING,
    GATE,
    PROOF,
    SURVEY,
    HostRecord,
)
from testpool.scripted import result

ASKED = {"item": {"pool": "cm", "host": "a", "for_the_pool": True}}
OPEN = {"mode": "remediate", "hosts": {}, "brakes": [], "plan": None}
GHOSTLY = {"questions": {"ghost_slot": "[]"}, "kinds": {"orphan_proc": result("orphan_proc"), "spool": result("spool")}}


def record(name="a", attempt=None, proof=None, gate=None, clearing=None, daemons=(), **survey):
    about = {"pool": "cm", "daemons": daemons, "machine": name}
    usual = {"htcondor": about, "kinds": {"spool": result("spool", "x")}, "clear": ["spool"], "looked_for": ["spool"]}
    usual["may_ask"] = True
    answers = {"results": [{**ASKED, **attempt}] if attempt else []}
    return HostRecord(
        name, {SURVEY: {**usual, **survey}, ANSWERS: answers, PROOF: proof, GATE: gate or OPEN, CLEARING: clearing}
    )


def ends(host, *fields):
    return [tuple(one[field] for field in fields) for own in host.final.values() for one in own["findings"]]


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({}, "no host could ask"),
        ({"attempt": {"trouble": "it is down"}}, "asked from a, it is down"),
        ({"attempt": {"answers": {"a": {"ghost_slot": None}}}, "proof": {"msg": "it hangs"}}, "it hangs"),
    ],
)
def test_a_question_without_an_answer_is_unknown(given, why):
    ((kind, verdict, evidence),) = ends(record(**GHOSTLY, **given), "kind", "verdict", "evidence")
    assert (kind, verdict, why in evidence) == ("ghost_slot", "unknown", True)


def test_a_kind_of_the_pool_is_unknown_under_the_last_host_that_tried():
    hosts = [record(name, {"trouble": "it is down"}, kinds={}, looked_for=["dead_node"]) for name in "ab"]
    assert [ends(host, "kind", "verdict") for host in hosts] == [[("dead_node", "unknown")], []]


def test_an_unsettled_kind_is_proved_on_its_host_with_what_it_can_hold():
    proof = {"kinds": {"ghost_slot": result("ghost_slot", "slot1")}}
    host = record(attempt={"answers": {"a": {"ghost_slot": None}}}, proof=proof, **GHOSTLY)
    assert (host.kinds_to_prove, ends(host, "subject")) == (["ghost_slot", "orphan_proc"], [("slot1",)])


@pytest.mark.parametrize(
    ("gate", "ending"),
    [
        ({"hosts": {"a": ["spool"]}}, ("failed", "not_confirmed")),
        ({"brakes": [{"pool": "cm", "kind": "spool", "detail": ""}]}, ("held_back", "pool_budget")),
        ({"brakes": [{"pool": "other", "kind": "spool", "detail": ""}]}, ("none", "")),
        ({"plan": {"listed": 0}}, ("held_back", "not_listed")),
        ({"plan": {"listed": 0}, "mode": "audit"}, ("none", "")),
    ],
)
def test_a_leak_that_was_not_cleared_says_why(gate, ending):
    assert ends(record(gate={**OPEN, **gate}), "outcome", "outcome_reason") == [ending]


def test_an_earlier_clean_up_is_not_taken_for_this_runs():
    clearing = {"kinds": {"spool": result("spool", "x", outcome="cleared")}}
    gates = OPEN, {**OPEN, "hosts": {"a": ["spool"]}}
    assert [ends(record(gate=gate, clearing=clearing), "outcome") for gate in gates] == [[("none",)], [("cleared",)]]


def test_the_play_fails_for_a_failed_action_and_else_only_for_the_verdicts_named():
    def failure(host, *fail_on):
        return model.failure(model.build([host], OPEN, False), fail_on)

    tried = {**OPEN, "hosts": {"a": ["spool"]}}
    cleared = record(gate=tried, clearing={"kinds": {"spool": result("spool", "x", outcome="cleared")}})
    assert (failure(record()), failure(cleared, "leak", "unknown")) == (None, None)
    assert failure(record(gate=tried)) == "1 leak could not be cleared"
    assert failure(record(), "leak") == "condor_cleanup_fail_on has leak, of which there are 1"
    assert failure(HostRecord("a", {}), "unknown").startswith(
        "condor_cleanup_fail_on has unknown, of which there are 1"
    )


def test_central_linux_hosts_ask_and_only_about_their_own_pool():
    hosts = [record("ep", **GHOSTLY), record("ap", daemons=["SCHEDD"]), record("cm", daemons=["COLLECTOR"])]
    hosts += [record("win", daemons=["COLLECTOR"], may_ask=False), record("ep2")]
    assert [one["host"] for one in pools.askers(hosts, [], pools.names(hosts))] == ["cm", "ap", "ep"]
    far = record("far", htcondor={"pool": "other"}, **GHOSTLY)
    assert pools.questions([*hosts, far], hosts[2], True) == '{"ghost_slot": {"ep": []}}'
