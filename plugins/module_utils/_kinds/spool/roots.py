"""The directories that this host's schedds spool to, and the proof that an answer is from those schedds."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from ..._errors import NoAnswerError
from ..._host import mounts, schedd
from ..._host.installation import Daemon, Installation
from ..._host.schedd import Schedd
from . import neighbours
from .records import Queue, queue_with
from .supervision import child_of

_SIGNS_OF_A_SPOOL = ("spool_version", "job_queue.log")


class Root(NamedTuple):
    path: str  # resolved
    names: tuple[str, ...]  # as the configuration and the user call it
    writers: tuple[Daemon, ...]  # all must disown a thing
    is_alternate: bool = False
    is_lent: bool = False  # other installations' jobs may need its sandboxes
    runs_on: str = ""  # the other host, where all of them have high availability and run there
    doubt: str = ""  # why another installation may write there too

    def holds(self, path: str) -> bool:
        """By its name alone, since a job's owner chose it."""
        return any(
            mounts.is_within(os.path.normpath(path), os.path.normpath(name)) for name in (self.path, *self.names)
        )


def roots_of(condor: Installation, alternates: Sequence[str] = ()) -> list[Root]:
    schedds = tuple(condor.daemons("SCHEDD"))
    roots: dict[str, Root] = {}
    for daemon in schedds:
        name = daemon.config.text("SPOOL")
        known = roots.get(os.path.realpath(name), Root(os.path.realpath(name), (), ()))
        roots[known.path] = known._replace(names=(*known.names, name), writers=(*known.writers, daemon))
    # ALTERNATE_JOB_SPOOL is an expression, so it could send a schedd's files to any root, another's SPOOL included.
    roaming = [daemon for daemon in schedds if daemon.config.text("ALTERNATE_JOB_SPOOL")]
    for path, root in roots.items():
        roots[path] = root._replace(writers=(*root.writers, *(one for one in roaming if one not in root.writers)))
    for name in alternates if schedds else ():
        roots.setdefault(os.path.realpath(name), Root(os.path.realpath(name), (name,), schedds, is_alternate=True))
    machines = {daemon.name: schedd.host_elsewhere(condor, daemon) for daemon in schedds}
    return [
        root._replace(
            is_lent=neighbours.may_borrow(condor),
            runs_on=min(machines[daemon.name] for daemon in root.writers),
            doubt=neighbours.doubt_about(condor, root.path, root.is_alternate),
        )
        for root in roots.values()
    ]


def require_private(root: Root, is_vouched_for: bool) -> None:
    """Raises NoAnswerError if a schedd that we cannot ask may write here too."""
    if root.is_alternate and any(os.path.lexists(os.path.join(root.path, name)) for name in _SIGNS_OF_A_SPOOL):
        raise NoAnswerError("it is the SPOOL of a schedd that this configuration does not have")
    if root.doubt:
        raise NoAnswerError(root.doubt)
    if is_vouched_for:
        return
    vouch = "if only this host's schedds write there, set roots_are_private (condor_cleanup_spool_roots_are_private)"
    if root.is_alternate and not any(daemon.config.text("ALTERNATE_JOB_SPOOL") for daemon in root.writers):
        raise NoAnswerError(f"no schedd here has ALTERNATE_JOB_SPOOL; {vouch}")
    mount = mounts.holding(mounts.read(), root.path)
    logs = (os.path.realpath(daemon.config.text("JOB_QUEUE_LOG")) for daemon in root.writers)
    # A root that holds its queue has one live schedd, wherever that runs.
    if mount.is_shared and not any(mounts.is_within(log, root.path) for log in logs):
        raise NoAnswerError(f"other hosts may write to this {mount.type} file system; {vouch}")


def queue_log_of(daemon: Daemon) -> str:
    config = daemon.config
    return os.path.realpath(config.text("JOB_QUEUE_LOG") or os.path.join(config.text("SPOOL"), "job_queue.log"))


def cluster_step_of(daemon: Daemon) -> int:
    return daemon.config.integer("SCHEDD_CLUSTER_INCREMENT_VALUE") or 1


def queues_of(condor: Installation, root: Root) -> list[Queue]:
    return distinct([queue_of(condor, daemon) for daemon in root.writers])


def distinct(queues: list[Queue]) -> list[Queue]:
    # By name, since one schedd can have several addresses.
    if len({queue.schedd for queue in queues}) < len(queues):
        raise NoAnswerError("several schedds share one ad file or one name, so only one of them can be asked")
    return queues


def _address_of(condor: Installation, daemon: Daemon) -> str:
    """A full disk empties the ad file, and a second schedd has no other. Its master knows where it is."""
    try:
        return schedd.address_of(daemon)
    except NoAnswerError:
        if address := child_of(condor, daemon).address:
            return address
        raise


class OtherHostsSpoolError(NoAnswerError):
    """A schedd on another host answers for it."""


def queue_of(condor: Installation, daemon: Daemon, address: str = "") -> Queue:
    source = Schedd(condor, address or _address_of(condor, daemon))
    spool = daemon.config.text("SPOOL")
    live_spool = condor.live_value(source.address, "SPOOL")
    if not live_spool or os.path.realpath(live_spool) != os.path.realpath(spool):
        raise NoAnswerError(f"the schedd that {spool} names has its SPOOL in {live_spool or 'no known place'}")
    queue_log = condor.live_value(source.address, "JOB_QUEUE_LOG") or os.path.join(spool, "job_queue.log")
    # The counter first: an id that is issued later then counts as not issued, which is the safe side.
    next_cluster = schedd.next_cluster(queue_log)
    factories = source.factories()
    ids: list[tuple[int, int]] = []
    paths: set[object] = set()
    for table in source.tables(["Iwd", "Cmd"]):
        ids += zip(table["ClusterId"], table["ProcId"])
        paths.update(table["Iwd"], table["Cmd"])
    identity = source.identity()
    # A copied or shared spool names another host's schedd, whose SPOOL has the same path.
    if identity.machine.lower() != daemon.config.text("FULL_HOSTNAME").lower():
        raise OtherHostsSpoolError(f"the schedd that {spool} names runs on {identity.machine}")
    jobs = frozenset(ids)
    queue = Queue(
        schedd=identity.name,
        birthdate=identity.birthdate,
        next_cluster=next_cluster,
        cluster_step=cluster_step_of(daemon),
        jobs=jobs,
        clusters=frozenset(factories | {cluster for cluster, __ in jobs}),
        queue_log=queue_log,
    )
    return queue_with(queue, (path for path in paths if isinstance(path, str)))
