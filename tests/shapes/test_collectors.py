"""ep1 reports to a child collector that is drawn at random, ep2 is behind CCB, and a second collector goes down."""

from functools import partial
from types import SimpleNamespace

import pytest

from testpool.controller import audit, clean, module, remediate
from testpool.pool import together
from testpool.provoke import Case, ghosts, shapes, slots
from testpool.provoke.configuration import configure, live
from testpool.verdicts import verdicts

pytestmark = pytest.mark.usual_suite("sid")

KINDS = {"condor_cleanup_kinds": "ghost_slot,dead_node"}
NODES = {"ep1": "child_collector", "ep2": "ccb"}
each_node = pytest.mark.parametrize("node", NODES, ids=NODES.values())


def healthy_job(pool, ep):
    placed = slots.start(pool.ap2, ep)
    return Case("healthy_job", ep, [placed.slot], placed.unharmed)


def ghost_on(pool, ep):
    """Behind CCB it is the node that connects to take a release, so its own route is cut too."""
    placed = slots.start(pool.ap2, ep)
    with ghosts.route_cut(ep, pool.ap2):
        return ghosts.lost_release(pool, ep=ep, start=lambda *__: placed)


def cases_on(pool, ep):
    healthy, stale = together(partial(healthy_job, pool, ep), partial(ghosts.stale_ad, pool, ep=ep))
    return SimpleNamespace(healthy=healthy, stale=stale, ghost=ghost_on(pool, ep))


@pytest.fixture(scope="module")
def cases(pool):
    together(partial(shapes.child_collectors, pool, pool.ep1), partial(shapes.behind_ccb, pool.ep2))
    slots.warm_up(pool)
    return dict(zip(NODES, together(*(partial(cases_on, pool, pool.hosts[node]) for node in NODES))))


@pytest.fixture(scope="module")
def audited(pool, cases):
    return audit(pool, **KINDS)


@pytest.fixture(scope="module")
def cleared(pool, audited):
    """With the audit's plan, and with a draw that the audit cannot have had."""
    drawn = audited.report["hosts"]["ep1"]["htcondor"]["collector_host"]
    others = ", ".join(str(port) for port in shapes.CHILDREN if not drawn.endswith(str(port)))
    pool.ep1.write("/etc/condor/config.d/61-draw.conf", f"COLLECTOR_HOST = $(CONDOR_HOST):$RANDOM_CHOICE({others})\n")
    return remediate(pool, condor_cleanup_plan=str(audited.folder / "plan.json"), **KINDS)


def test_it_is_one_pool_of_which_nothing_is_unknown(audited):
    assert {host["htcondor"]["pool"] for host in audited.report["hosts"].values()} == {"cm.pool.test"}
    assert audited.findings(verdict="unknown") == []
    assert audited.report["inventory"] == {"only_in_collector": [], "only_in_inventory": []}


@each_node
def test_ghost_and_stale_ad_are_cleared_and_the_healthy_job_survives(cases, cleared, node):
    own = cases[node]
    assert verdicts(own.ghost, cleared.report) == {("leak", "job_gone", "cleared")}
    assert verdicts(own.stale, cleared.report) == {("leak", "stale_ad", "cleared")}
    assert not own.ghost.present() and not own.stale.present()
    assert own.healthy.present() and verdicts(own.healthy, cleared.report) == set()


def test_facts_are_complete_behind_ccb(pool, cases):
    facts = module(pool.ep2, "condor_facts", knobs="NUM_CPUS")["ansible_facts"]["condor"]
    assert facts["errors"] == {}
    assert facts["daemons"]["STARTD"] == {"running": True, "pid": pool.ep2.daemon("startd")}
    assert cases["ep2"].healthy.subjects[0] in [slot["name"] for slot in facts["slots"]]
    assert facts["knobs"]["NUM_CPUS"]["daemons"]["STARTD"]["running_value"] == "32"


def test_configure_reaches_the_daemons(pool, cases, cleared):
    played = configure(pool, "--limit", "ep1,ep2", debug_flags="startd=D_COMMAND")
    assert played.changed_hosts == set(NODES)
    for node in NODES:
        assert "D_COMMAND" in live(pool.hosts[node], "STARTD_DEBUG")
        assert cases[node].healthy.present()


@pytest.fixture(scope="module")
def one_collector_down(pool, cases, cleared):
    shapes.second_collector(pool, pool.ap1, [pool.ep2])
    stale = ghosts.stale_ad(pool, ep=pool.ep2)
    ghost = ghost_on(pool, pool.ep2)
    slots.crash(pool.ap1, "collector")
    return SimpleNamespace(stale=stale, ghost=ghost)


def test_with_one_of_two_collectors_down_ghost_and_stale_ad_are_cleared(pool, cases, one_collector_down):
    played = remediate(pool, "--limit", "ep2", **KINDS)
    assert verdicts(one_collector_down.ghost, played.report) == {("leak", "job_gone", "cleared")}
    assert verdicts(one_collector_down.stale, played.report) == {("leak", "stale_ad", "cleared")}
    assert not one_collector_down.ghost.present() and not one_collector_down.stale.present()
    assert cases["ep2"].healthy.present() and played.findings(verdict="unknown") == []
    assert played.report["hosts"]["ep2"]["htcondor"]["pool"] == "cm.pool.test"


def test_parent_that_refuses_a_node_is_named_with_its_knob(pool, cases):
    children = "".join(f"COLLECTOR{port}.DENY_READ = nobody@nowhere\n" for port in shapes.CHILDREN)
    pool.cm.configure("deny", f"DENY_READ = {pool.ep1.address}\n{children}")
    found = clean(pool.ep1, "condor_ghost_slots")["findings"]
    assert {one["verdict"] for one in found} == {"unknown"} and cases["ep1"].healthy.present()
    assert all("ALLOW_READ" in one["evidence"] for one in found)
