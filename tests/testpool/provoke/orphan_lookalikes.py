"""Healthy processes that look like orphans. All can share ep1 and ap1 with each other and with the leaks."""

import shlex

from ..jobs import Job, submit
from ..waiting import until
from .stage import (
    await_marked,
    healthy_processes,
    hidden,
    mix,
    new_marker,
    open_stage,
    remove,
    shadows,
    start,
    wait_for,
)

PROGRAMS = "/usr/local/libexec/provoke"
SETTINGS = f"""
LINGER_HOOK_JOB_EXIT = {PROGRAMS}/exit-hook
LINGER_HOOK_JOB_EXIT_TIMEOUT = 3600
STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) LINGER
STARTD_CRON_LINGER_EXECUTABLE = {PROGRAMS}/cron
STARTD_CRON_LINGER_MODE = OneShot
STARTD_CRON_LINGER_RECONFIG_RERUN = True
"""
CRON_MARKER = "86400.000000000001"
# The hook leaves its output open: the starter spins on a CPU once that is closed.
EXIT_HOOK = """#!/bin/sh
marker=$(sed -n 's/^Marker = "\\(.*\\)"$/\\1/p')
[ "$1" != exit ] || exec sleep "$marker"
"""
CRON = f"""#!/bin/sh
pgrep -x -f 'sleep {CRON_MARKER}' >/dev/null || (setsid sleep {CRON_MARKER} </dev/null >/dev/null 2>&1 &)
"""
# A whole HTCondor in the folder $1, on loopback, whose one job detaches a child. Both carry the marker in $1.marker.
PERSONAL = """#!/bin/bash
set -e
export PATH=/usr/bin:/bin
marker=$(cat "$1.marker")
mkdir -p "$1"/{log,spool,execute}; cd "$1"
for name in ${!_CONDOR_*}; do [[ $name = _CONDOR_ANCESTOR_* ]] || unset "$name"; done
export CONDOR_CONFIG=$1/config
cat >config <<END
RELEASE_DIR = /usr
LIBEXEC = $(CONDOR_CONFIG=/etc/condor/condor_config condor_config_val LIBEXEC)
LOCAL_DIR = $1
LOCAL_CONFIG_DIR =
LOCK = $1/log
RUN = $1/log
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
COLLECTOR_HOST = 127.0.0.1:0
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = False
ENABLE_IPV6 = False
USE_SHARED_PORT = False
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
NUM_CPUS = 1
RUNBENCHMARKS = False
BASE_CGROUP =
NEGOTIATOR_INTERVAL = 5
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
SCHEDD_MIN_INTERVAL = 1
END
printf '#!/bin/sh\\nsleep 1; (env -i /bin/sleep %s &); exec sleep %s\\n' "$marker" "$marker" >job.sh
chmod +x job.sh
printf '%s\\n' executable=job.sh log=job.log should_transfer_files=YES request_memory=16 request_disk=16 queue >job.sub
(until [ -e spool/.schedd_address ] && condor_submit job.sub || [ $SECONDS -gt 120 ]; do sleep 1; done) &
exec /usr/sbin/condor_master -f -r 60
"""
TERMINAL = """
import os, pty, sys, time
if pty.fork()[0]:
    time.sleep(3600)
else:
    os.chdir(sys.argv[1])
    os.execv("/bin/bash", ["-bash", "--noprofile", "-s", os.environ["MARKER"]])
"""


def prepare(pool):
    open_stage(pool.ap1, pool.ep1)
    for name, text in {"exit-hook": EXIT_HOOK, "cron": CRON, "personal-condor": PERSONAL}.items():
        pool.ep1.write(f"{PROGRAMS}/{name}", text, "755")
    pool.ep1.configure("orphan-lookalikes", SETTINGS)


def _of_job(name, run, pids):
    return healthy_processes(name, run.host, [*pids, run.pid, run.starter], **run.facts)


def _detached(name, host, command, user="alice", **facts):
    marker = new_marker()
    host.detach(f"{command} /bin/sleep {marker}", user)
    pids = until(lambda: host.pids(f"/bin/sleep {marker}"), name)
    return healthy_processes(name, host, pids, **{"user": user, **facts})


def _tree(host, root):
    """A process and all that descend from it, as pids and names."""
    rows = [line.split(None, 2) for line in host.run("ps -e -o pid=,ppid=,comm=").splitlines()]
    found = {root: ""}
    while more := {int(pid): name for pid, parent, name in rows if int(parent) in found and int(pid) not in found}:
        found.update(more)
    return found


