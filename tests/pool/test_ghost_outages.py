"""While a daemon cannot be asked, a ghost and a healthy job look the same, and both stay."""

import pytest

from testpool.controller import clean
from testpool.provoke import ghosts
from testpool.verdicts import endings, verdicts

pytestmark = pytest.mark.usual_suite("sid")

MODULE = "condor_ghost_slots"
UNKNOWN = {("unknown", "no_answer", "none")}
OUTAGES = {
    ghosts.schedd_down: "could not be asked",
    ghosts.schedd_frozen: "could not be asked",
    ghosts.schedd_denying: "condor_q failed",
    ghosts.schedd_unadvertised: "the collector knows no schedds of that name",
    ghosts.collector_down: "the collector cm.pool.test did not answer",
}


@pytest.fixture(scope="module")
def ghost(pool):
    ghosts.prepare(pool)
    return ghosts.lost_release(pool)


def during(outage, host, **options):
    try:
        return clean(host, MODULE, **options)
    finally:
        outage.undo()


@pytest.mark.parametrize("piece", OUTAGES, ids=lambda piece: piece.__name__)
def test_no_answer_means_unknown_and_no_action(pool, ghost, piece):
    healthy = piece(pool)
    result = during(healthy, pool.ep1)
    assert verdicts(healthy, result) == verdicts(ghost, result) == UNKNOWN
    assert OUTAGES[piece] in next(one for one in result["findings"] if one["subject"] in ghost.subjects)["evidence"]
    assert (result["changed"], result["summary"]["healthy"]) == (False, 0)
    assert healthy.present()
    assert ghost.present()


def test_a_silent_schedd_does_not_shield_anothers_ghost(pool, ghost):
    other = ghosts.lost_release(pool, ap=pool.ap1)
    result = during(ghosts.schedd_denying(pool), pool.ep1)
    assert (verdicts(other, result), verdicts(ghost, result)) == ({("leak", "job_gone", "cleared")}, UNKNOWN)
    assert (other.present(), ghost.present()) == (False, True)


def test_stopped_startd_is_unknown_and_keeps_its_ads(pool, ghost):
    stopped = ghosts.stopped_startd(pool)
    try:
        result = clean(pool.ep2, MODULE, timeout="10s")
        assert stopped.present()
    finally:
        stopped.undo()
    assert [(one["subject"], one["verdict"], one["reason"]) for one in result["findings"]] == [
        ("startd", "unknown", "no_answer")
    ]
    assert stopped.facts["placement"].unharmed()


def test_flocked_schedd_is_asked_like_any_other(pool, ghost):
    flocked = ghosts.schedd_flocked(pool)
    result = during(flocked, pool.ep1)
    assert (verdicts(flocked, result), verdicts(ghost, result)) == (set(), {("leak", "job_gone", "cleared")})
    assert (flocked.present(), ghost.present()) == (True, False)


def test_claims_of_a_lost_queue_wait_until_the_budgets_are_lifted(pool, ghost):
    lost = ghosts.lost_queue(pool, ep=pool.ep2)
    result = clean(pool.ep2, MODULE, ignore_budgets=False)
    assert (endings(lost, result), result["changed"], lost.present()) == ({("held_back", "earlier_queue")}, False, True)
    assert endings(lost, clean(pool.ep2, MODULE)) == {("cleared", "vacated")}
    assert not lost.present()
