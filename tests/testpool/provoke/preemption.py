"""Claims that an urgent job won by preemption, whose slots do not name their schedd, and slots that are being won.

Call `prepare` once. An urgent job asks for the very slot of a job that is there to lose it, so no node need be
full, and the pieces can share a pool with any others.
"""

from functools import partial

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import Case, ghosts, slots, stuck_state
from .ghost_lookalikes import own_submitter

EXECUTE_POINT = f"""
RANK = TARGET.Urgent =?= true
MaxJobRetirementTime = ifThenElse(TARGET.LongRetirement =?= true, 3600, 0)
{slots.ALLOW_LONG_VACATE}
"""
CENTRAL_MANAGER = "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = True"  # or no job is matched to a slot that may retire
IGNORES_TERM = "trap 'touch asked' TERM; touch ready; sleep 3600 & until wait; do :; done"


def prepare(pool):
    """Applies the configuration that the pieces need. Jobs that do not ask for it are not affected."""
    slots.warm_up(pool)
    settings = {pool.cm: CENTRAL_MANAGER, pool.ep1: EXECUTE_POINT, pool.ep2: EXECUTE_POINT}
    together(*(partial(host.configure, "preemption", text) for host, text in settings.items()))


def _victim(ap, ep, script=slots.FINISHABLE, more=""):
    once = f'requirements = Machine == "{ep.fqdn}" && MY.NumJobStarts == 0'
    return slots.start(ap, ep, script, more=f"{once}\n{own_submitter()}\n{more}")


def _challenge(victim, ap, script=slots.FINISHABLE, more=""):
    wish = f'+Urgent = true\nrequirements = Name == "{victim.slot}"'
    return submit(ap, script, more=f"{wish}\n{own_submitter()}\n{more}")


def _other(ap):
    return ap.pool.ap1 if ap is ap.pool.ap2 else ap.pool.ap2


def _await_file(placed, name):
    until(lambda: placed.host.succeeds(f"test -e /proc/$(pgrep -o -P {placed.starter})/cwd/{name}"), f"the file {name}")


def win(ap, ep, script=slots.FINISHABLE, more="", global_id=None):
    """The placement of a job of `ap` that took its slot from a job of the other access point.

    Its owner first sets its GlobalJobId to `global_id`, in which `{id}` stands for the job's id.
    """
    with slots.link(ap, ep), slots.link(_other(ap), ep):
        victim = _victim(_other(ap), ep)
        job = _challenge(victim, ap, script, f"{more}\nhold = {bool(global_id)}")
        if global_id:
            ap.run(f"""condor_qedit {job.id} GlobalJobId '"{global_id.format(id=job.id)}"'""", job.user)
            job.tool("condor_release")
        placed = slots.running(job, ep)
        victim.release()
    if slots.slots_where(ep, f'Name == "{placed.slot}" && RemoteScheddName isnt undefined'):
        raise RuntimeError(f"{placed.slot} names its schedd, so job {job.id} of {ap} preempted nothing")
    return placed


def _healthy(name, placed, present, **facts):
    """Its subjects are the slot. `facts["queued"]` is the same case as findings about the queue call it."""
    queued = Case(name, placed.job.access_point, [f"job {placed.job.id}"], present)
    return Case(name, placed.host, [placed.slot], present, placed.release, placed.facts(queued=queued, **facts))


GHOST = ghosts.Variant("ghost_won_by_preemption", start=win)


def ghost(pool, ap=None, ep=None):
    """A ghost on a claim that was won by preemption."""
    return ghosts.lost_releases(pool, [GHOST], ap, ep)[0]


def winner_past_its_lease(pool, ap=None, ep=None):
    """No leak: a winner that has run for longer than its lease, from when on a job without a slot is a phantom."""
    placed = win(ap or pool.ap1, ep or pool.ep1, more=stuck_state.SHORT_LEASE)
    stuck_state.past_its_lease(placed.job)
    return _healthy("winner_past_its_lease", placed, placed.unharmed)


def winner_still_vacating(pool, ap=None, ep=None):
    """No leak: a winner that was removed, and takes its time over SIGTERM."""
    more = f"want_graceful_removal = true\n{slots.LONG_VACATE}"
    placed = win(ap or pool.ap1, ep or pool.ep1, IGNORES_TERM, more)
    _await_file(placed, "ready")
    placed.job.tool("condor_rm")
    _await_file(placed, "asked")
    return _healthy("winner_still_vacating", placed, lambda: placed.intact() and bool(placed.job.ad()))


def winner_with_edited_id(pool, ap=None, ep=None):
    """No leak: a winner past its lease whose GlobalJobId names the other schedd, which has never heard of it."""
    ap = ap or pool.ap1
    placed = win(ap, ep or pool.ep1, more=stuck_state.SHORT_LEASE, global_id=f"{_other(ap).fqdn}#{{id}}#2000000000")
    stuck_state.past_its_lease(placed.job)
    return _healthy("winner_with_edited_id", placed, placed.unharmed)


def _being_preempted(name, victim, activity):
    challenger = _challenge(victim, victim.job.access_point)
    is_contested = f'Name == "{victim.slot}" && Activity == "{activity}" && PreemptingUser isnt undefined'

    def present():
        return bool(slots.slots_where(victim.host, is_contested)) and victim.listed() and victim.job.undisturbed()

    until(present, f"{victim.slot} to be {activity}")
    case = _healthy(name, victim, present, challenger=challenger)
    case.undo = lambda: (challenger.tool("condor_rm"), victim.release())
    return case


def victim_retiring(pool, ap=None, ep=None):
    """No leak: a job that may finish first, and the claim that waits for its slot."""
    victim = _victim(ap or pool.ap1, ep or pool.ep1, more="+LongRetirement = true")
    return _being_preempted("victim_retiring", victim, "Retiring")


def victim_vacating(pool, ap=None, ep=None):
    """No leak: a job that takes its time over SIGTERM, and the claim that waits. The slot shows neither claim's id."""
    victim = _victim(ap or pool.ap1, ep or pool.ep1, IGNORES_TERM, slots.LONG_VACATE)
    _await_file(victim, "ready")
    return _being_preempted("victim_vacating", victim, "Vacating")


LOOKALIKES = (winner_past_its_lease, winner_still_vacating, winner_with_edited_id, victim_retiring, victim_vacating)
