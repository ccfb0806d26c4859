"""Work that nobody waits for stops at the next item, and says how far it got."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import uuid
from types import SimpleNamespace

import psutil
import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils import _deadlines
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.journal import Journal
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.parts import Parts
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._deadlines import pause, wait_for, within
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import CancelledError, NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import commands, controller, processes
from unit.on_hosts.pretended_node import Node
from unit.on_hosts.test_steps import Playback, leak, sweep_of

LONG = 3600


@pytest.fixture
def gone(tmp_path, monkeypatch):
    """The controller has gone once this file exists."""
    path = tmp_path / "gone"
    monkeypatch.setattr(_deadlines.WORK, "why_cancelled", lambda: "Stopped" if path.exists() else None)
    return path


@pytest.fixture
def sleeper():
    with subprocess.Popen(["sleep", str(LONG)]) as child:
        yield processes.read(child.pid)
        child.kill()


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return [str(folder / name)]


def journalled_outcomes(folder, *cleaners):
    sweep, journal = sweep_of(*cleaners, deadline=LONG), Journal(str(folder / "journal"))
    looks = sweep.prove(0)
    sweep.clear(looks, list(looks), journal)
    entries = map(json.loads, (folder / "journal").read_text().splitlines())
    return {one["id"]: one["outcome_reason"] for one in entries if one["event"] == "outcome"}


def test_the_item_in_hand_is_finished_and_no_other_is_attempted(gone, tmp_path):
    class Slow(Playback):
        def act(self, due):
            try:
                for one in super().act(due):
                    gone.touch()
                    threading.Event().wait(_deadlines.WINDING_UP_SECONDS + 0.5)
                    yield one
            finally:
                self.has_tidied = True

    first, later = Slow([leak("a"), leak("b")]), Playback([leak("c")])
    assert journalled_outcomes(tmp_path, first, later) == {"a": "deleted", "b": "not_attempted", "c": "not_attempted"}
    assert (first.acted_on, later.acted_on, first.has_tidied) == (["a"], [], True)


def test_no_stronger_signal_follows_and_the_leak_is_not_called_unattempted(gone, tmp_path, sleeper):
    class Escalating(Playback):
        def act(self, due):
            processes.send(sleeper, signal.SIGWINCH)
            gone.touch()
            processes.send(sleeper, signal.SIGKILL)
            yield from super().act(due)

    assert journalled_outcomes(tmp_path, Escalating([leak("a")])) == {"a": "interrupted"}
    assert processes.is_running(sleeper)


def test_a_stopped_process_is_still_continued(gone, sleeper):
    processes.send(sleeper, signal.SIGSTOP)
    assert wait_for(lambda: processes.current(sleeper).is_stopped, 60, 0.01)
    gone.touch()
    processes.send(sleeper, signal.SIGCONT)
    assert not processes.current(sleeper).is_stopped


def test_a_look_and_the_delay_after_it_are_cut_short(gone):
    class Waiting(Playback):
        def look(self, leaked):
            gone.touch()
            pause(LONG)

    with pytest.raises(CancelledError):
        sweep_of(Parts("k", "host", {"spool": Waiting()}, LONG), deadline=LONG).prove(0)
    gone.unlink()
    threading.Timer(0.5, gone.touch).start()
    with pytest.raises(CancelledError):
        sweep_of(Playback([leak("a")])).prove(LONG)


def test_a_query_is_killed_with_what_it_started(gone, tmp_path):
    query = program(tmp_path, "condor_q", f"sleep {LONG} & echo $! >{tmp_path}/pid; touch {gone}; wait")
    with pytest.raises(CancelledError):
        within(LONG, "looking", lambda: commands.run(query, LONG, {}))
    pid = int((tmp_path / "pid").read_text())
    gone.unlink()
    assert wait_for(lambda: not psutil.pid_exists(pid) or processes.read(pid).is_dead, 60, 0.01)


def test_a_command_that_changes_something_is_left_to_finish_and_no_other_starts(gone, tmp_path):
    command = program(tmp_path, "useradd", f"touch {gone}; sleep 0.5; echo made")
    assert commands.run(command, LONG, {}) == "made\n"
    with pytest.raises(CancelledError):
        commands.run(command, LONG, {})


def test_work_that_passed_its_deadline_acts_no_more(sleeper):
    release, threads = threading.Event(), []

    def late():
        threads.append(threading.current_thread())
        release.wait()
        processes.send(sleeper, signal.SIGKILL)

    with pytest.raises(NoAnswerError, match="clearing took more"):
        within(0.1, "clearing", late)
    release.set()
    assert wait_for(lambda: threads and not threads[0].is_alive(), 60, 0.01)
    assert not wait_for(lambda: not processes.is_running(sleeper), 0.2, 0.01)


def test_a_file_that_has_landed_is_still_rolled_back(gone, tmp_path, monkeypatch):
    node = Node(tmp_path, monkeypatch).start()
    obey = node.obey
    node.obey = lambda *command: _deadlines.checkpoint() or obey(*command)

    def die(name, config):
        gone.touch()
        return name == "STARTD" and config.text("FATAL") and node.processes.pop(name)

    node.on_reading = die
    said = node.set({"KILLING_TIMEOUT": 46, "FATAL": 1})["msg"]
    assert ("is rolled back" in said, "Stopped" in said, node.text) == (True, False, "")
    assert node.commands == ["condor_reconfig -addr MASTER"] * 2


MODULE = f"""
import os, sys
from {controller.__name__} import Controller
from {_deadlines.__name__} import pause
controller = Controller()
controller.watch()
controller.take_lease()
print(flush=True)
try:
    os.read(0, 1)
    pause({LONG})
