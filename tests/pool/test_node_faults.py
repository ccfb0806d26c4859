"""Black holes, broken slots, job leftovers and full file systems, each beside what only looks like one."""

import secrets
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.job_leftover import containers
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.shared.site import ExecuteRoot, Site
from testpool.controller import audit, having, module
from testpool.podman import image, podman
from testpool.pool import together
from testpool.provoke import node_faults
from testpool.provoke.stage import open_stage

pytestmark = pytest.mark.usual_suite("sid")

KINDS = ("black_hole", "broken_slot", "job_leftover", "disk_space")
LOG, SPOOL = "/var/log/condor", "/var/spool/condor"


def survey(host, kind, **options):
    return module(host, "condor_survey", kinds={kind: options}, confirm_delay="1s")["kinds"][kind]


@pytest.fixture(scope="module")
def scene(pool):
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


def test_exactly_the_faults_are_reported_and_nothing_changes(scene):
    assert sorted((one["host"], one["verdict"], one["reason"]) for one in scene.played.findings()) == [
        ("ap2", "advice", "low_inodes"),
        ("cm", "advice", "low_space"),
        ("ep1", "advice", "starts_fail"),
        ("ep2", "advice", "cgroup_without_starter"),
        ("ep2", "kept", "jobs_at_fault"),
    ]
    assert scene.played.changed_hosts == set()
    assert scene.live.job.undisturbed()


def test_a_black_hole_is_named_with_its_cause(scene):
    (hole,) = scene.played.findings(reason="starts_fail")
    assert hole["subject"] == "ep1.pool.test"
    assert hole["details"]["causes"][:2] == ["starter_error", "path_refused"]
    assert "invalid path specified for GONE_HOOK_JOB_EXIT (/no/such/hook)" in hole["evidence"]


def test_what_fills_a_file_system_is_named(scene):
    (space,) = scene.played.findings(reason="low_space")
    cores, logs = space["details"]["contents"][:2]
    assert (space["subject"], cores["sort"], cores["largest"]) == (LOG, "core_files", f"{LOG}/core.NEGOTIATOR")
    assert (logs["sort"], logs["bytes"] >> 20) == ("logs", 40)
    (inodes,) = scene.played.findings(reason="low_inodes")
    assert (inodes["subject"], inodes["details"]["contents"][0]["sort"]) == (SPOOL, "quarantine")


def test_the_advised_command_removes_only_the_leftover_cgroup(pool, scene):
    (leftover,) = scene.played.findings(kind="job_leftover")
    assert leftover["subject"] == scene.lost_cgroup
    assert scene.played.report["hosts"]["ep2"]["kinds"]["job_leftover"]["healthy"] == 1
    pool.ep2.run(f"echo 1 >{scene.lost_cgroup}/cgroup.kill")
    pool.ep2.run(f"until {leftover['evidence'].split('`')[1]}; do sleep 0.5; done")
    assert (pool.ep2.exists(scene.lost_cgroup), pool.ep2.exists(scene.live_cgroup)) == (False, True)
    scene.live.remove()


def test_a_node_that_fails_everyones_jobs_at_once_is_a_black_hole(pool, scene):
    pool.ep2.configure("wrapper", "USER_JOB_WRAPPER = /bin/false")
    node_faults.run_batch(pool, pool.ep2, "true", 2, ["alice", "carol"])
    (hole,) = survey(pool.ep2, "black_hole", failures=3)["findings"]
    assert (hole["verdict"], hole["reason"]) == ("advice", "jobs_fail_at_once")
    assert hole["details"]["causes"] == ["job_wrapper"]


def test_a_mended_node_is_no_longer_a_black_hole(pool, scene):
    pool.ep1.configure("hook", "")
    node_faults.run_batch(pool, pool.ep1, "true", 3)
    found = survey(pool.ep1, "black_hole", failures=2)
    assert (found["findings"], found["summary"]["healthy"]) == ([], 1)


def test_a_hook_that_returns_makes_a_black_hole_on_the_affected_release(pool, scene, suite):
    pool.ep1.write("/usr/local/bin/hook", "#!/bin/sh\ncat >/dev/null\n", "755")
    pool.ep1.configure("hook", "OK_HOOK_JOB_EXIT = /usr/local/bin/hook\nSTARTER_JOB_HOOK_KEYWORD = OK")
    node_faults.run_batch(pool, pool.ep1, "true", 2, rounds=4 if suite == "sid" else 1)
    pool.ep1.configure("hook", "OK_HOOK_JOB_EXIT = /usr/local/bin/hook")
    found = survey(pool.ep1, "black_hole", failures=2)["findings"]
    assert ["jobs_rerun" in one["details"]["causes"] for one in found] == ([True] if suite == "sid" else [])


def test_broken_slots_are_reported_where_the_release_has_them(pool, scene, suite):
    node_faults.broken_slots(pool, pool.ep1)
    findings = survey(pool.ep1, "broken_slot")["findings"]
    expected = {"slot1@ep1.pool.test": "resources_lost", "slot2@ep1.pool.test": "not_provisioned"}
    assert {one["subject"]: one["reason"] for one in findings} == (expected if suite == "sid" else {})
    assert all(one["cost"]["cpus"] == 2 for one in findings)
    assert having(findings, verdict="unknown") == []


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
        things = list(containers.things_in(containers.labelled("podman", 120), site, "podman"))
    finally:
        podman("rm", "--force", *names.values(), check=False)
    assert [(thing.name, thing.starter_pid) for thing in things] == [(names[41], 41)]
