"""Checkpoints that stay at their destination after the job has left. Only their manifests name them, so none goes."""

from __future__ import annotations

import os
import shlex
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..._core import options
from ..._core.findings import Cost, Finding, Look, Origin, stable_id
from ..._core.listing import MOST_LISTED, a_few
from ..._core.text import counted, span
from ..._host.classads import one_of
from ..kind import Kind
from ..shared import tools
from ..shared.schedds import OwnSchedd, for_each_schedd
from ..shared.spool_options import ALTERNATE_ROOTS
from .folders import FOLDER, Pending, pending_in

KIND = "checkpoint_cleanup"
AT_ONCE = 2000  # ids in one argument


class CheckpointCleanup(OwnSchedd):
    def look(self, leaked: Mapping[str, str]) -> Look:
        look = Look()
        config = self.daemon.config
        names = self.spools if config.text("ALTERNATE_JOB_SPOOL") else [config.text("SPOOL")]
        for root in sorted(set(map(os.path.realpath, names))):
            pending, now = list(pending_in(root)), time.time()
            old = [one for one in pending if now - one.changed_at >= self.settings["min_age"]]
            queued = self._queued(old)
            groups: dict[tuple[str, bool], list[Pending]] = defaultdict(list)
            for one in old:
                if one.job not in queued:  # the shadow of a queued job deletes its older checkpoints from here too
                    groups[one.owner, one.destination is None].append(one)
            look.findings += (self._finding(root, group, now) for group in groups.values())
            look.healthy += len(pending) - sum(map(len, groups.values()))
        return look

    def _queued(self, pending: Sequence[Pending]) -> set[tuple[int, int]]:
        clusters = sorted({one.job[0] for one in pending})
        some = (one_of("ClusterId", clusters[start : start + AT_ONCE]) for start in range(0, len(clusters), AT_ONCE))
        return {(job["ClusterId"], job["ProcId"]) for these in some for job in self.jobs([], these)[0]}

    def _finding(self, root: str, left: Sequence[Pending], now: float) -> Finding:
        owner, age = left[0].owner, int(now - min(one.changed_at for one in left))
        path, checkpoints = os.path.join(root, FOLDER, owner), sum(one.checkpoints for one in left)
        ids = [f"{cluster}.{proc}" for cluster, proc in sorted(one.job for one in left)]
        places = sorted({one.destination for one in left if one.destination})
        reason = "never_finished" if places else "no_job_ad"
        return Finding(
            id=stable_id(KIND, self.condor.machine, self.daemon.name, path, reason),
            kind=KIND,
            subject=path,
            verdict="advice",
            reason=reason,
            evidence=(
                f"HTCondor has not deleted {counted(checkpoints, 'checkpoint')} of {counted(len(left), 'job')} that "
                f"left the queue ({a_few(ids)}), the oldest for {span(age)}. {self._remedy(root, path, places)}"
            ),
            owner=owner,
            origin=Origin(job=ids[0] if len(ids) == 1 else ""),
            age_seconds=age,
            cost=Cost(disk_bytes=sum(one.disk_bytes for one in left)),
            details={
                "jobs": len(left),
                "checkpoints": checkpoints,
                "job_ids": ids[:MOST_LISTED],
                "destinations": places[:MOST_LISTED],
            },
            is_settled=True,
        )

    def _remedy(self, root: str, path: str, places: Sequence[str]) -> str:
        by_hand = "delete the files that the manifests list from the destination, and then the jobs' folders here."
        if not places:
            return f"No job ad there says where they are, so HTCondor cannot try again. Ask the owner to {by_hand}"
        stored = f"They still take room in {a_few(places)}."
        if root != os.path.realpath(self.condor.config.text("SPOOL")):
            return f"{stored} Preen does not try again in this spool. Ask the owner to {by_hand}"
        return (
            f"{stored} Mend the clean-up plug-in that CHECKPOINT_DESTINATION_MAPFILE names for that, or its access. "
            f"Then `chmod a+rx {shlex.quote(path)} && {tools.environment(self.settings)}condor_preen` on that host "
            "tries again. Preen skips an owner's folder that is closed to HTCondor's account, as it is by default."
        )


CHECKPOINT_CLEANUP = Kind(
    name=KIND,
    title="unfinished checkpoint clean-ups",
    daemons=("SCHEDD",),
    options={"min_age": options.age("2d"), "alternate_roots": ALTERNATE_ROOTS},
    cleaner=for_each_schedd(KIND, CheckpointCleanup),
    min_age_about="How long the clean-up of a job's checkpoints must have stood still to be reported.",
)
