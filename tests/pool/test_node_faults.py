"""Black holes, broken slots, job leftovers and full file systems, each beside what only looks like one."""

import secrets
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers import containers
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import ExecuteRoot, Site
from testpool import controller
from testpool.advised import follow
from testpool.controller import audit, having
from testpool.jobs import submit
from testpool.podman import image, podman
from testpool.pool import together
from testpool.provoke import node_faults, slots
from testpool.provoke.stage import open_stage, start, wait_for
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

KINDS = ("black_hole", "broken_slot", "job_leftover", "disk_space")
LOG, SPOOL = "/var/log/condor", "/var/spool/condor"


def survey(host, kind, **options):
    return controller.look(host, kind, options, confirm_delay="1s")


def finishing(pool, host):
    return start(pool, then=slots.FINISHABLE, on=host)


def assert_retires_and_ends_well(run):
    """Its startd has begun to stop, and waits for it."""
    until(lambda: {slot["Activity"] for slot in run.host.slots() if "JobId" in slot} == {"Retiring"}, "the retirement")
    run.host.signal("USR1", run.pid)
    run.job.wait_until_gone()
    assert run.job.undisturbed() and "(return value 0)" in run.job.log()


@pytest.fixture(scope="module")
def provoked(pool):
    """ep1 is a black hole. ep2 only ran one owner's bad jobs. cm is out of space, ap2 of inodes, ap1 of neither."""
    node_faults.small_file_system(pool.ap1, LOG, "size=64m")
    open_stage(pool.ap1, pool.ep1, pool.ep2)

    def on_ep1():
        pool.ep1.configure("hook", node_faults.MISSING_HOOK)
        node_faults.run_batch(pool, pool.ep1, "true", 10)

    def on_ep2():
        node_faults.run_batch(pool, pool.ep2, "exit 3", 10, ["bob"])
        return node_faults.live_and_leftover_cgroup(pool, pool.ep2)

    def on_ap2():
        node_faults.small_file_system(pool.ap2, SPOOL, "size=64m,nr_inodes=1000")
        node_faults.use_up_inodes(pool.ap2, f"{SPOOL}/poolkeeper-quarantine/batch", leave=20)

    node_faults.small_file_system(pool.cm, LOG, "size=256m")
    __, (live, live_cgroup, lost_cgroup), __ = together(on_ep1, on_ep2, on_ap2)
    pool.cm.run(f"fallocate -l 40MiB {LOG}/CollectorLog.old")
    node_faults.fill(pool.cm, f"{LOG}/core.NEGOTIATOR", leave_kib=8000)
    played = audit(pool, condor_cleanup_kinds=",".join(KINDS))
    return SimpleNamespace(played=played, live=live, live_cgroup=live_cgroup, lost_cgroup=lost_cgroup)


def test_exactly_the_faults_are_reported_and_nothing_changes(provoked):
    assert sorted((one["host"], one["verdict"], one["reason"]) for one in provoked.played.findings()) == [
        ("ap2", "advice", "low_inodes"),
        ("cm", "advice", "low_space"),
        ("ep1", "advice", "starts_fail"),
        ("ep2", "kept", "jobs_at_fault"),
        ("ep2", "leak", "cgroup_without_starter"),
    ]
    assert provoked.played.changed_hosts == set()
    assert provoked.live.job.undisturbed()


def test_a_black_hole_is_named_with_its_cause(provoked):
    (hole,) = provoked.played.findings(reason="starts_fail")
    assert hole["subject"] == "ep1.pool.test"
    assert hole["details"]["causes"][:2] == ["starter_error", "path_refused"]
    assert "invalid path specified for GONE_HOOK_JOB_EXIT (/no/such/hook)" in hole["evidence"]


