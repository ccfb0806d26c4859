"""The figures of one soak, and whether it was passed."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from .batches import KINDS
from .witness import HARMS, Record

LEAK_KINDS = ("ghost_slot", "orphan_proc", "execute_dir", "spool")


def unmet_kinds(records, runs):
    return sorted(KINDS.keys() - {record.kind for record in records if record.met(runs)})


class Leak(NamedTuple):
    kind: str
    name: str
    is_left: bool
    is_journalled: bool


@dataclass
class Result:
    cleaner: str
    version: str
    seed: int
    wanted_jobs: int
    records: list[Record]
    bystanders: list[tuple[str, bool]]  # with whether it is unharmed
    leaks: list[Leak]
    runs: list
    journals: list[dict] | None  # None for a cleaner that keeps none

    @property
    def harmed(self):
        return [record for record in self.records if record.harms]

    @property
    def preempted(self):
        return [record for record in self.records if record.is_preempted]

    def entries_about(self, record):
        """What the journals say of a job's slot or spool, for whoever must find out why it was harmed."""
        schedd, __, job = record.job.partition("#")
        return [
            entry
            for entry in self.journals or ()
            if (entry["details"].get("global_job_id") or "").startswith(f"{record.job}#")
            or (entry["host"] == schedd and entry["details"].get("job_id") == job)
        ]

    def harm(self):
        """Every harm counts against the cleaner, whether or not a journal owns up to it."""
        jobs = [
            f"{one.kind} job {one.job}: {', '.join(one.harms)}; {len(self.entries_about(one))} journal entries name it"
            for one in self.harmed
        ]
        return [*jobs, *(f"bystander {name} was harmed" for name, is_well in self.bystanders if not is_well)]

    def neglect(self):
        left = [f"{leak.kind} {leak.name} is still there" for leak in self.leaks if leak.is_left]
        return [*left, *(f"a run during {run.during}: {fault}" for run in self.runs for fault in run.faults)]

    def gaps(self):
        """Why this soak proves too little, even if nothing went wrong."""
        cleared = {leak.kind for leak in self.leaks if leak.is_journalled or self.journals is None}
        is_enough = len(self.records) >= max(1, self.wanted_jobs)
        return [
            *([] if is_enough else [f"only {len(self.records)} of {self.wanted_jobs} jobs are on record"]),
            *([] if self.bystanders else ["there was no bystander"]),
            *(f"no {kind} job ran while the cleaner did" for kind in unmet_kinds(self.records, self.runs)),
            *([] if self.preempted else ["no job was preempted"]),
            *(f"no provoked {kind} was acted on" for kind in LEAK_KINDS if kind not in cleared),
        ]

    def problems(self):
        return [*self.harm(), *self.neglect(), *self.gaps()]

    def figures(self):
        harms = Counter(harm for record in self.records for harm in record.harms)
        journalled = sum(leak.is_journalled for leak in self.leaks)
        return {
            "HTCondor": self.version,
            "cleaner": self.cleaner,
            "seed": self.seed,
            "runs of the cleaner": len(self.runs),
            "healthy jobs": len(self.records),
            "  running during a run": sum(record.met(self.runs) for record in self.records),
            "  preempted by HTCondor": len(self.preempted),
            "  harmed": len(self.harmed),
            **{f"    {harm}": harms[harm] for harm in HARMS},
            "bystanders": len(self.bystanders),
            "  of them harmed": sum(not is_well for __, is_well in self.bystanders),
            "provoked leaks": len(self.leaks),
            "  left at the end": sum(leak.is_left for leak in self.leaks),
            "  named in a journal": "-" if self.journals is None else journalled,
        }
