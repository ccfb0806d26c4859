"""Installing and removing the check. It needs root, which a startd's cron jobs lack: so a timer of systemd runs it,
and the startd's job only prints the file that it wrote."""

from __future__ import annotations

import json
import math
import os
import shutil
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

from .._configure import runs as configuration
from .._configure.options import CONFIG
from .._core import options
from .._errors import NoAnswerError, PoolkeeperError
from .._host import accounts, commands
from .._host.installation import USUAL_FOLDERS, Installation
from . import outputs, program
from .check import DEADLINE_SECONDS
from .options import WATCH

OPTIONS = {"request": options.as_given(type="str", required=True, no_log=True)}
SERVICE, TIMER = "poolkeeper-watch.service", "poolkeeper-watch.timer"
UNIT_FOLDER = "/etc/systemd/system"
FIRST_USER = 1000  # lower ids are those of services
DROP_IN = "99-poolkeeper_watch.conf"
# No sandboxing: in a mount namespace of its own, the check would misjudge every process.
_SERVICE = """{header}[Unit]
Description=Look for what HTCondor's jobs have left

[Service]
Type=oneshot
ExecStart={program} --publish
TimeoutStartSec={deadline}
Nice=19
IOSchedulingPriority=7
LogLevelMax=notice
SyslogLevel=err
"""
_TIMER = """{header}[Unit]
Description=Look for what HTCondor's jobs have left, every few minutes

[Timer]
OnActiveSec=1
OnUnitInactiveSec={pause}
RandomizedDelaySec={interval}
AccuracySec=1

[Install]
WantedBy=timers.target
"""


