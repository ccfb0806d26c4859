"""Slots that still carry a job which their schedd no longer runs there, and outages that hide the truth.

Call `prepare` once. The pieces in `mix` can share a pool; each of the others says what it takes for itself.
"""

from __future__ import annotations

import re
import secrets
import shlex
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import Case, ghost_lookalikes, slots


@dataclass(frozen=True)
class Variant:
    """One ghost of `lost_releases`."""

    name: str = "lost_release"
    queue: str = "removed"  # or "idle", "held"
    starter: str = "asleep"  # or "childless", "stopped", "preempting", "hung_early", "traced", "unreapable"
    script: str = slots.FINISHABLE
    more: str = ""
    user: str = "alice"
    start: Callable | None = None  # places the job in some other way, given its access point and execute point


RUNNING = Variant()
FINISHED = Variant("job_finished", starter="childless")
STOPPED = Variant("starter_stopped", starter="stopped")
HUNG_EARLY = Variant("starter_hung_early", starter="hung_early")
IDLE = Variant("job_idle_again", queue="idle")
HELD = Variant("job_held", queue="held")
GROUPED = Variant("group_with_two_cpus", more="accounting_group = group_physics\nrequest_cpus = 2", user="bob")
PREEMPTING = Variant("slot_preempting", queue="idle", starter="preempting", more=slots.LONG_VACATE)
# Nothing frees these two slots but `undo`.
TRACED = Variant("starter_traced", starter="traced")
UNREAPABLE = Variant("starter_unreapable", starter="unreapable")
CLEARABLE = (RUNNING, FINISHED, STOPPED, HUNG_EARLY, IDLE, HELD, GROUPED, PREEMPTING)


def prepare(pool):
    """Applies the configuration that the pieces need."""
    slots.warm_up(pool)
    together(*(partial(host.configure, "long-vacate", slots.ALLOW_LONG_VACATE) for host in (pool.ep1, pool.ep2)))


def _case(name, placed, **facts):
    return Case(name, placed.host, [placed.slot], placed.listed, placed.release, placed.facts(**facts))


@contextmanager
def route_cut(ap, ep):
    with slots.link(ap, ep, alone=True):
        ap.run(f"ip route add unreachable {ep.address}")
        try:
            yield
        finally:
            ap.run(f"ip route del unreachable {ep.address}")


def _start(variant, ap, ep):
    if variant.start:
        return variant.start(ap, ep)
    if variant.starter != "hung_early":
        return slots.start(ap, ep, variant.script, more=variant.more, user=variant.user)
    with slots.link(ap, ep, alone=True):
        watcher = ep.detach(f"python3 -c {shlex.quote(slots.STOP_NEXT_STARTER)} {ep.daemon('startd')} {ap.fqdn}")
        until(lambda: ep.exists(f"/run/watching-{watcher}"), "the watch for a new starter")
        (placed,) = slots.placements(submit(ap, variant.script, on=ep, more=variant.more, user=variant.user), ep)
        until(lambda: ep.state(placed.starter) == "T", f"the new starter of {placed.slot} to stop", 20)
    return placed


def _never_match_again(job):
    job.access_point.run(f"condor_qedit {job.id} Requirements false", job.user)


def _disown(placed, queue):
    job = placed.job
    _never_match_again(job)
    job.access_point.signal("KILL", placed.shadow())
    if queue == "removed":
        job.tool("condor_rm")
        job.wait_until_gone()
        return
    until(lambda: job.status() == 1 and "RemoteHost" not in job.ad(), f"job {job.id} to be idle again")
    if queue == "held":
        job.tool("condor_hold")


def _trace(case):
    ep, placed = case.host, case.facts["placement"]
    tracer = case.facts["tracer"] = ep.detach(f"python3 -c {shlex.quote(slots.TRACE)} {placed.starter}")
    until(lambda: ep.state(placed.starter) == "t", f"the starter of {placed.slot} to be traced")

    def undo():
        ep.attempt(f"kill {tracer}")
        placed.release()

    case.undo = undo


