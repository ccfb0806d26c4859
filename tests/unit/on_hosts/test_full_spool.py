"""What is given up on a full disk, and when a stopped schedd's log may speak for it."""

import os
import shutil
import time
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import mounts, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import (
    cleaner,
    full_disk,
    full_queues,
    quarantine,
    room,
    supervision,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import Queue
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.room import Amount, Room
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.roots import Root
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.supervision import Child
from unit.leaks import clear
from unit.on_hosts.daemon_data import path_of

MIB = 1 << 20


def no_answer(*__):
    raise NoAnswerError("it is down")


@pytest.fixture
def spool(tmp_path, monkeypatch):
    """Five leftovers of 1 MiB, the highest id the oldest, on a disk that is full until one of them goes."""
    root = tmp_path.resolve() / "spool"
    spool = SimpleNamespace(root=root, reserve=0, frees=True, warnings=[], started=[], child=Child("WaitForStartup"))
    spool.log_bytes, spool.free, spool.margin = 0, 0, MIB // 4
    spool.paths = [root / f"{cluster}/0/cluster{cluster}.proc0.subproc0" for cluster in range(9, 4, -1)]
    for path in spool.paths:
        path.mkdir(parents=True)
        (path / "data").write_bytes(os.urandom(MIB))
        time.sleep(0.02)
    (root / "job_queue.log").write_text("107 1\n103 0.0 NextClusterNum 100\n")
    queue = Queue("ap1", 1, 100, 1, frozenset(), frozenset(), queue_log=str(root / "job_queue.log"))

    def room_in(*__):
        unused = spool.free + (5 - len(list(tmp_path.rglob("data")))) * MIB * spool.frees
        free = Amount(max(0, unused - spool.reserve))
        return Room(free, Amount(unused), Amount(spool.margin), spool.log_bytes, size=20 * spool.reserve)

    monkeypatch.setattr(quarantine, "QUARANTINE_UID", os.geteuid())
    monkeypatch.setattr(full_disk, "room_in", room_in)
    monkeypatch.setattr(full_disk, "warn", spool.warnings.append)
    monkeypatch.setattr(full_disk, "queue_of", lambda *__: queue if spool.started else no_answer())
    monkeypatch.setattr(supervision, "child_of", lambda *__: spool.child)
    monkeypatch.setattr(supervision, "end_backoff", lambda *__: spool.started.append(True))
    monkeypatch.setattr(full_queues.FullQueues, "ask", lambda __: [queue])
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: [queue] if spool.free >= MIB else no_answer())
    spool.knobs = {"SPOOL": str(root)}
    return spool


def sweep(spool, leave_out=(), freed_after_the_look=0, **given):
    config = Config(spool.knobs)
    settings = options.read({**options.SWEEP, **cleaner.SPOOL.options}, {"min_age": "0", **given})
    root = Root(str(spool.root), (), (Daemon("SCHEDD", config),))
    condor = SimpleNamespace(machine="ap1", config=config, config_of=lambda __: config, timeout=0)
    one = cleaner.RootCleaner(condor, root, settings)
    found = list(map(options.policy_of(settings).screen, one.look({}).findings))
    due = [leak for leak in found if leak.is_due and leak.reason not in leave_out]
    spool.free += freed_after_the_look
    ended = list(clear(one, due))
    assert sorted(leak.id for leak in ended) == sorted(leak.id for leak in due)
    fates = {leak.subject: leak.outcome_reason for leak in (*found, *ended)}
    return [fates.get(str(path)) for path in (*spool.paths, spool.root)]


def test_the_oldest_go_for_good_and_the_rest_stay_restorable(spool):
    assert sweep(spool) == [*["deleted_for_room"] * 2, *["quarantined"] * 3, "room_made"]
    assert (spool.started, len(spool.warnings)) == ([True], 1)


def test_an_excluded_leftover_stays_and_the_next_goes_in_its_place(spool):
    fates = sweep(spool, exclude=[{"path": str(spool.paths[0])}])
    assert fates == ["", *["deleted_for_room"] * 2, *["quarantined"] * 2, "room_made"]


def test_it_goes_on_while_the_space_only_repays_roots_reserve(spool):
    spool.reserve = 2 * MIB
    assert sweep(spool) == [*["deleted_for_room"] * 4, "quarantined", "room_made"]


def test_it_stops_once_all_the_rest_could_not_repay_roots_reserve(spool):
    spool.reserve = 10 * MIB
    assert sweep(spool) == [*["deleted_for_room"] * 2, *["quarantined"] * 3, "still_full"]


def test_it_stops_deleting_where_that_frees_nothing(spool):
    spool.frees = False
    assert sweep(spool) == [*["deleted_for_room"] * 2, *["quarantined"] * 3, "still_full"]
    assert spool.started == []


@pytest.mark.parametrize(
    ("is_running", "free", "lost"),
    [(False, 0, 0), (True, 10 * MIB, 0), (True, 0, 2)],
    ids=["cannot start anyway", "has room to append", "needs room to append"],
)
def test_where_no_copy_of_the_log_can_fit_only_a_running_schedd_gets_its_margin(spool, is_running, free, lost):
    spool.log_bytes, spool.free, spool.started = 100 * MIB, free, [True] * is_running
    assert sweep(spool) == [*["deleted_for_room"] * lost, *["quarantined"] * (5 - lost), "still_full"]
    assert len(spool.started) == is_running


def test_a_schedd_is_started_with_less_than_the_margin_and_the_run_still_fails(spool):
    spool.log_bytes, spool.margin = MIB, 100 * MIB
    assert (sweep(spool), spool.started) == ([*["deleted_for_room"] * 5, "still_full"], [True])


