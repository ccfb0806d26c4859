"""The short form of scripts/soak, and proof that its witness sees each kind of harm."""

import random
from dataclasses import replace

import pytest
from soak import troubles, workload
from soak.batches import SIZE, STAGE, Batch
from soak.churn import Gate
from soak.cleaners import OneLiners, Remediate
from soak.contest import LINGERING, Contest
from soak.course import Soak

from testpool.provoke import preemption, slots
from testpool.provoke.spool_lookalikes import SPOOL
from testpool.provoke.stage import wait_for

ROUNDS = [(troubles.cleaner_killed, troubles.schedd_killed, troubles.runs_overlap, troubles.preempting)]
JOBS = 100
pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]


@pytest.fixture(scope="module")
def result(pool):
    workload.set_up(pool)
    return Soak(pool, Remediate, seed=1, batches_in_a_run=4).run(ROUNDS, JOBS, streams=3, leaks_of_a_kind=2)


def test_no_healthy_job_is_harmed(result):
    assert result.harm() == []


def test_every_provoked_leak_is_cleared(result):
    assert result.neglect() == []


def test_the_soak_proved_something(result):
    assert result.gaps() == []
    assert [run.findings["unknown"] > 0 for run in result.runs if run.during == "schedd_killed"] == [True]
    assert len(result.preempted) == SIZE
    assert [one.met(result.runs) for one in result.records if one.kind == "urgent"].count(True) >= SIZE - LINGERING
    assert [leak.is_journalled for leak in result.leaks if leak.name == preemption.GHOST.name] == [True]


@pytest.mark.parametrize("missing", ["records", "bystanders", "leaks", "runs"])
def test_a_soak_that_checked_nothing_fails(result, missing):
    assert replace(result, **{missing: []}).gaps()


def test_the_witness_excuses_one_preemption_and_no_more(result):
    victim = result.preempted[0]
    assert victim.harms == []
    assert replace(victim, is_preempted=False).harms == ["evicted", "restarted"]
    assert replace(victim, log=victim.log * 2).harms == ["evicted", "restarted"]
    assert replace(victim, log=victim.log.replace("004 (", "007 (")).harms == ["evicted"]


def test_the_witness_sees_harm_amid_preemption(pool, result):
    contest = Contest(pool, random.Random(0))
    contest.start_victims()
    contest.challenge()
    node, last = contest.victims.node, contest.victims.records()[-1]
    slots.vacate(node, last.first_slot)
    assert {one.job: one.harms for one in contest.finish() if one.harms} == {last.job: ["robbed"]}


def test_the_witness_sees_harm(pool, result):
    def batch(kind):
        return replace(Batch.drawn(f"victim-{kind}", pool.ap1, random.Random(kind), kind), node=pool.ep1)

    spooled, with_daemon, vacated = batches = [batch(kind) for kind in ("spooled", "with_daemon", "plain")]
    spooled.submit()
    spooled.wait()
    pool.ap1.run(f"touch -d '1 month ago' {SPOOL}/{spooled.cluster}/*/cluster*")
    gate = Gate(pool, "ap1")
    gate.close()
    with_daemon.submit()
    vacated.submit()
    wait_for(pool.ep1, f"[ $(ls {STAGE}/waiting | grep -c ^ap1) = {2 * SIZE} ]")
    pool.ap1.run(f"condor_vacate_job {vacated.cluster}", "bob")
    wait_for(pool.ap1, f"[ $(grep -l '^004 ' /home/bob/{vacated.name}/*.log | wc -l) = {SIZE} ]")
    OneLiners(pool).act("bash")
    gate.open()
    with_daemon.wait()
    vacated.wait()
    spooled.fetch()
    robbed, orphaned, evicted = ([set(record.harms) for record in one.records()] for one in batches)
    assert robbed == orphaned == [{"robbed"}] * SIZE
    assert all(harms >= {"evicted", "restarted"} for harms in evicted)
