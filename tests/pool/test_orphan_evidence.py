"""Each kind of evidence alone, beside a running job that is marked in the same way; and what is only advice."""

import pytest

from testpool.controller import about, clean, module
from testpool.pool import together
from testpool.provoke import orphan_lookalikes, orphans, stage
from testpool.verdicts import endings, verdicts

pytestmark = pytest.mark.usual_suite("trixie")

MODULE = "condor_orphan_procs"
REASONS = {
    orphans.known_by_gid: "tracking_gid",
    orphans.known_by_account: "dedicated_account",
    orphans.known_by_cgroup_v2: "cgroup",
    orphans.daemons_killed: "mount_namespace",
}


@pytest.fixture(scope="module", autouse=True)
def prepared(pool):
    orphans.prepare(pool)


@pytest.mark.parametrize("piece", REASONS, ids=lambda piece: piece.__name__)
def test_one_trace_proves_the_orphan_and_spares_its_neighbour(pool, undo, piece):
    leak = undo(piece(pool))
    healthy = undo(orphan_lookalikes.daemon_beside(pool, leak))
    result = clean(pool.ep2, MODULE)
    assert verdicts(leak, result) == {("leak", REASONS[piece], "cleared")}
    assert verdicts(healthy, result) == {("kept", "job_running", "none")}
    assert (leak.present(), healthy.present()) == (False, True)


def test_without_mounts_a_visitor_is_told_from_an_orphan(pool, undo):
    leak = undo(orphans.without_mounts(pool))
    visitor = undo(orphan_lookalikes.visitor_of_ended_job(pool, pool.ep2))
    beside_an_older_job = undo(orphans.after_exit(pool, on=pool.ep2))
    mounter = undo(orphan_lookalikes.mounter_of_ended_job(pool, pool.ep2))
    result = clean(pool.ep2, MODULE)
    assert verdicts(leak, result) == verdicts(beside_an_older_job, result) == {("leak", "sandbox_named", "cleared")}
    assert verdicts(visitor, result) == verdicts(mounter, result) == {("unknown", "owner_unclear", "none")}
    assert [case.present() for case in (leak, beside_an_older_job, visitor, mounter)] == [False, False, True, True]


def test_starter_is_known_under_another_name(pool, undo):
    pool.ep2.run("cp /usr/sbin/condor_starter /usr/sbin/site_starter")
    orphans.set_up(pool.ep2, "STARTER = /usr/sbin/site_starter")
    healthy, leak = together(
        lambda: undo(orphan_lookalikes.daemon_of_running_job(pool, pool.ep2)),
        lambda: orphans.after_exit(pool, pool.ep2),
    )
    assert pool.ep2.run(f"ps -o comm= -p {healthy.facts['starter']}") == "site_starter"
    result = clean(pool.ep2, MODULE)
    assert verdicts(healthy, result) == {("kept", "job_running", "none")}
    assert (leak.present(), healthy.present()) == (False, True)


def test_what_a_person_must_decide_is_advice(pool, undo):
    pieces = (orphans.unkillable, orphans.with_terminal, orphans.in_pid_namespace)
    stuck, terminal, contained = map(undo, stage.mix(pool, pieces))
    first, second = (clean(pool.ep1, MODULE, grace="1s") for __ in range(2))
    for result in first, second:
        assert verdicts(stuck, result) == {("advice", "unkillable", "none")}
        assert verdicts(terminal, result) == {("advice", "has_terminal", "none")}
        assert verdicts(contained, result) == {("advice", "other_pid_namespace", "none")}
        assert not result["changed"]
    assert [case.present() for case in (stuck, terminal, contained)] == [True] * 3


def test_age_budget_exclusion_and_list_each_hold_back(pool, undo):
    excluded, chosen, unlisted = cases = list(map(undo, stage.mix(pool, [orphans.after_exit] * 3)))
    young = module(pool.ep1, MODULE)
    assert all(verdicts(case, young) == {("kept", "too_young", "none")} for case in cases)
    tripped = clean(pool.ep1, MODULE, ignore_budgets=False, budget_count=2)
    assert all(endings(case, tripped) == {("held_back", "budget")} for case in cases)
    ids = [about(case, tripped["findings"])[0]["id"] for case in (excluded, chosen)]
    result = clean(pool.ep1, MODULE, only=ids, exclude=[{"command": f"*{excluded.facts['marker']}"}])
    assert verdicts(excluded, result) == {("kept", "excluded", "none")}
    assert endings(unlisted, result) == {("held_back", "not_listed")}
    assert [case.present() for case in cases] == [True, False, True]