def _haunt(variant, placed):
    case = _case(variant.name, placed)
    if variant.starter == "childless":
        placed.finish()
        until(lambda: not placed.children(), f"the job of {placed.slot} to end")
    elif variant.starter == "stopped":
        placed.stop_starter()
    elif variant.starter == "preempting":
        placed.stop_starter()
        slots.vacate(placed.host, placed.slot, "-graceful")
        until(lambda: placed.ad()["State"] == "Preempting", f"{placed.slot} to be Preempting")
    elif variant.starter in ("traced", "unreapable"):
        _trace(case)
    if variant.starter == "unreapable":
        placed.host.signal("KILL", placed.starter)
        until(lambda: placed.host.state(placed.starter) == "Z", f"the starter of {placed.slot} to be a zombie")
    return case


def _lose_releases(variants, placed, ap, ep):
    with route_cut(ap, ep):
        together(*(partial(_disown, one, variant.queue) for variant, one in zip(variants, placed)))
    return together(*(partial(_haunt, variant, one) for variant, one in zip(variants, placed)))


def lost_releases(pool, variants=CLEARABLE, ap=None, ep=None):
    """One ghost for each variant: the shadows die while the schedd has no route to tell the startd."""
    ap, ep = ap or pool.ap2, ep or pool.ep1
    placed = together(*(partial(_start, variant, ap, ep) for variant in variants))
    return _lose_releases(variants, placed, ap, ep)


def lost_release(pool, ap=None, ep=None, **variant):
    """One ghost; the keywords are the fields of `Variant`."""
    return lost_releases(pool, [Variant(**variant)], ap, ep)[0]


def parallel_idle_again(pool, ep):
    """Both slots of a parallel job of ap1 that is idle again, and still lists them. Needs the look-alikes' settings."""
    case = ghost_lookalikes.parallel(pool, ep)
    placed = case.facts["placements"]
    with route_cut(pool.ap1, ep):
        _disown(placed[0], "idle")
        until(lambda: "PublicClaimIds" not in placed[0].job.ad(), "the schedd to forget the claims")
        # An edit puts the queue on disk; the crash keeps the dedicated scheduler from trying again to release them.
        pool.ap1.run(f"condor_qedit {placed[0].job.id} Saved true", placed[0].job.user)
        slots.crash(pool.ap1, "schedd")
    slots.revive_schedd(pool.ap1)
    return replace(case, name="parallel_idle_again", present=lambda: any(one.listed() for one in placed))


def exit_hook_after_lost_release(pool):
    """No leak yet: a ghost whose job has ended, and whose exit hook is at work. Needs the look-alikes' settings."""
    case = lost_release(pool, more='+HookKeyword = "SLOWEXIT"')
    placed = case.facts["placement"]
    placed.finish()
    in_hook = partial(ghost_lookalikes.in_hook, placed)
    until(in_hook, f"the exit hook of {placed.slot}")
    return replace(case, name="exit_hook_after_lost_release", present=lambda: placed.intact() and in_hook())


def hidden_by_twin(pool, ap=None, ep=None):
    """A ghost whose JobId is that of a healthy job of the other schedd, `facts["twin"]`."""
    ap, ep = ap or pool.ap2, ep or pool.ep1
    other = pool.ap1 if ap is pool.ap2 else pool.ap2
    jobs = slots.submit_twins(ap, other, ep)
    with slots.link(ap, ep):
        ghost, twin = [slots.running(job, ep) for job in [slots.let_run(job) for job in jobs]]
    (case,) = _lose_releases([Variant("hidden_by_twin")], [ghost], ap, ep)
    case.facts["twin"] = Case("twin_of_ghost", ep, [twin.slot], twin.unharmed, twin.release, twin.facts())
    case.undo = lambda: together(ghost.release, twin.release)
    return case


def stopped_starter_shadow_died(pool, ap=None, ep=None):
    """A Preempting slot whose job is idle. On 25.x it lasts only KILLING_TIMEOUT; `PREEMPTING` lasts on both."""
    ap, ep = ap or pool.ap2, ep or pool.ep1
    with slots.link(ap, ep):
        placed = slots.start(ap, ep, more=slots.LONG_VACATE)
        placed.stop_starter()
        _disown(placed, "idle")
        until(lambda: placed.ad().get("State") == "Preempting", f"{placed.slot} to be Preempting")
    return _case("stopped_starter_shadow_died", placed)


