"""What stands between a cgroup, container or volume and its removal."""

import os
import shutil
import subprocess
import time

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.mounts import Mount
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.job_leftover.cleaner import JobLeftovers
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.volumes import JobVolumes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers import starters, volumes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers.records import (
    ReplacedError,
)
from unit.leaks import clear
from unit.on_hosts import test_orphan_guards
from unit.on_hosts.kind_cases import Condor
from unit.on_hosts.leftover_host import LVS, NO_PID, STARTD, UUID, VOLUME, LeftoverHost, starter

node = test_orphan_guards.node
REMOVALS = [
    "docker rm --force --volumes c0ffee",
    f"lvremove --autobackup=n --yes --select lv_uuid={UUID} condor_STARTD",
]


@pytest.fixture
def host(tmp_path, monkeypatch):
    return LeftoverHost(tmp_path.resolve(), monkeypatch, Condor)


@pytest.fixture
def full(host):
    host.add_cgroup(), host.add_container(), host.add_volume()
    return host


def look(host, leaked=None, **knobs):
    return JobLeftovers(host.condor(**knobs), {}).look(leaked or {}).findings


def reasons(host, *leaked, **knobs):
    return [one.reason for one in look(host, *leaked, **knobs)]


def endings(host, leaks):
    return [one.outcome_reason or one.reason for one in clear(JobLeftovers(host.condor(), {}), leaks)]


def make_anew(cgroup):
    """As the slot's next starter does. Another file system than the cgroups' would reuse the inode."""
    cgroup.rename(cgroup.with_name("earlier"))
    (cgroup / "job.scope").mkdir(parents=True)


def test_they_go_in_order_and_by_identity(host):
    host.add_cgroup(), host.add_container(), host.add_volume(mounted_at=f"{host.sandbox}/scratch")
    assert endings(host, look(host)[::-1]) == ["removed"] * 3
    assert host.done == [REMOVALS[0], f"umount --no-canonicalize {host.sandbox}/scratch", REMOVALS[1]]
    assert not host.cgroup.exists()


@pytest.mark.parametrize(
    ("living", "left"),
    [
        (starter(), []),
        (starter(7, volume="slot1_2+495_4"), ["container", "volume"]),  # the slot's next job
        (starter(7, volume=None), ["container"]),  # before 23.9
        (starter(7, "slot1_20", None), ["container", "volume", "cgroup"]),
        (starter(7, "slot1_2", "other", has_other_pids=True), ["volume"]),
        (starter(7, None, None), ["container", "owner_unclear", "owner_unclear"]),
    ],
)
def test_what_a_starter_may_own_is_no_leak(full, living, left):
    full.starters.append(living)
    assert [reason.removesuffix("_without_starter") for reason in reasons(full)] == left


def test_what_is_anothers_is_not_listed(full):
    for old, new in ("ep1.pool.test", "pod7.pool.test"), ("_execute_", "_other_"):
        full.cgroup.with_name(full.cgroup.name.replace(old, new)).mkdir()
    shutil.rmtree(full.cgroup)
    full.containers[0]["Mounts"] = [{"Source": f"/opt/other/dir_{NO_PID}"}, {"Source": f"{full.execute}/dir_7"}]
    own = full.volumes.pop()
    younger = {"lv_name": f"slot1_2+{NO_PID}_1", "lv_time": str(int(time.time()) + 10**8)}
    full.volumes += [
        {**own, **other} for other in ({"vg_name": "a"}, {"lv_tags": ""}, {"lv_name": "site-data"}, younger)
    ]
    assert reasons(full) == []


def test_volume_of_an_earlier_startd_is_ours_and_that_of_a_running_one_is_not(node):
    __, listed = volumes.listed_in(LVS, "condor_STARTD")
    other = node.start(name="condor_startd")
    for startd in STARTD, None:
        assert volumes.may_be_ours(listed._replace(startd_pid=NO_PID, made_at=0), startd)
        assert not volumes.may_be_ours(listed._replace(startd_pid=other.pid, made_at=0), startd)


