"""What keeps a sandbox from being deleted, on real folders and processes, with mount tables that are made up."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import file_use, mounts, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.mounts import Mount
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.execute_dir import cleaner, observer
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import ExecuteRoot, Site
from unit.leaks import clear

DISK = Mount("8:1", "/", "/", "ext4")


class Node:
    """One sandbox of a pid that no kernel gives out. Only the processes that a test starts are seen."""

    def __init__(self, root):
        self.root = str(root)
        self.sandbox = root / "dir_99999999"
        (self.sandbox / "scratch").mkdir(parents=True)
        self.own_mounts, self.other_mounts, self.children = [DISK], [DISK], []
        self.seen = {}

    def start(self, cwd="/", argv=("sleep", "600"), **streams):
        self.children.append(subprocess.Popen(argv, cwd=cwd, **streams))
        self.seen[self.children[-1].pid] = processes.read(self.children[-1].pid)
        return self.children[-1]

    def cleaner(self, is_private=False, other_root="/srv/execute"):
        roots = tuple(ExecuteRoot(path, path, DISK.device, path) for path in (self.root, other_root))
        return cleaner.RootCleaner("ep1", roots[0], Site(roots, frozenset([os.getuid()])), is_private)

    def reasons(self, **options):
        return [finding.reason for finding in self.cleaner(**options).look({}).findings]


@pytest.fixture
def node(tmp_path, monkeypatch):
    node = Node(tmp_path.resolve())
    monkeypatch.setattr(cleaner, "require_root", lambda: None)
    monkeypatch.setattr(observer, "ProcessTable", lambda: SimpleNamespace(by_pid=node.seen))
    monkeypatch.setattr(file_use, "_view", lambda folder: (folder, "/"))
    monkeypatch.setattr(
        mounts, "read", lambda of="/proc/self": node.own_mounts if of == "/proc/self" else node.other_mounts
    )
    yield node
    for child in node.children:
        child.kill()
        child.wait()


def test_mount_that_only_another_namespace_has(node):
    node.start()
    assert node.reasons() == ["starter_gone"]
    node.other_mounts = [DISK, Mount("0:50", "/", f"{node.sandbox}/scratch", "tmpfs")]
    assert node.reasons() == ["holds_mount"]


def test_part_of_it_that_is_mounted_elsewhere(node):
    node.own_mounts = [DISK, Mount(DISK.device, f"{node.sandbox}/scratch", "/mnt", "ext4")]
    assert node.reasons() == ["holds_mount"]


def test_folder_that_is_or_holds_another_execute_root(node):
    assert node.reasons(other_root=str(node.sandbox)) == []
    assert node.reasons(other_root=f"{node.sandbox}/scratch") == []


def test_shared_file_system_needs_a_word_from_the_administrator(node):
    node.own_mounts = [DISK._replace(type="nfs4")]
    with pytest.raises(NoAnswerError, match="roots_are_private"):
        node.reasons()
    assert node.reasons(is_private=True) == ["starter_gone"]


def test_process_that_cannot_be_inspected_casts_doubt_only_while_it_lives(node, monkeypatch):
    def deny(use, process):
        raise PermissionError

    child = node.start()
    monkeypatch.setattr(file_use.FileUse, "places", deny)
    assert node.reasons() == ["users_unclear"]
    child.kill()
    child.wait()
    assert node.reasons() == ["starter_gone"]


def test_age_in_the_nested_layout_is_that_of_the_last_change_in_scratch(node):
    (sandbox,) = observer.sandboxes_in(node.root)
    assert time.time() - observer.last_change(sandbox._replace(changed_at=0)) < 3600


def replace_it(node):
    node.sandbox.rename(f"{node.root}/aside")
    node.sandbox.mkdir()


def share_it(node):
    node.own_mounts = [DISK._replace(type="nfs4")]


@pytest.mark.parametrize(
    ("change", "ending"),
    [
        (lambda node: None, ("starter_gone", "cleared")),
        (lambda node: node.start(node.sandbox / "scratch"), ("in_use", "none")),
        (replace_it, ("changed", "none")),
        (share_it, ("no_answer", "none")),
    ],
)
def test_last_look_before_deleting(node, change, ending):
    root = node.cleaner()
    leaks = root.look({}).findings
    change(node)
    assert [(one.reason, one.outcome) for one in clear(root, leaks)] == [ending]
    assert node.sandbox.exists() == (ending[1] != "cleared")


def test_starter_that_gets_the_pid_after_the_last_look_keeps_the_folder(node, monkeypatch):
    root = node.cleaner()
    leaks = root.look({}).findings
    starters = iter([None, processes.read(os.getpid())])
    monkeypatch.setattr(observer, "starter_of", lambda *__: next(starters))
    assert [one.reason for one in clear(root, leaks)] == ["changed"]
    assert node.sandbox.exists()


def test_only_folders_with_a_starters_name_are_looked_at(node):
    for name in "dir_3_0", "dir_07", "lost+found", "dir_99999998x":
        (node.sandbox.parent / name).mkdir()
    (node.sandbox.parent / "dir_99999997").symlink_to(node.sandbox)
    assert [one.name for one in observer.sandboxes_in(node.root)] == [node.sandbox.name]


@pytest.mark.parametrize(
    ("name", "parent", "is_daemons", "is_starter"),
    [
        ("condor_starter", "systemd", True, True),
        ("site_starter", "condor_startd", True, True),
        ("site_starter", "condor_schedd", True, True),
        ("sshd", "systemd", True, False),
        ("condor_starter", "condor_startd", False, False),
    ],
)
def test_which_process_with_its_pid_is_a_sandboxs_starter(monkeypatch, name, parent, is_daemons, is_starter):
    table = {os.getpid(): processes.Process(os.getpid(), 2, 1, name, "S"), 1: processes.Process(1, 1, 0, parent, "S")}
    monkeypatch.setattr(processes, "read", table.get)
    sandbox = observer.Sandbox("/execute", f"dir_{os.getpid()}", 1, 0)
    assert bool(observer.starter_of(sandbox, frozenset([os.getuid() + (not is_daemons)]))) == is_starter


def test_sandbox_of_a_live_starter_is_a_leak_only_with_that_starter_and_without_mounts(node, monkeypatch):
    starter = processes.read(os.getpid())
    monkeypatch.setattr(observer, "starter_of", lambda *__: starter)
    assert node.reasons() == []
    root, leaked = node.cleaner(), {starter.identity: "ghost"}
    leaks = root.look(leaked).findings
    assert [(one.reason, one.held_by) for one in leaks] == [("starter_leaked", "ghost")]
    assert ([one.reason for one in clear(root, leaks)], node.sandbox.exists()) == (["changed"], True)
    node.own_mounts = [DISK, Mount("0:50", "/", f"{node.sandbox}/scratch", "tmpfs")]
    assert [one.reason for one in root.look(leaked).findings] == ["holds_mount"]


def test_sandbox_that_its_starter_has_just_removed_is_no_leak(node, monkeypatch):
    monkeypatch.setattr(observer, "starter_of", lambda *__: shutil.rmtree(node.sandbox))
    assert node.reasons() == []


@pytest.mark.parametrize("way", ["open file", "program", "mount of its own"])
def test_each_way_of_using_a_sandbox_keeps_it(node, way):
    path = node.sandbox / "scratch" / "data"
    path.write_bytes(b"data")
    with path.open() as file:
        if way == "open file":
            node.start(stdin=file)
        elif way == "program":
            node.start(argv=[shutil.copy(shutil.which("sleep"), node.sandbox), "600"])
        else:
            node.start()
            node.other_mounts = [DISK, Mount(DISK.device, str(path.parent), "/srv", "ext4")]
    assert node.reasons() == ["in_use"]


def test_look_is_renewed_when_deleting_takes_long(node, monkeypatch):
    second = node.sandbox.with_name("dir_99999998")
    second.mkdir()
    root = node.cleaner()
    monkeypatch.setattr(root, "look_lifetime", 0)
    clearing = clear(root, sorted(root.look({}).findings, key=lambda leak: leak.subject == str(second)))
    assert next(clearing).outcome == "cleared"
    node.start(second)
    assert (next(clearing).reason, second.exists()) == ("in_use", True)


def test_file_that_is_only_mapped_keeps_a_sandbox(node):
    library = node.sandbox / "scratch" / "library"
    library.write_bytes(b"data")
    script = (
        "import ctypes, os, sys, time; file = os.open(sys.argv[1], os.O_RDONLY);"
        "ctypes.CDLL(None).mmap(None, ctypes.c_size_t(4), 1, 1, file, ctypes.c_long(0));"
        "os.close(file); os.close(1); time.sleep(600)"
    )
    with node.start(argv=[sys.executable, "-c", script, library], stdout=subprocess.PIPE).stdout as ready:
        ready.read()
    assert node.reasons() == ["in_use"]


def test_leak_has_an_age_for_the_minimum_to_apply_to(node):
    (leak,) = node.cleaner().look({}).findings
    assert 0 <= leak.age_seconds < 3600


def test_orphans_of_its_job_do_not_speak_for_a_visitor(node):
    visitor = node.start(node.sandbox)
    leaked = {str(node.sandbox): "orphans"}
    assert [one.reason for one in node.cleaner().look(leaked).findings] == ["in_use"]
    Path(f"/proc/{visitor.pid}/oom_score_adj").write_text("800")
    assert [one.held_by for one in node.cleaner().look(leaked).findings] == ["orphans"]
