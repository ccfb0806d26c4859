"""Which hosts are one pool, and that its budget holds however a run is cut up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import pool_budgets, pools
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.records import HostRecord, PoolRecord
from testpool.scripted import record, survey

SEEDED = settings(derandomize=True, deadline=None, database=None)
KIND = "orphan_proc"


def spelling(spelt, **said):
    """A host whose collectors, by the first letter of their entries, say this of themselves."""
    collectors = {entry: said[entry[0]] for entry in spelt.split(",") if entry[0] in said}
    return record(spelt, survey(collector_host=spelt, collectors=collectors), pool=None)


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        ([spelling("cm", c="cm.test"), spelling("cm.test:9618", c="cm.test")], ["cm.test"] * 2),
        ([spelling("cm", c="cm.test"), spelling("cm:9618"), spelling("cm.test")], ["cm.test"] * 3),
        ([spelling("cm.test."), spelling("cm.test:9618?sock=collector"), spelling("<cm.test:9618>")], ["cm.test"] * 3),
        ([spelling("a,b", a="a.test", b="b.test"), spelling("b", b="b.test")], ["a.test,b.test"] * 2),
        ([spelling("a,b", b="b.test"), spelling("a"), spelling("b:9618", b="b.test")], ["b.test"] * 3),
        ([spelling("kid1", k="a,b"), spelling("kid2", k="a,b"), spelling("b", b="b")], ["a,b"] * 3),
        ([spelling("cm", c="cm.test"), spelling("cm:9619", c="cm.test:9619")], ["cm.test", "cm.test:9619"]),
        ([spelling("localhost", l="a"), spelling("localhost", l="b"), spelling("localhost")], ["a", "b", "localhost"]),
    ],
)
def test_hosts_that_share_a_collector_are_one_pool_in_any_order(hosts, expected):
    for order in hosts, hosts[::-1]:
        pools.assign(order)
        assert [host.pool for host in hosts] == expected


def test_a_later_batch_keeps_the_name_that_an_earlier_one_gave():
    first, later = spelling("b", b="b.test"), spelling("a,b", a="a.test", b="b.test")
    pools.assign([first])
    pools.assign([later], [first])
    assert later.pool == "b.test"


class Pool:
    """Nodes by name, each with its leaked and its live jobs."""

    def __init__(self, budget, answers=True, elsewhere=None, **nodes):
        self.nodes, self.limits = nodes, {name: {KIND: budget} for name in nodes}
        jobs = {f"{name}.test": alive for name, (__, alive) in nodes.items()}
        elsewhere = {KIND: elsewhere} if elsewhere else {}
        self.overview = {"machines": list(jobs), "jobs": {"STARTD": jobs}, "elsewhere": elsewhere}
        self.queried = PoolRecord(tried=["cm"], answer={"overview": self.overview} if answers else None)

    def budgets_of(self, name):
        return self.limits[name] and {kind: pool_budgets.Budget(*one) for kind, one in self.limits[name].items()}

    def record(self, name):
        leaked, alive = self.nodes[name]
        found = survey({KIND: {"leaked_jobs": leaked, "live_jobs": alive}}, machine=f"{name}.test")
        return record(name, found, pool_budgets=self.budgets_of(name))

    def clears(self, names=None, earlier=(), inventory=None, more=(), awx=False):
        names = list(names or self.nodes)
        known = pool_budgets.Inventory(inventory or list(self.nodes), self.budgets_of, awx)
        batch, queried = [*map(self.record, names), *more], {"cm": self.queried, "other": PoolRecord()}
        exceeded = pool_budgets.exceeded(batch, [*map(self.record, earlier)], queried, known)
        return 0 if exceeded else sum(self.nodes[name][0] for name in names)


@pytest.mark.parametrize(("count", "alive", "cleared"), [(3, 0, 0), (4, 0, 4), (3, 2, 4), (3, 1, 0)])
def test_a_whole_run_is_held_back_only_when_both_limits_are_passed(count, alive, cleared):
    assert Pool((count, 50), a=(2, alive), b=(2, alive)).clears() == cleared


@pytest.mark.parametrize("answers", [True, False])
def test_what_the_whole_run_holds_back_does_not_pass_host_by_host(answers):
    pool = Pool((3, 50), answers, a=(2, 0), b=(2, 0))
    assert (pool.clears(), pool.clears("a"), pool.clears("b"), pool.clears("b", earlier="a")) == (0, 0, 0, 0)


@pytest.mark.parametrize(("answers", "awx"), [(True, False), (False, True)])
def test_a_slice_does_not_take_its_inventory_for_the_pool(answers, awx):
    assert Pool((3, 50), answers, a=(2, 0), b=(2, 0)).clears("a", inventory=["a"], awx=awx) == 0


def test_a_part_clears_its_portion():
    assert Pool((4, 0), a=(2, 0), b=(2, 0)).clears("a") == 2
    assert Pool((200, 25), a=(20, 64), **{f"n{number}": (0, 64) for number in range(999)}).clears("a") == 20
    assert Pool((0, 100), a=(9, 0), b=(9, 0)).clears("a") == 9


def test_a_host_that_was_not_reached_does_not_make_a_run_a_part():
    lost = HostRecord("b")
    assert Pool((3, 50), a=(3, 0), b=(0, 0)).clears("a", more=[lost]) == 3


def test_once_earlier_batches_show_that_the_whole_would_trip_a_calm_one_is_held_back_too():
    pool = Pool((4, 50), a=(9, 0), b=(1, 0))
    assert (pool.clears("b"), pool.clears("b", earlier="a")) == (1, 0)


@SEEDED
@given(
    st.integers(0, 12),
    st.sampled_from([0, 10, 25, 50, 90]),
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 12), st.integers(0, 3)), min_size=2, max_size=6),
    st.booleans(),
)
def test_the_parts_together_clear_no_more_than_the_whole_pool_may(count, percent, nodes, answers):
    pool = Pool(
        (count, percent), answers, **{f"n{at}": (leaked, alive) for at, (leaked, alive, __) in enumerate(nodes)}
    )
    parts = [[f"n{at}" for at, node in enumerate(nodes) if node[2] == part] for part in range(4)]
    cleared = sum(pool.clears(part) for part in parts if part)
    assert pool_budgets.Budget(count, percent).excess(cleared, sum(alive for __, alive, __ in nodes), "") is None


@pytest.mark.parametrize(("elsewhere", "cleared"), [((0, 0), 3), ((1, 0), 0), ((1, 4), 3)])
def test_what_can_be_counted_elsewhere_gives_the_whole_runs_verdict(elsewhere, cleared):
    assert Pool((3, 50), elsewhere=elsewhere, a=(3, 0), b=(0, 0)).clears("a") == cleared


@pytest.mark.parametrize("names", ["ab", "ba", "a"])
@pytest.mark.parametrize("lenient", [{KIND: (100, 50)}, None], ids=["raised", "lifted"])
def test_the_strictest_host_sets_the_budget_even_if_it_is_left_out(names, lenient):
    pool = Pool((1, 50), a=(2, 0), b=(0, 0))
    pool.limits["a"] = lenient
    assert pool.clears(names) == 0
    pool.limits["b"] = lenient
    assert pool.clears(names) == 2


def test_a_host_outside_the_pool_sets_no_budget():
    pool = Pool((100, 50), a=(2, 0), b=(0, 0))
    pool.limits["web"] = {KIND: (0, 0)}
    assert pool.clears("a", inventory=["a", "b", "web"]) == 2


@pytest.mark.parametrize("known", [[], ["b.test"]])
def test_a_collector_that_does_not_know_the_hosts_yet_does_not_make_a_part_the_whole(known):
    pool = Pool((3, 50), a=(2, 0), b=(2, 0))
    pool.overview.update(machines=known, jobs={"STARTD": dict.fromkeys(known, 0)})
    assert pool.clears("a") == 0


@pytest.mark.parametrize(("said", "cleared"), [({}, 0), ({"other": "other.test"}, 2)])
def test_with_the_collector_down_another_spelling_does_not_get_a_budget_of_its_own(said, cleared):
    other = record("b", survey(collector_host="other", collectors=said), pool="other", pool_budgets={})
    assert Pool((3, 50), answers=False, a=(2, 0), b=(2, 0)).clears("a", more=[other]) == cleared


def test_a_host_whose_daemon_has_crashed_is_no_unknown_part_of_the_pool():
    pool = Pool((3, 50), a=(2, 0))
    pool.overview["jobs"] = {}
    assert pool.clears(awx=True) == 2


@pytest.mark.parametrize("listed", [[], ["b.test"]])
def test_a_count_from_a_collector_that_lacks_the_slots_lets_no_batch_pass_for_the_pool(listed):
    pool = Pool((3, 50), elsewhere=(0, 0), a=(2, 0), b=(2, 0))
    pool.overview["jobs"] = {"STARTD": dict.fromkeys(listed, 0)}
    assert pool.clears("b", earlier="a") == 0
    pool.overview["machines"] = []
    assert pool.clears("a") == 0