@pytest.mark.parametrize("report", ["", LVS[:200], "{}", '{"report": [{"lv": [{}]}]}'])
def test_cut_list_of_volumes_is_no_answer(report):
    with pytest.raises(NoAnswerError):
        volumes.listed_in(report, "condor_STARTD")


def test_volume_that_the_startd_retries_is_left_to_it(host):
    host.add_volume()
    newer = {"CONDOR_VERSION": "24.5.1"}
    assert [(one.verdict, one.reason) for one in look(host, **newer)] == [("kept", "startd_retries")]
    assert reasons(host, **newer, STARTD_CLEANUP_REMINDER_TIMER_INTERVAL="0") == ["volume_without_starter"]
    shutil.rmtree(host.folder / "sys")  # not active
    assert reasons(host, **newer) == ["volume_without_starter"]


def test_volume_that_someone_else_has_mounted_or_mounted_something_in_stays(host):
    host.add_volume(mounted_at="/mnt/rescue")
    assert reasons(host) == ["in_use"]
    host.mounts[:] = [Mount("253:1", "/", host.sandbox, "ext4"), Mount("0:9", "/", f"{host.sandbox}/data", "nfs")]
    assert reasons(host) == ["in_use"]
    host.mounts.clear()
    (host.folder / "sys/fs/ext4/dm-1").mkdir(parents=True)  # in some other namespace
    assert reasons(host) == ["in_use"]


def test_device_whose_number_has_come_back_is_not_unmounted(host):
    host.add_volume(mounted_at=host.sandbox)
    (leak,) = look(host)
    host.add_device(1, "condor_STARTD-slot1_2+495_4", "LVM-another")
    with pytest.raises(ReplacedError):
        leak.thing.remove()
    assert host.done == []


def test_what_was_mounted_over_the_volume_after_the_last_look_is_not_unmounted(host):
    host.add_volume(mounted_at=host.sandbox)
    (leak,) = look(host)
    host.mounts.append(Mount("253:7", "/", host.sandbox, "ext4"))
    leak.thing.remove()
    assert host.done == REMOVALS[1:]


def test_encryption_is_closed_first(host):
    host.add_volume()
    host.add_device(2, f"condor_STARTD-{VOLUME}-enc", "CRYPT-1")
    host.add_device(3, "the-sites-own", "CRYPT-2")
    for minor in 2, 3:
        (host.folder / f"sys/block/dm-1/holders/dm-{minor}").mkdir(parents=True)
    assert endings(host, look(host)) == ["removed"]
    assert host.done == ["dmsetup remove --retry --uuid CRYPT-1", REMOVALS[1]]


def test_cgroup_waits_for_the_orphans_in_it_and_stays_for_any_other_process(host, node, monkeypatch):
    host.add_cgroup()
    host.members += [node.start(), node.start()]
    monkeypatch.setattr(processes, "age", lambda __: 60)
    assert reasons(host, {host.members[0].identity: "orphans"}) == ["in_use"]
    (leak,) = look(host, {member.identity: "orphans" for member in host.members})
    assert (leak.verdict, leak.held_by, endings(host, [leak])) == ("leak", "orphans", ["in_use"])
    (leak,) = look(host, {member.identity: f"family {at}" for at, member in enumerate(host.members)})
    assert sorted(leak.holders) == ["family 0", "family 1"]


@pytest.mark.parametrize("has_a_starter", [True, False])
def test_next_jobs_cgroup_is_spared_even_after_the_last_look(host, has_a_starter):
    host.add_cgroup()
    (leak,) = look(host)
    host.starters.append(starter(7)) if has_a_starter else make_anew(host.cgroup)
    with pytest.raises(ReplacedError):
        leak.thing.remove()
    assert endings(host, [leak]) == ["changed" if has_a_starter else "gone"]
    assert (host.cgroup / "job.scope").exists()