def stopped_starter_job_removed(pool, ap=None, ep=None):
    """A removed job that waits for its stopped starter. The queue still backs the slot."""
    ap, ep = ap or pool.ap2, ep or pool.ep1
    with slots.link(ap, ep):
        placed = slots.start(ap, ep, more=slots.LONG_VACATE)
        placed.stop_starter()
        asked = f"grep -c '{placed.slot.split('@')[0]}: Called deactivate_claim' /var/log/condor/StartLog || true"
        before = ep.run(asked)
        placed.job.tool("condor_rm")
        until(lambda: ep.run(asked) != before, "the startd to hear of the removal")
    return _case("stopped_starter_job_removed", placed)


def stopped_starter_job_exited(pool, ap=None, ep=None):
    """A job that ended as the zombie of a stopped starter. The queue says that it runs."""
    placed = slots.start(ap or pool.ap2, ep or pool.ep1)
    (process,) = until(placed.children, "the job's process")
    placed.stop_starter()
    placed.finish()
    until(lambda: placed.host.state(process) == "Z", f"the job of {placed.slot} to end")
    return _case("stopped_starter_job_exited", placed)


def _advertised(pool, slot, global_id):
    constraint = f'Name == "{slot}" && GlobalJobId == "{global_id}"'
    return bool(pool.cm.run(f"condor_status -constraint '{constraint}' -af Name"))


def stale_ad(pool, ap=None, ep=None, age=0):
    """A slot that only the collector has, although its startd lives. It was written `age` seconds ago."""
    ap, ep = ap or pool.ap2, ep or pool.ep1
    with slots.link(ap, ep):
        placed = slots.start(ap, ep)
        ad = ep.run(f"{slots.STATUS} -constraint 'Name == \"{placed.slot}\"' -long")
        placed.release()
        placed.job.wait_until_gone()
    # The next job would get the same slot name, and its ad would replace the copy.
    slot = f"slot1_{1000 + secrets.randbelow(9000)}@{ep.fqdn}"
    ad = re.sub(r"(?m)^MyCurrentTime = (\d+)", lambda now: f"MyCurrentTime = {int(now[1]) - age}", ad)
    ad = ad.replace(placed.slot, slot)
    ep.run("condor_advertise UPDATE_STARTD_AD -", stdin=f"{ad}\nClassAdLifetime = 3600\n")
    present = partial(_advertised, pool, slot, placed.global_id)
    until(present, f"the collector to list {slot}")
    undo = partial(slots.invalidate, pool, "startd", slot)
    return Case("stale_ad", ep, [slot], present, undo, {"job": placed.job, "global_job_id": placed.global_id})


def _start_advertised(pool, ap, ep):
    placed = slots.start(ap or pool.ap2, ep or pool.ep2)
    present = partial(_advertised, pool, placed.slot, placed.global_id)
    until(present, f"the collector to list {placed.slot}")
    return placed, present


def dead_node(pool, ap=None, ep=None):
    """Ads of a node whose HTCondor was killed whole; SSH still works. Takes the execute point."""
    placed, present = _start_advertised(pool, ap, ep)
    ep = placed.host
    # Stopped first, so that no daemon sees another die and tells the collector.
    ep.run("systemctl kill --signal=STOP condor; systemctl kill --signal=KILL condor; systemctl stop condor")

    def undo():
        ep.run("systemctl start condor")
        until(lambda: ep.succeeds(slots.STATUS), f"the startd of {ep}")
        slots.invalidate(pool, "startd", placed.slot)  # the new startd knows nothing of the old slot
        placed.release()

    return Case("dead_node", ep, [placed.slot], present, undo, placed.facts())


def stopped_startd(pool, ap=None, ep=None):
    """Frozen ads of a startd that answers nobody, while its job runs on. Takes the execute point."""
    placed, present = _start_advertised(pool, ap, ep)
    ep, startd = placed.host, placed.host.daemon("startd")
    ep.signal("STOP", startd)
    undo, facts = partial(ep.signal, "CONT", startd), placed.facts(startd=startd)
    return Case("stopped_startd", ep, [placed.slot], lambda: ep.state(startd) == "T" and present(), undo, facts)


def lost_queue(pool, count=1, ap=None, ep=None):
    """`count` slots whose schedd came back with an empty queue. Takes the access point and all its jobs."""
    ap, ep = ap or pool.ap2, ep or pool.ep1
    placed = together(*[partial(slots.start, ap, ep)] * count)
    slots.crash(ap, "schedd")
    ap.run('rm "$(condor_config_val JOB_QUEUE_LOG)"')
    slots.revive_schedd(ap)
    return Case(
        "lost_queue",
        ep,
        [one.slot for one in placed],
        lambda: any(one.listed() for one in placed),
        lambda: together(*(one.release for one in placed)),
        placed[0].facts(placements=placed),
    )


