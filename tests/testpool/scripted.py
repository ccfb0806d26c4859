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
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import answer_of, nothing_surveyed
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.records import NO_SETTINGS, HostRecord
from unit.leaks import finding

from .controller import Played
from .podman import CACHE, CHECKOUT

CORES = {"newest": CHECKOUT / ".venv/bin", "oldest": CACHE / "venv-oldest/bin"}
NOBODY = {"machines": [], "jobs": {}, "elsewhere": {}, "accounts": []}  # an overview of a pool
ROLE = "poolkeeper.htcondor.condor_cleanup"


def leak(kind, subject, outcome="none", **details):
    return finding(subject, id=stable_id(subject), kind=kind, outcome=outcome, details=details)


def result(kind, *subjects, outcome="none", healthy=0):
    return answer_of(Look([leak(kind, subject, outcome) for subject in subjects], healthy, {"": healthy}), "", 200)


def dead(*nodes, outcome="none", most=200):
    """Two slots on each of these nodes, beside one node that is alive."""
    leaks = [leak("dead_node", f"slot{number}@{node}", outcome, node=node) for node in nodes for number in (1, 2)]
    return answer_of(Look(leaks, 1), "", most, by_node=True)


def blind(kind):
    return answer_of(Look([unchecked(kind, "", "", "no_answer", "it is down")]), "", 200)


def survey(kinds=(), collector_host="cm", machine="m", daemons=("SCHEDD",), **more):
    about = {"version": "25.0.1", "machine": machine, "daemons": daemons, "collector_host": collector_host}
    return {**nothing_surveyed(), "htcondor": about, "kinds": dict(kinds), "can_query_pool": True, **more}


def host(*subjects, **replies):
    """With these spool leftovers. The reply to a step may also be `dies`, `hangs` or `crashes, then hangs`."""
    return {
        "survey": survey({"spool": result("spool", *subjects)}),
        "query_pool": {"hosts": {}, "overview": NOBODY},
        "clear": {"kinds": {"spool": result("spool", *subjects, outcome="cleared")}},
        **replies,
    }


def record(name, answer=None, pool="cm", **settings):
    """As the controller has it after the host's survey."""
    own = NO_SETTINGS._replace(**{"looked_for": ["spool"], "clear": ["spool"], **settings})
    made = HostRecord(name, own, pool=pool)
    made.take_survey(answer or survey())
    return made


@dataclass
class Scripted(Played):
    calls: list

    def sent(self, step):
        """The request that each host got in a step."""
        return {name: request for name, called, request in self.calls if called == step}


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
    return Scripted(done.returncode, done.stdout, folder / "condor-report", calls)
