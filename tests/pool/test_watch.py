"""The playbook watch: its check, what the collector then shows, and what triage makes of that."""

import json
import subprocess
from pathlib import Path

import pytest

from testpool.advised import blocks_of
from testpool.controller import ROLE_IMPATIENT, about, having, play, remediate, triage
from testpool.jobs import submit
from testpool.provoke import orphan_lookalikes, orphans, sandboxes
from testpool.provoke.slots import STATUS
from testpool.provoke.stage import mix, wait_for
from testpool.schemas import validate
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

PROGRAM, AD, METRICS = "/usr/local/sbin/poolkeeper-watch", "/run/poolkeeper-watch/ad", "/var/lib/textfile"
SERVICE, TIMER = "poolkeeper-watch.service", "poolkeeper-watch.timer"
TRACES = "systemctl list-units -aq 'poolkeeper*'; find /etc /usr/local /run /var/lib -iname '*poolkeeper?watch*'"
NODES = ("--limit", "ep1,ep2")
OWN_CRON = """
STARTD_CRON_JOBLIST = OWN
STARTD_CRON_OWN_EXECUTABLE = /bin/echo
STARTD_CRON_OWN_ARGS = OwnCheck = 7
STARTD_CRON_OWN_PERIOD = 5
"""


def watch(pool, *arguments, **variables):
    own = {"condor_watch_interval": "10s", "condor_watch_metrics_dir": METRICS}
    return play(pool, "watch", *arguments, **{**ROLE_IMPATIENT, **own, **variables})


def wait_for_collector(host, constraint):
    wait_for(
        host.pool.cm, f"condor_status -constraint 'Machine == \"{host.fqdn}\" && {constraint}' -af Name | grep -q ."
    )


def publish(host, leaks, age):
    """In place of the timer."""
    host.run(f"systemctl stop {TIMER} {SERVICE}")
    at = int(host.run("date +%s")) - age
    host.write(AD, f"Leaks = {leaks}\nUnknown = 0\nCheckedAt = {at}\n")
    wait_for_collector(host, f"PoolkeeperLeaks == {leaks} && PoolkeeperCheckedAt == {at}")


@pytest.fixture(scope="module")
def healthy(pool):
    """A running job with a detached child, and a site's own cron job."""
    orphans.prepare(pool)
    for host in pool.hosts.values():
        host.run(f"mkdir {METRICS}")
    pool.ep1.configure("cron", OWN_CRON)
    return orphan_lookalikes.daemon_of_running_job(pool)


def test_check_mode_and_a_refusal_leave_nothing(pool, healthy):
    assert watch(pool, "--check", "--limit", "ep1").changed_hosts == {"ep1"}
    refused = watch(pool, "--limit", "ep1", status=2, condor_watch_metrics_dir="/tmp")
    assert "Everybody may write to /tmp" in refused.output
    assert pool.ep1.run(f"{TRACES} || true") == ""


def test_a_clean_node_says_so_again_and_again_without_a_restart(pool, healthy):
    startd = pool.ep1.daemon("startd")
    assert watch(pool, "--limit", "cm,ap1,ep1").changed_hosts == {"cm", "ap1", "ep1"}
    now = pool.ep1.run("date +%s")
    wait_for_collector(pool.ep1, f"PoolkeeperLeaks == 0 && PoolkeeperUnknown == 0 && PoolkeeperCheckedAt > {now}")
    assert [slot.get("PoolkeeperLeaks") for slot in pool.ep1.slots()] == [0, 0]
    assert pool.ep1.slots()[0]["OwnCheck"] == 7
    assert healthy.present() and pool.ep1.daemon("startd") == startd
    for host in pool.cm, pool.ap1, pool.ep1:
        assert host.run(PROGRAM).startswith("POOLKEEPER OK: 0 leaks, 0 advice, 0 unknown")


def test_only_a_copy_that_differs_is_replaced(pool):
    pool.ap1.run(f"truncate -s -100 {PROGRAM}")
    pool.cm.run(f"systemctl disable --now {TIMER}")
    assert watch(pool, "--limit", "cm,ap1,ep1").changed_hosts == {"cm", "ap1"}
    assert pool.ap1.succeeds(PROGRAM) and pool.cm.succeeds(f"systemctl is-active {TIMER}")


def test_a_user_can_change_nothing_and_is_never_told_that_all_is_well(pool):
    paths = f"{PROGRAM} {AD} {Path(AD).parent} {METRICS}/*.prom /etc/systemd/system/poolkeeper-watch.*"
    for user in "alice", "condor":
        assert pool.ep1.run(f"cd /; runuser -u {user} -- find {paths} -writable") == ""
    assert pool.ep1.attempt(PROGRAM, "alice").returncode == 3
    assert pool.ep1.attempt(f"{PROGRAM} --jsno").returncode == 3


@pytest.fixture(scope="module")
def leaks(pool, healthy):
    cases = mix(pool, (orphans.hostile_command_line, sandboxes.removal_failed))
    wait_for_collector(pool.ep1, "PoolkeeperLeaks == 2")
    return cases


