"""Kinds that are cleared only when named, or never: first in a living pool, then with a dead and a cut-off node."""

import pytest

from testpool.controller import about, audit, remediate
from testpool.pool import together
from testpool.provoke import ghosts, stage, stuck_state
from testpool.story import ids, presence

KINDS = "stranded_starter,orphan_proc,removed_job,phantom_job,unfetched_output"
NAMED = "stranded_starter,orphan_proc,removed_job,dead_node,execute_dir"


def verdicts(case, run, kind):
    return {(one["verdict"], one["reason"], one["outcome"]) for one in about(case, run.findings(kind=kind))}


class TestLivingPool:
    @pytest.fixture(scope="class")
    def cases(self, pool):
        stage.open_stage(pool.ap1, pool.ep1, pool.ep2)
        ghosts.prepare(pool)
        pool.ap1.configure("quick-policy", "PERIODIC_EXPR_INTERVAL = 5")
        groups = together(
            lambda: stuck_state.stranded_starters(pool), lambda: stage.mix(pool, stuck_state.IN_THE_QUEUE)
        )
        return {case.name: case for group in groups for case in group}

    @pytest.fixture(scope="class")
    def unnamed(self, pool, cases):
        return remediate(pool, condor_cleanup_kinds=KINDS), presence(cases)

    @pytest.fixture(scope="class")
    def named(self, pool, cases, unnamed):
        settings = {"condor_cleanup_clear": NAMED, "condor_cleanup_stranded_starter_grace": "2s"}
        return remediate(pool, condor_cleanup_kinds=KINDS, **settings)

    def test_nothing_is_cleared_unless_its_kind_is_named(self, unnamed, named):
        run, present = unnamed
        assert run.changed_hosts == set()
        assert [name for name, is_there in present.items() if not is_there] == []
        assert {one["id"] for one in run.findings(verdict="leak")} >= ids(named, "cleared")
        assert "of kinds that condor_cleanup_clear does not name" in run.output

    @pytest.mark.parametrize("name", ["stranded_disowned", "stranded_removed"])
    def test_stranded_starter_that_no_schedd_backs_goes_with_all_its_processes(self, cases, named, name):
        ((verdict, reason, outcome),) = verdicts(cases[name], named, "stranded_starter")
        assert (verdict, outcome) == ("leak", "cleared")
        assert reason in ("job_gone", "job_removed")
        assert not cases[name].present()

    def test_stranded_starter_that_is_backed_is_left_to_finish(self, cases, named):
        case = cases["stranded_backed"]
        assert verdicts(case, named, "stranded_starter") == {("advice", "job_backed", "none")}
        assert case.present()
        (phantom,) = named.findings(kind="phantom_job", subject=f"job {case.facts['job'].id}")
        assert phantom["reason"] == "slot_denies"

    def test_new_job_in_a_stranded_starters_slot_is_unharmed(self, cases, named):
        assert cases["heir_of_the_slot"].present()
        assert about(cases["heir_of_the_slot"], named.report["findings"]) == []

    def test_removed_job_goes_and_its_expression_is_named(self, cases, named):
        (finding,) = about(cases["pinned_by_expression"], named.report["findings"])
        assert (finding["reason"], finding["outcome"], finding["owner"]) == ("leave_in_queue", "cleared", "alice")
        assert '`LeaveJobInQueue = Note =!= "<done>"`' in finding["evidence"]
        assert not cases["pinned_by_expression"].present()

    def test_removed_job_that_is_still_vacating_stays(self, cases, named):
        assert verdicts(cases["still_vacating"], named, "removed_job") == {("kept", "vacating", "none")}
        assert cases["still_vacating"].present()

    def test_bouncing_job_is_advice_that_names_the_expression(self, cases, named):
        (finding,) = about(cases["bouncing"], named.report["findings"])
        assert (finding["verdict"], finding["reason"]) == ("advice", "bouncing")
        assert "PeriodicRemove expression 'JobStatus == 5'" in finding["evidence"]
        assert cases["bouncing"].present()

    def test_running_job_without_a_slot_is_advice(self, cases, named):
        assert verdicts(cases["hung_shadow"], named, "phantom_job") == {("advice", "lease_expired", "none")}
        assert cases["hung_shadow"].present()

    @pytest.mark.parametrize("name", ["pinned_but_not_removed", "long_runner", "fetched"])
    def test_lookalike_is_not_accused(self, cases, named, name):
        assert about(cases[name], named.report["findings"]) == []
        assert cases[name].present()

    def test_unfetched_output_is_counted_by_owner_and_kept(self, cases, named):
        found = {one["subject"]: one for one in named.findings(kind="unfetched_output")}
        assert set(found) == {"completed jobs of alice", "held jobs of alice"}
        for state in "completed", "held":
            finding, case = found[f"{state} jobs of alice"], cases[state]
            on_disk = int(case.host.run(f"du -sB1 {case.subjects[0]}").split()[0])
            assert finding["details"]["largest_job_ids"] == [case.facts["job"].id]
            assert (finding["verdict"], finding["cost"]["disk_bytes"]) == ("advice", on_disk)
            assert case.present()

    def test_defaults_leave_young_things_unmentioned(self, pool, named):
        run = audit(pool, "--limit=ap1", condor_cleanup_kinds="removed_job,unfetched_output", condor_cleanup_min_age="")
        assert [one["reason"] for one in run.report["findings"]] == ["bouncing"]