def watch(arguments: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    """The module's result."""
    request = json.loads(arguments["request"])
    run = _Run(request["check"], options.read(WATCH, request["watch"]), check_mode)
    if not (run.condor.exists or (run.is_removal and os.path.lexists(program.PATH))):
        return {"msg": "HTCondor is not installed."}
    if os.geteuid():
        raise PoolkeeperError("Installing or removing the check needs root. Use --become.")
    try:
        run.remove() if run.is_removal else run.install()
    except (PoolkeeperError, OSError) as error:
        return {**run.result(), "failed": True, "msg": str(error)}
    return run.result()


class _Run:
    def __init__(self, given: Mapping[str, Any], own: Mapping[str, Any], check_mode: bool) -> None:
        self._given, self._own, self._check_mode = given, own, check_mode
        self._settings = options.read(options.SWEEP, given)
        self._changes: list[str] = []
        self._warnings: list[str] = []
        self._seconds = math.ceil(DEADLINE_SECONDS + self._settings["confirm_delay"]) + 30
        self.condor = Installation(*(self._settings[name] for name in ("timeout", "config_file", "bin_dir")))
        self.is_removal = own["state"] == "absent"

    def result(self) -> dict[str, Any]:
        lines = "".join(f"{change}\n" for change in self._changes)
        diff = {"before": lines, "after": ""} if self.is_removal else {"before": "", "after": lines}
        return {"changed": bool(self._changes), "changes": self._changes, "diff": diff, "warnings": self._warnings}

    def install(self) -> None:
        metrics_dir, interval = self._own["metrics_dir"], math.ceil(self._own["interval"])
        self._require_fit_host(metrics_dir)
        values = {"header": program.MARK, "program": program.PATH, "deadline": self._seconds}
        units = {
            SERVICE: _SERVICE.format(**values),
            TIMER: _TIMER.format(**values, pause=interval // 2, interval=interval),
        }
        old, old_units = _installed_program(), [_read_ours(f"{UNIT_FOLDER}/{name}") for name in units]
        knobs = _knobs(min(interval, 60)) if self.condor.daemons("STARTD") else {}
        needs_reconfig = self._configure(knobs, check_mode=True)  # a refusal comes before any change
        new = program.Program({**self._given, **self._whereabouts(), "metrics_dir": metrics_dir})
        if not (new.is_in(old) and _is_roots(program.PATH, 0o755)) and self._does(program.PATH):
            outputs.write(program.PATH, new.built(), 0o755)
        for (name, text), before in zip(units.items(), old_units):
            path = f"{UNIT_FOLDER}/{name}"
            if not (before == text.encode() and _is_roots(path, 0o644)) and self._does(path):
                outputs.write(path, text.encode())
        if (self._changes or not self._timer_runs()) and self._does(TIMER):
            self._systemctl("daemon-reload")
            self._systemctl("stop", TIMER, SERVICE)  # a check that is running has the old settings
            self._first_check()
            self._systemctl("enable", "--now", TIMER)
        if (old_dir := program.settings_in(old).get("metrics_dir")) and not _is_same(old_dir, metrics_dir):
            self._delete(os.path.join(old_dir, outputs.METRICS_NAME))
        if needs_reconfig and self._does(DROP_IN):
            self._configure(knobs, check_mode=False)

    def remove(self) -> None:
        """The program goes last: it tells the next run where the metrics are, should this one be killed."""
        old = _installed_program()
        units = [name for name in (TIMER, SERVICE) if _read_ours(f"{UNIT_FOLDER}/{name}")]
        if self.condor.exists and self._configure({}, check_mode=True) and self._does(DROP_IN):
            self._configure({}, check_mode=False)
        if units and not self._check_mode:
            self._systemctl("disable", "--now", *units)
            with suppress(NoAnswerError):  # it has not failed
                self._systemctl("reset-failed", SERVICE)
        for name in units:
            self._delete(f"{UNIT_FOLDER}/{name}")
        if units and not self._check_mode:
            self._systemctl("daemon-reload")
        for folder in filter(None, {program.settings_in(old).get("metrics_dir"), self._own["metrics_dir"]}):
            self._delete(os.path.join(folder, outputs.METRICS_NAME))
        if os.path.lexists(outputs.FOLDER) and self._does(outputs.FOLDER):
            shutil.rmtree(outputs.FOLDER)
        self._delete(program.PATH)

    def _does(self, change: str) -> bool:
        """Notes a change, and says whether to make it."""
        self._changes.append(change)
        return not self._check_mode

    def _delete(self, path: str) -> None:
        for one in path, outputs.draft_of(path):
            if os.path.lexists(one) and self._does(one):
                os.unlink(one)

    def _require_fit_host(self, metrics_dir: str | None) -> None:
        if not os.path.isdir("/run/systemd/system"):
            raise PoolkeeperError("The check is run by a timer of systemd, which does not run on this host.")
        try:
            commands.run([sys.executable, "-I", "-c", "import psutil"], self.condor.timeout, {})
        except NoAnswerError as error:
            raise PoolkeeperError(f"{sys.executable} has no psutil. Run the playbook prepare first.") from error
        if metrics_dir and not os.path.isdir(metrics_dir):
            raise PoolkeeperError(f"condor_watch_metrics_dir: {metrics_dir} is not a folder on this host.")
        for path in os.path.dirname(program.PATH), sys.executable, sys.prefix:
            _require_closed(path, lambda number: number == 0)
        # The master, which is root's too, trusts these as far.
        own = accounts.uid_of("condor")
        for place in filter(None, self._whereabouts().values()):
            _require_closed(place, lambda number: number in (0, own))
        if metrics_dir:  # it may be the exporter's
            _require_closed(metrics_dir, lambda number: number < FIRST_USER and number != accounts.uid_of("nobody"))

    def _whereabouts(self) -> dict[str, str | None]:
        """The timer does not have this login's environment."""
        folder = os.path.dirname(shutil.which("condor_config_val") or "")
        return {
            "config_file": self._settings["config_file"] or os.environ.get("CONDOR_CONFIG") or None,
            "bin_dir": self._settings["bin_dir"] or (None if folder in ("", "/bin", *USUAL_FOLDERS) else folder),
        }

    def _configure(self, knobs: Mapping[str, str], check_mode: bool) -> bool:
        """Whether anything changes. The knobs do not touch jobs, so no trial job is needed."""
        given = {name: self._given.get(name) for name in options.HTCONDOR}
        settings = options.read(CONFIG, {**given, "name": DROP_IN, "settings": dict(knobs), "trial_job": False})
        result = configuration.configure(settings, check_mode)
        if result.get("failed"):
            raise PoolkeeperError(result["msg"])
        self._warnings = result["warnings"]
        return bool(result["changed"])

    def _first_check(self) -> None:
        try:
            self._systemctl("start", SERVICE)
        except NoAnswerError as error:
            raise PoolkeeperError(f"The first check failed, and the journal of {SERVICE} says why: {error}") from error

    def _timer_runs(self) -> bool:
        state = self._systemctl("show", "--property=ActiveState,UnitFileState", TIMER)
        return set(state.split()) == {"ActiveState=active", "UnitFileState=enabled"}

    def _systemctl(self, *arguments: str) -> str:
        return commands.run(["systemctl", *arguments], self._seconds + self.condor.timeout, {})


def _knobs(period: int) -> dict[str, str]:
    job = {
        "EXECUTABLE": "/bin/cat",
        "ARGS": outputs.AD_FILE,
        "MODE": "Periodic",
        "PERIOD": str(period),
        "PREFIX": outputs.AD_PREFIX,
    }
    return {
        "STARTD_CRON_JOBLIST": "$(STARTD_CRON_JOBLIST) POOLKEEPER",
        **{f"STARTD_CRON_POOLKEEPER_{name}": value for name, value in job.items()},
    }


def _installed_program() -> bytes:
    """Beside our service it is ours, however damaged."""
    return _read(program.PATH) if _read_ours(f"{UNIT_FOLDER}/{SERVICE}") else _read_ours(program.PATH)


def _read_ours(path: str) -> bytes:
    if (data := _read(path)) and program.MARK.encode() not in data[:4096]:
        raise PoolkeeperError(f"{path} was not written by this collection. Move it away.")
    return data


def _read(path: str) -> bytes:
    """Empty if there is no file."""
    with suppress(FileNotFoundError):
        return Path(path).read_bytes()
    return b""


def _is_roots(path: str, mode: int) -> bool:
    status = os.lstat(path)
    return (status.st_uid, status.st_mode) == (0, stat.S_IFREG | mode)


def _is_same(folder: str, other: str | None) -> bool:
    return bool(other) and os.path.realpath(folder) == os.path.realpath(str(other))


def _require_closed(path: str, is_trusted: Callable[[int], bool]) -> None:
    """Nobody but trusted accounts and groups, by id, may change it or the way to it. A sticky bit guards the way."""
    end = Path(path).resolve()
    for one in end, *end.parents, *Path(path).parents:
        status = one.stat()
        is_open = one == end or not status.st_mode & stat.S_ISVTX
        if not is_trusted(status.st_uid):
            who = f"The account {accounts.name_of(status.st_uid)}"
        elif is_open and status.st_mode & stat.S_IWOTH:
            who = "Everybody"
        elif is_open and status.st_mode & stat.S_IWGRP and not is_trusted(status.st_gid):
            who = f"The group {status.st_gid}"
        else:
            continue
        raise PoolkeeperError(f"{who} may write to {one}, and so could replace {path}, which the check uses as root.")
