"""What keeps a sandbox from being deleted, on real folders and processes, with mount tables that are made up."""

import os
import subprocess
import time
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import file_use, mounts, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.mounts import Mount
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.execute_dir import cleaner, observer
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.shared.site import ExecuteRoot, Site

DISK = Mount("8:1", "/", "/", "ext4")


class Node:
    """One sandbox of a pid that no kernel gives out. Only the processes that a test starts are seen."""

    def __init__(self, root):
        self.root = str(root)
        self.sandbox = root / "dir_99999999"
        (self.sandbox / "scratch").mkdir(parents=True)
        self.own_mounts, self.other_mounts, self.children = [DISK], [DISK], []
        self.seen = {}

    def start(self, cwd="/"):
        self.children.append(subprocess.Popen(["sleep", "600"], cwd=cwd))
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
    assert [(one.reason, one.outcome) for one in root.clear(leaks)] == [ending]
    assert node.sandbox.exists() == (ending[1] != "cleared")


def test_starter_that_gets_the_pid_after_the_last_look_keeps_the_folder(node, monkeypatch):
    root = node.cleaner()
    leaks = root.look({}).findings
    starters = iter([None, processes.read(os.getpid())])
    monkeypatch.setattr(observer, "starter_of", lambda *__: next(starters))
    assert [one.reason for one in root.clear(leaks)] == ["changed"]
    assert node.sandbox.exists()
