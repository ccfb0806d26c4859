"""Where the playbook triage, and a clean-up with its plan, log in."""

from functools import partial

import pytest

from testpool import scripted
from testpool.schemas import validate
from testpool.scripted import host, result

on_both_cores = pytest.mark.parametrize("run", scripted.CORES, indirect=True)


@pytest.fixture
def run(request, tmp_path):
    return partial(scripted.run, tmp_path, getattr(request, "param", "newest"))


def screened(*suspects):
    """A host that can screen the pool. Each suspect is a ghost on that startd."""
    healthy = scripted.survey({"ghost_slot": result("ghost_slot", healthy=100)}, machine="cm.test")
    listed = [
        {"kind": "ghost_slot", "machine": startd.rpartition("@")[2], "daemon": startd, "subject": f"slot1@{startd}"}
        for startd in suspects
    ]
    return host(triage={"survey": healthy, "suspects": listed, "watch": None, "overview": scripted.NOBODY})


def haunted(name):
    survey = scripted.survey({"ghost_slot": result("ghost_slot", f"slot1@{name}")}, machine=f"{name}.test")
    return host(
        survey=survey, clear={"kinds": {"ghost_slot": result("ghost_slot", f"slot1@{name}", outcome="cleared")}}
    )


@on_both_cores
def test_triage_and_its_plan_log_in_only_to_hosts_with_suspects(run):
    machines = ("ep1.test", "ep3.test", "ep4.test", "ep5.test", "glidein.test")
    hosts = {"down": host(triage="dies"), "cm": screened(*machines), "ep1": haunted("ep1"), "ep2": haunted("ep2")}
    hosts |= {"ep3": host(survey="dies"), "ep4": haunted("ep4"), "ep5": haunted("other")}
    ghosts = {"condor_cleanup_kinds": "ghost_slot"}
    played = run("triage", hosts, "--limit=!ep4", **ghosts)
    validate("report", played.report)
    assert (list(played.sent("triage")), sorted(played.sent("survey"))) == (["down", "cm"], ["ep1", "ep3", "ep5"])
    suspects = {one["host"]: one["subject"] for one in played.findings(verdict="unknown", reason="suspect")}
    assert suspects == {
        **{name: f"slot1@{name}.test" for name in ("ep3", "ep4")},
        **{name: f"slot1@{name}" for name in machines[3:]},
    }
    assert "condor_cleanup_plan_lifts_budgets=false poolkeeper.htcondor.remediate" in played.output
    plan = {"condor_cleanup_plan": "condor-report/plan.json", "condor_cleanup_plan_lifts_budgets": "true"}
    applied = run("remediate", hosts, **ghosts, **plan)
    assert (sorted(applied.sent("survey")), sorted(applied.sent("clear"))) == (["cm", "ep1", "ep5"], ["ep1", "ep5"])


def test_a_plan_that_nobody_has_read_lifts_no_budget(run):
    hosts = {"cm": screened("ep1.test", "glidein@ep1.test"), "ep1": haunted("ep1")}
    played = run("triage", hosts, condor_cleanup_kinds="ghost_slot")
    assert [one["subject"] for one in played.findings(reason="suspect")] == ["slot1@glidein@ep1.test"]
    silent = {"condor_cleanup_kinds": "ghost_slot", "condor_cleanup_plan": "condor-report/plan.json"}
    assert run("remediate", hosts, status=2, **silent).sent("clear") == {}
    unread = {"condor_cleanup_plan": "condor-report/plan.json", "condor_cleanup_plan_lifts_budgets": "false"}
    given = {**unread, "condor_cleanup_kinds": "ghost_slot"}
    assert "ignore_budgets" not in run("remediate", hosts, **given).sent("clear")["ep1"]["options"]
    assert run("remediate", hosts, **given, condor_cleanup_ghost_slot_pool_budget_count="0").sent("clear") == {}


def test_a_triage_that_no_host_could_answer_fails(run):
    played = run("triage", {"cm": host(triage="dies")}, status=2, condor_cleanup_kinds="ghost_slot")
    assert "asked from cm, Connection reset" in played.report["hosts"]["the pool"]["detail"]
