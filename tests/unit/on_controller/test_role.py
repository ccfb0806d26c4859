"""What the role assumes of Ansible, in plays as people write them."""

import json
import re
from functools import partial

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import stable_id
from testpool import scripted
from testpool.schemas import validate
from testpool.scripted import ROLE, host, result

BOTH = {"condor_cleanup_kinds": "spool,dead_node"}
TIGHT = {"condor_cleanup_spool_pool_budget_count": "1"}
on_both_cores = pytest.mark.parametrize("run", scripted.CORES, indirect=True)


@pytest.fixture
def run(request, tmp_path):
    return partial(scripted.run, tmp_path, getattr(request, "param", "newest"))


def play(entry="main", task=None, how="import_role", **keywords):
    tasks = [{how: {"name": ROLE, "tasks_from": entry}, **(task or {})}]
    return yaml.safe_dump([{"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}])


def with_dead_node(name, *subjects):
    answers = {name: {"dead_node": scripted.dead("gone.test")}}
    return host(*subjects, query_pool={"hosts": answers, "overview": scripted.NOBODY})


@on_both_cores
def test_an_audit_clears_nothing_and_its_plan_limits_the_clean_up(run, tmp_path):
    hostile = "{{ 7 * 7 }}{% raw %}"
    audit = run("audit", {"a": host(hostile, "x"), "b": host()}, "-e", "condor_cleanup_exclude_owners=alice")
    assert (audit.report["mode"], audit.sent("clear")) == ("audit", {})
    assert [one["subject"] for one in audit.report["findings"]] == ["x", hostile]
    assert "condor_cleanup_exclude_owners=alice poolkeeper.htcondor.remediate" in audit.output
    plan = (audit.folder / "plan.json").read_text()
    hosts = {"a": host(hostile, "new"), "b": host("new too")}
    applied = run("remediate", hosts, "--check", condor_cleanup_plan="condor-report/plan.json", **TIGHT)
    ((name, sent),) = applied.sent("clear").items()
    assert (name, sent["options"]["only"], sent["check_mode"]) == ("a", stable_id(hostile), True)
    assert (applied.report["mode"], (audit.folder / "plan.json").read_text()) == ("check", plan)
    (tmp_path / "old.json").write_text(json.dumps({**json.loads(plan), "expires_at": "2020-01-01T00:00:00Z"}))
    assert run("remediate", hosts, status=2, condor_cleanup_plan="old.json").sent("clear") == {}


def test_a_plan_logs_in_only_where_it_must_and_its_report_keeps_the_other_hosts(run):
    advice = scripted.answer_of(scripted.Look([scripted.leak("spool", "y").judged("advice", "x", "")]), "", 9)
    hosts = {"a": host(), "b": host("x"), "c": host(survey=scripted.survey({"spool": advice}))}
    plan = run("audit", hosts).folder / "plan.json"
    for __ in range(2):
        applied = run("remediate", hosts, condor_cleanup_plan=str(plan))
        validate("report", applied.report)
        assert (sorted(applied.sent("survey")), applied.report["unvisited"]) == (["a", "b"], ["c"])
        summary = applied.report["summary"]
        assert (summary["cleared"], summary["advice"], summary["hosts"]["checked"]) == (1, 1, 3)
        assert "The plan has nothing for 1 host" in applied.output


def test_one_run_has_one_id_in_its_report_and_on_each_host_of_each_batch(run):
    hosts = {"a": host("x"), "b": host("y")}
    played = run(play(serial=1), hosts, awx_job_id=7, awx_user_name="carol", condor_cleanup_ignore_budgets=True)
    heading = {"id": played.report["run_id"], "operator": "carol", "awx_job": "7", "plan": None}
    assert [sent["options"]["run"] for sent in played.sent("clear").values()] == [heading, heading]
    assert f"Run:    {heading['id']} by carol, AWX job 7" in played.output
    (dated,) = (played.folder / "history").iterdir()
    assert dated.name.endswith(f"-remediate-{heading['id']}.json.gz")


def test_the_role_twice_in_one_play_is_two_runs(run):
    twice = [{"hosts": "all", "gather_facts": False, "tasks": [{"import_role": {"name": ROLE}} for __ in range(2)]}]
    assert len(list((run(yaml.safe_dump(twice), {"a": host()}).folder / "history").iterdir())) == 2


def test_a_job_id_that_two_hosts_have_from_different_schedds_clears_nothing(run):
    def with_job_of(schedd):
        answer = {**result("spool", "x"), "selected_jobs": [["12.0", schedd]]}
        return host("x", survey=scripted.survey({"spool": answer}))

    played = run("remediate", {"a": with_job_of("a"), "b": with_job_of("b")}, status=2, condor_cleanup_only_jobs="12.0")
    assert (played.sent("clear"), "Name it as a#12.0 or b#12.0." in played.output) == ({}, True)


def test_a_plan_for_only_some_hosts_is_refused(run):
    played = run("remediate", {"a": host("x"), "b": host("y", vars={"condor_cleanup_plan": "plan.json"})}, status=2)
    assert "must be the same for all hosts" in played.output
    assert played.sent("clear") == {}


@on_both_cores
def test_a_play_that_ignores_errors_clears_nothing_after_a_refusal(run):
    hosts = {"a": host("x", "y"), "b": host(vars={"condor_cleanup_clear": None})}
    played = run(play(ignore_errors=True), hosts, status=None, **TIGHT)
    assert (played.sent("clear"), "An earlier step has failed" in played.output) == ({}, True)


@pytest.mark.parametrize("entry", ["main", "audit"])
def test_a_play_that_ignores_errors_does_not_replace_a_refused_plan(run, tmp_path, entry):
    plan = tmp_path / "condor-report/plan.json"
    plan.parent.mkdir()
    plan.write_text("damaged")
    played = run(play(entry, ignore_errors=True), {"a": host("x")}, condor_cleanup_plan=str(plan))
    assert (played.sent("clear"), plan.read_text()) == ({}, "damaged")


def test_each_host_is_cleared_by_its_own_variables_and_one_cannot_lift_the_pools_budget(run):
    hosts = {
        "a": host("x", vars={"condor_cleanup_ignore_budgets": "true"}),
        "b": host("y", vars={"condor_cleanup_clear": "none"}),
        "c": host("z", vars={"condor_cleanup_exclude_owners": "bob"}),
    }
    sent = run("remediate", hosts).sent("clear")
    assert {name: (one["options"].get("ignore_budgets"), one["options"]["exclude"]) for name, one in sent.items()} == {
        "a": (True, []),
        "c": (None, [{"owner": "bob"}]),
    }
    assert run("remediate", hosts, **TIGHT).sent("clear") == {}


@pytest.mark.parametrize(("run", "fate"), [("newest", "hangs"), ("oldest", "dies")], indirect=["run"])
def test_a_host_that_stops_answering_in_any_step_stops_no_other(run, fate):
    hosts = {
        "surveyed": host(survey=fate),
        "asking": host(query_pool=fate),
        "clearing": host("x", clear=fate),
        "fine": host("y"),
        "killed": host(survey="crashes, then hangs" if fate == "hangs" else {"failed": True, "msg": "Killed"}),
    }
    played = run("remediate", hosts, status=2, condor_cleanup_host_deadline="10s")
    assert played.report["hosts"]["surveyed"]["status"] == {"hangs": "failed", "dies": "unreachable"}[fate]
    assert list(played.sent("query_pool")) == ["asking", "clearing"]
    assert {one["host"]: one["outcome"] for one in played.report["findings"]} == {
        "clearing": "failed",
        "fine": "cleared",
    }
    assert "Killed" in played.report["hosts"]["killed"]["detail"]


@on_both_cores
def test_the_controllers_steps_need_no_login_of_the_first_host_or_of_localhost(run):
    names = ("host", "user", "password", "become_password", "python_interpreter")
    shared = {"ansible_become": True, **{f"ansible_{name}": f"{{{{ own_{name} }}}}" for name in names}}
    hosts = {
        "a": host(vars={"ansible_connection": "missing"}),
        "b": host("x", vars={f"own_{one}": "b" for one in names}),
    }
    played = run("remediate", hosts, shared=shared)
    assert (played.report["hosts"]["a"]["status"], list(played.sent("clear"))) == ("failed", ["b"])


def test_a_strategy_that_would_clear_before_the_gate_has_seen_all_is_refused(run):
    played = run(play(strategy="free"), {"a": host("x"), "b": host("y")}, status=2)
    assert "needs the linear strategy" in played.output
    assert played.calls == []


@on_both_cores
def test_batches_in_any_order_add_up_to_one_run(run, tmp_path):
    earlier = play("audit", vars={"condor_report_dir": "earlier"})
    delivering = {"condor_report_metrics_dir": str(tmp_path / "metrics"), "condor_cleanup_fail_on": "leak"}
    batches = play(how="include_role", serial=1, order="reverse_inventory", vars=delivering)
    hosts = {"a": host(), "b": with_dead_node("b", *"uvwxyz"), "c": with_dead_node("c", "x")}
    hosts["a"]["survey"]["kinds"]["spool"] = result("spool", healthy=100)
    played = run(earlier + batches, hosts, status=2, **BOTH, condor_cleanup_spool_pool_budget_count="6")
    assert list(played.sent("clear")) == ["c"]
    assert [(one["host"], one["kind"], one["outcome"]) for one in played.report["findings"]] == [
        *[("b", "spool", "held_back")] * 6,
        *[("gone.test", "dead_node", "none")] * 2,
        ("c", "spool", "cleared"),
    ]
    assert ([one["kind"] for one in played.report["brakes"]], played.report["trend"]) == (["spool"], None)
    assert played.output.count("Delivered:") == 1
    assert played.output.rindex("HTCondor pool clean-up: 3 hosts checked") < played.output.index("Delivered:")


def test_hosts_that_a_condition_leaves_out(run):
    hosts = {"a": host("x"), "b": host("y")}
    assert list(run(play(task={"when": "inventory_hostname == 'a'"}), hosts).report["hosts"]) == ["a"]
    played = run(play(task={"when": "inventory_hostname == 'b'"}), hosts, status=2)
    assert "first host" in played.output
    assert run(play(task={"when": False}), hosts).calls == []


def test_a_play_of_ones_own_gets_no_command_that_would_drop_its_exclusions(run):
    played = run(play("audit", vars={"condor_cleanup_exclude_owners": "alice"}), {"a": host("x")})
    assert "ansible-playbook" not in played.output.partition("Next:")[2]


def test_no_log_hides_the_summary_but_not_the_report(run):
    played = run(play(no_log=True), {"a": host("/spool/secret")})
    assert "/spool/secret" not in played.output
    assert played.report["summary"]["cleared"] == 1


def test_a_value_that_a_space_has_cut_short_is_refused(run):
    played = run("remediate", {"a": host("x")}, "-e", "condor_cleanup_exclude_owners=alice, bob", status=2)
    assert "condor_cleanup_exclude_owners" in played.output
    assert played.sent("clear") == {}


@on_both_cores
def test_variables_may_be_vaulted_omitted_or_templates(run, tmp_path):
    (tmp_path / "password").write_text("open sesame")
    secret = VaultLib([("default", VaultSecret(b"open sesame"))]).encrypt("alice").decode().replace("\n", "\n  ")
    (tmp_path / "vars.yml").write_text(f"""
condor_cleanup_exclude_owners: !vault |
  {secret}
condor_cleanup_exclude_slots:
- !vault |
  {secret}
condor_cleanup_min_age: "{{{{ unset | default(omit) }}}}"
condor_cleanup_clear: "{{{{ omit }}}}"
condor_cleanup_exclude_commands: "{{{{ [inventory_hostname] }}}}"
""")
    played = run("remediate", {"a": host("x")}, "-e", "@vars.yml", "--vault-password-file=password")
    sent = played.sent("clear")["a"]
    assert (sent["options"]["exclude"], sent["kinds"]) == (
        [{"owner": "alice"}, {"slot": "alice"}, {"command": "a"}],
        {"spool": {}},
    )


@on_both_cores
@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("condor_cleanup_dry_run=true", "To change nothing, add --check"),
        ("condor_hosts=", "condor_hosts is empty"),
        ("condor_hosts=typo", "No host matches typo"),
        ("condor_hosts=b", "No host matches b"),
    ],
)
def test_a_run_that_would_not_be_what_was_typed_does_not_start(run, typed, why):
    played = run("remediate", {"a": host("x"), "b": host("y")}, "--limit=a", "-e", typed, status=None)
    assert (bool(played.status), why in " ".join(played.output.split()), played.calls) == (True, True, [])


@on_both_cores
def test_a_pattern_chooses_hosts_and_an_empty_inventory_fails_all_but_a_syntax_check(run):
    hosts = {"a": host("x"), "b": host("y"), "c": host("z")}
    assert list(run("audit", hosts, condor_hosts=["all", "!b"]).report["hosts"]) == ["a", "c"]
    assert run("audit", {}, status=None).status != 0
    assert run("audit", {}, "--syntax-check").calls == []


@pytest.mark.parametrize("own", [{"condor_cleanup_plan_file": "plan.json"}, {"condor_cleanup_clear": None}], ids=str)
def test_a_doubtful_setting_of_one_host_stops_all(run, own):
    played = run("remediate", {"a": host("x"), "b": host("y", vars=own)}, status=2)
    assert (next(iter(own)) in played.output, played.sent("clear")) == (True, {})


@on_both_cores
def test_a_limit_does_not_hide_the_stricter_budget_of_a_host_that_it_leaves_out(run):
    strict = {"few": 0, "condor_cleanup_spool_pool_budget_count": "{{ few }}"}
    assert run("remediate", {"a": host("x"), "b": host(vars=strict)}, "--limit=a").sent("clear") == {}
    assert list(run("remediate", {"a": host("x"), "b": host()}, "--limit=a").sent("clear")) == ["a"]


def test_a_partial_run_leaves_the_files_of_the_whole_pool_alone(run, tmp_path):
    delivering = {"condor_report_web_dir": str(tmp_path / "www"), "condor_report_metrics_dir": str(tmp_path / "prom")}
    hosts = {"a": with_dead_node("a", "x"), "b": host("y"), "c": host()}

    def files():
        folders = (tmp_path / name for name in ("www", "prom", "condor-report"))
        return {path: path.read_bytes() for folder in folders for path in folder.iterdir() if path.is_file()}

    run("audit", hosts, **BOTH, **delivering)
    whole = files()
    for arguments, variables, names in (
        (["--limit=a"], BOTH, ["a"]),
        ([], {**BOTH, "condor_hosts": "a,b"}, ["a", "b"]),
        ([], {"condor_cleanup_kinds": "spool"}, ["a", "b", "c"]),
    ):
        played = run("audit", hosts, *arguments, **variables, **delivering)
        dead = {"gone.test"} if "dead_node" in variables["condor_cleanup_kinds"] else set()
        assert (files(), played.output.count("Not delivered:")) == (whole, 2)
        assert f"Report: {played.folder}/partial/report.html" in played.output
        assert list(json.loads((played.folder / "partial/report.json").read_text())["hosts"]) == names
        assert set(json.loads((played.folder / "partial/plan.json").read_text())["hosts"]) == set(names) - {"c"} | dead
    del hosts["c"]  # a pool may shrink
    assert run("audit", hosts, **BOTH, **delivering).output.count("Delivered:") == 2
    assert list(json.loads((tmp_path / "www/report.json").read_text())["hosts"]) == ["a", "b"]


def test_a_nightly_job_with_a_limit_replaces_its_own_files_even_when_its_hosts_get_fewer(run, tmp_path):
    delivering = {"condor_report_web_dir": str(tmp_path / "www"), "condor_report_metrics_dir": str(tmp_path / "prom")}
    for names in ("n1", "n2", "web"), ("n1", "web"):
        played = run("audit", {name: host() for name in names}, "--limit=n*", **delivering)
        assert (played.output.count("Delivered:"), list(played.report["hosts"])) == (2, list(names[:-1]))


@pytest.mark.parametrize(
    ("survey", "words"),
    [
        ("dies", "No HTCondor host could be checked."),
        (scripted.survey(htcondor=None), "No HTCondor host could be checked."),
        ({**host()["survey"], "kinds": {}}, "No host that was checked is an access point"),
        ({**host()["survey"], "kinds": {"spool": scripted.blind("spool")}}, "Nothing could be checked."),
    ],
    ids=["not reached", "no HTCondor", "no schedd", "no answer"],
)
def test_a_run_that_checked_nothing_fails_and_is_no_success_in_the_metrics(run, survey, words):
    played = run("audit", {"a": host(survey=survey)}, status=2)
    assert (words in played.output, "No leak found" in played.output) == (True, False)
    assert "poolkeeper_last_success_timestamp_seconds 0\n" in (played.folder / "metrics.prom").read_text()


@pytest.mark.parametrize(("unlisted", "is_replaced"), [(1, True), (2, False)])
def test_a_whole_inventory_replaces_a_wider_report_unless_it_lacks_most_of_the_pool(run, unlisted, is_replaced):
    overview = {**scripted.NOBODY, "machines": ["m", *(f"other{number}" for number in range(unlisted))]}
    hosts = {name: host(query_pool={"hosts": {}, "overview": overview}) for name in "abc"}
    earlier = run("audit", hosts)
    report = {name: value for name, value in earlier.report.items() if name != "scope"}  # as version 0.1.0 wrote it
    (earlier.folder / "report.json").write_text(json.dumps(report))
    del hosts["c"]
    assert (len(run("audit", hosts).report["hosts"]) == 2) == is_replaced


def test_configure_refuses_an_unknown_name_too(run):
    played = run("configure", {"a": host()}, status=2, condor_configure_trackng="auto")
    assert ("Did you mean condor_configure_tracking?" in played.output, played.calls) == (True, [])


@on_both_cores
def test_a_play_gets_the_summary_and_no_state_is_left_on_the_controller(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_LOCAL_TEMP", str(tmp_path / "local"))
    words = "{{ inventory_hostname }}: {{ condor_cleanup_summary.cleared }} in {{ condor_cleanup_summary.report }}"
    played = run(play(post_tasks=[{"debug": {"msg": words}}]), {"a": host("x"), "b": host("y", "z")})
    assert all(f"{name}: 3 in {played.folder}/report.json" in played.output for name in "ab")
    assert f"Report: {played.folder}/report.html\nNext:" in played.output
    assert list((tmp_path / "local").iterdir()) == []


def test_a_second_use_in_one_play_takes_nothing_from_the_first(run):
    tasks = [
        {"import_role": {"name": ROLE, "tasks_from": "audit"}},
        {"import_role": {"name": ROLE}, "when": "inventory_hostname == 'a'"},
    ]
    played = run(play(tasks=tasks), {"a": host("x"), "b": host("y")})
    assert (list(played.sent("clear")), list(played.report["hosts"])) == (["a"], ["a"])


def test_a_dead_node_is_reported_and_planned_under_its_own_name_whoever_asks(run):
    def pool(asking):
        nodes = "ep1.test", "other.test"
        answer = {"hosts": {asking: {"dead_node": scripted.dead(*nodes)}}, "overview": scripted.NOBODY}
        clearing = {"kinds": {"dead_node": scripted.dead(*nodes, outcome="cleared")}}
        return {asking: host(query_pool=answer, clear=clearing), "ep1": host(survey="dies")}

    kinds = {"condor_cleanup_kinds": "dead_node", "condor_cleanup_clear": "dead_node"}
    audit = run("audit", pool("cm"), **kinds)
    validate("report", audit.report)
    places = {one["host"]: one["details"]["asked_from"] for one in audit.findings()}
    assert places == {"ep1": "cm", "other.test": "cm"}
    assert [(one["host"], one["totals"]["leak"]) for one in audit.report["nodes"]] == [("ep1", 2), ("other.test", 2)]
    assert (audit.report["hosts"]["cm"]["kinds"]["dead_node"]["leak"], audit.report["summary"]["leak"]) == (0, 4)
    assert re.search(r"Leaks by host\n +ep1 +2 dead_node\n +other.test +2 dead_node", audit.output)
    plan = json.loads((audit.folder / "plan.json").read_text())
    del plan["hosts"]["other.test"]
    (audit.folder / "trimmed.json").write_text(json.dumps(plan))
    applied = run("remediate", pool("ap"), **kinds, condor_cleanup_plan="condor-report/trimmed.json")
    assert applied.sent("clear")["ap"]["options"]["only"].split(",") == sorted(plan["hosts"]["ep1"]["dead_node"])
    assert (applied.report["trend"]["persisting"], applied.report["trend"]["gone"]) == (4, [])


def test_settings_that_are_made_of_the_callers_item_hold_for_the_clearing(run):
    task = {"loop": ["alice"], "vars": {"condor_cleanup_exclude_owners": "{{ item }}"}}
    played = run(play(task=task, how="include_role"), {"a": host("x")})
    assert played.sent("clear")["a"]["options"]["exclude"] == [{"owner": "alice"}]


@pytest.mark.parametrize(
    ("outcome", "looks"), [("cleared", [["spool", "disk_space"], ["disk_space"]]), ("failed", None)]
)
def test_advice_that_leaks_can_cause_is_renewed_once_some_have_gone(run, outcome, looks):
    low = scripted.answer_of(scripted.Look([scripted.finding("/", kind="disk_space", verdict="advice")]), "", 1)
    survey = scripted.survey({"spool": result("spool", "x"), "disk_space": low})
    hosts = {"a": host(survey=survey, clear={"kinds": {"spool": result("spool", "x", outcome=outcome)}})}
    played = run("remediate", hosts, status=None, condor_cleanup_kinds="spool,disk_space")
    surveys = [sorted(request["kinds"], reverse=True) for __, step, request in played.calls if step == "survey"]
    assert surveys == (looks or [["spool", "disk_space"]])


def test_batches_refuse_a_job_id_that_a_later_one_might_find_on_another_schedd(run):
    played = run(play(serial=1), {"a": host("x"), "b": host("y")}, status=2, condor_cleanup_only_jobs="12.0")
    assert played.sent("clear") == {} and "SCHEDD#12.0" in played.output


@on_both_cores
def test_the_diff_of_a_clearing_is_shown(run):
    clear = {"failed": False, "changed": True, "diff": {"before": "spool x\n", "after": ""}}
    played = run("remediate", {"a": host("x", clear={**clear, "answer": json.dumps(host("x")["clear"])})}, "--diff")
    assert "\n-spool x\n" in played.output
