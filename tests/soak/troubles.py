"""What goes wrong around the cleaner. Each trouble runs it at least once, and then puts things right.

Healthy jobs outlast every one of them, so the witness excuses nothing but what an urgent job is seen to have done.
"""

import time
from contextlib import contextmanager
from functools import partial

from testpool.pool import together
from testpool.provoke import ghosts, preemption, spool
from testpool.provoke.spool_lookalikes import SPOOL
from testpool.provoke.stage import wait_for

from .contest import Contest
from .workload import JOURNALS

HASTY = {"timeout": "8s", "may_fail": True}  # each unanswered question would otherwise take a minute


def _require_silence(host, question):
    if host.succeeds(f"timeout 2 {question}"):
        raise RuntimeError(f"The outage is none: {host} got an answer to {question}")


def schedd_frozen(soak):
    with soak.any_churn().steady() as churn:
        outage = soak.watch(ghosts.schedd_frozen(soak.pool, churn.access_point))
        churn.gate.open()
        _require_silence(churn.access_point, "condor_q")
        soak.clean("schedd_frozen", **HASTY)
        outage.undo()


def schedd_killed(soak):
    """Jobs end meanwhile, and their starters wait just as ghosts do. The schedd returns in the middle of a run."""
    with soak.any_churn().steady() as churn:
        outage, delay = soak.watch(ghosts.schedd_down(soak.pool, churn.access_point)), soak.chance.uniform(0, 4)
        churn.gate.open()
        _require_silence(churn.access_point, "condor_q")
        soak.clean("schedd_killed", **HASTY)
        together(partial(soak.clean, "schedd_restarting", **HASTY), lambda: (time.sleep(delay), outage.undo()))


def replies_cut(soak):
    with soak.churns["ap2"].steady():
        case = spool.cut_reply(soak.pool)
        soak.leaks.append(("spool", case))
        soak.clean("replies_cut")
        case.facts["mend"]()
        for spared in case.facts["spared"]:
            soak.dismiss(spared)


def collector_away(soak):
    outage = soak.watch(ghosts.collector_down(soak.pool))
    _require_silence(soak.pool.ep1, "condor_status")
    soak.clean("collector_away", **HASTY)
    outage.undo()


def partition(soak):
    node = soak.chance.choice([soak.pool.ep1, soak.pool.ep2])
    with soak.any_churn().steady() as churn, ghosts.route_cut(churn.access_point, node):
        _require_silence(node, f"condor_q -name {churn.access_point.fqdn}")
        soak.clean("partition", **HASTY)


def preempting(soak):
    """One run while urgent jobs arrive, and one while some have won their slots and others wait for their victims."""
    contest, delay = Contest(soak.pool, soak.chance), soak.chance.uniform(0, 4)
    removed, __ = together(partial(preemption.winner_still_vacating, soak.pool), contest.start_victims)
    together(partial(soak.clean, "preempting"), lambda: (time.sleep(delay), contest.challenge()))
    soak.clean("preempted")
    soak.dismiss(removed)
    soak.records += contest.finish()


def runs_overlap(soak):
    delay = soak.chance.uniform(0, 1)
    together(partial(soak.clean, "runs_overlap"), lambda: (time.sleep(delay), soak.clean("runs_overlap")))


@contextmanager
def _filled(host, path):
    host.run(f"cat /dev/zero 2>&1 >{path}/filler | grep 'No space left'")
    # The schedd frees a block whenever it replaces one of its own files.
    filler = host.detach(f"sh -c 'while :; do cat /dev/zero; sleep 0.2; done >>{path}/filler'")
    try:
        yield
    finally:
        host.run(f"kill -- -{filler}; rm {path}/filler")


@contextmanager
def full_spool(access_point):
    """So full that the schedd's own ad file is empty."""
    with _filled(access_point, SPOOL):
        wait_for(access_point, f"[ ! -s {SPOOL}/.schedd_classad ]")
        yield


def disks_full(soak):
    """The SPOOL of one access point, and with it the quarantine; and the journal's disk on the node with orphans."""
    with soak.any_churn().steady() as churn, full_spool(churn.access_point), _filled(soak.pool.ep1, JOURNALS):
        soak.clean("disks_full", may_fail=True)


def cleaner_killed(soak):
    soak.clean("cleaner_killed", dies=True)


NEED_LEAKS = (cleaner_killed, disks_full, runs_overlap)
OTHERS = (schedd_frozen, schedd_killed, replies_cut, collector_away, partition, preempting)


def every_trouble(chance):
    """Rounds in which each trouble comes once. Those that need something to clear come first in theirs."""
    first, others = chance.sample(NEED_LEAKS, len(NEED_LEAKS)), chance.sample(OTHERS, len(OTHERS))
    rounds = [*zip(first, others), tuple(others[len(first) :])]
    return chance.sample(rounds, len(rounds))
