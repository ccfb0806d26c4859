"""The pages of docs/reference on kinds, codes and metrics, from the definitions in plugins/ and from codes.yml."""

import json
import re
from pathlib import Path

import yaml

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs import signatures
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.catalogue import KINDS
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils import _configure_drift
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import metrics, model

TESTS = Path(__file__).parent
CODES = yaml.safe_load((TESTS / "codes.yml").read_text())
NOTICE = "<!-- Written by scripts/reference. Edit tests/codes.yml, or the definition in plugins/. -->"
VERDICTS = ("leak", "advice", "unknown", "kept")
OUTCOMES = ("cleared", "held_back", "failed")
DETAILS = {"causes": "Cause in `details.causes`", "contents": "Sort in `details.contents`"}
OTHERS = {
    "verdict": "Verdicts",
    "outcome": "Outcomes",
    "exemption": "States of an exemption",
    "trend": "Comparison with the last report",
    "self_check": "Windows self-check",
}


def table(heading, rows):
    """Without the columns that are empty."""
    used = [index for index in range(len(heading)) if any(row[index] for row in rows)]
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(line[index].replace("|", "\\|") for index in used) + " |" for line in lines)


def described(entry):
    return (entry, "") if isinstance(entry, str) else (entry["means"], entry["do"])


def plain_table(title, codes):
    return table([title, "Meaning", "What to do"], [[f"`{code}`", *described(one)] for code, one in codes.items()])


def code_tables(section):
    for heading, groups in (["`reason`", "Verdict"], VERDICTS), (["`outcome_reason`", "Outcome"], OUTCOMES):
        listed = [(code, group, one) for group in groups for code, one in section.get(group, {}).items()]
        if listed:
            rows = [[f"`{code}`", group, *described(one)] for code, group, one in listed]
            yield table([*heading, "Meaning", "What to do"], rows)
    yield from (plain_table(title, section[name]) for name, title in DETAILS.items() if name in section)


def codes_of(kind):
    section = dict(CODES["kinds"][kind])
    for signature in signatures.SIGNATURES if kind == "log_fault" else ():
        verdict = signature.verdict
        needles = dict.fromkeys(f"`{form.needle.strip()}`" for form in signature.forms)
        entry = {"means": f"{signature.meaning} The line has {' or '.join(needles)}.", "do": signature.advice}
        section[verdict] = {**section.get(verdict, {}), signature.reason: entry}
    return section


def codes_page():
    yield "# Codes"
    yield "What the codes in [a finding](../findings.md) mean, and what to do about them."
    for name in "verdict", "outcome":
        yield from (f"## {OTHERS[name]}", plain_table("Code", CODES["others"][name]))
    yield from ("## Codes of all kinds", *code_tables(CODES["common"]))
    for kind in KINDS:
        section = codes_of(kind)
        yield from (f"## {kind}", f"[{section['is']}](../symptoms/{section['page']}).", *code_tables(section))
    for name in "exemption", "trend", "self_check":
        yield from (f"## {OTHERS[name]}", plain_table("Code", CODES["others"][name]))


def kind_row(kind):
    entry = CODES["kinds"][kind.name]
    defaults = {name: option.spec.get("default") for name, option in kind.options.items()}
    own = "{budget_count}, {budget_percent}%".format(**defaults) if "budget_count" in defaults else ""
    pool = "{}, {}%".format(*kind.pool_budget) if kind.pool_budget else ""
    return [
        f"[`{kind.name}`](../symptoms/{entry['page']})",
        entry["is"],
        kind.clearing.replace("_", " "),
        defaults.get("min_age", ""),
        *(("", own) if kind.is_of_the_pool else (own, pool)),
        f"[codes](codes.md#{kind.name})",
    ]


def kinds_page():
    yield "# Kinds"
    yield (
        "A kind that is cleared when named must be in `condor_cleanup_clear`. "
        "A [budget](../plans.md#budgets) is a count and a share. The [variables](condor_cleanup.md) change each figure."
    )
    heading = ["Kind", "What it is", "Cleared", "Minimum age", "Host's budget", "Pool's budget", "Codes"]
    yield table(heading, [kind_row(kind) for kind in KINDS.values()])


def metrics_page():
    """From the metrics of a recorded report, with the parts that only some reports have."""
    report = json.loads((TESTS / "unit/recorded/report.json").read_text())
    report["inventory"] = {"only_in_collector": [], "only_in_inventory": []}
    report["trend"] = {**dict.fromkeys(metrics.STATES, 0), "gone": []}
    report["groups"] = [dict.fromkeys(model.AccountingGroup.__annotations__, 0) | {"name": "group_a"}]
    families = re.findall(
        r"^# HELP (\w+) (.*)\n.*\n\w+(.*)", metrics.render(report) + _configure_drift.metrics({}), re.MULTILINE
    )
    rows = [
        [f"`{name}`", ", ".join(f"`{label}`" for label in re.findall(r'(\w+)="', sample)), words]
        for name, words, sample in families
    ]
    yield from (
        "# Metrics",
        "The gauges of [`metrics.prom`](../report.md#metrics), and last those of [`drift.prom`](../configure.md).",
    )
    yield table(["Metric", "Labels", "Value"], rows)


def add_to(written, index):
    """`written` has the blocks of each page by its file name, and `index` those of the list of pages."""
    pages = {"kinds": kinds_page(), "codes": codes_page(), "metrics": metrics_page()}
    written |= {f"{name}.md": [NOTICE, *blocks] for name, blocks in pages.items()}
    index += [
        "## Findings and metrics",
        "- [Kinds](kinds.md): What is looked for, with minimum ages and budgets\n"
        "- [Codes](codes.md): Verdicts, reasons, outcomes and log signatures, with what to do\n"
        "- [Metrics](metrics.md): The gauges for Prometheus",
    ]