def test_nothing_goes_for_good_unless_the_full_disk_is_due_too(spool):
    assert sweep(spool, leave_out=["full_disk"]) == [*["quarantined"] * 5, ""]


def test_nothing_goes_for_good_if_the_disk_is_no_longer_full(spool):
    assert sweep(spool, freed_after_the_look=2 * spool.margin) == [*["quarantined"] * 5, "room_made"]


def test_room_is_made_even_where_there_is_no_place_for_a_quarantine(spool):
    spool.knobs["EXECUTE"] = str(spool.root.parent)
    assert sweep(spool) == [*["deleted_for_room"] * 2, *["no_quarantine"] * 3, "room_made"]


def test_deleting_at_once_needs_no_place_for_a_quarantine(spool):
    spool.knobs["EXECUTE"], spool.free = str(spool.root.parent), MIB
    assert sweep(spool) == [*["no_quarantine"] * 5, None]
    assert sweep(spool, quarantine="0") == [*["deleted"] * 5, None]


@pytest.mark.parametrize(
    ("child", "knobs", "fate"),
    [
        (Child("Hold"), {}, "room_made"),
        (Child(), {}, "room_made"),
        (Child("Dead"), {"MASTER_HA_LIST": "schedd"}, "room_made"),
        (Child("Startup", 7), {}, "room_made"),
        (Child("Alive", 7), {}, "schedd_down"),
    ],
)
def test_only_a_schedd_that_its_master_is_waiting_to_start_is_started(spool, child, knobs, fate):
    spool.child, spool.knobs = child, {**spool.knobs, **knobs}
    assert (sweep(spool)[-1], spool.started) == (fate, [])


@pytest.mark.parametrize(
    ("blocks", "free_blocks", "inodes", "free_inodes", "is_full"),
    [
        (10**4, 200, 10**4, 200, False),
        (10**4, 100, 10**4, 200, True),  # a hundredth, but no room for a copy of the log as well
        (10**4, 200, 10**4, 99, True),
        (10**10, 30_000, 10**9, 1000, False),
        (10**4, 200, 0, 0, False),  # btrfs
        (0, 0, 0, 0, False),  # ramfs
    ],
)
def test_what_counts_as_full(tmp_path, monkeypatch, blocks, free_blocks, inodes, free_inodes, is_full):
    status = os.statvfs_result((4096, 4096, blocks, free_blocks, free_blocks, inodes, free_inodes, free_inodes, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda __: status)
    (tmp_path / "log").write_text("x")
    assert room.room_in(str(tmp_path), [str(tmp_path / "log"), str(tmp_path / "lost")]).is_full == is_full


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    log = tmp_path.resolve() / "job_queue.log"
    shutil.copy(path_of("25.14", "crashed_queue.log.txt"), log)
    daemon = Daemon("SCHEDD", Config({"SPOOL": str(log.parent)}))
    stopped = SimpleNamespace(log=log, knobs={}, schedds=[daemon], child=Child("WaitForStartup"), type="xfs")
    monkeypatch.setattr(full_queues, "queue_of", no_answer)
    monkeypatch.setattr(full_queues, "child_of", lambda *__: stopped.child)
    monkeypatch.setattr(mounts, "read", lambda: [mounts.Mount("8:1", "/", "/", stopped.type)])

    def ask(is_vouched_for=False):
        condor = SimpleNamespace(
            timeout=0, config_of=lambda __: Config(stopped.knobs), daemons=lambda __: stopped.schedds
        )
        return full_queues.FullQueues(condor, Root(str(log.parent), (), (daemon,)), is_vouched_for).ask()

    stopped.ask = ask
    assert ask()[0].jobs
    return stopped


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda one: {"child": Child("Alive", 7, "<127.0.0.1:1>")}, "it is down"),
        (lambda one: {"knobs": {"MASTER_HA_LIST": "SCHEDD"}}, "high availability"),
        (lambda one: {"type": "nfs4"}, "other hosts may write"),
        (lambda one: {"schedds": one.schedds * 2}, "another schedd has"),
    ],
)
def test_a_log_that_a_schedd_may_be_writing_proves_nothing(stopped, change, why):
    vars(stopped).update(change(stopped))
    with pytest.raises(NoAnswerError, match=why):
        stopped.ask()


def test_the_log_of_a_schedd_that_answers_from_another_host_is_not_read(stopped, monkeypatch):
    def elsewhere(*__):
        raise full_queues.OtherHostsSpoolError("it runs on ap9")

    monkeypatch.setattr(full_queues, "queue_of", elsewhere)
    with pytest.raises(NoAnswerError, match="ap9"):
        stopped.ask()


def test_a_shared_file_system_can_be_vouched_for(stopped):
    stopped.type = "nfs4"
    assert stopped.ask(is_vouched_for=True)[0].jobs


def test_a_log_that_a_schedd_without_a_master_has_open_proves_nothing(stopped, monkeypatch):
    stopped.child = Child()
    schedd = processes.read(os.getpid())._replace(name="condor_schedd")
    monkeypatch.setattr(processes, "all_running", lambda: [schedd])
    assert stopped.ask()[0].jobs
    with open(stopped.log), pytest.raises(NoAnswerError, match="open, but does not answer"):
        stopped.ask()


def test_a_log_that_grows_while_it_is_read_proves_nothing(stopped, monkeypatch):
    def read_and_append(*arguments, read=full_queues.queue_log.read):
        queue = read(*arguments)
        with open(stopped.log, "a") as log:
            log.write("x")
        return queue

    monkeypatch.setattr(full_queues.queue_log, "read", read_and_append)
    with pytest.raises(NoAnswerError, match="keeps changing"):
        stopped.ask()
