"""Starters that have lost their startd and hang. One that does not hang ends by itself within minutes."""

import pytest

from testpool.provoke import leftovers
from testpool.provoke.leftovers import APPTAINER, DOCKER, endings, queue, remediate, start_all
from testpool.provoke.slots import STATUS


@pytest.fixture(scope="module")
def jobs(node):
    """The first is still in the queue, and the others have been removed."""
    jobs = start_all(*(queue(node, escapes=True) for __ in range(2)), queue(node, DOCKER), queue(node, APPTAINER))
    node.host.signal("STOP", *(job.starter for job in jobs))
    startd = node.host.daemon("startd")
    node.host.signal("KILL", node.host.daemon("procd"))
    node.wait_for(f"[ ! -e /proc/{startd} ]")
    leftovers.make_ghosts(node, *jobs[1:])
    return jobs


def test_they_go_with_all_that_they_made_and_one_whose_job_is_wanted_stays(node, jobs):
    backed, *removed = jobs
    assert endings(remediate(node, "stranded_starter")) == [
        ("stranded_starter", "job_backed", "none"),
        *[("stranded_starter", "job_gone", "cleared")] * len(removed),
    ]
    assert [(job.left(), job.processes()) for job in removed] == [({}, [])] * len(removed)
    assert backed.is_well()


def test_startd_that_cannot_start_over_a_volume_in_use_is_back_once_the_orphans_are_gone(node, jobs):
    job = jobs[0]
    leftovers.make_ghosts(node, job)
    node.host.signal("KILL", job.starter)
    node.wait_for("grep -q lvm_setup_successful /var/log/condor/StartLog")
    assert not node.host.succeeds(STATUS)
    played = remediate(node, "orphan_proc,log_fault", condor_cleanup_clear="orphan_proc")
    assert played.findings(reason="volumes_not_set_up") and job.processes() == []
    node.wait_for(STATUS)
    assert leftovers.start(node).is_well()
