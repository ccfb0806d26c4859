"""Ghosts in accounting groups, and the jobs that wait behind them."""

from dataclasses import dataclass
from functools import partial

from ..jobs import submit
from ..pool import together
from ..waiting import until
from . import ghosts, slots

QUOTAS = """
GROUP_NAMES = group_physics, group_physics.CMS, group_bio, group_chem
GROUP_QUOTA_group_physics = 16
GROUP_QUOTA_group_physics.CMS = 10
GROUP_QUOTA_group_bio = 2
GROUP_QUOTA_group_chem = 20
GROUP_ACCEPT_SURPLUS = False
"""
EXECUTE = "/var/lib/condor/execute"
NO_PREEMPTION = "NEGOTIATOR_CONSIDER_PREEMPTION = False"
CMS = "accounting_group = group_physics.cms"
GHOSTS = (
    ghosts.Variant("cms_with_gpu", user="bob", more=f"{CMS}\nrequest_cpus = 4\nrequest_gpus = 1"),
    ghosts.Variant("cms_undefined_subgroup", user="bob", more=f"{CMS}.higgs\nrequest_cpus = 2"),
    ghosts.Variant("bio", user="alice", more="accounting_group = group_bio\nrequest_cpus = 2"),
    ghosts.Variant("chem", user="carol", more="accounting_group = group_chem"),
    ghosts.Variant("no_group", user="alice"),
)


@dataclass
class Haunted:
    ghosts: dict  # by the names in GHOSTS; all are of ap2, on ep1
    healthy: slots.Placement  # a job of CMS from ap1, on ep2, with the id of one of the ghosts


def haunt(pool):
    """Before the pool has any group. The sandbox of the ghost with the GPU takes most of a small disk."""
    pool.ep1.write("/etc/condor/config.d/60-gpus.conf", "MACHINE_RESOURCE_GPUs = GPU-a GPU-b\n")
    pool.ep1.run(f"mount -t tmpfs -o size=40m,uid=condor,mode=755 tmpfs {EXECUTE}; systemctl restart condor")
    until(lambda: pool.cm.run("condor_status -constraint 'TotalGPUs == 2' -af Name"), "the GPUs")
    slots.warm_up(pool)
    cases, healthy = together(
        partial(ghosts.lost_releases, pool, GHOSTS), partial(slots.start, pool.ap1, pool.ep2, user="bob", more=CMS)
    )
    pool.ep1.run(f"head -c 30M /dev/zero >{EXECUTE}/dir_{cases[0].facts['placement'].starter}/big")
    return Haunted({case.name: case for case in cases}, healthy)


def accounts(pool):
    """By name, the cores that the negotiator charges and those that the schedds ask for."""
    ads = pool.cm.ads("condor_status -subsystem accounting -attributes Name,WeightedResourcesUsed,Requested")
    return {ad["Name"]: (ad["WeightedResourcesUsed"], ad.get("Requested")) for ad in ads}


def await_accounts(pool, expected):
    until(lambda: expected.items() <= accounts(pool).items(), f"the negotiator to have {expected}")


def set_quotas(pool):
    """Returns a job for each group with ghosts. That of group_chem waits only since no slot fits it."""
    pool.cm.configure("quotas", f"{QUOTAS}{NO_PREEMPTION}")
    pool.cm.run("condor_restart -daemon negotiator")  # 23.9 puts old claims into new groups only as it starts
    await_accounts(pool, {"group_physics.CMS": (7, 1), "group_bio": (2, 0)})
    waiting = {
        "no_group": submit(pool.ap2, user="alice"),
        "cms": submit(pool.ap2, user="carol", more=CMS),
        "bio": submit(pool.ap2, user="alice", more="accounting_group = group_bio\nrequest_cpus = 3"),
        "chem": submit(
            pool.ap2, user="carol", more="accounting_group = group_chem\nrequest_cpus = 4\nrequirements = false"
        ),
    }
    await_accounts(pool, {"group_physics.CMS": (7, 2), "group_bio": (2, 3), "group_chem": (1, 4), "<none>": (1, 1)})
    return waiting
