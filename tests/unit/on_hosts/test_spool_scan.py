"""The scan finds what a listing of every folder would, and lists only those that differ from the one before."""

import errno
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import mounts, trees
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.scan import Scan
from unit.on_hosts.daemon_data import seeded

SANDBOXES = st.tuples(st.sampled_from([7, 10007]), st.sampled_from([0, 10000]), st.sampled_from(["", ".tmp"]))
CONTENTS = st.dictionaries(SANDBOXES, st.sampled_from(["folder", "folder", "file", "link"]), max_size=3)


def found_in(root):
    scan = Scan(str(root))
    scan.identify()
    assert not scan.unreadable
    return sorted((one.relative_path, one.cluster, one.proc) for one in scan.entries)


def make_cluster(root, jobs, endings=("",)):
    made = [(f"7/{proc}/cluster7.proc{proc}.subproc0{end}", 7, proc) for proc in range(jobs) for end in endings]
    for path, *__ in made:
        (root / path).mkdir(parents=True)
    return made


def test_scan_follows_no_link(tmp_path):
    for folder in "spool/7/0/cluster7.proc0.subproc0", "spool/8/0", "away/0/cluster9.proc0.subproc0":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "spool/9").symlink_to(tmp_path / "away")
    (tmp_path / "spool/7/0/cluster7.proc0.subproc0.tmp").symlink_to(tmp_path / "away")
    assert found_in(tmp_path / "spool") == [("7/0/cluster7.proc0.subproc0", 7, 0), ("8/0", 8, 0)]


@seeded
@given(usual=CONTENTS, departures=st.lists(st.one_of(st.just({}), CONTENTS), min_size=2, max_size=5))
def test_every_sandbox_is_found_whatever_its_neighbours_have(usual, departures):
    with tempfile.TemporaryDirectory() as root:
        expected = []
        for bucket, departure in enumerate(departures):
            Path(root, f"7/{bucket}").mkdir(parents=True)
            if not (content := {**usual, **departure}):
                expected.append((f"7/{bucket}", 7, bucket))
            for (cluster, first, end), sort in content.items():
                path = f"7/{bucket}/cluster{cluster}.proc{first + bucket}.subproc0{end}"
                if sort == "folder":
                    Path(root, path).mkdir()
                    expected.append((path, cluster, first + bucket))
                elif sort == "file":
                    Path(root, path).touch()
                else:
                    Path(root, path).symlink_to(root)
        assert found_in(root) == sorted(expected)


@pytest.mark.parametrize("in_its_place", ["nothing", "file", "link"])
def test_another_clusters_sandbox_is_not_taken_for_the_expected_one(tmp_path, in_its_place):
    first, (expected, *__) = make_cluster(tmp_path, 2)
    other = "7/1/cluster10007.proc1.subproc0"
    (tmp_path / expected).rename(tmp_path / other)
    if in_its_place == "file":
        (tmp_path / expected).touch()
    if in_its_place == "link":
        (tmp_path / expected).symlink_to(tmp_path / other)
    assert found_in(tmp_path) == [first, (other, 10007, 1)]


@pytest.mark.parametrize("links", [1, 2])
def test_a_file_system_that_does_not_count_links(tmp_path, monkeypatch, links):
    made, other, lstat = make_cluster(tmp_path, 2), "7/1/cluster10007.proc1.subproc0", os.lstat
    (tmp_path / other).mkdir()

    def without_count(*arguments, **named):
        status = lstat(*arguments, **named)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**{**fields, "st_nlink": links})

    monkeypatch.setattr(os, "lstat", without_count)
    assert found_in(tmp_path) == sorted([*made, (other, 10007, 1)])


def test_of_alike_jobs_only_the_first_is_listed(tmp_path, monkeypatch):
    made, listed, listdir = make_cluster(tmp_path, 5, ("", ".tmp")), [], os.listdir
    if (tmp_path / "7/0").stat().st_nlink != 4:
        pytest.skip("this file system does not count links")
    monkeypatch.setattr(mounts, "read", lambda: [mounts.Mount("0:1", "/", str(tmp_path), "ext4")])  # its own disk
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    assert found_in(tmp_path) == made
    assert len(listed) == 1


def test_a_mount_on_a_hash_directory_is_not_looked_into(tmp_path, monkeypatch):
    (first, __), enter = make_cluster(tmp_path, 2), trees.enter

    def refusing(parent, *names, **flags):
        if names == ("1",):
            raise OSError(errno.EXDEV, "Something is mounted on it")
        return enter(parent, *names, **flags)

    monkeypatch.setattr(mounts, "read", lambda: [mounts.Mount("0:1", "/", f"{tmp_path}/7/1", "ext4")])
    monkeypatch.setattr(trees, "enter", refusing)
    scan = Scan(str(tmp_path))
    scan.identify()
    assert ([one.relative_path for one in scan.entries], list(scan.unreadable)) == ([first[0]], ["7/1"])
