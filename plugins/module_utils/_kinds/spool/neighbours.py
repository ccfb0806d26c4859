"""What the host's other installations of HTCondor may want of a spool."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._host.schedd import Schedd, address_of

RUNS_FROM_A_SPOOL = " || ".join(f'regexp("[.]subproc0",{name}) =?= true' for name in ("Iwd", "Cmd"))


def _schedds_beside(condor: Installation) -> Iterator[tuple[Installation, Daemon]]:
    return ((other, daemon) for other in condor.others if not other.doubt for daemon in other.daemons("SCHEDD"))


def doubt_about(condor: Installation, root: str, is_alternate: bool) -> str:
    """Why another installation's schedd may write there too."""
    for __, daemon in _schedds_beside(condor):
        if os.path.realpath(daemon.config.text("SPOOL")) == root:
            return "it is also the SPOOL of another installation of HTCondor on this host"
        if is_alternate and daemon.config.text("ALTERNATE_JOB_SPOOL"):
            return "another installation of HTCondor on this host has ALTERNATE_JOB_SPOOL too, and may write there"
    return ""


def routed_paths(condor: Installation) -> list[str]:
    """A job router's copy of a job runs from the first job's sandbox, and can outlast that job in another queue."""
    routed = "the job router may have handed sandboxes to another installation"
    if doubt := next((other.doubt for other in condor.others if other.doubt), ""):
        raise NoAnswerError(f"{routed}: {doubt}")
    try:
        schedds = [Schedd(other, address_of(daemon)) for other, daemon in _schedds_beside(condor)]
        jobs = [job for schedd in schedds for job in schedd.jobs(["Iwd", "Cmd"], RUNS_FROM_A_SPOOL)]
    except NoAnswerError as error:
        raise NoAnswerError(f"{routed}, which gives no answer: {error}") from error
    return [path for job in jobs for path in (job["Iwd"], job["Cmd"]) if isinstance(path, str)]
