"""What this host's master says of a schedd, and having it start one that it is only waiting to start."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._inspect.master import master_of

BACKING_OFF, TURNED_OFF, STARTING = ("WaitForStartup", "Dead"), "Hold", "Startup"


class Child(NamedTuple):
    state: str = ""  # empty where no master runs
    pid: int = 0
    address: str = ""
    master_address: str = ""


def child_of(condor: Installation, daemon: Daemon) -> Child:
    master = master_of(condor.config)
    if master is None:
        return Child()
    lines = re.findall(r'^(\w+) = "?(.*?)"?$', condor.run("condor_who", "-quick"), re.MULTILINE)
    ad, name = {key.upper(): value for key, value in lines}, daemon.name
    if ad.get("MASTER_PID") != str(master.pid) or name not in ad or not ad.get(f"{name}_PID", "").isdigit():
        raise NoAnswerError(f"the master (pid {master.pid}) does not say whether {name} runs")
    return Child(ad[name], int(ad[f"{name}_PID"]), ad.get(f"{name}_ADDR", ""), ad.get("MASTER_ADDR", ""))


def is_highly_available(condor: Installation, daemon: Daemon) -> bool:
    return daemon.name in map(str.upper, condor.config_of("MASTER").words("MASTER_HA_LIST"))


def end_backoff(condor: Installation, daemon: Daemon, child: Child) -> None:
    """After each crash the master waits longer, up to an hour. This does nothing to a daemon that runs."""
    condor.run("condor_on", "-addr", child.master_address, "-daemon", daemon.name)
