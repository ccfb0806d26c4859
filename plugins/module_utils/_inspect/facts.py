"""What the module condor_facts tells of a host. A subset that cannot be read stops no other."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .._core import options, values
from .._core.options import Option, Options
from .._deadlines import within
from .._errors import NoAnswerError, PoolkeeperError
from .._host import classads
from . import dedication, hooks, master, tracking
from .master import Running
from .origins import Knob, TracedConfig, TracedInstallation
from .quarantine_place import preen_removes
from .secrecy import HIDDEN, Censor, is_secret

Facts = dict[str, Any]
SUBSETS = ("schedds", "directories", "slots", "tracking", "debug", "hooks", "preen", "load", "knobs")
ROLES = {"central_manager": ("COLLECTOR", "NEGOTIATOR"), "access_point": ("SCHEDD",), "execute_point": ("STARTD",)}
SLOT_FIELDS = {
    "name": "Name",
    "type": "SlotType",
    "state": "State",
    "activity": "Activity",
    "cpus": "Cpus",
    "memory_mb": "Memory",
    "job": "GlobalJobId",
    "user": "RemoteUser",
}


def _subsets(name: str, value: object) -> list[str]:
    words = [word.lower() for word in values.words(name, value)]
    if not {word.removeprefix("!") for word in words} <= {"all", "min", *SUBSETS}:
        raise values.refuse(name, value, f"any of all, min, {', '.join(SUBSETS)}, with ! in front to leave one out")
    named = [word for word in words if not word.startswith("!")]
    everything = "!all" not in words and ("all" in named or not named)
    return [subset for subset in SUBSETS if (everything or subset in named) and f"!{subset}" not in words]


def _knob_names(name: str, value: object) -> list[str]:
    names = values.words(name, value)
    if odd := [word for word in names if not re.fullmatch(r"[\w.]+", word, re.ASCII)]:
        raise values.refuse(name, odd[0], "names of knobs")
    return names


OPTIONS: Options = {
    **options.HTCONDOR,
    "gather_subset": Option({"type": "list", "elements": "str", "default": ["all"]}, _subsets).described(
        "Any of V(directories), V(slots), V(tracking), V(debug) and V(knobs); on Linux also V(schedds), V(hooks), "
        "V(preen) and V(load), which Windows passes over; on Windows also V(profiles). Or V(all). With C(!) in front, "
        "one is left out. The version, roles and daemons are always gathered, and V(min) asks for those alone."
    ),
    "knobs": Option({"type": "list", "elements": "str", "default": []}, _knob_names).described(
        "Knobs to report, each with the place that set it and whether the running daemons agree. Naming any adds the "
        "subset V(knobs)."
    ),
    "fact_path": options.as_given(type="path").described(
        "Not used. A play that sets it passes it to every entry of C(ansible_facts_modules)."
    ),
}


def gather(settings: Mapping[str, Any], check_mode: bool) -> Facts:
    condor = TracedInstallation(settings["timeout"], settings["config_file"], settings["bin_dir"])
    if not condor.exists:
        return {"ansible_facts": {"condor": {"installed": False, "errors": {}}}}
    reader = _Reader(condor, settings["knobs"])
    facts: Facts = {"installed": True, "errors": {}}
    chosen = [
        subset for subset in SUBSETS if subset in settings["gather_subset"] or (subset == "knobs" and settings["knobs"])
    ]
    for subset in ("configuration", "daemons", *chosen):
        try:
            facts.update(getattr(reader, subset)())
        except (PoolkeeperError, OSError) as error:
            facts["errors"][subset] = str(error)
            if subset == "configuration":
                break
    return {"ansible_facts": {"condor": Censor(reader.views.values()).all(facts)}}


class _Reader:
    def __init__(self, condor: TracedInstallation, knob_names: list[str]) -> None:
        self._condor = condor
        self._knob_names = knob_names
        self.views: dict[str, TracedConfig] = {}

    def _view(self, name: str) -> TracedConfig:
        if name not in self.views:
            self.views[name] = self._condor.view(name)
        return self.views[name]

    @cached_property
    def _answer(self) -> dict[str, Running] | NoAnswerError:
        """Kept even if it is a failure, so that a hung master is waited for once."""
        try:
            return master.running_daemons(self._condor)
        except NoAnswerError as error:
            return error

    @property
    def _running(self) -> dict[str, Running] | None:
        return None if isinstance(self._answer, NoAnswerError) else self._answer

    def _is_running(self, name: str) -> bool | None:
        return None if self._running is None else name in self._running

    def _startds(self) -> list[Running]:
        if isinstance(self._answer, NoAnswerError) and self._condor.daemons("STARTD"):
            raise self._answer
        return [one for one in (self._running or {}).values() if one.process.name == "condor_startd"]

    def _startd_ads(self, attributes: list[str]) -> list[classads.Ad]:
        return [ad for startd in self._startds() for ad in self._condor.status(attributes, "-direct", startd.address)]

    def configuration(self) -> Facts:
        condor = self._condor
        of_master = self._view("MASTER")  # so its secrets are known, whatever else is asked
        programs = {os.path.basename(of_master.text(name)) for name in condor.daemon_names}
        roles = [role for role, kinds in ROLES.items() if programs & {f"condor_{kind.lower()}" for kind in kinds}]
        files = [line.strip() for line in condor.run("condor_config_val", "-config").split("\n") if line[:1] == "\t"]
        pool = condor.config.words("COLLECTOR_HOST")
        return {
            "version": condor.version,
            "machine": condor.machine,
            "roles": roles,
            "collectors": pool,
            "config_files": files,
        }

    def daemons(self) -> Facts:
        if isinstance(self._answer, NoAnswerError):
            raise self._answer
        running = self._answer
        names = dict.fromkeys([*self._condor.daemon_names, *running])
        pids = {name: running[name].process.pid if name in running else None for name in names}
        return {"daemons": {name: {"running": name in running, "pid": pid} for name, pid in pids.items()}}

    def schedds(self) -> Facts:
        return {
            "schedds": [
                {
                    "daemon": daemon.name,
                    "name": _daemon_name(daemon.config.text("SCHEDD_NAME"), self._condor.machine),
                    "spool": daemon.config.text("SPOOL"),
                    "queue_log": daemon.config.text("JOB_QUEUE_LOG"),
                    "running": self._is_running(daemon.name),
                }
                for daemon in self._condor.daemons("SCHEDD")
            ]
        }

    def directories(self) -> Facts:
        found = [("LOG", self._condor.config.text("LOG"))]
        for daemon in self._condor.daemons("SCHEDD"):
            found += [(knob, daemon.config.text(knob)) for knob in ("SPOOL", "LOCAL_UNIV_EXECUTE")]
        for daemon in self._condor.daemons("STARTD"):
            found += [(match[0], path) for match, path in daemon.config.matching(r"(SLOT[\d_]+_)?EXECUTE")]
        return {
            "directories": [{"knob": knob, "path": path, **self._space(path)} for knob, path in dict.fromkeys(found)]
        }

    def _space(self, path: str) -> Facts:
        try:
            space = within(self._condor.timeout, f"looking at {path}", lambda: os.statvfs(path))
        except (OSError, NoAnswerError) as error:
            return {"free_bytes": None, "total_bytes": None, "free_inodes": None, "error": str(error)}
        sizes = {"free_bytes": space.f_bavail * space.f_frsize, "total_bytes": space.f_blocks * space.f_frsize}
        return {**sizes, "free_inodes": space.f_favail, "error": None}

    def slots(self) -> Facts:
        ads = self._startd_ads(list(SLOT_FIELDS.values()))
        return {"slots": [{field: ad.get(attribute) for field, attribute in SLOT_FIELDS.items()} for ad in ads]}

    def tracking(self) -> Facts:
        starter = self._view("STARTER") if self._condor.daemons("STARTD") else TracedConfig([])
        accounts = {
            "declared_by": dedication.declaring_knob(starter),
            "accounts": {slot: user for user, slot in dedication.dedicated_accounts(starter).items()},
            "unsafe": dedication.unsafe_dedication(starter),
        }
        found = tracking.tracking_under(starter, next((startd.process for startd in self._startds()), None))
        return {"tracking": found._asdict(), "dedicated_accounts": accounts}

    def debug(self) -> Facts:
        spawned = [
            name for name, parent in (("STARTER", "STARTD"), ("SHADOW", "SCHEDD")) if self._condor.daemons(parent)
        ]
        debug = {}
        for name in (*self._condor.daemon_names, *spawned):
            view = self._view(name)
            kind = view.text("SUBSYSTEM") or name
            flags = " ".join(view.words("ALL_DEBUG") + view.words(f"{kind}_DEBUG")).replace("|", " ").split()
            debug[name] = {"flags": flags, "log": view.text(f"{kind}_LOG"), "max_log": view.text(f"MAX_{kind}_LOG")}
        return {"debug": debug}

    def hooks(self) -> Facts:
        startds = self._condor.daemons("STARTD")
        found = hooks.exit_hooks(self._view("STARTER"), startds[0].config) if startds else []
        reruns = hooks.makes_jobs_rerun(self._condor.version)
        return {
            "hooks": [{**hook._asdict(), "cut_short": hook.is_cut_short, "makes_jobs_rerun": reruns} for hook in found]
        }

    def preen(self) -> Facts:
        config, arguments = self._condor.config, self._view("MASTER").words("PREEN_ARGS")
        return {
            "preen": {
                "enabled": bool(self._view("MASTER").text("PREEN")),
                "interval": self._view("MASTER").integer("PREEN_INTERVAL"),
                "arguments": arguments,
                "removes": preen_removes(self._view("MASTER")),
                "admin": config.text("PREEN_ADMIN") or config.text("CONDOR_ADMIN"),
                "valid_spool_files": config.words("VALID_SPOOL_FILES"),
            }
        }

    def load(self) -> Facts:
        ad = next(iter(self._startd_ads(["TotalLoadAvg", "TotalCondorLoadAvg"])), {})
        total, own = ad.get("TotalLoadAvg"), ad.get("TotalCondorLoadAvg")
        other = None if total is None or own is None else round(max(0.0, total - own), 3)
        return {"load": {"system": round(os.getloadavg()[0], 2), "total": total, "condor": own, "non_condor": other}}

    def knobs(self) -> Facts:
        if not self._knob_names:
            return {"knobs": {}}
        asked = {name: one for name, one in (self._running or {}).items() if one.address}
        live = {name: self._condor.live(one.address, self._knob_names) for name, one in asked.items()}
        self.views.update({f"live {name}": held for name, held in live.items()})
        knobs = {}
        for name in self._knob_names:
            by_daemon = {
                daemon: _compared(self._view(daemon).knob(name), held.knob(name)) for daemon, held in live.items()
            }
            agrees = all(one["agrees"] for one in by_daemon.values()) if by_daemon else None
            knobs[name] = {**_described(self._view("TOOL").knob(name)), "agrees": agrees, "daemons": by_daemon}
        return {"knobs": knobs}


def _daemon_name(name: str, machine: str) -> str:
    if not name or name.lower() in (machine.lower(), machine.lower().partition(".")[0]):
        return machine
    return name + machine if name.endswith("@") else name if "@" in name else f"{name}@{machine}"


def _shown(knob: Knob, text: str) -> str | None:
    return HIDDEN if is_secret(knob) else text or None


def _described(knob: Knob) -> Facts:
    source = "file" if knob.file else knob.at.strip("<>").lower()
    values = {"value": _shown(knob, knob.value), "raw": _shown(knob, knob.raw)}
    return {**values, "source": source, "file": knob.file, "line": knob.line}


def _compared(configured: Knob, held: Knob) -> Facts:
    # `$(PID)` or `$RANDOM_INTEGER()` comes out differently each time.
    is_volatile = configured.raw == held.raw and bool(re.search(r"\$(RANDOM_|ENV\(|\(P?PID\))", held.raw))
    agrees = configured.value == held.value or is_volatile
    return {**_described(configured), "running_value": _shown(held, held.value), "agrees": agrees}
