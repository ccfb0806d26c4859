"""What the host's other installations of HTCondor may want of a spool."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Callable

from ..._errors import NoAnswerError
from ..._host.installation import Daemon, Installation
from ..._host.schedd import Schedd, address_of
from .records import sandboxes_holding

RUNS_FROM_A_SPOOL = " || ".join(f'regexp("[.]subproc0",{name}) =?= true' for name in ("Iwd", "Cmd"))


def _schedds_beside(condor: Installation) -> Iterator[tuple[Installation, Daemon]]:
    return ((other, daemon) for other in condor.others if not other.doubt for daemon in other.daemons("SCHEDD"))


def doubt_about(condor: Installation, root: str, is_alternate: bool) -> str:
    """Why another installation may need what is there, in a way that cannot be asked."""
    if unread := next((other.label for other in condor.others if other.doubt), ""):
        return f"the HTCondor of {unread} cannot be examined, and may write there too"
    for __, daemon in _schedds_beside(condor):
        if os.path.realpath(daemon.config.text("SPOOL")) == root:
            return "it is also the SPOOL of another installation of HTCondor on this host"
        if is_alternate and daemon.config.text("ALTERNATE_JOB_SPOOL"):
            return "another installation of HTCondor on this host has ALTERNATE_JOB_SPOOL too, and may write there"
    return _unknown_route(condor)


def _unknown_route(condor: Installation) -> str:
    for router in condor.daemons("JOB_ROUTER"):
        schedds = [*condor.daemons("SCHEDD"), *(daemon for __, daemon in _schedds_beside(condor))]
        for knob in "SPOOL", "JOB_QUEUE_LOG":
            target = router.config.text(f"JOB_ROUTER_SCHEDD2_{knob}")
            if target and os.path.realpath(target) not in {os.path.realpath(one.config.text(knob)) for one in schedds}:
                return f"the job router hands sandboxes to the schedd of {target}, and no master runs that"
    return ""


def may_borrow(condor: Installation) -> bool:
    roams = any(daemon.config.text("ALTERNATE_JOB_SPOOL") for __, daemon in _schedds_beside(condor))
    return roams or bool(condor.others and condor.daemons("JOB_ROUTER"))


def borrowed(condor: Installation, is_in_root: Callable[[str], bool]) -> frozenset[tuple[int, int]]:
    """The ids of a root's sandboxes that other installations' jobs may need.

    A job router's copy runs from the first job's sandbox, and can outlast that job. And ALTERNATE_JOB_SPOOL can send
    any job's own sandbox there.
    """
    ids: set[tuple[int, int]] = set()
    for other, daemon in _schedds_beside(condor):
        roams = bool(daemon.config.text("ALTERNATE_JOB_SPOOL"))
        try:
            jobs = Schedd(other, address_of(daemon)).jobs(["Iwd", "Cmd"], None if roams else RUNS_FROM_A_SPOOL)
        except NoAnswerError as error:
            raise NoAnswerError(f"another installation's jobs may need sandboxes there, and {error}") from error
        paths = (path for job in jobs for path in (job["Iwd"], job["Cmd"]) if isinstance(path, str))
        ids |= sandboxes_holding(filter(is_in_root, paths))
        ids.update((job["ClusterId"], job["ProcId"]) for job in jobs if roams)
    return frozenset(ids)
