"""How long the controller waits for a module, and what ends with the run. The host is this machine, read-only."""

import json
import os
import signal
import sys
import threading
from functools import partial

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._transport.action import _windows_limit
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._transport.watchdog import GivenUp, Watchdog
from testpool import scripted
from testpool.podman import CACHE
from testpool.running import Running
from testpool.waiting import until

LONG = 3600


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def start(folder, core, *arguments, **variables):
    """condor_facts, whose first query waits for the file `go-on`."""
    waiting = f"echo $$ >{folder}/new; mv {folder}/new {folder}/query; until [ -e {folder}/go-on ]; do sleep 0.1; done"
    script(folder / "condor_config_val", f"{waiting}; echo the answer >&2; exit 1")
    task = ["-m", "poolkeeper.htcondor.condor_facts", "-a", f"bin_dir={folder} timeout=1h"]
    variables = {"ansible_python_interpreter": sys.executable, "ansible_remote_tmp": str(folder), **variables}
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(CACHE / "collections"), "ANSIBLE_NOCOLOR": "1"}
    given = "all", "-i", "here,", "-c", "local", *task, *arguments, "-e", json.dumps(variables)
    return Running(core, folder, "ansible", *given, environment=environment)


def query_in(folder):
    return (folder / "query").exists() and processes.read(int((folder / "query").read_text()))


@pytest.mark.parametrize(
    ("core", "number"), [("newest", signal.SIGKILL), ("newest", signal.SIGTERM), ("oldest", signal.SIGTERM)]
)
def test_worker_module_and_query_end_with_the_run(tmp_path, core, number):
    run = start(tmp_path, core, condor_host_patience="1h")
    query = run.until(partial(query_in, tmp_path), "the query")
    run.signal(number)
    until(lambda: not run.processes(), "every process of the run to end")
    assert not processes.is_running(query)


def test_a_task_in_the_background_outlives_the_run(tmp_path):
    run = start(tmp_path, "newest", "--background=600", "--poll=0", ansible_async_dir=str(tmp_path / "jobs"))
    assert run.wait() == 0, run.output
    query = until(partial(query_in, tmp_path), "the query")
    with open(f"/proc/{query.parent}/environ") as environment:
        assert "POOLKEEPER_LEASE" not in environment.read()
    (tmp_path / "go-on").touch()
    until(lambda: not run.processes(), "the task to end")
    (result,) = (tmp_path / "jobs").iterdir()
    assert "the answer" in result.read_text()


@pytest.mark.parametrize(
    ("core", "arguments", "patience", "words"),
    [
        ("newest", [], "3s", "no sign of life for 3 s"),
        ("oldest", [], "3s", "no sign of life for 3 s"),
        ("newest", ["--task-timeout=3"], "1h", "imed out"),
        ("oldest", ["--task-timeout=3"], "1h", "expected time frame"),
        ("newest", [], "soon", "condor_host_patience"),
    ],
)
def test_a_python_that_hangs_is_given_up_and_ended(tmp_path, core, arguments, patience, words):
    python = script(tmp_path / "python", "while :; do sleep 0.1; done")
    run = start(tmp_path, core, *arguments, ansible_python_interpreter=python, condor_host_patience=patience)
    assert (run.wait(), words in run.output) == (2, True), run.output
    until(lambda: not run.processes(), "every process of the run to end")


@pytest.mark.parametrize(
    ("playbook", "module"), [("prepare", "survey"), ("undrain", "survey"), ("configure", "configure")]
)
def test_every_playbook_gives_up_a_hung_host_and_goes_on(tmp_path, playbook, module):
    fine = {"htcondor": None, "changed": False}
    hosts = {"hung": {module: "hangs", "vars": {"condor_host_patience": "3s"}}, "fine": {module: fine}}
    played = scripted.run(tmp_path, "newest", playbook, hosts, status=4 if playbook == "configure" else 2)
    assert "no sign of life for 3 s" in played.output
    assert "NO MORE HOSTS LEFT" not in played.output


def test_a_python_that_starts_but_never_runs_the_module_is_given_up(tmp_path):
    """Each question ends at once, and without an answer."""
    python = script(tmp_path / "python", '[ "$1" = -c ] && exit 1; while :; do sleep 0.1; done')
    run = start(tmp_path, "newest", ansible_python_interpreter=python, condor_host_patience="10s")
    assert (run.wait(), "no sign of life for 10 s" in run.output) == (2, True), run.output


def test_signs_of_life_do_not_stretch_the_limit():
    with pytest.raises(GivenUp, match="no answer within"), Watchdog(1, LONG, lambda: True).kept():
        threading.Event().wait(LONG)


def test_a_quick_host_is_asked_nothing_and_the_signals_are_as_before():
    asked, before = [], [signal.getsignal(one) for one in (signal.SIGUSR1, signal.SIGTERM)]
    with Watchdog(None, LONG, lambda: asked.append(1)).kept():
        pass
    assert (asked, [signal.getsignal(one) for one in (signal.SIGUSR1, signal.SIGTERM)]) == ([], before)


@pytest.mark.parametrize(
    ("arguments", "hours"), [({}, 2), ({"deadline": "1h"}, 8), ({"confirm_delay": "3h"}, 6), ({"deadline": "?"}, 2)]
)
def test_a_windows_host_has_time_for_its_own_deadlines(arguments, hours):
    assert _windows_limit(arguments) == hours * 3600
