"""Reading plans, the gate, and the plan as an artifact."""

import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import stable_id
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import artifacts, gate, plans
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.pools import NodeNames
from testpool import scripted

RECORDED = Path(__file__).parents[1] / "recorded"
TEXT = (RECORDED / "plan.json").read_text()
REPORT = json.loads((RECORDED / "report.json").read_text())
PLAN = plans.parse(TEXT.encode(), "recorded")
TOMORROW = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(days=1)
SOME_ID = min(PLAN.ids("ep1", "ghost_slot"))

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
ids = st.integers(0, 7).map(stable_id)
by_kind = st.dictionaries(st.sampled_from(["spool", "orphan_proc"]), st.dictionaries(ids, st.text(), min_size=1))
by_host = st.dictionaries(st.sampled_from(["a", "b", "123", "{{ c }}"]), by_kind)


def entries(plan):
    return {(host, kind, name) for host, kinds in plan.hosts.items() for kind in kinds for name in kinds[kind]}


def record(name, leaks=None, pool="cm.pool.test", clear=("spool", "orphan_proc"), called=None):
    """`pool` is as the host spells it, and `called` as its collector does."""
    kinds = {
        kind: {**scripted.result(kind), "leaks": "\n".join(f"{one} x" for one in own), "due": len(own)}
        for kind, own in (leaks or {}).items()
    }
    return scripted.record(name, scripted.survey(kinds, collector_host=pool), called or pool, clear=clear)


def plan_of(records, lifetime):
    return plans.plan_of(records, NodeNames(records, ()), lifetime)


def to_clear(records, exceeded=(), plan=None):
    for one in records:
        gate.decide(one, exceeded, plan, may_clear=True)
    return {one.name: one.to_clear for one in records if one.to_clear}


def published(plan, hosts=("a",), **variables):
    return artifacts.stats_of(REPORT, plan, {"ansible_play_hosts_all": hosts, **variables})["data"]


def changed(**fields):
    return json.dumps({**json.loads(TEXT), **fields})


def test_plan_is_written_as_recorded():
    assert PLAN.as_text() == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_plan_is_read_as_editors_save_it(encoding):
    text = TEXT.replace("alice", "ålice").replace("\n", "\r\n").replace("+00:00", "Z") + "\x1a"
    plan = plans.parse(text.encode(encoding), "saved")
    assert (entries(plan), plan.expires_at) == (entries(PLAN), PLAN.expires_at)


def test_spaces_and_quotes_around_the_heading_do_not_matter():
    assert plans.parse(changed(format=f" {plans.FORMAT} ", format_version="1").encode(), "recorded") == PLAN


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "it is damaged"),
        ("[" * 100_000, "it is damaged"),
        (json.dumps(REPORT), "it is not a plan"),
        (changed(format_version=2), "format version 2"),
        (changed(pools="cm.pool.test"), "pools is not a list"),
        (changed(expires_at="01/02/2099"), "expires_at is '01/02/2099', not a time"),
        (changed(expires_at="2099-01-02T00:00:00"), "not a time with a zone"),
        (changed(hosts=None), "no mapping of hosts"),
        (changed(hosts={"ep1": {"spool": "*"}}), "the entry of ep1"),
        (changed(hosts={"ep1": {"spool": {f"{SOME_ID},{SOME_ID}": ""}}}), "is not the id of a finding"),
        (changed(hosts={"ep1": {"spool": {SOME_ID: False}}}), "To spare a leak, delete its line"),
        (TEXT.replace(f'"{SOME_ID}"', f'# "{SOME_ID}"'), "it is damaged"),
        (TEXT.replace('"ep2"', '"ep1"'), "'ep1' appears twice"),
    ],
    ids=lambda value: value[:20],
)
def test_damage_is_refused_with_its_cause(text, why):
    with pytest.raises(plans.PlanRefusedError, match="nothing was cleared") as refusal:
        plans.parse(text.encode(), "saved")
    assert why in str(refusal.value)


