"""The knobs that a reconfig does not put into force."""

from __future__ import annotations

import re

from .._inspect.origins import Knob
from .knobs import base_name

# A reconfig with a new value in one of these can end a daemon, or cut it off from its jobs.
FRAGILE = (
    *("NETWORK_INTERFACE", "NETWORK_HOSTNAME", "ENABLE_IPV4", "ENABLE_IPV6", "BIND_ALL_INTERFACES", "USE_SHARED_PORT"),
    *("SHARED_PORT_PORT", "DAEMON_SOCKET_DIR", "USE_PROCD", "PROCD_ADDRESS", "CONDOR_IDS", "LOCK", "LOG", "SPOOL"),
    *("EXECUTE", "JOB_QUEUE_LOG", "MASTER", "STARTD", "SCHEDD"),
)
GIDS = ("USE_GID_PROCESS_TRACKING", "MIN_TRACKING_GID", "MAX_TRACKING_GID")  # judged by the procd, not by their values
_STARTD_KNOBS = re.compile(
    r"NUM_CPUS|MEMORY|RESERVED_MEMORY|COUNT_HYPERTHREAD_CPUS|NUM_SLOTS(_TYPE_\d+)?|MAX_SLOT_TYPES"
    r"|SLOT_TYPE_\d+(_PARTITIONABLE|_BACKFILL|_NAME_PREFIX)?|STARTD_RESOURCE_PREFIX|SLOT\d+_EXECUTE"
    r"|MACHINE_RESOURCE_\w+|STARTD_NAME|STARTD_ENFORCE_DISK_LIMITS|SLOTS_CONNECTED_TO_\w+"
)


def needs_restart(knob: Knob, daemon: str, program: str) -> bool:
    """Whether that daemon, whose program is such as condor_startd, keeps the knob as it was when it started."""
    name = base_name(knob.name)
    if _STARTD_KNOBS.fullmatch(name):
        return program == "condor_startd"
    if name.startswith(("SCHEDD_", "COLLECTOR_", "SHARED_PORT_")) and knob.needs_restart:
        return name.startswith(program.removeprefix("condor_").upper())
    start_knobs = (f"{daemon}_ARGS", f"{daemon}_ENVIRONMENT", f"{daemon}_NAME", f"MAX_NUM_{daemon}_LOG")
    return knob.needs_restart or name in FRAGILE or name in start_knobs