def test_what_fills_a_file_system_is_named(provoked):
    (space,) = provoked.played.findings(reason="low_space")
    cores, logs = space["details"]["contents"][:2]
    assert (space["subject"], cores["sort"], cores["largest"]) == (LOG, "core_files", f"{LOG}/core.NEGOTIATOR")
    assert (logs["sort"], logs["bytes"] >> 20) == ("logs", 40)
    (inodes,) = provoked.played.findings(reason="low_inodes")
    assert (inodes["subject"], inodes["details"]["contents"][0]["sort"]) == (SPOOL, "quarantine")


def test_the_advised_commands_find_what_fills_a_file_system_from_outside(pool, provoked):
    host = pool.ap1
    node_faults.small_file_system(host, "/var/spool", "size=64m")
    host.run("mkdir /var/spool/dumps; fallocate -l 31MiB /var/spool/dumps/old; fallocate -l 31MiB /var/spool/open")
    holder = host.detach("sleep 3600 3</var/spool/open")
    wait_for(host, f"[ -e /proc/{holder}/fd/3 ]")
    host.run("rm /var/spool/open")
    (advice,) = [one["evidence"] for one in survey(host, "disk_space")["findings"]]
    folders = follow(host, advice, 'du -xh -d 2 "$(stat -c %m {})" | sort -h | tail')
    assert folders.splitlines()[-2].split() == ["31M", "/var/spool/dumps"]
    files = follow(
        host, advice, r"find -L /proc/[0-9]*/fd -maxdepth 1 -type f -links 0 -printf '%s %p\n' | sort -n | tail"
    )
    assert f"{31 << 20} /proc/{holder}/fd/3" in files.splitlines()
    host.run(f"kill {holder}; rm -r /var/spool/dumps")


def test_only_the_leftover_cgroup_goes_and_only_when_named(pool, provoked):
    (leftover,) = provoked.played.findings(kind="job_leftover")
    assert (leftover["subject"], leftover["verdict"]) == (provoked.lost_cgroup, "leak")
    assert provoked.played.report["hosts"]["ep2"]["kinds"]["job_leftover"]["healthy"] == 1
    controller.remediate(pool, "--limit", "ep2", condor_cleanup_kinds="job_leftover")
    assert pool.ep2.exists(provoked.lost_cgroup)
    controller.remediate(
        pool, "--limit", "ep2", condor_cleanup_kinds="job_leftover", condor_cleanup_clear="job_leftover"
    )
    assert (pool.ep2.exists(provoked.lost_cgroup), pool.ep2.exists(provoked.live_cgroup)) == (False, True)
    assert provoked.live.job.undisturbed()
    provoked.live.remove()


def test_a_node_that_fails_everyones_jobs_at_once_is_a_black_hole(pool, provoked):
    pool.ep2.configure("wrapper", "USER_JOB_WRAPPER = /bin/false")
    node_faults.run_batch(pool, pool.ep2, "true", 2, ["alice", "carol"])
    (hole,) = survey(pool.ep2, "black_hole", failures=3)["findings"]
    assert (hole["verdict"], hole["reason"]) == ("advice", "jobs_fail_at_once")
    assert hole["details"]["causes"] == ["job_wrapper"]


def test_the_advice_on_a_black_hole_keeps_jobs_away_and_evicts_none(pool, provoked):
    def advice(**installation):
        return controller.look(host, "black_hole", {"failures": 3}, **installation)["findings"][0]["evidence"]

    host = pool.ep2
    usual, named = together(advice, lambda: advice(config_file="/etc/condor/condor_config", bin_dir="/usr/bin"))
    assert "`CONDOR_CONFIG=/etc/condor/condor_config PATH=/usr/bin:" in named
    host.configure("wrapper", "")
    healthy = finishing(pool, host)
    follow(host, usual, "{}condor_off -peaceful -daemon startd")
    waiting = submit(pool.ap1, on=host)
    assert_retires_and_ends_well(healthy)
    wait_for(host, "! pgrep -x condor_startd")
    assert "001 (" not in waiting.log()
    follow(host, named, "{}condor_on -daemon startd")
    waiting.wait_until_started().tool("condor_rm")


