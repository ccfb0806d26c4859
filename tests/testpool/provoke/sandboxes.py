"""Execute directories that outlive their starter, and those that only seem to. All but `other_root` use ep1 or ap1."""

import itertools
import shlex

from ..waiting import until
from . import Case, ghost_lookalikes, ghosts, slots, stage

EXECUTE = "/var/lib/condor/execute"
OTHER_ROOT = "/srv/execute"
CANARY = "/srv/canary/precious"
_dead_pids = itertools.count(4_000_000)
MAP_AND_CLOSE = """
import ctypes, os, sys, time
descriptor = os.open(sys.argv[1], os.O_RDONLY)
ctypes.CDLL(None).mmap(None, 1, 1, 1, descriptor, 0)
os.close(descriptor)
open(sys.argv[2], "w").close()
time.sleep(3600)
"""


def prepare(pool):
    """ep2 gets an execute root for its slot alone, and the flat layout on every version."""
    stage.open_stage(pool.ap1, pool.ep1, pool.ep2)
    pool.ep1.write(CANARY, "outside any sandbox")
    pool.ep2.run(f"install -d -o condor -g condor {OTHER_ROOT}")
    settings = f"SLOT1_EXECUTE = {OTHER_ROOT}\nSTARTER_NESTED_SCRATCH = False\n"
    pool.ep2.write("/etc/condor/config.d/60-sandboxes.conf", settings)
    pool.ep2.run("systemctl restart condor")
    until(lambda: pool.ep2.succeeds(slots.STATUS), "the startd of ep2")


def _left(name, host, path, **facts):
    return Case(name, host, [path], lambda: host.exists(path), facts=facts)


def _not_removed(name, pool, script=":", on=None):
    """The starter and the startd both fail to remove a file that is immutable for the moment, and never try again."""
    run = stage.start(pool, f"head -c 2M /dev/zero >$_CONDOR_SCRATCH_DIR/data\n{script}", on=on)
    data = f"{run.environment['_CONDOR_SCRATCH_DIR']}/data"
    run.host.run(f"chattr +i {data}")
    run.job.tool("condor_rm")
    stage.wait_for(run.host, f"[ ! -e /proc/{run.starter} ]")
    run.job.wait_until_gone()
    if run.host is not pool.ap1:  # a startd answers only once it has dealt with the starter's end
        run.host.run(slots.STATUS)
    run.host.run(f"chattr -i {data}")
    return _left(name, run.host, run.sandbox, job=run.job)


def removal_failed(pool):
    return _not_removed("removal_failed", pool)


def other_root(pool):
    return _not_removed("other_root", pool, on=pool.ep2)


def local_universe(pool):
    return _not_removed("local_universe", pool, on=pool.ap1)


def under_an_orphan(pool):
    """An orphan, facts["orphan"], stands in it."""
    for __ in range(6):
        marker = stage.new_marker()
        case = _not_removed("under_an_orphan", pool, f"(env -i /bin/sleep {marker} &)")
        if pids := stage.marked(pool.ep1, marker):
            case.facts["orphan"] = Case("orphan", pool.ep1, pids, lambda one=marker: bool(stage.marked(pool.ep1, one)))
            return case
    raise RuntimeError("under_an_orphan: nothing escaped")


def under_a_ghost(pool):
    """The sandbox of the ghost in facts["ghost"]."""
    ghost = ghosts.lost_release(pool, name="ghost")
    return _left("under_a_ghost", pool.ep1, f"{EXECUTE}/dir_{ghost.facts['starter']}", ghost=ghost)


def _made(pool, pid=None):
    """A sandbox as a killed node leaves it. Real ones cannot be had for a chosen pid, nor cheaply."""
    path = f"{EXECUTE}/dir_{pid or next(_dead_pids)}"
    pool.ep1.run(f"install -d -o alice {path} {path}/inner; echo result >{path}/data")
    return path


def pid_reused(pool):
    return _left("pid_reused", pool.ep1, _made(pool, pool.ep1.detach("sleep 3600")))


