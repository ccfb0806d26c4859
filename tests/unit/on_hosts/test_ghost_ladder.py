"""The ladder's own checks, with a recorded slot and a real process in place of its starter."""

import json
import subprocess
import threading

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.ghost_slot import ladder
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.shared.claims import claims_in
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._sweep.findings import Finding
from unit.on_hosts.daemon_data import recorded

(SLOT,) = json.loads(recorded("25.14", "cases.json"))["lost_release"]
(HAUNTED,) = [ad for ad in json.loads(recorded("25.14", "slots.json")) if ad["Name"] == SLOT]
IDLE = {**HAUNTED, "Activity": "Idle", "GlobalJobId": None, "JobId": None}
TAKEN = {**HAUNTED, "GlobalJobId": "ap1.pool.test#9.0#1", "JobId": "9.0"}  # a new job, on the same claim
READY = "ulimit -c 0; echo; exec sleep 600"


class Startd:
    """It refuses the first vacate. The slot is `before` while the starter lives, and `after` until it is vacated."""

    def __init__(self, starter, before, after):
        self.starter, self.before, self.after = starter, before, after
        self.vacates = 0

    def slots(self):
        if processes.is_running(self.starter):
            return [self.before]
        return [self.after] if self.vacates < 2 else []

    def vacate(self, slot):
        self.vacates += 1
        if self.vacates == 1:
            raise NoAnswerError("busy")


@pytest.fixture
def starter(tmp_path):
    child = subprocess.Popen(["env", "--default-signal=QUIT", "sh", "-c", READY], cwd=tmp_path, stdout=subprocess.PIPE)
    with child.stdout:
        child.stdout.readline()
    reaper = threading.Thread(target=child.wait)
    reaper.start()
    yield processes.read(child.pid)
    child.kill()
    reaper.join()


def free(startd):
    ghost = ladder.Ghost(
        Finding("1", "ghost_slot", SLOT, "leak", "job_gone", ""), *claims_in([HAUNTED]), startd.starter
    )
    (ended,) = ladder.Ladder(startd, vacate_seconds=60).free([ghost])
    return ended.verdict, ended.outcome, ended.outcome_reason


def test_after_a_signal_the_idle_claim_is_vacated(starter):
    startd = Startd(starter, HAUNTED, IDLE)
    assert (free(startd), startd.vacates) == (("leak", "cleared", "starter_ended"), 2)


def test_a_claim_that_has_a_new_job_by_then_is_left(starter):
    startd = Startd(starter, HAUNTED, TAKEN)
    assert (free(startd), startd.vacates) == (("leak", "cleared", "starter_ended"), 1)


def test_a_slot_name_that_another_job_has_taken_gets_nothing(starter):
    startd = Startd(starter, TAKEN, TAKEN)
    assert (free(startd), startd.vacates) == (("kept", "none", ""), 0)
    assert processes.is_running(starter)


def test_no_signal_once_the_slot_has_another_job(starter):
    startd = Startd(starter, HAUNTED, TAKEN)
    refuse = startd.vacate
    startd.vacate = lambda slot: (setattr(startd, "before", TAKEN), refuse(slot))
    free(startd)
    assert (startd.vacates, processes.is_running(starter)) == (1, True)
