"""The queue queries of an audit of 2 and of 50 clean nodes, with 50,000 jobs queued."""

from . import fleet, queues
from .figures import require

CLUSTERS = 50
COUNT = "grep -c 'Calling HandleReq.*QUERY_JOB_ADS' /var/log/condor/SchedLog || true"
LOGGING = "SCHEDD_DEBUG = D_COMMAND\nMAX_SCHEDD_LOG = 1000000000"


def queries_so_far(pool):
    """By the schedds' own logs."""
    return sum(int(host.run(COUNT)) for host in (pool.ap1, pool.ap2))


def run(sheet, pool):
    fleet.start_jobs(pool)
    for host in (pool.ap1, pool.ap2):
        host.configure("benchmark", f"{queues.LARGE_QUEUE}\n{LOGGING}")
    jobs = sheet.sized(50_000 // CLUSTERS)
    queues.held_clusters(pool.ap1, CLUSTERS, jobs)
    before = queries_so_far(pool)
    require("held jobs", int(pool.ap1.run("condor_q -allusers -hold -af ProcId | wc -l")), CLUSTERS * jobs)
    require("queries that the log shows for one condor_q", queries_so_far(pool) - before, 1)
    counts = []
    for nodes in (2, sheet.sized(50, least=4)):
        before = queries_so_far(pool)
        fleet.Fleet(pool, nodes).audit()
        counts.append(queries_so_far(pool) - before)
        sheet.note(f"{nodes} nodes, {CLUSTERS * jobs:,} jobs queued: queries to both schedds", counts[-1])
    sheet.target("Queries added by the further nodes", counts[1] - counts[0], 0)