def test_missing_and_endless_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(plans, "LARGEST_BYTES", 2**20)
    for path, why in (tmp_path / "none", "No such file"), (tmp_path, "directory"), ("/dev/zero", "larger than 1 MiB"):
        with pytest.raises(plans.PlanRefusedError, match=why):
            plans.read(str(path))


@quick
@given(by_host, st.data())
def test_deleting_lines_trims_exactly_those_leaks(hosts, data):
    plan = replace(PLAN, hosts=hosts)
    unwanted = data.draw(st.sets(ids))
    lines = [line for line in plan.as_text().split("\n") if line.strip()[1:17] not in unwanted]
    trimmed = plans.parse("\n".join(lines).encode(), "trimmed")
    assert entries(trimmed) == {entry for entry in entries(plan) if entry[2] not in unwanted}
    assert all(trimmed.hosts[host][kind][name] == hosts[host][kind][name] for host, kind, name in entries(trimmed))


def test_a_plan_that_is_cut_anywhere_is_refused():
    for length in range(len(TEXT.rstrip())):
        with pytest.raises(plans.PlanRefusedError):
            plans.parse(TEXT[:length].encode(), "cut")


def test_a_plan_belongs_to_its_pool():
    plan = replace(PLAN, expires_at=TOMORROW)
    plan.require_valid_for([record("ep1"), record("newcomer", pool="other")])
    for records in [record("newcomer", pool="other")], [record("ep1"), record("ep2", pool="other")]:
        with pytest.raises(plans.PlanRefusedError, match="belongs to other"):
            plan.require_valid_for(records)


@quick
@given(by_host, by_host)
def test_gate_passes_exactly_what_is_both_listed_and_found(listed, found):
    plan = replace(PLAN, hosts=listed)
    records = [record(name, leaks, clear=["spool"]) for name, leaks in found.items()]
    hosts = to_clear(records, plan=plan)
    passed = {(one.name, "spool", name) for one in records if one.to_clear for name in one.approved.split(",")}
    assert passed == {entry for entry in entries(plan) & entries(replace(PLAN, hosts=found)) if entry[1] == "spool"}
    assert hosts == {host: ["spool"] for host, __, __ in passed}


def test_an_exceeded_budget_spares_other_pools_and_kinds():
    two = {"spool": ["1", "2"], "orphan_proc": ["3"]}
    records = [record("a", two), record("far", two, pool="other")]
    hosts = to_clear(records, [{"pool": "cm.pool.test", "kind": "spool", "detail": ""}])
    assert hosts == {"a": ["orphan_proc"], "far": ["orphan_proc", "spool"]}


def test_a_plan_holds_whether_it_names_the_pool_as_the_hosts_or_as_the_collector_do():
    answered, silent = record("ep1", pool="cm:9618", called="cm.pool.test"), record("ep1", pool="cm:9618")
    plan_of([answered], 60).require_valid_for([silent])
    plan_of([silent], 60).require_valid_for([answered])  # as version 0.1.0 wrote every plan
    plan_of([answered], 60).require_valid_for([record("ep1", pool="cm", called="cm.pool.test")])
    with pytest.raises(plans.PlanRefusedError, match="it was made for"):
        plan_of([answered], 60).require_valid_for([record("ep1", pool="other")])


@quick
@given(by_host, by_host)
def test_slices_add_up_and_end_with_the_first(one, other):
    first, second = replace(PLAN, hosts=one), replace(PLAN, hosts=other, pools=("other",), expires_at=TOMORROW)
    merged = artifacts.plan_in({**published(first, ["a"]), **published(second, ["b"]), "condor_plan_of_mine": 1})
    assert entries(merged) == entries(first) | entries(second)
    assert (merged.expires_at, merged.pools) == (min(PLAN.expires_at, TOMORROW), ("cm.pool.test", "other"))


def test_artifact_names_depend_on_the_hosts_and_the_inventory_alone():
    assert published(PLAN, ["a", "b"]).keys() == published(PLAN, ["b", "a"]).keys()
    assert not published(PLAN, awx_inventory_id=1).keys() & published(PLAN, awx_inventory_id=2).keys()


