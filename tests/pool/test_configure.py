"""The playbook configure: rolling out, debug levels, preen and exit hooks."""

import json
import re

import pytest

from testpool.jobs import submit
from testpool.provoke.configuration import FOLDER, ROLE_FILE, configure, daemon_pids, live
from testpool.provoke.stage import NOTES, open_stage, start, wait_for
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("trixie")]

WRAPPERS = "/usr/local/libexec/poolkeeper"
DEBUG = {"debug": "load,spool", "debug_flags": "startd=D_COMMAND", "debug_log_size": "5MB", "preen_interval": "12h"}
# It closes its output first, and so loses the race for the ad.
HOOK = f"""#!/bin/sh
exec >/dev/null 2>&1
sleep 1
timeout 4 cat >{NOTES}/ad.new
echo "argument $1" >>{NOTES}/ad.new
mv {NOTES}/ad.new {NOTES}/ad
"""
SLOW_HOOK = f"#!/bin/sh\ncat >/dev/null\necho begun >{NOTES}/slow\nsleep 20\necho finished >{NOTES}/slow\n"


@pytest.fixture(scope="module")
def witness(pool):
    open_stage(pool.ap1, pool.ep1, pool.ep2)
    return start(pool)


def configured(pool):
    return {name for name, host in pool.hosts.items() if host.exists(ROLE_FILE)}


def test_refusal_on_one_host_stops_the_run_before_any_change(pool, witness):
    pool.ap2.write(f"{FOLDER}/zz-puppet.conf", "PREEN_INTERVAL = 600\n")
    output = configure(pool, "--limit", "ep1,ap2", status=2, **DEBUG).output
    pool.ap2.run(f"rm {FOLDER}/zz-puppet.conf")
    assert f"PREEN_INTERVAL is overridden at {FOLDER}/zz-puppet.conf, line 1" in output
    assert configured(pool) == set()


def test_rollout_tries_one_execute_point_first_and_stops_at_its_failure(pool, witness):
    pool.ep1.run(f"chattr +i {FOLDER}")
    try:
        output = configure(pool, "--limit", "cm,ep1,ep2", status=2, batch_size="100%", **DEBUG).output
    finally:
        pool.ep1.run(f"chattr -i {FOLDER}")
    assert "fatal: [ep1]" in output and configured(pool) == set()


def test_debug_levels_and_preen_reach_every_daemon(pool, witness):
    pool.ep1.configure("site", "STARTD_DEBUG = D_CRON")
    pids = daemon_pids(pool.ep1)
    played = configure(pool, batch_size="100%", **DEBUG)
    assert played.changed_hosts == configured(pool) == set(pool.hosts)
    batches = [
        sorted(re.findall(r"^changed: \[(\w+)\]", play, re.MULTILINE)) for play in played.output.split("\nPLAY ")
    ]
    assert [batch for batch in batches if batch] == [["ep1"], ["ep2"], ["cm"], ["ap1", "ap2"]]
    assert live(pool.ep1, "STARTD_DEBUG MAX_STARTD_LOG").splitlines() == ["D_CRON D_LOAD:2 D_COMMAND", "5 Mb"]
    wait_for(pool.ep1, "grep -q TotalOwnerLoad /var/log/condor/StartLog")
    assert "D_FULLDEBUG" in pool.ap1.run("condor_config_val -schedd SCHEDD_DEBUG")
    assert pool.cm.run("condor_config_val -master PREEN_INTERVAL") == "43200"
    assert witness.job.undisturbed() and daemon_pids(pool.ep1) == pids
    last = [json.loads(host.run("tail -n 1 /var/log/poolkeeper/journal.jsonl")) for host in pool.hosts.values()]
    assert len({(entry["run"], entry["operator"]) for entry in last}) == 1


def test_check_and_diff_audit_the_drift(pool, witness):
    pool.ep2.run(f"sed -i 's/43200/60/' {ROLE_FILE}")
    played = configure(pool, "--check", "--diff", "--limit", "ep1,ep2", **DEBUG)
    assert played.changed_hosts == {"ep2"}
    assert "\n-PREEN_INTERVAL = 60\n+PREEN_INTERVAL = 43200\n" in played.output
    assert "2 hosts: 1 as wanted, 1 with drift.\n  ep2: drift in PREEN_INTERVAL.\n" in played.output
    assert pool.ep2.knob("PREEN_INTERVAL") == "60"


