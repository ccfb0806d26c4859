"""Root runs a second HTCondor on ap1, which routes jobs as HTCondor-CE does, and on ep1, which is that one's node.

Both schedds have the host's name, and give out the same ids. A user and a job run HTCondors of their own on ap1.
"""

import json
from functools import partial
from types import SimpleNamespace

import pytest

from testpool.controller import audit, clean, module, remediate
from testpool.jobs import submit
from testpool.pool import together
from testpool.provoke import ghosts, orphans, second_installation, slots, spool, spool_lookalikes, stage
from testpool.provoke.second_installation import CONFIG, GATEWAY, NODE, SPOOL
from testpool.provoke.spool_lookalikes import live, sandboxes, spooled
from testpool.verdicts import verdicts
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("sid")

LIMIT = ("--limit", "cm,ap1,ep1")
KINDS = {"condor_cleanup_kinds": "ghost_slot,stranded_starter,orphan_proc,execute_dir,spool,removed_job"}
CLEARING = {**KINDS, "condor_cleanup_clear": KINDS["condor_cleanup_kinds"]}


def leftover(host, root):
    job = spooled(host)
    return spool.outlive("leftover", job, sandboxes(job, root), root)


def pinned(host):
    job = spooled(host, more="leave_in_queue = true")
    job.tool("condor_rm")
    return job


def force_out(job):
    job.access_point.run(f"condor_rm {job.id}; condor_rm -forcex {job.id}")
    job.wait_until_gone()


def routed_and_outlived(pool, gateway):
    """The router's copy still runs from the sandbox of a job that has been forced out."""
    sleeps = "executable = /bin/sleep\narguments = 3600\ntransfer_executable = false"
    job = submit(gateway, more=f"{sleeps}\n+WantJobRouter = true\nrequirements = false", options="-spool")
    query = f"condor_q -allusers -constraint 'RoutedFromJobId == \"{job.id}\" && JobStatus == 2' -af Iwd"
    assert until(lambda: pool.ap1.run(query), "the routed job to run").startswith(SPOOL)
    gateway.signal("STOP", gateway.daemon("job_router"))
    case = spool.outlive("routed", job, sandboxes(job, SPOOL), SPOOL, force_out)
    case.facts["runs"] = lambda: bool(pool.ap1.run(query))
    return case


@pytest.fixture(scope="module")
def cases(pool):
    stage.open_stage(pool.ap1)
    gateway = second_installation.install(pool.ap1, GATEWAY)
    node = second_installation.install(pool.ep1, NODE)
    second = SimpleNamespace(ap1=gateway, ep1=node)
    # Each queue has the job whose id the other's leftover has.
    left, batch_waiting = together(partial(leftover, gateway, SPOOL), lambda: live("batch", spooled(pool.ap1)))
    waiting, batch_left = together(
        lambda: live("waiting", spooled(gateway), SPOOL), partial(leftover, pool.ap1, spool_lookalikes.SPOOL)
    )
    removed = together(partial(pinned, gateway), partial(pinned, pool.ap1))
    marker = stage.new_marker()
    routed, users, jobs, orphan = together(
        partial(routed_and_outlived, pool, gateway),
        partial(second_installation.users_own, pool.ap1),
        partial(second_installation.jobs_own, pool.ap1),
        partial(orphans.local_universe, second),
    )
    local, running = together(  # after the orphan, which an older job of its user could have started
        partial(stage.start, second, f"(setsid sleep {marker} &)", on=gateway), partial(slots.start, gateway, node)
    )
    helper = stage.healthy_processes("helper", gateway, stage.await_marked(gateway, marker), local.job)
    ghost = ghosts.lost_release(pool, ap=gateway, ep=node)
    return SimpleNamespace(**locals())


def assert_nothing_healthy_is_harmed(pool, cases):
    assert cases.waiting.present() and cases.batch_waiting.present() and cases.helper.present()
    assert cases.running.unharmed() and cases.routed.present() and cases.routed.facts["runs"]()
    for master, folder, *__ in cases.users, cases.jobs:
        assert pool.ap1.state(master) == "S" and pool.ap1.exists(folder)


@pytest.fixture(scope="module")
def audited(pool, cases):
    return audit(pool, *LIMIT)


def test_an_audit_finds_the_leaks_of_both_and_says_whose_they_are(cases, audited):
    assert audited.findings(verdict="unknown") == []
    leaks = {(one["kind"], one["details"].get("installation")) for one in audited.findings(verdict="leak")}
    of_the_second = {(kind, CONFIG) for kind in ("spool", "removed_job", "orphan_proc", "ghost_slot", "execute_dir")}
    assert leaks == {("spool", None), ("removed_job", None), *of_the_second}
    assert len({one["id"] for one in audited.findings(host="ap1")}) == len(audited.findings(host="ap1"))
    assert verdicts(cases.routed, audited.report) == {("kept", "used_by_another_job", "none")}
    assert "/own/" not in json.dumps(audited.report)


