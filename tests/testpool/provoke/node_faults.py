"""Nodes that are unwell: black holes, broken slots, cgroups without a starter, and file systems that fill up."""

from ..jobs import submit
from ..waiting import until
from .stage import start, wait_for

HISTORY = "/var/log/condor/startd_history"
MISSING_HOOK = "GONE_HOOK_JOB_EXIT = /no/such/hook\nSTARTER_JOB_HOOK_KEYWORD = GONE"
CGROUPS = "/sys/fs/cgroup"
# The second type asks for more memory than is left. Releases without broken slots would refuse to start.
TOO_LARGE = """
if version >= 24.2
SLOT_CONFIG_FAILURE_MODE = CONTINUE
NUM_SLOTS_TYPE_1 = 1
SLOT_TYPE_1_PARTITIONABLE = True
SLOT_TYPE_1 = cpus=16, memory=8192
NUM_SLOTS_TYPE_2 = 1
SLOT_TYPE_2 = cpus=2, memory=65536
endif
TEST_JOB_CAN_BREAK_SLOT = True
"""


def starts_on(host):
    return int(host.run(f"cat {HISTORY} 2>/dev/null | grep -c '^[*][*][*]' || true"))


def run_batch(pool, host, script, count, users=("alice",), rounds=1):
    """Lets `count` jobs of each user end `rounds` times on the host, and removes those that are left."""
    before = starts_on(host)
    jobs = [submit(pool.ap1, script, on=host, user=user, queue=f"queue {count}") for user in users]
    wait_for(
        host, f"[ $(cat {HISTORY} 2>/dev/null | grep -c '^[*][*][*]') -ge {before + count * len(users) * rounds} ]"
    )
    clusters = " ".join(str(job.cluster) for job in jobs)
    pool.ap1.attempt(f"condor_rm {clusters}")
    until(lambda: not pool.ap1.run(f"condor_q -allusers {clusters} -af ClusterId"), f"the jobs {clusters} to leave")


def cgroup_of(run):
    path = run.host.run(f"sed -n 's/^0:://p' /proc/{run.pid}/cgroup")
    return CGROUPS + path.partition(".slice/_")[0] + (".slice" if ".slice/_" in path else "")


def live_and_leftover_cgroup(pool, host):
    """The cgroups of a running job, and of one whose starter was killed."""
    host.configure("cgroups", "BASE_CGROUP = htcondor")
    live = start(pool, on=host)
    lost = start(pool, on=host, more="periodic_remove = NumJobStarts > 0 && JobStatus == 1")
    paths = cgroup_of(live), cgroup_of(lost)
    pool.ap1.run(f"condor_qedit {lost.job.id} Requirements false", lost.job.user)
    host.signal("KILL", lost.starter)
    wait_for(host, f"[ ! -e /proc/{lost.starter} ]")
    return live, *paths


def broken_slots(pool, host):
    """A static slot that does not fit, and a dynamic one with two cores that broke as the returned job ended."""
    host.configure("broken", TOO_LARGE)
    host.run("systemctl restart condor")
    more = "request_cpus = 2\n+StarterShouldExitBroken = 1"
    job = submit(pool.ap1, "true", on=host, more=more).wait_until_started().wait_until_gone()
    until(lambda: not any(slot.get("DynamicSlot") for slot in host.slots()), "the dynamic slot to go")
    return job


def small_file_system(host, folder, options):
    """Moves one of HTCondor's directories, with its content, to a tmpfs."""
    host.run(f"""
cp -a {folder} /root/moved
mount -t tmpfs -o mode=755,{options} tmpfs {folder}
cp -a /root/moved/. {folder}; rm -r /root/moved""")


def fill(host, path, leave_kib):
    free = int(host.run(f"df -k --output=avail $(dirname {path}) | tail -n 1"))
    host.run(f"fallocate -l {free - leave_kib}KiB {path}")


def use_up_inodes(host, folder, leave):
    host.run(f"mkdir -p {folder}; cd {folder}; seq $(($(df --output=iavail . | tail -n 1) - {leave})) | xargs touch")
