"""Claims won by preemption, on dynamic and on static slots, and jobs in the statuses that 25.x has added."""

from functools import partial

import pytest

from testpool.controller import about, remediate
from testpool.pool import together
from testpool.provoke import ghost_lookalikes, preemption, slots, spool
from testpool.verdicts import verdicts
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("sid")

KINDS = "ghost_slot,removed_job,spool"
STATIC_SLOTS = "SLOT_TYPE_1 = cpus=1\nSLOT_TYPE_1_PARTITIONABLE = False\nNUM_SLOTS_TYPE_1 = 8\n"
each_slot_type = pytest.mark.parametrize("node", ["ep1", "ep2"], ids=["dynamic", "static"])


@pytest.fixture(scope="module")
def cases(pool):
    pool.ep2.write("/etc/condor/config.d/60-static.conf", STATIC_SLOTS)
    pool.ep2.run("systemctl restart condor")
    until(lambda: pool.ep2.succeeds(slots.STATUS), "the startd of ep2")
    preemption.prepare(pool)
    spool.prepare(pool)
    pieces = (preemption.ghost, *preemption.LOOKALIKES)
    found = together(
        *(partial(piece, pool, ep=ep) for ep in (pool.ep1, pool.ep2) for piece in pieces),
        *(partial(spool.left_sandboxes, pool, on=ap) for ap in (pool.ap1, pool.ap2)),
    )
    return {(case.name, case.host.name): case for case in found}


@pytest.fixture(scope="module")
def waiting(pool, cases):
    """Jobs that the totals of condor_q leave out, one on each access point. 23.9 has no such status."""
    return (
        together(lambda: ghost_lookalikes.blocked(pool), lambda: ghost_lookalikes.preparing(pool))
        if pool.suite == "sid"
        else []
    )


@pytest.fixture(scope="module")
def run(pool, cases, waiting):
    return remediate(pool, condor_cleanup_kinds=f"{KINDS},phantom_job", condor_cleanup_clear=KINDS)


@each_slot_type
def test_ghost_is_found_and_freed(cases, run, node):
    case = cases[preemption.GHOST.name, node]
    assert verdicts(case, run.report) == {("leak", "job_gone", "cleared")}
    assert about(case, run.report["findings"])[0]["details"]["schedd"] == "ap2.pool.test"
    assert not case.present()


@each_slot_type
@pytest.mark.parametrize("name", [piece.__name__ for piece in preemption.LOOKALIKES])
def test_lookalike_survives_unaccused(cases, run, name, node):
    case = cases[name, node]
    assert case.present()
    assert verdicts(case, run.report) == set()
    in_queue = {("kept", "vacating", "none")} if name == "winner_still_vacating" else set()
    assert verdicts(case.facts["queued"], run.report) == in_queue


def test_blocked_and_preparing_jobs_survive_and_void_no_answer(cases, waiting, run):
    assert [case.name for case in waiting if not case.present() or verdicts(case, run.report)] == []
    assert run.findings(verdict="unknown") == []
    assert [ap for ap in ("ap1", "ap2") if cases["left_sandboxes", ap].present()] == []