@pytest.mark.parametrize(("flood", "fits"), [(50_000, True), (80_000, False)])
def test_artifact_is_bounded_and_a_flood_crowds_out_no_other_host(flood, fits):
    hosts = {"flooded": {"spool": {stable_id(number): "a path" for number in range(flood)}}, **PLAN.hosts}
    plan = replace(PLAN, hosts=hosts)
    data = published(plan)
    carried = artifacts.plan_in(data)
    (summary,) = [value for name, value in data.items() if name.startswith("condor_summary_")]
    assert len(str(data)) < 690_000
    assert entries(PLAN) < entries(carried) <= entries(plan)
    assert (summary["plan"]["listed"], summary["plan"]["omitted"]) == (carried.listed, plan.listed - carried.listed)
    assert (carried.listed == plan.listed) == fits
    assert carried.listed > 50_000


@pytest.mark.parametrize(
    "spoil",
    [lambda text: text[:-8], lambda text: text[:60] + text[64:], lambda text: text + "é", str.upper, lambda __: {}],
)
def test_one_damaged_artifact_refuses_all(spoil):
    spoilt = {name: spoil(value) for name, value in published(PLAN).items() if name.startswith("condor_plan_")}
    with pytest.raises(plans.PlanRefusedError, match=f"in the artifact {next(iter(spoilt))}"):
        artifacts.plan_in({**published(PLAN, ["b"]), **spoilt})


def test_a_plan_ends_when_it_expires():
    with pytest.raises(plans.PlanRefusedError, match="it expired at"):
        replace(PLAN, expires_at=datetime.now(timezone.utc)).require_valid_for([record("ep1")])


def test_a_new_plan_has_every_leak_and_lasts_as_long_as_it_is_told_to():
    plan = plan_of([record("a", {"spool": ["1", "2"]}), record("b", {"spool": []}, pool="other")], 60)
    assert (plan.hosts, plan.pools) == ({"a": {"spool": {"1": "x", "2": "x"}}}, ("cm.pool.test", "other"))
    assert plan.expires_at - plan.created_at == timedelta(seconds=60)


def test_without_a_plan_the_gate_passes_only_kinds_that_are_due_and_may_be_cleared():
    records = [record("a", {"spool": ["1"], "orphan_proc": [], "execute_dir": ["2"]}), record("b", {"spool": []})]
    assert to_clear(records) == {"a": ["spool"]}


def test_a_job_that_expects_a_plan_in_the_artifacts_is_refused_without_one():
    with pytest.raises(plans.PlanRefusedError, match="must come after an audit"):
        artifacts.plan_in({"condor_plan_of_mine": 1})


def test_an_artifact_is_not_unpacked_beyond_the_size_of_a_plan(monkeypatch):
    data = published(PLAN)
    monkeypatch.setattr(plans, "LARGEST_BYTES", 100)
    with pytest.raises(plans.PlanRefusedError, match="its end is missing"):
        artifacts.plan_in(data)


def test_a_triage_that_found_nothing_is_taken_by_any_pool():
    replace(plan_of([record("ep1", pool="10.0.0.1")], 60), is_of_triage=True).require_valid_for([record("ep1")])


@pytest.mark.parametrize(
    ("over_budget", "planned", "along", "approved"),
    [(False, False, ["orphan_proc"], None), (False, True, ["orphan_proc"], "a,c"), (True, True, [], "c")],
)
def test_orphans_go_with_the_leftovers_that_they_hold_within_their_own_budget_and_plan(
    over_budget, planned, along, approved
):
    host = record("h", {"orphan_proc": ["a", "b"], "job_leftover": ["c"]}, clear=["job_leftover"])
    plan = replace(PLAN, hosts={"h": {"orphan_proc": {"a": ""}, "job_leftover": {"c": ""}}}) if planned else None
    exceeded = [{"pool": host.pool, "kind": "orphan_proc", "detail": ""}] * over_budget
    assert to_clear([host], exceeded, plan) == {"h": ["job_leftover"]}
    assert (host.to_clear_along, host.approved) == (along, approved)
