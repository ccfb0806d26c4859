"""Leftover execute directories on a busy node, beside sandboxes that must stay."""

import pytest

from testpool import story as stories
from testpool.controller import about, clean, module
from testpool.pool import together
from testpool.provoke import ghost_lookalikes, ghosts, sandboxes, stage
from testpool.story import ids

pytestmark = pytest.mark.usual_suite("sid")

LEAKS = [piece.__name__ for piece in sandboxes.LEAKS]
IN_USE = [piece.__name__ for piece in sandboxes.IN_USE]


@pytest.fixture(scope="module")
def story(pool):
    for pieces in sandboxes, ghosts, ghost_lookalikes:
        pieces.prepare(pool)
    plain = [sandboxes.in_exit_hook, sandboxes.running, sandboxes.other_names]
    leaks, transfers, healthy = together(
        lambda: stage.mix(pool, [*sandboxes.LEAKS, sandboxes.under_a_ghost]),
        lambda: sandboxes.in_transfer(pool),
        lambda: stage.mix(pool, plain),
    )
    # Last, or each namespace that was made meanwhile would hold a copy of the mount.
    spared = [*stage.mix(pool, sandboxes.IN_USE), sandboxes.mount_inside(pool)]
    holders = [case.facts[name] for case in leaks for name in ("orphan", "ghost") if name in case.facts]
    cases = {case.name: case for case in [*leaks, *holders, *transfers, *healthy, *spared]}
    story = stories.tell(pool, cases, condor_cleanup_kinds="ghost_slot,orphan_proc,execute_dir")
    story.healthy = [case.name for case in [*transfers, *healthy]]
    return story


@pytest.mark.parametrize("name", LEAKS)
def test_leftover_is_found_and_deleted(story, name):
    assert story.verdicts(name, story.audited) == {("leak", "starter_gone", "none")}
    assert story.verdicts(name, story.cleared) == {("leak", "starter_gone", "cleared")}
    assert not story.present_after_clearing[name]


@pytest.mark.parametrize("name", IN_USE)
def test_sandbox_in_use_stays(story, name):
    assert story.verdicts(name, story.cleared) == {("kept", "in_use", "none")}
    assert story.present_after_clearing[name]


def test_sandbox_with_a_mount_is_advice(story):
    assert story.verdicts("mount_inside", story.cleared) == {("advice", "holds_mount", "none")}
    assert story.present_after_clearing["mount_inside"]


def test_live_sandboxes_and_other_names_stay_unaccused(story):
    assert len(story.healthy) == 6
    assert [name for name in story.healthy if not story.cases[name].present()] == []
    assert [name for name in story.healthy if story.verdicts(name, story.audited)] == []


@pytest.mark.parametrize(("name", "holder"), [("under_an_orphan", "orphan"), ("under_a_ghost", "ghost")])
def test_sandbox_that_only_a_leak_holds_goes_after_it(story, name, holder):
    (sandbox,), (leak,) = (story.findings(one, story.cleared) for one in (name, holder))
    assert (sandbox["held_by"], sandbox["outcome"]) == (leak["id"], "cleared")
    assert not story.present_after_clearing[name]
    assert not story.present_after_clearing[holder]


def test_finding_names_the_user_and_the_size_in_either_layout(story):
    for name in "removal_failed", "other_root":
        (finding,) = story.findings(name, story.audited)
        assert finding["owner"] == "alice"
        assert 2 * 2**20 <= finding["cost"]["disk_bytes"] < 3 * 2**20


def test_looking_changes_nothing(story):
    stories.assert_looking_changed_nothing(story)


def test_check_mode_names_exactly_what_is_then_cleared(story):
    assert ids(story.checked, "would_clear") == ids(story.cleared, "cleared")


def test_second_run_changes_nothing(story):
    stories.assert_second_run_changed_nothing(story)


def test_module_alone_waits_for_the_minimum_age_and_obeys_exclusions(pool, story):
    freed, excluded = story.cases["shell_inside"], story.cases["file_open"]
    for case in freed, excluded:
        case.undo()
    young = module(pool.ep1, "condor_execute_gc")
    assert [one["reason"] for case in (freed, excluded) for one in about(case, young["findings"])] == ["too_young"] * 2
    assert not young["changed"]
    result = clean(pool.ep1, "condor_execute_gc", exclude=[{"path": excluded.subjects[0]}])
    assert (result["summary"]["cleared"], freed.present(), excluded.present()) == (1, False, True)