def daemon_of_running_job(pool, on=None, more=""):
    """A hidden child, with parent 1, of a job that still runs."""
    marker = new_marker()
    run = start(pool, hidden(f"/bin/sleep {marker}"), on=on, more=more)
    return _of_job("daemon_of_running_job", run, await_marked(run.host, marker))


def daemon_beside(pool, leak):
    """The same on the node of one of the leaks that need ep2, and tracked in the same way."""
    return daemon_of_running_job(pool, leak.host, leak.facts.get("beside", ""))


def daemon_naming_dead_sandbox(pool):
    """A running job's detached child whose environment is that of a finished job."""
    marker, dead = new_marker(), start(pool, then="exit 0").wait_until_over()
    run = start(pool, hidden(f"/usr/bin/env {dead.variables()} /bin/sleep {marker}"))
    return _of_job("daemon_naming_dead_sandbox", run, await_marked(run.host, marker))


def visitor_of_ended_job(pool, on):
    """A running job's hidden child that went into another job's sandbox and opened a file there."""
    marker, other = new_marker(), start(pool, on=on)
    scratch = other.environment["_CONDOR_SCRATCH_DIR"]
    run = start(pool, f"(cd {scratch}; exec env -i /bin/sleep {marker} </dev/null >visit 2>&1 &)", on=on)
    other.remove()
    return _of_job("visitor_of_ended_job", run, await_marked(on, marker))


def mounter_of_ended_job(pool, on):
    """A running job's hidden child that mounted another job's sandbox, as a container runtime does when told to."""
    marker, other = new_marker(), start(pool, on=on)
    script = f"mount --bind {other.environment['_CONDOR_SCRATCH_DIR']} /mnt && exec /bin/sleep {marker}"
    run = start(pool, hidden(f"/usr/bin/unshare --map-root-user --mount /bin/sh -c {shlex.quote(script)}"), on=on)
    pids = until(lambda: on.pids(f"/bin/sleep {marker}"), "the mount")
    other.remove()
    return _of_job("mounter_of_ended_job", run, pids)


def users_own_work(pool):
    """What a user who also runs jobs left running after a login, with a configuration override in its environment."""
    return _detached("users_own_work", pool.ep1, "nohup env _CONDOR_TOOL_DEBUG=D_FULLDEBUG")


def users_work_with_job_environment(pool):
    """The same, started with a full copy of a finished job's environment, as when debugging that job."""
    dead = start(pool, then="exit 0").wait_until_over()
    command = f"env {dead.variables(ancestors=True)}"
    return _detached("users_work_with_job_environment", pool.ep1, command, sandbox=dead.sandbox)


def daemon_as_nobody(pool):
    """A system service that runs as nobody."""
    case = _detached("daemon_as_nobody", pool.ep1, "setpriv --reuid nobody --regid nogroup --clear-groups", "root")
    case.facts["user"] = "nobody"
    return case


def shell_in_deleted_sandbox(pool):
    """A user's shell, on a terminal, in the sandbox of a job that has since ended."""
    marker, run = new_marker(), start(pool)
    scratch = run.environment["_CONDOR_SCRATCH_DIR"]
    terminal = run.host.detach(f"env MARKER={marker} python3 -c {shlex.quote(TERMINAL)} {scratch}", "alice")
    wait_for(run.host, f"pgrep -P {terminal} -x bash")
    pids = [*await_marked(run.host, marker), terminal]
    run.remove()
    return healthy_processes("shell_in_deleted_sandbox", run.host, pids, user="alice", sandbox=run.sandbox)


def root_in_job_namespace(pool):
    """An administrator's command that entered a job's mount namespace and stayed after the job."""
    run = start(pool)
    case = _detached("root_in_job_namespace", run.host, f"nsenter -t {run.pid} -m", "root", sandbox=run.sandbox)
    run.remove()
    return case


def daemons_and_shadow(pool):
    """The daemons of ap1, and the shadow of a running job, which runs as the user."""
    job, host = start(pool).job, pool.ap1
    daemons = [host.daemon(name) for name in ("master", "procd", "schedd")]
    case = healthy_processes("daemons_and_shadow", host, [shadows(job)[0], *daemons], job, user=job.user)
    case.undo = lambda: remove(job)
    return case


def exit_hook(pool):
    """The slow exit hook of a job whose own processes have ended."""
    marker = new_marker()
    run = start(pool, then="exit 0", more=f'+HookKeyword = "LINGER"\n+Marker = "{marker}"')
    return healthy_processes("exit_hook", run.host, [*await_marked(run.host, marker), run.starter], **run.facts)


