"""The real roles under the real ansible-playbook, on hosts that only answer from a script."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import (
    Look,
    stable_id,
    unchecked,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.pool_steps import _for_controller
from unit.leaks import finding

from .controller import Played
from .podman import CACHE, CHECKOUT

CORES = {"newest": CHECKOUT / ".venv/bin", "oldest": CACHE / "venv-oldest/bin"}
NOBODY = {"machines": [], "jobs": {}, "elsewhere": {}}  # a census
ROLE = "poolkeeper.htcondor.condor_cleanup"


def result(kind, *subjects, outcome="none", healthy=0):
    leaks = [finding(subject, id=stable_id(subject), kind=kind, outcome=outcome) for subject in subjects]
    return _for_controller(kind, Look(leaks, healthy, {"": healthy}), "", {"max_findings": 200})


def blind(kind):
    return _for_controller(kind, Look([unchecked(kind, "", "", "no_answer", "it is down")]), "", {"max_findings": 200})


def host(*subjects, **replies):
    """With these spool leftovers. A module's reply may also be `dies`, `hangs` or `crashes, then hangs`."""
    about = {"version": "25.0.1", "machine": "m", "daemons": ["SCHEDD"], "pool": "cm"}
    return {
        "condor_survey": {
            "htcondor": about,
            "kinds": {"spool": result("spool", *subjects)},
            "questions": {},
            "may_ask": True,
        },
        "condor_pool_check": {"answers": {}, "census": NOBODY},
        "condor_sweep": {"changed": True, "kinds": {"spool": result("spool", *subjects, outcome="cleared")}},
        **replies,
    }


@dataclass
class Rehearsed(Played):
    calls: list

    def sent(self, module):
        """The arguments that each host got for a module."""
        return {name: arguments for name, called, arguments in self.calls if called == module}


def run(folder, core, playbook, hosts, *arguments, status=0, shared=(), **variables):
    """`playbook` is one of the collection's, or YAML. The inventory gets each host's `vars`, and `shared` for all.

    A `status` of None allows any.
    """
    inventory = {}
    for name, replies in hosts.items():
        (folder / f"{name}.json").write_text(json.dumps(replies))
        inventory[name] = {"scripted_file": str(folder / f"{name}.json"), **replies.get("vars", {})}
    shared = {"ansible_connection": "scripted", "ansible_python_interpreter": "/usr/bin/python3", **dict(shared)}
    (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": inventory, "vars": shared}}))
    (folder / "site.yml").write_text(playbook)
    (folder / "calls").write_text("")
    name = "site.yml" if "\n" in playbook else f"poolkeeper.htcondor.{playbook}"
    extra = json.dumps({"condor_cleanup_kinds": "spool", **variables})
    done = subprocess.run(
        [CORES[core] / "ansible-playbook", "-i", "hosts.json", name, "-e", extra, *arguments],
        env={
            **os.environ,
            "ANSIBLE_COLLECTIONS_PATH": str(CACHE / "collections"),
            "ANSIBLE_CONFIG": str(Path(__file__).with_name("ansible.cfg")),
            "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).with_name("connections")),
            "ANSIBLE_NOCOLOR": "1",
        },
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=False,
    )
    assert status in (done.returncode, None), done.stdout
    calls = [json.loads(line) for line in (folder / "calls").read_text().splitlines()]
    return Rehearsed(done.returncode, done.stdout, folder / "condor-report", calls)
