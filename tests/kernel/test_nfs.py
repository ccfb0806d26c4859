"""A spool on NFS, which the node exports to itself, and a job that hangs when that server has gone."""

import pytest

from testpool import controller
from testpool.provoke import leftovers, spool, spool_lookalikes
from testpool.provoke.stage import NOTES, hidden
from testpool.verdicts import verdicts

MOUNT = "/mnt/nfs"
SPOOL = f"{MOUNT}/spool"
CUT = "nft 'table ip nfs { chain out { type filter hook output priority 0; tcp dport 2049 drop; }; }'"


@pytest.fixture(scope="module", autouse=True)
def mounted(node):
    node.run(f"""
install -d -m 1777 /srv/export {MOUNT} {NOTES}
exportfs -o rw,async,no_root_squash,no_subtree_check,fsid=7 10.0.2.15:/srv/export
mount -t nfs -o hard,vers=4.2 10.0.2.15:/srv/export {MOUNT}""")
    yield
    node.run(f"umount -l {MOUNT}; exportfs -u 10.0.2.15:/srv/export; rm -r /srv/export")


def move_spool(node, setting):
    node.configure("spool", setting)
    schedd = node.host.daemon("schedd")
    node.host.signal("QUIT", schedd)  # its master starts it again
    node.wait_for(f"[ ! -e /proc/{schedd} ] && condor_q -totals")


def test_spool_on_nfs_is_cleaned_and_restored(node):
    node.run(f"install -d -o condor -g condor {SPOOL}")
    move_spool(node, f"SPOOL = {SPOOL}\nPREEN =")
    try:
        gone, idle = (spool_lookalikes.spooled(node.ap1) for __ in range(2))
        healthy = spool_lookalikes.live("idle", idle, SPOOL)
        leak = spool.outlive("on_nfs", gone, spool_lookalikes.sandboxes(gone, SPOOL), SPOOL)
        cleaned = controller.clean(node.host, "condor_spool_gc", timeout="10m")
        assert verdicts(leak, cleaned) == {("leak", "sandbox", "cleared")}
        assert (leak.present(), healthy.present()) == (False, True)
        ids = [one["id"] for one in controller.about(leak, cleaned["findings"])]
        controller.module(node.host, "condor_quarantine", state="restored", ids=ids, timeout="10m")
        assert leak.present()
        controller.clean(node.host, "condor_spool_gc", timeout="10m", quarantine="0")
        assert (leak.present(), healthy.present()) == (False, True)
    finally:
        move_spool(node, "")


def test_orphan_that_hangs_on_a_dead_mount_is_killed_and_its_cgroup_and_volume_go(node):
    node.run(f"mkfifo -m 666 {NOTES}/dead")
    job = leftovers.start(node, script=hidden(f"/bin/sh -c 'read line <{NOTES}/dead; exec cat {MOUNT}/file'"))
    node.run(CUT)
    try:
        node.run(f"echo >{NOTES}/dead")
        node.wait_for("pgrep -x -r D cat")
        job.kill_starter()
        found = leftovers.remediate(node, "orphan_proc,job_leftover").findings()
        assert [one["outcome"] for one in found if one["verdict"] == "leak"] == ["cleared"] * 3
        assert (job.left(), node.host.succeeds("pgrep -x cat")) == ({}, False)
    finally:
        node.run("nft delete table ip nfs")