def ssh_to_job(pool):
    """A command run through condor_ssh_to_job, and its sshd."""
    marker, run = new_marker(), start(pool)
    # The startd learns the starter's address only from its first update, some seconds into the job.
    until(lambda: pool.ap1.succeeds(f"condor_ssh_to_job {run.job.id} true", "alice"), "the job to admit SSH", 90)
    pool.ap1.detach(f"condor_ssh_to_job {run.job.id} exec /bin/sleep {marker}", "alice")
    pids = until(lambda: run.host.pids(f"/bin/sleep {marker}"), "condor_ssh_to_job")
    tree = _tree(run.host, run.starter)
    servers = [pid for pid in tree if tree[pid].startswith("sshd") and pids[0] in _tree(run.host, pid)]
    return _of_job("ssh_to_job", run, [*pids, *servers])


def startd_cron_daemon(pool):
    """A daemon that a startd cron script left running. Each reconfig starts it if it is missing."""
    pids = until(lambda: pool.ep1.pids(f"sleep {CRON_MARKER}"), "the cron script's daemon")
    return healthy_processes("startd_cron_daemon", pool.ep1, pids, user="condor")


def _inner_condor(host, master, marker):
    until(lambda: len(host.pids(f"(/bin/)?sleep {marker}")) == 2, "the inner HTCondor's job and its child")
    daemons = [pid for pid, name in _tree(host, master).items() if name.startswith("condor_")]
    return [*await_marked(host, marker, 2), master, *daemons]


def personal_condor(pool):
    """A user's own HTCondor on ep1, with a running job and that job's escaped child."""
    marker, host = new_marker(), pool.ep1
    folder = f"/home/carol/condor-{marker[-6:]}"
    host.write(f"{folder}.marker", marker, user="carol")
    master = host.detach(f"{PROGRAMS}/personal-condor {folder}", "carol")
    pids = _inner_condor(host, master, marker)
    return healthy_processes("personal_condor", host, pids, user="carol", execute=f"{folder}/execute")


def glidein(pool):
    """The same inside the sandbox of a job."""
    marker = new_marker()
    run = start(pool, f"echo {marker} >glidein.marker", f"exec {PROGRAMS}/personal-condor $PWD/glidein")
    return healthy_processes("glidein", run.host, [*_inner_condor(run.host, run.pid, marker), run.starter], **run.facts)


def local_universe_job(pool):
    """A running local universe job on ap1, and a detached child that keeps its variables."""
    marker = new_marker()
    run = start(pool, f"(unset ${{!_CONDOR_ANCESTOR_*}}; exec /bin/sleep {marker} &)", on=pool.ap1)
    return _of_job("local_universe_job", run, await_marked(run.host, marker))


def scheduler_universe_job(pool):
    """A job on ap1 that has no starter, and its detached child."""
    marker, host = new_marker(), pool.ap1
    job = submit(host, f"(setsid sleep {marker} &); exec sleep {marker}", more="universe = scheduler")
    pids = until(lambda: len(found := host.pids(f"sleep {marker}")) == 2 and found, "a scheduler universe job")
    return healthy_processes("scheduler_universe_job", host, pids, job.wait_until_started(), user=job.user)


def dagman(pool):
    """DAGMan on ap1, waiting for a node that never matches."""
    host, dag = pool.ap1, f"wait-{new_marker()[-6:]}"
    folder = f"/home/bob/{dag}"
    host.write(f"{folder}/node.sub", "executable = /bin/true\nrequirements = false\nqueue\n", user="bob")
    host.write(f"{folder}/{dag}", "JOB only node.sub\n", user="bob")
    script = f"condor_submit_dag -no_submit {dag} >&2; condor_submit -terse -append log=job.log {dag}.condor.sub"
    job = Job(host, "bob", int(host.run(f"cd {folder}; {script}", "bob").split(".")[0]), folder).wait_until_started()
    pids = until(lambda: host.pids(f"[^ ]*condor_(dagman|scheduniv_exec).* -Dag {dag} .*"), "DAGMan")
    return healthy_processes("dagman", host, pids[:1], job, user="bob")


MIX = [
    *(daemon_of_running_job, daemon_naming_dead_sandbox, users_own_work, users_work_with_job_environment),
    *(daemon_as_nobody, shell_in_deleted_sandbox, root_in_job_namespace, daemons_and_shadow, exit_hook, ssh_to_job),
    *(startd_cron_daemon, personal_condor, glidein, local_universe_job, scheduler_universe_job, dagman),
]


def full_mix(pool):
    return mix(pool, MIX)
