"""A few healthy jobs of one kind, as their user submits them, waits for them and collects them."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from testpool.host import Host

from .witness import Record

STAGE = "/srv/soak"
PROGRAM = Path(__file__).with_name("job.sh")
SIZE = 5
# How often each kind is drawn, and its submit commands.
KINDS = {
    "plain": (6, ""),
    "with_daemon": (4, ""),
    "spooled": (4, ""),
    "factory": (2, "max_materialize = 3"),
    "checkpointing": (2, "checkpoint_exit_code = 85\ntransfer_checkpoint_files = $(ProcId).state"),
    "local": (2, "universe = local\nrequirements = true"),
}
USERS = {"ap1": "bob", "ap2": "carol"}  # the provoked leaks are alice's, so they share no claim with these
PATIENT = "export _CONDOR_TIMEOUT_MULTIPLIER=10 _CONDOR_SEC_DEFAULT_AUTHENTICATION_TIMEOUT=200"
LONGEST_WAIT = 600
IS_HELD = "JobStatus == 5 && HoldReasonCode =!= 16"  # 16: its input is still being spooled


@dataclass
class Batch:
    name: str
    kind: str
    access_point: Host
    node: Host
    pauses: list[float]
    data: str
    gate: str
    commands: str  # for condor_submit
    cluster: int = 0
    refusal: str = ""

    @classmethod
    def drawn(cls, name, access_point, chance, kind=None):
        kind = kind or chance.choices(list(KINDS), [weight for weight, __ in KINDS.values()])[0]
        node = chance.choice([access_point.pool.ep1, access_point.pool.ep2])
        pauses = [round(chance.uniform(0, 2), 2) for __ in range(SIZE)]
        return cls(
            name, kind, access_point, node, pauses, chance.randbytes(32).hex(), access_point.name, KINDS[kind][1]
        )

    def _shell(self, script, stdin=""):
        script = f"{PATIENT}; mkdir -p {self.name} && cd {self.name} || exit\n{script}"
        return self.access_point.attempt(script, USERS[self.access_point.name], stdin, LONGEST_WAIT + 300)

    def submit(self):
        description = f"""
executable = {STAGE}/job.sh
arguments = {self.kind} {self.gate} $(ClusterId) $(ProcId) $(pause) {self.name}
log = $(ProcId).log
should_transfer_files = YES
transfer_input_files = input
transfer_output_files = $(ProcId).result
requirements = Machine == "{self.node.fqdn}"
keep_claim_idle = 20
periodic_remove = {IS_HELD}
+Churn = true
{self.commands}
queue pause in ({", ".join(map(str, self.pauses))})
"""
        options = "-spool" if self.kind == "spooled" else ""
        done = self._shell(f"echo {self.data} >input; cat >job.sub; condor_submit {options} job.sub", description)
        found = re.search(r"to cluster (\d+)", done.stdout)
        if done.returncode or not found:
            self.refusal = f"{done.stdout}{done.stderr}".strip() or "condor_submit said nothing"
        else:
            self.cluster = int(found[1])

    def wait(self):
        if self.kind == "spooled":  # their logs are in SPOOL until they are fetched
            busy = f"ClusterId == {self.cluster} && JobFinishedHookDone is undefined"
            over, pause = f"""busy=$(condor_q -constraint '{busy}' -af ProcId) && [ -z "$busy" ]""", 1.5
        else:
            over, pause = f"[ $(grep -lsE '^00[59] ' *.log | wc -l) = {SIZE} ]", 0.5
        # 25.14 can stop offering a job whose first claim was refused. A new priority makes it list its jobs afresh.
        nudge = f"[ $((++looks % 30)) != 0 ] || condor_prio +1 {self.cluster}"
        self._shell(f"sleep 1.5; until {over} || [ $SECONDS -gt {LONGEST_WAIT} ]; do sleep {pause}; {nudge}; done")

    def fetch(self):
        one_by_one = f"for proc in $(seq 0 {SIZE - 1}); do condor_transfer_data {self.cluster}.$proc; done"
        self._shell(f"condor_transfer_data {self.cluster} || {one_by_one}; condor_rm {self.cluster}")

    def records(self):
        lines = self._shell("sha256sum *.result; grep -H '' *.log").stdout.splitlines()
        sums = {name: digest for digest, __, name in (line.partition("  ") for line in lines)}
        return [
            Record(
                job=f"{self.access_point.fqdn}#{self.cluster}.{proc}",
                kind=self.kind,
                log="\n".join(line.partition(":")[2] for line in lines if line.startswith(f"{proc}.log:")),
                checksum=sums.get(f"{proc}.result"),
                expected=hashlib.sha256(f"{self.data} {proc} worked\n".encode()).hexdigest(),
                refusal=self.refusal,
            )
            for proc in range(SIZE)
        ]
