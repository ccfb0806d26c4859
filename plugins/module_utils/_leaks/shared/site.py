"""This installation's execute directories and its ways of tracking jobs."""

from __future__ import annotations

import os
from contextlib import suppress

from ..._host import accounts, mounts
from ..._host.config import Config
from ..._host.installation import Installation
from ..._setup.dedication import dedicated_accounts
from ..._setup.tracking import tracking_gids
from .records import ExecuteRoot, Site


def site_of(condor: Installation) -> Site:
    startds = [daemon.config for daemon in condor.daemons("STARTD")]
    paths = [path for config in startds for __, path in config.matching(r"(SLOT[\d_]+_)?EXECUTE")]
    paths += [daemon.config.text("LOCAL_UNIV_EXECUTE") for daemon in condor.daemons("SCHEDD")]
    table = mounts.read()
    roots = []
    uids = {0}
    for path in dict.fromkeys(filter(os.path.isabs, paths)):
        resolved = os.path.realpath(path)
        roots.append(ExecuteRoot(path, resolved, *mounts.locate(table, resolved)))
        with suppress(OSError):
            uids.add(os.stat(resolved).st_uid)
    # Two startds would give out the same slot names, gids and accounts.
    starter = condor.config_of("STARTER") if len(startds) == 1 else Config({})
    dedicated = {accounts.uid_of(name): slot for name, slot in dedicated_accounts(starter).items()}
    by_uid = {uid: slot for uid, slot in dedicated.items() if uid is not None}
    return Site(tuple(roots), frozenset(uids), tracking_gids(starter), by_uid)
