"""Which way of tracking a job's processes to advise for this host."""

from __future__ import annotations

import os

from ..._host.installation import Installation
from ..._inspect import tracking


def advised_method(condor: Installation) -> str:
    """A value for condor_configure_tracking. `auto` needs one of the two methods that a reconfig is enough for."""
    startd = tracking.startd_process(condor)
    pid = startd.pid if startd else os.getpid()
    starter = condor.config_of("STARTER")
    if not tracking.pid_namespace_obstacle(starter, pid):
        return "auto"
    return "dedicated_accounts" if tracking.cgroups_work(starter, pid) else "gid"


def how_to_track(method: str) -> str:
    needs = {
        "gid": ", which needs a drain and a restart",
        "dedicated_accounts": ", which needs jobs to run under accounts of the slots",
    }
    return f"the playbook configure with condor_configure_tracking={method}{needs.get(method, '')}"
