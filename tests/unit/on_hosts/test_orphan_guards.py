"""What stands between a process and a signal. Only the processes that a test starts are seen."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._deadlines import wait_for
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import mounts, process_details, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.process_details import Details
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc import cleaner, ending, observer
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.ending import Ending
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import ExecuteRoot, Site, site_of
from unit.leaks import clear

NO_PID = 99999999
WAIT = "echo; read line"


class Node:
    """The test stands in for init, so each process that it starts has lost its parent."""

    def __init__(self, root):
        self.root = root
        self.site = Site((ExecuteRoot(str(root), str(root), "", ""),), frozenset())
        self.children, self.seen = [], set()

    def pids(self):
        for child in self.children:
            with suppress(psutil.Error):
                self.seen.update([psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)])
        return [one.pid for one in self.seen if one.is_running()]

    def start(self, script=WAIT, name="sh"):
        if not (self.root / name).exists():
            (self.root / name).symlink_to(shutil.which("sh"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.children.append(subprocess.Popen([self.root / name, "-c", script], cwd=self.root, **pipes))
        self.children[-1].stdout.readline()
        return processes.read(self.children[-1].pid)

    def go_on(self, process):
        (child,) = [one for one in self.children if one.pid == process.pid]
        os.write(child.stdin.fileno(), b"\n")
        child.stdout.readline()

    def job(self, script=WAIT, starter=NO_PID):
        enter = f"mkdir -p dir_{starter}; cd dir_{starter}; echo 800 >/proc/self/oom_score_adj"
        return self.start(f"{enter}; _CONDOR_SCRATCH_DIR=$PWD exec sh -c '{script}'")

    def starter(self):
        return self.start(f"mkdir dir_$$; cd dir_$$; {WAIT}")

    def cleaner(self, grace=60):
        orphans = cleaner.OrphanProcesses(
            SimpleNamespace(label="", machine="ep1", daemons=lambda name: []), {"grace": grace}
        )
        orphans._site = self.site
        return orphans

    def reasons(self):
        return [finding.reason for finding in self.cleaner().look({}).findings]

    def starters(self):
        return [starter.process.pid for starter in observer.Observer(self.site).snapshot().starters]


@pytest.fixture
def node(tmp_path, monkeypatch):
    node = Node(tmp_path.resolve())
    monkeypatch.setattr(psutil, "pids", node.pids)
    monkeypatch.setattr(observer, "INIT", os.getpid())
    monkeypatch.setattr(cleaner, "require_root", lambda: None)
    monkeypatch.setattr(ending, "QUIET_SECONDS", 0.05)
    yield node
    node.pids()
    for one in node.seen:
        with suppress(psutil.Error):
            one.kill()
    for child in node.children:
        child.communicate()


def leaks_of(orphans):
    return [finding for finding in orphans.look({}).findings if finding.verdict == "leak"]


def endings(orphans, leaks, *rules):
    return [one.outcome_reason or one.reason for one in clear(orphans, leaks, *rules)]


def test_only_the_given_leak_is_ended(node):
    chosen, other, healthy = node.job(), node.job(starter=NO_PID + 1), node.job(starter=node.starter().pid)
    orphans = node.cleaner()
    leaks = {leak.details["pids"][0]: leak for leak in leaks_of(orphans)}
    assert set(leaks) == {chosen.pid, other.pid}
    assert endings(orphans, [leaks[chosen.pid]]) == ["terminated"]
    assert [processes.is_running(one) for one in (chosen, other, healthy)] == [False, True, True]


def test_an_orphan_that_has_lost_its_trace_at_the_last_look_is_not_said_to_have_gone(node):
    orphan, orphans = node.job(), node.cleaner()
    leaks = leaks_of(orphans)
    orphans._site = node.site._replace(roots=())
    assert (endings(orphans, leaks), processes.is_running(orphan)) == (["changed"], True)


def test_what_has_a_parent_is_no_orphan(node, monkeypatch):
    node.job()
    monkeypatch.setattr(observer, "INIT", NO_PID)
    assert node.reasons() == []


def test_what_points_to_the_same_job_but_is_no_leak_gets_no_signal(node):
    node.job()
    visitor = node.start(f"cd dir_{NO_PID}; {WAIT}")
    orphans = node.cleaner()
    assert endings(orphans, leaks_of(orphans)) == ["terminated"]
    assert processes.is_running(visitor)


def test_stopped_orphan_may_tidy_up_and_what_it_starts_for_that_gets_no_term(node):
    orphan = node.job(f'trap "sleep 0.5 && touch tidy; exit" TERM; {WAIT}')
    processes.send(orphan, signal.SIGSTOP)
    assert wait_for(lambda: processes.current(orphan).is_stopped, 60, 0.01)
    orphans = node.cleaner(grace=10)
    assert endings(orphans, leaks_of(orphans)) == ["terminated"]
    assert (node.root / f"dir_{NO_PID}" / "tidy").exists()


def test_orphan_that_ignores_term_is_killed(node):
    node.job(f'trap "" TERM; {WAIT}')
    orphans = node.cleaner(grace=0)
    assert endings(orphans, leaks_of(orphans)) == ["killed"]


def test_exclusion_that_matches_only_at_the_last_look_protects_the_family(node):
    orphan = node.job()
    orphans = node.cleaner()
    leaks = leaks_of(orphans)
    node.job(f": precious; {WAIT}")
    assert (endings(orphans, leaks, {"command": "*precious*"}), processes.is_running(orphan)) == (["changed"], True)


def test_family_that_another_account_has_joined_by_the_last_look_is_left(node, monkeypatch):
    orphan, orphans = node.job(), node.cleaner()
    leaks = leaks_of(orphans)
    monkeypatch.setattr(observer.accounts, "name_of", lambda uid: "bob")
    assert (endings(orphans, leaks), processes.is_running(orphan)) == (["changed"], True)


def test_what_another_account_leaves_on_the_same_trail_meanwhile_gets_no_signal(node):
    orphan = node.job()
    (leak,) = leaks_of(node.cleaner())
    Ending(observer.Observer(node.site), {leak.job: {"bob"}}).run(0)
    assert processes.is_running(orphan)


def test_starter_that_shows_only_at_the_last_look_protects_the_family(node):
    starter = node.start(f"{WAIT}; cd dir_$$; {WAIT}")
    process = node.job(starter=starter.pid)
    orphans = node.cleaner()
    leaks = leaks_of(orphans)
    node.go_on(starter)
    assert (endings(orphans, leaks), processes.is_running(process)) == (["changed"], True)


def test_young_process_that_becomes_a_starter_is_seen_by_the_next_snapshot(node):
    starter = node.start(f"{WAIT}; mkdir dir_$$; cd dir_$$; {WAIT}")
    watching = observer.Observer(node.site)
    assert watching.snapshot().starters == ()
    node.go_on(starter)
    assert [one.process.pid for one in watching.snapshot().starters] == [starter.pid]


def test_starter_that_is_remembered_stays_one_and_its_children_are_read_anew(node, monkeypatch):
    starter = node.start(f"mkdir dir_$$; cd dir_$$; {WAIT}; sleep 600 >/dev/null & {WAIT}")
    monkeypatch.setattr(processes, "age", lambda __: 3600)
    watching = observer.Observer(node.site)
    assert [len(one.children) for one in watching.snapshot().starters] == [0]
    node.go_on(starter)
    assert [len(one.children) for one in watching.snapshot().starters] == [1]


def test_slot_of_a_starter_before_its_exec_is_not_remembered(node):
    starter = node.start(f"mkdir dir_$$; cd dir_$$; {WAIT}; exec sh -c '{WAIT}' -a slot1_2")
    watching = observer.Observer(node.site)
    assert [one.slot for one in watching.snapshot().starters] == [None]
    node.go_on(starter)
    assert [one.slot for one in watching.snapshot().starters] == ["slot1_2"]


def test_a_starters_name_counts_only_with_a_daemons_account(node):
    named = node.start(name="condor_starter")
    assert node.starters() == []
    node.site = node.site._replace(daemon_uids=frozenset([os.getuid()]))
    assert node.starters() == [named.pid]


def test_starter_in_its_sandbox_is_no_suspect(node):
    node.starter()
    assert node.reasons() == []


def test_process_that_cannot_be_inspected_is_never_shown_as_clean(node, monkeypatch):
    def deny(details):
        raise PermissionError

    node.job()
    monkeypatch.setattr(Details, "status", deny)
    assert node.reasons() == ["no_answer"]


def test_marks_count_only_if_the_pid_was_still_the_same_process_afterwards(node, monkeypatch):
    node.job()
    monkeypatch.setattr(Details, "shares_our_root", lambda __: False)
    assert node.reasons() == ["no_job_named"]
    monkeypatch.setattr(processes, "current", lambda __: None)
    assert node.reasons() == []


def test_starters_are_listed_after_the_suspects_were_read(node, monkeypatch):
    starter = node.starter()
    node.job(starter=starter.pid)
    hidden, status = {starter.pid}, Details.status
    monkeypatch.setattr(psutil, "pids", lambda: set(node.pids()) - hidden)
    monkeypatch.setattr(Details, "status", lambda details: hidden.clear() or status(details))
    assert node.reasons() == ["job_running"]


def test_process_in_another_pid_namespace_is_not_judged_by_its_paths(node, monkeypatch):
    node.job()
    monkeypatch.setattr(Details, "shares_our", lambda __, namespace: namespace != "pid")
    assert node.reasons() == []


def test_where_the_master_has_a_service_nothing_outside_it_is_htcondors(node, monkeypatch):
    node.job()
    master = node.start(name="condor_master")
    units = {f"/proc/{master.pid}": "/system.slice/condor.service"}
    monkeypatch.setattr(Details, "cgroups", lambda details: (units.get(details._folder, "/user.slice"),))
    assert node.reasons() == ["sandbox_named"]  # anyone can take that name
    monkeypatch.setattr(observer, "daemons_named", lambda *__: [master])
    assert node.reasons() == ["not_started_by_htcondor"]


def test_paths_of_a_process_with_another_root_name_nothing_here(node, monkeypatch):
    node.job()
    assert node.reasons() == ["sandbox_named"]
    monkeypatch.setattr(Details, "shares_our_root", lambda __: False)
    assert node.reasons() == ["no_job_named"]


def test_group_that_a_login_has_too_is_no_tracking_group(node, monkeypatch):
    node.job()
    node.site = node.site._replace(tracking_gids=range(7500, 7600))
    monkeypatch.setattr(Details, "status", lambda __: process_details.Status(os.getuid(), (7501,), False))
    assert node.reasons() == ["tracking_gid"]
    monkeypatch.setattr(observer.accounts, "groups_of", lambda __: {7501})
    assert node.reasons() == ["sandbox_named"]


def test_mount_that_the_host_has_too_is_no_trace(node, monkeypatch):
    node.job()
    node.site = Site((ExecuteRoot("/execute", "/execute", "8:1", "/execute"),), frozenset())
    table = [mounts.Mount("8:1", "/execute/dir_7/tmp", "/tmp", "ext4")]
    monkeypatch.setattr(Details, "shares_our", lambda __, namespace: namespace != "mnt")
    monkeypatch.setattr(Details, "mounts", lambda __: table)
    assert node.reasons() == ["mount_namespace"]
    monkeypatch.setattr(mounts, "read", lambda: table)
    assert node.reasons() == ["no_job_named"]


@pytest.mark.parametrize(
    ("link", "mounted", "is_ours"), [("/", "8:1", True), ("/jail", "8:1", False), ("/", "0:50", False)]
)
def test_root_is_compared_without_touching_it(monkeypatch, link, mounted, is_ours):
    details = Details(processes.Process(NO_PID, 5, 1, "sleep", "S"))  # all that is not faked here fails
    monkeypatch.setattr(process_details, "os", SimpleNamespace(readlink=lambda p: link if p.endswith("root") else p))
    monkeypatch.setattr(mounts, "read", lambda of=None: [mounts.Mount(mounted if of else "8:1", "/", "/", "ext4")])
    assert details.shares_our_root() == is_ours


@pytest.mark.parametrize(("startds", "gids"), [(1, range(7500, 7600)), (2, range(0))])
def test_groups_are_evidence_only_where_one_startd_gives_them_out(tmp_path, startds, gids):
    tracking = {"USE_GID_PROCESS_TRACKING": "True", "MIN_TRACKING_GID": "7500", "MAX_TRACKING_GID": "7599"}
    config = Config({"EXECUTE": str(tmp_path), **tracking})
    condor = SimpleNamespace(daemons=lambda __: [SimpleNamespace(config=config)] * startds, config_of=lambda __: config)
    assert site_of(condor).tracking_gids == gids
