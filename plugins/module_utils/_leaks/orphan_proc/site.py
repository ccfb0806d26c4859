"""This installation's execute directories and its ways of tracking jobs."""

from __future__ import annotations

import os
import re
from collections import Counter
from contextlib import suppress

from ..._host import accounts, mounts
from ..._host.config import Config
from ..._host.installation import Installation
from .records import ExecuteRoot, Site

SHARED_ACCOUNTS = ("root", "condor", "nobody", "nfsnobody")


def site_of(condor: Installation) -> Site:
    startds = [daemon.config for daemon in condor.daemons("STARTD")]
    paths = [path for config in startds for _, path in config.matching(r"(SLOT[\d_]+_)?EXECUTE")]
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


def tracking_gids(config: Config) -> range:
    low, high = config.integer("MIN_TRACKING_GID"), config.integer("MAX_TRACKING_GID")
    return range(low, high + 1) if config.flag("USE_GID_PROCESS_TRACKING") and low and high else range(0)


def dedicated_accounts(config: Config) -> dict[str, str]:
    """Account to slot, where the site calls it dedicated, no other slot has it, and no job runs as its owner."""
    if config.flag("STARTER_ALLOW_RUNAS_OWNER") is not False:
        return {}
    pattern = config.text("DEDICATED_EXECUTE_ACCOUNT_REGEXP")
    if not pattern and not config.flag("EXECUTE_LOGIN_IS_DEDICATED"):
        return {}
    try:
        declared = re.compile(f"^{pattern or '.*'}$")  # as HTCondor wraps it
    except re.error:
        return {}
    users = {match[1].lower(): user for match, user in config.matching(r"(SLOT\d+(?:_\d+)?)_USER")}
    uses = Counter([*users.values(), config.text("NOBODY_SLOT_USER"), *SHARED_ACCOUNTS])
    return {user: slot for slot, user in users.items() if uses[user] == 1 and declared.search(user)}