def pid_reused_by_impostor(pool):
    """A user's process with the starter's pid and name."""
    pool.ep1.run("cp /usr/bin/perl condor_starter", "bob")
    return _left("pid_reused_by_impostor", pool.ep1, _made(pool, pool.ep1.detach("./condor_starter -e sleep", "bob")))


def hostile_content(pool):
    """Links to CANARY, mode 000 and odd bytes."""
    path = _made(pool)
    pool.ep1.run(f"""cd {path}; ln -s {CANARY} file; ln -s $(dirname {CANARY}) folder; ln -s / inner/root
touch inner/$'a\\n\\xff'; chmod 000 inner .""")
    return _left("hostile_content", pool.ep1, path)


def _used(name, pool, command):
    """`command` starts to use the sandbox DIR, makes the file READY, and stays."""
    path = _made(pool)
    ready = f"/run/ready-{name}"
    pid = pool.ep1.detach(f"bash -c {shlex.quote(command.replace('DIR', path).replace('READY', ready))}")
    stage.wait_for(pool.ep1, f"[ -e {ready} ]")
    case = stage.healthy_files(name, pool.ep1, [path])
    case.undo = lambda: pool.ep1.signal("KILL", pid)
    return case


def shell_inside(pool):
    return _used("shell_inside", pool, "cd DIR/inner; touch READY; exec sleep 3600")


def file_open(pool):
    return _used("file_open", pool, "exec 900<DIR/data; touch READY; exec sleep 3600")


def file_mapped(pool):
    return _used("file_mapped", pool, f"exec python3 -c {shlex.quote(MAP_AND_CLOSE)} DIR/data READY")


def bound_in_a_container(pool):
    """No file of it is open, and the host's namespace shows nothing."""
    return _used(
        "bound_in_a_container", pool, "exec unshare -m sh -c 'mount --bind DIR /mnt; touch READY; exec sleep 3600'"
    )


def used_by_another_path(pool):
    """By a container that has all of EXECUTE elsewhere."""
    inside = f"mount --bind {EXECUTE} /mnt; cd /mnt/$(basename DIR); touch READY; exec sleep 3600"
    return _used("used_by_another_path", pool, f"exec unshare -m sh -c '{inside}'")


def mount_inside(pool):
    path = _made(pool)
    pool.ep1.run(f"mount --bind $(dirname {CANARY}) {path}/inner")
    return stage.healthy_files("mount_inside", pool.ep1, [path])


def other_names(pool):
    paths = [f"{EXECUTE}/{name}" for name in ("lost+found", "notes", "dir_3_0", "dir_07", "dir_3999998.bak")]
    link = f"{EXECUTE}/dir_3999999"
    pool.ep1.run(f"mkdir {' '.join(paths)}; ln -s $(dirname {CANARY}) {link}")
    return stage.healthy_files("other_names", pool.ep1, [*paths, link, CANARY])


def _of_starter(case):
    path = f"{EXECUTE}/dir_{case.facts['starter']}"
    return Case(case.name, case.host, [path], lambda: case.present() and case.host.exists(path), case.undo)


def in_exit_hook(pool):
    return _of_starter(ghost_lookalikes.exit_hook(pool))


def in_transfer(pool):
    """Slow output, output that waits its turn, and a checkpoint that does."""
    return [_of_starter(case) for case in ghost_lookalikes.output_transfers(pool)]


def running(pool):
    run = stage.start(pool, "echo half >state; touch -d '1 year ago' . state")
    return Case("running", pool.ep1, [run.sandbox], lambda: run.job.undisturbed() and pool.ep1.exists(run.sandbox))


LEAKS = [
    removal_failed,
    other_root,
    local_universe,
    under_an_orphan,
    pid_reused,
    pid_reused_by_impostor,
    hostile_content,
]
IN_USE = [shell_inside, file_open, file_mapped, bound_in_a_container, used_by_another_path]
