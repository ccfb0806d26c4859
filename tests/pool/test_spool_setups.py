"""Spools that are laid out differently, schedds that mislead, and runs that are held up or cut short."""

import json

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.batches import entries_in
from testpool.controller import clean, module
from testpool.provoke import spool, spool_lookalikes, stage
from testpool.provoke.spool_lookalikes import SPOOL
from testpool.verdicts import endings, verdicts

pytestmark = pytest.mark.usual_suite("trixie")

MODULE = "condor_spool_gc"
CLEARED = {("leak", "sandbox", "cleared")}
# The module's Python, killed as it makes its fifth call of one kind.
DYING_PYTHON = """#!/bin/sh
exec strace -f -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when=5 /usr/bin/python3 "$@"
"""


@pytest.fixture(scope="module", autouse=True)
def prepared(pool):
    spool.prepare(pool)


def harmed(case):
    return [one.name for one in case.facts["spared"] if not one.present()]


def remaining(case):
    return case.host.attempt("xargs ls -d", stdin="\n".join(case.subjects)).stdout.split()


@pytest.mark.parametrize(
    "piece", [spool.second_schedd, spool.spool_as_symlink, spool.schedd_host_elsewhere], ids=lambda one: one.__name__
)
def test_each_spool_is_judged_by_its_own_schedd(pool, undo, piece):
    case = undo(piece(pool))
    assert verdicts(case, clean(pool.ap2, MODULE)) == CLEARED
    assert (case.present(), harmed(case)) == (False, [])


def test_one_jobs_leftovers_go_and_the_rest_of_its_cluster_stays(pool, undo):
    case = undo(spool.among_its_cluster(pool))
    result = clean(pool.ap2, MODULE)
    assert verdicts(case, result) == CLEARED
    assert (remaining(case), harmed(case)) == ([], [])
    assert result["summary"]["healthy"] == 2 * len(case.subjects) == 4  # each job's sandbox and its .tmp


def test_alternate_root_is_cleaned_once_named_and_both_schedds_are_asked(pool, undo):
    case = undo(spool.alternate_spool(pool))
    assert (verdicts(case, clean(pool.ap2, MODULE)), case.present()) == (set(), True)
    assert verdicts(case, clean(pool.ap2, MODULE, alternate_roots=[case.facts["root"]])) == CLEARED
    assert (case.present(), harmed(case)) == (False, [])


@pytest.mark.parametrize("piece", [spool.schedd_down, spool.cut_reply], ids=lambda one: one.__name__)
def test_no_whole_answer_means_unknown_until_it_comes(pool, undo, piece):
    case = undo(piece(pool))
    result = clean(pool.ap2, MODULE, quarantine="0")
    assert [(one["subject"], one["verdict"], one["reason"]) for one in result["findings"]] == [
        (SPOOL, "unknown", "no_answer")
    ]
    assert (result["changed"], remaining(case)) == (False, case.subjects)
    case.facts["mend"]()
    assert verdicts(case, clean(pool.ap2, MODULE)) == CLEARED
    assert harmed(case) == []


def test_lost_queue_needs_consent_and_can_be_undone(pool):
    spool.use_up_ids(pool.ap2, 12)
    case = spool.lost_queue(pool)
    assert endings(case, clean(pool.ap2, MODULE)) == {("held_back", "earlier_queue")}  # with the budgets lifted
    assert remaining(case) == case.subjects
    assert endings(case, clean(pool.ap2, MODULE, earlier_queue=True)) == {("cleared", "quarantined")}
    case.facts["mend"]()
    result = clean(pool.ap2, MODULE, quarantine="0")
    back = [one["details"]["path"] for one in result["findings"] if one["reason"] == "job_is_back"]
    assert sorted(back) == case.subjects
    module(pool.ap2, "condor_quarantine", state="restored", paths=case.subjects)
    assert case.facts["jobs"].present()


@pytest.fixture
def leftovers(pool, undo):
    """Ten paths of five jobs on ap1, beside a live one."""
    live = undo(spool_lookalikes.idle(pool))
    yield undo(spool.left_sandboxes(pool, count=5, swap=False))
    assert live.present()