def test_a_job_id_that_both_queues_have_must_name_its_schedd(pool, cases):
    assert cases.removed[0].id == cases.removed[1].id
    only = {"condor_cleanup_kinds": "removed_job", "condor_cleanup_clear": "removed_job"}
    played = remediate(pool, "--limit", "ap1", status=2, **only, condor_cleanup_only_jobs=cases.removed[0].id)
    assert "condor_cleanup_only_jobs is ambiguous" in played.output
    assert all(job.ad() for job in cases.removed)


def test_a_budget_counts_the_second_queues_own_jobs(pool, cases):
    pool.ap1.run("condor_submit executable=/bin/true hold=true -queue 200 </dev/null", "alice")
    result = clean(pool.ap1, "condor_spool_gc", "--check", ignore_budgets=False, budget_count=0, budget_percent=5)
    (held_back,) = {one["outcome_detail"] for one in result["findings"] if one["outcome_reason"] == "budget"}
    assert f"of the jobs of {SPOOL};" in held_back


def test_alternate_roots_are_not_judged_by_the_second_queue(pool, cases):
    sandbox = f"/srv/alternate/1/0/cluster{cases.batch_waiting.facts['job'].cluster}.proc0.subproc0"
    pool.ap1.run(f"install -d -o alice {sandbox}")
    result = clean(pool.ap1, "condor_spool_gc", "--check", alternate_roots="/srv/alternate", roots_are_private=True)
    assert [one for one in result["findings"] if "alternate" in one["subject"]] == []


def test_naming_a_configuration_keeps_to_that_one(pool, cases):
    result = clean(pool.ap1, "condor_spool_gc", "--check", config_file="/etc/condor/condor_config")
    assert verdicts(cases.batch_left, result) and not verdicts(cases.left, result)
    result = clean(pool.ap1, "condor_spool_gc", "--check", config_file=CONFIG)
    assert verdicts(cases.left, result) and not verdicts(cases.batch_left, result)
    assert verdicts(cases.routed, result) == {("kept", "used_by_another_job", "none")}


def test_one_whose_configuration_a_user_may_change_is_one_unknown(pool, cases):
    pool.ap1.run(f"chown alice {CONFIG}")
    played = audit(pool, "--limit", "ap1", **KINDS)
    pool.ap1.run(f"chown root {CONFIG}")
    (told,) = played.findings(verdict="unknown", reason="other_installation")
    assert f"may write to {CONFIG}" in told["evidence"]
    assert {one["verdict"] for one in played.findings(kind="spool")} == {"unknown"}


@pytest.fixture(scope="module")
def cleared(pool, cases, audited):
    """By the audit's plan, less the first installation's removed job."""
    plan = json.loads((audited.folder / "plan.json").read_text())
    (spared,) = (one for one in audited.findings(kind="removed_job") if "installation" not in one["details"])
    del plan["hosts"]["ap1"]["removed_job"][spared["id"]]
    (path := audited.folder / "trimmed.json").write_text(json.dumps(plan))
    return remediate(pool, *LIMIT, **CLEARING, condor_cleanup_plan=str(path))


def test_one_plan_clears_both(pool, cases, cleared):
    for case in cases.left, cases.batch_left, cases.orphan, cases.ghost:
        assert {outcome for __, __, outcome in verdicts(case, cleared.report)} == {"cleared"}, case.name
        assert not case.present()
    assert [bool(job.ad()) for job in cases.removed] == [False, True]
    assert_nothing_healthy_is_harmed(pool, cases)


def test_its_leftovers_are_restored_from_its_own_quarantine(pool, cases, cleared):
    restored = module(pool.ap1, "condor_quarantine", state="restored", paths=SPOOL)["entries"]
    assert sorted(one["path"] for one in restored) == cases.left.subjects and cases.left.present()
    assert all(one["stored_at"].startswith(f"{SPOOL}.quarantine/") for one in restored)
    assert not cases.batch_left.present()


def test_the_hosts_one_lock_holds_for_both(pool, cases, cleared):
    holder = pool.ap1.detach("flock -F /run/poolkeeper/lock sleep 3600")
    result = clean(pool.ap1, "condor_spool_gc", timeout="10s")
    pool.ap1.signal("KILL", holder)
    assert {one["outcome_reason"] for one in result["findings"] if one["verdict"] == "leak"} == {"locked"}
    assert cases.left.present()


def test_routed_sandboxes_are_unknown_while_the_batch_schedd_is_down(pool, cases, cleared):
    pool.ap1.run("condor_off -fast -daemon schedd")
    until(lambda: not pool.ap1.succeeds("condor_q"), "the batch schedd to stop")
    result = clean(pool.ap1, "condor_spool_gc")
    assert {one["verdict"] for one in result["findings"]} == {"unknown"} and cases.routed.present()
