"""The summary that ends a run in the terminal."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._core.policy import NOT_SELECTED
from ...module_utils._core.text import counted, size
from . import groups, history
from .folder import PAGE
from .model import FILE_NAME, AccountingGroup, Report
from .overview import Group, Overview
from .plain_text import MOST_ROWS, more, section, table, wrapped
from .states import WORDS as STATE_WORDS
from .words import OUTCOME_WORDS, amount, cost_words, host_counts, some

MOST_REMARKS = 25

Finding = Mapping[str, Any]


def summary_text(report: Report, folder: str, way_to_clear: str) -> str:
    overview, summary = Overview(report), report["summary"]
    blocks = [
        [f"{overview.title}: {host_counts(summary['hosts'])}", *_headline(overview)],
        _kind_table(summary) if summary["leak"] else [],
        group_table(groups.leaking(report), with_regained=bool(summary["cleared"])),
        section("Leaks by host", _host_table(overview)),
        section("Largest leaks", _leak_table(report["findings"])),
        section(f"Needs a person ({sum(overview.needs.values()):,})", _causes(overview.for_a_person)),
        section(f"Could not be checked ({sum(overview.doubts.values()):,})", _unchecked(overview)),
        section(f"Spared ({summary['kept']:,})", _spared(report["findings"])),
        section("Notes", _remarks(overview)),
        [
            *filter(None, [history.run_words(report).replace("Run ", "Run:    ", 1)]),
            f"Data:   {os.path.join(folder, FILE_NAME)}",
            f"Report: {os.path.join(folder, PAGE)}",
            f"Next:   {_next_step(overview, way_to_clear)}",
        ],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _headline(overview: Overview) -> Iterator[str]:
    summary = overview.summary
    yield f"{overview.headline}."
    if lost := cost_words(summary["lost"]):
        yield f"Lost: {lost}."
    if summary["cleared"]:
        yield f"Regained: {cost_words(summary['regained']) or 'nothing yet'}."
    if summary["quarantined_bytes"]:
        yield f"In quarantine, not yet freed: {size(summary['quarantined_bytes'])}."
    yield from wrapped(history.core_hour_words(overview.report), "")
    for sentence in (*groups.sentences(overview.report), *overview.caveats):
        yield from wrapped(sentence, "")


def _kind_table(summary: Mapping[str, Any]) -> list[str]:
    outcomes = [outcome for outcome in OUTCOME_WORDS if summary[outcome]]
    rows = [
        [kind, *(f"{totals[count]:,}" for count in ("leak", *outcomes, "kept", "healthy")), cost_words(totals["lost"])]
        for kind, totals in summary["kinds"].items()
        if totals["leak"]
    ]
    return table([["Kind", "leaks", *map(OUTCOME_WORDS.__getitem__, outcomes), "spared", "healthy", "lost"], *rows])


def group_table(listed: Sequence[AccountingGroup], with_regained: bool) -> list[str]:
    def cores(group: Mapping[str, Any]) -> Iterator[str]:
        return ("" if (cpus := group[f"{name}_cpus"]) is None else amount("cpus", cpus) for name in columns)

    columns = ["quota", "charged", "leaked", *(["regained"] if with_regained else [])]
    rows = [[group["name"], *cores(group), f"{group['idle_jobs']:,}"] for group in listed[:MOST_ROWS]]
    heading = ["Cores of group or submitter", *columns, "idle jobs"]
    return table([heading, *rows]) + more(len(listed), "row") if rows else []


def _host_table(overview: Overview) -> list[str]:
    def leaks_on(host: str) -> str:
        kinds = overview.hosts_with_nodes[host]["kinds"].items()
        return ", ".join(f"{totals['leak']:,} {kind}" for kind, totals in kinds if totals["leak"])

    leaking = [host for host in overview.worst_hosts if host.leaks]
    rows = [[host.name, leaks_on(host.name), cost_words(host.lost)] for host in leaking[:MOST_ROWS]]
    return table(rows) + more(len(leaking), "host")


def _leak_table(findings: Sequence[Finding]) -> list[str]:
    leaks = (finding for finding in findings if finding["verdict"] == "leak")
    by_kind = defaultdict(list)
    for leak in sorted(leaks, key=lambda one: [-part for part in one["cost"].values()]):
        by_kind[leak["kind"]].append(leak)
    shown = [leak for own in by_kind.values() for leak in own[: max(3, MOST_ROWS // len(by_kind))]]
    return table([[leak["host"], _what(leak), leak["owner"] or "", cost_words(leak["cost"])] for leak in shown])


def _what(finding: Finding) -> str:
    command = finding["details"].get("command")
    return f"{finding['subject']} ({command[:40]})" if command else str(finding["subject"])


def _causes(causes: Sequence[Group]) -> list[str]:
    lines = []
    for state, example, text, extent, __ in causes[:MOST_ROWS]:
        where = f"{example['subject']} on {example['host']}"
        lines += [f"{STATE_WORDS[state].capitalize()}: {example['kind']}, {extent}, such as {where}", *wrapped(text)]
    return lines + more(len(causes), "cause")


def _unchecked(overview: Overview) -> list[str]:
    lines = []
    for what, hosts, example in overview.gaps[:MOST_ROWS]:
        lines += [f"{counted(len(hosts), 'host')} {what}: {some(hosts)}", *wrapped(example)]
    return lines + _causes(overview.unknowns)


def _spared(findings: Sequence[Finding]) -> list[str]:
    reasons = Counter((one["kind"], one["reason"]) for one in findings if one["verdict"] == "kept")
    return table([[f"{count:,}", kind, reason.replace("_", " ")] for (kind, reason), count in reasons.most_common()])


def _remarks(overview: Overview) -> list[str]:
    remarks = overview.remarks
    lines = [line for about, text in remarks[:MOST_REMARKS] for line in wrapped(f"{about}: {text}", "")]
    return lines + more(len(remarks), "remark", MOST_REMARKS)


def _next_step(overview: Overview, way_to_clear: str) -> str:
    report, summary = overview.report, overview.summary
    waiting = summary["leak"] - summary["cleared"] - summary["held_back"] - summary["failed"]
    if waiting and report["mode"] != "remediate":
        return way_to_clear
    if left := overview.states.total["left"]:
        kinds = some(dict.fromkeys(kind for (__, kind), counts in overview.states.counts.items() if counts["left"]))
        return f"{counted(left, 'leak')} left, of kinds that condor_cleanup_clear does not name: {kinds}."
    if waiting:
        return f"{counted(waiting, 'leak')} left, on hosts that the plan has nothing for."
    if overview.needs or overview.is_unsure:
        return "deal with what is listed above, then run this again."
    if overview.too_young.words:
        return "run this again when the young suspects qualify, or lower condor_cleanup_min_age."
    if overview.states.total[NOT_SELECTED]:
        return "nothing to do in what was selected."
    return "nothing to do in what was looked for." if overview.caveats else "nothing to do."
