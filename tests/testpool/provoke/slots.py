"""A job's slot and starter, and what else the ghosts and their look-alikes share."""

import fcntl
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from ..host import Host
from ..jobs import Job, submit
from ..pool import together
from ..waiting import until

STARTD = '"$(head -n 1 "$(condor_config_val STARTD_ADDRESS_FILE)")"'
STATUS = f"condor_status -direct {STARTD}"
ATTRIBUTES = "Name,State,Activity,GlobalJobId,JobId,PublicClaimId,RemoteUser"
# Runs until `finish` tells it to end well.
FINISHABLE = "trap 'kill $!; exit 0' USR1; sleep 3600 & wait"
# A removal or a graceful vacate is cut short after ten minutes. Jobs that ask for it get an hour.
LONG_VACATE = "+LongVacate = true\njob_max_vacate_time = 3600"
ALLOW_LONG_VACATE = "MachineMaxVacateTime = ifThenElse(TARGET.LongVacate =?= true, 3600, 600)"
# Stops the next starter for a client as soon as it has been executed, well before its first keep-alive.
STOP_NEXT_STARTER = """
import os, signal, sys, time
startd, client = sys.argv[1:]
children = lambda: set(open(f"/proc/{startd}/task/{startd}/children").read().split())
old, deadline = children(), time.monotonic() + 120
open(f"/run/watching-{os.getpid()}", "w").close()
while time.monotonic() < deadline:
    for pid in children() - old:
        try:
            argv = open(f"/proc/{pid}/cmdline").read().split("\\0")
        except OSError:
            continue
        if argv[0] == "condor_starter" and client in argv:
            os.kill(int(pid), signal.SIGSTOP)
            sys.exit(os.unlink(f"/run/watching-{os.getpid()}"))
    time.sleep(0.003)
"""
# A tracer that never waits keeps its tracee from being reaped, as a dead NFS mount would.
TRACE = """
import ctypes, sys, time
SEIZE, INTERRUPT = 0x4206, 0x4207
for request in SEIZE, INTERRUPT:
    ctypes.CDLL(None).ptrace(request, int(sys.argv[1]), None, None)
time.sleep(7200)
"""
# Slows the first bulk transfer of a shadow or starter. A slow link would slow every query too.
THROTTLE = r"""
import ctypes, os, re, socket, subprocess, sys, time
PIDFD_GETFD, SO_MAX_PACING_RATE = 438, 47
for _ in range(900):
    listing = subprocess.run(["ss", "-tinpOH"], capture_output=True, text=True).stdout
    for pid, fd in re.findall(r'"condor_(?:shadow|starter)",pid=(\d+),fd=(\d+).* bytes_acked:\d{8}', listing):
        copy = ctypes.CDLL(None).syscall(PIDFD_GETFD, os.pidfd_open(int(pid)), int(fd), 0)
        socket.socket(fileno=copy).setsockopt(socket.SOL_SOCKET, SO_MAX_PACING_RATE, 100_000)
        sys.exit()
    time.sleep(0.2)
sys.exit("No bulk transfer began")
"""


def slots_where(host, constraint):
    return host.ads(f"{STATUS} -constraint '{constraint}' -attributes {ATTRIBUTES}")


def vacate(host, slot, how="-fast"):
    host.attempt(f"condor_vacate {how} -pool {STARTD} -name {slot}")


def children(host, pid):
    return [int(child) for child in host.attempt(f"exec pgrep -P {pid}").stdout.split()]


def starter_of(host, slot):
    """Pid of the slot's starter, if it has one. Only 25.x says so in the slot's ad."""
    found = host.attempt(f"exec pgrep -P {host.daemon('startd')} -f -- ' -a {slot.split('@')[0]}( |$)'").stdout
    return int(found.split()[0]) if found else None


@dataclass
class Placement:
    """Where a job runs, as seen when it started."""

    job: Job
    host: Host
    slot: str
    global_id: str
    claim: str
    starter: int

    def ad(self):
        """The slot's ad; empty once the slot no longer carries the job."""
        return next(iter(slots_where(self.host, f'Name == "{self.slot}" && GlobalJobId == "{self.global_id}"')), {})

    def listed(self):
        return bool(self.ad())

    def intact(self):
        """Same claim, same starter, and nobody has begun to vacate the slot."""
        ad = self.ad()
        claimed = ad.get("State") == "Claimed" and ad["Activity"] != "Retiring" and ad["PublicClaimId"] == self.claim
        return claimed and self.host.state(self.starter) not in ("", "Z")

    def unharmed(self):
        return self.intact() and self.job.undisturbed()

    def children(self):
        return children(self.host, self.starter)

    def shadow(self):
        return int(self.job.access_point.run(f"exec pgrep -o -f '^condor_shadow .*\\b{self.job.cluster}[.]0 '"))

    def finish(self):
        """Ends the job's own process."""
        self.host.signal("USR1", self.children()[0])

    def stop_starter(self):
        self.host.signal("STOP", self.starter)
        until(lambda: self.host.state(self.starter) == "T", f"the starter of {self.slot} to stop")

    def release(self):
        """Frees the slot and the queue of the job, whatever is left of it."""
        self.job.access_point.attempt(f"condor_rm {self.job.cluster}", self.job.user)
        if self.listed():
            self.host.attempt(f"kill -CONT {self.starter}")
            vacate(self.host, self.slot)
            until(lambda: not self.listed(), f"{self.slot} to be free")

    def facts(self, **more):
        return {"job": self.job, "starter": self.starter, "global_job_id": self.global_id, "placement": self, **more}


