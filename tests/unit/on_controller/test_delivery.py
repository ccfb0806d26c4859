import json
import socket
import stat
from pathlib import Path

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError, PoolkeeperError
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import folder, saved
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery import mail
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery.settings import (
    DeliverySettings,
)
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery.steps import Delivery
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery.stores import OnController
from testpool.mailbox import PASSWORD, USER, certificate, mailbox
from unit.reports import COMMANDS, cleared, day, hostile, keeping, recorded, slice_of, unreachable

CHECKOUT = Path(__file__).parents[3]


def settings(**given):
    variables = {f"condor_report_{name}": str(value) for name, value in given.items()}
    return DeliverySettings(variables, variables.get)


@pytest.fixture
def job(tmp_path_factory):
    """Each starts with an empty folder, as in AWX. Without a report, it is the playbook `report`."""

    def run(report=None, hosts=(), **given):
        where = given.setdefault("dir", tmp_path_factory.mktemp("job"))
        delivery = Delivery(settings(**given), OnController())
        if report:
            folder.write_all(report, str(where))
            delivery.after_a_run()
        else:
            delivery.from_saved(hosts)
        return delivery

    return run


@pytest.fixture
def box():
    with mailbox() as started:
        yield started


def to(box, **more):
    return {"mail_to": "a@example.org", "mail_server": "127.0.0.1", "mail_port": box.port, **more}


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"mail_to": "a@example.org\nBcc: b@example.org"}, "plain mail addresses"),
        ({"mail_port": "70000"}, "a port"),
        ({"mail_security": "maybe"}, "one of starttls, tls, none"),
        ({"web_dir": "www"}, "an absolute path"),
        ({"mail_user": "a"}, "set both or neither"),
        ({"mail_user": "a", "mail_password": "secret"}, "only sent encrypted"),
        ({"mail_user": "a", "mail_password": "secretü"}, "only ASCII"),
    ],
)
def test_a_bad_setting_is_refused_by_name(given, why):
    with pytest.raises(BadOptionError, match=why) as refusal:
        settings(**given)
    assert "secret" not in str(refusal.value)


def test_mail_that_leaves_the_controller_is_encrypted_by_default_and_open_questions_are_unset():
    assert settings(mail_server="mail.example.org", mail_security=" ").mail_security == "starttls"
    assert (settings().mail_security, settings(mail_security="tls").mail_port) == ("none", 465)
    assert (settings(web_dir="").web_dir, settings(mail_to="").mail_to) == (None, [])


def test_the_mail_has_the_answer_the_markdown_and_the_page(job, box):
    done = job(recorded(), **to(box, mail_to="a@example.org; root,b@example.org", url="https://example.org/pool"))
    (message,) = box.messages
    assert box.recipients == ["a@example.org", "root", "b@example.org"]
    assert message["Subject"] == "[HTCondor pool audit, cm.pool.test] 11 leaks on 3 hosts; 1 for a person; 1 unknown"
    text, page = (Path(done.path).with_name(name).read_text() for name in ("report.md", "report.html"))
    assert message.get_body().get_content().splitlines() == [
        "The whole report: https://example.org/pool",
        "",
        *text.splitlines(),
    ]
    assert [(one.get_filename(), one.get_content()) for one in message.iter_attachments()] == [("report.html", page)]


def test_a_long_command_arrives_on_one_line(job, box):
    command = f"{COMMANDS['clear']} {'-e condor_cleanup_min_age=1h ' * 50}remediate"
    job({**recorded(), "commands": {"clear": command}}, **to(box))
    assert f"    {command}" in box.messages[0].get_body().get_content().splitlines()


def test_a_host_cannot_add_a_header_and_a_large_page_stays_behind(job, box, monkeypatch):
    monkeypatch.setattr(mail, "LARGEST_PAGE", 1000)
    job(hostile("x\r\nBcc: b@example.org"), **to(box))
    (message,) = box.messages
    assert (box.recipients, message["Bcc"]) == (["a@example.org"], None)
    assert "report.html is not attached" in message.get_content()


def test_attention_mails_only_when_something_is_left(job, box):
    leaks = keeping(recorded(), lambda one: one["verdict"] == "leak")
    job(cleared(leaks), **to(box, mail_when="attention"))
    assert not box.messages
    for report in leaks, cleared(recorded()), unreachable(cleared(leaks), "ap2"):
        job(report, **to(box, mail_when="attention"))
    assert len(box.messages) == 3


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_server_must_prove_who_it_is(job, tmp_path, security):
    pem = certificate(tmp_path)
    with mailbox(security, pem) as box:
        login = {"mail_user": USER, "mail_password": PASSWORD} if security == "starttls" else {}
        given = to(box, mail_security=security, **login)
        assert "CERTIFICATE_VERIFY_FAILED" in job(recorded(), **given).troubles[0]
        assert "cannot be used" in job(recorded(), **given, mail_ca_file=tmp_path / "missing").troubles[0]
        assert not box.messages
        assert job(recorded(), **given, mail_ca_file=pem).troubles == []
        assert len(box.messages) == 1


