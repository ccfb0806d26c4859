"""The judge of processes, on the mounts and cgroups of real orphans."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import mounts
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.process_details import parse_cgroups
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.families import (
    families_in,
    finding_of,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.judge import judge
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.orphan_proc.records import (
    Detached,
    JobVolume,
    LiveStarter,
    Marks,
    Snapshot,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import (
    ExecuteRoot,
    Site,
    sandbox_at,
)
from unit.on_hosts.daemon_data import VERSIONS, recorded, seeded

EXECUTE = "/var/lib/condor/execute"
ALICE, BOB, SLOT_USER, CONDOR = 1000, 1001, 1005, 101
NO_PID = 2**23  # above the kernel's limit, so that no real process is read
LOGIN = ("/user.slice/user-1000.slice/session-4.scope",)
RUNNING = ("kept", "job_running")
UNCLEAR = ("unknown", "owner_unclear")


def detached(marks, pid=NO_PID, below=()):
    process = Process(pid, 1000, 1, "sleep", "S")
    return Detached(process, marks, 60, (process, *below))


def starter(pid=77, start=500, slot="slot1_9", children=()):
    return LiveStarter(Process(pid, start, 50, "condor_starter", "S"), slot, tuple(children))


class Node:
    def __init__(self, version):
        self.version = version
        host = mounts.parse(recorded(version, "mountinfo-host.txt").encode())
        listing = recorded(version, "mountinfo-orphan.txt")
        root = ExecuteRoot(EXECUTE, EXECUTE, *mounts.locate(host, EXECUTE))
        self.site = Site((root,), frozenset({0, CONDOR}), range(7500, 7600), {SLOT_USER: "slot2"})
        self.starter_pid = int(re.search(r"dir_(\d+)", listing)[1])
        self.sandbox = f"{EXECUTE}/dir_{self.starter_pid}"
        self.bare = Marks(ALICE, "alice", 800, self.cgroups("orphan"))
        self.mounted = self.bare._replace(own_mounts=tuple(set(mounts.parse(listing.encode())) - set(host)))

    def cgroups(self, name):
        return parse_cgroups(recorded(self.version, f"cgroup-{name}.txt"))

    def pointing(self, *ways):
        return self.bare._replace(
            cwd=f"{self.sandbox} (deleted)" if "cwd" in ways else "/",
            open_paths=tuple(f"{self.sandbox}/{way} (deleted)" for way in ways if way in ("file", "_condor_stdout")),
            environment={"_CONDOR_SCRATCH_DIR": self.sandbox} if "variable" in ways else {},
        )

    def snapshot(self, suspects, starters=()):
        return Snapshot(self.site, "boot", tuple(suspects), tuple(starters), daemons_have_a_unit=True)

    def ruling(self, marks, *starters, below=()):
        suspect = detached(marks, below=below)
        found = judge(suspect, self.snapshot([suspect], starters), {})
        return found and (found.verdict, found.reason)


@pytest.fixture(scope="module", params=VERSIONS)
def node(request):
    return Node(request.param)


def test_a_starters_pid_counts_only_if_the_starter_is_the_older(node):
    assert node.ruling(node.mounted, starter()) == ("leak", "mount_namespace")
    assert node.ruling(node.mounted, starter(node.starter_pid, start=1000)) == RUNNING
    assert node.ruling(node.mounted, starter(node.starter_pid, start=1001)) == ("leak", "mount_namespace")


def test_a_volume_leads_to_its_slot_and_to_the_sandbox_that_it_is_mounted_on(node):
    marks = node.bare._replace(volume=JobVolume("condor_STARTD/slot1_1+512_9", "slot1_1"))
    assert node.ruling(marks, starter(), starter(slot="slot1_1", start=1001)) == ("leak", "volume")
    assert node.ruling(marks, starter(slot="slot1_1")) == RUNNING
    assert node.ruling(marks, starter(slot=None)) == UNCLEAR
    mounted = marks._replace(volume=marks.volume._replace(points=(f"{node.sandbox}/scratch",)))
    assert node.ruling(mounted, starter(node.starter_pid)) == UNCLEAR
    assert node.ruling(node.bare._replace(is_on_anothers_volume=True)) is None  # or its doubt would outvote the other


def test_a_sandbox_on_another_device_is_another_htcondors(node):
    elsewhere = tuple(mount._replace(device="8:99") for mount in node.mounted.own_mounts)
    assert node.ruling(node.mounted._replace(own_mounts=elsewhere)) == ("unknown", "no_job_named")


@pytest.mark.parametrize(("part", "point"), [("", "/mnt/job"), ("/tmp", "/mnt/tmp"), ("", None)])
def test_a_mount_that_no_starter_made_may_be_a_running_jobs(node, part, point):
    copy = node.mounted.own_mounts[0]._replace(
        device=node.site.roots[0].device, root=node.sandbox + part, point=point or node.sandbox
    )
    marks = node.bare._replace(own_mounts=(copy,))
    assert node.ruling(marks, starter(children=[marks])) == UNCLEAR
    assert node.ruling(marks, starter(children=[marks._replace(uid=BOB)])) == ("leak", "mount_namespace")
    assert node.ruling(node.mounted, starter(children=[marks])) == ("leak", "mount_namespace")


def test_an_orphan_is_of_the_job_whose_starter_made_its_mounts(node):
    copy = mounts.Mount(node.site.roots[0].device, f"{EXECUTE}/dir_1", "/mnt/job", "overlay")
    suspect = detached(node.mounted._replace(own_mounts=(copy, *node.mounted.own_mounts)))
    assert judge(suspect, node.snapshot([suspect]), {}).trail.sandbox == node.sandbox


@seeded
@given(
    named=st.lists(st.integers(1, 400).map(lambda pid: f"{EXECUTE}/dir_{pid}") | st.text(), min_size=3, max_size=3),
    score=st.sampled_from([0, 800, 1000]),
)
def test_nothing_that_a_process_chooses_outranks_its_mounts(node, named, score):
    marks = node.mounted._replace(
        cwd=named[0], open_paths=(named[1],), environment={"_CONDOR_SCRATCH_DIR": named[2]}, oom_score_adj=score
    )
    assert node.ruling(marks, starter(node.starter_pid)) == RUNNING
    assert node.ruling(marks, starter(pid=401)) == ("leak", "mount_namespace")


@seeded
@given(
    ways=st.sets(st.sampled_from(["cwd", "file", "_condor_stdout", "variable"])),
    has_mounts=st.booleans(),
    uid=st.sampled_from([ALICE, SLOT_USER, 65534]),
    groups=st.sampled_from([(), (7501,)]),
)
def test_what_a_login_started_is_never_a_leak(node, ways, has_mounts, uid, groups):
    marks = node.pointing(*ways)._replace(uid=uid, oom_score_adj=0, cgroups=LOGIN, extra_groups=groups)
    marks = marks._replace(own_mounts=node.mounted.own_mounts if has_mounts else ())
    assert node.ruling(marks) in (None, ("kept", "not_started_by_htcondor"))


@pytest.mark.parametrize("uid", [0, CONDOR])
def test_system_accounts_are_spared(node, uid):
    assert node.ruling(node.mounted._replace(uid=uid)) == ("kept", "system_account")


@pytest.mark.parametrize("hierarchy", ["v1", "v2"])
def test_a_cgroup_belongs_to_its_slot(node, hierarchy):
    marks = node.bare._replace(cgroups=node.cgroups(hierarchy))
    assert node.ruling(marks, starter(slot="slot1_20")) == ("leak", "cgroup")
    assert node.ruling(marks, starter(slot="slot1_2")) == RUNNING
    assert node.ruling(marks, starter(slot=None, children=[marks])) == RUNNING
    assert node.ruling(marks, starter(slot=None)) == UNCLEAR
    assert node.ruling(marks, starter(slot="slot1_2", start=1001)) == ("leak", "cgroup")


@pytest.mark.parametrize(
    ("old", "new", "is_ours"),
    [
        ("slot1_2", "gpu1_2", True),
        ("execute_", "execute_two_", False),
        ("_var_lib_condor_", "_home_carol_", False),
        ("/htcondor/", "/user.slice/user@1000.service/htcondor/", False),
    ],
)
def test_which_cgroups_are_this_installations(node, old, new, is_ours):
    marks = node.bare._replace(cgroups=tuple(path.replace(old, new) for path in node.cgroups("v2")))
    assert node.ruling(marks) == (("leak", "cgroup") if is_ours else None)


def test_a_gid_is_free_only_if_every_older_starter_shows_another(node):
    marks, other = (node.bare._replace(extra_groups=(gid,)) for gid in (7501, 7500))
    assert node.ruling(marks, starter(children=[other])) == ("leak", "tracking_gid")
    assert node.ruling(marks, starter(children=[marks])) == RUNNING
    assert node.ruling(marks, starter(children=[])) == UNCLEAR


def test_a_tag_makes_no_leak_of_what_points_to_a_running_jobs_sandbox(node):
    marks = node.pointing("cwd")._replace(cgroups=node.cgroups("v2"))
    assert node.ruling(marks, starter()) == ("leak", "cgroup")
    assert node.ruling(marks, starter(node.starter_pid)) == UNCLEAR


def test_any_mounted_sandbox_with_a_live_starter_acquits(node):
    running = mounts.Mount(node.site.roots[0].device, f"{EXECUTE}/dir_77", "/srv", "overlay")
    assert node.ruling(node.mounted._replace(own_mounts=(running, *node.mounted.own_mounts)), starter(77)) == RUNNING


def test_a_dedicated_account_proves_what_a_job_left_but_not_what_a_hook_left(node):
    marks = node.bare._replace(uid=SLOT_USER, user="slot2")
    assert node.ruling(marks, starter(slot="slot1")) == ("leak", "dedicated_account")
    assert node.ruling(marks, starter(slot="slot2")) == RUNNING
    assert node.ruling(marks._replace(oom_score_adj=0)) == ("unknown", "weak_evidence")


@pytest.mark.parametrize(
    ("ways", "is_proof"),
    [
        (["cwd"], False),
        (["variable"], False),
        (["_condor_stdout"], False),
        (["cwd", "file"], False),
        (["cwd", "variable"], True),
        (["cwd", "_condor_stdout"], True),
    ],
)
def test_pointers_beside_an_older_job_of_the_same_user(node, ways, is_proof):
    marks, leak = node.pointing(*ways), ("leak", "sandbox_named")
    assert node.ruling(marks, starter(children=[node.bare])) == (leak if is_proof else UNCLEAR)
    assert node.ruling(marks, starter(children=[])) == (leak if is_proof else UNCLEAR)
    assert node.ruling(marks, starter(children=[node.bare._replace(uid=BOB)])) == leak
    assert node.ruling(marks, starter(node.starter_pid)) == RUNNING
    assert node.ruling(marks._replace(oom_score_adj=0)) == ("unknown", "weak_evidence")


@pytest.mark.parametrize("name", ["dir_3_0", "dir_", "dir_07", "dir_7x", "x/dir_7", "../execute2/dir_7"])
def test_what_is_no_sandbox(node, name):
    assert sandbox_at(f"{EXECUTE}/{name}", node.site) is None
    assert sandbox_at(f"{EXECUTE}2/dir_7", node.site) is None


def test_a_family_with_a_live_starter_in_it_is_spared(node):
    inner = starter(start=2000)
    assert node.ruling(node.mounted, inner, below=[inner.process]) == UNCLEAR


def test_what_only_a_person_can_end(node):
    shell = Process(NO_PID + 1, 1001, NO_PID, "bash", "S", has_terminal=True)
    assert node.ruling(node.mounted, below=[shell]) == ("advice", "has_terminal")
    assert node.ruling(node.mounted._replace(kill_is_pending=True)) == ("advice", "unkillable")
    assert node.ruling(node.mounted._replace(has_other_pids=True)) == ("advice", "other_pid_namespace")


def test_a_containers_names_and_numbers_say_nothing(node):
    marks = node.pointing("cwd", "variable")._replace(cgroups=node.cgroups("v2"), uid=SLOT_USER, has_other_pids=True)
    assert node.ruling(marks) is None


def test_one_job_leaves_one_leak_whatever_gave_its_parts_away(node):
    suspects = [detached(node.pointing("cwd", "variable")), detached(node.mounted, NO_PID + 1)]
    (family,) = families_in(node.snapshot(suspects), {})
    finding = finding_of(family, "boot")
    assert (finding.reason, finding.details["pids"]) == ("mount_namespace", [NO_PID, NO_PID + 1])
    assert set(finding.holds) == {*(one.process.identity for one in suspects), node.sandbox}


def test_what_a_leaked_starter_holds_waits_for_it(node):
    own = starter(node.starter_pid)
    (family,) = families_in(node.snapshot([detached(node.mounted)], [own]), {own.process.identity: "ghost"})
    assert (family.ruling.verdict, family.ruling.held_by) == ("leak", "ghost")


def test_a_family_waits_if_any_part_of_it_is_held(node):
    own = starter()
    suspects = [detached(node.mounted), detached(node.pointing("cwd"), NO_PID + 1)]
    (family,) = families_in(node.snapshot(suspects, [own]), {own.process.identity: "ghost"})
    assert family.ruling.held_by == "ghost"


def test_a_job_of_an_htcondor_outside_our_service_is_not_ours_for_pointing_here(node):
    marks = node.pointing("cwd", "variable")._replace(cgroups=LOGIN)
    assert node.ruling(marks) == ("kept", "not_started_by_htcondor")