def placements(job, host, count=1):
    """Waits until the job has `count` starters on the host. Its own process may not have begun."""
    global_id = job.ad()["GlobalJobId"]

    def busy():
        ads = slots_where(host, f'GlobalJobId == "{global_id}" && Activity == "Busy"')
        found = [
            Placement(job, host, ad["Name"], global_id, ad["PublicClaimId"], starter_of(host, ad["Name"])) for ad in ads
        ]
        return len(found) == count and all(one.starter for one in found) and found

    return until(busy, f"job {job.id} of {job.access_point} to reach {host}")


def running(job, host):
    """Waits until the job's own process runs on the host."""
    job.wait_until_started()
    return placements(job, host)[0]


def warm_up(pool, access_points=None):
    """Opens the connections that a burst of submissions would otherwise race for."""

    def first_job(access_point):
        # sshd drops logins when more than ten arrive at once. A schedd and the negotiator that first
        # authenticate to each other at the same moment both hang for 20 s, and submissions time out.
        if not access_point.exists("/run/warm"):
            job = submit(access_point, "exit 0", on=pool.ep1)
            until(lambda: "005 (" in job.log(), f"the first job of {access_point}")
            access_point.run("touch /run/warm")

    together(*(partial(first_job, one) for one in access_points or (pool.ap1, pool.ap2)))


@contextmanager
def locked(pool, name, mode=fcntl.LOCK_EX):
    with open(pool.folder / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, mode)
        yield


def link(access_point, host, alone=False):
    """Held by pieces that need the route between two hosts, and `alone` by those that would disturb them."""
    return locked(host.pool, f"{access_point}-{host}", fcntl.LOCK_EX if alone else fcntl.LOCK_SH)


def start(access_point, host, script=FINISHABLE, **how):
    with link(access_point, host):
        return running(submit(access_point, script, on=host, **how), host)


def submit_twins(first, second, host):
    """Two jobs with one id, on two access points. They wait for `let_run`."""

    def waiting(access_point):
        return submit(access_point, FINISHABLE, more=f'+Go = false\nrequirements = MY.Go && Machine == "{host.fqdn}"')

    with locked(host.pool, "twins"):
        pair = [waiting(first), waiting(second)]
        # Others may submit meanwhile, so the one that is behind can overshoot.
        while pair[0].cluster != pair[1].cluster:
            behind, ahead = sorted(pair, key=lambda job: job.cluster)
            _use_up_clusters(behind, ahead.cluster - 1)
            pair[pair.index(behind)] = waiting(behind.access_point)
    return pair


def _use_up_clusters(job, last):
    job.access_point.run(
        f"id={job.cluster}; used=$id\n"
        f"while [ $id -lt {last} ]; do\n"
        "  id=$(condor_submit -terse executable=/bin/true hold=true -queue 1 </dev/null | cut -d. -f1)\n"
        '  used="$used $id"\n'
        "done\n"
        "condor_rm $used",
        job.user,
    )


def let_run(job):
    job.access_point.run(f"condor_qedit {job.id} Go true; condor_reschedule", job.user)
    return job


def invalidate(pool, daemon, name):
    """Removes the ad of a slot (`daemon="startd"`) or of a schedd from the collector, if it is there."""
    kind = "-schedd" if daemon == "schedd" else ""  # -startd would list the daemon's own ad, not its slots
    for ad in pool.cm.ads(f"condor_status {kind} -constraint 'Name == \"{name}\"' -attributes MyType,MyAddress"):
        query = (
            f'MyType = "Query"\nTargetType = "{ad["MyType"]}"\nName = "{name}"\nMyAddress = "{ad["MyAddress"]}"\n'
            f'Requirements = TARGET.Name == "{name}"\n'
        )
        pool.cm.run(f"condor_advertise INVALIDATE_{daemon.upper()}_ADS -", stdin=query)


def crash(host, name):
    """Kills a daemon and its children without a last word, and keeps the master from starting it again."""
    pid = host.daemon(name)
    host.signal("STOP", pid)
    host.run(f"condor_off -fast -daemon {name}")
    # The master's SIGQUIT stays pending on the stopped daemon, and shows that the command was taken.
    until(lambda: int(host.run(f"ps -o pending= -p {pid}"), 16) & 4, f"the master to give up the {name}")
    host.attempt(f"kill -KILL $(pgrep -P {pid}) {pid}")
    until(lambda: not host.state(pid), f"the {name} of {host} to end")


def schedd_answers(access_point):
    return access_point.pool.cm.succeeds(f"timeout 10 condor_q -name {access_point.fqdn} -allusers -totals")


def revive_schedd(access_point):
    access_point.run("condor_on -daemon schedd")
    until(lambda: schedd_answers(access_point), f"the schedd of {access_point}")
