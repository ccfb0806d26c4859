"""Full disks: a SPOOL whose schedd has crashed, a second schedd's, EXECUTE, /run and the journal's."""

import json
from types import SimpleNamespace

import pytest

from testpool.advised import follow
from testpool.controller import about, audit, clean, module, remediate
from testpool.pool import together
from testpool.provoke import full_disks, sandboxes, slots, spool, spool_lookalikes, stage
from testpool.provoke.full_disks import is_backing_off, state_of
from testpool.provoke.spool import SECOND_SPOOL
from testpool.provoke.spool_lookalikes import SPOOL, live, spooled
from testpool.verdicts import endings, verdicts

pytestmark = pytest.mark.usual_suite("sid")

MODULE = "condor_spool_gc"
JOURNALS = "/var/log/poolkeeper"
QUARANTINE = f"{SPOOL}/lost+found/poolkeeper-quarantine"
LOG = f"{SPOOL}/job_queue.log"


def listing(host, path):
    return host.run(f"find {path} -printf '%P %s %C@\\n' | sort")


def in_syslog(host):
    return [json.loads(line) for line in host.run("journalctl --sync; journalctl -q -t poolkeeper -o cat").splitlines()]


def in_journal(host):
    return [json.loads(line) for line in host.run(f"cat {JOURNALS}/journal.jsonl").splitlines()]


def fates(result):
    """Of each finding, by the path that it has or had in the spool."""
    return {
        one["details"].get("path", one["subject"]): one["outcome_reason"] or one["reason"]
        for one in result["findings"]
        if one["reason"] != "empty_hash_directory"
    }


def of_the_disk(result):
    (finding,) = [one for one in result["findings"] if one["reason"] == "full_disk"]
    return finding


def crashed_spool(pool):
    """ap1 has 2 MiB in quarantine and five leftovers of 2 MiB, the oldest excluded. A schedd wants a little over 3."""
    host = pool.ap1
    earlier = full_disks.leftovers(host, 1)
    assert endings(earlier, clean(host, MODULE)) == {("cleared", "quarantined")}
    pieces = (spool_lookalikes.idle, spool_lookalikes.held, spool_lookalikes.factory_without_jobs)
    spared, left = stage.mix(pool, pieces), full_disks.leftovers(host, 5)
    host.run(f"mv {JOURNALS} /root/journals")
    full_disks.small_disk(host, JOURNALS, "size=64k")
    host.run(f"cp /root/journals/* {JOURNALS}")
    full_disks.fill(host, JOURNALS)
    full_disks.crash(spared[0].facts["job"])
    settings = {
        "condor_cleanup_kinds": "spool",
        "condor_cleanup_ignore_budgets": "false",
        "condor_cleanup_exclude_paths": left.subjects[0],
    }
    story = SimpleNamespace(earlier=earlier, left=left, spared=spared, before=listing(host, SPOOL))
    story.audited = audit(pool, "--limit", "ap1", **settings)
    story.checked = remediate(pool, "--limit", "ap1", "--check", **settings)
    story.after_looking = listing(host, SPOOL), is_backing_off(host)
    story.cleared = remediate(pool, "--limit", "ap1", **settings)
    story.answers = host.succeeds("condor_q")
    story.again = clean(host, MODULE, exclude=[{"path": left.subjects[0]}])
    return story


def second_schedd(pool):
    """ap2's second schedd: running without an address on disk, then crashed and out of inodes."""
    host, name = pool.ap2, f"two@{pool.ap2.fqdn}"
    job = spooled(host, schedd=name)
    story = SimpleNamespace(spared=live("idle", job, SECOND_SPOOL), pids=[])
    story.first = full_disks.leftovers(host, 3, SECOND_SPOOL, name)
    host.run(f": >{SECOND_SPOOL}/.schedd_classad; chattr +i {SECOND_SPOOL}/.schedd_classad")
    story.without_address = clean(host, MODULE, "--check")
    host.run(f"chattr -i {SECOND_SPOOL}/.schedd_classad")
    full_disks.crash(job, SECOND_SPOOL, "TWO")
    full_disks.use_up_inodes(host, SECOND_SPOOL)
    host.run(f"truncate -s 0 {SECOND_SPOOL}/filler")
    story.pids.append(host.pids("condor_schedd( -f)?"))
    story.cleared = clean(host, MODULE)
    story.pids.append(host.pids("condor_schedd( -f)?"))
    return story


