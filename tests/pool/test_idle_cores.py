"""Advice on cores that take no job, on files that pile up, and on what real daemons log as they fail."""

import pytest

from testpool import controller
from testpool.advised import follow
from testpool.controller import having, module
from testpool.jobs import submit
from testpool.provoke.slots import STATUS
from testpool.provoke.stage import open_stage, remove, wait_for
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

EXECUTE, LOG = "/var/lib/condor/execute", "/var/log/condor"
DEDICATED = 'DedicatedScheduler = "DedicatedScheduler@ap1.pool.test"\nSTARTD_ATTRS = DedicatedScheduler'
HEALTH_CHECK = """
STARTD_CRON_JOBLIST = HEALTH
STARTD_CRON_HEALTH_EXECUTABLE = /bin/echo
STARTD_CRON_HEALTH_ARGS = GoodDisks = 1
STARTD_CRON_HEALTH_PERIOD = 5
IsWell = GoodDisks >= 2 && Cpus > 0
STARTD_ATTRS = IsWell
START = TARGET.Owner =?= "alice" && IsWell
"""


def survey(host, kind, **own):
    return controller.look(host, kind, own, confirm_delay="1s")


def logged(host):
    return {one["reason"]: one for one in module(host, "condor_log_info")["findings"]}


def idle_claims(host):
    return sum((slot["State"], slot["Activity"]) == ("Claimed", "Idle") for slot in host.slots())


def restart(host):
    host.run("systemctl restart condor")
    wait_for(host, f"{STATUS} | grep -q slot1")


def test_claims_that_a_removed_parallel_job_leaves_are_named_once_they_are_old(pool):
    open_stage(pool.ap1, pool.ep1)
    pool.ap1.configure("unused", "UNUSED_CLAIM_TIMEOUT = 0")
    pool.ep1.configure("dedicated", DEDICATED)
    healthy = submit(pool.ap1, on=pool.ep1, user="bob").wait_until_started()
    remove(submit(pool.ap1, on=pool.ep1, more="universe = parallel\nmachine_count = 2").wait_until_started())
    until(lambda: idle_claims(pool.ep1) >= 2, "idle claims")  # the schedd may claim more than the job needs
    assert survey(pool.ep1, "idle_claim")["findings"] == []
    found = survey(pool.ep1, "idle_claim", min_age="0")
    (advice,) = found["findings"]
    assert (advice["verdict"], advice["owner"]) == ("advice", "alice")
    assert found["summary"]["lost"]["cpus"] == idle_claims(pool.ep1)
    assert "ap1.pool.test" in advice["details"]["schedd"] and "UNUSED_CLAIM_TIMEOUT" in advice["evidence"]
    remove(healthy)


@pytest.mark.parametrize(
    ("policy", "clauses", "values"),
    [
        (HEALTH_CHECK, ["GoodDisks >= 2"], {"GoodDisks": "1"}),
        ("START = False", ["START"], {}),
        ('START = TARGET.Owner =?= "alice" && WantsThisNode =?= true', None, None),
    ],
    ids=["health_check", "constant", "only_some_jobs"],
)
def test_the_clause_that_closes_a_node_is_named(pool, policy, clauses, values):
    pool.ep2.configure("start", policy)
    wait_for(
        pool.ep2, f"{STATUS} -af '{'GoodDisks < 2' if values else 'Start'}' | grep -qx {str(bool(values)).lower()}"
    )
    assert survey(pool.ep2, "closed_node")["findings"] == []
    found = survey(pool.ep2, "closed_node", min_age="0")
    told = [(one["verdict"], one["details"]["clauses"], one["details"]["values"]) for one in found["findings"]]
    assert told == ([("advice", clauses, values)] if clauses else [])
    assert found["summary"]["lost"]["cpus"] == (32 if clauses else 0)


def test_the_old_dedication_knob_gives_no_advice_when_it_is_false(pool):
    pool.ep2.configure("start", "EXECUTE_LOGIN_IS_DEDICATED = False")
    submit(pool.ap1, "true", on=pool.ep2).wait_until_started().wait_until_gone()
    assert pool.ep2.succeeds(f"grep -q 'IS_DEDICATED is deprecated' {LOG}/StarterLog*")
    assert logged(pool.ep2) == {}


def test_an_execute_directory_of_root_is_named_before_and_after_it_is_refused(pool, suite):
    pool.ep2.run(f"chown root {EXECUTE}; chmod 1777 {EXECUTE}")
    (advice,) = survey(pool.ep2, "broken_slot")["findings"]
    assert (advice["reason"], "upgrade" in advice["evidence"]) == ("execute_will_be_refused", suite == "trixie")
    restart(pool.ep2)
    if suite == "sid":
        found = survey(pool.ep2, "broken_slot")
        (advice,) = found["findings"]
        assert (advice["reason"], found["summary"]["lost"]["cpus"]) == ("execute_refused", 32)
        assert "belongs to root" in advice["evidence"]
        assert logged(pool.ep2)["execute_refused"]["details"]["path"] == EXECUTE
    follow(pool.ep2, advice["evidence"], "chown {} {}")
    restart(pool.ep2)
    assert survey(pool.ep2, "broken_slot")["findings"] == []
    submit(pool.ap1, "true", on=pool.ep2).wait_until_started()


def test_files_that_pile_up_and_preen_being_off_are_named(pool):
    assert survey(pool.cm, "disk_space", free_percent=0)["findings"] == []
    pool.cm.configure("preen", "PREEN =")
    pool.cm.run(f"cd {LOG}; for n in $(seq 30); do truncate -s 9M core.$n; touch -d '90 days ago' core.$n; done")
    pool.cm.run("truncate -s 300M $(condor_config_val SPOOL)/Accountantnew.log.old")
    findings = survey(pool.cm, "disk_space", free_percent=0)["findings"]
    assert sorted(one["reason"] for one in findings) == ["large_file", "many_core_files", "preen_off"]
    assert "30 core files of 270 MiB" in having(findings, reason="many_core_files")[0]["evidence"]


def test_what_failing_daemons_log_is_named(pool):
    job = submit(pool.ap1, "touch kept; exec sleep 3600", on=pool.ep1).wait_until_started()
    wait_for(pool.ep1, f"chattr +i $(find {EXECUTE} -name kept | grep .)")
    pool.ep1.signal("KILL", *pool.ep1.pids("condor_starter .*"))
    remove(job)
    wait_for(pool.ep1, f"grep -q 'giving up' {LOG}/StartLog")
    pool.ep1.signal("SEGV", pool.ep1.daemon("startd"))
    wait_for(pool.ep1, f"grep -q 'The STARTD' {LOG}/MasterLog")
    assert {"starter_died", "sandbox_not_removed", "fatal_error", "daemon_died"} <= set(logged(pool.ep1))
