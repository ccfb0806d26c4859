"""Draining a node whose processes cannot be killed, and undoing that."""

import pytest

from testpool.controller import audit, play, remediate
from testpool.jobs import submit
from testpool.provoke import orphans, stage
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

NAMED = {"condor_cleanup_kinds": "stuck_node", "condor_cleanup_clear": "stuck_node"}
FILE = "/etc/condor/config.d/99-poolkeeper_drained.conf"


def said(run):
    return [(one["host"], one["reason"], one["outcome"], one["outcome_reason"]) for one in run.report["findings"]]


@pytest.fixture(scope="module")
def stuck(pool):
    orphans.prepare(pool)
    case = orphans.unkillable(pool)
    pool.ep1.signal("KILL", *case.subjects)
    yield case
    case.undo()


@pytest.fixture(scope="module")
def neighbour(pool, stuck):
    return stage.start(pool)


def test_node_whose_policy_reads_start_is_not_drained(pool, stuck):
    pool.ep1.configure("policy", "Closed = !($(START))\nSTARTD_ATTRS = $(STARTD_ATTRS) Closed\nPREEMPT = Closed")
    run = remediate(pool, "--limit=ep1", **NAMED)
    pool.ep1.configure("policy", "")
    assert said(run) == [("ep1", "cannot_drain", "none", "")]
    assert "PREEMPT -> Closed -> Start" in run.report["findings"][0]["evidence"]
    assert not pool.ep1.exists(FILE)


def test_budget_holds_the_drain_back(pool, stuck):
    budget = {"condor_cleanup_stuck_node_pool_budget_count": "0", "condor_cleanup_ignore_budgets": "false"}
    assert said(remediate(pool, "--limit=ep*", **NAMED, **budget)) == [
        ("ep1", "unkillable", "held_back", "pool_budget")
    ]
    assert not pool.ep1.exists(FILE)


def test_drained_node_keeps_its_job_and_takes_no_other_until_it_is_undrained(pool, stuck, neighbour):
    drained = remediate(pool, "--limit=ep*", condor_cleanup_ignore_budgets="false", **NAMED)
    assert said(drained) == [("ep1", "unkillable", "cleared", "drained")]
    waiting = submit(pool.ap1, on=pool.ep1)
    submit(pool.ap1, on=pool.ep2).wait_until_started()
    until(lambda: waiting.ad().get("LastRejMatchReason"), "the negotiator to find no slot")
    assert waiting.status() == 1

    stuck.undo()
    later = audit(
        pool,
        "--limit=ep*",
        condor_cleanup_stuck_node_pool_budget_count="0",
        condor_cleanup_ignore_budgets="false",
        **NAMED,
    )
    assert said(later) == [("ep1", "can_resume", "none", "")]
    assert [budget["kind"] for budget in later.report["brakes"]] == ["stuck_node"]

    assert play(pool, "undrain").changed_hosts == {"ep1"}
    waiting.wait_until_started()
    assert neighbour.job.undisturbed()
    assert pool.ep1.state(neighbour.pid) == "S"
