"""Stranded starters, dead nodes and jobs that are stuck in their queue."""

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import Case, slots, spool_lookalikes, stage

SHORT_LEASE = "job_lease_duration = 30"
IDLE, RUNNING, REMOVED, COMPLETED = 1, 2, 3, 4


def _of_job(name, job, present=None):
    return Case(name, job.access_point, [f"job {job.id}"], present or (lambda: bool(job.ad())), facts={"job": job})


def _of_starter(name, run, *others):
    pids = [run.starter, run.pid, *others]
    first = stage.states(run.host, pids)
    return Case(name, run.host, pids, lambda: bool(first.keys() & stage.states(run.host, pids).keys()), facts=run.facts)


def _end_shadow(job):
    job.access_point.run(f"condor_qedit {job.id} Requirements false", job.user)
    job.access_point.signal("KILL", *stage.shadows(job))


def stranded_starters(pool):
    """Three starters of ep2 that lost their startd when the procd was killed, and the new job in the first's slot."""
    host, marker = pool.ep2, stage.new_marker()
    disowned = stage.start(pool, stage.hidden(f"/bin/sleep {marker}"), on=host)
    removed, backed = together(
        lambda: stage.start(pool, "trap '' TERM", on=host), lambda: stage.start(pool, on=host, more=SHORT_LEASE)
    )
    startd = host.daemon("startd")
    host.signal("KILL", host.daemon("procd"))
    stage.wait_for(host, f"[ ! -e /proc/{startd} -a ! -e {disowned.sandbox} ]")
    until(lambda: host.succeeds(slots.STATUS), "the new startd")
    removed.job.tool("condor_rm")
    _end_shadow(disowned.job)
    until(lambda: "RemoteHost" not in disowned.job.ad(), "the schedd to disown the job")
    heir = stage.start(pool, on=host)
    if heir.facts["slot"] != disowned.facts["slot"]:
        raise RuntimeError(f"The new job got {heir.facts['slot']}, not {disowned.facts['slot']}")
    for run in removed, backed:
        slots.invalidate(pool, "startd", f"{run.facts['slot']}@{host.fqdn}")
    return [
        _of_starter("stranded_disowned", disowned, *stage.marked(host, marker)),
        _of_starter("stranded_removed", removed),
        stage.healthy_processes("stranded_backed", host, [backed.starter, backed.pid], backed.job),
        stage.healthy_processes("heir_of_the_slot", host, [heir.starter, heir.pid], heir.job),
    ]


def _removed(job):
    job.tool("condor_rm")
    until(lambda: job.ad().get("JobFinishedHookDone"), f"the removal of job {job.id}")
    return job


def pinned_by_expression(pool):
    more = 'requirements = false\n+Note = "{{ 7*7 }}"\nleave_in_queue = Note =!= "<done>"'
    return _of_job("pinned_by_expression", _removed(submit(pool.ap1, more=more)))


def pinned_but_not_removed(pool):
    job = submit(pool.ap1, "true", on=pool.ep1, more="leave_in_queue = true")
    until(lambda: job.status() == COMPLETED, f"the end of job {job.id}")
    return _of_job("pinned_but_not_removed", job, lambda: job.status() == COMPLETED)


def still_vacating(pool):
    """A removed job that ignores SIGTERM and has an hour to go. It is pinned too, so only its slot spares it."""
    more = f"{slots.LONG_VACATE}\nwant_graceful_removal = true\nleave_in_queue = true"
    run = stage.start(pool, "trap '' TERM", more=more)
    run.job.tool("condor_rm")
    return _of_job("still_vacating", run.job, lambda: run.job.status() == REMOVED and bool(run.host.state(run.pid)))


def bouncing(pool):
    """The grid manager cannot remove it and holds it, and periodic_remove removes it again."""
    broken = 'universe = grid\ngrid_resource = condor cm.pool.test\n+GridJobId = "condor x"'
    job = submit(pool.ap1, more=f"{broken}\nperiodic_remove = JobStatus == 5 && time() - EnteredCurrentStatus > 15")
    until(lambda: job.ad().get("NumHolds", 0) >= 2, f"job {job.id} to bounce", 240)
    return _of_job("bouncing", job)


