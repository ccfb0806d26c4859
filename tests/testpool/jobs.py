"""Real jobs, and the user log that witnesses what happened to them."""

import re
import secrets
from dataclasses import dataclass

from .host import Host
from .waiting import until

# Shadow exception, eviction, abort, hold, and a reconnect that failed.
HARM = re.compile(r"^(007|004|009|012|024) \(", re.MULTILINE)


@dataclass
class Job:
    access_point: Host
    user: str
    cluster: int
    folder: str
    proc: int = 0

    @property
    def id(self):
        return f"{self.cluster}.{self.proc}"

    def ad(self):
        """The job's ad; empty once it has left the queue."""
        return next(iter(self.access_point.ads(f"condor_q -allusers {self.id}")), {})

    def status(self):
        return self.ad().get("JobStatus")

    def tool(self, command):
        """Runs condor_rm, condor_hold or the like on the job, as its owner."""
        self.access_point.run(f"{command} {self.id}", self.user)

    def log(self):
        return self.access_point.attempt(f"cat {self.folder}/job.log").stdout

    def wait_until_started(self):
        until(lambda: "001 (" in self.log(), f"job {self.id} of {self.access_point} to start")
        return self

    def wait_until_gone(self):
        until(lambda: not self.ad(), f"job {self.id} to leave the queue of {self.access_point}")
        return self

    def undisturbed(self):
        """Started at most once, and never evicted, held or removed."""
        log = self.log()
        return "000 (" in log and not HARM.search(log) and log.count(f"001 ({self.cluster:03}.{self.proc:03}.") <= 1


def submit(access_point, script="exec sleep 3600", *, on=None, user="alice", more="", options="", queue="queue"):
    """Submits a shell script. `on` is its execute point, `more` further submit commands."""
    folder = f"/home/{user}/job-{secrets.token_hex(4)}"
    where = f'requirements = Machine == "{on.fqdn}"' if on else ""
    description = (
        f"executable = job.sh\nlog = job.log\noutput = job.out\nerror = job.err\n"
        f"should_transfer_files = YES\n{where}\n{more}\n{queue}\n"
    )
    access_point.write(f"{folder}/job.sh", f"#!/bin/bash\n{script}\n", "755", user)
    answer = access_point.run(f"cd {folder}; cat >job.sub; condor_submit -terse {options} job.sub", user, description)
    return Job(access_point, user, int(answer.split(".")[0]), folder)
