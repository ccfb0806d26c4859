"""A node with its own kernel: a whole pool in one virtual machine, which has SSH on loopback and no way out."""

import copy
import fcntl
import hashlib
import json
import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from .podman import CACHE, image
from .pool import CONFIG, JOIN_POOL, Pool
from .provoke.slots import STATUS
from .waiting import until

RECIPE = Path(__file__).with_name("build-node")
NODE_CONFIG = Path(__file__).with_name("node.conf")
SITE_CUSTOMIZE = Path(__file__).with_name("node_sitecustomize.py")
PATIENCE = 1200  # seconds
# Emulated, so that it runs wherever the other tests do.
MACHINE = ["-accel", "tcg", "-cpu", "qemu64", "-smp", "1", "-m", "3072", "-display", "none", "-vga", "none"]
KERNEL_ARGUMENTS = (
    "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 apparmor=0 systemd.default_timeout_start_sec=600 "
    # All of these save time under emulation.
    "mitigations=off norandmaps nokaslr audit=0 init_on_alloc=0 transparent_hugepage=never nowatchdog tsc=reliable"
)


def built():
    """The folder with the node's disk, kernel and initrd, built unless one from the same recipes is there."""
    base = image("sid")
    folder = CACHE / f"node-{hashlib.sha256(base.encode() + RECIPE.read_bytes()).hexdigest()[:12]}"
    with open(CACHE / "image-node.log", "a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        if not (folder / "disk").exists():
            log.truncate(0)
            made = subprocess.run([RECIPE, base, folder], stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
            if made.returncode:
                raise RuntimeError(f"Building the node failed:\n{Path(log.name).read_text()[-2000:]}")
    return folder


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Node(Pool):
    """Its one host has every role, so what provokes faults on a pool works here too."""

    def __init__(self):
        super().__init__("node")

    def __getattr__(self, name):
        if name in ("ap1", "ap2"):
            return self._access_point
        if name in ("host", "cm", "ep1", "ep2"):
            return self.hosts["node"]
        raise AttributeError(name)

    def attach(self):
        super().attach()
        self._access_point = copy.copy(self.host)  # a job that is to run on this very object is a local one
        self.ssh_options += ["-p", str(json.loads(self.inventory.read_text())["all"]["hosts"]["node"]["ansible_port"])]

    def _offer_jobs_again(self):
        """The negotiator's own interval does that here."""

    def create(self):
        self.folder.mkdir(parents=True)
        self.sockets.mkdir(mode=0o700)
        (self.folder / "suite").write_text("sid")
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key"], check=True)
        port = self._start_machine(built(), (self.folder / "key.pub").read_text().split()[1])
        variables = {
            "ansible_host": "127.0.0.1",
            "ansible_port": port,
            "ansible_user": "root",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_pipelining": True,
            "ansible_ssh_args": subprocess.list2cmdline(self.ssh_options),
        }
        self.inventory.write_text(json.dumps({"all": {"hosts": {"node": variables}}}, indent=2))
        self.attach()
        until(lambda: self.host.succeeds("true"), f"SSH on the node; see {self.folder}/console.log", PATIENCE)
        self.host.run("cat >$(echo /etc/python3.*/sitecustomize.py)", stdin=SITE_CUSTOMIZE.read_text())
        self.run("tar -C /srv/busybox -c . | docker import - busybox")
        self.host.write("/etc/condor/config.d/50-pool.conf", CONFIG.read_text() + NODE_CONFIG.read_text())
        self.host.run(JOIN_POOL.format(key=secrets.token_hex(32)))
        self.wait_for("grep -qs 'Owner -> Unclaimed' /var/log/condor/StartLog")

    def _start_machine(self, files, key):
        port = _free_port()
        network = f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{port}-10.0.2.15:22"
        arguments = f"{KERNEL_ARGUMENTS} testkey={key}"
        subprocess.run(
            [
                *("qemu-system-x86_64", *MACHINE, "-daemonize", "-nic", network),
                *("-kernel", files / "kernel", "-initrd", files / "initrd"),
                *("-append", arguments, "-serial", f"file:{self.folder}/console.log"),
                *("-drive", f"file={files}/disk,format=raw,if=virtio,cache=unsafe,snapshot=on"),
                *("-monitor", f"unix:{self.sockets}/monitor,server,nowait"),
            ],
            check=True,
        )
        return port

    def run(self, script, user="root"):
        return self.host.run(script, user, timeout=PATIENCE)

    def wait_for(self, test):
        """On the node, and seldom: each program that is started there takes a second from the daemons."""
        self.run(f"until {test}; do [ $SECONDS -lt {PATIENCE - 60} ]; sleep 4; done")

    def configure(self, name, text):
        mark = "$(grep -c 'Got SIGHUP' /var/log/condor/StartLog)"
        self.host.write(f"/etc/condor/config.d/60-{name}.conf", f"{text}\n")
        before = self.run(f"echo {mark}; systemctl reload condor")
        self.wait_for(f"[ {mark} != {before} ]")

    def restart_startd(self):
        startd = self.host.daemon("startd")
        self.host.signal("QUIT", startd)  # its master starts it again
        self.wait_for(f"[ ! -e /proc/{startd} ] && {STATUS}")

    def tell_qemu(self, command):
        """Such as `stop` and `cont`. An idle node still keeps a good part of a core busy."""
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(f"{self.sockets}/monitor")
            monitor.sendall(f"{command}\n".encode())
            heard = b""
            while heard.count(b"(qemu)") < 2 and (more := monitor.recv(4096)):
                heard += more

    def destroy(self):
        with suppress(FileNotFoundError, ConnectionError):
            self.tell_qemu("quit")
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.rmtree(self.sockets, ignore_errors=True)


@contextmanager
def booted_node():
    Node().destroy()  # one that was kept
    node = Node()
    try:
        node.create()
        yield node
    finally:
        if not os.environ.get("TESTPOOL_KEEP"):
            node.destroy()