class TestDeadNode:
    @pytest.fixture(scope="class")
    def cases(self, pool):
        # The jobs that the first part left on ep2 would show that it may still live.
        pool.ap1.attempt("condor_rm -all; condor_rm -all -forcex")
        cases = {case.name: case for case in stuck_state.dead_and_cut_off_nodes(pool)}
        yield cases
        cases["cut_off_job"].undo()

    @pytest.fixture(scope="class")
    def runs(self, pool, cases):
        kinds = "dead_node,removed_job,execute_dir"
        settings = {"condor_cleanup_kinds": kinds, "condor_cleanup_clear": kinds, "condor_cleanup_timeout": "8s"}
        return remediate(pool, **settings), remediate(pool, **settings)

    def test_ad_of_a_job_that_the_schedd_disowns_goes(self, pool, cases, runs):
        (finding,) = about(cases["ad_of_disowned_job"], runs[0].report["findings"])
        assert (finding["reason"], finding["outcome"], finding["owner"]) == ("job_gone", "cleared", "bob@pool.test")
        assert finding["cost"]["cpus"] == 1
        assert not cases["ad_of_disowned_job"].present()

    def test_node_keeps_its_other_ads_until_the_schedd_lets_go_of_its_last_job(self, cases, runs):
        for name, first, second in (
            ("ad_of_removed_job", "job_backed", "job_gone"),
            ("ad_of_dead_node", "node_may_live", "node_silent"),
        ):
            assert verdicts(cases[name], runs[0], "dead_node") == {("kept", first, "none")}
            assert verdicts(cases[name], runs[1], "dead_node") == {("leak", second, "cleared")}
            assert not cases[name].present()

    def test_node_that_is_only_cut_off_keeps_its_ads_and_its_job(self, cases, runs):
        assert verdicts(cases["ad_of_running_job"], runs[1], "dead_node") == {("kept", "job_backed", "none")}
        assert all(cases[name].present() for name in ("ad_of_running_job", "ad_of_cut_off_node", "cut_off_job"))

    def test_removed_job_goes_and_its_dead_peer_is_named(self, cases, runs):
        (finding,) = about(cases["waits_for_dead_node"], runs[0].report["findings"])
        assert (finding["reason"], finding["outcome"]) == ("dead_peer", "cleared")
        assert f"waits for {cases['ad_of_removed_job'].subjects[0]} to end it" in finding["evidence"]
        assert not cases["waits_for_dead_node"].present()

    def test_sandbox_of_a_node_whose_daemons_died_goes(self, cases, runs):
        assert verdicts(cases["sandbox_of_dead_node"], runs[0], "execute_dir") == {("leak", "starter_gone", "cleared")}
        assert not cases["sandbox_of_dead_node"].present()
