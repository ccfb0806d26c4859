"""What the process and spool pieces share: jobs that tell where they run, and witnesses of what is still there."""

import re
import secrets
import shlex
from dataclasses import dataclass

from ..jobs import Job, submit
from ..pool import together
from ..waiting import LONG_WAIT, until
from . import Case

# Jobs have a /tmp of their own, so they leave their notes here.
NOTES = "/srv/provoke"


def open_stage(*hosts):
    for host in hosts:
        host.run(f"install -d -m 1777 {NOTES}")
    # sshd drops a burst of first logins; later ones share these connections.
    users = ("alice", "bob", "carol")
    together(*(lambda host=host, user=user: host.run("true", user) for host in hosts for user in users))


def wait_for(host, test, timeout=240):
    """Waits on the host itself, which costs far less than a login for each look."""
    script = f"until {test}; do [ $SECONDS -lt {LONG_WAIT} ] || exit 1; sleep 0.5; done"
    until(lambda: host.succeeds(script), f"`{test}` on {host}", timeout)


def mix(pool, pieces):
    return together(*(lambda piece=piece: piece(pool) for piece in pieces))


def new_marker():
    """A unique word for command lines, which `sleep` takes for a little over an hour."""
    return f"3600.{secrets.randbelow(10**12):012}"


def marked(host, marker):
    """Processes with the marker in their command line, which a zombie no longer has."""
    done = host.attempt(f"exec pgrep -f '{marker.replace('.', '[.]')}'")
    if done.returncode > 1:
        raise RuntimeError(f"{host}: could not list processes: {done.stderr}")
    return [int(pid) for pid in done.stdout.split()]


def await_marked(host, marker, count=1):
    return until(lambda: len(pids := marked(host, marker)) == count and pids, f"{count} of {marker} on {host}")


def states(host, pids):
    """The state letter of each process that is not dead, by pid and start time."""
    lines = host.run(f"for pid in {' '.join(map(str, pids))}; do cat /proc/$pid/stat 2>/dev/null || true; done")
    rows = [(int(line.split()[0]), line.rpartition(") ")[2].split()) for line in lines.splitlines()]
    return {(pid, fields[19]): fields[0] for pid, fields in rows if fields[0] not in "ZX"}


def end(host, identities):
    """Kills those of `states` that are still the same processes, and returns their pids."""
    pids = [pid for pid, __ in identities.keys() & states(host, [pid for pid, __ in identities]).keys()]
    if pids:
        host.attempt(f"kill -KILL {' '.join(map(str, pids))}")
    return pids


def remove(job):
    if job.ad():
        job.access_point.attempt(f"condor_rm {job.id}", job.user)


def shadows(job):
    return job.access_point.pids(f"condor_shadow (-f )?{job.cluster}[.]{job.proc} .*")


def hidden(command):
    """Shell that detaches a command with no environment, directory or file of the job's."""
    return f"(cd /; exec env -i /usr/bin/setsid {command} </dev/null >/dev/null 2>&1 &)"


@dataclass
class Run:
    """A job that has started."""

    job: Job
    host: object
    pid: int
    starter: int
    user: str
    environment: dict

    @property
    def sandbox(self):
        return re.match(r".*?/dir_\d+", self.environment["_CONDOR_SCRATCH_DIR"]).group()

    @property
    def facts(self):
        slot = self.environment.get("_CONDOR_SLOT")
        return {"job": self.job, "user": self.user, "sandbox": self.sandbox, "starter": self.starter, "slot": slot}

    def variables(self, ancestors=False):
        """The job's environment as arguments of `env`. With the ancestors, the procd adopts whoever has it."""
        kept = [name for name in self.environment if ancestors or not name.startswith("_CONDOR_ANCESTOR_")]
        return shlex.join(f"{name}={self.environment[name]}" for name in kept)

    def wait_until_over(self):
        wait_for(self.host, f"[ ! -e /proc/{self.starter} -a ! -e {self.sandbox} ]")
        self.job.wait_until_gone()
        return self

    def remove(self):
        self.job.tool("condor_rm")
        return self.wait_until_over()


def start(pool, script=":", then="exec sleep 3600", *, on=None, more=""):
    """Runs a job on ep1 or `on`, in the local universe if that is ap1, and returns once `script` is behind it."""
    host = on or pool.ep1
    note = f"{NOTES}/{secrets.token_hex(6)}"
    # The pauses keep the script clear of the snapshots that the procd takes as this job starts and ends.
    text = f"""sleep 1
{script}
sleep 1
(umask 022; echo $$ $PPID $(id -un); cat /proc/$$/environ) >{note}.new; mv {note}.new {note}
{then}"""
    if host is pool.ap1:
        job = submit(pool.ap1, text, more=f"universe = local\n{more}")
    else:
        job = submit(pool.ap1, text, on=host, more=more)
    wait_for(host, f"[ -e {note} ]")
    head, __, variables = host.run(f"cat {note}; rm {note}").partition("\n")
    pid, starter, user = head.split()
    environment = dict(entry.split("=", 1) for entry in variables.split("\0") if "=" in entry)
    return Run(job, host, int(pid), int(starter), user, environment)


def healthy_processes(name, host, pids, job=None, **facts):
    """A look-alike: these very processes, none stopped, and their job undisturbed."""
    first = states(host, pids)
    if len(first) != len(pids):
        raise RuntimeError(f"{name}: of {pids} only {first} live")

    def present():
        now = states(host, pids)
        return now.keys() == first.keys() and not {"T", "t"} & set(now.values()) and (not job or job.undisturbed())

    def undo():
        if job:
            remove(job)
        end(host, first)

    return Case(name, host, pids, present, undo, {"job": job, **facts})


@dataclass
class NamedJob(Job):
    """A job of a schedd that the tools do not reach by default."""

    schedd: str = ""

    def ad(self):
        return next(iter(self.access_point.ads(f"condor_q -name {self.schedd} -allusers {self.id}")), {})

    def tool(self, command):
        # As root: 23.9 does not let this pool's users look a schedd up in the collector.
        self.access_point.run(f"{command} -name {self.schedd} {self.id}")


def healthy_files(name, host, paths, job=None, **facts):
    """A look-alike: the same names, owners, modes and contents, and their job in the same state."""

    def look():
        script = """mapfile -t paths
find "${paths[@]}" -printf '%p %y %u %m %l\\n' -type f -exec sha256sum {} + 2>&1 | sort"""
        return host.run(script, stdin="\n".join(paths)), job and job.status()

    first = look()
    if "No such file" in first[0] or (job and not first[1]):
        raise RuntimeError(f"{name} is incomplete: {first}")

    def undo():
        if job and job.ad():
            job.tool("condor_rm")

    return Case(name, host, paths, lambda: look() == first, undo, {"job": job, "user": job and job.user, **facts})
