"""Running the collection against a test pool, the way an administrator does."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

# Leaks are seconds old, and a test provokes more of them at once than any budget allows.
IMPATIENT = {"min_age": "0", "confirm_delay": "2s", "ignore_budgets": "true"}
ROLE_IMPATIENT = {f"condor_cleanup_{name}": value for name, value in IMPATIENT.items()}


@dataclass
class Played:
    status: int
    output: str
    folder: Path

    @property
    def report(self):
        path = self.folder / "report.json"
        assert path.exists(), self.output
        return json.loads(path.read_text())

    @property
    def changed_hosts(self):
        return set(re.findall(r"^(\S+) +: ok=\d+ +changed=[1-9]", self.output, re.MULTILINE))

    def findings(self, **wanted):
        return having(self.report["findings"], **wanted)


def having(findings, **wanted):
    return [finding for finding in findings if all(finding[name] == value for name, value in wanted.items())]


def about(case, findings):
    """The findings that name any slot, path or pid of a case."""
    own = (one for one in findings if one["host"] in (case.host.name, case.host.fqdn))
    return [one for one in own if {one["subject"], *one["details"].get("pids", ())} & set(case.subjects)]


def run(pool, *command, environment=None, cwd=None):
    return subprocess.run(
        [str(word) for word in command],
        env={**pool.environment(), **(environment or {})},
        cwd=cwd or pool.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )


def play(pool, playbook, *arguments, status=0, environment=None, **variables):
    """Runs one of the collection's playbooks, or a path. Variables go in as `-e` sends them."""
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=pool.folder))
    name = playbook if "/" in str(playbook) else f"poolkeeper.htcondor.{playbook}"
    extra = json.dumps({"condor_report_dir": str(folder), **variables})
    done = run(pool, "ansible-playbook", "-i", pool.inventory, name, "-e", extra, *arguments, environment=environment)
    assert done.returncode == status, done.stdout
    return Played(done.returncode, done.stdout, folder)


def audit(pool, *arguments, **variables):
    return play(pool, "audit", *arguments, **{**ROLE_IMPATIENT, **variables})


def remediate(pool, *arguments, **variables):
    return play(pool, "remediate", *arguments, **{**ROLE_IMPATIENT, **variables})


def triage(pool, *arguments, from_controller=False, **variables):
    """The controller has no HTCondor configuration, as in an execution environment."""
    if from_controller:
        token = pool.cm.run("condor_token_create -identity triage@pool.test -authz READ")
        environment = {"CONDOR_INVENTORY_TOKEN": token, "CONDOR_CONFIG": os.devnull, "_CONDOR_UPDATE_INTERVAL": "10"}
        variables = {"condor_triage_collector": pool.cm.address, "environment": environment, **variables}
    return play(pool, "triage", *arguments, **{**ROLE_IMPATIENT, **variables})


def module(host, name, *arguments, fails=False, **options):
    """The result of one module as one task on one host."""
    folder = Path(tempfile.mkdtemp(prefix="task-", dir=host.pool.folder))
    task = ["-m", f"poolkeeper.htcondor.{name}", *(["-a", json.dumps(options)] if options else [])]
    keeping = {"ANSIBLE_CALLBACKS_ENABLED": "testpool_result", "ANSIBLE_LOAD_CALLBACK_PLUGINS": "1"}
    keeping |= {"ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callbacks")), "TESTPOOL_RESULTS": str(folder)}
    done = run(host.pool, "ansible", "-i", host.pool.inventory, host.name, *task, *arguments, environment=keeping)
    assert done.returncode == (2 if fails else 0), done.stdout
    return json.loads((folder / host.name).read_text())


def clean(host, name, *arguments, **options):
    return module(host, name, *arguments, **{**IMPATIENT, **options})


def internal(step, **request):
    """The internal module's name and options."""
    return "condor_internal_host", {"step": step, "request": json.dumps(request)}


def survey_of(kind, own=(), **options):
    return internal("survey", kinds={kind: dict(own)}, options=options, leaves_to_pool=False)


def look(host, kind, own=(), **options):
    """One host's findings and totals for a kind that has no module of its own."""
    name, arguments = survey_of(kind, own, **options)
    return json.loads(module(host, name, **arguments)["answer"])["kinds"][kind]
