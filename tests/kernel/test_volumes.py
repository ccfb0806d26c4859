"""Sandboxes on thin volumes, and on volumes without cgroups."""

import pytest

from testpool.provoke.leftovers import GROUP, endings, queue, remediate, start_all


@pytest.fixture(scope="module", autouse=True)
def thin_and_without_cgroups(node):
    node.configure("volumes", "LVM_USE_THIN_PROVISIONING = True\nBASE_CGROUP =")
    node.restart_startd()
    yield
    node.configure("volumes", "")
    node.restart_startd()


@pytest.fixture
def jobs(node):
    jobs = start_all(queue(node, escapes=True), queue(node, escapes=True))
    yield jobs
    for pid in (pid for job in jobs for pid in job.processes()):  # it would keep the next startd from starting
        node.host.signal("KILL", pid)


def test_orphan_is_traced_by_its_volume_which_goes_and_the_thin_pool_stays(node, jobs):
    healthy, killed = jobs
    assert node.run(f"lvs --noheadings -o segtype {killed.named(GROUP)}") == "thin"
    assert killed.kill_starter().left() == killed.things
    assert endings(remediate(node, "orphan_proc,job_leftover,execute_dir")) == [
        ("job_leftover", "volume_without_starter", "cleared"),
        ("orphan_proc", "job_running", "none"),
        ("orphan_proc", "volume", "cleared"),
    ]
    assert (killed.left(), killed.processes(), healthy.is_well()) == ({}, [], True)
    assert node.host.succeeds(f"lvs {GROUP}/{GROUP}_THINPOOL")
