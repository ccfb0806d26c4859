"""A node that has died, beside one that is only cut off."""

import pytest

from testpool.controller import ROLE_IMPATIENT, about, play, remediate, triage
from testpool.provoke import slots, stuck_state
from testpool.verdicts import verdicts

pytestmark = pytest.mark.usual_suite("trixie")


@pytest.fixture(scope="module")
def cases(pool):
    slots.warm_up(pool)
    cases = {case.name: case for case in stuck_state.dead_and_cut_off_nodes(pool)}
    yield cases
    cases["cut_off_job"].undo()


@pytest.fixture(scope="module")
def triaged(pool, cases):
    return triage(pool, from_controller=True, condor_cleanup_kinds="dead_node", condor_cleanup_timeout="8s")


@pytest.fixture(scope="module")
def explained(pool, cases):
    (slot,) = cases["ad_of_disowned_job"].subjects
    return play(pool, "explain", "-lcm", condor_explain=slot, condor_cleanup_timeout="8s", **ROLE_IMPATIENT).output


@pytest.fixture(scope="module")
def runs(pool, cases, triaged, explained):
    """One after the other: in one run, the removed job could leave between the two looks at the ads."""
    return [
        remediate(pool, limit, condor_cleanup_kinds=kinds, condor_cleanup_clear=kinds, condor_cleanup_timeout="8s")
        for limit, kinds in [("-lcm", "dead_node"), ("-lap2,ep2", "removed_job,execute_dir"), ("-lcm", "dead_node")]
    ]


def test_ad_of_a_job_that_the_schedd_disowns_goes(pool, cases, runs):
    (finding,) = about(cases["ad_of_disowned_job"], runs[0].report["findings"])
    assert (finding["reason"], finding["outcome"], finding["owner"]) == ("job_gone", "cleared", "bob")
    assert finding["cost"]["cpus"] == 1
    assert (finding["host"], finding["details"]["asked_from"]) == ("ep2", "cm")
    assert not cases["ad_of_disowned_job"].present()


def test_node_keeps_its_other_ads_until_the_schedd_lets_go_of_its_last_job(cases, runs):
    for name, first, second in (
        ("ad_of_removed_job", "job_backed", "job_gone"),
        ("ad_of_dead_node", "node_may_live", "node_silent"),
    ):
        assert verdicts(cases[name], runs[0].report) == {("kept", first, "none")}
        assert verdicts(cases[name], runs[2].report) == {("leak", second, "cleared")}
        assert not cases[name].present()


def test_node_that_is_only_cut_off_keeps_its_ads_and_its_job(cases, runs):
    assert verdicts(cases["ad_of_running_job"], runs[2].report) == {("kept", "job_backed", "none")}
    assert all(cases[name].present() for name in ("ad_of_running_job", "ad_of_cut_off_node", "cut_off_job"))


def test_removed_job_goes_and_its_dead_peer_is_named(cases, runs):
    (finding,) = about(cases["waits_for_dead_node"], runs[1].report["findings"])
    assert (finding["reason"], finding["outcome"]) == ("dead_peer", "cleared")
    assert f"waits for {cases['ad_of_removed_job'].subjects[0]} to end it" in finding["evidence"]
    assert not cases["waits_for_dead_node"].present()


def test_sandbox_of_a_node_whose_daemons_died_goes(cases, runs):
    assert verdicts(cases["sandbox_of_dead_node"], runs[1].report) == {("leak", "starter_gone", "cleared")}
    assert not cases["sandbox_of_dead_node"].present()


def test_triage_from_the_controller_has_one_host_prove_the_dead_node(cases, triaged, runs):
    assert verdicts(cases["ad_of_disowned_job"], triaged.report) == {("leak", "job_gone", "none")}
    assert {one["id"] for one in triaged.findings(verdict="leak")} == {
        one["id"] for one in runs[0].findings(verdict="leak")
    }
    assert set(triaged.report["hosts"]) == {"the pool", "cm"} and triaged.findings(reason="suspect") == []


def test_explain_has_the_slot_of_a_dead_node_proved_from_another_host(cases, explained):
    assert f"Leak: dead_node, {cases['ad_of_disowned_job'].subjects[0]} on " in explained
    assert explained.count("Leak:") == 1 and "-e condor_cleanup_clear=dead_node" in explained
