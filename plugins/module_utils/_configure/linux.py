"""The `System` of a Linux host, on which this code itself runs."""

from __future__ import annotations

import os
import re
import shutil
import signal
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._core.journal import Journal
from .._host import accounts, commands, processes
from .._host.process_details import Details
from .._host.processes import Process
from .._inspect import dedication, hook_files, master, tracking
from .._inspect.master import Running
from .._inspect.origins import TracedConfig, TracedInstallation
from . import dropin
from .previews import Previews
from .problems import ANOTHER_METHOD, Problem, no_account

RUN_FOLDER = "/run/poolkeeper"
OWN_ACCOUNTS = (
    "Give each slot an account of its own with condor_configure_tracking=dedicated_accounts, or do not declare the "
    "accounts dedicated"
)


class Linux(Previews):
    settling_seconds = 2.0
    way_to_restart = (
        "To let the running jobs finish and then restart, set restart=drain (in the role, "
        "condor_configure_restart=drain)"
    )
    way_to_be_allowed = "Add it to ALLOW_ADMINISTRATOR, and send the master a SIGHUP"

    def __init__(self, settings: Mapping[str, Any], scratch: str) -> None:
        super().__init__(settings, scratch)
        self._journal = Journal(run=settings.get("run"))
        self._mark = Path(f"{RUN_FOLDER}/unfinished{self.path.replace('/', '-')}")
        self._unit: str | None = None
        self.text, self.is_unfinished = dropin.read(self.path), self._mark.exists()

    def write(self, text: str) -> None:
        dropin.write(self.path, text)

    def note(self, event: str, entry: Mapping[str, Any], is_unfinished: bool = False) -> None:
        self._journal.write(event, [entry])
        if is_unfinished:
            self._mark.touch()
        else:
            self._mark.unlink(missing_ok=True)

    def unusable_logs(self, paths: Collection[str]) -> list[str]:
        return [one for one in filter(os.path.isabs, paths) if os.path.isdir(one) or not Path(one).parent.is_dir()]

    def job_start_problems(
        self, starter: TracedConfig, startd: Process | None, to_create: Collection[str]
    ) -> Iterator[Problem]:
        startd_pid = startd.pid if startd else os.getpid()
        if unsafe := dedication.unsafe_dedication(starter):
            yield Problem(starter.knob(str(dedication.declaring_knob(starter))), f"is not safe: {unsafe}", OWN_ACCOUNTS)
        for match, user in starter.matching(r"SLOT\d+(_\d+)?_USER|NOBODY_SLOT_USER"):
            if user not in to_create and accounts.uid_of(user) is None:
                yield no_account(starter.knob(match[0]))
        for match, path in starter.matching(r"\w+_HOOK_(JOB_EXIT|PREPARE_JOB(_BEFORE_TRANSFER)?|UPDATE_JOB_INFO)"):
            if path not in to_create and (refusal := hook_files.refusal(path)):
                yield Problem(starter.knob(match[0]), f"{refusal}, so jobs could not start", "Mend or unset the hook")
        if starter.flag("USE_PID_NAMESPACES") and (obstacle := tracking.pid_namespace_obstacle(starter, startd_pid)):
            yield Problem(starter.knob("USE_PID_NAMESPACES"), f"cannot work: {obstacle}", ANOTHER_METHOD)
        if starter.flag("USE_GID_PROCESS_TRACKING") and tracking.cgroups_work(starter, startd_pid):
            yield Problem(
                starter.knob("USE_GID_PROCESS_TRACKING"), f"cannot work: {tracking.GID_WITH_CGROUPS}", ANOTHER_METHOD
            )
        if starter.flag("USE_GID_PROCESS_TRACKING") and not tracking.tracking_gids(starter):
            yield Problem(
                starter.knob("USE_GID_PROCESS_TRACKING"),
                "lacks a range in MIN_TRACKING_GID and MAX_TRACKING_GID",
                "Set both",
            )

    def lacks_gids(self, starter: TracedConfig, startd: Process) -> bool:
        wanted = tracking.tracking_gids(starter)
        return bool(wanted and tracking.procd_gids(startd) != wanted)

    def running_daemons(self, condor: TracedInstallation) -> dict[str, Running]:
        running = master.running_daemons(condor)
        if "MASTER" in running:  # its service cannot be told once it has ended
            self._unit = self._unit or _unit_of(running["MASTER"].process)
        return running

    def ended(self, condor: TracedInstallation, running: Mapping[str, Running]) -> list[str]:
        return [name for name, one in running.items() if not processes.is_running(one.process)]

    def has_master(self, condor: TracedInstallation) -> bool:
        return bool(master.master_of(condor.config))

    def start_master(self) -> None:
        if self._unit and (systemctl := shutil.which("systemctl")):
            commands.run([systemctl, "start", self._unit], self._settings["timeout"], {})

    def force_reconfig(self, old_master: Running, trouble: str) -> None:
        """A signal needs no permission."""
        if processes.is_running(old_master.process):
            with suppress(ProcessLookupError):
                os.kill(old_master.process.pid, signal.SIGHUP)


def _unit_of(process: Process) -> str | None:
    """The systemd service that runs the master."""
    with suppress(OSError):
        for cgroup in Details(process).cgroups():
            if found := re.search(r"/system\.slice/([\w@.-]*condor[\w@.-]*\.service)", cgroup):
                return found[1]
    return None