def test_a_mended_node_is_no_longer_a_black_hole(pool, provoked):
    pool.ep1.configure("hook", "")
    node_faults.run_batch(pool, pool.ep1, "true", 3)
    found = survey(pool.ep1, "black_hole", failures=2)
    assert (found["findings"], found["summary"]["healthy"]) == ([], 1)


def test_a_hook_that_returns_makes_a_black_hole_on_the_affected_release(pool, provoked, suite):
    pool.ep1.write("/usr/local/bin/hook", "#!/bin/sh\ncat >/dev/null\n", "755")
    pool.ep1.configure("hook", "OK_HOOK_JOB_EXIT = /usr/local/bin/hook\nSTARTER_JOB_HOOK_KEYWORD = OK")
    node_faults.run_batch(pool, pool.ep1, "true", 2, rounds=4 if suite == "sid" else 1)
    pool.ep1.configure("hook", "OK_HOOK_JOB_EXIT = /usr/local/bin/hook")
    found = survey(pool.ep1, "black_hole", failures=2)["findings"]
    assert ["jobs_rerun" in one["details"]["causes"] for one in found] == ([True] if suite == "sid" else [])


def test_broken_slots_are_reported_where_the_release_has_them(pool, provoked, suite):
    job = node_faults.broken_slots(pool, pool.ep1)
    findings = survey(pool.ep1, "broken_slot")["findings"]
    expected = {"slot1@ep1.pool.test": "resources_lost", "slot2@ep1.pool.test": "not_provisioned"}
    assert {one["subject"]: one["reason"] for one in findings} == (expected if suite == "sid" else {})
    assert all(one["cost"]["cpus"] == 2 for one in findings)
    assert having(findings, verdict="unknown") == []
    if suite == "sid":
        (advice,) = [one["evidence"] for one in having(findings, reason="resources_lost")]
        assert f"After job {job.id} " in follow(pool.ep1, advice, "{}condor_status -startd -broken -direct {}")
        healthy = finishing(pool, pool.ep1)
        follow(pool.ep1, advice, "{}condor_restart -peaceful -daemon startd -addr {}")
        startd = pool.ep1.daemon("startd")
        assert_retires_and_ends_well(healthy)
        wait_for(pool.ep1, f"[ ! -e /proc/{startd} ] && {slots.STATUS}")
        assert [one["reason"] for one in survey(pool.ep1, "broken_slot")["findings"]] == ["not_provisioned"]


def test_only_labelled_containers_with_a_sandbox_of_ours_count(suite, tmp_path):
    """The pool's hosts have no Docker, so Podman answers its commands here, for containers that never start."""
    execute, cluster = tmp_path / "execute", secrets.randbelow(10**9)
    label = f"--label={containers.LABEL}"
    made = {41: (execute, [label]), 42: (tmp_path / "another", [label]), 43: (execute, [])}
    names = {pid: f"HTCJob{cluster}_0_slot1_1_PID{pid}" for pid in made}
    try:
        for pid, (root, labels) in made.items():
            (root / f"dir_{pid}").mkdir(parents=True)
            options = [f"--name={names[pid]}", f"--volume={root}/dir_{pid}:/scratch", "--network=none", *labels]
            podman("create", *options, image(suite), "true")
        site = Site((ExecuteRoot(str(execute), str(execute), "", ""),), frozenset())
        things = list(containers.containers_in(containers.labelled("podman", 120), site, "podman", 120))
        assert [(thing.name, thing.starter_pid) for thing in things] == [(names[41], 41)]
        things[0].remove()
        left = [pid for pid, name in names.items() if not podman("container", "exists", name, check=False).returncode]
        assert left == [42, 43]
    finally:
        podman("rm", "--force", "--ignore", *names.values())
