"""The readers of /proc, on recorded files and on real child processes."""

import os
import re
import signal
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._deadlines import wait_for
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import (
    accounts,
    mounts,
    process_details,
    processes,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.mounts import Mount
from unit.on_hosts.daemon_data import each_version, recorded, seeded


@pytest.fixture
def child(tmp_path):
    with open(tmp_path / "output", "w") as output:
        running = subprocess.Popen(["sleep", "600"], cwd=tmp_path, stdout=output)
    yield running
    running.kill()
    running.wait()


@each_version
@seeded
@given(name=st.binary(max_size=15) | st.sampled_from([b") R 7 (", b"a) Z 1 1", b"\n"]))
def test_no_process_name_shifts_the_other_fields(version, name):
    line = recorded(version, "stat-orphan.txt").encode()
    fields = line.split()
    expected = processes.Process(int(fields[0]), int(fields[21]), 1, os.fsdecode(name), "S")
    assert processes.parse_stat(line.replace(b"sleep", name)) == expected


@pytest.mark.parametrize(("state", "threads", "is_dead"), [("Z", 1, True), ("Z", 2, False), ("D", 1, False)])
def test_a_zombie_with_running_threads_is_alive(state, threads, is_dead):
    assert processes.Process(2, 0, 1, "x", state, threads).is_dead == is_dead


@each_version
def test_status(version):
    text = recorded(version, "status-orphan.txt")
    assert process_details.parse_status(text) == (1000, (1000,), False)
    for pending, is_kill in ("0000000000000100", True), ("0000000000004000", False):
        assert process_details.parse_status(re.sub(r"(ShdPnd:\t)\w+", rf"\g<1>{pending}", text))[2] == is_kill
    assert process_details.parse_status(re.sub(r"Groups:.*", "Groups:\t", text)).groups == ()


def test_cgroups_of_both_versions():
    assert process_details.parse_cgroups(recorded("23.9", "cgroup-v1.txt")) == (
        "/",
        "/htcondor/condor_var_lib_condor_execute_slot1_2@ep2.pool.test",
        "/system.slice/condor.service/leaf",
    )
    assert process_details.parse_cgroups("0::/a:b\n") == ("/a:b",)


@each_version
def test_a_jobs_mounts_name_its_deleted_sandbox(version):
    table = mounts.parse(recorded(version, "mountinfo-orphan.txt").encode())
    device, path = mounts.locate(table, "/tmp/file")  # the job's /tmp hides the host's
    assert device == mounts.holding(table, "/").device
    assert re.fullmatch(r"/var/lib/condor/execute/dir_\d+/(scratch/)?tmp/file", path)


@seeded
@given(st.binary(min_size=1).filter(lambda name: b"/" not in name))
def test_any_bytes_in_a_mount_point(name):
    escaped = re.sub(rb"[ \t\n\\]", lambda found: b"\\%03o" % found[0][0], name)
    line = b"1 2 0:3 /" + escaped + b" /" + escaped + b" rw shared:1 master:2 - nfs4 - rw\n"
    path = f"/{os.fsdecode(name)}"
    assert mounts.parse(line) == [Mount("0:3", path, path, "nfs4")]


def test_a_longer_name_is_not_inside_a_shorter_one():
    table = [Mount("0:1", "/", "/", "ext4"), Mount("0:2", "/export", "/spool", "nfs4")]
    assert (mounts.locate(table, "/spool2/a"), mounts.locate(table, "/spool/a")) == (
        ("0:1", "/spool2/a"),
        ("0:2", "/export/a"),
    )


def test_only_a_file_system_known_to_be_local_is_this_hosts_alone():
    local, others = ["ext4", "xfs", "tmpfs", "overlay"], ["nfs4", "fuse.glusterfs", "dvs", "cvfs", ""]
    assert [name for name in local + others if Mount("0:1", "/", "/", name).is_shared] == others


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_a_reused_pid_gets_no_signal(child, monkeypatch, has_pidfd):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    process = processes.read(child.pid)
    earlier = process._replace(start=process.start - 1)
    assert (processes.current(earlier), processes.arguments(earlier)) == (None, [])
    processes.send(earlier, signal.SIGKILL)
    processes.send(process, signal.SIGTERM)
    assert child.wait(60) == -signal.SIGTERM
    processes.send(process, signal.SIGKILL)
    assert processes.read(child.pid) is None


def test_a_reused_pid_has_no_children(child):
    table = processes.ProcessTable()
    us = table.by_pid[os.getpid()]
    assert child.pid in [member.pid for member in table.families([us])]
    assert table.children(us._replace(start=us.start - 1)) == []
    assert next(table.ancestors(table.by_pid[child.pid])) == us


def test_details_show_deleted_files(child, tmp_path):
    process = processes.read(child.pid)
    assert wait_for(lambda: processes.command(process) == "sleep 600", 60)
    (tmp_path / "output").unlink()
    details = process_details.Details(process)
    assert f"{tmp_path.resolve()}/output (deleted)" in details.open_paths()
    assert (details.cwd(), details.status().uid) == (str(tmp_path.resolve()), os.getuid())
    assert details.shares_our_root()


def test_an_account_that_is_gone_keeps_its_number():
    assert (accounts.name_of(0), accounts.uid_of("root")) == ("root", 0)
    assert (accounts.name_of(2**31 - 5), accounts.groups_of(2**31 - 5)) == (str(2**31 - 5), frozenset())
    assert accounts.uid_of("no such account") is None


def test_what_is_read_without_psutil_agrees_with_psutil(tmp_path):
    program = [sys.executable, "-c", "print(flush=True); open(0).read()", "two words"]
    with (
        open(tmp_path / "log", "w") as log,
        subprocess.Popen(program, env={"A": "b=c"}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as child,
    ):
        child.stdout.readline()
        (process,) = [one for one in processes.all_running() if one.pid == child.pid]
        details, known = process_details.Details(process), psutil.Process(child.pid)
        assert details.arguments()[:-1] == known.cmdline() == program
        assert details.environment() == known.environ() == {"A": "b=c"}
        assert details.all_gids() == {*known.gids(), *os.getgroups()}
        assert {log.name, known.exe()} <= set(details.open_paths()) & set(details.all_paths_in_use())
    assert details.arguments() == []


def test_a_hidden_process_is_an_error_unless_the_caller_can_do_without(monkeypatch):
    def read(pid, read=processes.read):
        if pid != os.getpid():
            raise PermissionError
        return read(pid)

    monkeypatch.setattr(processes, "read", read)
    assert [process.pid for process in processes.all_running(skip_hidden=True)] == [os.getpid()]
    with pytest.raises(PermissionError):
        processes.all_running()
