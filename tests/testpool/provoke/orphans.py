"""Processes that outlive their job. Those of MIX share ep1 and ap1; those that call `set_up` need ep2 to themselves."""

import shlex

from ..waiting import until
from . import Case
from .slots import warm_up
from .stage import (
    await_marked,
    end,
    hidden,
    marked,
    mix,
    new_marker,
    open_stage,
    remove,
    shadows,
    start,
    states,
    wait_for,
)

SLEEP = "/bin/sleep MARKER"
UNSET_ANCESTORS = "(unset ${!_CONDOR_ANCESTOR_*}; exec /bin/sleep MARKER &)"
# Each member holds a socket named after the marker, since a walk of /proc can miss them all.
CHAIN = """
use Socket;
socket(S, AF_UNIX, SOCK_DGRAM, 0); bind(S, pack_sockaddr_un("\\0$ARGV[0]"));
while (time < $^T + 900) { select(undef, undef, undef, 0.02); exit if fork }
"""
# A tracee that is killed stops once more on its way out, and stays there while its tracer never waits.
HOLD_AT_EXIT = """
import ctypes, sys, time
SEIZE, TRACE_EXIT = 0x4206, 0x40
ctypes.CDLL(None).ptrace(SEIZE, int(sys.argv[1]), None, ctypes.c_void_p(TRACE_EXIT))
time.sleep(7200)
"""
TERMINAL = "import pty, time; pty.fork(); time.sleep(3600)"
DROP_IN = "/etc/systemd/system/condor.service.d/orphans.conf"
NO_MOUNTS = "MOUNT_UNDER_SCRATCH ="
GIDS = "USE_GID_PROCESS_TRACKING = True\nMIN_TRACKING_GID = 7500\nMAX_TRACKING_GID = 7599"
ACCOUNTS = """
NUM_SLOTS_TYPE_1 = 2
SLOT_TYPE_1 = cpus=1, memory=1024
SLOT_TYPE_1_PARTITIONABLE = False
SLOT1_USER = slot1
SLOT2_USER = slot2
STARTER_ALLOW_RUNAS_OWNER = False
DEDICATED_EXECUTE_ACCOUNT_REGEXP = slot[12]
"""


def prepare(pool):
    warm_up(pool)
    open_stage(pool.ap1, pool.ep1, pool.ep2)


def _case(name, run, marker, pids):
    def undo():
        until(lambda: not end(run.host, states(run.host, marked(run.host, marker))), f"the end of {name}")

    return Case(name, run.host, pids, lambda: bool(marked(run.host, marker)), undo, {**run.facts, "marker": marker})


def _leak(name, pool, script, *, removed=False, count=1, **where):
    """Runs the script as a job until `count` processes outlive one: a snapshot in mid-fork catches them."""
    for __ in range(6):
        marker = new_marker()
        run = start(pool, script.replace("MARKER", marker), "exec sleep 3600" if removed else "exit 0", **where)
        if removed:
            run.job.tool("condor_rm")
        run.wait_until_over()
        if pids := marked(run.host, marker):
            return _case(name, run, marker, await_marked(run.host, marker, count) if count else pids)
    raise RuntimeError(f"{name}: nothing escaped from job {run.job.id} or those before it")


def _shell(script):
    return f"(env -i /bin/bash -c {shlex.quote(script)} &)"


def after_exit(pool, on=None):
    """A child started with `env -i` by a job that ended normally."""
    return _leak("after_exit", pool, f"(env -i {SLEEP} &)", on=on)


def after_exit_setsid(pool):
    """The same in a session of its own."""
    return _leak("after_exit_setsid", pool, f"(env -i /usr/bin/setsid {SLEEP} &)")


def after_rm(pool):
    """A child started with `env -i` by a job that was removed."""
    return _leak("after_rm", pool, f"(env -i {SLEEP} &)", removed=True)


def after_rm_setsid(pool):
    """The same in a session of its own."""
    return _leak("after_rm_setsid", pool, f"(env -i /usr/bin/setsid {SLEEP} &)", removed=True)


def ancestors_unset(pool):
    """An orphan with all of the job's variables but those that the procd follows."""
    return _leak("ancestors_unset", pool, UNSET_ANCESTORS)


def fully_hidden(pool):
    """An orphan with no environment, directory or open file of the job's."""
    return _leak("fully_hidden", pool, hidden(SLEEP))


def as_nobody(pool, more=""):
    """An orphan of a job that ran as nobody."""
    return _leak("as_nobody", pool, f"(env -i {SLEEP} &)", more=f"run_as_owner = false\n{more}")


