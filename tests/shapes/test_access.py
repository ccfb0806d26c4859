"""No node may query the schedd of ap2, and only the central manager may vacate the slots of ep2."""

import json
from functools import partial
from types import SimpleNamespace

import pytest

from testpool.controller import IMPATIENT, ROLE_IMPATIENT, internal, module, play, remediate
from testpool.pool import together
from testpool.provoke import ghosts, shapes, slots
from testpool.verdicts import verdicts
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("sid")

KINDS = {"condor_cleanup_kinds": "ghost_slot,orphan_proc"}
ESCAPED = "sleep 4321"
QUEUE_LOG = '"$(condor_config_val JOB_QUEUE_LOG)"'


def cases_on(pool, ep):
    healthy = slots.start(pool.ap2, ep)
    script = f"(setsid env -i {ESCAPED} </dev/null >/dev/null 2>&1 &); {slots.FINISHABLE}"
    return SimpleNamespace(healthy=healthy, ghost=ghosts.lost_release(pool, ep=ep, script=script))


@pytest.fixture(scope="module")
def cases(pool):
    shapes.host_based_security(pool.ep2)
    slots.warm_up(pool)
    shapes.schedd_closed_to(pool.ap2, pool.ep1, pool.ep2)
    return dict(zip(("ep1", "ep2"), together(*(partial(cases_on, pool, ep) for ep in (pool.ep1, pool.ep2)))))


def test_a_node_by_itself_clears_nothing_and_names_the_knob(pool, cases):
    played = remediate(pool, "--limit", "ep1", **KINDS)
    (unknown,) = played.findings(kind="ghost_slot")
    assert unknown["verdict"] == "unknown" and "ALLOW_READ" in unknown["evidence"]
    assert cases["ep1"].ghost.present() and cases["ep1"].healthy.unharmed()


@pytest.fixture(scope="module")
def triaged(pool, cases):
    return play(pool, "triage", **ROLE_IMPATIENT, **KINDS)


def test_triage_proves_the_ghosts_with_the_carried_answer(cases, triaged):
    for own in cases.values():
        assert verdicts(own.ghost, triaged.report) == {("leak", "job_gone", "none")}
    assert triaged.findings(verdict="unknown") == []


@pytest.fixture(scope="module")
def cleared(pool, triaged):
    plan = {"condor_cleanup_plan": str(triaged.folder / "plan.json"), "condor_cleanup_plan_lifts_budgets": "false"}
    return remediate(pool, **plan, **KINDS)


@pytest.mark.parametrize(("node", "step"), [("ep1", "vacated"), ("ep2", "vacated_from_pool")])
def test_the_ghost_is_cleared_with_its_claim_and_the_healthy_job_survives(pool, cases, cleared, node, step):
    (found,) = cleared.findings(kind="ghost_slot", host=node)
    assert (found["outcome"], found["outcome_reason"]) == ("cleared", step)
    claimed = slots.slots_where(pool.hosts[node], 'State != "Unclaimed"')
    assert [ad["Name"] for ad in claimed] == [cases[node].healthy.slot]
    assert cases[node].healthy.unharmed()


def test_the_totals_and_the_journal_have_the_vacate_from_the_central_manager(pool, cleared):
    totals = cleared.report["hosts"]["ep2"]["kinds"]["ghost_slot"]
    assert (totals["cleared"], totals["failed"], totals["regained"]["cpus"]) == (1, 0, 1)
    entries = map(json.loads, pool.cm.run("cat /var/log/poolkeeper/journal.jsonl").splitlines())
    assert [(one["event"], one["outcome"]) for one in entries] == [("intent", "none"), ("outcome", "cleared")]


def test_what_only_the_ghost_held_goes_in_the_same_run(pool, cases, cleared):
    pool.ep2.run(f"kill {' '.join(map(str, pool.ep2.pids(ESCAPED)))} || true")
    ghost = cases_on(pool, pool.ep2).ghost
    until(lambda: pool.ep2.pids(ESCAPED), "the process that leaves its job")
    played = remediate(pool, "--limit", "cm,ep2", **KINDS)
    assert not ghost.present() and pool.ep2.pids(ESCAPED) == []
    assert played.report["summary"]["cleared"] == played.report["summary"]["leak"]
    assert cases["ep2"].healthy.unharmed()


def answer_of(host, step, **request):
    name, arguments = internal(step, **request)
    return json.loads(module(host, name, **arguments)["answer"])


def carry_to(node):
    """The two legs before a clearing, and then a function for the last, so that something can happen between them."""
    shared = {name: value for name, value in IMPATIENT.items() if name != "min_age"}
    look = {"kinds": {"ghost_slot": {"min_age": "0"}}, "options": shared}
    question = answer_of(node, "survey", **look, leaves_to_pool=False)["kinds"]["ghost_slot"]["for_pool_host"]
    carried = answer_of(node.pool.cm, "ask_for_node", options={}, from_node=question)
    proof = answer_of(node, "survey", **look, leaves_to_pool=False, carried=carried)["kinds"]["ghost_slot"]

    def clear():
        answer = answer_of(
            node, "clear", **look, clear=["ghost_slot"], along=[], seen_before=proof["suspect_ids"], carried=carried
        )
        return {one["subject"]: one for one in answer["kinds"]["ghost_slot"]["findings"]}

    return {one["subject"] for one in proof["findings"] if one["verdict"] == "leak"}, clear


def test_a_job_that_starts_again_on_its_ghosts_slot_after_the_answer_is_spared(pool, cleared):
    again, other = ghosts.lost_releases(pool, [ghosts.IDLE, ghosts.RUNNING])
    old = again.facts["placement"]
    accused, clear = carry_to(pool.ep1)
    assert accused == {old.slot, *other.subjects}
    slots.vacate(pool.ep1, old.slot)
    until(lambda: not old.listed(), "the ghost to end")
    pool.ap2.run(f"condor_qedit {old.job.id} Requirements 'Machine == \"{pool.ep1.fqdn}\"'", old.job.user)
    (new,) = slots.placements(old.job, pool.ep1)
    found = clear()
    assert new.intact() and found[new.slot]["verdict"] == "unknown"
    assert not other.present() and found[other.subjects[0]]["outcome"] == "cleared"


def test_a_job_that_reconnects_after_the_answer_is_spared(pool, cases, cleared):
    ghost, job = ghosts.lost_release(pool), cases["ep1"].healthy
    slots.crash(pool.ap2, "schedd")
    pool.ap2.run(f"mv {QUEUE_LOG} /root/queue")
    slots.revive_schedd(pool.ap2)
    accused, clear = carry_to(pool.ep1)
    assert {job.slot, *ghost.subjects} <= accused
    slots.crash(pool.ap2, "schedd")
    pool.ap2.run(f"mv /root/queue {QUEUE_LOG}")
    slots.revive_schedd(pool.ap2)
    until(lambda: "\n023 (" in job.job.log(), "the job to reconnect")
    found = clear()
    assert job.unharmed() and "may have reconnected" in found[job.slot]["evidence"]
    assert not ghost.present() and found[ghost.subjects[0]]["outcome"] == "cleared"
