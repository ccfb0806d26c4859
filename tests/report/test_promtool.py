"""The metrics and the alert rules, judged by Prometheus's own tool."""

import json
import subprocess
from pathlib import Path

import yaml

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import metrics, model, trend
from unit import reports

RULES = Path(__file__).parents[2] / "examples" / "prometheus" / "alerts.yml"
ALERTS = {rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}
EPOCH = "1970-01-01T00:00:01+00:00"  # promtool's clock starts at zero


def promtool(*arguments, stdin=None):
    done = subprocess.run(["promtool", *map(str, arguments)], input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def samples(report):
    lines = metrics.render(report).splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))


def test_promtool_finds_no_fault_in_the_metrics_even_with_odd_names():
    report = trend.compared(reports.hostile(), reports.recorded())
    report["summary"]["kinds"]['a"b\\c\nd'] = report["summary"]["kinds"]["spool"]
    assert promtool("check", "metrics", stdin=metrics.render(report)) == ""


def test_the_metrics_give_the_totals():
    found = samples(trend.compared(reports.unreachable(reports.cleared(reports.recorded()), "ap2"), None))
    made = str(int(model.time_of(reports.recorded()["generated_at"]).timestamp()))
    expected = {
        "poolkeeper_last_success_timestamp_seconds": made,
        'poolkeeper_hosts{status="unreachable"}': "1",
        'poolkeeper_findings{kind="orphan_proc",verdict="unknown"}': "1",
        'poolkeeper_findings{kind="spool",verdict="unknown"}': "0",
        'poolkeeper_leaks{kind="spool",outcome="cleared"}': "6",
        'poolkeeper_leaks{kind="spool",outcome="none"}': "0",
        'poolkeeper_lost_cores{kind="ghost_slot"}': "3",
        'poolkeeper_regained_cores{kind="ghost_slot"}': "2",
        'poolkeeper_exemptions{state="unmatched"}': "1",
    }
    assert {name: found[name] for name in expected} == expected


def test_a_large_pool_has_the_same_series_as_a_small_one():
    assert samples(reports.large(200, 2000)).keys() == samples(reports.recorded()).keys()


def quiet(**changes):
    return reports.keeping(reports.cleared(reports.recorded()), lambda one: one["verdict"] == "leak", **changes)


def with_finding(**fields):
    return reports.totalled(quiet(), findings=[{**reports.recorded()["findings"][7], **fields}])


CORES = {"cpus": 16, "memory_bytes": 0, "disk_bytes": 0}
CASES = [
    (quiet(), "35h", []),
    (with_finding(cost=CORES, outcome="cleared"), "2h", []),
    (with_finding(verdict="unknown"), "2h", []),
    (None, "2h", ["MetricsMissing"]),
    (quiet(), "37h", ["NoRecentSuccess"]),
    (quiet(brakes=[{"kind": "spool", "pool": "cm", "detail": ""}]), "2h", ["BrakeTripped"]),
    (with_finding(outcome="failed"), "2h", ["ClearingFailed"]),
    (with_finding(outcome="held_back"), "2h", ["LeaksHeldBack"]),
    (reports.unreachable(quiet(), "ep2"), "2h", ["HostsNotChecked"]),
    (with_finding(verdict="unknown"), "26h", ["UnknownForTwoNights"]),
    (with_finding(cost=CORES), "2h", ["CoresStillLost"]),
    (with_finding(verdict="advice"), "2h", ["Advice"]),
]


def test_each_alert_fires_on_its_report_and_on_no_other(tmp_path):
    def case(report, time, alerts):
        found = samples(trend.compared({**report, "generated_at": EPOCH}, None)) if report else {}
        firing = [{"labels": f'{{alertname="Poolkeeper{name}"}}', "value": 1} for name in alerts]
        question = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1h",
            "input_series": [{"series": name, "values": f"{value}+0x40"} for name, value in found.items()],
            "promql_expr_test": [{"expr": question, "eval_time": time, "exp_samples": firing}],
        }

    assert {f"Poolkeeper{name}" for __, __, alerts in CASES for name in alerts} == ALERTS
    assert "SUCCESS" in promtool("check", "rules", "--lint-fatal", RULES)
    tests = {"rule_files": [str(RULES)], "evaluation_interval": "1h", "tests": [case(*one) for one in CASES]}
    (tmp_path / "tests.yml").write_text(json.dumps(tests))
    assert "SUCCESS" in promtool("test", "rules", tmp_path / "tests.yml")
