"""ep1 has HTCondor from a tarball, and ap1 and ap2 take turns to run one schedd from a shared spool."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from testpool.controller import audit, module, remediate
from testpool.pool import together
from testpool.provoke import Case, ghosts, shapes, slots, spool, spool_lookalikes
from testpool.provoke.configuration import configure, live
from testpool.provoke.shapes import HA_SPOOL, TARBALL
from testpool.provoke.stage import healthy_files, open_stage, start
from testpool.verdicts import verdicts
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("sid")

KINDS = {"condor_cleanup_kinds": "ghost_slot,orphan_proc,execute_dir,spool,removed_job"}
PERSONAL = f"""
mkdir -p own/bin own/sbin own/log; cd own
cp {TARBALL}/sbin/condor_master sbin; cp {TARBALL}/bin/condor_config_val bin
printf '%s\\n' RELEASE_DIR=$PWD LOCAL_DIR=$PWD 'LOCK=$(LOG)' DAEMON_LIST=MASTER USE_SHARED_PORT=False USE_PROCD=False \\
  NETWORK_INTERFACE=127.0.0.1 COLLECTOR_HOST= >config
CONDOR_CONFIG=$PWD/config setsid $PWD/sbin/condor_master -f </dev/null >/dev/null 2>&1 &
echo $!
"""


def leftover(ap):
    job = spool_lookalikes.spooled(ap)
    return spool.outlive("leftover", job, spool_lookalikes.sandboxes(job, HA_SPOOL), HA_SPOOL)


def healthy_job(pool):
    placed = slots.start(pool.ap1, pool.ep1)
    return Case("healthy_job", pool.ep1, [placed.slot], placed.unharmed, facts=placed.facts())


def local_job(pool):
    """Its sandbox is in the shared spool, and its starter on one of the two hosts."""
    run = start(pool, on=pool.ap1)
    return healthy_files("local_job", pool.ap1, [run.sandbox], run.job)


@pytest.fixture(scope="module")
def cases(pool):
    together(partial(shapes.tarball, pool, pool.ep1), partial(shapes.highly_available_schedd, pool.ap1, pool.ap2))
    open_stage(pool.ap1, pool.ap2)
    slots.warm_up(pool, [pool.ap1])
    personal = int(pool.ep1.run(PERSONAL, "alice"))
    until(lambda: pool.ep1.exists("/home/alice/own/log/.master_address"), "alice's own master")
    job, local, waiting, left = together(
        partial(healthy_job, pool),
        partial(local_job, pool),
        lambda: spool_lookalikes.live("waiting", spool_lookalikes.spooled(pool.ap1), HA_SPOOL),
        partial(leftover, pool.ap1),
    )
    ghost = ghosts.lost_release(pool, ap=pool.ap1)
    return SimpleNamespace(personal=personal, job=job, local=local, waiting=waiting, left=left, ghost=ghost)


@pytest.fixture(scope="module")
def cleared(pool, cases):
    return remediate(pool, **KINDS)


def test_tarball_is_found_beside_a_users_own_htcondor(pool, cases, cleared):
    assert verdicts(cases.ghost, cleared.report) == {("leak", "job_gone", "cleared")}
    assert not cases.ghost.present()
    assert cases.job.present() and pool.ep1.state(cases.personal) == "S"


def test_only_the_host_that_runs_the_schedd_clears_its_spool(cases, cleared):
    assert verdicts(cases.left, cleared.report) == {("leak", "sandbox", "cleared")}
    assert not cases.left.present()
    assert cases.waiting.present() and cases.local.present()
    assert cleared.findings(host="ap2") == cleared.findings(verdict="unknown") == []


def test_a_standby_alone_does_not_show_the_schedds_things_as_clean(pool, cases, cleared):
    report = audit(pool, "--limit", "ap2", **KINDS).report
    (told,) = report["findings"]
    assert (told["verdict"], told["reason"], told["details"]) == ("unknown", "standby", {"runs_on": pool.ap1.fqdn})
    totals = report["hosts"]["ap2"]["kinds"]
    assert {kind for kind in totals if totals[kind]["unknown"]} == {"execute_dir", "spool", "removed_job"}
    assert cleared.report["summary"]["unknown"] == 0


def test_configure_writes_to_the_tarballs_folder(pool, cases):
    configure(pool, "--limit", "ep1", debug_flags="startd=D_COMMAND")
    assert pool.ep1.exists(f"{TARBALL}/etc/config.d/99-poolkeeper.conf")
    assert "D_COMMAND" in live(pool.ep1, "STARTD_DEBUG") and cases.job.present()


@pytest.fixture(scope="module")
def failed_over(pool, cases, cleared):
    shapes.fail_over(pool.ap1, pool.ap2)
    until(lambda: "RemoteHost" in replace(cases.job.facts["job"], access_point=pool.ap2).ad(), "the job's claim")
    return leftover(pool.ap2)


def test_after_a_failover_the_other_host_clears_it(pool, cases, failed_over):
    played = remediate(pool, **KINDS)
    assert verdicts(failed_over, played.report) == {("leak", "sandbox", "cleared")}
    assert not failed_over.present() and all(map(pool.ap2.exists, cases.waiting.subjects))
    assert cases.job.facts["placement"].intact()
    assert played.findings(kind="spool", host="ap1") == []
    assert {one["reason"] for one in played.findings(verdict="unknown")} <= {"shared_spool"}  # of the local job


def test_a_sandbox_in_the_shared_spool_without_a_starter_here_is_unknown_and_stays(pool, failed_over):
    sandbox = f"{HA_SPOOL}/local_univ_execute/dir_4000000"
    pool.ap2.run(f"install -d -o alice {sandbox}")
    vouched = {"condor_cleanup_kinds": "execute_dir", "condor_cleanup_execute_dir_roots_are_private": "true"}
    (told,) = remediate(pool, "--limit", "ap1,ap2", **vouched).findings()
    assert (told["host"], told["verdict"], told["reason"]) == ("ap2", "unknown", "shared_spool")
    assert "dir_4000000" in told["evidence"] and pool.ap2.exists(sandbox)


def test_tarball_that_a_user_may_change_is_not_run(pool, cases):
    pool.ep1.run(f"chown alice {TARBALL}/bin")
    facts = module(pool.ep1, "condor_facts")["ansible_facts"]["condor"]
    pool.ep1.run(f"chown root {TARBALL}/bin")
    assert f"may write to {TARBALL}/bin; to use it, set bin_dir" in facts["errors"]["configuration"]


def test_users_own_htcondor_is_not_taken_for_the_hosts(pool, cases):
    pool.ep1.run("condor_off -fast -master; systemctl stop condor")
    assert pool.ep1.state(cases.personal) == "S"
    assert module(pool.ep1, "condor_facts")["ansible_facts"]["condor"] == {"installed": False, "errors": {}}
