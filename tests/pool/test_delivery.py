"""Reports reach a web host and a mailbox from jobs that share no disk, as AWX runs them."""

import json

import pytest

from testpool.controller import ROLE_IMPATIENT, audit, having, play
from testpool.mailbox import mailbox
from testpool.provoke import orphans
from testpool.schemas import validate

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]
WEB, METRICS, SLICES = "/srv/www/pool", "/srv/textfile", "/srv/slices"
PLACES = {"condor_report_host": "cm", "condor_report_web_dir": WEB, "condor_report_metrics_dir": METRICS}
RUN = {**PLACES, "condor_cleanup_kinds": "orphan_proc", "condor_report_mail_to": "admin@example.org"}


@pytest.fixture(scope="module")
def leak(pool):
    orphans.prepare(pool)
    return orphans.hostile_command_line(pool)


def published(pool):
    report = json.loads(pool.cm.run(f"cat {WEB}/report.json", "alice"))
    validate("report", report)
    return report


def test_slices_meet_on_a_host_and_people_get_one_report(pool, leak):
    with mailbox() as box:
        variables = {**RUN, **box.variables, "condor_report_slices_dir": SLICES}
        for hosts in "ep1", "ep2":
            assert not audit(pool, "--check", "--limit", hosts, **variables).changed_hosts
        assert len(pool.cm.run(f"ls {SLICES}").split()) == 2
        assert not box.messages
        assert not pool.cm.exists(WEB)
        merged = play(pool, "report", "--check", "--diff", condor_hosts="ep*,ap1", **variables)

    report = published(pool)
    assert report == merged.report
    assert {name: host["status"] for name, host in report["hosts"].items()} == {
        "ap1": "failed",
        "ep1": "checked",
        "ep2": "checked",
    }
    assert [one["host"] for one in having(report["findings"], verdict="leak")] == [leak.host.name]
    assert pool.cm.run(f"ls {SLICES}") == ""
    assert (
        pool.cm.run(f"cat {METRICS}/poolkeeper.prom", "alice") == (merged.folder / "metrics.prom").read_text().strip()
    )
    (mail,) = box.messages
    (attached,) = mail.iter_attachments()
    assert attached.get_content() == pool.cm.run(f"cat {WEB}/report.html", "alice")


def test_a_run_in_batches_mails_once_and_is_compared_with_what_was_published(pool, leak):
    playbook = pool.folder / "batches.yml"
    task = {"ansible.builtin.import_role": {"name": "poolkeeper.htcondor.condor_cleanup", "rolespec_validate": False}}
    playbook.write_text(json.dumps([{"hosts": "ep1,ep2,ap1", "serial": 1, "gather_facts": False, "tasks": [task]}]))
    before = published(pool)
    with mailbox() as box:
        played = play(pool, playbook, **ROLE_IMPATIENT, **RUN, **box.variables)

    report = published(pool)
    assert report == played.report
    assert report["trend"]["previous_at"] == before["generated_at"]
    (cleared,) = having(report["findings"], outcome="cleared")
    assert cleared["trend"] == {"state": "persisting", "first_seen": before["generated_at"], "returns": 0}
    assert not leak.present()
    assert ["1 leak on 1 host, cleared" in mail["Subject"] for mail in box.messages] == [True]


def test_with_the_web_host_out_of_reach_the_mail_goes_and_the_run_fails(pool):
    inventory = pool.folder / "closed.json"
    closed = {"ansible_host": pool.cm.address, "ansible_port": 1, "ansible_ssh_args": "-F /dev/null -o BatchMode=yes"}
    inventory.write_text(json.dumps({"all": {"hosts": {"web": closed}}}))
    with mailbox() as box:
        variables = {**RUN, **box.variables, "condor_report_host": "web"}
        played = audit(pool, "-i", inventory, "--limit", "ep2", status=2, **variables)
    assert f"{WEB} on web cannot be read" in played.output
    assert len(box.messages) == 1
