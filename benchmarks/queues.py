"""Real jobs in large numbers."""

from testpool.jobs import submit
from testpool.waiting import until

# The test pool's schedds walk their queue every 5 s. Preen must run only when it is asked to.
LARGE_QUEUE = "SCHEDD_INTERVAL = 300\nMAX_JOBS_PER_OWNER = 10000000\nPREEN ="


def held_clusters(access_point, clusters, jobs):
    """Submits that many clusters of that many held jobs, and returns their ids."""
    one = f"condor_submit -terse executable=/bin/true hold=true -queue {jobs} </dev/null | cut -d. -f1"
    return access_point.run(f"for _ in $(seq {clusters}); do {one}; done", "alice", timeout=3600).split()


def removed_clusters(access_point, clusters):
    """Ids that the queue has issued, and no longer has."""
    ids = held_clusters(access_point, clusters, 1)
    access_point.run(f"condor_rm {' '.join(ids)}")
    until(lambda: not access_point.run(f"condor_q -allusers {' '.join(ids)} -af ClusterId"), "the clusters to leave")
    return ids


def keep_busy(access_point, host, jobs, script="exec sleep 3600"):
    submit(access_point, script, on=host, queue=f"queue {jobs}")
    until(lambda: sum(slot["Activity"] == "Busy" for slot in host.slots()) >= jobs, f"{jobs} running jobs on {host}")
