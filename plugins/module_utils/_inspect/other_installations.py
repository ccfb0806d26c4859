"""The HTCondors that root runs on this host beside a given one, such as HTCondor-CE."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from .._errors import NoAnswerError
from .._host import tarball
from .._host.installation import Installation
from .._host.process_details import Details
from .._host.tarball import Master
from .master import master_of

USUAL_CONFIG = "/etc/condor/condor_config"
CE_CONFIG = "/etc/condor-ce/condor_config"
_MOVES_A_FOLDER = re.compile(r"_CONDOR_[^=]*(SPOOL|EXECUTE|LOCAL_DIR|LOG|DAEMON_LIST)=", re.IGNORECASE)
NAME_IT = "to examine it, run again with its bin_dir and config_file (condor_bin_dir, condor_config_file)"


def find_others(condor: Installation) -> None:
    """Sets `others` on this installation and on each of those. One that may not be used refuses every command."""
    if not condor.exists:
        return
    try:
        found = _running_beside(condor)
    except (NoAnswerError, OSError) as error:  # to go on without them would drop the guards that they need
        condor.doubt = condor.doubt or str(error)
        return
    found += _stopped_ce([condor, *found])
    everyone = [condor, *found]
    for one in everyone:
        one.others = tuple(other for other in everyone if other is not one)


def _running_beside(condor: Installation) -> list[Installation]:
    masters = {one.installation: one for one in sorted(tarball.root_masters(), key=str)}
    if [master.config_file for master in masters.values()] in ([], [condor.config_file]):
        return []
    own = _running_as(condor)
    # A master may be too new to have its lock, or have lost it with its folder.
    others = [one for key, one in masters.items() if key != own and (own or one.config_file != condor.config_file)]
    return [_installation(master, condor) for master in others]


def _stopped_ce(known: list[Installation]) -> list[Installation]:
    """Its place is known without its master. One that has never had a queue is only installed."""
    configs = {os.path.realpath(one.config_file) for one in known if one.config_file}
    if not os.path.exists(CE_CONFIG) or os.path.realpath(CE_CONFIG) in configs:
        return []
    other = _installation(Master(known[0].bin_dir, CE_CONFIG, 0), known[0], runs=False)
    with suppress(NoAnswerError):
        if not any(os.path.exists(one.config.text("JOB_QUEUE_LOG")) for one in other.daemons("SCHEDD")):
            return []
    return [other]


def _running_as(condor: Installation) -> tuple[object, ...] | None:
    """The installation of the master that holds this configuration's lock."""
    process = master_of(condor.config_of("MASTER"))
    with suppress(FileNotFoundError, ProcessLookupError):
        master = process and tarball.root_master(Details(process))
        return master.installation if master else None
    return None


def _installation(master: Master, first: Installation, runs: bool = True) -> Installation:
    other = Installation(first.timeout, master.config_file, master.bin_dir)
    other.label = master.config_file or USUAL_CONFIG
    try:
        doubt = tarball.doubt_about(master, programs_too=os.path.realpath(master.bin_dir) != first.bin_dir)
        is_moved = any(map(_MOVES_A_FOLDER.match, master.overrides))
        if not doubt and runs and (is_moved or _running_as(other) != master.installation):
            doubt = "that configuration does not lead to it, as when _CONDOR_ variables move its folders"
    except (NoAnswerError, OSError) as error:
        doubt = str(error)
    if doubt:
        other.doubt = f"there is another HTCondor with {other.label}, but {doubt}; {NAME_IT}"
    return other
