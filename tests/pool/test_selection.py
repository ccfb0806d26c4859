"""Clearing only one owner's, group's, job's or slot's leaks beside those of others, and what the journals say of it."""

import json
import shlex

import pytest

from testpool.controller import about, audit, clean, module, remediate
from testpool.pool import together
from testpool.provoke import ghosts, orphans, sandboxes, spool
from testpool.provoke.ghosts import Variant

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

KINDS = {"condor_cleanup_kinds": "ghost_slot,orphan_proc,execute_dir,spool"}
GHOSTS = (
    Variant("of_a_subgroup", more="accounting_group = group_a.sub"),
    Variant("of_a_similar_group", more="accounting_group = group_ab"),
    Variant("of_bob", user="bob"),
    Variant("of_carol", user="carol"),
)
JOURNAL = "/var/log/poolkeeper/journal.jsonl"


@pytest.fixture(scope="module")
def cases(pool):
    orphans.prepare(pool)
    spool.prepare(pool)
    ghosts.prepare(pool)
    haunted, *others = together(
        lambda: ghosts.lost_releases(pool, GHOSTS),
        lambda: orphans.as_nobody(pool, "accounting_group = group_a"),
        lambda: orphans.lying_environment(pool),
        lambda: sandboxes.removal_failed(pool),
        lambda: spool.left_sandboxes(pool, swap=False),
    )
    return {case.name: case for case in (*haunted, *others, sandboxes.pid_reused(pool))}


@pytest.fixture(scope="module")
def runs():
    return {}


def left(cases):
    return {name for name, is_there in zip(cases, together(*(one.present for one in cases.values()))) if is_there}


def origin(case, findings):
    (finding,) = about(case, findings)
    return tuple(finding[key] for key in ("owner", "group", "job", "schedd"))


def test_findings_name_their_job_and_a_plan_lists_only_what_is_selected(pool, cases):
    sandbox = cases["removal_failed"]
    pool.ep1.write(f"{sandbox.subjects[0]}/.job.ad", 'ClusterId = 999\nProcId = 0\nOwner = "bob"\n')
    audited = audit(pool, condor_cleanup_only_groups="group_a", **KINDS)
    findings = audited.findings(verdict="leak")
    job = {name: case.facts["job"].id for name, case in cases.items() if "job" in case.facts}
    assert {name: origin(cases[name], findings) for name in ("of_a_subgroup", "as_nobody", "removal_failed")} == {
        "of_a_subgroup": ("alice", "group_a.sub", job["of_a_subgroup"], pool.ap2.fqdn),
        "as_nobody": ("alice", "group_a", job["as_nobody"], pool.ap1.fqdn),
        "removal_failed": ("alice", None, job["removal_failed"], pool.ap1.fqdn),
    }
    assert origin(cases["lying_environment"], findings)[2] == job["lying_environment"]
    assert origin(cases["pid_reused"], findings)[2] is None
    assert {one["job"] for one in about(cases["left_sandboxes"], findings)} == {job["left_sandboxes"]}
    selected = [one for one in findings if one["outcome_reason"] != "not_selected"]
    assert sorted(one["kind"] for one in selected) == ["execute_dir", "ghost_slot", "orphan_proc"]
    plan = json.loads((audited.folder / "plan.json").read_text())["hosts"]
    assert {name for kinds in plan.values() for own in kinds.values() for name in own} == {
        one["id"] for one in selected
    }


def test_only_a_group_with_what_its_ghost_holds(pool, cases, runs):
    runs["group"] = played = remediate(pool, condor_cleanup_only_groups="group_a", **KINDS)
    assert cases.keys() - left(cases) == {"of_a_subgroup", "as_nobody"}
    assert [one["outcome"] for one in played.findings(kind="execute_dir", group="group_a.sub")] == ["cleared"]


def test_only_a_slot(pool, cases):
    before, slot = left(cases), cases["of_bob"].subjects[0]
    assert not clean(pool.ep1, "condor_ghost_slots", only_slots=slot.replace("ep1", "ep2"))["changed"]
    clean(pool.ep1, "condor_ghost_slots", only_slots=slot)
    assert before - left(cases) == {"of_bob"}


def test_only_a_job_of_one_schedd(pool, cases):
    before, job = left(cases), cases["removal_failed"].facts["job"].id
    assert not clean(pool.ep1, "condor_execute_gc", only_jobs=f"{pool.ap2.fqdn}#{job}")["changed"]
    clean(pool.ep1, "condor_execute_gc", only_jobs=[f"{pool.ap1.fqdn}#{job}"])
    assert before - left(cases) == {"removal_failed"}
    assert "in quotes" in clean(pool.ep1, "condor_execute_gc", only_jobs=12.10, fails=True)["msg"]


def test_only_an_owner_in_every_kind(pool, cases, runs):
    before = left(cases)
    runs["owner"] = remediate(pool, condor_cleanup_only_owners="alice@pool.test", awx_job_id=7, **KINDS)
    assert left(cases) == {"of_carol"} | (before & {"of_bob"})


def test_each_journal_has_the_reports_run_also_after_rotation(pool, runs):
    first, second = (runs[name].report for name in ("group", "owner"))
    pool.ep1.run(f"gzip <{JOURNAL} >{JOURNAL}.1.gz; echo {shlex.quote('{cut short')} >{JOURNAL}")
    for host in pool.ep1, pool.ap1:
        told = module(host, "condor_journal_info", runs=second["run_id"], since="1h")
        cleared = {one["id"] for one in runs["owner"].findings(host=host.name, outcome="cleared")}
        assert {one["id"] for one in told["entries"]} == cleared != set()
        assert [(one["awx_job"], one["operator"]) for one in told["runs"]] == [("7", second["operator"])]
        assert told["is_whole"] == (host is pool.ap1)
    told = module(pool.ep1, "condor_journal_info", kinds="orphan_proc", owners="alice")
    assert [one["run"] for one in told["entries"]] == [second["run_id"], first["run_id"]]
