"""The cases of policy_cases.yml, and what the Python policy makes of them."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest
import yaml

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options as definitions
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import results, values
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.exclusions import Exclusions
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import (
    DOES_NOT_APPLY,
    Finding,
    Look,
    Origin,
    Traits,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.policy import Budget, Policy

TABLE = yaml.safe_load(Path(__file__).with_suffix(".yml").read_text())
KIND = "trial"


def _run_of_exclusion(case):
    def ends(outcome):
        return {"ends": ["excluded" if outcome["protects"] else "due"]}

    run = {"options": {"exclude": [case["rule"]]}, "leaks": [case.get("leak", {})], **ends(case)}
    return {**run, "windows": ends(case["windows"])} if "windows" in case else run


_RUNS = [*TABLE["runs"].items(), *((str(case["rule"]), _run_of_exclusion(case)) for case in TABLE["exclusions"])]
each_run = pytest.mark.parametrize("case", [pytest.param(case, id=name) for name, case in _RUNS])
each_refused_rule = pytest.mark.parametrize("rule", TABLE["refused_rules"], ids=str)
each_refused_selection = pytest.mark.parametrize("selection", TABLE["refused_selections"], ids=str)
each_value = pytest.mark.parametrize(
    ("reader", "typed", "meant"), [(name, *pair) for name, cases in TABLE["values"].items() for pair in cases["reads"]]
)
each_refused_value = pytest.mark.parametrize(
    ("reader", "typed"), [(name, typed) for name, cases in TABLE["values"].items() for typed in cases["refuses"]]
)


def filled_in(case, root, separator):
    """The options, the leaks and the live jobs of a case, with the defaults and without the placeholders."""
    leaks = [
        {**TABLE["leak"], "id": str(number), "job": f"{number}.0", "held_by": None, **leak}
        for number, leak in enumerate(case["leaks"], 1)
    ]
    for leak in leaks:
        leak.update({key: leak[key].replace("/", separator) for key in ("command", "path")})
    text = json.dumps([{**TABLE["options"], **case.get("options", {})}, leaks, case.get("live_jobs", 0)])
    for placeholder, value in ("ROOT", root), ("TODAY", date.today()), ("YESTERDAY", date.today() - timedelta(1)):
        text = text.replace(placeholder, str(value))
    return json.loads(text)


def read_in_python(reader, typed):
    value = getattr(values, reader)("typed", typed)
    return str(value) if isinstance(value, date) else value


def run_in_python(case):
    """The findings as a module returns them, and its warnings."""
    options, leaks, live_jobs = filled_in(case, "/srv", "/")
    policy = Policy(
        min_age=values.age("min_age", options["min_age"]),
        exclusions=Exclusions("exclude", options.get("exclude", [])),
        budget=Budget(options["budget_count"], options["budget_percent"]),
        ignore_budgets=options.get("ignore_budgets", False),
        only=frozenset(values.words("only", options["only"])) if "only" in options else None,
        selection=definitions.selection_in(definitions.read(definitions.ONLY, options)),
        uid_domain="example.org",
    )
    look = Look([policy.screen(_finding(leak)) for leak in leaks], healthy=live_jobs, jobs={"": live_jobs})
    look.findings = policy.hold_back(look)
    warnings = results.effects_of({KIND: look}, len(leaks))["warnings"]
    return {"findings": [finding.as_result("ep1.example.org") for finding in look.findings], "warnings": warnings}


def _finding(leak):
    return Finding(
        *(leak["id"], KIND, "thing", leak["verdict"], "owner_gone", "It leaked."),
        owner=leak["owner"] or DOES_NOT_APPLY,
        age_seconds=leak["age"],
        traits=Traits((leak["slot"],), (leak["command"],), (leak["path"],)),
        job=leak["job"],
        origin=Origin(slot=f"{leak['slot']}@ep1.example.org", **leak.get("origin", {})),
        held_by=leak["held_by"],
    )


def assert_as_expected(result, case):
    findings = result["findings"]
    seen = {
        "ends": list(map(_end_of, findings)),
        "qualifies_in_seconds": [finding["details"].get("qualifies_in_seconds") for finding in findings],
        "warnings": result.get("warnings", []),
    }
    expected = {key: case[key] for key in seen if key in case}
    assert {key: seen[key] for key in expected} == expected, (seen, expected)


def _end_of(finding):
    if finding["verdict"] == "leak":
        return finding["outcome_reason"] if finding["outcome"] == "held_back" else "due"
    return finding["reason"] if finding["verdict"] == "kept" else finding["verdict"]