def family(pool):
    """Five orphans in three generations."""
    return _leak("family", pool, _shell(f"{SLEEP} & ({SLEEP} & {SLEEP} & wait) & wait"), count=5)


def ignores_term(pool):
    """An orphan that only SIGKILL ends."""
    return _leak("ignores_term", pool, _shell(f"trap '' TERM HUP INT QUIT; exec {SLEEP}"))


def respawning(pool):
    """An orphan that replaces each of its three children as soon as it dies."""
    script = f"{SLEEP} & {SLEEP} & while [ $SECONDS -lt 3600 ]; do {SLEEP} & wait -n; done"
    return _leak("respawning", pool, _shell(script), count=4)


def fork_chain(pool):
    """An orphan that takes a new pid every 20 ms for 15 minutes. Its subjects are empty: know it by its sandbox."""
    for __ in range(6):
        marker = new_marker()
        run = start(pool, f"(env -i /usr/bin/perl -e {shlex.quote(CHAIN)} {marker} &)", "exit 0").wait_until_over()

        def present(marker=marker):
            return f"@{marker}" in pool.ep1.run("cat /proc/net/unix")

        def undo(group=run.pid):  # the members never leave the process group of the job's first process
            if present():
                pool.ep1.attempt(f"kill -KILL -- -{group}")

        if present():
            return Case("fork_chain", pool.ep1, [], present, undo, {**run.facts, "marker": marker})
    raise RuntimeError("fork_chain: nothing escaped")


def hostile_command_line(pool):
    """An orphan whose command line has Jinja, quotes, markup, a newline, a terminal escape and invalid UTF-8."""
    title = r"""$'{{ 7*7 }} {% raw %} "a" \'b\' <script>|`c`\nnext \e[31mred \xff\xfe'"""
    return _leak("hostile_command_line", pool, _shell(f"exec -a {title} /usr/bin/perl -e 'sleep 3600' MARKER"))


def lying_environment(pool):
    """An orphan whose environment names the sandbox of facts["live_job"], which runs."""
    live = start(pool)
    case = _leak("lying_environment", pool, hidden(f"/usr/bin/env {live.variables()} {SLEEP}"))
    case.facts.update(live_job=live.job, live_sandbox=live.sandbox)
    end_orphan = case.undo
    case.undo = lambda: (end_orphan(), remove(live.job))
    return case


def named_condor_starter(pool):
    """An orphan whose name, program and command line all say condor_starter."""
    disguise = _shell("exec -a condor_starter ./condor_starter -e 'sleep 3600' MARKER")
    return _leak("named_condor_starter", pool, f"cp /usr/bin/perl condor_starter\n{disguise}")


def local_universe(pool):
    """An orphan on ap1 that keeps the variables of its local universe job."""
    return _leak("local_universe", pool, UNSET_ANCESTORS, on=pool.ap1)


def local_universe_hidden(pool):
    """An orphan on ap1 with no environment. Nothing proves it a leak, so it is not in MIX."""
    return _leak("local_universe_hidden", pool, f"(env -i {SLEEP} &)", on=pool.ap1)


def unkillable(pool):
    """An orphan on ep1 that SIGKILL does not end, as with a dead mount, until `undo`."""
    case = _leak("unkillable", pool, f"(env -i {SLEEP} &)")
    host, pid = case.host, case.subjects[0]
    tracer = host.detach(f"python3 -c {shlex.quote(HOLD_AT_EXIT)} {pid}")
    wait_for(host, f"grep -q '^TracerPid:.{tracer}$' /proc/{pid}/status")
    end_orphan = case.undo
    case.undo = lambda: (host.attempt(f"kill {tracer}"), end_orphan())
    return case


def with_terminal(pool):
    """An orphan whose child has a terminal, like a multiplexer that was started through condor_ssh_to_job."""
    return _leak("with_terminal", pool, f"(env -i /usr/bin/python3 -c '{TERMINAL}' MARKER &)", count=2)


def in_pid_namespace(pool):
    """An orphan that is the first process of a pid namespace of its own."""
    return _leak("in_pid_namespace", pool, f"env -i /usr/bin/unshare -Up /bin/sh -c '{SLEEP} &'")


def _wait_for_startd(host):
    until(
        lambda: host.succeeds("condor_status -direct $(head -n 1 $(condor_config_val STARTD_ADDRESS_FILE))"), "startd"
    )


def set_up(host, settings=""):
    """Restarts HTCondor. With its own KillMode, systemd would clear what a dead master leaves."""
    host.write("/etc/condor/config.d/60-orphans.conf", f"{settings}\n")
    host.write(DROP_IN, "[Service]\nKillMode=process\nRestart=no\n")
    host.run("systemctl daemon-reload; systemctl restart condor")
    _wait_for_startd(host)


