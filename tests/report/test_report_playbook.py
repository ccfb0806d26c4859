"""The playbook `report`, as an administrator runs it."""

import json
import os
import subprocess
from pathlib import Path

from testpool.mailbox import PASSWORD, USER, certificate, mailbox
from testpool.schemas import validate
from unit import reports

COLLECTIONS = Path(__file__).parents[2] / ".cache" / "collections"


def play(folder, *arguments):
    done = subprocess.run(
        ["ansible-playbook", "poolkeeper.htcondor.report", *arguments],
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS), "ANSIBLE_NOCOLOR": "1"},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout + done.stderr


def test_saved_reports_are_merged_as_data_and_mailed_without_showing_the_password(tmp_path):
    for names in ("ap1", "ap2"), ("cm", "ep1", "ep2"):
        (tmp_path / f"part-{names[0]}.json").write_text(json.dumps(reports.slice_of(reports.hostile(), *names)))
    pem = certificate(tmp_path)
    with mailbox("starttls", pem) as box:
        login = {**box.variables, "condor_report_mail_user": USER, "condor_report_mail_ca_file": str(pem)}
        lines = [f"{name}: {json.dumps(value)}" for name, value in login.items()]
        (tmp_path / "mail.yml").write_text("\n".join([*lines, f"condor_report_mail_password: !unsafe {PASSWORD}"]))
        typed = (
            "condor_report_sources=part-*.json condor_report_mail_to=a@example.org condor_report_mail_security=STARTTLS"
        )
        status, output = play(tmp_path, "--check", "-vvv", "-e", "@mail.yml", "-e", typed)
    assert status == 0, output
    assert "changed=0" in output
    assert PASSWORD not in output
    report = json.loads((tmp_path / "condor-report" / "report.json").read_text())
    validate("report", report)
    assert [one["subject"] for one in report["findings"]] == [reports.HOSTILE] * 15
    (mail,) = box.messages
    assert "{{ 7 * 7 }}" in mail.get_body().get_content()


def test_a_file_that_is_no_report_fails_the_play_with_the_reason(tmp_path):
    status, output = play(tmp_path, "-e", f"condor_report_sources={reports.RECORDED.with_name('plan.json')}")
    assert status == 2
    assert "plan.json cannot be read: it is not a report.json" in output
    assert not any((tmp_path / "condor-report").iterdir())
