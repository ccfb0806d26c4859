"""What the controller makes of a host's answers. No step without an answer may pass for clean."""

from datetime import datetime, timezone
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import answer_of
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import judge
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import merge, model
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import gate, host_steps, plans, pools, reporting
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.records import (
    HostRecord,
    PoolRecord,
    list_each_cause_once,
)
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.state import RunRecord, State
from testpool.scripted import dead, record, result, survey

NOW = datetime.now(timezone.utc)
EMPTY_PLAN = plans.Plan(("cm",), NOW, NOW, {})
DOWN = PoolRecord(tried=["a"], trouble="it is down")
SUSPECT = PoolRecord(tried=["a"], answer={"hosts": {"a": {"ghost_slot": None}}})


def node(name="a", **more):
    kinds = {"orphan_proc": result("orphan_proc"), "spool": result("spool")}
    return record(name, survey(kinds, questions={"ghost_slot": "[]"}, **more))


def leaking():
    return record("a", survey({"spool": result("spool", "x")}))


def ends(host, *fields):
    return [tuple(one[field] for field in fields) for own in host.final.values() for one in own["findings"]]


def report_of(*hosts, inventory=()):
    return reporting.build(hosts, RunRecord("remediate"), pools.NodeNames(hosts, inventory), False)


@pytest.mark.parametrize(
    ("pool", "why"),
    [(PoolRecord(), "no host could query"), (DOWN, "asked from a, it is down"), (SUSPECT, "ended without a result")],
)
def test_a_question_without_an_answer_is_unknown(pool, why):
    host = node()
    host.take_pool_answer(pool)
    ((kind, verdict, evidence),) = ends(host, "kind", "verdict", "evidence")
    assert (kind, verdict, why in evidence) == ("ghost_slot", "unknown", True)


def test_a_kind_of_the_pool_is_unknown_under_the_last_host_that_tried():
    hosts = [record(name, looked_for=["dead_node"]) for name in "ab"]
    for host in hosts:
        host.take_pool_answer(DOWN)
    assert [ends(host, "kind", "verdict") for host in hosts] == [[("dead_node", "unknown")], []]


def test_an_unsettled_kind_is_proved_on_its_host_with_what_it_can_hold():
    host = node()
    host.take_pool_answer(SUSPECT)
    host.take_failed_proof("it hangs")
    assert (host.to_prove, ends(host, "evidence")) == (["ghost_slot", "orphan_proc"], [("Not checked: it hangs.",)])


@pytest.mark.parametrize(
    ("pool", "plan", "may_clear", "ending"),
    [
        (None, None, True, ("failed", "not_confirmed")),
        ("cm", None, True, ("held_back", "pool_budget")),
        ("other", None, False, ("none", "")),
        (None, EMPTY_PLAN, True, ("held_back", "not_listed")),
        (None, EMPTY_PLAN, False, ("none", "")),
    ],
)
def test_a_leak_that_was_not_cleared_says_why(pool, plan, may_clear, ending):
    host = leaking()
    gate.decide(host, [{"pool": pool, "kind": "spool", "detail": ""}], plan, may_clear)
    assert ends(host, "outcome", "outcome_reason") == [ending]


def test_a_holder_over_the_pools_budget_stays_held_back_after_the_hosts_last_look():
    kinds = {"orphan_proc": result("orphan_proc", "7"), "execute_dir": result("execute_dir", "dir_7")}
    host = record("a", survey(kinds), clear=list(kinds))
    gate.decide(host, [{"pool": "cm", "kind": "orphan_proc", "detail": ""}], None, True)
    host.take_clearing({"kinds": {**kinds, "execute_dir": result("execute_dir", "dir_7", outcome="cleared")}})
    assert (host.to_clear, ends(host, "outcome")) == (["execute_dir"], [("held_back",), ("cleared",)])