def past_its_lease(job):
    until(lambda: (ad := job.ad())["ServerTime"] - ad["JobCurrentStartDate"] > 32, f"job {job.id} to outlast its lease")
    return job


def hung_shadow(pool):
    """Its slot is vacated while its shadow is stopped, so the schedd goes on showing it as running."""
    run = stage.start(pool, more=SHORT_LEASE)
    pool.ap1.signal("STOP", *stage.shadows(run.job))
    slots.vacate(run.host, f"{run.facts['slot']}@{run.host.fqdn}")
    stage.wait_for(run.host, f"[ ! -e /proc/{run.starter} ]")
    until(lambda: (ad := run.job.ad())["ServerTime"] - ad["LastJobLeaseRenewal"] > 32, "the lease to end")
    return _of_job("hung_shadow", run.job, lambda: run.job.status() == RUNNING)


def long_runner(pool):
    job = past_its_lease(stage.start(pool, more=SHORT_LEASE).job)
    return _of_job("long_runner", job, job.undisturbed)


def fetched(pool):
    """A completed job of bob's whose output he has taken."""
    job = submit(pool.ap1, "echo 42 >result", on=pool.ep1, user="bob", options="-spool", more="leave_in_queue = true")
    until(lambda: job.ad().get("JobFinishedHookDone"), f"the end of job {job.id}")
    job.tool("condor_transfer_data")
    until(lambda: job.ad().get("StageOutFinish"), f"the output of job {job.id}")
    return _of_job("fetched", job)


IN_THE_QUEUE = [
    *(pinned_by_expression, pinned_but_not_removed, still_vacating, bouncing, hung_shadow, long_runner, fetched),
    *(spool_lookalikes.completed, spool_lookalikes.held, spool_lookalikes.idle),
]


def _of_ad(name, pool, slot):
    node = next(host for host in pool.hosts.values() if slot.endswith(f"@{host.fqdn}"))
    return Case(name, node, [slot], lambda: slot in pool.cm.run("condor_status -af Name").split())


def dead_and_cut_off_nodes(pool):
    """ep2 dies whole, with one job that is then disowned and one that is removed. ep1's startd only stops."""
    disowned, removed, alive = together(
        *(lambda host=host: slots.start(pool.ap2, host, user="bob") for host in (pool.ep2, pool.ep2, pool.ep1))
    )
    ads = [
        _of_ad(name, pool, slot)
        for name, slot in {
            "ad_of_disowned_job": disowned.slot,
            "ad_of_removed_job": removed.slot,
            "ad_of_dead_node": f"slot1@{pool.ep2.fqdn}",
            "ad_of_running_job": alive.slot,
            "ad_of_cut_off_node": f"slot1@{pool.ep1.fqdn}",
        }.items()
    ]
    for placed in disowned, removed, alive:
        until(
            lambda one=placed: one.global_id in pool.cm.run("condor_status -af GlobalJobId"), f"the ad of {placed.slot}"
        )
    startd = pool.ep1.daemon("startd")
    pool.ep1.signal("STOP", startd)
    # Stopped first, so that no daemon sees another die and tells the collector.
    pool.ep2.run("systemctl kill --signal=STOP condor; systemctl kill --signal=KILL condor; systemctl stop condor")
    _end_shadow(disowned.job)
    until(lambda: "RemoteHost" not in disowned.job.ad(), "the schedd to disown the job")
    pool.ap2.signal("STOP", removed.shadow())  # as if it were waiting for a node that drops every packet
    removed.job.tool("condor_rm")
    recent = "condor_status -constraint 'time() - LastHeardFrom < 30' -af Name"
    until(lambda: not pool.cm.run(recent), "the collector to miss both nodes")
    sandbox = f"/var/lib/condor/execute/dir_{disowned.starter}"
    return [
        *ads,
        _of_job("waits_for_dead_node", removed.job),
        Case("sandbox_of_dead_node", pool.ep2, [sandbox], lambda: pool.ep2.exists(sandbox)),
        Case("cut_off_job", pool.ep1, [], alive.job.undisturbed, lambda: pool.ep1.signal("CONT", startd)),
    ]