def test_leaks_are_counted_and_left(pool, healthy, leaks):
    done = pool.ep1.attempt(f"{PROGRAM} --json")
    told = json.loads(done.stdout)
    assert (done.returncode, told["status"], told["summary"]["leak"]) == (2, "critical", 2)
    assert all(about(case, told["findings"]) and case.present() for case in leaks)
    assert len(pool.ep1.attempt(PROGRAM).stdout.splitlines()) == 3
    metrics = pool.ep1.run(f"cat {METRICS}/poolkeeper_watch.prom")
    assert 'poolkeeper_watch_findings{kind="orphan_proc",verdict="leak"} 1' in metrics
    subprocess.run(["promtool", "check", "metrics"], input=f"{metrics}\n", text=True, check=True)
    assert healthy.present() and not pool.ep1.exists("/run/poolkeeper/lock")


def test_triage_visits_the_node_that_reports_and_its_plan_clears_it(pool, healthy, leaks):
    played = triage(pool)
    validate("report", played.report)
    assert set(played.report["hosts"]) == {"the pool", "ep1"}
    assert played.report["watch"] == {"clean": 0, "reporting": 1, "stale": 0, "not_watched": 1}
    assert "1 not watched" in played.output
    assert [one["details"]["nodes"] for one in played.findings(verdict="unknown")] == [[pool.ep2.fqdn]]
    assert all(having(about(case, played.report["findings"]), verdict="leak") for case in leaks)
    (suspect,) = triage(pool, "--limit=!ep1", from_controller=True).findings(reason="suspect")
    assert (suspect["host"], suspect["verdict"]) == ("ep1", "unknown")
    remediate(pool, condor_cleanup_plan=str(played.folder / "plan.json"), condor_cleanup_plan_lifts_budgets="false")
    assert healthy.present() and not any(case.present() for case in leaks)
    wait_for_collector(pool.ep1, "PartitionableSlot && PoolkeeperLeaks == 0")


def test_triage_visits_neither_a_clean_node_nor_a_stale_one_which_is_unknown(pool):
    watch(pool, "--limit", "ep2", condor_cleanup_kinds="orphan_proc")
    assert len(json.loads(pool.ep2.run(f"{PROGRAM} --json"))["kinds"]) == 4
    publish(pool.ep2, leaks=0, age=1900)
    played = triage(pool)
    assert set(played.report["hosts"]) == {"the pool"}
    assert played.report["watch"] == {"clean": 1, "reporting": 0, "stale": 1, "not_watched": 0}
    (stale,) = played.findings(verdict="unknown")
    assert (stale["reason"], stale["details"]["nodes"]) == ("watch_stale", [pool.ep2.fqdn])


def test_the_manuals_start_closes_a_node_only_on_a_fresh_count(pool):
    (__, policy) = blocks_of(Path(__file__).parents[2] / "docs/watch.md")
    pool.ep2.configure("start", policy)
    publish(pool.ep2, leaks=10, age=0)
    assert pool.ep2.run(f"{STATUS} -af Start").split()[0] == "false"
    job = submit(pool.ap1, "true", on=pool.ep2)
    until(lambda: "LastRejMatchReason" in job.ad(), "the negotiator to turn the job down")
    publish(pool.ep2, leaks=10, age=1801)
    job.wait_until_started()
    pool.ep2.configure("start", "")


def test_a_stranded_starter_is_unknown_since_no_schedd_is_asked(pool):
    case = orphans.stranded_starter(pool)
    done = pool.ep2.attempt(f"{PROGRAM} --json")
    (finding,) = [one for one in json.loads(done.stdout)["findings"] if one["kind"] == "stranded_starter"]
    assert (done.returncode, finding["verdict"]) == (3, "unknown") and "asks no schedd" in finding["evidence"]
    assert case.present()


def test_absent_leaves_no_trace(pool, healthy):
    removal = {"condor_watch_state": "absent", "condor_watch_metrics_dir": ""}
    assert watch(pool, "--check", "--limit", "ep1", **removal).changed_hosts == {"ep1"}
    assert pool.ep1.exists(PROGRAM)
    assert watch(pool, **removal).changed_hosts == {"cm", "ap1", "ep1", "ep2"}
    assert [host.run(f"{TRACES} || true") for host in pool.hosts.values()] == [""] * 5
    wait_for(pool.cm, f"! condor_status -long {pool.ep1.fqdn} | grep -q Poolkeeper", timeout=60)
    assert watch(pool, *NODES, **removal).changed_hosts == set()
    assert healthy.present() and pool.ep1.slots()[0]["OwnCheck"] == 7


def test_triage_of_a_pool_that_is_not_watched_does_not_call_it_clean(pool):
    played = triage(pool, "--limit=cm")
    assert played.report["watch"]["not_watched"] == 2 and "orphan_proc" not in played.report["summary"]["kinds"]
    failed = triage(pool, status=2, condor_cleanup_kinds="orphan_proc")
    assert "no node is watched" in failed.report["hosts"]["the pool"]["detail"]
