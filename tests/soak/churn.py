"""The users of one access point, who keep it busy with healthy jobs."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from testpool.waiting import until

from .batches import LONGEST_WAIT, STAGE, Batch


class Gate:
    """While it is closed, the jobs that name it do not end. Most name the gate of their access point."""

    def __init__(self, pool, name):
        self._nodes = (pool.ep1, pool.ep2)
        self._fifo = f"{STAGE}/gate-{name}"
        self._prefix = f"{name}-"

    def close(self):
        for node in self._nodes:
            node.run(f"rm -f {STAGE}/waiting/{self._prefix}*; mkfifo -m 644 {self._fifo}")

    def waiting(self):
        """Ids of the jobs that have reached it."""
        notes = (name for node in self._nodes for name in node.run(f"ls {STAGE}/waiting").split())
        return {name.removeprefix(self._prefix) for name in notes if name.startswith(self._prefix)}

    def open(self):
        for node in self._nodes:
            node.run(f"if [ -p {self._fifo} ]; then exec 3<>{self._fifo}; rm {self._fifo}; fi")


class Churn:
    def __init__(self, access_point, seed, streams):
        self.access_point = access_point
        self.records = []
        self.gate = Gate(access_point.pool, access_point.name)
        self._changed = threading.Condition()
        self._errands = 0
        self._allowance = streams
        self._is_paused = self._is_over = False
        threads = ThreadPoolExecutor(streams)
        self._streams = [threads.submit(self._stream, f"{seed}-{access_point}-{number}") for number in range(streams)]
        threads.shutdown(wait=False)

    def _stream(self, name):
        chance = random.Random(name)
        for number in itertools.count():
            batch = Batch.drawn(f"soak{name}-{number}", self.access_point, chance)
            with self._changed:
                self._changed.wait_for(lambda: self._is_over or self._allowance)
                self._allowance -= 1
            with self._errand():
                if self._is_over:
                    return
                batch.submit()
            if not batch.refusal:
                batch.wait()
                if batch.kind == "spooled":
                    with self._errand():
                        batch.fetch()
            self.records += batch.records()

    @contextmanager
    def _errand(self):
        """A submit or a fetch, which an outage of the schedd would break."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_over or not self._is_paused)
            self._errands += 1
        try:
            yield
        finally:
            with self._changed:
                self._errands -= 1
                self._changed.notify_all()

    def allow(self, batches):
        """Sets how many more batches may be submitted."""
        with self._changed:
            self._allowance = batches
            self._changed.notify_all()

    def finished(self):
        """How many jobs are on record. Raises what has ended a stream."""
        for stream in self._streams:
            if stream.done():
                stream.result()
        return len(self.records)

    def stop(self):
        with self._changed:
            self._is_over = True
            self._changed.notify_all()

    def drain(self):
        for stream in self._streams:
            stream.result()

    @contextmanager
    def steady(self):
        """Every job is in mid-run, and stays so until the gate opens.

        HTCondor itself restarts a job that an outage catches starting or ending. One in mid-run outlasts it.
        """
        with self._changed:
            self._is_paused = True
        try:
            self.gate.close()
            # Twice, since a factory makes its next job a moment after one has left.
            until(lambda: self._all_wait() and self._all_wait(), f"the jobs of {self.access_point}", LONGEST_WAIT)
            yield self
        finally:
            with self._changed:
                self._is_paused = False
                self._changed.notify_all()
            self.gate.open()

    def _all_wait(self):
        if self._errands:
            return False
        unfinished = "Churn && JobFinishedHookDone is undefined"
        listed = self.access_point.attempt(f"sleep 0.5; condor_q -allusers -constraint '{unfinished}' -af:j Owner")
        return not listed.returncode and set(listed.stdout.split()[::2]) <= self.gate.waiting()