def _restoring(case):
    host, end_orphans = case.host, case.undo

    def undo():
        end_orphans()
        host.run(f"rm -f {DROP_IN} /etc/condor/config.d/60-orphans.conf")
        host.run("systemctl daemon-reload; systemctl restart condor")
        _wait_for_startd(host)

    case.undo = undo
    return case


def _crash(host, *runs):
    """Stops every daemon and then kills it, so that none can tidy up after another."""
    master = host.daemon("master")
    daemons = [master, *host.run(f"pgrep -P {master}").split(), *(run.starter for run in runs)]
    host.signal("STOP", *daemons)
    host.signal("KILL", *daemons)
    wait_for(host, "! systemctl -q is-active condor")
    for run in runs:
        run.job.tool("condor_rm")
        # A shadow that is trying to reconnect keeps its job in the queue until the lease ends.
        for shadow in shadows(run.job):
            run.job.access_point.attempt(f"kill -KILL {shadow}")
    for run in runs:
        run.job.wait_until_gone()


def _revive(host):
    host.run("systemctl start condor")
    _wait_for_startd(host)


def _known_only_by(name, pool, settings, slots=("", "")):
    """A hidden process that tracking would have ended, had the daemons not died. Its job's first process is gone.

    A job that gets the same slot, gid or account adopts or kills it. So it has the second of each, and
    one more job may run beside it, with the submit commands in facts["beside"].
    """
    host, marker = pool.ep2, new_marker()
    set_up(host, f"{NO_MOUNTS}\n{settings}")
    first = start(pool, on=host, more=slots[0])
    run = start(pool, hidden(f"/bin/sleep {marker}"), on=host, more=slots[1])
    _crash(host, first, run)
    host.signal("KILL", first.pid, run.pid)
    _revive(host)
    case = _restoring(_case(name, run, marker, await_marked(host, marker)))
    case.facts["beside"] = slots[0]
    return case


def without_mounts(pool):
    """An orphan that keeps its environment and directory, on a node with no MOUNT_UNDER_SCRATCH."""
    set_up(pool.ep2, NO_MOUNTS)
    return _restoring(_leak("without_mounts", pool, UNSET_ANCESTORS, on=pool.ep2))


def known_by_gid(pool):
    """An orphan that only its tracking gid gives away."""
    return _known_only_by("known_by_gid", pool, GIDS)


def known_by_account(pool):
    """An orphan that only its dedicated account, slot2, gives away."""
    slots = [f'requirements = Name == "slot{number}@{pool.ep2.fqdn}"' for number in (1, 2)]
    return _known_only_by("known_by_account", pool, ACCOUNTS, slots=slots)


def known_by_cgroup_v2(pool):
    """An orphan that only the v2 cgroup made by its starter gives away."""
    return _known_only_by("known_by_cgroup_v2", pool, "BASE_CGROUP = htcondor")


def daemons_killed(pool, restart=True):
    """A whole job, environment intact, whose daemons were all killed. Without `restart` its sandbox stays too."""
    host, marker = pool.ep2, new_marker()
    set_up(host)
    run = start(pool, f"sleep {marker} &", f"exec sleep {marker}", on=host)
    _crash(host, run)
    if restart:
        _revive(host)
    return _restoring(_case("daemons_killed", run, marker, await_marked(host, marker, 2)))


def stranded_starter(pool):
    """A starter and its job that lost their startd when the procd was killed. The job stays queued as removed."""
    host, marker = pool.ep2, new_marker()
    set_up(host)
    run = start(pool, then=f"exec sleep {marker}", on=host)
    startd = host.daemon("startd")
    host.signal("KILL", host.daemon("procd"))
    wait_for(host, f"[ ! -e /proc/{startd} -a ! -e {run.sandbox} ]")
    _wait_for_startd(host)
    run.job.tool("condor_rm")
    pids = [run.starter, *await_marked(host, marker)]
    first = states(host, pids)

    def present():
        return bool(first.keys() & states(host, pids).keys())

    return _restoring(Case("stranded_starter", host, pids, present, lambda: end(host, first), run.facts))


MIX = [
    *(after_exit, after_exit_setsid, after_rm, after_rm_setsid, ancestors_unset, fully_hidden, as_nobody, family),
    *(ignores_term, respawning, fork_chain, hostile_command_line, lying_environment, named_condor_starter),
    local_universe,
]


def full_mix(pool):
    """Every leak that one clean-up should clear from ep1 and ap1."""
    return mix(pool, MIX)
