"""Cgroups, containers and volumes on the node with its own kernel: what killed starters leave, and what is not ours."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from .. import controller
from ..jobs import Job, submit
from ..node import Node
from .stage import hidden, marked, new_marker

GROUP = "condor_STARTD"
EXECUTE = "/var/lib/condor/execute"
DOCKER = "universe = docker\ndocker_image = busybox\ndocker_network_type = none"
APPTAINER = "universe = container\ncontainer_image = /srv/busybox/\ntransfer_container = false"
RUNS_ONCE = "periodic_remove = NumJobStarts > 0 && JobStatus == 1\nrequirements = NumJobStarts == 0"
NO_RETRIES = "STARTD_CLEANUP_REMINDER_TIMER_INTERVAL = 0"  # as before 24.5.1
CGROUPS = "/sys/fs/cgroup/system.slice/condor.service/htcondor"
# From the files of the kernel and of Docker, since their programs are slow here.
INVENTORY = f"""
shopt -s nullglob
find {CGROUPS}/* /dev/null -maxdepth 0 -type d -printf '%p %i\\n'
for file in /var/lib/docker/containers/*/config.v2.json; do
  [[ $(<$file) =~ \\"Running\\":([a-z]+).*\\"Name\\":\\"/([^\\"]+) ]] && echo ${{BASH_REMATCH[2]}} ${{BASH_REMATCH[1]}}
done
for link in /dev/{GROUP}/* /dev/other/*; do echo ${{link#/dev/}} there; done
"""
# Each differs in one way from what this installation's starters leave.
FOREIGN = """
base={base}
mkdir "$base/site_own" "$base/_opt_other_execute_slot1_9@node.pool.test.slice" \\
  "$base/_var_lib_condor_execute_slot1_9@pod7.pool.test.slice"
lvcreate -qq -y -L 4m -n slot1_9+{startd}_900 {group}
lvcreate -qq -y -L 4m -n slot1_9+99999_1 --addtag htcondor_lv {group}
truncate -s 32M /srv/other.img
vgs other || vgcreate -qq other $(losetup --find --show /srv/other.img)
lvcreate -qq -y -L 4m -n slot1_9+{startd}_901 --addtag htcondor_lv other
docker create --name HTCJob900_0_slot1_9_PID99998 -v {execute}/dir_99998:/job busybox true
docker create --name HTCJob901_0_slot1_9_PID99999 -l org.htcondorproject=True -v /opt/other/dir_99999:/job busybox true
"""
REMOVE_FOREIGN = """
rmdir {base}/site_own {base}/*slot1_9@*
lvremove -qq -y --select 'lv_name=~^slot1_9'
docker rm $(docker ps -aq --filter name=slot1_9)
"""
# Stands in for a program, and holds its first call until the test lets it go.
HOLD = """#!/bin/sh
if mkdir /run/held 2>/dev/null; then while [ ! -e /run/held/go ]; do sleep 1; done; fi
exec {program} "$@"
"""


def inventory(node):
    """Every job cgroup with its inode, container with whether it runs, and volume."""
    return dict(line.rsplit(" ", 1) for line in node.run(INVENTORY).splitlines())


@dataclass
class Started:
    """A running job, with what its starter has made."""

    node: Node
    job: Job
    marker: str
    slot: str
    starter: int
    things: dict

    @property
    def sandbox(self):
        return f"{EXECUTE}/dir_{self.starter}"

    def processes(self):
        return marked(self.node.host, self.marker)

    def named(self, part):
        (name,) = (name for name in self.things if part in name)
        return name

    def left(self):
        return dict(self.things.items() & inventory(self.node).items())

    def is_well(self):
        return self.job.undisturbed() and bool(self.processes()) and self.left() == self.things

    def kill_starter(self):
        """Returns once the startd has done its own tidying, and the slot is free."""
        deleted = f"$(grep -c '{self.slot}: Slot {self.slot} no longer needed' /var/log/condor/StartLog)"
        before = self.node.run(f"echo {deleted}; kill -KILL {self.starter}")
        self.node.wait_for(f"[ {deleted} != {before} ]")
        return self


def queue(node, more="", escapes=False, script=""):
    """Returns what waits for the job. With `escapes` it has a process that only its cgroup still ties to it."""
    marker = new_marker()
    script += f"\n{hidden(f'/bin/sleep {marker}')}\nexec sleep 36000" if escapes else f"\nexec sleep {marker}"
    job = submit(node.ap1, script, more=f"{more}\n{RUNS_ONCE}")

    def started():
        node.wait_for(f"[[ $(<{job.folder}/job.log) == *CondorScratchDir* ]] && pgrep -f '[s]leep {marker}'")
        slot, starter = re.search(r"SlotName: (\w+)@.*?/dir_(\d+)", job.log(), re.DOTALL).groups()
        volume = node.run(f"grep -zoP '^CONDOR_LVM_LV_NAME=\\K.*' /proc/{starter}/environ").strip("\0")
        ends = (f"_{slot}@{node.host.fqdn}.slice", f"_{slot}_PID{starter}", f"{GROUP}/{volume}")
        things = {name: state for name, state in inventory(node).items() if name.endswith(ends)}
        return Started(node, job, marker, slot, int(starter), things)

    return started


def start(node, *how, **more):
    return queue(node, *how, **more)()


def start_all(*queued):
    return [started() for started in queued]


def lose_container(started):
    """The startd would remove the container that the starter has noted, and unmount a volume that is not busy."""
    started.node.run(f"rm {started.sandbox}.recover")
    visitor = started.node.host.detach(f"env -C {started.sandbox}/scratch sleep 3600")
    started.kill_starter()
    started.node.host.signal("KILL", visitor)
    return started


@contextmanager
def foreign_things(node):
    """Those of the site, and of other installations."""
    before = inventory(node)
    values = {"base": CGROUPS, "group": GROUP, "startd": node.host.daemon("startd"), "execute": EXECUTE}
    node.run(FOREIGN.format(**values))
    yield {name: state for name, state in inventory(node).items() if name not in before}
    node.run(REMOVE_FOREIGN.format(**values))


def make_ghosts(node, *started):
    """The shadows die while no daemon can open a connection, so the schedd cannot tell the startd."""
    ids = " ".join(one.job.id for one in started)
    node.run(f"""
nft -f - <<'RULES'
table ip cut {{
  chain out {{
    type filter hook output priority 0
    meta skuid condor tcp dport 9618 tcp flags syn reject with tcp reset
  }}
}}
RULES
for id in {ids}; do kill -KILL $(pgrep -f "^condor_shadow $id "); done
condor_rm {ids} || true""")
    try:
        node.wait_for(f'[ -z "$(condor_q -allusers {ids} -af ClusterId)" ]')
    finally:
        node.run("nft delete table ip cut")


@contextmanager
def holding(host, program):
    """Gives a `bin_dir` under which a run stops at its first call of the program, until `go_on`."""
    host.write(f"/opt/holding/{program}", HOLD.format(program=host.run(f"command -v {program}")), "755")
    try:
        yield "/opt/holding"
    finally:
        host.run("rm -rf /opt/holding /run/held")


def go_on(host):
    host.run("mkdir -p /run/held; touch /run/held/go")


def remediate(node, kinds, *arguments, **more):
    """Looks for these kinds, and clears them."""
    variables = {"condor_cleanup_kinds": kinds, "condor_cleanup_clear": kinds, "condor_cleanup_timeout": "10m"}
    return controller.remediate(node, *arguments, **{**variables, **more})


def endings(played):
    return sorted((one["kind"], one["reason"], one["outcome"]) for one in played.findings())
