"""A host with one job's cgroup, container and volume. The answers are recorded ones, and the folders the test's own."""

import json
import os
import time
from pathlib import Path

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import commands, mounts, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.mounts import Mount
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers import (
    cgroups,
    observer,
    volumes,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.leftovers.records import Starter
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.site import ExecuteRoot, Site

LVS = (Path(__file__).parents[1] / "recorded/lvs.json").read_text()
NO_PID = 99999999
STARTD = Process(495, 1, 1, "condor_startd", "S")
VOLUME, UUID = "slot1_2+495_3", "hJGJlG-TirD-Xhoo-e5hl-Misi-bVBx-nZhN6J"


def starter(pid=NO_PID, slot="slot1_2", volume=VOLUME, **more):
    return Starter(Process(pid, 5, STARTD.pid, "condor_starter", "S"), slot, volume, **more)


class LeftoverHost:
    """It starts with none of the three. `done` has each command that changes something."""

    def __init__(self, folder, monkeypatch, make_condor):
        self.folder, self.execute = folder, str(folder / "execute")
        self.sandbox = f"{self.execute}/dir_{NO_PID}"
        self.cgroup = folder / "htcondor" / f"{self.execute.replace('/', '_')}_slot1_2@ep1.pool.test.slice"
        self.starters, self.containers, self.volumes, self.mounts, self.members, self.done = [], [], [], [], [], []
        self.knobs = {"BASE_CGROUP": "htcondor", "DOCKER": __file__, "STARTD_ENFORCE_DISK_LIMITS": "True"}
        self._make_condor = make_condor
        site = self.site = Site((ExecuteRoot(self.execute, self.execute, "", ""),), frozenset([NO_PID]))
        for module in (observer, cgroups):
            monkeypatch.setattr(module, "starters", lambda __: list(self.starters))
        for module in (observer, volumes):
            monkeypatch.setattr(module, "require_root", lambda: None)
        monkeypatch.setattr(observer, "site_of", lambda __: site)
        monkeypatch.setattr(cgroups, "_base_folders", lambda __: [str(self.cgroup.parent)])
        monkeypatch.setattr(cgroups, "_pids", self._pids)
        monkeypatch.setattr(volumes, "SYSFS", folder / "sys")
        monkeypatch.setattr(volumes, "_process_of", lambda *__: STARTD)
        monkeypatch.setattr(mounts, "read", lambda *__: list(self.mounts))
        monkeypatch.setattr(commands, "run", lambda argv, *__, **___: self._run("docker", *argv[1:]))

    def condor(self, **knobs):
        """Unless the knobs say otherwise, its startd does not retry."""
        condor = self._make_condor("STARTD", **{**self.knobs, "CONDOR_VERSION": "24.4.0", **knobs})
        condor.run = self._run
        return condor

    def add_cgroup(self):
        (self.cgroup / "job.scope").mkdir(parents=True)

    def add_container(self, starter_pid=NO_PID):
        self.containers.append(
            {
                "Id": "c0ffee",
                "Name": f"/HTCJob2_0_slot1_2_PID{starter_pid}",
                "Created": f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime())}.128696539Z",
                "State": {"Status": "exited", "Pid": 0},
                "Config": {"User": f"{os.getuid()}:{os.getgid()}"},
                "Mounts": [{"Source": f"{self.execute}/dir_{starter_pid}"}],
            }
        )

    def add_volume(self, mounted_at=None):
        self.volumes += [one for one in json.loads(LVS)["report"][0]["lv"] if one["lv_name"] == VOLUME]
        self.add_device(1, f"condor_STARTD-{VOLUME}", f"LVM-{'g' * 32}{UUID.replace('-', '')}")
        if mounted_at:
            self.mounts.append(Mount("253:1", "/", mounted_at, "ext4"))

    def add_device(self, minor, name, uuid):
        device = self.folder / f"sys/block/dm-{minor}"
        (device / "dm").mkdir(parents=True, exist_ok=True)
        for file, text in {"dev": f"253:{minor}", "dm/name": name, "dm/uuid": uuid}.items():
            (device / file).write_text(f"{text}\n")
        by_number = self.folder / f"sys/dev/block/253:{minor}"
        by_number.parent.mkdir(parents=True, exist_ok=True)
        if not by_number.exists():
            by_number.symlink_to(device)

    def _pids(self, inodes):
        for path, inode in inodes.items():
            with cgroups._opened(path, inode):
                pass
        return {member.pid for member in self.members if processes.is_running(member)}

    def _run(self, *argv):
        if argv[:2] == ("docker", "ps"):
            return " ".join(one["Id"] for one in self.containers)
        if argv[:2] == ("docker", "container"):
            return json.dumps(self.containers)
        if argv[0] == "lvs":
            return json.dumps({"report": [{"lv": self.volumes}]}) if "--readonly" in argv else UUID * len(self.volumes)
        self.done.append(" ".join(argv))
        {"docker": self.containers, "lvremove": self.volumes, "umount": self.mounts}.get(argv[0], []).clear()
        return ""
