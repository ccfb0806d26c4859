"""A batch of urgent jobs that takes the slots of another batch, by the nodes' RANK."""

from dataclasses import replace

from testpool.provoke.slots import LONG_VACATE
from testpool.waiting import until

from .batches import SIZE, STAGE, Batch
from .churn import Gate

LINGERING = 2  # as job.sh has it


class Contest:
    """Each side is a submitter of its own, on its own access point, and has a gate of its own."""

    def __init__(self, pool, chance):
        node, label = chance.choice([pool.ep1, pool.ep2]), chance.randbytes(4).hex()

        def batch(kind, access_point):
            drawn = Batch.drawn(f"{kind}{label}", access_point, chance, "plain")
            return replace(drawn, kind=kind, node=node, gate=kind, commands=f"accounting_group_user = {drawn.name}\n")

        self.victims, self.urgent = map(batch, ("victim", "urgent"), chance.sample([pool.ap1, pool.ap2], 2))
        self._gates = Gate(pool, "victim"), Gate(pool, "urgent")

    def _submit(self, batch, commands):
        batch.commands += commands
        batch.submit()
        if batch.refusal:
            raise RuntimeError(f"The {batch.kind} jobs were refused: {batch.refusal}")

    def _slots(self, batch):
        return {record.first_slot for record in batch.records()} - {None}

    def start_victims(self):
        for gate in self._gates:
            gate.close()
        self._submit(self.victims, LONG_VACATE)
        are_ready = f"[ $(ls {STAGE}/saved | grep -c ^{self.victims.name}) = {SIZE} ]"
        until(lambda: self.victims.node.succeeds(are_ready) and len(self._slots(self.victims)) == SIZE, "the victims")

    def challenge(self):
        """Returns when every victim has been asked to leave. Lingerers and winners stay until `finish`."""
        names = ",".join(f'"{slot}"' for slot in self._slots(self.victims))
        # A winner that was harmed must be able to run again, though its slot is gone.
        wish = f"member(TARGET.Name, {{{names}}}) || (MY.NumShadowStarts > 0 && TARGET.PartitionableSlot)"
        self._submit(self.urgent, f"+Urgent = true\nrequirements = {wish}")
        expected = [LINGERING, SIZE - LINGERING]
        until(lambda: [len(gate.waiting()) for gate in self._gates] == expected, "the urgent jobs to preempt")

    def finish(self):
        """The records of both sides. The winners wait for each other, or one would inherit another's claim."""
        lingering, winning = self._gates
        lingering.open()
        until(lambda: len(winning.waiting()) == SIZE, "the last urgent jobs to start")
        winning.open()
        self.victims.wait()
        self.urgent.wait()
        won = self._slots(self.urgent)
        return [
            *(replace(one, is_preempted=one.first_slot in won) for one in self.victims.records()),
            *self.urgent.records(),
        ]
