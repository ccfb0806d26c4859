import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import PoolkeeperError
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import merge
from testpool.schemas import validate
from unit.reports import cleared, day, recorded, slice_of, totalled, unreachable


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(st.lists(st.integers(0, 3), min_size=5, max_size=5), st.booleans())
def test_any_slicing_merges_to_the_whole(places, is_given_twice):
    whole = recorded()
    slices = [slice_of(whole, *(name for name, at in zip(whole["hosts"], places) if at == one)) for one in set(places)]
    merged = merge.merged(slices + ([{**slices[0]}] if is_given_twice else []))
    assert (merged["summary"], merged["hosts"]) == (whole["summary"], whole["hosts"])
    assert sorted(merged["findings"], key=whole["findings"].index) == whole["findings"]
    assert len(merged["merged_from"]) == len(slices)


def test_a_host_comes_from_its_latest_report():
    first, retry = unreachable(recorded(), "ep1", generated_at=day(1)), slice_of(recorded(), "ep1", generated_at=day(2))
    merged = merge.merged([retry, first])
    validate("report", merged)
    assert (merged["summary"], merged["generated_at"]) == (recorded()["summary"], day(2))


def test_a_host_that_no_slice_has_is_not_checked():
    merged = merge.merged([slice_of(recorded(), "ep1")], ["ep1", "ep2"])
    validate("report", merged)
    assert (merged["hosts"]["ep2"]["status"], merged["summary"]["hosts"]["failed"]) == ("failed", 1)


def test_exemptions_brakes_and_the_inventory_are_those_of_the_whole():
    rule, brake = recorded()["exemptions"][0], {"kind": "spool", "pool": "cm.pool.test", "detail": "Too many."}
    one = slice_of(recorded(), "ep1", exemptions=[rule], brakes=[brake])
    other = slice_of(recorded(), "ep2", exemptions=[{**rule, "matched": 0, "state": "unmatched"}], brakes=[brake])
    one["inventory"] = {"only_in_collector": ["ep2.pool.test", "ap1.pool.test", "x.pool.test"], "only_in_inventory": []}
    other["inventory"] = {"only_in_collector": ["ep1.pool.test", "x.pool.test"], "only_in_inventory": ["ep2"]}
    merged = merge.merged([one, other], ["ap1"])
    assert (merged["exemptions"], merged["brakes"]) == ([rule], [brake])
    assert merged["inventory"] == {"only_in_collector": ["x.pool.test"], "only_in_inventory": ["ep2"]}


@pytest.mark.parametrize(
    ("outcomes", "kept"),
    [(["none", "none"], ["ep2"]), (["cleared", "none"], ["ep1"]), (["cleared", "failed"], ["ep1", "ep2"])],
)
def test_a_kind_of_the_pool_counts_once_but_no_action_is_dropped(outcomes, kept):
    leak = {**recorded()["findings"][1], "kind": "dead_node"}
    slices = [
        totalled(slice_of(recorded(), host), findings=[{**leak, "host": host, "outcome": outcome}])
        for host, outcome in zip(["ep1", "ep2"], outcomes)
    ]
    merged = merge.merged(slices)
    assert [one["host"] for one in merged["findings"]] == kept
    assert merged["summary"]["leak"] == len(kept)


def test_totals_that_a_later_release_adds_do_no_harm():
    report = recorded()
    report["hosts"]["ep1"]["kinds"]["ghost_slot"].update(
        later="x", lost={"cpus": 2, "memory_bytes": 0, "disk_bytes": 0, "gpus": 1}
    )
    assert merge.merged([report])["summary"]["lost"]["cpus"] == 3


def test_an_audit_and_a_clean_up_are_not_merged():
    with pytest.raises(PoolkeeperError, match="audit and remediate"):
        merge.merged([recorded(), cleared(recorded())])


@pytest.mark.parametrize(("is_sliced", "hosts"), [(True, None), (False, 2)])
def test_merged_slices_cover_the_pool_and_merged_limits_do_not(is_sliced, hosts):
    inventory = {"only_in_collector": ["ep1.pool.test", "ep2.pool.test"], "only_in_inventory": []}
    own = {"scope": {"selection": "s", "hosts": 1, "kinds": None}, "inventory": inventory if is_sliced else None}
    assert merge.merged([slice_of(recorded(), name, **own) for name in ("ep1", "ep2")])["scope"]["hosts"] == hosts
