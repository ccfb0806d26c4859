"""What starters leave with cgroup v2, volumes and containers. A job takes minutes to start, so the tests share them."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from testpool import controller
from testpool.node import PATIENCE
from testpool.provoke import leftovers
from testpool.provoke.leftovers import APPTAINER, DOCKER, inventory, queue
from testpool.waiting import until

KINDS = "orphan_proc,job_leftover,execute_dir"


@pytest.fixture(scope="module")
def stage(node):
    """The healthy jobs, and what belongs to the site or to another installation."""
    node.configure("retries", leftovers.NO_RETRIES)
    healthy = [started() for started in [queue(node, escapes=True), queue(node, DOCKER)]]
    foreign = leftovers.foreign_things(node)
    assert ([len(job.things) for job in healthy], len(foreign)) == ([2, 2], 8)
    return SimpleNamespace(healthy=healthy, foreign=foreign)


def assert_spared(node, stage):
    assert [job.is_well() for job in stage.healthy] == [True] * len(stage.healthy)
    assert stage.foreign.items() <= inventory(node).items()


def remediate(node, kinds, **more):
    variables = {"condor_cleanup_kinds": kinds, "condor_cleanup_clear": kinds, "condor_cleanup_timeout": "10m"}
    return controller.remediate(node, **variables, **more)


def test_what_killed_starters_left_goes_in_one_run_when_named(node, stage):
    queued = [queue(node, escapes=True, more="encrypt_execute_directory = true"), queue(node, DOCKER)]
    vanilla, docker = (started() for started in queued)
    vanilla.kill_starter(), leftovers.lose_container(docker)
    assert (vanilla.left(), docker.left()) == (vanilla.things, docker.things)
    found = remediate(node, KINDS).findings()
    assert sorted((one["kind"], one["reason"], one["outcome"]) for one in found) == [
        ("execute_dir", "starter_gone", "cleared"),
        ("job_leftover", "cgroup_without_starter", "cleared"),
        ("job_leftover", "container_without_starter", "cleared"),
        *[("job_leftover", "volume_without_starter", "cleared")] * 2,
        ("orphan_proc", "cgroup", "cleared"),
        ("orphan_proc", "job_running", "none"),
    ]
    for job in vanilla, docker:
        assert (job.left(), job.processes(), node.host.exists(job.sandbox)) == ({}, [], False)
    assert_spared(node, stage)


def test_ghosts_go_with_all_that_they_made_and_a_job_that_takes_their_slot_meanwhile_is_not_hit(node, stage):
    """Their starters are stopped, and so must be killed. The run is held between its last look and the cgroup."""
    ghosts, stage.healthy = stage.healthy, [leftovers.start(node, APPTAINER)]
    node.host.signal("STOP", *(ghost.starter for ghost in ghosts))
    leftovers.make_ghosts(node, *ghosts)
    with ThreadPoolExecutor(1) as threads, leftovers.holding(node.host, "lvremove") as bin_dir:
        freeing = threads.submit(remediate, node, "ghost_slot,orphan_proc", condor_bin_dir=bin_dir)
        try:
            until(lambda: freeing.done() or node.host.succeeds("sleep 15; [ -e /run/held ]"), "lvremove", PATIENCE)
            assert not freeing.done(), freeing.result()
            stage.healthy.append(leftovers.start(node, escapes=True))
        finally:
            leftovers.go_on(node.host)
        found = freeing.result().findings()
    assert stage.healthy[-1].named("cgroup") == ghosts[0].named("cgroup")
    assert [one["outcome"] for one in found if one["verdict"] == "leak"] == ["cleared"] * (len(ghosts) + 1)
    assert f"{ghosts[0].named(leftovers.GROUP)} went with it" in str(found)
    assert [(ghost.left(), ghost.processes()) for ghost in ghosts] == [({}, [])] * len(ghosts)
    assert_spared(node, stage)
