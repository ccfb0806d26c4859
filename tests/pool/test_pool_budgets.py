"""One pool, whose hosts spell its collector in five ways, and runs over it that are cut up in every way."""

import json

import pytest

from testpool.controller import about, module, play
from testpool.pool import together
from testpool.provoke import ghosts, orphans, slots, spellings

pytestmark = pytest.mark.usual_suite("sid")
SOON = {"condor_cleanup_min_age": "0", "condor_cleanup_confirm_delay": "1s"}


def budget(kind, count, percent=10):
    limits = {"pool_budget_count": count, "pool_budget_percent": percent}
    return {"condor_cleanup_kinds": kind, **{f"condor_cleanup_{kind}_{name}": one for name, one in limits.items()}}


def outcomes(cases, played):
    return {(one["outcome"], one["outcome_reason"]) for case in cases for one in about(case, played.report["findings"])}


@pytest.fixture(scope="module")
def neighbour(pool):
    spellings.mix(pool)
    for pieces in ghosts, orphans:
        pieces.prepare(pool)
    return slots.start(pool.ap1, pool.ep1)


@pytest.fixture(autouse=True)
def neighbour_is_unharmed(neighbour):
    yield
    assert neighbour.unharmed()


@pytest.fixture(scope="module")
def strays(pool, neighbour):
    """Two on each node."""
    return together(*(lambda ep=ep: orphans.after_exit(pool, on=ep) for ep in (pool.ep1, pool.ep2) * 2))


def test_young_suspects_are_no_clean_bill(pool, strays):
    ages = {**SOON, "condor_cleanup_orphan_proc_min_age": "2h"}
    played = play(pool, "remediate", "--limit=ep*", condor_cleanup_kinds="orphan_proc", **ages)
    assert "No leak proved yet: 4 suspects are too young." in played.output
    for one in played.findings(reason="too_young"):
        assert abs(one["age_seconds"] + one["details"]["qualifies_in_seconds"] - 7200) <= 1


def test_all_spellings_are_one_pool_with_one_budget(pool, strays):
    settings = {**SOON, **budget("orphan_proc", 3), "condor_cleanup_kinds": "orphan_proc,dead_node"}
    played = play(pool, "remediate", **settings)
    hosts = played.report["hosts"]
    assert {host["htcondor"]["pool"] for host in hosts.values()} == {"cm.pool.test"}
    assert len({host["htcondor"]["collector_host"] for host in hosts.values()}) == 5
    assert [name for name, host in hosts.items() if "dead_node" in host["kinds"]] == ["cm"]
    assert outcomes(strays, played) == {("held_back", "pool_budget")}
    assert all(case.present() for case in strays)


@pytest.mark.parametrize("cut", ["limit", "serial", "slice"])
def test_no_part_clears_what_the_whole_run_holds_back(pool, strays, tmp_path, cut):
    playbook, arguments = "remediate", ["--limit=ep1"] if cut == "limit" else []
    if cut == "serial":
        task = {"import_role": {"name": "poolkeeper.htcondor.condor_cleanup", "rolespec_validate": False}}
        playbook = tmp_path / "batches.yml"
        playbook.write_text(json.dumps([{"hosts": "ep2,ep1", "serial": 1, "gather_facts": False, "tasks": [task]}]))
    whole = pool.inventory.read_text()
    if cut == "slice":
        inventory = json.loads(whole)
        inventory["all"]["hosts"] = {"ep2": inventory["all"]["hosts"]["ep2"]}
        pool.inventory.write_text(json.dumps(inventory))
    try:
        played = play(pool, playbook, *arguments, **SOON, **budget("orphan_proc", 3))
    finally:
        pool.inventory.write_text(whole)
    assert outcomes(strays, played) == {("held_back", "pool_budget")}
    assert all(case.present() for case in strays)


def test_a_part_clears_its_portion_of_the_budget(pool, strays):
    """Orphans can be on four hosts, since access points run jobs too."""
    play(pool, "remediate", "--limit=ep2", **SOON, **budget("orphan_proc", 8, 0))
    assert [case.present() for case in strays] == [True, False] * 2


def test_ghosts_are_counted_over_the_whole_pool_whatever_the_limit(pool, neighbour):
    three = [ghosts.Variant(name) for name in "abc"]
    here, (there,) = together(
        lambda: ghosts.lost_releases(pool, three), lambda: ghosts.lost_releases(pool, three[:1], pool.ap1, pool.ep2)
    )
    held = play(pool, "remediate", "--limit=ep2", **SOON, **budget("ghost_slot", 3))
    assert "4 jobs leaked at once, 80% of the jobs of the pool cm.pool.test" in held.report["brakes"][0]["detail"]
    assert there.present()
    play(pool, "remediate", "--limit=ep1", **SOON, **budget("ghost_slot", 4))
    assert [case.present() for case in (*here, there)] == [False, False, False, True]


def test_below_23_all_is_unknown_and_says_why(pool, strays):
    pool.ep1.write("/etc/condor/config.d/70-old.conf", "TOOL.CONDOR_VERSION = 10.9.0\n")
    try:
        played = play(pool, "remediate", "--limit=ep1", status=2, **SOON)
        alone = module(pool.ep1, "condor_orphan_procs", min_age="0", confirm_delay="0")
    finally:
        pool.ep1.run("rm /etc/condor/config.d/70-old.conf")
    assert {(one["verdict"], one["reason"]) for one in played.report["findings"]} == {("unknown", "too_old")}
    assert "Nothing could be checked." in played.output
    assert "it is HTCondor 10.9.0" in str(alone["warnings"])
    assert strays[0].present()
