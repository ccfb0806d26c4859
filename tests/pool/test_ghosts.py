"""Every ghost beside every look-alike, in one pool, through the playbooks."""

import json

import pytest

from testpool import story as stories
from testpool.pool import together
from testpool.provoke import Case, ghost_lookalikes, ghosts, stage
from testpool.story import ids

pytestmark = pytest.mark.usual_suite("sid")

CLEARED = {
    "lost_release": "job_gone",
    "job_finished": "job_gone",
    "starter_stopped": "job_gone",
    "starter_hung_early": "job_gone",
    "job_idle_again": "claim_disowned",
    "job_held": "claim_disowned",
    "group_with_two_cpus": "job_gone",
    "slot_preempting": "claim_disowned",
    "hidden_by_twin": "job_gone",
    "stale_ad": "stale_ad",
    "ghost_with_escaped_child": "job_gone",
}
ADVISED = {
    "starter_unreapable": "unkillable_starter",
    "stopped_starter_job_removed": "stopped_starter",
    "stopped_starter_job_exited": "stopped_starter",
}


@pytest.fixture(scope="module")
def story(pool):
    ghosts.prepare(pool)
    ghost_lookalikes.prepare(pool)
    marker = stage.new_marker()
    script = f"sleep 1; {stage.hidden(f'/bin/sleep {marker}')}; exec sleep 3600"
    leaks, lookalikes, parent = together(
        lambda: ghosts.mix(pool),
        lambda: ghost_lookalikes.mix(pool),
        lambda: ghosts.lost_release(pool, ep=pool.ep2, name="ghost_with_escaped_child", script=script),
    )
    child = Case(
        "escaped_child", pool.ep2, stage.await_marked(pool.ep2, marker), lambda: bool(stage.marked(pool.ep2, marker))
    )
    others = [parent, child, leaks["hidden_by_twin"].facts["twin"]]
    story = stories.tell(pool, {**leaks, **lookalikes, **{case.name: case for case in others}})
    story.lookalikes = [*lookalikes, "twin_of_ghost"]
    return story


@pytest.mark.parametrize("name", CLEARED)
def test_ghost_is_found_and_freed(story, name):
    assert story.verdicts(name, story.audited) == {("leak", CLEARED[name], "none")}
    assert story.verdicts(name, story.cleared) == {("leak", CLEARED[name], "cleared")}
    assert not story.present_after_clearing[name]


@pytest.mark.parametrize("name", ADVISED)
def test_stuck_starter_is_advice_and_is_left(story, name):
    assert story.verdicts(name, story.cleared) == {("advice", ADVISED[name], "none")}
    assert story.present_after_clearing[name]


def test_starter_that_survives_sigkill_becomes_advice(story):
    assert story.verdicts("starter_traced", story.audited) == {("leak", "job_gone", "none")}
    assert story.verdicts("starter_traced", story.cleared) == {("advice", "unkillable_starter", "none")}
    assert story.verdicts("starter_traced", story.again) == {("advice", "unkillable_starter", "none")}


def test_every_lookalike_survives_unaccused(story):
    assert len(story.lookalikes) == 20
    # One that went before anything was cleared fails test_looking_changes_nothing instead.
    exposed = [name for name in story.lookalikes if story.present_before_clearing[name]]
    assert [name for name in exposed if not story.cases[name].present()] == []
    accused = {name: story.verdicts(name, story.audited) for name in story.lookalikes}
    assert {name: verdicts for name, verdicts in accused.items() if verdicts} == {}


def test_a_data_slot_was_among_the_lookalikes(story, suite):
    prefixes = sorted(slot[:4] for slot in story.cases["common_files"].subjects)
    assert prefixes == {"trixie": ["slot", "slot"], "sid": ["data", "slot", "slot"]}[suite]


def test_looking_changes_nothing(story):
    stories.assert_looking_changed_nothing(story)


def test_check_mode_names_exactly_what_is_then_cleared(story):
    (unkillable,) = story.findings("starter_traced", story.checked)
    assert ids(story.checked, "would_clear") - {unkillable["id"]} == ids(story.cleared, "cleared")
    assert story.checked.changed_hosts == story.cleared.changed_hosts == {"ep1", "ep2"}
    for run in story.checked, story.cleared:
        assert f"-ghost_slot {story.cases['lost_release'].subjects[0]} (alice, job_gone)" in run.output


def test_second_run_changes_nothing(story):
    stories.assert_second_run_changed_nothing(story)


def test_cost_is_charged_to_user_and_group(story):
    (ghost,) = story.findings("group_with_two_cpus", story.audited)
    assert ghost["cost"] == {"cpus": 2, "memory_bytes": 128 * 2**20, "disk_bytes": 0}
    assert (ghost["owner"], ghost["owner_domain"]) == ("bob", "pool.test")
    assert ghost["details"]["accounting_group"] == "group_physics.bob@pool.test"
    assert story.cleared.report["summary"]["kinds"]["ghost_slot"]["regained"]["cpus"] == len(CLEARED) + 1


def test_what_only_a_ghost_holds_goes_in_the_same_run(story):
    (ghost,) = story.findings("ghost_with_escaped_child", story.audited)
    (child,) = story.findings("escaped_child", story.audited)
    assert (child["verdict"], child["held_by"]) == ("leak", ghost["id"])
    assert not story.present_after_clearing["escaped_child"]


def test_the_gentlest_step_was_enough(story):
    steps = {name: story.findings(name, story.cleared)[0]["outcome_reason"] for name in ("lost_release", "stale_ad")}
    assert steps == {"lost_release": "vacated", "stale_ad": "ad_removed"}


def test_every_action_is_journalled_with_its_evidence(pool, story):
    entries = [json.loads(line) for line in pool.ep1.run("cat /var/log/poolkeeper/journal.jsonl").splitlines()]
    for leak in story.cleared.findings(host="ep1", outcome="cleared"):
        own = [entry for entry in entries if entry["id"] == leak["id"]]
        assert [(entry["event"], entry["outcome"]) for entry in own] == [("intent", "none"), ("outcome", "cleared")]
        assert {(entry["format_version"], entry["evidence"]) for entry in own} == {(1, leak["evidence"])}
