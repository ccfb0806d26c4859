"""The examples for AWX and systemd at work. Nothing here depends on HTCondor's version."""

import io
import json
import subprocess
import tarfile
from importlib import metadata
from types import SimpleNamespace

import pytest

from testpool.advised import blocks_of
from testpool.awx_jobs import launch
from testpool.podman import CHECKOUT
from testpool.pool import together
from testpool.provoke import ghost_lookalikes, ghosts, orphans, spool
from testpool.provoke.floods import spool_flood
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]
FLOOD = 2000
# As surveys send them.
ANSWERS = {
    "condor_cleanup_kinds": "ghost_slot, orphan_proc,spool",
    "condor_cleanup_min_age": "0",
    "condor_cleanup_confirm_delay": "1",
    "condor_cleanup_ignore_budgets": "false",
    "condor_cleanup_exclude_owners": "",
    "condor_hosts": "",
}
APPLY = {**ANSWERS, "condor_cleanup_plan_from_artifacts": "true"}
LARGEST_RESULT, LARGEST_OUTPUT = 700_000, 2**20  # ansible-runner's limit, and that of AWX's display


def delivery(pool):
    """By address, since only one slice has cm in its inventory."""
    folders = {"condor_report_slices_dir": "/srv/slices", "condor_report_web_dir": "/srv/www"}
    return {"condor_report_host": pool.cm.address, **folders}


@pytest.fixture(scope="module")
def audited(pool):
    """Two slices: ap1, cm and ep2; then ap2 and ep1. The ghost on ep1 is ap1's, which its slice lacks."""
    for pieces in ghosts, orphans, spool:
        pieces.prepare(pool)
    ghost = ghosts.lost_release(pool, ap=pool.ap1)
    *leaks, healthy = together(
        lambda: spool_flood(pool, FLOOD),
        lambda: orphans.after_exit(pool, on=pool.ep2),
        lambda: ghost_lookalikes.suspended(pool),
    )
    slices = [
        launch(pool, "audit.yml", {**ANSWERS, **delivery(pool)}, check=True, part=(offset, 2)) for offset in range(2)
    ]
    assert [job.status for job in slices] == ["successful"] * 2, slices[0].output + slices[1].output
    artifacts = {name: value for job in slices for name, value in job.artifacts.items()}
    return SimpleNamespace(slices=slices, artifacts=artifacts, leaks=[ghost, *leaks], healthy=healthy)


def test_check_jobs_publish_artifacts_that_do_not_collide(audited):
    assert len(audited.artifacts) == 4
    first, second = (job.summary for job in audited.slices)
    assert (second["mode"], second["summary"]["kinds"]["ghost_slot"]["leak"]) == ("audit", 1)
    assert second["summary"]["unknown"] == 0
    assert first["summary"]["kinds"]["spool"]["held_back"] >= FLOOD  # "false" did not lift the budgets
    assert (first["plan"]["listed"], first["plan"]["omitted"]) == (first["summary"]["leak"], 0)
    assert all(case.present() for case in audited.leaks)


def test_next_job_merges_the_slices_into_one_page(pool, audited):
    job = launch(pool, "report.yml", {**ANSWERS, **delivery(pool), **audited.artifacts})
    assert job.status == "successful", job.output
    report = json.loads(pool.cm.run("cat /srv/www/report.json"))
    assert report["summary"]["leak"] == sum(one.summary["summary"]["leak"] for one in audited.slices)
    assert (report["summary"]["hosts"]["checked"], report["inventory"]["only_in_collector"]) == (5, [])
    assert pool.cm.exists("/srv/www/report.html")


def test_apply_without_an_audit_before_it_is_refused(pool, audited):
    job = launch(pool, "remediate.yml", APPLY, part=(0, 5))
    assert job.status == "failed"
    assert "must come after an audit in the same workflow" in job.output
    assert all(case.present() for case in audited.leaks)


def test_apply_as_a_check_job_clears_nothing(pool, audited):
    job = launch(pool, "remediate.yml", {**APPLY, **audited.artifacts}, check=True, part=(1, 2))
    assert (job.summary["mode"], job.summary["summary"]["would_clear"], job.summary["plan"]) == ("check", 1, None)
    assert audited.leaks[0].present()


@pytest.fixture(scope="module")
def applied(pool, audited):
    """Sliced differently from the audit."""
    new = spool.left_sandboxes(pool, swap=False)
    slices = [launch(pool, "remediate.yml", {**APPLY, **audited.artifacts}, part=(offset, 3)) for offset in range(2)]
    assert [job.status for job in slices] == ["successful"] * 2, slices[0].output + slices[1].output
    return SimpleNamespace(slices=slices, new=new)


