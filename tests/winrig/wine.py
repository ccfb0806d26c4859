"""A Windows host under Wine.

Wine can reach any Unix path, and removes the target of a Unix link in place of the link. So it runs in a sandbox that
has no network, no process of this machine, and nothing of its files to write to but the prefix.
"""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from testpool.waiting import until

from .drive import GENERATED, MACHINE_SID, WEEK, Drive
from .places import HERE, QUIET_PWSH, RIG, require_rig
from .site import Site

PROFILE_LIST = r"HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList"
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "WINEPREFIX": "/prefix",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mshtml,winedbg.exe,winemenubuilder.exe=;userenv,netapi32=n,b",
    **QUIET_PWSH,
}
SYSTEM = ("/usr", "/etc", "/bin", "/lib", "/lib64")


class WineHost:
    def __init__(self, name):
        require_rig()
        self.name = name
        (RIG / "hosts").mkdir(exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=RIG / "hosts"))
        self.prefix = self.folder / "prefix"
        self.drive = Drive(self.prefix / "drive_c")
        self._accounts = {}
        self._sandbox = None
        self._started = []
        self._programs = set()

    def start(self):
        template = RIG / "prefix"
        shutil.copytree(template, self.prefix, symlinks=True, ignore=shutil.ignore_patterns("windows", "wineserver"))
        for name in ("rig/calls", "rig/owners", "rig/pids", "windows/temp"):
            (self.drive.root / name).mkdir(parents=True)
        self._install_powershell()
        self.account("Administrator", "Built in", rid=500)
        self.account("ansible", "Runs the modules", rid=1000)
        mounts = [word for path in SYSTEM for word in ("--ro-bind", path, path)]
        mounts += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", self.prefix, "/prefix"]
        mounts += ["--ro-bind", template / "drive_c/windows", "/prefix/drive_c/windows"]
        mounts += ["--bind", self.drive.root / "windows/temp", "/prefix/drive_c/windows/temp"]
        mounts += ["--ro-bind", self.drive.root / "pwsh", "/prefix/drive_c/pwsh"]
        isolation = ["--unshare-net", "--unshare-pid", "--die-with-parent", "--chdir", "/prefix/drive_c"]
        boot = "wineserver -p && wine cmd /c exit >/dev/null 2>&1; echo up; exec sleep infinity"
        self._sandbox = subprocess.Popen(
            ["bwrap", *mounts, *isolation, "--json-status-fd", "2", "sh", "-c", boot],
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        first_process = json.loads(self._sandbox.stderr.readline())["child-pid"]
        assert self._sandbox.stdout.readline() == b"up\n", "Wine did not start"
        settings = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
        self._inside = ["nsenter", "-t", str(first_process), "-m", "-n", "-p", "-r", "-w", "env", "-i", *settings]
        self.pool = Site(self)
        return self

    def stop(self):
        if self._sandbox:
            self._sandbox.kill()  # which ends all that is in its pid namespace
            self._sandbox.communicate()
        for process in self._started:
            process.wait()
        shutil.rmtree(self.folder)

    def _install_powershell(self):
        pwsh = self.drive.root / "pwsh"
        subprocess.run(["cp", "-al", RIG / "powershell-windows/powershell", pwsh], check=True)
        # ansible-core before 2.21 compiles C# with debug symbols, whose writer conda-forge's PowerShell lacks.
        shutil.copy(next(RIG.glob("dotnet-windows/**/Microsoft.DiaSymReader.Native.amd64.dll")), pwsh)
        for source in (HERE / "doubles").glob("*.c"):
            is_library = source.stem in ("userenv", "netapi32")
            built = pwsh / f"{source.stem}.{'dll' if is_library else 'exe'}"
            linking = ["-shared"] if is_library else []
            subprocess.run(["x86_64-w64-mingw32-gcc", *linking, "-o", built, source], check=True)

    @property
    def variables(self):
        """For an inventory."""
        return {
            "ansible_connection": "wine",
            "ansible_pwsh_interpreter": r"C:\pwsh\pwsh.exe",
            "wine_launcher": [*self._inside, "wine"],
        }

    def run(self, *command):
        done = subprocess.run(
            [*self._inside, "wine", *command], stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode(json.detect_encoding(done.stdout))

    def install_program(self, windows_path, double):
        self.drive.path(windows_path).parent.mkdir(parents=True, exist_ok=True)
        if not self.drive.path(windows_path).exists():
            shutil.copy(self.drive.root / "pwsh" / f"{double}.exe", self.drive.path(windows_path))
        return windows_path

    def account(self, name, comment=GENERATED, rid=None):
        rid = rid or 1000 + len(self._accounts)
        self._accounts[rid] = f"{rid} {name} {comment}\n"
        self.drive.path(r"C:\rig\accounts").write_text("".join(self._accounts.values()))
        return f"{MACHINE_SID}-{rid}"

    def set_registry(self, keys):
        """Values are strings or numbers."""
        lines = ["REGEDIT4"]
        for key, values in keys.items():
            lines += ["", f"[{key}]"]
            for name, value in values.items():
                lines.append(f'"{name}"=' + (f"dword:{value:08x}" if isinstance(value, int) else json.dumps(value)))
        self.drive.path(r"C:\rig\import.reg").write_text("\r\n".join([*lines, "", ""]))
        self.run("reg", "import", r"C:\rig\import.reg")

    def set_profile_keys(self, folders):
        high, low = divmod(int((time.time() - WEEK + 11644473600) * 10**7), 2**32)
        unloaded = {"LocalProfileUnLoadTimeHigh": high, "LocalProfileUnLoadTimeLow": low}
        self.set_registry(
            {rf"{PROFILE_LIST}\{key}": {"ProfileImagePath": path, **unloaded} for key, path in folders.items()}
        )

    def profile_keys(self):
        return set(re.findall(r"ProfileList\\(\S+)", self.run("reg", "query", PROFILE_LIST)))

    def spawn(self, name, *arguments, sid=None, child=None, child_sid=None, **settings):
        """Starts a process that stays, and returns its pid, or its own and its child's. See doubles/idler.c."""
        number = len(self._started)
        self._programs |= {name, child}
        pid_file = rf"C:\rig\pids\{number}"
        if child:
            settings["child"] = self.install_program(rf"C:\rig\{child}", "idler")
        variables = [f"{key.upper()}={value}" for key, value in {**settings, "pid_file": pid_file}.items()]
        command = [*self._inside, *variables, "wine", self.install_program(rf"C:\rig\{name}", "idler"), *arguments]
        silence = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._started.append(subprocess.Popen(command, **silence))
        pid = self._owned(pid_file, sid, number)
        return (pid, self._owned(f"{pid_file}.child", child_sid, number)) if child else pid

    def _owned(self, pid_file, sid, logon):
        path = self.drive.path(pid_file)
        until(lambda: path.exists() and path.read_text().endswith("\n"), f"the pid in {pid_file}")
        pid = int(path.read_text())
        if sid:
            self.drive.path(rf"C:\rig\owners\{pid}").write_text(f"{sid.rpartition('-')[2]} {5000 + logon}")
        return pid

    def pids(self):
        """Of those that `spawn` started and that still run. Wine lists them before newer ones."""
        names, pids = (self.run("wmic", "process", "get", column).split()[1:] for column in ("Name", "ProcessId"))
        return {int(pid) for pid, name in zip(pids, names) if name in self._programs}

    def forget_owners(self):
        """Of the processes that have ended, since Wine soon gives their pids to others."""
        alive = self.pids()
        for path in self.drive.path(r"C:\rig\owners").iterdir():
            if int(path.name) not in alive:
                path.unlink()

    def journal(self):
        path = self.drive.path(r"C:\Program Files\poolkeeper\log\journal.jsonl")
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