def full_node(pool):
    """ep1 has EXECUTE and /run full, and a read-only folder for its journal."""
    host = pool.ep1
    case = sandboxes.removal_failed(pool)
    full_disks.small_disk(host, JOURNALS, "size=64k")
    full_disks.small_disk(host, "/run/poolkeeper", "size=64k")
    host.run(f"mount -o remount,ro {JOURNALS}")
    for folder in sandboxes.EXECUTE, "/run/poolkeeper":
        full_disks.fill(host, folder)
    return SimpleNamespace(case=case, cleared=clean(host, "condor_execute_gc"))


@pytest.fixture(scope="module")
def stories(pool):
    def small_execute():
        pool.ep1.run("systemctl stop condor")
        full_disks.small_disk(pool.ep1, sandboxes.EXECUTE, "size=64m", "condor")
        pool.ep1.run("systemctl start condor")
        stage.wait_for(pool.ep1, f"{slots.STATUS} >/dev/null 2>&1")

    together(lambda: full_disks.small_spools(pool.ap1), lambda: full_disks.small_spools(pool.ap2, True), small_execute)
    stage.open_stage(pool.ap1, pool.ap2, pool.ep1)
    # The node's job is ap1's, so it comes before that schedd crashes.
    (node, crashed), second = together(lambda: (full_node(pool), crashed_spool(pool)), lambda: second_schedd(pool))
    return SimpleNamespace(node=node, crashed=crashed, second=second)


def test_one_run_gets_a_crashed_schedd_working_and_its_jobs_survive(pool, stories):
    story = stories.crashed
    assert story.answers
    assert "was started with condor_on, and answers" in of_the_disk(story.cleared.report)["outcome_detail"]
    assert [case.name for case in story.spared if not case.present()] == []
    assert not story.again["changed"]
    spooled(pool.ap1).tool("condor_rm")


def test_only_the_oldest_go_for_good_and_the_run_says_so(pool, stories):
    story = stories.crashed
    excluded, oldest, *others = story.left.subjects
    assert fates(story.cleared.report) == {
        SPOOL: "room_made",
        story.earlier.subjects[0]: "purged_for_room",
        excluded: "excluded",
        oldest: "deleted_for_room",
        **dict.fromkeys(others, "quarantined"),
    }
    assert sorted(entry["path"] for entry in module(pool.ap1, "condor_quarantine")["entries"]) == others
    assert pool.ap1.exists(f"{excluded}/data")
    assert "the oldest 2 leftovers (4 MiB) had to be deleted for good" in " ".join(story.cleared.output.split())


def test_audit_and_check_mode_foretell_the_run_and_change_nothing(stories):
    story = stories.crashed
    assert story.after_looking == (story.before, True)
    lost = {one["id"] for one in story.cleared.findings() if one["outcome_reason"].endswith("_for_room")}
    for played in story.audited, story.checked:
        assert {one["id"] for one in played.findings() if one["details"].get("goes_for_room")} == lost
    would, did = story.checked.findings(outcome="would_clear"), story.cleared.findings(outcome="cleared")
    assert {one["id"] for one in would} == {one["id"] for one in did}


def test_each_action_is_in_syslog_and_reaches_the_journal_once_that_has_room(pool, stories):
    host, story = pool.ap1, stories.crashed
    done = {(event, one["id"]) for one in story.cleared.findings(outcome="cleared") for event in ("intent", "outcome")}
    diverted = [entry for entry in in_syslog(host) if entry not in in_journal(host)]
    assert {(entry["event"], entry["id"]) for entry in in_syslog(host) + in_journal(host)} >= done
    warning = " ".join(story.cleared.output.split()).partition("is journalled in")[2]
    assert diverted and diverted[0]["run"] in follow(host, warning, "journalctl -t {}")
    host.run(f"mount -o remount,size=1m {JOURNALS}")
    module(host, "condor_quarantine", state="restored", paths=story.left.subjects[-1])
    assert host.exists(f"{story.left.subjects[-1]}/data")
    journalled = in_journal(host)
    assert [journalled.count(entry) for entry in diverted] == [1] * len(diverted)


def test_the_quarantine_in_a_mounted_spool_survives_preen_without_a_setting(pool, stories):
    host = pool.ap1
    before = listing(host, QUARANTINE)
    host.attempt("condor_preen -remove")
    assert not host.exists(f"{SPOOL}/filler")
    assert listing(host, QUARANTINE) == before and "/data" in before


def test_a_second_schedd_without_an_address_on_disk_is_still_asked(stories):
    story = stories.second
    assert verdicts(story.first, story.without_address) == {("leak", "sandbox", "would_clear")}


