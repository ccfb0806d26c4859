"""Kinds that are cleared only when named, or never: stranded starters, and jobs stuck in their queue."""

import pytest

from testpool.controller import about, play, remediate, triage
from testpool.pool import together
from testpool.provoke import ghosts, stage, stuck_state
from testpool.story import ids, presence
from testpool.verdicts import verdicts

pytestmark = pytest.mark.usual_suite("trixie")

KINDS = "stranded_starter,orphan_proc,removed_job,phantom_job,unfetched_output"
NAMED = "stranded_starter,orphan_proc,removed_job"


@pytest.fixture(scope="module")
def cases(pool):
    stage.open_stage(pool.ap1, pool.ep1, pool.ep2)
    ghosts.prepare(pool)
    pool.ap1.configure("quick-policy", "PERIODIC_EXPR_INTERVAL = 5")
    groups = together(lambda: stuck_state.stranded_starters(pool), lambda: stage.mix(pool, stuck_state.IN_THE_QUEUE))
    return {case.name: case for group in groups for case in group}


@pytest.fixture(scope="module")
def triaged(pool, cases):
    kinds = {"condor_cleanup_kinds": "removed_job,phantom_job"}
    return triage(pool, **kinds), triage(pool, "--limit=ep1", from_controller=True, **kinds)


@pytest.fixture(scope="module")
def unnamed(pool, cases, triaged):
    return remediate(pool, condor_cleanup_kinds=KINDS), presence(cases)


@pytest.fixture(scope="module")
def named(pool, cases, unnamed):
    settings = {"condor_cleanup_clear": NAMED, "condor_cleanup_stranded_starter_grace": "2s"}
    return remediate(pool, condor_cleanup_kinds=KINDS, **settings)


def test_nothing_is_cleared_unless_its_kind_is_named(unnamed, named):
    run, present = unnamed
    assert run.changed_hosts == set()
    assert [name for name, is_there in present.items() if not is_there] == []
    assert {one["id"] for one in run.findings(verdict="leak")} >= ids(named, "cleared")
    assert "of kinds that condor_cleanup_clear does not name" in run.output


@pytest.mark.parametrize("name", ["stranded_disowned", "stranded_removed"])
def test_stranded_starter_that_no_schedd_backs_goes_with_all_its_processes(cases, named, name):
    ((verdict, reason, outcome),) = verdicts(cases[name], {"findings": named.findings(kind="stranded_starter")})
    # A removed job stays queued only if its shadow's message to the new startd gets stuck.
    assert (verdict, outcome) == ("leak", "cleared")
    assert reason == "job_gone" or (name, reason) == ("stranded_removed", "job_removed")
    assert not cases[name].present()


def test_stranded_starter_that_is_backed_is_left_to_finish(cases, named):
    case = cases["stranded_backed"]
    assert verdicts(case, {"findings": named.findings(kind="stranded_starter")}) == {("advice", "job_backed", "none")}
    assert case.present()
    (phantom,) = named.findings(kind="phantom_job", subject=f"job {case.facts['job'].id}")
    assert phantom["reason"] == "slot_denies"


def test_new_job_in_a_stranded_starters_slot_is_unharmed(cases, named):
    assert cases["heir_of_the_slot"].present()
    assert about(cases["heir_of_the_slot"], named.report["findings"]) == []


def test_removed_job_goes_and_its_expression_is_named(cases, named):
    (finding,) = about(cases["pinned_by_expression"], named.report["findings"])
    assert (finding["reason"], finding["outcome"], finding["owner"]) == ("leave_in_queue", "cleared", "alice")
    assert '`LeaveJobInQueue = Note isnt "<done>"`' in finding["evidence"]
    assert not cases["pinned_by_expression"].present()


def test_removed_job_that_is_still_vacating_stays(cases, named):
    assert verdicts(cases["still_vacating"], named.report) == {("kept", "vacating", "none")}
    assert cases["still_vacating"].present()


def test_bouncing_job_is_advice_that_names_the_expression(cases, named):
    (finding,) = about(cases["bouncing"], named.report["findings"])
    assert (finding["verdict"], finding["reason"]) == ("advice", "bouncing")
    assert "PeriodicRemove expression 'JobStatus == 5 &&" in finding["evidence"]
    assert cases["bouncing"].present()


def test_running_job_without_a_slot_is_advice(cases, named):
    assert verdicts(cases["hung_shadow"], named.report) == {("advice", "lease_expired", "none")}
    assert cases["hung_shadow"].present()


@pytest.mark.parametrize("name", ["pinned_but_not_removed", "long_runner", "fetched"])
def test_lookalike_is_not_accused(cases, named, name):
    assert about(cases[name], named.report["findings"]) == []
    assert cases[name].present()


def test_unfetched_output_is_counted_by_owner_and_kept(cases, named):
    found = {one["subject"]: one for one in named.findings(kind="unfetched_output")}
    assert set(found) == {"completed jobs of alice", "held jobs of alice"}
    for state in "completed", "held":
        finding, case = found[f"{state} jobs of alice"], cases[state]
        on_disk = int(case.host.run(f"du -sB1 {case.subjects[0]}").split()[0])
        assert finding["details"]["largest_job_ids"] == [case.facts["job"].id]
        assert (finding["verdict"], finding["cost"]["disk_bytes"]) == ("advice", on_disk)
        assert case.present()


def test_defaults_leave_young_things_unmentioned(pool, named):
    settings = {"condor_cleanup_kinds": "removed_job,unfetched_output", "condor_cleanup_confirm_delay": "2s"}
    run = play(pool, "audit", "--limit=ap1", **settings)
    assert [one["reason"] for one in run.report["findings"]] == ["bouncing"]


def test_triage_proves_pinned_and_phantom_jobs_on_their_access_point(cases, triaged):
    report = triaged[0].report
    assert verdicts(cases["pinned_by_expression"], report) == {("leak", "leave_in_queue", "none")}
    assert verdicts(cases["hung_shadow"], report) == {("advice", "lease_expired", "none")}
    assert not {"cm", "ep1", "ep2"} & report["hosts"].keys()


def test_triage_from_the_controller_lists_them_as_suspects_and_logs_in_nowhere(cases, triaged):
    suspects = {one["subject"]: one["kind"] for one in triaged[1].findings(reason="suspect")}
    subjects = {name: f"{case.subjects[0]} of {case.host.fqdn}" for name, case in cases.items()}
    assert (suspects[subjects["pinned_by_expression"]], suspects[subjects["hung_shadow"]]) == (
        "removed_job",
        "phantom_job",
    )
    assert not suspects.keys() & {subjects["pinned_but_not_removed"], subjects["long_runner"]}
    assert list(triaged[1].report["hosts"]) == ["the pool"]
