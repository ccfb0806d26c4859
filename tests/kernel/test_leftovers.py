"""What starters leave with cgroup v2, volumes and containers. A job takes minutes to start, so the tests share them."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from testpool.node import PATIENCE
from testpool.provoke import leftovers
from testpool.provoke.leftovers import APPTAINER, DOCKER, GROUP, endings, inventory, queue, remediate, start_all
from testpool.provoke.stage import NOTES, hidden
from testpool.waiting import until

RUNNING = ("orphan_proc", "job_running", "none")  # the process that has escaped from a healthy job
FROZEN = "/mnt/frozen"


@pytest.fixture(scope="module")
def stage(node):
    """The healthy jobs, and what belongs to the site or to another installation."""
    healthy = start_all(queue(node, escapes=True), queue(node, DOCKER), queue(node, APPTAINER))
    with leftovers.foreign_things(node) as foreign:
        assert ([len(job.things) for job in healthy], len(foreign)) == ([2, 2, 2], 8)
        yield SimpleNamespace(healthy=healthy, foreign=foreign)


def assert_spared(node, stage):
    assert [job.is_well() for job in stage.healthy] == [True] * len(stage.healthy)
    assert stage.foreign.items() <= inventory(node).items()


def test_what_killed_starters_left_goes_in_one_run_when_named(node, stage):
    """The orphan goes with the cgroup that it is in, although its kind is not named."""
    encrypted = queue(node, escapes=True, more="encrypt_execute_directory = true")
    vanilla, docker, apptainer = jobs = start_all(encrypted, queue(node, DOCKER), queue(node, APPTAINER))
    vanilla.kill_starter(), leftovers.lose_container(docker), apptainer.kill_starter()
    assert (vanilla.left(), docker.left()) == (vanilla.things, docker.things)
    assert endings(remediate(node, "job_leftover,execute_dir")) == [
        ("execute_dir", "starter_gone", "cleared"),
        *[("job_leftover", "cgroup_without_starter", "cleared")] * 2,
        ("job_leftover", "container_without_starter", "cleared"),
        *[("job_leftover", "volume_without_starter", "cleared")] * 2,
        ("orphan_proc", "cgroup", "cleared"),
        RUNNING,
    ]
    for job in jobs:
        assert (job.left(), job.processes(), node.host.exists(job.sandbox)) == ({}, [], False)
    assert_spared(node, stage)


def test_volume_that_the_startd_retries_is_left_to_it_and_goes(node, stage):
    node.configure("retries", "STARTD_CLEANUP_REMINDER_TIMER_INTERVAL = 20")
    try:
        job = leftovers.start(node, escapes=True).kill_starter()
        assert endings(remediate(node, "job_leftover")) == [
            ("job_leftover", "cgroup_without_starter", "cleared"),
            ("job_leftover", "startd_retries", "none"),
            ("orphan_proc", "cgroup", "cleared"),
            RUNNING,
        ]
        node.wait_for(f"[ ! -e /dev/{job.named(GROUP)} ]")
    finally:
        node.configure("retries", leftovers.NO_RETRIES)
    assert_spared(node, stage)


def test_orphan_that_hangs_in_the_kernel_is_for_a_person_and_its_cgroup_and_volume_wait(node, stage):
    """No signal ends a write to a frozen file system."""
    node.run(f"""
truncate -s 8M /srv/frozen.img; mkfs.ext4 -q /srv/frozen.img; mkdir -p {FROZEN}; mount /srv/frozen.img {FROZEN}
chmod 777 {FROZEN}; install -d -m 1777 {NOTES}; rm -f {NOTES}/frozen; mkfifo -m 666 {NOTES}/frozen""")
    job = leftovers.start(node, script=hidden(f"/bin/sh -c 'read line <{NOTES}/frozen; exec touch {FROZEN}/file'"))
    node.run(f"fsfreeze --freeze {FROZEN}")
    try:
        node.run(f"echo >{NOTES}/frozen")
        node.wait_for("pgrep -x -r D touch")
        job.kill_starter()
        expected = [*[("job_leftover", "in_use", "none")] * 2, RUNNING, ("orphan_proc", "unkillable", "none")]
        remediate(node, "orphan_proc,job_leftover")
        assert (endings(remediate(node, "orphan_proc,job_leftover")), job.left()) == (expected, job.things)
    finally:
        node.run(f"fsfreeze --unfreeze {FROZEN}")
    node.wait_for(f"umount {FROZEN} && ! pgrep -x touch")
    remediate(node, "job_leftover")
    assert job.left() == {}
    assert_spared(node, stage)


def test_ghosts_go_with_all_that_they_made_and_a_job_that_takes_their_slot_meanwhile_is_not_hit(node, stage):
    """Their starters are stopped, and so must be killed. The run is held between its last look and the cgroup."""
    ghosts, stage.healthy = stage.healthy, [leftovers.start(node, APPTAINER)]
    node.host.signal("STOP", *(ghost.starter for ghost in ghosts))
    leftovers.make_ghosts(node, *ghosts)
    foreseen = remediate(node, "ghost_slot", "--check", "--diff")
    for thing in (thing for ghost in ghosts for thing in ghost.things):
        assert thing in foreseen.output and thing in (foreseen.folder / "plan.json").read_text()
    with ThreadPoolExecutor(1) as threads, leftovers.holding(node.host, "lvremove") as bin_dir:
        freeing = threads.submit(remediate, node, "ghost_slot", condor_bin_dir=bin_dir)
        try:
            until(lambda: freeing.done() or node.host.succeeds("sleep 15; [ -e /run/held ]"), "lvremove", PATIENCE)
            assert not freeing.done(), freeing.result()
            stage.healthy.append(leftovers.start(node, escapes=True))
        finally:
            leftovers.go_on(node.host)
        found = freeing.result().findings()
    assert stage.healthy[-1].named("cgroup") == ghosts[0].named("cgroup")
    assert [one["outcome"] for one in found if one["verdict"] == "leak"] == ["cleared"] * len(ghosts)
    assert f"{ghosts[0].named(GROUP)} went with it" in str(found)
    assert [(ghost.left(), ghost.processes()) for ghost in ghosts] == [({}, [])] * len(ghosts)
    assert_spared(node, stage)