def test_a_second_schedd_out_of_inodes_is_relieved_and_the_first_is_spared(stories):
    story = stories.second
    first, second, third = story.first.subjects
    assert fates(story.cleared) == {
        SECOND_SPOOL: "room_made",
        first: "deleted_for_room",
        second: "deleted_for_room",
        third: "quarantined",
    }
    assert "TWO was started" in of_the_disk(story.cleared)["outcome_detail"]
    assert story.spared.present()
    assert story.pids[0] == story.pids[1] != []


def test_a_full_execute_directory_is_cleared_with_no_room_for_lock_or_journal(pool, stories):
    story = stories.node
    assert (endings(story.case, story.cleared), story.case.present()) == ({("cleared", "deleted")}, False)
    assert [entry["event"] for entry in about(story.case, in_syslog(pool.ep1))] == ["intent", "outcome"]


@pytest.fixture(scope="module")
def down(pool, stories):
    """ap2's main schedd has crashed, and its SPOOL has three leftovers and a live job."""
    host = pool.ap2
    spool.use_up_ids(host, 12)
    left, job = full_disks.leftovers(host, 3), spooled(host)
    files = stage.healthy_files("idle", host, spool_lookalikes.sandboxes(job))
    full_disks.crash(job)
    host.run(f"cp -p {LOG} /root/whole.log")
    return SimpleNamespace(host=host, left=left, job=job, files=files)


def assert_nothing_went(down, result):
    assert down.host.succeeds(f"ls {' '.join(f'{path}/data' for path in down.left.subjects)}")
    assert (down.files.present(), is_backing_off(down.host), result["changed"]) == (True, True, False)


def test_a_spool_that_stays_full_fails_the_run_and_young_leftovers_survive(down):
    result = clean(down.host, MODULE, fails=True, min_age="1d")
    assert fates(result) == {SPOOL: "still_full", **dict.fromkeys(down.left.subjects, "too_young")}
    assert_nothing_went(down, result)


def test_leftovers_past_the_budget_survive_a_full_disk_and_the_run_fails(pool, down):
    result = clean(down.host, MODULE, fails=True, ignore_budgets=False, budget_count=2)
    assert endings(down.left, result) == {("held_back", "budget")}
    assert not of_the_disk(result)["details"]["can_make_room"]
    budget = {"condor_cleanup_ignore_budgets": "false", "condor_cleanup_spool_pool_budget_count": "1"}
    played = remediate(pool, "--limit=ap2", status=2, condor_cleanup_kinds="spool", **budget)
    assert f"{SPOOL} on ap2 stops its daemon, and was held back" in played.output
    assert_nothing_went(down, result)


def with_log(down, command, **options):
    """What a run does while the queue log is what the command prints."""
    host = down.host
    host.run(f"({command}) >{LOG}")
    full_disks.fill(host, SPOOL)
    try:
        result = clean(host, MODULE, fails=True, **options)
    finally:
        host.run(f"truncate -s -1M {SPOOL}/filler; cat /root/whole.log >{LOG}")
        full_disks.fill(host, SPOOL)
    assert of_the_disk(result)["outcome_reason"] == "still_full"
    assert_nothing_went(down, result)
    return result


def test_the_files_of_a_job_that_a_truncated_log_lacks_survive(down):
    still_proved = [{"path": path} for path in down.left.subjects]
    result = with_log(down, f"sed '/^101 0{down.job.cluster}.-1 /,$d' /root/whole.log", exclude=still_proved)
    assert verdicts(down.files, result) == {("advice", "id_returning", "none")}


def test_the_files_of_an_earlier_queue_survive(down):
    result = with_log(down, "sed '1s/ [0-9]*$/ '$(date +%s)'/' /root/whole.log")
    assert endings(down.left, result) == {("held_back", "earlier_queue")}


def test_the_files_of_a_lost_queue_survive(down):
    assert {one["reason"] for one in with_log(down, "true")["findings"]} == {"no_answer", "full_disk"}


def test_a_schedd_that_is_down_with_room_is_unknown_and_its_files_survive(down):
    down.host.run(f"truncate -s -10M {SPOOL}/filler")
    result = clean(down.host, MODULE)
    full_disks.fill(down.host, SPOOL)
    assert fates(result) == {SPOOL: "no_answer"}
    assert_nothing_went(down, result)


def test_a_schedd_that_was_turned_off_gets_room_and_stays_off(down):
    down.host.run("condor_off -daemon schedd")
    stage.wait_for(down.host, "condor_who -quick | grep -qx 'SCHEDD = \"Hold\"'")
    result = clean(down.host, MODULE)
    assert "SCHEDD is turned off, and stays off" in of_the_disk(result)["outcome_detail"]
    assert (down.left.present(), down.files.present(), state_of(down.host)) == (False, True, "Hold")
