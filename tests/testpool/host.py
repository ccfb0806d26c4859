"""One container of a test pool, reached over SSH. Every pid and path here is the container's own."""

import json
import shlex
import subprocess
import time

from .waiting import until

SSH_FAILED = 255
QUERY_TIMEOUT = 20  # of HTCondor's tools


class Host:
    def __init__(self, pool, name, address):
        self.pool = pool
        self.name = name
        self.address = address
        self.fqdn = f"{name}.pool.test"

    def __repr__(self):
        return self.name

    def attempt(self, script, user="root", stdin="", timeout=180):
        return subprocess.run(
            ["ssh", *self.pool.ssh_options, f"{user}@{self.address}", script],
            input=stdin,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=timeout,
            check=False,
        )

    def run(self, script, user="root", stdin="", timeout=180):
        """Output of a shell script, all of whose commands must succeed."""
        done = self.attempt(f"set -e\n{script}", user, stdin, timeout)
        if done.returncode:
            raise RuntimeError(f"{self.name}: exit {done.returncode} from\n{script}\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def succeeds(self, script, user="root"):
        return self.attempt(script, user).returncode == 0

    def _look(self, script):
        """A login that failed must not pass for a thing that has gone."""
        done = self.attempt(script)
        if done.returncode == SSH_FAILED:
            raise RuntimeError(f"{self.name}: could not run {script}: {done.stderr}")
        return done

    def detach(self, command, user="root"):
        """Starts a command that outlives the login, and returns its pid."""
        return int(self.run(f"setsid {command} </dev/null >/dev/null 2>&1 & echo $!", user))

    def write(self, path, text, mode="644", user="root"):
        path = shlex.quote(path)
        self.run(f'mkdir -p "$(dirname {path})"; cat >{path}; chmod {mode} {path}', user, stdin=text)

    def exists(self, path):
        return self._look(f"test -e {shlex.quote(path)} -o -L {shlex.quote(path)}").returncode == 0

    def ads(self, command):
        """Asked again after a time-out: a schedd hangs when it and the negotiator first call each other at once."""
        started = time.monotonic()
        try:
            return json.loads(self.run(f"{command} -json") or "[]")
        except RuntimeError:
            if time.monotonic() - started < QUERY_TIMEOUT:  # a daemon that was killed refuses at once
                raise
        return json.loads(self.run(f"{command} -json") or "[]")

    def knob(self, name):
        return self.run(f"condor_config_val {name}")

    def configure(self, name, text):
        """Sets, or with no text drops, one configuration file, and lets the daemons read it."""
        self.write(f"/etc/condor/config.d/60-{name}.conf", f"{text}\n")
        mark = "grep -c 'Reconfiguring all managed daemons' /var/log/condor/MasterLog || true"
        before = self.run(mark)
        self.run("systemctl reload condor")
        until(lambda: self.run(mark) != before, f"the reconfig of {self}")
        self.run("sleep 1")

    def pids(self, pattern):
        """Living processes whose whole command line matches."""
        return [int(pid) for pid in self._look(f"exec pgrep -x -f {shlex.quote(pattern)}").stdout.split()]

    def daemon(self, name):
        """Pid of a daemon of the system's HTCondor."""
        master = self.run("systemctl show --value -p MainPID condor")
        return int(master if name == "master" else self.run(f"pgrep -o -P {master} -x condor_{name[:8]}"))

    def state(self, pid):
        """The letter that ps shows for a process; empty when it is gone."""
        return self._look(f"ps -o state= -p {pid}").stdout.strip()

    def signal(self, name, *pids):
        self.run(f"kill -{name} {' '.join(map(str, pids))}")

    def slots(self):
        """The slots according to the startd itself."""
        return self.ads('condor_status -direct "$(head -n 1 "$(condor_config_val STARTD_ADDRESS_FILE)")"')
