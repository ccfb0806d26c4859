"""The running master and the daemons under it. No collector and no psutil is needed."""

from __future__ import annotations

import os
import re
from typing import Callable, NamedTuple

from .._errors import NoAnswerError
from .._host import processes
from .._host.config import Config
from .._host.installation import Installation
from .._host.process_details import Details
from .._host.processes import Process

# Behind CCB, condor_who has even its own host's master call back, and that call does not get through the shared port.
_OWN_PORT = {f"_CONDOR_{scope}USE_SHARED_PORT": "False" for scope in ("", "TOOL.")}


class Running(NamedTuple):
    name: str  # as DAEMON_LIST has it
    address: str  # empty for a daemon that takes no commands
    process: Process


def master_of(config: Config) -> Process | None:
    """Known by its lock: an address file outlives a crash, and another HTCondor's master has the same name."""
    lock = os.path.realpath(config.text("MASTER_INSTANCE_LOCK") or os.path.join(config.text("LOCK"), "InstanceLock"))
    masters = [process for process in processes.all_running() if process.name == "condor_master"]
    return next((one for one in sorted(masters, key=lambda one: one.start) if _holds(one, lock)), None)


def _holds(process: Process, lock: str) -> bool:
    details = Details(process)
    try:
        # A job can take the name and open the file, but it cannot have the uid. A container has its own file.
        if details.status().uid not in (0, os.stat(os.path.dirname(lock)).st_uid) or not details.shares_our("pid"):
            return False
        return any(path.removesuffix(" (deleted)") == lock for path in details.open_paths(most=None))
    except (FileNotFoundError, ProcessLookupError):
        return False
    except PermissionError:
        raise NoAnswerError("only root can see whether the daemons run") from None


def ask_who(condor: Installation) -> dict[str, str]:
    said = condor.run("condor_who", "-quick", environment=_OWN_PORT)
    return {key.upper(): value for key, value in re.findall(r'^(\w+) = "?(.*?)"?$', said, re.MULTILINE)}


def ad_of_master(condor: Installation) -> dict[str, str]:
    """For each daemon NAME, its state and its NAME_PID and NAME_ADDR, in upper case. Empty if no master runs."""
    master = master_of(condor.config)
    if master is None:
        return {}
    ad = ask_who(condor)
    if ad.get("MASTER_PID") != str(master.pid) or "NUMDAEMONS" not in ad:
        raise NoAnswerError(f"the master (pid {master.pid}) runs, but does not tell condor_who about its daemons")
    return ad


def running_daemons(condor: Installation) -> dict[str, Running]:
    """By name, the master too; empty if HTCondor is stopped."""
    return daemons_in(ad_of_master(condor), lambda name, pid: processes.read(pid))


def daemons_in(ad: dict[str, str], process: Callable[[str, int], Process | None]) -> dict[str, Running]:
    pids = {key.removesuffix("_PID"): int(pid) for key, pid in ad.items() if key.endswith("_PID") and pid.isdigit()}
    found = {name: process(name, pid) for name, pid in pids.items() if pid}
    return {name: Running(name, ad.get(f"{name}_ADDR", ""), one) for name, one in found.items() if one}


def children_of(parent: Process) -> list[Process]:
    return [process for process in processes.all_running() if process.parent == parent.pid]
