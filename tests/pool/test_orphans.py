"""Every orphan beside every look-alike, in one pool, through the playbooks."""

import pytest

from testpool import story as stories
from testpool.pool import together
from testpool.provoke import orphan_lookalikes, orphans
from testpool.story import ids

pytestmark = pytest.mark.usual_suite("trixie")

LEAKS = [piece.__name__ for piece in orphans.MIX]
LOOKALIKES = [piece.__name__ for piece in orphan_lookalikes.MIX]


@pytest.fixture(scope="module")
def story(pool):
    orphans.prepare(pool)
    orphan_lookalikes.prepare(pool)
    # The leaks first: an older job of the same user leaves the weakest evidence in doubt.
    leaks, unproved = together(lambda: orphans.full_mix(pool), lambda: orphans.local_universe_hidden(pool))
    cases = [*leaks, unproved, *orphan_lookalikes.full_mix(pool)]
    return stories.tell(pool, {case.name: case for case in cases}, condor_cleanup_orphan_proc_grace="3s")


@pytest.mark.parametrize("name", LEAKS)
def test_orphan_is_found_and_ended(story, name):
    reason = "sandbox_named" if name == "local_universe" else "mount_namespace"
    assert story.verdicts(name, story.audited) == {("leak", reason, "none")}
    assert story.verdicts(name, story.cleared) == {("leak", reason, "cleared")}
    assert not story.present_after_clearing[name]


@pytest.mark.parametrize("name", LOOKALIKES)
def test_lookalike_survives_unaccused(story, name):
    assert story.cases[name].present()
    assert {verdict for verdict, __, __ in story.verdicts(name, story.audited)} <= {"kept"}


def test_process_that_names_no_job_is_unknown_and_is_left(story):
    assert story.verdicts("local_universe_hidden", story.cleared) == {("unknown", "no_job_named", "none")}
    assert story.present_after_clearing["local_universe_hidden"]


def test_report_says_why_a_lookalike_was_spared(story):
    assert story.verdicts("daemon_of_running_job", story.audited) == {("kept", "job_running", "none")}
    assert story.verdicts("daemon_naming_dead_sandbox", story.audited) == {("kept", "job_running", "none")}
    assert story.verdicts("root_in_job_namespace", story.audited) == {("kept", "system_account", "none")}


def test_looking_changes_nothing(story):
    stories.assert_looking_changed_nothing(story)


def test_check_mode_names_exactly_what_is_then_cleared(story):
    assert ids(story.checked, "would_clear") == ids(story.cleared, "cleared")
    assert len(ids(story.cleared, "cleared")) >= len(LEAKS)


def test_second_run_changes_nothing(story):
    stories.assert_second_run_changed_nothing(story)


def test_one_finding_names_a_familys_user_sandbox_and_use(story):
    (family,) = story.findings("family", story.audited)
    case = story.cases["family"]
    assert sorted(family["details"]["pids"]) == sorted(case.subjects)
    assert (family["owner"], family["details"]["sandbox"]) == ("alice", case.facts["sandbox"])
    assert family["cost"]["memory_bytes"] > 5 * 100_000
    assert story.findings("as_nobody", story.audited)[0]["owner"] == "alice"  # by the startd's history


def test_kill_comes_only_where_term_is_ignored(story):
    steps = [story.findings(name, story.cleared)[0]["outcome_reason"] for name in ("after_exit", "ignores_term")]
    assert steps == ["terminated", "killed"]


def test_a_command_line_stays_text(story):
    (finding,) = story.findings("hostile_command_line", story.cleared)
    assert finding["details"]["command"].startswith(
        r"""{{ 7*7 }} {% raw %} "a" 'b' <script>|`c`\nnext \x1b[31mred \xff\xfe"""
    )
    assert "\x1b" not in story.audited.output + story.cleared.output
