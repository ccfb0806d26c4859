"""What holds a proved ghost back, and each step that frees its slot."""

import pytest

from testpool.controller import about, clean, module
from testpool.pool import together
from testpool.provoke import ghost_lookalikes, ghosts, slots
from testpool.provoke.ghosts import Variant
from testpool.verdicts import endings, verdicts
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("trixie")

MODULE = "condor_ghost_slots"
PSUTIL = "/usr/lib/python3/dist-packages/psutil"
EXCLUDED = {("kept", "excluded", "none")}


@pytest.fixture(scope="module")
def neighbour(pool):
    """A healthy job on ep1, from first to last."""
    ghost_lookalikes.prepare(pool)
    return slots.start(pool.ap1, pool.ep1)


@pytest.fixture(autouse=True)
def neighbour_is_unharmed(neighbour):
    yield
    assert neighbour.unharmed()


@pytest.fixture(scope="module")
def five(pool, neighbour):
    variants = [Variant("owner", user="bob"), Variant("command", script="exec sleep 3333")]
    variants += [Variant("slot"), Variant("path"), Variant("plain")]
    return {case.name: case for case in ghosts.lost_releases(pool, variants)}


def present(cases):
    return {name for name, case in cases.items() if case.present()}


def test_with_no_options_it_clears_what_is_old_and_keeps_what_is_young(pool, five):
    old = ghosts.stale_ad(pool, age=3600)
    result = module(pool.ep1, MODULE)
    assert (endings(old, result), old.present()) == ({("cleared", "ad_removed")}, False)
    assert verdicts(five["plain"], result) == {("kept", "too_young", "none")}
    assert present(five) == set(five)


def test_budget_trips_only_when_count_and_share_are_both_passed(pool, five):
    def outcomes(*arguments, **budget):
        result = clean(pool.ep1, MODULE, *arguments, ignore_budgets=False, confirm_delay="0", **budget)
        return set().union(*(endings(case, result) for case in five.values()))

    assert outcomes(budget_count=4, budget_percent=80) == {("held_back", "budget")}  # five of six are 83%
    assert present(five) == set(five)
    assert outcomes("--check", budget_count=5, budget_percent=80) == {("would_clear", "")}
    assert outcomes("--check", budget_count=4, budget_percent=84) == {("would_clear", "")}


def test_exclusion_that_cannot_be_checked_protects_every_ghost(pool, five):
    pool.ep1.run(f"mv {PSUTIL} /srv/psutil")
    pool.ep1.configure("lookalikes", "")  # an exit hook would raise the same doubt
    try:
        result = clean(pool.ep1, MODULE, exclude=[{"command": "sleep 3333"}])
        unhindered = clean(pool.ep1, MODULE, "--check", exclude=[{"owner": "bob"}])
    finally:
        pool.ep1.run(f"mv /srv/psutil {PSUTIL}")
        pool.ep1.configure("lookalikes", ghost_lookalikes.EXECUTE_POINT)
    assert verdicts(five["command"], result) == {("unknown", "starter_not_seen", "none")}
    assert present(five) == set(five)
    assert verdicts(five["command"], unhindered) == {("leak", "job_gone", "would_clear")}


def test_each_kind_of_exclusion_protects_its_own(pool, five):
    rules = [{"owner": "bob"}, {"command": "sleep 3333"}, {"slot": five["slot"].subjects[0].split("@")[0]}]
    rules.append({"path": f"{pool.ep1.knob('EXECUTE')}/dir_{five['path'].facts['starter']}"})
    result = clean(pool.ep1, MODULE, exclude=rules)
    assert {name for name, case in five.items() if verdicts(case, result) == EXCLUDED} == set(five) - {"plain"}
    assert present(five) == set(five) - {"plain"}


def test_only_the_listed_ids_go(pool, five):
    (chosen,) = about(five["owner"], clean(pool.ep1, MODULE, "--check")["findings"])
    result = clean(pool.ep1, MODULE, only=[chosen["id"]])
    assert endings(five["slot"], result) == {("held_back", "not_listed")}
    assert present(five) == {"command", "slot", "path"}
    together(*(case.undo for case in five.values()))


def test_exit_hooks_are_left_to_finish(pool, request):
    pool.ep1.configure("patience", "KILLING_TIMEOUT = 3600")  # or the startd's own timer may end the hook first
    request.addfinalizer(lambda: pool.ep1.configure("patience", ""))
    forced = ghost_lookalikes.exit_hook_after_forcex(pool)
    lost = ghosts.exit_hook_after_lost_release(pool)
    result = clean(pool.ep1, MODULE)
    assert verdicts(forced, result) == {("kept", "ending", "none")}
    assert verdicts(lost, result) == {("kept", "exit_hook_running", "none")}
    assert (result["changed"], forced.present(), lost.present()) == (False, True, True)


def test_parallel_job_that_is_idle_again_frees_both_slots(pool):
    ghost = ghosts.parallel_idle_again(pool, pool.ep2)
    result = clean(pool.ep2, MODULE)
    assert [one["reason"] for one in about(ghost, result["findings"])] == ["claim_disowned"] * 2
    assert (endings(ghost, result), ghost.present()) == ({("cleared", "vacated")}, False)


def test_job_that_returns_to_the_freed_slot_is_no_ghost(pool):
    ep = pool.ep2
    ep.configure("lookalikes", "KILLING_TIMEOUT = 20")
    big = ghosts.lost_release(pool, ep=ep, queue="idle", more="request_cpus = 20")  # two do not fit
    slow = ghosts.lost_release(pool, ep=ep, starter="stopped")  # keeps the cleaner at work meanwhile
    job = big.facts["job"]
    pool.ap2.run(f"condor_qedit {job.id} Requirements 'Machine == \"{ep.fqdn}\" && TARGET.Cpus >= 20'", job.user)
    result = clean(ep, MODULE)
    assert endings(big, result) == endings(slow, result) == {("cleared", "vacated")}
    until(lambda: job.log().count("001 (") == 2, "the job's second start")
    (again,) = slots.placements(job, ep)
    assert (again.slot, again.intact()) == (big.subjects[0], True)
    again.release()


def test_stopped_starter_whose_shadow_died(pool):
    pool.ep2.configure("lookalikes", f"KILLING_TIMEOUT = 3600\n{slots.ALLOW_LONG_VACATE}")
    ghost = ghosts.stopped_starter_shadow_died(pool, ep=pool.ep2)
    assert verdicts(ghost, clean(pool.ep2, MODULE, "--check")) == {("leak", "claim_disowned", "would_clear")}
    ghost.undo()


def test_refused_vacate_leads_to_signals_and_says_what_is_left(pool):
    ep = pool.ep2
    healthy = slots.start(pool.ap1, ep)
    live, stopped = ghosts.lost_releases(pool, [ghosts.RUNNING, ghosts.STOPPED], ep=ep)
    ep.configure("lookalikes", "KILLING_TIMEOUT = 5\nSTARTD.DENY_ADMINISTRATOR = *")
    result = clean(ep, MODULE, fails=True)
    assert endings(live, result) == endings(stopped, result) == {("failed", "still_claimed")}
    assert "ADMINISTRATOR" in result["msg"]
    assert [(case.present(), ep.state(case.facts["starter"])) for case in (live, stopped)] == [(False, "")] * 2
    log = ep.run("cat /var/log/condor/StartLog")
    assert f"Starter pid {stopped.facts['starter']} died on signal 9" in log
    assert f"Starter pid {live.facts['starter']} died on signal" not in log
    assert healthy.unharmed()
