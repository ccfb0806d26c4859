"""A central manager, two access points and two execute points on an internal network."""

import fcntl
import hashlib
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from .host import Host
from .podman import CACHE, CHECKOUT, SUITES, image, podman
from .waiting import nudges, until

ROLES = {"cm": "CentralManager", "ap1": "Submit", "ap2": "Submit", "ep1": "Execute", "ep2": "Execute"}
SHARED = "/srv/shared"  # one folder on all hosts, if the pool was asked for it
CONFIG = Path(__file__).with_name("pool.conf")
CHECKOUT_TAG = hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:4]  # two checkouts must not take each other's pools
OLDEST_CORE = {"PATH": f"{CACHE}/venv-oldest/bin:{os.environ['PATH']}"}
CONTAINER_OPTIONS = [
    *("--detach", "--tty", "--pull=never", "--systemd=always", "--cgroupns=private", "--no-hosts"),
    *("--ulimit=nofile=16384:16384", "--ulimit=nproc=16384:16384", "--security-opt=apparmor=unconfined"),
    "--pids-limit=16384",
    # Mount namespaces for jobs; tracing, routes and immutable files for provocations.
    "--cap-add=SYS_ADMIN,SYS_PTRACE,NET_ADMIN,LINUX_IMMUTABLE,DAC_READ_SEARCH,AUDIT_WRITE",
]
# Recent systemd refuses cgroup v1, so each container gets its own part of the v2 tree, whatever the machine uses.
BOOT = "umount -R /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup && exec /sbin/init"
ADMIT_SSH = """
cat >/etc/ssh/test_keys
printf '%s\\n' 'AuthorizedKeysFile /etc/ssh/test_keys' 'MaxSessions 100' 'MaxStartups 100' \\
  >/etc/ssh/sshd_config.d/pool.conf
until systemctl restart ssh; do sleep 0.5; done
"""
JOIN_POOL = """
umask 077
mkdir -p /etc/condor/passwords.d /etc/condor/tokens.d
echo {key} >/etc/condor/passwords.d/POOL
condor_token_create -identity condor@pool.test >/tmp/token && mv /tmp/token /etc/condor/tokens.d/pool
systemctl start condor
"""


def together(*steps):
    """Runs steps that mostly wait side by side, and returns their results."""
    with ThreadPoolExecutor(len(steps)) as threads:
        return [future.result() for future in [threads.submit(step) for step in steps]]


def _require_on_link(address):
    """Without a route over the pool's own bridge, SSH would leave this machine for whoever has that address."""
    (route,) = json.loads(
        subprocess.run(["ip", "-json", "route", "get", address], capture_output=True, check=True).stdout
    )
    if not route["dev"].startswith(("podman", "cni-podman")):
        raise RuntimeError(f"The route to {address} is not over a Podman bridge: {route}")