def test_age_budget_and_lock_each_hold_back(pool, leftovers):
    host = pool.ap1
    assert verdicts(leftovers, module(host, MODULE)) == {("kept", "too_young", "none")}
    assert endings(leftovers, clean(host, MODULE, ignore_budgets=False, budget_count=4)) == {("held_back", "budget")}
    within = clean(host, MODULE, "--check", ignore_budgets=False, budget_count=5)  # it counts jobs, not paths
    assert endings(leftovers, within) == {("would_clear", "")}
    holder = host.detach("flock -F /run/poolkeeper/lock sleep 3600")
    stage.wait_for(host, "! flock -n /run/poolkeeper/lock true")
    try:
        assert endings(leftovers, clean(host, MODULE, timeout="15s")) == {("held_back", "locked")}
    finally:
        host.signal("KILL", holder)
    assert remaining(leftovers) == leftovers.subjects


@pytest.mark.parametrize(("call", "quarantine"), [("/^renameat", "7d"), ("unlinkat", "0")])
def test_next_run_finishes_what_a_killed_one_began(pool, leftovers, call, quarantine):
    host = pool.ap1
    module(host, "condor_quarantine", state="purged", paths="/")
    host.write("/usr/local/bin/dying-python", DYING_PYTHON.format(call=call), "755")
    clean(
        host, MODULE, "-e", "ansible_python_interpreter=/usr/local/bin/dying-python", fails=True, quarantine=quarantine
    )
    assert 0 < len(remaining(leftovers)) < len(leftovers.subjects)
    lines = host.run("cat /var/log/poolkeeper/journal.jsonl").splitlines()
    entries = [entry for line in lines for entry in entries_in(json.loads(line))]
    assert {entry.get("subject") for entry in entries if entry["event"] == "intent"} >= set(leftovers.subjects)
    assert verdicts(leftovers, clean(host, MODULE, quarantine=quarantine)) == CLEARED
    listed = module(host, "condor_quarantine")
    assert sorted(entry["path"] for entry in listed["entries"]) == (leftovers.subjects if quarantine == "7d" else [])
    assert (remaining(leftovers), listed["damaged"]) == ([], [])


def test_quarantine_that_cannot_be_written_deletes_nothing(pool, leftovers):
    pool.ap1.run(f"mkdir -p -m 700 {SPOOL}.quarantine; chattr +i {SPOOL}.quarantine")
    try:
        result = clean(pool.ap1, MODULE, fails=True)
    finally:
        pool.ap1.run(f"chattr -i {SPOOL}.quarantine")
    assert (endings(leftovers, result), remaining(leftovers)) == ({("failed", "no_quarantine")}, leftovers.subjects)


def test_spool_on_its_own_mount_keeps_its_quarantine_from_preen_with_or_without_a_setting(pool, leftovers):
    host, setting = pool.ap1, "VALID_SPOOL_FILES = $(VALID_SPOOL_FILES) poolkeeper-quarantine\n"
    host.run(f"mount --bind {SPOOL} {SPOOL}")
    first, *others = leftovers.subjects
    clean(host, MODULE, exclude=[{"path": path} for path in others])
    host.attempt(f"mkdir {SPOOL}/stray; cp -a {SPOOL} /root/before-preen; condor_preen -remove")
    assert not host.exists(f"{SPOOL}/stray")
    host.run(f"cp -a --update=none /root/before-preen/[0-9]* {SPOOL}")  # preen took the other leftovers
    host.write("/etc/condor/config.d/60-no-preen.conf", setting)  # the master does not read it again
    clean(host, MODULE)
    host.attempt("condor_preen -remove")
    entries = [one for one in module(host, "condor_quarantine")["entries"] if one["path"] in leftovers.subjects]
    assert {one["path"]: one["stored_at"].rsplit("/", 2)[0] for one in entries} == {
        first: f"{SPOOL}/lost+found/poolkeeper-quarantine",
        **dict.fromkeys(others, f"{SPOOL}/poolkeeper-quarantine"),
    }
