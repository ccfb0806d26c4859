"""Which job a starter that is gone ran, from a real starter's log."""

import os
import re
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import AS_ITS_HOLDER, Origin
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs import starts
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs.files import Log
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.families import Family
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.judge import Ruling, Trail
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.origins import with_origins
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.records import Detached, Marks
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.origins import group_in
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.past_jobs import (
    Trace,
    origin_of,
    start_of,
)
from unit.leaks import finding

LOG = (Path(__file__).parents[1] / "recorded/daemons/23.9/starter_log.txt").read_text() + "\n"
BEGAN = datetime(2026, 12, 30, 5, 12, 52).timestamp()
TRACE = Trace(127, "alice", 0, BEGAN + 3600)
LOGGED = Origin(job="1.0", schedd="ap1.pool.test", slot="slot1_1@ep1")
AD = {
    "ClusterId": 1,
    "ProcId": 0,
    "Owner": "alice",
    "User": "alice@pool.test",
    "AccountingGroup": "group_a.sub.al",
    "GlobalJobId": "two@ap1.pool.test#1.0#5",
    "RemoteHost": "slot1_1@ep1.pool.test",
    "CompletionDate": int(BEGAN) + 1,
    "RemoteWallClockTime": 1,
}


def another(pid=300, job="2.0", minute="05:30"):
    return LOG.replace("127", str(pid)).replace("ID: 1.0", f"ID: {job}").replace("05:12", minute)


@pytest.fixture
def told(tmp_path):
    def told(trace=TRACE, history=(), **texts):
        logs = []
        for number, (suffix, text) in enumerate(texts.items()):
            path = tmp_path / f"StarterLog.{suffix.replace('__', '.')}"
            path.write_text(text)
            os.utime(path, (0, BEGAN + 7200 + number))
            logs.append(Log(str(path)))
        start = start_of(trace, starts.starts_in(logs, [trace.pid]))
        return start and origin_of(start, history, "ep1")

    return told


def without_pids(text):
    return re.sub(r"\(pid:\d+\) ", "", text)


@pytest.mark.parametrize("form", [str, without_pids])
def test_the_log_names_the_job_and_not_its_neighbours(told, form):
    assert told(slot1_1=form(another(1270, minute="05:01") + LOG + another())) == LOGGED


def test_in_a_log_that_starters_share_only_lines_with_a_pid_count(told):
    mixed = "".join(one + other for one, other in zip(LOG.splitlines(True), another().splitlines(True)))
    assert told(local=mixed) == LOGGED._replace(slot="")
    assert told(local=without_pids(LOG)) is None


def test_the_history_adds_the_owner_and_the_group(told):
    assert told(history=[AD], slot1_1=LOG) == Origin(
        "alice@pool.test", "1.0", "two@ap1.pool.test", "group_a.sub", "slot1_1@ep1.pool.test"
    )
    assert told(history=[{**AD, "GlobalJobId": "ap2#9.0#5"}], slot1_1=LOG)[1:3] == ("1.0", "ap1.pool.test")


@pytest.mark.parametrize("other", [{"ProcId": 1}, {"RemoteHost": "slot1_2@ep1"}, {"RemoteWallClockTime": 900}])
def test_another_run_in_the_history_adds_nothing(told, other):
    assert told(history=[{**AD, **other}], slot1_1=LOG) == LOGGED


def test_a_pid_that_two_starters_had_names_no_job_unless_the_times_tell(told):
    logs = {"slot1_1": LOG, "slot1_2": another(127)}
    assert told(**logs) is None
    assert told(TRACE._replace(began_before=BEGAN + 60), **logs) == LOGGED
    assert told(TRACE._replace(began_after=BEGAN + 60), **logs).job == "2.0"


def test_a_later_starter_may_be_in_what_is_gone_or_was_not_read(told, monkeypatch):
    rotated = {"slot1_1": LOG, "slot1_2__old": another(), "slot1_2": another(301)}
    assert told(**rotated) is None
    assert told(TRACE._replace(began_before=BEGAN + 1), **rotated) == LOGGED  # it was still running then
    monkeypatch.setattr(starts, "MOST_BYTES", len(LOG))
    assert told(slot1_2=another(), slot1_1=LOG) is None


def test_a_line_in_a_jobs_arguments_names_no_other_job(told):
    line = "12/30/26 05:12:53 (pid:127) Starting a VANILLA universe job with ID: 99.0"
    assert told(slot1_1=LOG.replace("job.sh \n", f"job.sh \n{line}\n")) is None


def test_the_account_must_agree(told):
    assert told(TRACE._replace(account="bob"), slot1_1=LOG) is None
    silent = LOG.replace("Running job as user", "")
    assert told(slot1_1=silent) == LOGGED
    assert told(TRACE._replace(is_chosen=True), slot1_1=silent) is None


@pytest.mark.parametrize(("submitter", "group"), [("a.b.first.last@x", "a.b"), ("a.other", "a"), ("", "")])
def test_group_is_what_stands_before_the_user(submitter, group):
    assert group_in(submitter, "first.last@x") == group


OF_ALICE = LOGGED._replace(user="alice@pool.test")


def origin_of_orphans(reason, *accounts, held_by=None):
    job = "cgroup slot1_1" if reason == "cgroup" else "/e/dir_127"
    trail = Trail(
        job, reason, "", "/e/dir_127", "slot1_1" if reason == "cgroup" else None, ["starter"][: bool(held_by)]
    )
    family = Family(Ruling(trail, "leak", reason, ""), [Detached(None, Marks(0, name), 5, ()) for name in accounts])
    past = SimpleNamespace(origins=lambda traces: dict.fromkeys(traces, OF_ALICE))
    return with_origins([finding("x", thing=family, held_by=held_by)], past, "ep1")[0].origin


def test_orphans_are_of_a_job_only_on_the_kernels_word_or_their_own_accounts():
    of_the_slot = Origin(slot="slot1_1@ep1")
    assert origin_of_orphans("mount_namespace", "nobody", "nobody") == OF_ALICE
    assert origin_of_orphans("sandbox_named", "alice") == origin_of_orphans("cgroup", "alice") == OF_ALICE
    assert origin_of_orphans("sandbox_named", "nobody") == origin_of_orphans("sandbox_named", "slot1") == Origin()
    assert origin_of_orphans("cgroup", "alice", "alice") == of_the_slot
    assert origin_of_orphans("cgroup", "bob", "alice") == of_the_slot._replace(mixed_accounts=("alice", "bob"))
    assert origin_of_orphans("mount_namespace", "alice", held_by="ghost") is AS_ITS_HOLDER
    assert origin_of_orphans("sandbox_named", "nobody", held_by="ghost") is not AS_ITS_HOLDER