class Pool:
    def __init__(self, name):
        self.name = f"poolkeeper-{CHECKOUT_TAG}-{name}"
        self.short_name = name
        self.folder = CACHE / "pools" / name
        self.inventory = self.folder / "inventory.json"
        # Socket paths are limited to about 100 bytes, which a deep checkout would pass.
        self.sockets = Path(tempfile.gettempdir()) / f"{self.name}-ssh"
        self.ssh_options = [
            *("-F", "/dev/null", "-i", str(self.folder / "key"), "-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes"),
            *("-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR"),
            *("-o", "ControlMaster=auto", "-o", "ControlPersist=300", "-o", f"ControlPath={self.sockets}/%r@%h"),
            *("-o", "ConnectTimeout=20", "-o", "KexAlgorithms=curve25519-sha256"),
        ]
        self.hosts = {}
        if self.inventory.exists():
            self.attach()

    def __getattr__(self, name):
        if name in ROLES:
            return self.hosts[name]
        raise AttributeError(name)

    @property
    def suite(self):
        return (self.folder / "suite").read_text()

    def attach(self):
        listed = json.loads(self.inventory.read_text())["all"]["hosts"]
        self.hosts = {name: Host(self, name, values["ansible_host"]) for name, values in listed.items()}
        nudges[self.name] = self._offer_jobs_again

    def create(self, suite, shares_a_folder=False):
        self.destroy()
        self.folder.mkdir(parents=True)
        self.sockets.mkdir(mode=0o700)
        (self.folder / "suite").write_text(suite)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key"], check=True)
        (self.folder / "shared").mkdir()
        addresses = self._boot(image(suite), [f"--volume={self.folder}/shared:{SHARED}"] if shares_a_folder else [])
        for address in addresses.values():
            _require_on_link(address)
        variables = {
            "ansible_user": "root",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_pipelining": True,
            "ansible_ssh_args": subprocess.list2cmdline(self.ssh_options),
        }
        hosts = {name: {"ansible_host": address} for name, address in addresses.items()}
        self.inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}, indent=2))
        self.attach()
        key = secrets.token_hex(32)
        together(*(lambda host=host: self._join(host, key) for host in self.hosts.values()))
        until(lambda: len(self.cm.attempt("condor_status -af Name").stdout.split()) == 2, "both execute points")
        until(lambda: len(self.cm.attempt("condor_status -schedd -af Name").stdout.split()) == 2, "both schedds")

    def _offer_jobs_again(self):
        """A schedd can stop offering a job whose first claim was refused. A new priority makes it list them afresh."""
        edit = [
            "condor_qedit",
            "-constraint",
            "JobStatus == 1 && time() - QDate > 20",
            "JobPrio",
            str(int(time.time())),
        ]
        for name in "ap1", "ap2":
            podman("exec", f"{self.name}-{name}", "timeout", "5", *edit, check=False)

    def _boot(self, image_name, options):
        with open("/run/poolkeeper-testpool.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Podman can give one subnet to two networks that are made at once
            podman("network", "create", "--internal", self.name)
            for name in ROLES:
                naming = [f"--name={self.name}-{name}", f"--hostname={name}.pool.test", f"--network={self.name}"]
                podman("run", *naming, *CONTAINER_OPTIONS, *options, image_name, "sh", "-c", BOOT)
        details = json.loads(podman("inspect", *(f"{self.name}-{name}" for name in ROLES)).stdout)
        return {name: one["NetworkSettings"]["Networks"][self.name]["IPAddress"] for name, one in zip(ROLES, details)}

    def _join(self, host, key):
        public_key = (self.folder / "key.pub").read_text()
        container = f"{self.name}-{host.name}"
        podman("exec", "--interactive", container, "timeout", "120", "sh", "-c", ADMIT_SSH, stdin=public_key)
        until(lambda: host.succeeds("true"), f"SSH on {host}")
        names = "".join(f"{peer.address} {peer.fqdn} {peer.name}\n" for peer in self.hosts.values())
        host.write("/etc/hosts", f"127.0.0.1 localhost\n{names}")
        host.write("/etc/condor/config.d/50-pool.conf", f"use ROLE : {ROLES[host.name]}\n{CONFIG.read_text()}")
        if host.name != "cm":  # a daemon that starts before the collector is missed until its next update
            until(lambda: self.cm.succeeds("condor_status -collector"), "the collector")
        host.run(JOIN_POOL.format(key=key))

    def destroy(self):
        nudges.pop(self.name, None)
        containers = podman("ps", "--all", "--quiet", f"--filter=name=^{self.name}-({'|'.join(ROLES)})$").stdout.split()
        if containers:
            podman("rm", "--force", "--time=0", *containers)
        podman("network", "rm", "--force", self.name, check=False)
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.rmtree(self.sockets, ignore_errors=True)

    def environment(self):
        """What Ansible and molecule need to find this checkout and this pool."""
        return {
            **os.environ,
            **(OLDEST_CORE if os.environ.get("TESTPOOL_ANSIBLE") == "oldest" else {}),
            "ANSIBLE_COLLECTIONS_PATH": str(CACHE / "collections"),
            "ANSIBLE_NOCOLOR": "1",
            "TESTPOOL_NAME": self.short_name,
            "TESTPOOL_INVENTORY": str(self.inventory),
        }


@contextmanager
def fresh_pool(test_file, suite, **options):
    name = test_file.stem.removeprefix("test_").replace("_", "-")
    pool = Pool(f"{name}-{suite}")
    try:
        pool.create(suite, **options)
        assert f"CondorVersion: {SUITES[suite]}" in pool.cm.run("condor_version")
        yield pool
    finally:
        if not os.environ.get("TESTPOOL_KEEP"):
            pool.destroy()
