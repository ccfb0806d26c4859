"""Faults in the logs beside the leaks that a run has left."""

from datetime import datetime

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Cost, Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import answer_of
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs.judge import judge_lines
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.cross_reference import annotate
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.groups import groups_of
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import pools, reporting
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.state import RunRecord
from testpool import scripted
from unit import leaks

SKIP = "Group group_phys - skipping, at or over quota (quota=20) (usage=2) (allocation=1)"
NOT_REMOVED = "Failed to remove /var/spool/condor/12/0/cluster12.proc0.subproc0: Permission denied (errno 13)"
ACCOUNTS = [
    {"name": name, "quota_cpus": 20, "charged_cpus": 2, "idle_jobs": 1, "excess_cpus": 2}
    for name in ("group_phys", "group_phys.sub")
]


def ghost(slot, submitter, **fields):
    return leaks.finding(slot, **{"kind": "ghost_slot", **fields}, cost=Cost(2), details={"submitter": submitter})


def report_of(message, *found, kinds=("ghost_slot", "dead_node", "spool"), is_whole=True, most=200):
    """The fault in the log comes last."""
    looks = {kind: Look([one for one in found if one.kind == kind]) for kind in kinds}
    answers = {kind: answer_of(look, "h", most) for kind, look in looks.items()}
    logged = judge_lines("h", {"Log": [f"12/24/26 05:04:03 {message}"]}, datetime(2026, 12, 25))
    logs = {"log_fault": answer_of(logged, "h", 1)}
    surveys = {"node": answers, "h": logs} if "Shadow" in message else {"h": {**answers, **logs}}
    hosts = [scripted.record(name, scripted.survey(own)) for name, own in surveys.items()]
    run = RunRecord("remediate", machines={"cm": ["m"]})
    report = reporting.build(hosts, run, pools.NodeNames(hosts, ()), is_whole)
    return annotate({**report, "groups": groups_of(report, {"cm": ACCOUNTS})})


def test_a_group_gets_its_own_proved_ghosts_that_are_left_and_no_others():
    own = [ghost("a", "Group_Phys.bob@pool.test"), ghost("b", "group_phys.undefined.alice@x", kind="dead_node")]
    others = [ghost("c", "group_phys.sub.bob@x"), ghost("d", None), ghost("e", "group_phys.bob@x", verdict="kept")]
    *ghosts, skip = report_of(SKIP, *own, *others, ghost("f", "group_phys.bob@x", outcome="cleared"))["findings"]
    assert [one["subject"] for one in skip["details"]["ghosts"]] == ["a", "b"]
    assert "Clear the ghost slots that are charged to the group." in skip["evidence"]
    assert "2 ghost slots with 4 cores charged to it: a, b." in skip["evidence"]
    assert [one["subject"] for one in ghosts if "The negotiator skips group_phys" in one["evidence"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("outcomes", "how", "verdict", "words"),
    [
        (["cleared"], {"is_whole": False}, "kept", "has freed the ghost slots"),
        ([], {}, "kept", "No ghost slot is charged to it now"),
        ([], {"is_whole": False}, "advice", "did not look at every slot"),
        ([], {"kinds": ["spool"]}, "advice", "did not look at every slot"),
        (["cleared", "held_back"], {}, "advice", "Clear the ghost"),
        (["cleared", "held_back"], {"most": 0}, "advice", "Clear the ghost"),
        (["would_clear"], {}, "advice", "Clear the ghost"),
    ],
)
def test_nobody_is_told_to_clear_ghosts_that_are_gone(outcomes, how, verdict, words):
    report = report_of(SKIP, *(ghost(outcome, "group_phys.bob@x", outcome=outcome) for outcome in outcomes), **how)
    skip, summary = report["findings"][-1], report["summary"]
    assert (skip["verdict"], words in skip["evidence"]) == (verdict, True)
    assert ("Clear" in str(skip)) == ("Clear" in words)
    for totals in summary, summary["kinds"]["log_fault"], report["hosts"]["h"]["kinds"]["log_fault"]:
        assert (totals[verdict], totals["advice"] + totals["kept"]) == (1, 1)


@pytest.mark.parametrize(
    ("fields", "kinds", "is_sent_to_clear"),
    [
        ({"outcome": "cleared"}, ["spool"], False),
        ({"outcome": "failed"}, ["spool"], True),
        ({"verdict": "unknown"}, ["spool"], True),
        ({}, [], True),
    ],
)
def test_a_fault_keeps_the_advice_about_its_cause(fields, kinds, is_sent_to_clear):
    fault = report_of(NOT_REMOVED, leaks.finding("x", kind="spool", **fields), kinds=kinds)["findings"][-1]
    assert (fault["verdict"], "Check that the directories" in fault["evidence"]) == ("advice", True)
    assert ("remediate" in str(fault)) == is_sent_to_clear


@pytest.mark.parametrize(
    ("outcome", "is_whole", "is_sent_to_look"),
    [("cleared", True, False), ("cleared", False, True), ("none", True, True)],
)
def test_the_ghost_of_a_dead_shadow_may_be_on_any_node(outcome, is_whole, is_sent_to_look):
    report = report_of("Shadow pid 7 died with signal 9", ghost("a", "bob@x", outcome=outcome), is_whole=is_whole)
    assert ("Look for ghost slots" in report["findings"][-1]["evidence"]) == is_sent_to_look