def test_debug_goes_off_again_and_preen_is_kept_from_the_quarantine(pool, witness):
    host, spool = pool.ap2, pool.ap2.knob("SPOOL")
    # A spool whose parent any user can write to has its quarantine inside, as has one that is its own mount.
    host.run(f"chmod 1777 {spool}/..")
    kept, stray = f"{spool}/poolkeeper-quarantine", f"{spool}/stray"
    configure(pool, "--limit", "ep1,ep2,ap2")
    assert configured(pool) == {"cm", "ap1", "ap2"} and live(pool.ep1, "STARTD_DEBUG") == "D_CRON"
    host.run(f"mkdir -m 700 {kept} {stray}; touch -d '9 days ago' {kept} {stray}; condor_preen -r")
    assert host.exists(kept) and not host.exists(stray)


def ad_given_to_the_hook(pool):
    pool.ep2.run(f"rm -f {NOTES}/ad")
    job = submit(pool.ap1, "exit 0", on=pool.ep2, more='+HookKeyword = "SITE"\nshould_transfer_files = YES')
    wait_for(pool.ep2, f"[ -e {NOTES}/ad ]")
    return job, pool.ep2.run(f"cat {NOTES}/ad")


def end_of_a_fast_eviction(pool):
    run = start(pool, on=pool.ep2, more='+HookKeyword = "SLOW"\nperiodic_remove = NumJobStarts > 0 && JobStatus == 1')
    pool.ep2.run(f"rm -f {NOTES}/slow")
    run.job.tool("condor_vacate_job -fast")
    wait_for(pool.ep2, f"[ ! -e /proc/{run.starter} ]")
    ending = pool.ep2.run(f"cat {NOTES}/slow")
    drop(run.job)
    return ending


def drop(job):
    job.access_point.attempt(f"condor_rm {job.id}", job.user)
    job.wait_until_gone()


def test_exit_hooks(pool, suite, witness):
    host = pool.ep2
    host.write("/opt/site hooks/exit", HOOK, "755")
    host.write("/opt/site hooks/slow", SLOW_HOOK, "755")
    site = "SITE_HOOK_JOB_EXIT = /opt/site hooks/exit\nSLOW_HOOK_JOB_EXIT = /opt/site hooks/slow\nKILLING_TIMEOUT = 2"
    host.configure("site", site)
    job, ad = ad_given_to_the_hook(pool)
    drop(job)
    wait_for(host, "! pgrep condor_starter")
    if suite == "trixie":  # the other wins the race now and then
        assert ad == "argument exit"
    assert end_of_a_fast_eviction(pool) == "begun"
    wait_for(host, "! pgrep condor_starter")

    if suite == "sid":
        output = configure(pool, by_host={"ep2": {"hook_wrapper": "true", "hook_timeout": "5m"}}).output
        said = " ".join(output.split())
        assert "SITE_HOOK_JOB_EXIT is not wrapped" in said and "SLOW_HOOK_JOB_EXIT is not raised" in said
        assert not host.exists(ROLE_FILE) and not host.exists(WRAPPERS)
        configure(pool, by_host={"ep2": {"hook_timeout": "30s"}})
        assert end_of_a_fast_eviction(pool) == "finished"
        return

    params = {"ep2": {"hook_wrapper": "true", "hook_timeout": "5m"}}
    configure(pool, by_host=params)
    assert live(host, "KILLING_TIMEOUT SITE_HOOK_JOB_EXIT_TIMEOUT").split() == ["300", "300"]
    job, ad = ad_given_to_the_hook(pool)
    assert f"\nClusterId = {job.cluster}\n" in ad and "\nExitCode = 0\n" in ad and ad.endswith("\nargument exit")
    assert job.wait_until_gone().undisturbed()
    assert end_of_a_fast_eviction(pool) == "finished"

    # A job that began under the wrapper still needs it after the wrapper is taken out.
    host.run(f"rm {NOTES}/ad")
    run = start(pool, on=host, more='+HookKeyword = "SITE"')
    configure(pool, by_host=params, state="absent")
    run.remove()
    assert f"ClusterId = {run.job.cluster}\n" in until(lambda: host.attempt(f"cat {NOTES}/ad").stdout, "the ad")
    wait_for(host, "! pgrep condor_starter")
    assert configure(pool, by_host=params, state="absent").changed_hosts == {"ep2"}
    assert not host.exists(WRAPPERS) and live(host, "SITE_HOOK_JOB_EXIT") == "/opt/site hooks/exit"
