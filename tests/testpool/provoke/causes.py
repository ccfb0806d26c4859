"""Causes of leaks that the audit advises on: faulty hooks, load that suspends jobs, and faults that only logs show."""

import shlex

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import ghosts, orphans, spool
from .spool_lookalikes import sandbox, spooled
from .stage import NOTES, await_marked, hidden, marked, new_marker, remove, start, wait_for

LOGS = "/var/log/condor"
HOOKS = "/usr/local/lib/hooks"
READS_FIRST = "#!/bin/sh\nad=$(cat)\nexec >/dev/null 2>&1\n"
# By keyword: the text, the mode and the time limit.
EXIT_HOOKS = {
    "SOUND": (READS_FIRST, "755", 30),
    "OPEN": (READS_FIRST, "777", 30),
    "PRIVATE": (READS_FIRST, "700", 30),
    "SLOW": (READS_FIRST, "755", 300),
    "DEAF": ("#!/bin/sh\nexec >/dev/null 2>&1\ncat\nsleep 60\n", "755", 2),
}
# The parent waits in the kernel for a child that blocks before its exec: a load of 1 that costs no CPU.
LOAD = (
    "/usr/bin/python3 -c "
    + shlex.quote(
        f"import os; os.posix_spawn('/bin/true', ['true'], {{}}, "
        f"file_actions=[(os.POSIX_SPAWN_OPEN, 0, '{NOTES}/silent', os.O_RDONLY, 0)])"
    )
    + " MARKER"
)
LOAD_POLICY = """
Foreign = TotalLoadAvg - TotalCondorLoadAvg
Hot = Foreign >= 1.5
STARTD_ATTRS = Foreign Hot
WANT_SUSPEND = True
SUSPEND @=end
  Hot &&
  Name =!= "LoadAvg"
@end
CONTINUE = False
"""
QUOTAS = """
GROUP_NAMES = group_physics
GROUP_QUOTA_group_physics = 20
NEGOTIATOR_CONSIDER_PREEMPTION = False
"""


def await_logged(host, log, text, timeout=120):
    wait_for(host, f"grep -qsF -- {shlex.quote(text)} {LOGS}/{log}", timeout)


def faulty_hooks(pool, host):
    """Installs EXIT_HOOKS, and runs jobs into those whose faults are logged."""
    knobs = ["STARTER_DEBUG = $(STARTER_DEBUG) D_FULLDEBUG D_CAT D_SUB_SECOND"]
    for keyword, (text, mode, limit) in EXIT_HOOKS.items():
        host.write(f"{HOOKS}/{keyword}", text, mode)
        knobs += [f"{keyword}_HOOK_JOB_EXIT = {HOOKS}/{keyword}", f"{keyword}_HOOK_JOB_EXIT_TIMEOUT = {limit}"]
    host.configure("hooks", "\n".join(knobs))

    def run_into(keyword, text):
        job = submit(pool.ap1, "true", on=host, more=f'+HookKeyword = "{keyword}"')
        await_logged(host, "StarterLog.slot*", text)
        remove(job)
        return job

    logged = {"OPEN": "Refusing to use", "PRIVATE": "failed to spawn", "DEAF": "Timed out waiting for hook"}
    return dict(zip(logged, together(*(lambda one=one: run_into(*one) for one in logged.items()))))


def shared_dedication(pool, host):
    """EXECUTE_LOGIN_IS_DEDICATED while jobs run as their owner, and a job that logs the warning."""
    host.configure("dedication", "STARTER.EXECUTE_LOGIN_IS_DEDICATED = True")
    submit(pool.ap1, "true", on=host, user="carol")
    await_logged(host, "StarterLog.slot*", "is deprecated")


def stuck_sandboxes(pool):
    """Two spooled jobs whose sandboxes the schedd cannot remove: one for errno 13, one for an immutable file."""
    job = spooled(pool.ap1)
    pool.ap1.run(f"chown root: $(dirname {sandbox(job)})")
    job.tool("condor_rm")
    job.wait_until_gone()
    return job, spool.once_immutable(pool).facts["job"]


def starved_group(pool, host):
    """A ghost with two cores in a group with a quota of 20, and an idle job of that group that is passed over."""
    pool.cm.configure("quotas", QUOTAS)
    (ghost,) = ghosts.lost_releases(pool, [ghosts.GROUPED], pool.ap2, host)
    submit(pool.ap2, user="bob", more="accounting_group = group_physics\nrequirements = false")
    await_logged(pool.cm, "NegotiatorLog", "(quota=20) (usage=2) (allocation=1)")
    return ghost


def suspending_load(pool, host):
    """Load from an orphan, a running job's escaped child and a user's own work. Returns the pids of each."""
    host.run(f"mkfifo -m 666 {NOTES}/silent")
    orphan = orphans._leak("loaded", pool, hidden(LOAD), count=2, on=host)
    own_work = new_marker()
    host.detach(LOAD.replace("MARKER", own_work), "bob")
    pids = {"orphans": orphan.subjects, "other_work": await_marked(host, own_work, 2)}
    pids["escaped_children"] = until(lambda: _escaped_load(pool, host), "a child to escape")
    host.configure("load", LOAD_POLICY)
    until(lambda: any(slot["Activity"] == "Suspended" for slot in host.slots()), "a suspension", 180)
    return pids


def _escaped_load(pool, host):
    marker = new_marker()
    start(pool, hidden(LOAD).replace("MARKER", marker), on=host)
    return await_marked(host, marker, 2) if marked(host, marker) else None


def lost_procd(host):
    host.signal("KILL", host.daemon("procd"))
    await_logged(host, "MasterLog", "exited unexpectedly")


def unheard_starter(pool, host):
    """A starter whose keep-alives go unanswered for a minute, because its startd is stopped."""
    host.configure("keep-alive", "STARTER_NOT_RESPONDING_TIMEOUT = 100\nSTARTER_FIRST_CHILDALIVE_DELAY = 0")
    run, startd = start(pool, on=host), host.daemon("startd")
    host.signal("STOP", startd)
    try:
        await_logged(host, f"StarterLog.{run.facts['slot']}", "giving up because deadline expired", 170)
    finally:
        host.signal("CONT", startd)
    return run


def failing_tracking(pool, host):
    """Jobs that start without a usable cgroup, under a bad pattern, and without a tracking gid. The last stays."""
    settings = {
        "cannot use cgroups": "BASE_CGROUP = read-only",
        "Invalid regular expression": "DEDICATED_EXECUTE_ACCOUNT_REGEXP = (",
        "No group ID": orphans.GIDS,
    }
    folder = "/sys/fs/cgroup/read-only"
    host.run(f"mkdir {folder}; mount --bind -o ro {folder} {folder}")
    for logged, knobs in settings.items():
        host.configure("failing", knobs)
        job = submit(pool.ap1, "true", on=host)
        await_logged(host, "StarterLog.slot*", logged)
        remove(job)
