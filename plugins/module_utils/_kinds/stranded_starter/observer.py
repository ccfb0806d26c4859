"""Starters whose parent daemon has died, and what their schedds say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from ..._errors import NoAnswerError
from ..._host import processes
from ..._host.classads import Ad, exactly, text
from ..._host.collector import Collectors
from ..._host.installation import Installation
from ..._host.process_details import Details
from ..._host.processes import Process, ProcessTable
from ..._host.schedd import Schedd
from ..._host.startd import Startd
from ..._host.starters import STARTER, slot_served
from ..shared import origins
from ..shared.queues import schedds_on
from ..shared.site import Site, sandbox_at, startd_names
from .judge import Answer, Stranded

PARENTS = ("condor_startd", "condor_schedd", STARTER)  # a starter forks to transfer files
JOB_ATTRIBUTES = (
    *origins.JOB_ATTRIBUTES,
    *("GlobalJobId", "Owner", "JobStatus", "JobCurrentStartDate", "PublicClaimId", "PublicClaimIds"),
    *("RemoteHost", "RemoteHosts", "AllRemoteHosts"),
)


def without_daemon(table: ProcessTable) -> list[Process]:
    """All that could be stranded starters. On a healthy host there is none, and nothing more is read."""
    named = (process for process in table.by_pid.values() if process.name == STARTER and not process.is_dead)
    return [one for one in named if one.parent not in table.by_pid or table.by_pid[one.parent].name not in PARENTS]


def stranded(process: Process, site: Site) -> Stranded | None:
    """None unless it is a starter of this HTCondor, and the daemon that started it is gone."""
    with suppress(OSError):
        details = Details(process)
        if details.status().uid not in site.daemon_uids or not details.shares_our("pid"):
            return None
        sandbox = sandbox_at(details.cwd(), site) if details.shares_our_root() else None
        inherited = processes.environment(process).get("CONDOR_INHERIT", "")
        if sandbox and sandbox.starter_pid == process.pid and _has_lost_its_daemon(process, inherited):
            words = processes.arguments(process)
            # psutil sees only the sockets of our own network namespace.
            is_connected = not details.shares_our("net") or _is_connected(process)
            return Stranded(
                process, processes.age(process), slot_served(words), client_in(words), sandbox.path, is_connected
            )
    return None


def _has_lost_its_daemon(starter: Process, inherited: str) -> bool:
    """Its parent does not tell: where STARTER is a wrapper, that stands between a healthy starter and its startd."""
    pid = re.match(r"[0-9]+(?= )", inherited)
    if not pid:
        return False
    daemon = processes.read(int(pid[0]))
    return daemon is None or daemon.is_dead or daemon.start > starter.start


def client_in(arguments: Sequence[str]) -> str | None:
    """The last argument, if the starter works for a shadow. Fetched and local jobs come with options instead."""
    has_no_shadow = any(word.startswith("-job-") for word in arguments)
    is_a_value = len(arguments) < 2 or arguments[-2] in ("-a", "-slot-name", "-local-name")
    return None if has_no_shadow or is_a_value or arguments[-1].startswith("-") else arguments[-1]


def _is_connected(process: Process) -> bool:
    # psutil 6 renamed the method.
    found = processes.probe(
        process, lambda handle: (getattr(handle, "net_connections", None) or handle.connections)("tcp")
    )
    return found is None or any(connection.status == "ESTABLISHED" for connection in found)


def ask(condor: Installation, client: str) -> list[Answer]:
    """The startd is asked last: a job that starts in between must not pass for one that it does not know."""
    addresses = {text(ad, "MyAddress") for ad in schedds_on(client, Collectors(condor).schedds())}
    if not addresses:
        raise NoAnswerError("the collector knows no schedd there")
    pattern = exactly("|".join(re.sub(r"\W", ".", name) for name in startd_names(condor)))
    here = " || ".join(f'regexp({pattern},{name},"i") =?= true' for name in JOB_ATTRIBUTES[-3:])
    schedds = [Schedd(condor, address) for address in sorted(addresses)]
    listings = [(schedd.jobs(JOB_ATTRIBUTES, here), schedd.identity()) for schedd in schedds]
    known = _claims_of_startds(condor)
    return [Answer(identity, [job for job in jobs if not _is_known(job, known)]) for jobs, identity in listings]


def _claims_of_startds(condor: Installation) -> set[str]:
    known: set[str] = set()
    for daemon in condor.daemons("STARTD"):
        with suppress(NoAnswerError):  # then more jobs could be the starter's, which is the safe side
            known.update(text(ad, "PublicClaimId") for ad in Startd.of(condor, daemon).slots())
    return known - {""}


def _is_known(job: Ad, claims: set[str]) -> bool:
    """A parallel job may have one node under the new startd and one under the stranded starter."""
    return text(job, "PublicClaimId") in claims and not text(job, "RemoteHosts")