except Exception as error:
    sys.stderr.write(str(error))
"""


@pytest.fixture
def module():
    """It hangs in a system call until it is sent a byte. Then it waits as a module does."""
    lease = controller.Lease(f"poolkeeper-test-{os.getpid()}", LONG, LONG)
    environment = {controller.VARIABLE: lease.as_text(), "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", MODULE], env=environment, bufsize=0, **pipes) as child:
        child.stdout.readline()
        child.lease = lease
        yield child
        child.kill()


def is_at_work(module):
    with socket.socket(socket.AF_UNIX) as asker:
        asker.connect(f"\0{module.lease.name}")
        return asker.recv(99).decode() == controller.ALIVE


def last_words(module):
    module.stdin.write(b"x")
    module.wait(60)
    return module.stderr.read().decode()


def test_a_module_that_hangs_gives_no_sign_of_life_and_one_that_waits_does(module):
    assert wait_for(lambda: not is_at_work(module), 60, 0.1)
    module.stdin.write(b"x")
    assert wait_for(lambda: is_at_work(module), 60, 0.1)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can ask as somebody else")
def test_a_job_cannot_speak_for_the_controller(module):
    os.seteuid(65534)
    try:
        assert not is_at_work(module)
    finally:
        os.seteuid(0)
    assert is_at_work(module)


def test_closed_output_stops_a_module(module):
    module.stdout.close()
    assert last_words(module) == "Stopped, since the controller has gone"


@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGTERM"])
def test_a_signal_stops_a_module(module, name):
    module.send_signal(getattr(signal, name))
    assert last_words(module) == f"Stopped, since the module got {name}"


@pytest.mark.parametrize(
    ("asked_at", "now", "words"),
    [((), 101, "not been heard from"), ((90,), 180, None), ((101,), 102, "not been heard"), ((90, 180), 201, "passed")],
)
def test_a_question_renews_the_lease_but_not_one_that_has_run_out_nor_the_limit(monkeypatch, asked_at, now, words):
    clock, asked = [0], SimpleNamespace(lease=controller.Lease(f"poolkeeper-test-{uuid.uuid4()}", 100, 200))
    monkeypatch.setattr(controller, "_now", lambda: clock[0])
    monkeypatch.setenv(controller.VARIABLE, asked.lease.as_text())
    watched = controller.Controller()
    watched.take_lease()
    for clock[0] in asked_at:
        _deadlines.checkpoint()
        assert is_at_work(asked)
    clock[0] = now
    assert words in watched.why_gone() if words else watched.why_gone() is None
