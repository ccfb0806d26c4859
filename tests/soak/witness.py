"""What happened to a healthy job, by its user's log and its result's checksum. The cleaner has no say."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timezone

from testpool.jobs import HARM

EVENT = re.compile(r"^(\d{3}) \(\S+\) (\S+ \S+)", re.MULTILINE)
HARMS = ("not submitted", "evicted", "restarted", "robbed")


@dataclass
class Record:
    job: str
    kind: str
    log: str
    checksum: str | None
    expected: str
    refusal: str = ""
    is_preempted: bool = False  # an urgent job's log shows that it took the slot of this job's first run

    @property
    def first_slot(self):
        found = re.search(r"^\s+SlotName: (\S+)", self.log, re.MULTILINE)
        return found and found[1]

    def times(self, event):
        stamps = (stamp for code, stamp in EVENT.findall(self.log) if code == event)
        return [datetime.fromisoformat(stamp).replace(tzinfo=timezone.utc).timestamp() for stamp in stamps]

    @property
    def harms(self):
        """Empty only on positive proof: a log that shows a good end, and the right result."""
        if self.refusal:
            return ["not submitted"]
        ended_well = "Normal termination (return value 0)" in self.log and self.checksum == self.expected
        # HTCondor's own preemption costs one plain eviction and one more start, and excuses nothing else.
        evictions, starts = (["004"], 2) if self.is_preempted else ([], 1)
        found = {
            "evicted": HARM.findall(self.log) not in ([], evictions),
            "restarted": len(self.times("001")) > starts,
            "robbed": not ended_well,
        }
        return [harm for harm, is_so in found.items() if is_so]

    def met(self, runs):
        """Whether a run of the cleaner was under way at some time between the job's start and its end."""
        starts, ends = self.times("001"), self.times("005")
        return bool(starts and ends) and any(run.began <= ends[-1] and starts[0] + 1 <= run.ended for run in runs)
