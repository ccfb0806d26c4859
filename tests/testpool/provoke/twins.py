"""Jobs of a second schedd that get advice, each with a twin: a job of the first schedd that has the same id."""

import shlex
from dataclasses import replace

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import slots, spool
from .spool_lookalikes import COMPLETED, HELD, NEVER_RUNS, REMOVED, live, spooled, wait_for_status
from .stage import NamedJob, healthy_processes, wait_for

ODD_OWNER = "o'brien"
BOUNCING = """universe = grid
grid_resource = condor cm.pool.test
+GridJobId = "condor x"
periodic_remove = JobStatus == 5 && time() - EnteredCurrentStatus > 10"""
# Both jobs do not fit at once, so the second takes over the first one's claim, and its shadow.
ONE_AFTER_THE_OTHER = "request_cpus = 20\narguments = $(Process)\njob_lease_duration = 30"


class Twins:
    def __init__(self, pool):
        self.pool, self.host = pool, pool.ap2
        probe = submit(self.host, more=NEVER_RUNS)
        self.schedd = spool._start_second_schedd(self.host, probe.cluster + 1, "PERIODIC_EXPR_INTERVAL = 3")
        self._to_second = f"-addr '{self.host.run(f'condor_status -schedd {self.schedd} -af MyAddress')}'"

    def _submit(self, *script, options="", twin=None, **more):
        job = submit(self.host, *script, options=f"{options} {self._to_second}", **more)
        if twin and twin.cluster != job.cluster:
            raise RuntimeError(f"The schedds issued {twin.id} and {job.id}")
        return NamedJob(**vars(job), schedd=self.schedd)

    def provoke(self):
        """By name, each job; in a pair with what must stay as it is, where there is such a thing."""
        pinned = spooled(self.host, more="leave_in_queue = true")
        bouncing = self._submit(more=BOUNCING, twin=pinned)
        running = submit(self.host, on=self.pool.ep1, queue="queue 2")
        more = {"on": self.pool.ep2, "more": ONE_AFTER_THE_OTHER, "queue": "queue 2", "twin": running}
        phantom = replace(self._submit('[ "$1" = 0 ] || exec sleep 3600', **more), proc=1)
        made = together(
            lambda: self._bounce(bouncing, pinned), lambda: self._hang(phantom, running), self._unfetched, self._held
        )
        return dict(zip(("bouncing", "phantom", "unfetched", "held"), made))

    def _bounce(self, job, twin):
        twin.tool("condor_rm")
        until(lambda: job.ad().get("NumHolds", 0) >= 2, f"job {job.id} to bounce")
        return job, live("removed_twin", wait_for_status(twin, REMOVED))

    def _hang(self, job, twin):
        """Its shadow is stopped and its slot vacated. That shadow's command line names the job before it."""
        node = self.pool.ep2
        until(lambda: job.log().count("001 (") == 2 == twin.log().count("001 ("), f"both jobs {job.id} to start")
        shadows = {
            int(pid): parent == str(self.host.daemon("schedd"))
            for pid, parent in map(str.split, self.host.run("ps -C condor_shadow -o pid=,ppid=").splitlines())
        }
        hung = [pid for pid in self.host.pids(f"condor_shadow (-f )?{job.cluster}[.]0 .*") if not shadows[pid]]
        if len(hung) != 1:
            raise RuntimeError(f"Job {job.id} did not take over a shadow")
        self.host.signal("STOP", *hung)
        slots.vacate(node, job.ad()["RemoteHost"])
        until(lambda: (ad := job.ad())["ServerTime"] - ad["LastJobLeaseRenewal"] > 32, "the lease to end")
        twins = [pid for pid, is_of_first in shadows.items() if is_of_first]
        return job, healthy_processes("running_twin", self.host, twins, replace(twin, proc=1))

    def _unfetched(self):
        """Two completed jobs of bob's. He has fetched the output of the second, and worked on it."""
        more = {"on": self.pool.ep1, "user": "bob", "options": "-spool", "more": "leave_in_queue = true"}
        jobs = [self._submit("echo 42 >result", **more) for __ in range(2)]
        for job in jobs:
            until(lambda job=job: job.ad().get("JobFinishedHookDone"), f"the end of job {job.id}")
        waiting, fetched = (wait_for_status(job, COMPLETED) for job in jobs)
        self.host.run(f"condor_transfer_data {self._to_second} {fetched.id}", "bob")
        until(lambda: fetched.ad().get("StageOutFinish"), f"the output of job {fetched.id}")
        self.host.write(f"{fetched.folder}/result", "edited", user="bob")
        self._let_ask_collector("bob", "/home/bob")
        return waiting, fetched

    def _held(self):
        """Of an owner whose name, as a directory service may have it, needs quoting."""
        self.host.run("tee -a /etc/passwd", stdin=f"{ODD_OWNER}:*:4242:100::/home/odd:/bin/sh\n")
        self.host.run("install -d -o 4242 /home/odd")
        description = f"executable = /bin/true\n{NEVER_RUNS}\nqueue\n"
        answer = self.as_odd_owner(f"condor_submit -terse -spool {self._to_second} -", description)
        job = NamedJob(self.host, ODD_OWNER, int(answer.split(".")[0]), "/home/odd", schedd=self.schedd)
        wait_for(self.host, f"condor_q -name {self.schedd} {job.id} -af JobStatus | grep -qx 1")
        self._let_ask_collector(ODD_OWNER, "/home/odd")
        job.tool("condor_hold -reason 'over quota'")
        return wait_for_status(job, HELD)

    def _let_ask_collector(self, user, home):
        """To name a schedd takes the collector, which on 23.9 answers no user without a token."""
        self.host.run(f"""mkdir -p -m 700 {home}/.condor/tokens.d
(umask 077; condor_token_create -identity reader@pool.test -authz READ >{home}/.condor/tokens.d/reader)
chown -R {shlex.quote(user)} {home}/.condor""")

    def as_odd_owner(self, command, stdin=""):
        """SSH refuses such a name."""
        return self.host.run(f"runuser -l {shlex.quote(ODD_OWNER)} -c {shlex.quote(command)}", stdin=stdin)
