"""The commands that a report offers, for runs that the pool test does not make."""

import json
import shlex
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import markdown, merge
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import next_commands
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.command_line import AUDIT, REMEDIATE, TRIAGE
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.records import NO_SETTINGS, HostRecord
from testpool.schemas import validate
from unit import reports

STORED_AT = "/var/spool/condor.quarantine/20270101T055900Z-0123abcd/8d0469a743ff8dea"


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANSIBLE_CONFIG", raising=False)

    def made(playbook=AUDIT, variables=(), of_ap1=(), clear=(["spool"], ["spool"]), left="removed_job", **arguments):
        monkeypatch.setattr(
            next_commands, "command_line", lambda: {"args": [playbook], "inventory": ["i"], **arguments}
        )
        report = reports.recorded()
        report["findings"][1].update(outcome="cleared", outcome_reason="quarantined", details={"stored_at": STORED_AT})
        report["hosts"]["ap1"]["not_named"], report["hosts"]["ap2"]["not_named"] = [left], []
        records = [
            HostRecord(name, NO_SETTINGS._replace(clear=kinds, looked_for=[*kinds, left]), status="checked")
            for name, kinds in zip(("ap1", "ap2"), clear, strict=True)
        ]
        own = dict(of_ap1)
        task = SimpleNamespace(
            variables=dict(variables), extra_vars=dict(variables), variables_of=lambda host: (own, own.get)
        )
        report = next_commands.with_commands(report, task, records, "/out", 3600)
        validate("report", report)
        return report

    return made


def words(command):
    return shlex.split(command.partition(" && ")[2])


def test_naming_a_kind_keeps_the_others_and_overrides_no_hosts_own_choice(run):
    assert words(run()["commands"]["clear_named"])[-3:] == ["-e", "condor_cleanup_clear=spool,removed_job", REMEDIATE]
    assert "clear_named" not in run(clear=(["spool"], []))["commands"]


def test_naming_a_kind_that_was_looked_for_only_to_be_taken_along_also_looks_for_it(run):
    played = run(variables={"condor_cleanup_kinds": "job_leftover"}, clear=[["job_leftover"]] * 2, left="orphan_proc")
    both = {f"condor_cleanup_{name}=job_leftover,orphan_proc" for name in ("clear", "kinds")}
    assert both < set(words(played["commands"]["clear_named"]))


def test_the_plan_of_a_triage_lifts_the_budgets_only_as_a_copy(run):
    commands = run(TRIAGE)["commands"]
    lifting = "condor_cleanup_plan_lifts_budgets"
    assert {"condor_cleanup_plan=/out/plan.json", f"{lifting}=false"} < set(words(commands["clear"]))
    assert {"condor_cleanup_plan=/out/approved.json", f"{lifting}=true"} < set(words(commands["apply_plan"]))


def test_restoring_logs_in_as_the_run_did_and_knows_the_hosts_own_places(run, monkeypatch):
    monkeypatch.setenv("ANSIBLE_CONFIG", "my ansible.cfg")
    places = {"condor_config_file": "/opt/a b/condor_config", "condor_cleanup_spool_alternate_roots": "/srv/spool"}
    login = {"private_key_file": "/key", "vault_ids": ["prod@prompt"], "become": True, "become_method": "sudo"}
    restore = run(of_ap1=places, subset="ep*", **login)["findings"][1]["restore"]
    *start, options = words(restore["command"])
    assert start == [
        *("ANSIBLE_CONFIG=my ansible.cfg", "ansible", "-i", "i", "ap1", "--private-key", "/key"),
        *("--vault-id", "prod@prompt", "--become", "-m", "poolkeeper.htcondor.condor_quarantine", "-a"),
    ]
    own = {"config_file": "/opt/a b/condor_config", "alternate_roots": ["/srv/spool"]}
    assert json.loads(options) == {"state": "restored", "ids": "8d0469a743ff8dea", **own}
    assert restore["purge_after"] == "2027-01-08T05:59:00+00:00"


def test_no_clean_up_is_offered_that_could_drop_the_runs_exclusions(run):
    in_awx = run(variables={"awx_job_id": 1})
    assert in_awx["findings"][1]["restore"]["command"].startswith("ansible -i INVENTORY ap1 --become -m ")
    for report in run("site.yml"), in_awx, merge.merged([run()]):
        text = markdown.render(report)
        assert "Run the playbook remediate with this run's hosts and variables." in text
        assert "ansible-playbook" not in text
