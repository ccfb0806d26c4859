"""One clean-up of a pool as sites build them: with preemption, knobs of several lines, and mixed spellings."""

from types import SimpleNamespace

import pytest

from testpool import sample
from testpool.controller import about, play
from testpool.pool import together
from testpool.provoke import multiline, preemption, spellings

pytestmark = pytest.mark.usual_suite("trixie")
# The budgets are the usual ones. The kinds are those that preemption misled, beside the usual.
SETTINGS = {
    "condor_cleanup_min_age": "0",
    "condor_cleanup_confirm_delay": "2s",
    "condor_cleanup_clear": "ghost_slot,orphan_proc,execute_dir,spool,removed_job,dead_node,stranded_starter",
}


@pytest.fixture(scope="module")
def night(pool):
    spellings.mix(pool)
    multiline.prepare(pool)
    preemption.prepare(pool)
    leaks, healthy = sample.set_up(pool)
    leaks.append(preemption.ghost(pool))
    healthy += together(
        lambda: multiline.input_in_another_schedds_spool(pool),
        *(lambda piece=piece: piece(pool, ep=pool.ep2) for piece in preemption.LOOKALIKES),
    )
    if absent := [case.name for case in (*leaks, *healthy) if not case.present()]:
        raise RuntimeError(f"Gone before the clean-up: {absent}")
    triaged = play(pool, "triage", "--limit=!ep2", **SETTINGS)
    return SimpleNamespace(leaks=leaks, healthy=healthy, triaged=triaged, played=play(pool, "remediate", **SETTINGS))


def test_every_look_alike_survives_and_is_not_accused(night):
    assert [case.name for case in night.healthy if not case.present()] == []
    cases = [*night.healthy, *(case.facts["queued"] for case in night.healthy if "queued" in case.facts)]
    found = ((case, one) for case in cases for one in about(case, night.played.report["findings"]))
    assert [(case.name, one["evidence"]) for case, one in found if one["verdict"] in ("leak", "advice")] == []


def test_every_leak_is_cleared(night):
    assert [case.name for case in night.leaks if case.present()] == []
    summary = night.played.report["summary"]
    assert summary["cleared"] == summary["leak"] >= len(night.leaks)


def test_it_is_one_pool(night):
    assert {host["htcondor"]["pool"] for host in night.played.report["hosts"].values()} == {"cm.pool.test"}


def test_triage_shows_the_ghosts_that_the_clean_up_then_clears_and_no_other(night):
    cleared = night.played.findings(kind="ghost_slot", verdict="leak")
    shown = [one for one in night.triaged.findings(kind="ghost_slot") if one["verdict"] != "kept"]
    assert cleared
    assert {(one["host"], one["subject"], one["reason"] == "suspect") for one in shown} == {
        (one["host"], one["subject"], one["host"] == "ep2") for one in cleared
    }
    assert set(night.triaged.report["hosts"]) <= {"the pool", "ep1", "ap1", "ap2"}
