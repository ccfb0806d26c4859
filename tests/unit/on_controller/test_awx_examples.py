"""examples/awx, through the real modules of awx.awx and the real ansible-builder."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._settings import Settings, variable_names
from testpool.awx_api import Store, serving
from testpool.podman import CACHE, CHECKOUT

EXAMPLES = CHECKOUT / "examples" / "awx"
SITE = {
    "condor_awx_project_url": "https://git.example.org/pool.git",
    "condor_awx_image": "images.example.org/poolkeeper:1",
    "condor_awx_machine_credential": "pool login",
}


def run(*command, cwd=CHECKOUT, **environment):
    own = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(CACHE / "collections"), "no_proxy": "127.0.0.1", **environment}
    done = subprocess.run(command, cwd=cwd, env=own, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def set_up(**variables):
    store = Store()
    organization = store.add("organizations", name="Default")["id"]
    store.add("credentials", name="pool login", organization=organization)
    with serving(store) as address:
        login = {"CONTROLLER_HOST": address, "CONTROLLER_OAUTH_TOKEN": "not-checked", "ANSIBLE_PIPELINING": "1"}
        store.output = run("ansible-playbook", EXAMPLES / "setup.yml", "-e", json.dumps({**SITE, **variables}), **login)
    return store


@pytest.fixture(scope="module")
def awx():
    return set_up(
        condor_awx_collector_token="head.body.signature",
        condor_awx_slices="3",
        condor_awx_nightly="approval",
        condor_awx_settings={"condor_report_slices_dir": "/srv/slices"},
    )


def test_templates_run_the_projects_playbooks(awx):
    templates = {one["name"]: one for one in awx.find("job_templates")}
    assert {name: (one["playbook"], one["job_type"], one["job_slice_count"]) for name, one in templates.items()} == {
        "HTCondor audit": ("audit.yml", "check", 3),
        "HTCondor remediate": ("remediate.yml", "run", 3),
        "HTCondor apply": ("remediate.yml", "run", 3),
        "HTCondor triage": ("triage.yml", "check", 1),
        "HTCondor apply-triage": ("remediate.yml", "run", 1),
        "HTCondor report": ("report.yml", "run", 1),
        "HTCondor configure": ("configure.yml", "run", 1),
    }
    assert all(awx.links[one["id"], "credentials"][0]["name"] == "pool login" for one in templates.values())
    variables = {"condor_report_slices_dir": "/srv/slices", "condor_cleanup_plan_from_artifacts": True}
    assert json.loads(templates["HTCondor apply"]["extra_vars"]) == variables
    playbooks = {one["playbook"] for one in templates.values()}
    run("ansible-playbook", "--syntax-check", "-i", "localhost,", *playbooks, cwd=EXAMPLES / "project")


def test_only_an_approval_leads_from_audit_to_apply(awx):
    nodes = awx.find("workflow_job_template_nodes")
    edges = {
        (awx[awx[number]["unified_job_template"]]["name"], relation, awx[after["unified_job_template"]]["name"])
        for (number, relation), following in awx.links.items()
        for after in following
        if after in nodes
    }
    (approval,) = awx.find("workflow_approval_templates")
    assert edges == {
        ("HTCondor audit", "success_nodes", approval["name"]),
        ("HTCondor triage", "success_nodes", "HTCondor apply-triage"),
        (approval["name"], "success_nodes", "HTCondor apply"),
        *((f"HTCondor {name}", "always_nodes", "HTCondor report") for name in ("audit", "remediate", "apply")),
    }
    assert 0 < approval["timeout"] < Settings([], {}.get).plan_lifetime


def test_one_schedule_is_enabled(awx):
    (enabled,) = awx.find("schedules", enabled=True)
    assert awx[enabled["unified_job_template"]]["name"] == "HTCondor approval workflow"
    assert "FREQ=DAILY;INTERVAL=1" in enabled["rrule"]


def test_what_follows_a_triage_unread_keeps_the_budgets(awx):
    (template,) = awx.find("job_templates", name="HTCondor apply-triage")
    assert json.loads(template["extra_vars"])["condor_cleanup_plan_lifts_budgets"] is False
    assert "MINUTELY;INTERVAL=10" in awx.find("schedules", name="HTCondor triage")[0]["rrule"]


def test_surveys_ask_for_real_variables_and_override_none_unasked(awx):
    spec = yaml.safe_load((CHECKOUT / "roles/condor_configure/meta/argument_specs.yml").read_text())
    known = {*variable_names(), *spec["argument_specs"]["main"]["options"]}
    surveyed = [one for one in awx.objects if one.get("survey_enabled")]
    questions = [question for one in surveyed for question in one["survey"]["spec"]]
    assert len(surveyed) == 7
    assert {question["variable"] for question in questions} <= known
    assert all(question["required"] is False and question["question_name"] for question in questions)
    defaults = {question["variable"]: question["default"] for question in questions if "default" in question}
    assert defaults == {"condor_cleanup_ignore_budgets": "false"}


def test_token_reaches_the_inventory_source_and_not_the_output(awx):
    (source,) = awx.find("inventory_sources")
    credential = awx[source["credential"]]
    assert awx[credential["credential_type"]]["injectors"] == {"env": {"CONDOR_INVENTORY_TOKEN": "{{ token }}"}}
    assert credential["inputs"]["token"] == "head.body.signature"
    assert "head.body.signature" not in awx.output
    assert (EXAMPLES / "project" / source["source_path"]).exists()


def test_execution_environment_gets_the_collection_and_its_bindings(tmp_path):
    """The steps of the image's build that need no registry."""
    shutil.copytree(EXAMPLES, tmp_path / "examples/awx")
    run("ansible-galaxy", "collection", "build", "--output-path", tmp_path)
    run("ansible-builder", "create", "--file", "examples/awx/execution-environment.yml", cwd=tmp_path)
    installed = tmp_path / "installed"
    install = ["ansible-galaxy", "collection", "install", "--offline", "-r", "requirements.yml", "-p", installed]
    run(*install, cwd=tmp_path / "context/_build", ANSIBLE_COLLECTIONS_PATH=str(installed), PYTHONPATH="")
    run("ansible-builder", "introspect", "--write-pip", tmp_path / "pip.txt", installed)
    assert [line.split()[0] for line in (tmp_path / "pip.txt").read_text().splitlines()] == ["htcondor>=24.0"]
