"""A host for the tests of configuring. Our file is real; HTCondor's reader, its daemons and the accounts are not."""

import os
import re
from types import SimpleNamespace

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure import (
    activation,
    linux,
    options,
    runs,
    slot_accounts,
    starter_run,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure.previews import Previews
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options as shared_options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.journal import Journal
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import accounts, commands, processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.process_details import Details
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import hooks, master, tracking
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.master import Running
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.origins import (
    Knob,
    TracedConfig,
    TracedInstallation,
)

NO_SUCH_PID = 5_000_000  # above any pid_max
DEFAULTS = {
    **{name: f"/usr/sbin/condor_{name.lower()}" for name in ("MASTER", "STARTD", "SCHEDD")},
    "DAEMON_LIST": "MASTER STARTD",
    "CONDOR_VERSION": "24.0.1",
    "NUM_CPUS": "2",
    "KILLING_TIMEOUT": "30",
    "LOCAL_DIR": "/var",
    "EXECUTE": "$(LOCAL_DIR)/execute",
}


def _read(files, subsystem):
    found = {name: (raw, "<Default>") for name, raw in {**DEFAULTS, "SUBSYSTEM": subsystem}.items()}
    for path, text in files:
        for number, line in enumerate(text.splitlines(), 1):
            if match := re.fullmatch(r"([\w.]+) = ?(.*)", line):
                name = match[1].upper()
                raw = match[2].replace(f"$({name})", found.get(name, [""])[0]).strip()
                found[name] = (raw, path if path.startswith("<") else f"{path}, line {number}")
            elif line and not line.startswith(("#", "if ", "endif")):
                raise NoAnswerError(f"condor_config_val failed: error in {path}, line {number}")

    def expanded(raw):
        return re.sub(r"\$\((\w+)\)", lambda match: expanded(found.get(match[1], [""])[0]), raw)

    return TracedConfig(
        Knob(name, expanded(raw), raw, at, "INT" if name == "KILLING_TIMEOUT" else "")
        for name, (raw, at) in found.items()
    )


class _Condor(TracedInstallation):
    def __init__(self, node, text):
        super().__init__(1, bin_dir="/usr/bin")
        self._node, self._text = node, text

    def _dump(self, *arguments, environment=None):
        return _read(self._node.files(self._text), arguments[1] if arguments else "TOOL")

    def live(self, address, names):
        if address in self._node.silent:
            raise NoAnswerError("condor_config_val gave no answer")
        return self._node.held[address]

    def run(self, program, *arguments, environment=None):
        if "-macro" in arguments:
            asked = [re.search(r"pk_value = \((.*)\); pk_list", text) for text in environment.values()]
            plain = ["false" if match[1].startswith("regexp(") else match[1].lower() for match in asked if match]
            known = (text if re.fullmatch(r"\d+|true|false", text) else "other" for text in plain)
            return "".join(f"@{number} is:{text}\n" for number, text in enumerate(known))
        self._dump()
        if program == "condor_ping":
            return ""
        return self._node.obey(program, arguments)


class Node:
    def __init__(self, folder, monkeypatch):
        (folder / "config.d").mkdir()
        self.folder = folder
        self.file = folder / "config.d" / "ours.conf"
        self.path = str(self.file)
        self.site = self.later = self.environment = ""
        self.skips_our_file = False
        self.processes = {}  # the daemons, by name
        self.jobs = []
        self.held = {}
        self.silent = set()
        self.told = []
        self.on_reading = lambda name, config: None
        self.refuses_commands = lambda: False
        self.hears_commands = True
        self.procd_has_gids = True
        self.accounts = []
        self.trial_jobs = []  # the knobs that each was given
        self.stops_jobs = lambda starter: None
        self._last_pid = NO_SUCH_PID
        self._gids = range(0)
        self._stand_in_for_the_world(monkeypatch)

    def _stand_in_for_the_world(self, monkeypatch):
        real_uid = accounts.uid_of
        for owner, name, value in (
            (Previews, "__init__", lambda one, settings, scratch: vars(one).update(path=self.path, _settings=settings)),
            (Previews, "with_text", lambda one, text: self.with_text(text)),
            (Previews, "as_it_is", lambda one: self.as_it_is()),
            (runs, "_has_htcondor", lambda settings: True),
            (linux, "RUN_FOLDER", str(self.folder / "run")),
            (linux, "Journal", lambda run: Journal(str(self.folder / "journal"), run)),
            (runs, "os", SimpleNamespace(geteuid=lambda: 0, path=os.path, unlink=os.unlink)),
            (hooks, "WRAPPER_FOLDER", str(self.folder / "wrappers")),
            (linux.Linux, "settling_seconds", 0),
            (activation, "wait_for", lambda condition, *times: any(condition() for __ in range(3))),
            (linux, "_unit_of", lambda process: "condor.service"),
            (linux, "os", SimpleNamespace(kill=self._signal, path=os.path, getpid=os.getpid)),
            (linux, "shutil", SimpleNamespace(which=lambda name: name)),
            (commands, "run", self._run),
            (master, "running_daemons", lambda condor: self._running()),
            (master, "master_of", lambda config: self.processes.get("MASTER")),
            (processes, "all_running", lambda: [*self.processes.values(), *self.jobs]),
            (Details, "is_root", lambda details: True),
            (Details, "environment", lambda details: {}),
            (starter_run, "failure", self._trial_job),
            (processes, "is_running", lambda process: process in self.processes.values()),
            (processes, "age", lambda process: 1000),
            (tracking, "procd_gids", lambda startd: self._gids),
            (tracking, "namespace_obstacle", lambda pid: "the startd lacks CAP_SYS_ADMIN"),
            (
                accounts,
                "uid_of",
                lambda name: 900 + self.accounts.index(name) if name in self.accounts else real_uid(name),
            ),
            (slot_accounts, "made", lambda: list(self.accounts)),
            (slot_accounts, "is_missing", lambda name: name not in self.accounts),
        ):
            monkeypatch.setattr(owner, name, value)

    def _trial_job(self, program, local_name, starter, knobs, *rest):
        self.trial_jobs.append(knobs)
        return self.stops_jobs(starter)

    def with_text(self, text):
        return _Condor(self, text)

    def as_it_is(self):
        return _Condor(self, self.text)

    @property
    def text(self):
        return self.file.read_text() if self.file.exists() else ""

    def files(self, text):
        return [("site.conf", self.site), (self.path, "" if self.skips_our_file else text), ("later.conf", self.later)]

    def start(self, site=None):
        self.site = self.site if site is None else site
        self.processes = {"MASTER": self.processes.get("MASTER") or self._new("condor_master", 1)}
        config = _read(self.files(self.text), "MASTER")
        self._gids = tracking.tracking_gids(config) if self.procd_has_gids else range(0)
        for name in config.words("DAEMON_LIST")[1:]:
            self.processes[name] = self._new(f"condor_{name.lower()}", self.processes["MASTER"].pid)
        self.read_again()
        return self

    def add_child(self, daemon, program):
        self.jobs.append(self._new(program, self.processes[daemon].pid))

    def _new(self, name, parent):
        self._last_pid += 1
        return Process(self._last_pid, 1, parent, name, "S")

    def read_again(self):
        for name in list(self.processes):
            self.held[name] = _read([*self.files(self.text), ("<Environment>", self.environment)], name)
            self.on_reading(name, self.held[name])

    def _running(self):
        found = self.processes if "MASTER" in self.processes else {}
        return {name: Running(name, name, process) for name, process in found.items()}

    def obey(self, program, arguments):
        if self.refuses_commands():
            raise NoAnswerError(f"{program} failed: DENIED")
        self.told.append(" ".join([program, *arguments]))
        if not self.hears_commands:
            pass
        elif program == "condor_reconfig":
            self.read_again()
        elif "startd" not in arguments:
            self.start()
        elif not any(job.name == "condor_starter" for job in self.jobs):
            del self.processes["STARTD"]
        return ""

    def _signal(self, pid, number):
        self.told.append(f"{number.name} {'MASTER' if pid == self.processes['MASTER'].pid else pid}")
        self.read_again()

    def _run(self, argv, timeout, environment):
        program = os.path.basename(argv[0])
        self.told.append(f"{program} {argv[-1]}")
        if program == "systemctl":
            self.start()
        else:
            {"useradd": self.accounts.append, "userdel": self.accounts.remove}[program](argv[-1])
        return ""

    def set(self, settings, check_mode=False, **more):
        """The module condor_config."""
        self.told.clear()
        return runs.configure(shared_options.read(options.CONFIG, {"settings": settings, **more}), check_mode)

    def role(self, check_mode=False, **params):
        self.told.clear()
        return runs.set_up(shared_options.read(options.SETUP, params), check_mode)

    @property
    def commands(self):
        return self.told
