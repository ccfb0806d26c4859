"""HTCondor for a stand-in Windows host: a real master and startd for Linux, with their paths translated.

So the configuration is read by HTCondor's own parser, and a reconfig reaches real daemons. No job runs.
"""

import re
import subprocess
import threading

from testpool.podman import image, podman
from testpool.waiting import until

PROGRAMS = ("condor_config_val", "condor_ping", "condor_reconfig", "condor_status", "condor_who")
CONFIGURATION = """
[HTCONDOR]
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = /c/condor
LOCAL_CONFIG_DIR = $(LOCAL_DIR)/config
LOCAL_CONFIG_FILE = $(LOCAL_DIR)/condor_config.local
LOCK = /tmp/lock
DAEMON_LIST = MASTER STARTD
COLLECTOR_HOST = {collector}
NETWORK_INTERFACE = 127.0.0.1
USE_SHARED_PORT = False
BASE_CGROUP =
RUNBENCHMARKS = False
NUM_CPUS = 2
MASTER_BACKOFF_CONSTANT = 1
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_ADMINISTRATOR = *
"""


def _for_linux(text):
    return re.sub(r"C:(\\[^\s,]*)", lambda path: "/c" + path[1].replace("\\", "/"), text)


def _for_windows(text):
    return re.sub(r"(?<![\w/])/c(/[^\s,\"]*)", lambda path: "C:" + path[1].replace("/", "\\"), text)


class Condor:
    def __init__(self, drive, collector="127.0.0.1"):
        self.drive = drive
        self.home = drive.root / "condor"
        self.edit_answer = lambda command, text: text
        self.reconfigs = 0
        for name in ("bin", "config", "log", "spool", "execute"):
            (self.home / name).mkdir(parents=True, exist_ok=True)
        (self.home / "condor_config").write_text(CONFIGURATION.format(collector=collector))
        (self.home / "condor_config.local").touch()
        drive.root.chmod(0o755)
        options = [
            "--detach",
            "--rm",
            "--pull=never",
            "--network=none",
            "--hostname=node7.pool.test",
            "--stop-timeout=0",
        ]
        limits = ["--ulimit", "nofile=16384:16384", "--ulimit", "nproc=16384:16384"]
        # The shell collects the daemons that end.
        idle = ["sh", "-c", "while :; do sleep 1000; done"]
        self._container = podman("run", *options, *limits, f"-v={drive.root}:/c", image("sid"), *idle).stdout.strip()
        self._pid = podman("inspect", "--format={{.State.Pid}}", self._container).stdout.strip()
        self._relaying = threading.Event()
        self.run(
            "sh", "-c", "mkdir /tmp/lock && chown condor /tmp/lock /c/condor/log /c/condor/spool /c/condor/execute"
        )

    def remove(self):
        self._relaying.set()
        podman("rm", "--force", self._container)

    def start(self):
        self.run("sh", "-c", "condor_master -pidfile /tmp/lock/pid </dev/null >/dev/null 2>&1")
        until(lambda: self.held("PID"), "the startd")
        self.master = int(self.run("cat", "/tmp/lock/pid").stdout)

    def stop(self):
        self.run(
            "sh", "-c", f"kill -QUIT {self.master}; while [ -e /proc/{self.master} ]; do sleep 0.1; done", check=False
        )

    @property
    def _startd(self):
        address_file = self.home / "log/.startd_address"
        return address_file.read_text().partition("\n")[0] if address_file.exists() else ""

    def has_slots(self):
        return "slot1" in self.run("condor_status", "-direct", self._startd, check=False).stdout

    def held(self, knob):
        """As the startd has it. Empty if that does not answer."""
        done = self._startd and self.run("condor_config_val", "-address", self._startd, knob, check=False)
        return done.stdout.strip() if done and done.returncode == 0 else ""

    def run(self, *command, check=True, environment=None):
        variables = {"PATH": "/usr/bin:/usr/sbin", "CONDOR_CONFIG": "/c/condor/condor_config", **(environment or {})}
        inside = ["nsenter", "-t", self._pid, "-m", "-n", "-p", "-u", "env", "-i"]
        settings = [f"{name}={value}" for name, value in variables.items()]
        return subprocess.run([*inside, *settings, *command], capture_output=True, text=True, check=check)

    def answer(self, command, environment):
        """The status and the output of one of HTCondor's programs, as a Windows host would give them."""
        program = command[0].rpartition("\\")[2].removesuffix(".exe")
        assert program in PROGRAMS
        for path in self.home.glob("config"):  # Wine takes an ACL that lets in Users, but not Everyone, for private
            subprocess.run(["chmod", "-R", "a+rX", path], check=True)
        self.reconfigs += program == "condor_reconfig"
        if environment.get("CONDOR_CONFIG", "").startswith("C:\\windows"):
            (self.home / "translated").write_text(_for_linux(self.drive.path(environment["CONDOR_CONFIG"]).read_text()))
            environment = {**environment, "CONDOR_CONFIG": "/c/condor/translated"}
        environment = {
            name: _for_linux(value) if name == "CONDOR_CONFIG" else value for name, value in environment.items()
        }
        done = self.run(program, *command[1:], check=False, environment=environment)
        text = _for_windows(done.stdout + done.stderr if done.returncode else done.stdout)
        return done.returncode, self.edit_answer([program, *command[1:]], text)

    def serve(self, host):
        """Installs the programs on a host under Wine, and answers for them. See doubles/relay.c."""
        for program in PROGRAMS:
            host.install_program(rf"C:\condor\bin\{program}.exe", "relay")
        host.set_registry({r"HKEY_LOCAL_MACHINE\SOFTWARE\Condor": {"RELEASE_DIR": "C:\\condor\\"}})
        threading.Thread(target=self._relay, daemon=True).start()

    def _relay(self):
        while not self._relaying.wait(0.03):
            for request in self.drive.path(r"C:\rig\calls").glob("*.request"):
                variables, __, command = request.read_text().partition("\0\0")
                request.unlink()
                environment = dict(one.split("=", 1) for one in variables.split("\0") if one)
                status, text = self.answer(command.split("\0")[:-1], environment)
                request.with_suffix(".draft").write_bytes(bytes([status]) + text.encode())
                request.with_suffix(".draft").rename(request.with_suffix(".reply"))
