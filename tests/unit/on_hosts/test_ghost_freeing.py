"""The checks between the steps that free a slot, with a recorded slot and a real process in place of its starter."""

import json
import signal
import subprocess
import threading

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._deadlines import wait_for
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.startd import Startd as RealStartd
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import freeing
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.claims import claims_in
from unit.leaks import finding
from unit.on_hosts.daemon_data import recorded

(SLOT,) = json.loads(recorded("25.14", "cases.json"))["lost_release"]
(GHOST_AD,) = [ad for ad in json.loads(recorded("25.14", "slots.json")) if ad["Name"] == SLOT]
IDLE = {**GHOST_AD, "Activity": "Idle", "GlobalJobId": None, "JobId": None}
TAKEN = {**GHOST_AD, "GlobalJobId": "ap1.pool.test#9.0#1", "JobId": "9.0"}  # a new job, on the same claim
READY = "ulimit -c 0; echo; exec sleep 600"
WITH_HOOK = "trap 'sleep 1; exit' QUIT; echo; while :; do sleep 0.1; done"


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
def starter(tmp_path, request):
    script = getattr(request, "param", READY)
    child = subprocess.Popen(["env", "--default-signal=QUIT", "sh", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE)
    with child.stdout:
        child.stdout.readline()
    reaper = threading.Thread(target=child.wait)
    reaper.start()
    yield processes.read(child.pid)
    child.kill()
    reaper.join()


def free(startd, slot=GHOST_AD):
    ghost = freeing.Ghost(finding(SLOT), *claims_in([slot]), startd.starter)
    (ended,) = freeing.Freeing(startd, vacate_seconds=60).free([ghost])
    return ended.verdict, ended.outcome, ended.outcome_reason


def test_after_a_signal_the_idle_claim_is_vacated(starter):
    startd = Startd(starter, GHOST_AD, IDLE)
    assert (free(startd), startd.vacates) == (("leak", "cleared", "starter_ended"), 2)


def test_a_claim_that_has_a_new_job_by_then_is_left(starter):
    startd = Startd(starter, GHOST_AD, TAKEN)
    assert (free(startd), startd.vacates) == (("leak", "cleared", "starter_ended"), 1)


def test_a_slot_name_that_another_job_has_taken_gets_nothing(starter):
    startd = Startd(starter, TAKEN, TAKEN)
    assert (free(startd), startd.vacates) == (("kept", "none", ""), 0)
    assert processes.is_running(starter)


def test_no_signal_once_the_slot_has_another_job(starter):
    startd = Startd(starter, GHOST_AD, TAKEN)
    refuse = startd.vacate
    startd.vacate = lambda slot: (setattr(startd, "before", TAKEN), refuse(slot))
    free(startd)
    assert (startd.vacates, processes.is_running(starter)) == (1, True)


@pytest.mark.parametrize("starter", [WITH_HOOK], indirect=True)
def test_after_sigquit_an_exit_hook_gets_as_long_as_the_startd_would_give_it(starter, monkeypatch):
    monkeypatch.setattr(freeing, "SIGNAL_SECONDS", 0)
    assert free(Startd(starter, GHOST_AD, IDLE)) == ("leak", "cleared", "starter_ended")


def test_a_stopped_starter_is_killed_without_a_wait_for_sigquit(starter, monkeypatch):
    sent, send = [], processes.send
    send(starter, signal.SIGSTOP)
    assert wait_for(lambda: processes.current(starter).is_stopped, 60, 0.01)
    monkeypatch.setattr(processes, "send", lambda process, number: (sent.append(number), send(process, signal.SIGKILL)))
    assert (free(Startd(starter, GHOST_AD, IDLE)), sent) == (("leak", "cleared", "starter_killed"), [signal.SIGKILL])


def test_no_signal_while_an_accepted_vacate_does_its_work(starter):
    startd = Startd(starter, GHOST_AD, TAKEN)
    startd.vacate = lambda slot: threading.Timer(0.3, processes.send, (starter, signal.SIGKILL)).start()
    assert free(startd) == ("leak", "cleared", "vacated")


def test_an_idle_claim_of_somebody_else_is_left(starter):
    startd = Startd(starter, GHOST_AD, {**IDLE, "PublicClaimId": "another"})
    assert (free(startd), startd.vacates) == (("leak", "cleared", "starter_ended"), 1)


def test_a_slot_without_a_claim_is_not_taken_for_the_ghosts_idle_one(starter):
    preempting = {**GHOST_AD, "State": "Preempting", "PublicClaimId": None}
    startd = Startd(starter, preempting, {**IDLE, "State": "Unclaimed", "PublicClaimId": None})
    assert (free(startd, preempting), startd.vacates) == (("leak", "cleared", "starter_ended"), 1)


def test_an_idle_claim_is_checked_once_more_just_before_its_vacate(starter):
    startd = Startd(starter, GHOST_AD, TAKEN)
    answers = iter([[IDLE]])
    startd.slots = lambda: next(answers, [TAKEN])
    freeing.release(startd, [freeing.IdleClaim(*claims_in([GHOST_AD]))])
    assert startd.vacates == 0


def test_a_name_that_condor_vacate_would_take_for_the_node_is_refused():
    with pytest.raises(NoAnswerError, match="whole node"):
        RealStartd(None, "<10.0.0.1:9618>").vacate("ep1.pool.test")
