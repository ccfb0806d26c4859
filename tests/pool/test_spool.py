"""Every spool leftover beside every look-alike, in one pool, through the playbooks."""

import pytest

from testpool import story as stories
from testpool.controller import clean, module, remediate
from testpool.provoke import spool, spool_lookalikes
from testpool.story import ids

pytestmark = pytest.mark.usual_suite("sid")

LEAKS = {
    "left_sandboxes": {"sandbox"},
    "once_immutable": {"sandbox"},
    "finished_factory": {"factory_file"},
    "rejected_factory": {"factory_file"},
    "left_cluster_files": {"cluster_executable", "shadow_hook_file"},
    "empty_hash_directories": {"empty_hash_directory"},
    "shared_hash_directory": {"sandbox"},
    "hostile_sandbox": {"sandbox"},
}
LOOKALIKES = [*(piece.__name__ for piece in spool_lookalikes.MIX), "hash_neighbour", "canary"]
QUARANTINE = "/var/spool/condor.quarantine"


def listing(host, path):
    return host.run(f"find {path} -printf '%P %u %g %m %s %T@\\n' | sort")


@pytest.fixture(scope="module")
def story(pool):
    spool.prepare(pool)
    spool_lookalikes.prepare(pool)
    leaks = spool.full_mix(pool)
    cases = [*leaks, *(one for leak in leaks for one in leak.facts["spared"]), *spool_lookalikes.full_mix(pool)]
    by_name = {case.name: case for case in cases}
    before = listing(pool.ap1, by_name["left_sandboxes"].subjects[0])
    story = stories.tell(pool, by_name)
    story.first_listing = before
    return story


@pytest.mark.parametrize("name", LEAKS)
def test_leftover_is_found_and_cleared(story, name):
    assert story.verdicts(name, story.audited) == {("leak", reason, "none") for reason in LEAKS[name]}
    assert story.verdicts(name, story.cleared) == {("leak", reason, "cleared") for reason in LEAKS[name]}
    assert not story.present_after_clearing[name]


@pytest.mark.parametrize("name", LOOKALIKES)
def test_lookalike_survives_unaccused(story, name):
    assert story.present_after_clearing[name]
    assert story.verdicts(name, story.audited) == set()


def test_looking_changes_nothing(story):
    stories.assert_looking_changed_nothing(story)


def test_check_mode_names_exactly_what_is_then_cleared(story):
    assert ids(story.checked, "would_clear") == ids(story.cleared, "cleared") != set()


def test_second_run_changes_nothing(story):
    stories.assert_second_run_changed_nothing(story)


def test_size_is_what_du_says(pool, story):
    leaks = story.findings("hostile_sandbox", story.cleared)
    used = {leak["id"]: int(pool.ap1.run(f"du -sB1 {leak['details']['stored_at']}").split()[0]) for leak in leaks}
    assert {leak["id"]: leak["cost"]["disk_bytes"] for leak in leaks} == used


def test_bytes_in_quarantine_are_not_counted_as_freed(story):
    summary = story.cleared.report["summary"]["kinds"]["spool"]
    moved = sum(leak["cost"]["disk_bytes"] for leak in story.cleared.findings(outcome_reason="quarantined"))
    assert summary["quarantined_bytes"] == moved > 0
    assert summary["regained"]["disk_bytes"] == summary["lost"]["disk_bytes"] - moved


def test_only_root_can_enter_the_quarantine_and_preen_leaves_it(pool, story):
    assert pool.ap1.run(f"stat -c '%U %a' {QUARANTINE}") == "root 700"
    assert "quarantine" not in pool.ap1.attempt("condor_preen -verbose").stdout


def test_restore_brings_back_owner_mode_and_times(pool, story):
    path = story.cases["left_sandboxes"].subjects[0]
    listed = module(pool.ap1, "condor_quarantine")
    assert {entry["id"] for entry in listed["entries"]} == {
        leak["id"] for leak in story.cleared.findings(outcome_reason="quarantined")
    }
    assert module(pool.ap1, "condor_quarantine", "--check", state="restored", paths=path)["changed"]
    assert not pool.ap1.exists(path)
    restored = module(pool.ap1, "condor_quarantine", state="restored", paths=path)
    assert [(entry["path"], entry["outcome"]) for entry in restored["entries"]] == [(path, "restored")]
    assert listing(pool.ap1, path) == story.first_listing
    assert pool.ap1.run(f"stat -c '%U %a' {path}/.. {path}/../..").splitlines() == ["condor 755"] * 2


def test_restore_replaces_nothing(pool, story):
    path = story.cases["left_sandboxes"].subjects[1]
    pool.ap1.run(f"mkdir -p {path}")
    result = module(pool.ap1, "condor_quarantine", fails=True, state="restored", paths=path)
    assert "Something else is there now" in result["msg"]
    assert pool.ap1.exists(result["entries"][0]["stored_at"])


def test_purge_needs_a_selection_and_takes_only_that(pool, story):
    assert "needs ids, paths or owners" in module(pool.ap1, "condor_quarantine", fails=True, state="purged")["msg"]
    first, second = story.findings("finished_factory", story.cleared)
    module(pool.ap1, "condor_quarantine", state="purged", ids=[first["id"]])
    assert [pool.ap1.exists(leak["details"]["stored_at"]) for leak in (first, second)] == [False, True]


def test_quarantine_is_purged_when_its_time_is_up(pool, story):
    run = remediate(pool, "--limit", "ap1", condor_cleanup_quarantine="1s", condor_cleanup_min_age="1d")
    purged = run.findings(outcome_reason="purged")
    assert run.report["summary"]["regained"]["disk_bytes"] == sum(leak["cost"]["disk_bytes"] for leak in purged) > 0
    assert pool.ap1.run(f"ls -A {QUARANTINE}") == ""
    assert story.cases["canary"].present()


def test_deleting_at_once_follows_no_link_and_enters_no_mount(pool, story):
    hostile, mounted = spool.hostile_sandbox(pool), spool.sandbox_with_mount(pool)
    result = clean(pool.ap1, "condor_spool_gc", quarantine="0")
    assert not hostile.present()
    assert all(canary.present() for case in (hostile, mounted) for canary in case.facts["spared"])
    (advice,) = [finding for finding in result["findings"] if finding["verdict"] == "advice"]
    assert (advice["subject"], advice["reason"]) == (mounted.subjects[0], "holds_mount")
    assert result["summary"]["quarantined_bytes"] == 0 < result["summary"]["regained"]["disk_bytes"]
    assert [name for name in LOOKALIKES if not story.cases[name].present()] == []
