"""The pool's setup, the leaks that must go and the bystanders that must stay."""

import os
from functools import partial

from testpool.pool import together
from testpool.provoke import (
    ghosts,
    orphan_lookalikes,
    orphans,
    preemption,
    sandboxes,
    slots,
    spool,
    spool_lookalikes,
    stage,
)
from testpool.provoke.spool_lookalikes import SPOOL
from testpool.waiting import until

from .batches import PROGRAM, STAGE
from .cleaners import JOURNAL, working_hosts

JOURNALS = os.path.dirname(JOURNAL)
SETTINGS = """
# Room for claims that are kept idle, or that a killed schedd has forgotten.
NUM_CPUS = 128
# Only the cleaner on trial may clean.
PREEN =
# A schedd that cannot write its queue exits, so the queue is not on the disk that fills.
JOB_QUEUE_LOG = /var/lib/condor/job_queue.log
# Cheap jobs and short waits.
ENABLE_URL_TRANSFERS = False
CONDOR_FSYNC = False
PERIODIC_EXPR_INTERVAL = 5
KILLING_TIMEOUT = 10
"""
GHOSTS = (ghosts.RUNNING, ghosts.FINISHED, ghosts.STOPPED, ghosts.IDLE, ghosts.HELD, ghosts.GROUPED)
ORPHANS = (
    *(orphans.after_exit, orphans.after_rm_setsid, orphans.ancestors_unset, orphans.fully_hidden, orphans.as_nobody),
    *(orphans.family, orphans.ignores_term, orphans.respawning, orphans.hostile_command_line),
)
SANDBOXES = (sandboxes.removal_failed, sandboxes.under_an_orphan)
SPOOLED = (spool.finished_factory, spool.rejected_factory, spool.cluster_files)


def set_up(pool):
    """SPOOL and the journals get small disks of their own, which can be filled."""

    def restart(host):
        host.write(f"{STAGE}/job.sh", PROGRAM.read_text(), "755")
        host.write("/etc/condor/config.d/60-soak.conf", SETTINGS + preemption.EXECUTE_POINT)
        host.run(f"""install -d -m 1777 {STAGE}/waiting {STAGE}/saved
systemctl stop condor
mkdir -p {JOURNALS}; mount -t tmpfs -o size=32m,mode=700 journals {JOURNALS}
mount -t tmpfs -o size=64m,mode=755 spool {SPOOL}; chown condor: {SPOOL}
systemctl start condor""")
        probe = "condor_q" if host in (pool.ap1, pool.ap2) else slots.STATUS
        until(lambda: host.succeeds(probe), f"HTCondor on {host}")

    together(*(partial(restart, host) for host in working_hosts(pool)))
    slots.warm_up(pool)
    stage.open_stage(*working_hosts(pool))


def bystanders(pool):
    """Healthy things that stand through the whole soak."""
    pieces = [orphan_lookalikes.daemon_of_running_job, orphan_lookalikes.users_own_work]
    pieces += [spool_lookalikes.held, spool_lookalikes.completed, partial(spool_lookalikes.idle, on=pool.ap2)]
    return stage.mix(pool, pieces)


def leaks(pool, chance, each):
    """Pairs of kind and case. The jobs of both access points must be steady, since a route is cut."""
    # The other pieces need the route from ap1 to ep1.
    ap, ep = chance.choice([(pool.ap2, pool.ep1), (pool.ap2, pool.ep2), (pool.ap1, pool.ep2)])
    pieces = [
        *(("orphan_proc", piece) for piece in chance.sample(ORPHANS, each)),
        ("execute_dir", chance.choice(SANDBOXES)),
        ("spool", chance.choice(SPOOLED)),
        *(("spool", partial(spool.left_sandboxes, count=3, on=host)) for host in (pool.ap1, pool.ap2)),
    ]
    haunted, *cases = together(
        partial(ghosts.lost_releases, pool, [*chance.sample(GHOSTS, each), preemption.GHOST], ap, ep),
        *(partial(piece, pool) for __, piece in pieces),
    )
    return [*(("ghost_slot", case) for case in haunted), *((kind, case) for (kind, __), case in zip(pieces, cases))]
