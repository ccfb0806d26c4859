"""Measuring and removing whatever a job's owner has built."""

import errno
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import openat2, trees
from unit.on_hosts.daemon_data import seeded

NAMES = st.binary(min_size=1, max_size=20).filter(lambda name: name not in (b".", b"..") and not set(name) & {0, 47})
LEAVES = st.sampled_from(["file", "fifo", "link to folder", "link to file", "hard link", "loop"])
TREES = st.recursive(LEAVES, lambda inner: st.dictionaries(NAMES, inner, max_size=4), max_leaves=15)


@pytest.fixture(autouse=True, scope="module", params=["openat2", "older kernel"])
def kernel(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "older kernel":
            patch.setattr(openat2, "attempt", lambda *__: None)
        yield


def build(path, tree, outside):
    if isinstance(tree, dict):
        path.mkdir()
        for name, inner in tree.items():
            build(path / os.fsdecode(name), inner, outside)
    elif tree == "file":
        path.write_bytes(b"x" * 5000)
    elif tree == "fifo":
        os.mkfifo(path)
    elif tree == "hard link":
        os.link(outside / "data", path)
    else:
        path.symlink_to({"link to folder": outside, "link to file": outside / "data", "loop": path}[tree])


def canary(folder):
    (folder / "outside").mkdir()
    (folder / "outside/data").write_text("keep")
    return folder / "outside"


def remove(folder, name="tree"):
    with trees.opened(str(folder)) as parent:
        trees.remove(parent, name)


@seeded
@given(TREES)
def test_any_tree_is_measured_like_du_and_goes_alone(tree):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outside = canary(folder)
        build(folder / "tree", tree, outside)
        used = subprocess.run(["du", "-sB1", folder / "tree"], capture_output=True, check=True).stdout
        with trees.opened(name) as parent:
            assert trees.measure(parent, "tree") == int(used.split()[0])
            is_flat = isinstance(tree, dict) and not any(
                isinstance(one, dict) or one == "hard link" for one in tree.values()
            )
            status, size = trees.at_a_glance(parent, "tree")
            assert (status.st_ino, size) == (
                (folder / "tree").lstat().st_ino,
                int(used.split()[0]) if is_flat else None,
            )
        remove(folder)
        assert (os.listdir(folder), (outside / "data").read_text()) == (["outside"], "keep")


def test_depth_costs_no_descriptors(tmp_path):
    (tmp_path / "tree").mkdir()
    for __ in range(1500):
        (tmp_path / "new").mkdir()
        (tmp_path / "tree").rename(tmp_path / "new/deep")
        (tmp_path / "new").rename(tmp_path / "tree")
    limits, before = resource.getrlimit(resource.RLIMIT_NOFILE), os.listdir("/proc/self/fd")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, before)) + 10, limits[1]))
    try:
        remove(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (os.listdir(tmp_path), len(os.listdir("/proc/self/fd"))) == ([], len(before))


def test_a_path_passes_no_link_and_no_mount(tmp_path):
    (tmp_path / "link").symlink_to(canary(tmp_path))
    with pytest.raises(NotADirectoryError), trees.opened(str(tmp_path), "link"):
        pass
    (tmp_path / "outside/inner").mkdir()
    with pytest.raises(NotADirectoryError), trees.opened(str(tmp_path), "link", "inner"):
        pass
    for names in ("proc",), ("proc", "sys"):
        with pytest.raises(OSError, match="mounted on it"), trees.opened("/", *names):
            pass


@pytest.mark.parametrize("below", [(), ("sys",)])
def test_a_passage_passes_no_link_and_no_mount(tmp_path, below):
    (tmp_path / "link").symlink_to(canary(tmp_path))
    (tmp_path / "outside/sys").mkdir()
    with trees.opened(str(tmp_path)) as top, pytest.raises(NotADirectoryError):
        trees.enter(top, "link", *below, flags=trees.PASSAGE)
    with trees.opened("/") as top, pytest.raises(OSError, match="mounted on it"):
        trees.enter(top, "proc", *below, flags=trees.PASSAGE)


def test_all_goes_but_a_mount_and_the_way_to_it(tmp_path, monkeypatch):
    build(tmp_path / "tree", {b"a": {b"mount": {b"data": "file"}, b"x": "file"}, b"b": {b"y": "file"}}, None)
    point = (tmp_path / "tree/a/mount").stat().st_ino
    monkeypatch.setattr(openat2, "attempt", lambda *__: None)
    monkeypatch.setattr(trees, "_mount_id", lambda folder: os.fstat(folder).st_ino == point)
    with pytest.raises(OSError, match="mounted on it"):
        remove(tmp_path)
    assert sorted(path.name for path in (tmp_path / "tree").rglob("*")) == ["a", "data", "mount"]


def on_first_unlink(monkeypatch, mischief):
    unlink = os.unlink

    def once(*arguments, **options):
        monkeypatch.setattr(os, "unlink", unlink)
        mischief()
        unlink(*arguments, **options)

    monkeypatch.setattr(os, "unlink", once)


def test_a_folder_swapped_for_a_link_in_mid_walk_is_not_followed(tmp_path, monkeypatch):
    outside, inner = canary(tmp_path), tmp_path / "tree/inner"
    build(tmp_path / "tree", {b"file": "file", b"inner": {}}, None)
    on_first_unlink(monkeypatch, lambda: (inner.rmdir(), inner.symlink_to(outside)))
    with pytest.raises(NotADirectoryError):
        remove(tmp_path)
    assert os.listdir(outside) == ["data"]


def test_a_folder_moved_away_in_mid_walk_does_not_lead_outside(tmp_path, monkeypatch):
    outside = canary(tmp_path)
    build(tmp_path / "tree", {b"a": {b"file": "file"}, b"b": {b"file": "file"}}, None)
    build(outside / "a", {b"precious": "file"}, None)
    build(outside / "b", {b"precious": "file"}, None)
    last = os.listdir(tmp_path / "tree")[-1]  # the first to be entered
    on_first_unlink(monkeypatch, lambda: (tmp_path / "tree" / last).rename(outside / "moved"))
    with pytest.raises(OSError, match="moved away") as raised:
        remove(tmp_path)
    assert (raised.value.errno, len(list(outside.glob("*/precious")))) == (errno.ESTALE, 2)
