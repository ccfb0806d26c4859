"""Spools on small file systems of their own, and schedds that crash when those are full."""

from . import spool
from .spool_lookalikes import SPOOL, sandbox, sandboxes, spooled
from .stage import wait_for

# As after many crashes. A master that waits this long cannot be what brings a schedd back in a test.
LONG_BACKOFF = "MASTER_BACKOFF_CONSTANT = 3600\nMASTER_BACKOFF_CEILING = 3600\nPREEN ="
LEFTOVER_MIB = 2


def small_disk(host, folder, options, owner="root"):
    host.run(f"mkdir -p {folder}; mount -t tmpfs -o mode=755,{options} small {folder}; chown {owner}: {folder}")


def small_spools(host, second=False):
    """Starts HTCondor afresh with a SPOOL of 64 MiB, and if wanted with a second schedd that has another."""
    host.run("systemctl stop condor")
    host.write("/etc/condor/config.d/60-full.conf", f"{LONG_BACKOFF}\n{spool.SECOND_SCHEDD if second else ''}\n")
    for root in (SPOOL, spool.SECOND_SPOOL)[: 1 + second]:
        small_disk(host, root, "size=64m,nr_inodes=2000", "condor")
    host.run("systemctl start condor")
    wait_for(host, "condor_q >/dev/null 2>&1")
    if second:
        wait_for(host, f"condor_q -name two@{host.fqdn} >/dev/null 2>&1")


def leftovers(host, count, root=SPOOL, schedd=None):
    """The sandboxes of one removed cluster, each with 2 MiB in 50 files. The subjects are the oldest first."""
    job = spooled(host, count, schedd=schedd)
    paths = [path for path in sandboxes(job, root) if path.endswith("subproc0")]
    case = spool.outlive("leftovers", job, paths, root)
    fill_each = f"head -c {LEFTOVER_MIB}M /dev/zero >$path/data; touch $path/{{1..48}}; sleep 0.02"
    host.run(f"for path in {' '.join(paths)}; do {fill_each}; done")
    assert paths[0] == sandbox(job, root)
    return case


def fill(host, folder):
    host.run(f"cat /dev/zero 2>&1 >>{folder}/filler | grep 'No space left'")


def use_up_inodes(host, folder):
    host.run(f"mkdir -p {folder}/fillers; cd {folder}/fillers; while touch $RANDOM$RANDOM; do :; done 2>/dev/null")


def state_of(host):
    """The main schedd's, according to the master."""
    return host.run("condor_who -quick | sed -n 's/^SCHEDD = \"\\(.*\\)\"/\\1/p'")


def is_backing_off(host):
    """The master has two words for it."""
    return state_of(host) in ("WaitForStartup", "Dead")


def crash(job, root=SPOOL, name="SCHEDD"):
    """Fills the disk, and edits a job until its schedd dies of that."""
    host, where = job.access_point, f"-name {job.schedd}" if hasattr(job, "schedd") else ""
    edit = f"condor_qedit {where} {job.id} Padding '\"{'x' * 9000}\"'"
    is_down = f"condor_who -quick | grep -qx '{name}_PID = 0'"
    wait_for(host, f"{{ cat /dev/zero >>{root}/filler; {edit}; }} >/dev/null 2>&1; {is_down}")
    fill(host, root)