def test_mail_that_does_not_arrive_is_a_trouble(job, box):
    assert "STARTTLS extension not supported" in job(recorded(), **to(box, mail_security="starttls")).troubles[0]
    assert not box.messages
    assert "not for {'nobody@" in job(recorded(), **to(box, mail_to="a@example.org,nobody@example.org")).troubles[0]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "refused" in job(recorded(), **to(box, mail_port=closed.getsockname()[1])).troubles[0]


def test_the_published_report_is_the_last_one_for_a_job_without_a_disk(job, tmp_path):
    places = {"web_dir": tmp_path / "www", "metrics_dir": tmp_path / "textfile"}
    for number in 1, 2:
        done = job({**recorded(), "generated_at": day(number)}, **places)
    published = saved.read(str(tmp_path / "www/report.json"))
    assert published["trend"]["persisting"] == 13
    assert saved.read(done.path) == published
    assert {path.name for path in (tmp_path / "www").iterdir()} == {"report.html", "report.md", "report.json"}
    assert 'trend_findings{state="persisting"} 13' in (tmp_path / "textfile/poolkeeper.prom").read_text()
    assert stat.S_IMODE((tmp_path / "www/report.html").stat().st_mode) == 0o644


def test_one_way_that_fails_stops_no_other(job, box, tmp_path):
    (tmp_path / "file").touch()
    done = job(recorded(), web_dir=tmp_path / "file", metrics_dir=tmp_path, **to(box))
    assert ["file cannot be read" in trouble for trouble in done.troubles] == [True]
    assert len(done.done) == 2


def test_slices_stay_until_their_merged_report_is_delivered(job, box, tmp_path):
    given = {"slices_dir": tmp_path / "slices", "web_dir": tmp_path / "www"}
    job({**recorded(), "generated_at": day(1)}, web_dir=given["web_dir"])
    for names in ["cm", "ep1"], ["ap1", "ap2", "ep2"], ["ep1", "cm"]:
        job(slice_of(recorded(), *names, generated_at=day(2)), **given, **to(box))
    (tmp_path / "slices/notes.json").touch()
    assert not box.messages
    assert job(**given, **to(box, mail_to="nobody@example.org")).troubles
    assert len(list((tmp_path / "slices").iterdir())) == 3

    merged = saved.read(job(**given, **to(box)).path)
    assert (merged["summary"], merged["trend"]["previous_at"]) == (recorded()["summary"], day(1))
    assert [path.name for path in (tmp_path / "slices").iterdir()] == ["notes.json"]
    with pytest.raises(PoolkeeperError, match="No slice has left a report"):
        job(**given)


def test_an_old_or_damaged_slice_does_not_stand_in_for_one_that_failed(job, tmp_path):
    job(slice_of(recorded(), "ep1", generated_at=day(1)), slices_dir=tmp_path)
    job(slice_of(recorded(), "ap1", generated_at="2027-01-02T05:00:00+00:00"), slices_dir=tmp_path)
    job(slice_of(cleared(recorded()), "ep2", generated_at=day(2)), slices_dir=tmp_path)
    job(slice_of(cleared(recorded()), "cm", generated_at=day(1)), slices_dir=tmp_path)
    damaged = tmp_path / f"slice-{'0' * 16}.json"
    damaged.write_text("{")
    merged = saved.read(job(hosts=["ap1", "cm", "ep1", "ep2"], slices_dir=tmp_path).path)
    assert [host["status"] for host in merged["hosts"].values()] == ["failed", "failed", "failed", "checked"]
    assert len(merged["notes"]) == 2
    assert list(tmp_path.iterdir()) == [damaged]


def test_rendering_again_changes_nothing(job, tmp_path):
    for number in 1, 2:
        job({**recorded(), "generated_at": day(number)}, dir=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (tmp_path / "report.html").unlink()
    job(dir=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_pattern_leaves_out_the_merged_report_and_a_part_is_never_replaced(job, tmp_path):
    for name in "ep1", "ep2":
        (tmp_path / name).mkdir()
        (tmp_path / name / "report.json").write_text(json.dumps(slice_of(recorded(), name)))
    job(dir=tmp_path / "all", sources=tmp_path / "*")
    (tmp_path / "ep2").rename(tmp_path / ".hidden")
    assert list(saved.read(job(dir=tmp_path / "all", sources=tmp_path / "*").path)["hosts"]) == ["ep1"]
    with pytest.raises(BadOptionError, match="would replace its part"):
        job(dir=tmp_path / "ep1", sources=f"{tmp_path}/ep1,{tmp_path}/.hidden")
    with pytest.raises(BadOptionError, match="no such report"):
        job(sources=tmp_path / "ep9*")
