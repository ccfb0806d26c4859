"""The HTCondors that root runs on this host beside a given one, such as HTCondor-CE."""

from __future__ import annotations

import os
from contextlib import suppress

from .._errors import NoAnswerError
from .._host import tarball
from .._host.installation import Installation
from .._host.process_details import Details
from .._host.tarball import Master
from .master import master_of

USUAL_CONFIG = "/etc/condor/condor_config"
NAME_IT = "to examine it, run again with its bin_dir and config_file (condor_bin_dir, condor_config_file)"


def find_others(condor: Installation) -> None:
    """Sets `others` on this installation and on each of those. One that may not be used refuses every command."""
    masters = {one.installation: one for one in sorted(tarball.root_masters(), key=str)} if condor.exists else {}
    if [master.config_file for master in masters.values()] in ([], [condor.config_file]):
        return
    try:
        own = _running_as(condor)
    except (NoAnswerError, OSError):  # every look will say so
        return
    # A master may be too new to have its lock, or have lost it with its folder.
    others = [one for key, one in masters.items() if key != own and (own or one.config_file != condor.config_file)]
    found = [_installation(master, condor) for master in others]
    everyone = [condor, *found]
    for one in everyone:
        one.others = tuple(other for other in everyone if other is not one)


def _running_as(condor: Installation) -> tuple[object, ...] | None:
    """The installation of the master that holds this configuration's lock."""
    process = master_of(condor.config_of("MASTER"))
    with suppress(FileNotFoundError, ProcessLookupError):
        master = process and tarball.root_master(Details(process))
        return master.installation if master else None
    return None


def _installation(master: Master, first: Installation) -> Installation:
    other = Installation(first.timeout, master.config_file, master.bin_dir)
    other.label = master.config_file or USUAL_CONFIG
    try:
        doubt = tarball.doubt_about(master, programs_too=os.path.realpath(master.bin_dir) != first.bin_dir)
        if not doubt and _running_as(other) != master.installation:
            doubt = "that configuration does not lead to it, as when _CONDOR_ variables move its folders"
    except (NoAnswerError, OSError) as error:
        doubt = str(error)
    if doubt:
        other.doubt = f"root runs another HTCondor with {other.label}, but {doubt}; {NAME_IT}"
    return other