def _outage(name, placed, restore):
    """The job is healthy throughout, so `present` means unharmed."""
    return Case(name, placed.host, [placed.slot], placed.unharmed, restore, placed.facts())


def schedd_down(pool, ap=None, ep=None):
    """No leak: a job whose schedd and shadow crashed, and which reconnects on `undo`. Takes the access point."""
    ap = ap or pool.ap2
    placed = slots.start(ap, ep or pool.ep1)
    slots.crash(ap, "schedd")

    def restore():
        slots.revive_schedd(ap)
        until(lambda: "\n023 (" in placed.job.log() or not placed.listed(), f"job {placed.job.id} to reconnect")

    return _outage("schedd_down", placed, restore)


def schedd_frozen(pool, ap=None, ep=None):
    """No leak: a job whose schedd is stopped. Takes the access point."""
    ap = ap or pool.ap2
    placed, schedd = slots.start(ap, ep or pool.ep1), ap.daemon("schedd")
    ap.signal("STOP", schedd)
    return _outage("schedd_frozen", placed, partial(ap.signal, "CONT", schedd))


def schedd_denying(pool, ap=None, ep=None):
    """No leak: a job whose schedd refuses every query. Takes the access point."""
    ap = ap or pool.ap2
    placed = slots.start(ap, ep or pool.ep1)

    def deny(denied):
        ap.configure("deny-read", "SCHEDD.DENY_READ = *" if denied else "")
        until(lambda: slots.schedd_answers(ap) != denied, f"the schedd of {ap} to apply DENY_READ")

    deny(True)
    return _outage("schedd_denying", placed, partial(deny, False))


def schedd_unadvertised(pool, ap=None, ep=None):
    """No leak: a job whose schedd has only submitter ads in the collector. Takes the access point."""
    ap = ap or pool.ap2
    placed = slots.start(ap, ep or pool.ep1)
    pool.cm.configure("drop-schedd", f'COLLECTOR_REQUIREMENTS = MyType =!= "Scheduler" || Name =!= "{ap.fqdn}"')
    slots.invalidate(pool, "schedd", ap.fqdn)
    until(lambda: not slots.schedd_answers(ap), f"the collector to forget {ap}")

    def restore():
        pool.cm.configure("drop-schedd", "")
        until(partial(slots.schedd_answers, ap), f"the schedd of {ap}")

    return _outage("schedd_unadvertised", placed, restore)


def schedd_flocked(pool, ap=None, ep=None):
    """No leak: a job that flocked here from a schedd whose own collector is elsewhere. Takes the access point."""
    ap = ap or pool.ap2
    ap.configure("flock", "SCHEDD.COLLECTOR_HOST = 127.0.0.1:9619\nFLOCK_TO = $(CONDOR_HOST)\nMIN_FLOCK_LEVEL = 1")
    return _outage("schedd_flocked", slots.start(ap, ep or pool.ep1), partial(ap.configure, "flock", ""))


def collector_down(pool, ap=None, ep=None):
    """No leak: a job in a pool whose collector crashed. Takes the pool, and erases every stale ad."""
    placed = slots.start(ap or pool.ap2, ep or pool.ep1)
    listing = "condor_status -schedd -af Name; condor_status -constraint PartitionableSlot -af Name"
    before = set(pool.cm.run(listing).split())
    slots.crash(pool.cm, "collector")

    def restore():
        pool.cm.run("condor_on -daemon collector")
        until(lambda: before <= set(pool.cm.attempt(listing).stdout.split()), "the collector to know the pool again")

    return _outage("collector_down", placed, restore)


def mix(pool, ap=None, ep=None, stuck=True):
    """Cases by name. `stuck=False` leaves out those that a clean-up cannot, or should not, free."""
    variants = [*CLEARABLE, TRACED, UNREAPABLE] if stuck else CLEARABLE
    pieces = [hidden_by_twin, stale_ad]
    if stuck:
        pieces += [stopped_starter_job_removed, stopped_starter_job_exited]
    lost, *others = together(
        partial(lost_releases, pool, variants, ap, ep), *(partial(piece, pool, ap, ep) for piece in pieces)
    )
    return {case.name: case for case in [*lost, *others]}
