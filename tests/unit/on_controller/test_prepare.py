"""This machine stands in for EL8: its PATH has too old a Python, and an rpm and a dnf that are scripts."""

import json
import os
import shutil
import sys

import pytest

from testpool.podman import CACHE
from testpool.running import Running

TOOLS = ("sh", "env", "cat", "chmod", "echo", "mkdir", "mv", "rm", "sleep")
STEP = ("ansible", "all", "-m", "poolkeeper.htcondor.condor_internal_step", "-a", "step=prepare")
MODULE = ("ansible", "all", "--check", "-m", "poolkeeper.htcondor.condor_ghost_slots")
AUDIT = ("ansible-playbook", "poolkeeper.htcondor.audit", "-e", "condor_cleanup_kinds=dead_node")
INSTALL = "--assumeyes --quiet install python39-psutil"


class Host:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir()
        for name in TOOLS:
            (self.bin / name).symlink_to(shutil.which(name))
        self.python = CACHE / "python-too-old"
        self.program("condor_config_val", "echo 'CONDOR_VERSION = 25.0.1'")
        self.program("rpm", "echo release=8.")
        self.program("packed", f'exec {sys.executable} "$@"')
        self.dnf(f"cd {self.bin}; mv packed python3.9")

    def program(self, name, text):
        (self.bin / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.bin / name).chmod(0o755)

    def dnf(self, text):
        (self.folder / "calls").write_text("")
        self.program("dnf", f'echo "$@" >>{self.folder}/calls; {text}')

    @property
    def dnf_calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def run(self, core, *arguments, status=0):
        variables = {
            "ansible_python_interpreter": str(self.python),
            "ansible_remote_tmp": str(self.folder),
            "condor_report_dir": str(self.folder / "report"),
        }
        environment = {**os.environ, "PATH": str(self.bin), "ANSIBLE_COLLECTIONS_PATH": str(CACHE / "collections")}
        given = *arguments, "-i", "el,", "-c", "local", "-e", json.dumps(variables)
        run = Running(core, self.folder, *given, environment={**environment, "ANSIBLE_NOCOLOR": "1"})
        assert run.wait() == status, run.output
        return " ".join(run.output.split())


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.mark.parametrize("core", ["oldest", "newest"])
def test_el8_gets_python_and_psutil_once(host, core):
    assert ("el | CHANGED" in host.run(core, *STEP, "--check"), host.dnf_calls) == (True, [])
    assert ("el | CHANGED" in host.run(core, *STEP), host.dnf_calls) == (True, [INSTALL])
    again = host.run(core, *STEP)
    assert ("el | SUCCESS" in again, '"needs_package": false' in again, host.dnf_calls) == (True, True, [INSTALL])


def test_audit_moves_to_the_newer_python_also_on_the_host_that_asks_the_pool(host):
    (host.bin / "packed").rename(host.bin / "python3.9")
    assert "needs 3.9" not in host.run("oldest", *AUDIT, status=2)  # there is no pool
    assert "asked from el, COLLECTOR_HOST is not set" in (host.folder / "report/report.json").read_text()


@pytest.mark.parametrize("python", [CACHE / "python-too-old", "/no/such/python3"], ids=["too old", "none"])
def test_host_without_htcondor_is_left_alone(host, python):
    host.python = python
    (host.bin / "condor_config_val").unlink()
    assert ('"needs_package": false' in host.run("newest", *STEP), host.dnf_calls) == (True, [])


@pytest.mark.parametrize("command", [STEP, MODULE, AUDIT], ids=["prepare", "module", "audit"])
def test_other_system_with_too_old_a_python_is_told_what_to_install(host, command):
    host.program("rpm", "echo release=7.")
    output = host.run("oldest", *command, status=2)
    assert "is Python 3.8, and poolkeeper.htcondor needs 3.9 or newer" in output
    assert ("Traceback" in output, host.dnf_calls) == (False, [])


@pytest.mark.parametrize(
    ("dnf", "words"), [("echo No match >&2; exit 1", "AppStream: No match"), ("true", "that did not help")]
)
def test_installation_that_does_not_work_fails(host, dnf, words):
    host.dnf(dnf)
    assert words in host.run("newest", *STEP, status=2)
