"""One soak of one pool, from the first job to the last look."""

import random
import time

from testpool.controller import about
from testpool.pool import together

from . import workload
from .churn import Churn
from .result import Leak, Result, unmet_kinds

LAST_RUNS = 3


class Soak:
    """The pool must have been through `workload.set_up`.

    Each run lets each access point take so many batches: on a slow machine, long runs would eat all the jobs.
    """

    def __init__(self, pool, cleaner, seed, say=print, batches_in_a_run=40):
        self.pool = pool
        self.cleaner = cleaner(pool)
        self.chance = random.Random(seed)
        self.churns = {}
        self.leaks = []
        self.records = []  # of the jobs that troubles bring
        self._seed = seed
        self._say = say
        self._batches_in_a_run = batches_in_a_run
        self._bystanders = []
        self._dismissed = []
        self._began = time.monotonic()

    def run(self, rounds, jobs, streams=5, leaks_of_a_kind=3):
        """Each round has fresh leaks, its troubles, and then calm runs until its share of the jobs has finished."""
        self._bystanders += workload.bystanders(self.pool)
        self.churns = {host.name: Churn(host, self._seed, streams) for host in (self.pool.ap1, self.pool.ap2)}
        try:
            for number, troubles in enumerate(rounds, 1):
                self._provoke(leaks_of_a_kind)
                for trouble in troubles:
                    trouble(self)
                # Deleting at once also purges the quarantine. The seed must not depend on how many runs it takes.
                quarantine = self.chance.choice(["7d", "0"])
                while self._finished() < jobs * number / len(rounds):
                    self.clean("calm", quarantine=quarantine)
            for __ in range(LAST_RUNS):
                if unmet_kinds(self._records(), self.cleaner.runs):
                    self.clean("calm")
        finally:
            for churn in self.churns.values():
                churn.stop()
        for __ in range(LAST_RUNS):
            if any(case.present() for __, case in self.leaks):
                self.clean("calm")
        return self._result(jobs)

    def any_churn(self):
        return self.chance.choice(list(self.churns.values()))

    def watch(self, bystander):
        self._bystanders.append(bystander)
        return bystander

    def dismiss(self, bystander):
        self._dismissed.append((bystander.name, bystander.present()))
        bystander.undo()

    def clean(self, during, dies=False, **settings):
        for churn in self.churns.values():
            churn.allow(self._batches_in_a_run)
        (self.cleaner.run_and_die if dies else self.cleaner.run)(during, **settings)
        self._note(f"{during}: {dict(self.cleaner.runs[-1].findings) or 'done'}")

    def _note(self, text):
        self._say(f"{time.monotonic() - self._began:5.0f} s {self._finished():6} jobs  {text}")

    def _finished(self):
        return sum(churn.finished() for churn in self.churns.values())

    def _records(self):
        return [*self.records, *(record for churn in self.churns.values() for record in churn.records)]

    def _provoke(self, each):
        """While no cleaner runs: a piece cannot tell a leak that failed from one that was cleared at once."""
        with self.churns["ap1"].steady(), self.churns["ap2"].steady():
            fresh = workload.leaks(self.pool, self.chance, each)
            if missing := [case.name for __, case in fresh if not case.present()]:
                raise RuntimeError(f"These leaks went before any cleaner ran: {missing}")
        self.leaks += fresh
        self._note(f"provoked {', '.join(case.name for __, case in fresh)}")

    def _result(self, jobs):
        together(*(churn.drain for churn in self.churns.values()))
        journals = self.cleaner.journals()
        return Result(
            cleaner=self.cleaner.name,
            version=self.pool.cm.run("condor_version").split()[1],
            seed=self._seed,
            wanted_jobs=jobs,
            records=self._records(),
            bystanders=[*self._dismissed, *((case.name, case.present()) for case in self._bystanders)],
            leaks=[Leak(kind, case.name, case.present(), _is_named(case, journals)) for kind, case in self.leaks],
            runs=self.cleaner.runs,
            journals=journals if self.cleaner.keeps_journals else None,
        )


def _is_named(case, journals):
    job = case.facts.get("global_job_id")  # slot names are reused
    return any(job in (None, entry["details"].get("global_job_id")) for entry in about(case, journals))