def test_apply_clears_what_all_slices_found_and_nothing_new(audited, applied):
    assert [case.name for case in audited.leaks if case.present()] == []
    assert applied.new.present()
    assert audited.healthy.present()
    changed = {host for job in applied.slices for host, one in job.results("Clear the leaks").items() if one["changed"]}
    assert changed == {"ap1", "ep1", "ep2"}


def test_output_stays_within_the_limits_of_awx(audited, applied):
    for job in (*audited.slices, *applied.slices):
        assert len(job.output) * 50 < LARGEST_OUTPUT
        assert len(job.events) < 100
        results = [event["event_data"]["res"] for event in job.events if event["event"] == "runner_on_ok"]
        assert all(len(result) > 0 and len(str(result)) < LARGEST_RESULT for result in results)


def install_ansible(host):
    """The hosts have no package of it, so they get this environment's, and the collection."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for name in ("ansible-core", "jinja2", "markupsafe", "pyyaml", "packaging", "resolvelib"):
            for file in metadata.files(name):
                if file.parts[0] not in ("..", "ansible_test") and file.suffix not in (".so", ".pyc"):
                    tar.add(file.locate(), file)
        for name in ("meta", "playbooks", "plugins", "roles"):
            tar.add(CHECKOUT / name, f"ansible_collections/poolkeeper/htcondor/{name}")
    unpack = (
        "d=$(python3 -c 'import site; print(site.getsitepackages()[0])'); mkdir -p $d; tar -xC $d; chown -R deploy $d"
    )
    subprocess.run(
        ["ssh", *host.pool.ssh_options, f"root@{host.address}", unpack], input=archive.getvalue(), check=True
    )
    host.write("/usr/local/bin/ansible-playbook", '#!/bin/sh\nexec python3 -m ansible.cli.playbook "$@"\n', "755")


def test_systemd_timer_runs_the_playbook(pool, applied):
    host = pool.cm
    install_ansible(host)
    for unit in (CHECKOUT / "examples/systemd").glob("poolkeeper@.*"):
        host.write(f"/root/examples/systemd/{unit.name}", unit.read_text())
    host.run(f"set -e; cd /root\n{blocks_of(CHECKOUT / 'docs/first-week.md')[-1]}")
    assert "poolkeeper@audit.service" in host.run("systemctl list-timers")
    # The same uid and home as deploy, who may use sudo and write compiled files.
    host.run("usermod --non-unique --uid $(id -u deploy) --home /home/deploy poolkeeper")
    assert host.run("systemd-analyze verify poolkeeper@remediate.timer poolkeeper@remediate.service 2>&1") == ""
    host.run("systemctl daemon-reload; systemctl enable --now poolkeeper@remediate.timer")
    assert "poolkeeper@remediate.service" in host.run("systemctl list-timers")
    assert not host.succeeds("systemctl start poolkeeper@remediate")
    until(lambda: "inventory" in host.run("journalctl -u poolkeeper@remediate"), "the complaint about no inventory")

    host.write("/home/deploy/key", (pool.folder / "key").read_text(), "600", "deploy")
    login = "ansible_user=deploy ansible_private_key_file=/home/deploy/key ansible_host_key_checking=false"
    host.write("/etc/poolkeeper/inventory/hosts", f"ap1 {login} ansible_python_interpreter=/usr/bin/python3\n")
    answered = {name: value for name, value in ANSWERS.items() if value}
    host.write("/etc/poolkeeper/inventory/group_vars/all.json", json.dumps(answered))
    assert host.succeeds("systemctl start poolkeeper@audit"), host.run("journalctl -u poolkeeper@audit")
    assert host.exists("/var/lib/poolkeeper/audit/report.html")
    assert host.succeeds("systemctl start poolkeeper@remediate"), host.run("journalctl -u poolkeeper@remediate")
    assert json.loads(host.run("cat /var/lib/poolkeeper/remediate/report.json"))["summary"]["cleared"] == 2
    assert not applied.new.present()

    for unit in (CHECKOUT / "examples/systemd").glob("poolkeeper-triage.*"):
        host.write(f"/etc/systemd/system/{unit.name}", unit.read_text())
    assert host.run("systemd-analyze verify poolkeeper-triage.timer 2>&1; systemctl daemon-reload") == ""
    assert host.succeeds("systemctl start poolkeeper-triage"), host.run("journalctl -u poolkeeper-triage")
    after = json.loads(host.run("cat /var/lib/poolkeeper/after-triage/report.json"))
    assert (after["mode"], after["plan"]["listed"]) == ("remediate", 0)
