"""Chains from a policy to the load, and whose load it is."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.false_suspension import judge, policy
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.false_suspension.judge import (
    ESCAPED,
    ORPHANS,
    OTHER,
    Source,
)

SUSPENDS = {"SUSPEND": ["SUSPEND", "LoadAvg"]}


def chain(expression, slot=None, **knobs):
    return policy.chains({"SUSPEND": expression}, Config(knobs), [slot or {}]).get("SUSPEND")


@pytest.mark.parametrize("expression", ["(loadavg - 1) > 0", "MY.LoadAvg > 1", "max({1, 'LoadAvg'}) > 1"])
def test_a_direct_reference_is_found(expression):
    assert [name.lower() for name in chain(expression)] == ["suspend", "loadavg"]


@pytest.mark.parametrize(
    "expression",
    ['Name == "LoadAvg"', r'Name == "a\" LoadAvg"', "TARGET.LoadAvg > 1", "MyLoadAvg > 1", "/* LoadAvg */ false"],
)
def test_words_that_are_not_the_slots_load_are_ignored(expression):
    assert chain(expression) is None


def test_the_chain_leads_through_slot_attributes_knobs_and_latches():
    assert chain("Hot", {"HOT": "/Expr(Foreign > 1)/"}, FOREIGN="TotalLoadAvg") == [
        *("SUSPEND", "Hot", "Foreign", "TotalLoadAvg")
    ]
    latched = {"STARTD_LATCH_EXPRS": "CpuBusy", "CpuBusy": "LoadAvg > 1"}
    assert chain("CpuBusyTime > 120", {"CpuBusyTime": 0}, **latched) == ["SUSPEND", "CpuBusyTime", "CpuBusy", "LoadAvg"]


def test_a_slots_own_value_hides_a_knob():
    assert chain("Hot", {"Hot": False}, HOT="LoadAvg > 1") is None


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from("ABCDE"), st.lists(st.sampled_from([*"ABCDE", "LoadAvg"]), max_size=3)))
def test_a_chain_exists_just_if_the_load_can_be_reached(references):
    reached = {"A"}
    for __ in references:
        reached |= {name for known in reached for name in references.get(known, ())}
    found = chain("A", **{name: " + ".join(names) for name, names in references.items()})
    assert bool(found) == ("LoadAvg" in reached)
    assert all(after in references[before] for before, after in zip((found or [])[1:], (found or [])[2:]))


def slot(load=3.0, condor=1.0, **more):
    return {"Name": "slot1@h", "Activity": "Suspended", "TotalLoadAvg": load, "TotalCondorLoadAvg": condor, **more}


def test_load_is_measured_only_where_it_suspends_jobs():
    resumed = {"Activity": "Busy", "TotalJobSuspendTime": 5, "EnteredCurrentActivity": 1000}
    assert judge.is_suspending(SUSPENDS, [slot()])
    assert judge.is_suspending(SUSPENDS, [slot(**resumed, MyCurrentTime=1100)])
    assert not judge.is_suspending(SUSPENDS, [slot(**resumed, MyCurrentTime=9000)])
    assert not judge.is_suspending(SUSPENDS, [slot(Activity="Busy")])
    assert not judge.is_suspending(SUSPENDS, [slot(load=1.1)])
    assert not judge.is_suspending({"START": ["START", "LoadAvg"]}, [slot()])
    assert not judge.is_suspending(SUSPENDS, [])


@pytest.mark.parametrize(
    ("loads", "reasons"),
    [
        ({ORPHANS: 2}, ["load_from_orphans"]),
        ({ESCAPED: 1, OTHER: 0.9}, ["load_from_escaped_children", "load_from_other_work"]),
        ({ORPHANS: 0.5}, ["load_from_orphans", "load_unexplained"]),
        ({ORPHANS: 0.1}, ["load_unexplained"]),
        ({}, ["load_unexplained"]),
    ],
)
def test_each_noticeable_origin_gets_a_finding(loads, reasons):
    sources = [Source(origin, load, 77, "alice", "burn") for origin, load in loads.items()]
    findings = list(judge.attribute("h", [slot()], sources))
    assert [finding.reason for finding in findings] == reasons
    assert all(("pid 77 of alice" in one.evidence) == (one.reason != "load_unexplained") for one in findings)