def test_each_dead_node_has_exact_totals_also_beyond_the_cap_and_after_the_gate():
    host = record("cm", survey({"dead_node": dead("EP1.test", "two@ep2.test", "x.test", most=1)}))
    gate.decide(host, [{"pool": "cm", "kind": "dead_node", "detail": ""}], None, True)
    report = report_of(host, record("rack4", survey(machine="ep2.test")), inventory=["ep1", "ep2", "rack4"])
    totals = {one["host"]: (one["totals"]["held_back"], one["totals"]["findings_omitted"]) for one in report["nodes"]}
    assert totals == {"ep1": (2, 1), "rack4": (2, 2), "x.test": (2, 2)}
    assert (report["summary"]["held_back"], report["summary"]["healthy"]) == (6, 1)


def test_a_dead_node_that_two_slices_found_counts_once_as_the_one_that_cleared_it():
    outcomes = {"a": "cleared", "b": "none"}
    hosts = [record(name, survey({"dead_node": dead("x.test", outcome=one)})) for name, one in outcomes.items()]
    merged = merge.merged(map(report_of, hosts))
    assert [(one["host"], one["outcome"]) for one in merged["findings"]] == [("x.test", "cleared")] * 2
    assert ([one["asked_from"] for one in merged["nodes"]], merged["summary"]["leak"]) == (["a"], 2)


def test_the_play_fails_for_a_failed_action_and_else_only_for_the_verdicts_named():
    def failure(host, *fail_on):
        return model.failure(report_of(host), fail_on)

    tried = leaking()
    gate.decide(tried, [], None, True)
    assert failure(tried) == "1 leak could not be cleared"
    tried.take_clearing({"kinds": {"spool": result("spool", "x", outcome="cleared")}})
    assert (failure(leaking()), failure(tried, "leak", "unknown")) == (None, None)
    assert failure(leaking(), "leak") == "condor_cleanup_fail_on has leak, of which there are 1"
    assert failure(HostRecord("a"), "unknown").startswith("condor_cleanup_fail_on has unknown, of which there are 1")


def test_central_linux_hosts_query_and_only_about_their_own_pool():
    hosts = [node("ep", daemons=[]), record("ap"), record("cm", survey(daemons=["COLLECTOR"]))]
    hosts += [record("win", survey(daemons=["COLLECTOR"], can_query_pool=False)), record("ep2", survey(daemons=[]))]
    assert pools.hosts_to_query_from(hosts) == ["cm", "ap", "ep"]
    far = node("far", collector_host="other")
    pools.assign([*hosts, far])
    assert pools.questions([*hosts, far], hosts[2], True) == {"ghost_slot": {"ep": "[]"}}


def test_a_query_that_ansible_cuts_short_leaves_the_pools_kinds_unknown(tmp_path):
    def time_out(*__):
        raise KeyboardInterrupt

    batch = {"ansible_play_batch": ["a"]}
    task = SimpleNamespace(local_tmp=tmp_path, play_id="p", variables=batch, run_on_host=time_out)
    host = record("a", looked_for=["dead_node"])
    State(task).save(host, RunRecord(pools={"cm": PoolRecord()}))
    with pytest.raises(KeyboardInterrupt):
        host_steps.query_pool(task, "a")
    host.take_pool_answer(State(task).run.pools["cm"])
    assert ends(host, "kind", "verdict") == [("dead_node", "unknown")]


def test_a_schedd_that_is_down_is_listed_once_and_leaves_no_host_clean():
    down = Look([judge.unanswered_schedd("ap1", NoAnswerError("it is down"), 64)])
    hosts = [record(name, survey({"ghost_slot": answer_of(down, name, 200)})) for name in "abc"]
    list_each_cause_once(hosts)
    report = report_of(*hosts)
    assert [one["details"] for one in report["findings"]] == [{"schedd": "ap1", "slots": 192, "hosts": 3}]
    assert [host["kinds"]["ghost_slot"]["unknown"] for host in report["hosts"].values()] == [1, 1, 1]


def test_orphans_that_were_to_be_taken_along_are_not_confirmed_until_the_host_answers():
    kinds = {"orphan_proc": result("orphan_proc", "7"), "job_leftover": result("job_leftover", "cgroup")}
    host = record("a", survey(kinds), clear=["job_leftover"])
    gate.decide(host, [], None, True)
    assert ends(host, "outcome_reason") == [("not_confirmed",)] * 2
    host.take_clearing({"kinds": {name: result(name, "x", outcome="cleared") for name in kinds}})
    assert ends(host, "outcome") == [("cleared",)] * 2
