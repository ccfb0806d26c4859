"""The summary that ends a run in the terminal."""

from __future__ import annotations

import os
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._core.results import add_up
from ...module_utils._core.text import counted, size
from .._windows import notes
from .digest import Digest
from .folder import PAGE
from .model import FILE_NAME, NOT_CHECKED, Report
from .words import OUTCOME_WORDS, STATUS_WORDS, TITLES, cost_words, host_counts

WIDTH = 110
MOST_ROWS = 10

Finding = Mapping[str, Any]


def summary_text(report: Report, folder: str, way_to_clear: str) -> str:
    summary, findings = report["summary"], report["findings"]
    digest = Digest(report)
    inventory = report["inventory"] or {}
    leaks = [finding for finding in findings if finding["verdict"] == "leak"]

    def explained(verdict: str) -> list[str]:
        return _grouped([finding for finding in findings if finding["verdict"] == verdict], "evidence")

    def ended(outcome: str) -> list[str]:
        return _grouped([leak for leak in leaks if leak["outcome"] == outcome], "outcome_detail")

    blocks = [
        [f"HTCondor pool {TITLES[report['mode']]}: {host_counts(summary['hosts'])}", *_headline(digest)],
        _kind_table(summary) if summary["leak"] else [],
        _section("Leaks by host", _host_table(digest.hosts_with_nodes)),
        _section("Largest leaks", _leak_table(leaks)),
        _section(f"Could not be cleared ({summary['failed']})", ended("failed")),
        _section(f"Held back ({summary['held_back']})", ended("held_back")),
        _section(f"Needs a person ({summary['advice']})", explained("advice")),
        _section(f"Unknown, so not to be taken for clean ({summary['unknown']})", explained("unknown")),
        _section(f"Spared ({summary['kept']})", _spared(findings)),
        _section("Exemptions to review", _idle_exemptions(report["exemptions"])),
        _section(
            "Cleaning is switched off on", _names(n for n, host in report["hosts"].items() if host["switched_off"])
        ),
        _section("In the collector, not in the inventory", _names(inventory.get("only_in_collector", ()))),
        _section("In the inventory, not in the collector", _names(inventory.get("only_in_inventory", ()))),
        _section("Windows hosts", [line for said in notes.sentences(report) for line in _wrapped(said, "")]),
        _section("Hosts not checked", _hosts_not_checked(report["hosts"])),
        _section(
            "Hosts without HTCondor", _names(n for n, h in report["hosts"].items() if h["status"] == "no_htcondor")
        ),
        [line for note in report.get("notes") or () for line in _wrapped(note, "")],
        [
            f"Data:   {os.path.join(folder, FILE_NAME)}{_omitted(summary)}",
            f"Report: {os.path.join(folder, PAGE)}",
            f"Next:   {_next_step(digest, way_to_clear)}",
        ],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _headline(digest: Digest) -> Iterator[str]:
    summary = digest.summary
    if not summary["leak"]:
        yield f"{digest.headline}."
    else:
        outcomes = [f"{summary[outcome]:,} {word}" for outcome, word in OUTCOME_WORDS.items() if summary[outcome]]
        yield f"{counted(summary['leak'], 'leak')} found" + (f": {', '.join(outcomes)}." if outcomes else ".")
    if lost := cost_words(summary["lost"]):
        yield f"Lost: {lost}."
    if summary["cleared"]:
        kept = f" In quarantine, not yet freed: {size(summary['quarantined_bytes'])}."
        yield f"Regained: {cost_words(summary['regained']) or 'nothing yet'}." + (
            kept if summary["quarantined_bytes"] else ""
        )
    yield from (line for sentence in digest.reservations for line in _wrapped(sentence, ""))


def _kind_table(summary: Mapping[str, Any]) -> list[str]:
    outcomes = [outcome for outcome in OUTCOME_WORDS if summary[outcome]]
    rows = [
        [kind, *(f"{totals[count]:,}" for count in ("leak", *outcomes, "kept", "healthy")), cost_words(totals["lost"])]
        for kind, totals in summary["kinds"].items()
        if totals["leak"]
    ]
    return _table([["Kind", "leaks", *map(OUTCOME_WORDS.__getitem__, outcomes), "spared", "healthy", "lost"], *rows])


def _host_table(hosts: Mapping[str, Any]) -> list[str]:
    totals = {name: add_up(host["kinds"].values()) for name, host in hosts.items()}
    leaking = sorted((name for name in hosts if totals[name]["leak"]), key=lambda name: -totals[name]["leak"])
    rows = [
        [
            name,
            ", ".join(f"{one['leak']:,} {kind}" for kind, one in hosts[name]["kinds"].items() if one["leak"]),
            cost_words(totals[name]["lost"]),
        ]
        for name in leaking
    ]
    return _table(rows[:MOST_ROWS]) + _more(len(rows), "host")


def _leak_table(leaks: Sequence[Finding]) -> list[str]:
    by_kind = defaultdict(list)
    for leak in sorted(leaks, key=lambda one: [-amount for amount in one["cost"].values()]):
        by_kind[leak["kind"]].append(leak)
    shown = [leak for own in by_kind.values() for leak in own[: max(3, MOST_ROWS // len(by_kind))]]
    return _table([[leak["host"], _what(leak), leak["owner"] or "", cost_words(leak["cost"])] for leak in shown])


def _what(finding: Finding) -> str:
    command = finding["details"].get("command")
    return f"{finding['subject']} ({command[:40]})" if command else str(finding["subject"])


def _grouped(findings: Sequence[Finding], explanation: str) -> list[str]:
    """One example for each cause, since a schedd that is down says the same on every node."""
    groups = defaultdict(list)
    for finding in findings:
        cause = (finding["kind"], finding["reason"], finding["outcome_reason"], finding["details"].get("schedd"))
        groups[cause].append(finding)
    lines = []
    for first, *others in list(groups.values())[:MOST_ROWS]:
        hosts = len({finding["host"] for finding in (first, *others)})
        more = f", and {len(others):,} more like it on {counted(hosts, 'host')}" if others else ""
        lines += [f"{first['host']}: {first['kind']} {first['subject']}{more}", *_wrapped(first[explanation])]
    return lines + _more(len(groups), "cause")


def _spared(findings: Sequence[Finding]) -> list[str]:
    reasons = Counter((one["kind"], one["reason"]) for one in findings if one["verdict"] == "kept")
    return _table([[f"{count:,}", kind, reason.replace("_", " ")] for (kind, reason), count in reasons.most_common()])


def _idle_exemptions(exemptions: Sequence[Mapping[str, Any]]) -> list[str]:
    idle = [one for one in exemptions if one["state"] != "in_use"]
    states = {"expired": "ended on {until}", "unmatched": "matches nothing"}
    return _table([[one["rule"], states[one["state"]].format_map(one), one["reason"]] for one in idle])


def _hosts_not_checked(hosts: Mapping[str, Any]) -> list[str]:
    lines = []
    for status in NOT_CHECKED:
        names = [name for name, host in hosts.items() if host["status"] == status]
        if names:
            lines += [
                f"{STATUS_WORDS[status]}: {_names(names)[0]}",
                *_wrapped(f"{names[0]}: {hosts[names[0]]['detail']}"),
            ]
    return lines


def _names(names: Iterable[str]) -> list[str]:
    listed = list(names)
    return [", ".join([*listed[:MOST_ROWS], *_more(len(listed), "host")])] if listed else []


def _omitted(summary: Mapping[str, Any]) -> str:
    omitted = summary["findings_omitted"]
    return f" (totals are exact; {counted(omitted, 'finding')} not listed)" if omitted else ""


def _next_step(digest: Digest, way_to_clear: str) -> str:
    report, summary = digest.report, digest.summary
    waiting = summary["leak"] - summary["cleared"] - summary["held_back"] - summary["failed"]
    if waiting and report["mode"] != "remediate":
        return way_to_clear
    if waiting:
        return f"{counted(waiting, 'leak')} left, of kinds that condor_cleanup_clear does not name."
    if digest.needs or digest.is_unsure:
        return "deal with what is listed above, then run this again."
    if digest.too_young.words:
        return "run this again when the young suspects qualify, or lower condor_cleanup_min_age."
    return "nothing to do in what was looked for." if digest.reservations else "nothing to do."


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _more(count: int, noun: str) -> list[str]:
    return [f"and {counted(count - MOST_ROWS, f'more {noun}')}"] if count > MOST_ROWS else []


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
