"""Jobs of examples/awx/project through ansible-runner, prepared the way AWX prepares them."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import ansible_runner
import yaml

from .podman import CHECKOUT


class _UnsafeDumper(yaml.SafeDumper):
    """AWX marks every string that comes from a survey or an artifact."""


_UnsafeDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


@dataclass
class Job:
    status: str
    events: list
    output: str

    @property
    def artifacts(self):
        (stats,) = [event for event in self.events if event["event"] == "playbook_on_stats"]
        return stats["event_data"]["artifact_data"]

    @property
    def summary(self):
        (summary,) = [value for name, value in self.artifacts.items() if name.startswith("condor_summary_")]
        return summary

    def results(self, task):
        ended = (event["event_data"] for event in self.events if event["event"] == "runner_on_ok")
        return {data["host"]: data["res"] for data in ended if data["task"] == task}


def launch(pool, playbook, variables, *, check=False, part=(0, 1)):
    """`part` is a slice's offset and the number of slices. Nothing of the job's folder is left afterwards."""
    inventory = json.loads(pool.inventory.read_text())
    inventory["all"]["hosts"] = dict(sorted(inventory["all"]["hosts"].items())[part[0] :: part[1]])
    with tempfile.TemporaryDirectory(dir=pool.folder) as private:
        shutil.copytree(CHECKOUT / "examples/awx/project", Path(private, "project"))
        Path(private, "hosts.json").write_text(json.dumps(inventory))
        Path(private, "env").mkdir()
        Path(private, "env/extravars").write_text(yaml.dump(variables, Dumper=_UnsafeDumper))
        runner = ansible_runner.run(
            private_data_dir=private,
            playbook=playbook,
            inventory=f"{private}/hosts.json",
            cmdline="--become --check" if check else "--become",
            envvars=pool.environment(),
            timeout=900,
            quiet=True,
        )
        with runner.stdout as output:
            return Job(runner.status, list(runner.events), output.read())
