"""The job of a starter that is gone. Its log names the job, and the startd's history adds the owner and the group.

The sandbox's .job.ad and a process's environment would tell too, but a job can write those.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._core.findings import Origin
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, one_of, parse_json, text
from ..._host.installation import Installation
from ..._inspect.logs import files
from ..._inspect.logs.starts import Start, Starts, starts_in
from . import origins

# The startd itself sets the last two, when the starter exits.
ATTRIBUTES = (
    *("ClusterId", "ProcId", "Owner", "GlobalJobId", "RemoteHost", *origins.JOB_ATTRIBUTES),
    *("CompletionDate", "RemoteWallClockTime"),
)
SAME_START_SECONDS = 60  # between the startd's making of a starter and that starter's first line
ROUNDING_SECONDS = 2


class Trace(NamedTuple):
    """What a leftover shows of the starter that it comes from."""

    pid: int
    account: str  # empty if the thing is HTCondor's own
    began_after: float
    began_before: float
    is_chosen: bool = False  # the leftover could have picked this pid itself

    @property
    def key(self) -> tuple[int, str, bool]:
        """The same at each look."""
        return self.pid, self.account, self.is_chosen


def start_of(trace: Trace, starts: Starts) -> Start | None:
    """Pids come round again, so there must be just one that fits, and no gap in which another could hide."""
    earliest, latest = trace.began_after - ROUNDING_SECONDS, trace.began_before + ROUNDING_SECONDS
    fitting = [one for one in starts.found if one.pid == trace.pid and earliest <= one.began <= latest]
    if len(fitting) != 1 or not (start := fitting[0]).job:
        return None
    if start.last_seen < min(starts.whole_since, trace.began_before - ROUNDING_SECONDS):
        return None
    must_agree = trace.is_chosen or (trace.account and start.account)
    return None if must_agree and trace.account != start.account else start


def origin_of(start: Start, history: Sequence[Ad], machine: str) -> Origin:
    logged = Origin(job=start.job, schedd=start.client, slot=start.slot and f"{start.slot}@{machine}")
    same = [ad for ad in history if _is_of(start, ad)]
    if len(same) != 1:
        return logged
    named = text(same[0], "GlobalJobId").partition("#")[0]  # a job's owner can edit it
    origin = origins.of_job(same[0], named if named.rpartition("@")[2] == start.client else start.client)
    return origin._replace(slot=origin.slot or logged.slot)


def _is_of(start: Start, ad: Ad) -> bool:
    began = (number(ad, "CompletionDate") or 0) - (number(ad, "RemoteWallClockTime") or 0)
    slot = text(ad, "RemoteHost").partition("@")[0]
    return (
        f"{ad.get('ClusterId')}.{ad.get('ProcId')}" == start.job
        and -ROUNDING_SECONDS <= start.began - began <= SAME_START_SECONDS
        and (slot == start.slot or not (slot and start.slot))
    )


class PastJobs:
    """It reads nothing while there is no leftover, and looks each one up once."""

    def __init__(self, condor: Installation) -> None:
        self._condor = condor
        self._known: dict[tuple[int, str, bool], Origin] = {}

    def origins(self, traces: Collection[Trace]) -> dict[Trace, Origin]:
        if new := [trace for trace in traces if trace.key not in self._known]:
            self._known.update({trace.key: Origin() for trace in new})
            with suppress(NoAnswerError, OSError):  # a leak is a leak, whoever left it
                self._look_up(new)
        return {trace: self._known[trace.key] for trace in traces}

    def _look_up(self, traces: Sequence[Trace]) -> None:
        configs = [daemon.config for name in ("STARTD", "SCHEDD") for daemon in self._condor.daemons(name)]
        logs = {log.path: log for config in configs for log in files.of_subsystem(config, "STARTER") or ()}
        starts = starts_in(list(logs.values()), {trace.pid for trace in traces})
        found = {trace: start for trace in traces if (start := start_of(trace, starts))}
        history = self._history(list(found.values())) if found else []
        self._known.update({trace.key: origin_of(one, history, self._condor.machine) for trace, one in found.items()})

    def _history(self, starts: Sequence[Start]) -> list[Ad]:
        these = one_of("ClusterId", (int(start.job.partition(".")[0]) for start in starts))
        since = f"CompletionDate < {int(min(start.began for start in starts)) - SAME_START_SECONDS}"
        arguments = ("-startd", "-constraint", these, "-since", since, "-json", "-attributes", ",".join(ATTRIBUTES))
        ads = []
        for path in filter(None, {one.config.text("STARTD_HISTORY") for one in self._condor.daemons("STARTD")}):
            with suppress(NoAnswerError):
                own = {"_CONDOR_TOOL.STARTD_HISTORY": path}
                ads += parse_json(self._condor.run("condor_history", *arguments, environment=own))
        return ads