def test_cgroup_that_is_made_anew_while_the_old_one_is_emptied_is_spared(host, monkeypatch):
    host.add_cgroup()
    (leak,) = look(host)

    def next_job_comes(self):
        host.cgroup.rename(host.cgroup.with_name("earlier"))
        host.cgroup.mkdir()
        return True

    monkeypatch.setattr(type(leak.thing), "is_unclaimed", next_job_comes)
    assert (endings(host, [leak]), host.cgroup.exists()) == (["changed"], True)


def test_starter_is_known_by_its_name_or_by_its_startd_and_a_job_cannot_pass_for_one(node, monkeypatch):
    def start(program, *arguments, **more):
        command = [*arguments[:1], "-c", "echo; read line", *arguments[1:]]
        (node.root / program).symlink_to(shutil.which("sh"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        node.children.append(subprocess.Popen(command, executable=node.root / program, **pipes, **more))
        node.children[-1].stdout.readline()
        return processes.read(node.children[-1].pid)

    startd = STARTD._replace(pid=NO_PID)
    table = [
        startd,
        start("condor_starter", "x", "-a", "slot1_1", env={"CONDOR_LVM_LV_NAME": "v"}),
        start("renamed", "condor_starter", "-a", "slot1_2")._replace(parent=1),
        start("wrapper", "sh", "-a", "slot1_3")._replace(parent=startd.pid),
        start("daemon", "sh", "-a", "slot1_4")._replace(parent=1),
    ]
    monkeypatch.setattr(processes, "all_running", lambda: table)
    found = [(one.slot, one.volume) for one in starters.starters(frozenset([os.getuid()]))]
    assert found == [("slot1_1", "v"), ("slot1_2", None), ("slot1_3", None)]
    assert starters.starters(frozenset()) == []


def test_container_stays_while_the_process_that_made_it_lives_whatever_that_is_called(host, node):
    host.add_container(node.start(name="renamed").pid)
    assert reasons(host) == []
    host.containers[0]["Created"] = "2020-01-01T00:00:00Z"  # its pid has come round again
    assert reasons(host) == ["container_without_starter"]


def test_volume_in_the_sites_group_needs_our_startds_pid_or_a_mount_here(host):
    group = {"LVM_VOLUME_GROUP_NAME": "condor_STARTD"}
    host.add_volume()
    assert reasons(host, **group) == ["volume_without_starter"]
    for name in "slot1_2", f"slot1_2+{NO_PID}_1":
        host.volumes[0].update(lv_name=name, lv_time="0")
        assert (reasons(host, **group), reasons(host)) == (["owner_unclear"], ["volume_without_starter"])
    host.mounts.append(Mount("253:1", "/", host.sandbox, "ext4"))
    assert reasons(host, **group) == ["volume_without_starter"]


def test_process_is_traced_only_to_a_volume_that_is_provably_ours_and_that_it_has_as_tmp(host):
    host.add_volume()
    whole, tmp = Mount("253:1", "/", f"{host.sandbox}/scratch", "ext4"), Mount("253:1", "/tmp", "/tmp", "ext4")
    traced = JobVolumes(host.condor(), host.site).under_scratch
    assert traced([whole, tmp]) == (f"condor_STARTD/{VOLUME}", "slot1_2", (whole.point,))
    assert traced([whole]) is None  # as every job has inherited it from the host
    first = host.condor(STARTD_ENFORCE_DISK_LIMITS="False")
    first.others = [host.condor()]
    of_the_first = JobVolumes(first, host.site._replace(others=(host.site,)))
    assert (of_the_first.under_scratch([tmp]), of_the_first.is_anothers([tmp])) == (None, True)
    host.add_device(2, "site-data", "LVM-data")
    assert traced([tmp, Mount("253:2", "/var/tmp", "/var/tmp", "ext4")]) is None
    host.volumes[0].update(lv_name="slot1_2", lv_time="0")
    assert JobVolumes(host.condor(LVM_VOLUME_GROUP_NAME="condor_STARTD"), host.site).under_scratch([tmp]) is None
    host.add_device(1, "condor_STARTD-slot1_2+495_4", "LVM-next")
    assert traced([whole, tmp]) is None
