"""What this host's master says of a schedd, and having it start one that it is only waiting to start."""

from __future__ import annotations

from typing import NamedTuple

from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._inspect.master import ad_of_master

BACKING_OFF, TURNED_OFF, STARTING = ("WaitForStartup", "Dead"), "Hold", "Startup"


class Child(NamedTuple):
    state: str = ""  # empty where no master runs
    pid: int = 0
    address: str = ""
    master_address: str = ""


def child_of(condor: Installation, daemon: Daemon) -> Child:
    ad, name = ad_of_master(condor), daemon.name
    if not ad:
        return Child()
    if name not in ad or not ad.get(f"{name}_PID", "").isdigit():
        raise NoAnswerError(f"the master (pid {ad['MASTER_PID']}) does not say whether {name} runs")
    return Child(ad[name], int(ad[f"{name}_PID"]), ad.get(f"{name}_ADDR", ""), ad.get("MASTER_ADDR", ""))


def end_backoff(condor: Installation, daemon: Daemon, child: Child) -> None:
    """After each crash the master waits longer, up to an hour. This does nothing to a daemon that runs."""
    condor.run("condor_on", "-addr", child.master_address, "-daemon", daemon.name)
