"""The playbooks as administrators meet them: other logins, missing pieces, slips, and an installed collection."""

import json
import shutil

import pytest

from testpool import controller
from testpool.controller import audit, play, remediate
from testpool.podman import CHECKOUT
from testpool.provoke import ghosts, orphan_lookalikes, orphans, slots
from testpool.story import LEAK_KINDS

pytestmark = pytest.mark.usual_suite("trixie")
KINDS = {"condor_cleanup_kinds": LEAK_KINDS}


@pytest.fixture(scope="module")
def orphan(pool):
    orphans.prepare(pool)
    return orphans.after_exit(pool, on=pool.ep2)


def inventory_with(tmp_path, **hosts):
    """The arguments for an inventory that adds hosts, or variables of hosts."""
    path = tmp_path / "more.json"
    path.write_text(json.dumps({"all": {"hosts": hosts}}))
    return "-i", path


def test_clean_pool_ends_unchanged_with_one_remote_task_for_each_host(pool):
    job = slots.start(pool.ap1, pool.ep1)
    run = play(pool, "remediate", "-vvv", **KINDS)
    assert "5 hosts checked\nNo leak found in what was looked for.\ncondor_cleanup_kinds leaves out" in run.output
    assert run.changed_hosts == set()
    assert run.report["summary"]["kinds"]["ghost_slot"]["healthy"] == 1
    modules = [line.rpartition("/")[2] for line in run.output.splitlines() if line.startswith("Using module file")]
    assert modules == ["condor_internal_host.py"] * 6  # five surveys, and one query of the pool
    assert job.unharmed()


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("condor_cleanup_min_age", "soon", "condor_cleanup_min_age accepts a duration"),
        ("condor_cleanup_exclude_owner", "alice", "Did you mean condor_cleanup_exclude_owners?"),
        ("condor_cleanup_dry_run", "true", "To change nothing, add --check"),
        ("condor_cleanup_plan", "", "condor_cleanup_plan is empty"),
        ("condor_report_dir", "/proc/report", "condor_report_dir accepts a folder that the controller can write to"),
    ],
)
def test_bad_variable_stops_the_run_and_is_named_once(pool, orphan, variable, value, message):
    run = remediate(pool, "--limit=ep2", status=2, **{variable: value})
    assert message in run.output
    assert orphan.present()


def test_fail_on_fails_the_audit_after_its_report(pool, orphan):
    run = audit(pool, "--limit=ep2", status=2, condor_cleanup_fail_on="leak", **KINDS)
    assert "condor_cleanup_fail_on has leak, of which there are 1" in run.output
    assert list(run.report["hosts"]) == ["ep2"]
    assert "--limit ep2 " in run.output.partition("Next:")[2]


def test_without_root_nothing_is_cleared_and_nothing_passes_for_clean(pool, orphan):
    run = remediate(pool, "--limit=ep2", status=2, ansible_user="deploy", condor_cleanup_kinds="orphan_proc")
    assert [(one["verdict"], one["reason"]) for one in run.report["findings"]] == [("unknown", "needs_root")]
    assert "Nothing could be checked." in run.output
    alone = controller.clean(pool.ep2, "condor_orphan_procs", "-e", "ansible_user=deploy")
    assert "use become" in str(alone["warnings"])
    assert orphan.present()


def test_without_psutil_processes_are_unknown_until_prepare_has_run(pool, orphan):
    pool.ep2.run("dpkg --remove --force-depends python3-psutil")
    before = audit(pool, "--limit=ep2", **KINDS)
    (unknown,) = before.findings(kind="orphan_proc")
    assert (unknown["reason"], "poolkeeper.htcondor.prepare" in unknown["evidence"]) == ("no_psutil", True)
    assert before.report["summary"]["kinds"]["ghost_slot"]["unknown"] == 0
    assert play(pool, "prepare", "--limit=ep1,ep2").changed_hosts == {"ep2"}


def test_become_and_a_python_without_psutil_still_clear(pool, orphan):
    own_work = orphan_lookalikes.users_own_work(pool)
    for host in pool.ep1, pool.ep2:
        host.run("python3 -m venv --without-pip /opt/bare; ! /opt/bare/bin/python -c 'import psutil'")
    login = {"ansible_user": "deploy", "ansible_python_interpreter": "/opt/bare/bin/python"}
    run = remediate(pool, "--become", condor_hosts="ep*", **login, **KINDS)
    assert run.changed_hosts == {"ep2"}
    assert (orphan.present(), own_work.present()) == (False, True)


def test_hosts_that_are_down_broken_or_without_htcondor_are_listed_and_stop_nothing(pool, tmp_path):
    ghost = ghosts.lost_release(pool)
    more = inventory_with(
        tmp_path,
        cm={"ansible_host": "127.0.0.1", "ansible_port": 1},
        ap1={"ansible_python_interpreter": "/missing/python"},
        ep2={"condor_config_file": "/missing/condor_config"},
        plain={"ansible_connection": "local", "ansible_python_interpreter": shutil.which("python")},
    )
    run = remediate(pool, *more, **KINDS)
    statuses = {name: host["status"] for name, host in run.report["hosts"].items()}
    assert statuses == {
        "cm": "unreachable",
        "ap1": "failed",
        "ep2": "failed",
        "plain": "no_htcondor",
        "ap2": "checked",
        "ep1": "checked",
    }
    assert "/missing/condor_config" in run.report["hosts"]["ep2"]["detail"]
    assert not ghost.present()


def test_next_host_asks_when_the_first_cannot(pool):
    ghost = ghosts.lost_release(pool)
    pool.cm.run("mv /usr/bin/condor_status /usr/bin/condor_status.away")
    try:
        run = remediate(pool, condor_cleanup_kinds="ghost_slot,dead_node")
    finally:
        pool.cm.run("mv /usr/bin/condor_status.away /usr/bin/condor_status")
    assert [(one["kind"], one["outcome"]) for one in run.report["findings"]] == [("ghost_slot", "cleared")]
    assert [name for name, host in run.report["hosts"].items() if "dead_node" in host["kinds"]] == ["ap1"]
    assert not ghost.present()


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_installed_collection_runs_outside_the_checkout(pool, tmp_path, source):
    elsewhere = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections"), "PYTHONPATH": ""}

    def run(*command):
        done = controller.run(pool, *command, environment=elsewhere, cwd=tmp_path)
        assert done.returncode == 0, done.stdout
        return done.stdout

    if source == "tarball":
        run("ansible-galaxy", "collection", "build", CHECKOUT)
    origin = next(tmp_path.glob("*.tar.gz")) if source == "tarball" else f"git+file://{CHECKOUT}"
    run("ansible-galaxy", "collection", "install", origin)
    assert "1 host checked" in run("ansible-playbook", "-i", pool.inventory, "--limit=ep1", "poolkeeper.htcondor.audit")
    assert (tmp_path / "condor-report/report.html").exists()
    tests = tmp_path / "collections/ansible_collections/poolkeeper/htcondor/tests"
    assert [path.name for path in tests.iterdir()] == ["config.yml"]  # for ansible-test
