"""Each method of tracking through the playbook: escapes leak before it and not after it, and a job runs throughout."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from testpool.controller import module
from testpool.pool import together
from testpool.provoke.configuration import (
    ROLE_FILE,
    configure,
    daemon_pids,
    escapes_that_leak,
    in_one_run,
    leaks_every_escape,
    live,
    task,
)
from testpool.provoke.stage import NOTES, open_stage, start, wait_for
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

SITE_FILE = "/etc/condor/config.d/60-gids.conf"
GO = f"{NOTES}/go"


@pytest.fixture(scope="module")
def witnesses(pool):
    open_stage(pool.ap1, pool.ep1, pool.ep2)
    until_told = f"until [ -e {GO} ]; do sleep 1; done"
    return together(*(lambda host=host: start(pool, then=until_told, on=host) for host in (pool.ep1, pool.ep2)))


def on_both(pool, attempt):
    return together(*(lambda host=host: attempt(pool, host) for host in (pool.ep1, pool.ep2)))


def assert_running(*runs):
    assert all(run.job.undisturbed() and run.job.status() == 2 and run.host.state(run.pid) for run in runs)


def finish(run):
    run.host.run(f"touch {GO}")
    run.job.wait_until_gone()
    assert run.job.undisturbed() and "Normal termination (return value 0)" in run.job.log()


def test_escapes_leak_at_first(pool, witnesses):
    assert on_both(pool, leaks_every_escape) == [True, True]


def test_unsafe_settings_are_refused_with_the_reason(pool, witnesses):
    params = {"ep1": {"tracking": "dedicated_accounts"}, "ep2": {"execute_login_is_dedicated": "true"}}
    output = configure(pool, by_host=params, status=2).output
    assert "condor_configure_allow_account_change=true" in output and "while jobs can run as their owner" in output
    pool.ep1.run("groupadd --gid 90007 taken")
    output = configure(pool, by_host={"ep1": {}, "ep2": {}}, tracking="gid", status=2).output
    assert "90007 is the group taken" in output and "Only a restart puts USE_GID_PROCESS_TRACKING into force" in output
    assert not pool.ep1.exists(ROLE_FILE) and not pool.ep2.exists(ROLE_FILE)
    assert not pool.ep1.succeeds("id condor-slot1_1")


def test_pid_namespace_by_auto_and_cgroup(pool, witnesses):
    pids = on_both(pool, lambda __, host: daemon_pids(host))
    configure(pool, by_host={"ep1": {"tracking": "auto"}, "ep2": {"tracking": "cgroup"}})
    assert (live(pool.ep1, "USE_PID_NAMESPACES"), live(pool.ep2, "BASE_CGROUP")) == ("True", "htcondor")
    assert [leaked for leaked, __ in on_both(pool, escapes_that_leak)] == [0, 0]
    assert on_both(pool, lambda __, host: daemon_pids(host)) == pids
    assert_running(*witnesses)


def test_none_keeps_the_method_and_auto_keeps_the_sites_working_cgroups(pool, witnesses):
    pool.ep2.run(f"rm {ROLE_FILE}")
    pool.ep2.configure("site", "BASE_CGROUP = htcondor")
    played = configure(pool, by_host={"ep1": {}, "ep2": {"tracking": "auto"}})
    assert played.changed_hosts == set() and not pool.ep2.exists(ROLE_FILE)
    assert live(pool.ep1, "USE_PID_NAMESPACES") == "True"
    run = start(pool, on=pool.ep2)
    assert "/htcondor/" in pool.ep2.run(f"cat /proc/{run.pid}/cgroup")
    run.remove()
    pool.ep2.configure("site", "")


def test_dedicated_accounts_and_gid_after_a_drain(pool, witnesses):
    first, second = witnesses
    params = {
        "ep1": {"tracking": "dedicated_accounts", "allow_account_change": "yes", "execute_login_is_dedicated": "true"},
        "ep2": {"tracking": "gid", "restart": "drain", "drain_timeout": "10m"},
    }
    with ThreadPoolExecutor(1) as threads:
        playing = threads.submit(configure, pool, by_host=params)
        try:
            is_draining = "grep -q 'peaceful shutdown' /var/log/condor/StartLog"
            until(lambda: playing.done() or pool.ep2.succeeds(is_draining), "the drain", timeout=600)
            assert not playing.done(), playing.result().output
            leaked, run = escapes_that_leak(pool, pool.ep1)
            assert not pool.ep2.exists(ROLE_FILE)
            assert_running(first, second)
        finally:
            finish(second)
        assert playing.result().changed_hosts == {"ep1", "ep2"}
    assert leaked == 0 and run.user == f"condor-{run.facts['slot']}"
    assert "-G 90000 90999" in pool.ep2.run("pgrep -a condor_procd")
    assert escapes_that_leak(pool, pool.ep2)[0] == 0
    assert configure(pool, by_host=params).changed_hosts == set()


def test_trial_job_spares_the_jobs_that_have_a_tracking_gid_or_a_dedicated_account(pool, witnesses):
    runs = on_both(pool, lambda __, host: start(pool, then="while sleep 0.1; do :; done; exit 1", on=host))
    pool.ep2.write(SITE_FILE, "STARTER.MIN_TRACKING_GID = 90000\nSTARTER.MAX_TRACKING_GID = 90999\n")
    assert " 90000" in pool.ep2.run(f"grep Groups: /proc/{runs[1].pid}/status").expandtabs()
    steps = {
        "on": task("condor_config", settings={"KILLING_TIMEOUT": 45}),
        "off": task("condor_config", state="absent"),
    }
    for done in on_both(pool, lambda __, host: in_one_run(host, steps)):
        assert done["on"]["action"] == "reconfig" and not done["on"].get("failed") and "trial job" not in done["output"]
    assert_running(*runs)
    together(*(run.remove for run in runs))
    pool.ep2.run(f"rm {SITE_FILE}")


def test_removal_restores_what_was_there(pool, witnesses):
    finish(witnesses[0])
    wait_for(pool.ep1, "! pgrep condor_starter")
    configure(pool, by_host={"ep1": {}, "ep2": {}}, state="absent")
    assert not pool.ep1.exists(ROLE_FILE) and not pool.ep2.exists(ROLE_FILE)
    assert not pool.ep1.succeeds("grep condor-slot /etc/passwd /etc/group") and pool.ep1.succeeds("id slot1")
    assert on_both(pool, leaks_every_escape) == [True, True]


def test_static_slots_keep_the_sites_own_account_and_get_the_missing_one(pool, witnesses):
    slots = {"NUM_SLOTS_TYPE_1": 2, "SLOT_TYPE_1": "cpus=1, memory=1024", "SLOT_TYPE_1_PARTITIONABLE": False}
    users = {"SLOT1_USER": "slot1", "STARTER_ALLOW_RUNAS_OWNER": False}
    assert module(pool.ep2, "condor_config", settings={**slots, **users}, restart="drain")["action"] == "restart"
    configure(pool, by_host={"ep2": {"tracking": "dedicated_accounts"}})
    neighbour = start(pool, on=pool.ep2)
    leaked, run = escapes_that_leak(pool, pool.ep2)
    assert leaked == 0 and {neighbour.user, run.user} == {"slot1", "condor-slot2"}
    assert_running(neighbour)


def test_jobs_that_outlast_the_drain_run_on_and_nothing_is_written(pool, witnesses):
    run = start(pool)
    result = module(
        pool.ep1, "condor_config", fails=True, settings={"NUM_CPUS": 8}, restart="drain", drain_timeout="3s"
    )
    assert "with 1 job running" in result["msg"] and not pool.ep1.exists(result["path"])
    assert_running(run)
    result = module(pool.ap1, "condor_config", fails=True, settings={"SCHEDD_NAME": "other"}, restart="drain")
    assert "only a startd is drained" in result["msg"].lower()
    run.remove()
    assert start(pool).job.undisturbed()  # the startd has come back by itself
