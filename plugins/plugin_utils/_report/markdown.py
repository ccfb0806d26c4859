"""report.md, for mail and tickets: short, and as readable unrendered as rendered.

Whatever is not our own words is inside code, where no renderer makes a link, an image or a mention of it.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

from ...module_utils._core.text import counted, printable, shortened, size
from . import groups as accounting
from . import history
from .model import Report
from .next_steps import quarantined, steps_of
from .overview import Group, Overview, Share, user_of
from .states import WORDS as STATE_WORDS
from .words import amount, cost_words, group_figures, host_counts, moment, resources_of, some

MOST_ROWS = 10
MOST_LEAKS = 5
MOST_REMARKS = 25
LONGEST_TEXT = 700
WIDTH = 100

Blocks = list[str]


def render(report: Report) -> str:
    overview = Overview(report)
    pool = f", {_code(overview.pool)}" if overview.pool else ""
    blocks = [
        f"# {overview.headline}",
        f"{overview.title}{pool}, {moment(report['generated_at'])}: {host_counts(overview.summary['hosts'])}.",
        *map(_code, accounting.sentences(report)),
        *overview.caveats,
        *(f"**{about}:** {_code(text)}" for about, text in overview.alarms[:MOST_ROWS]),
        *_costs(overview),
        history.core_hour_words(report),
        *_changes(overview),
        *_section("What to do next", _steps(overview)),
        *_section("Costliest leaks that are still there", _leaks(overview)),
        *_section(f"Needs a person ({sum(overview.needs.values()):,})", _groups(overview.for_a_person)),
        *_section(f"Could not be checked ({sum(overview.doubts.values()):,})", _unchecked(overview)),
        *_section("In quarantine", _quarantine(overview)),
        *_section("By kind", _kinds(overview)),
        *_section("Worst hosts, by what is still there", _shares("Host", overview.worst_hosts_now)),
        *_section("Worst owners", _shares("Owner", overview.worst_owners)),
        *_section("Accounting groups with leaked cores", _accounting(report)),
        *_section("Keeps coming back", _recurring(overview.recurring)),
        *_section("What would prevent it", _prevention(overview.prevention)),
        *_section("Notes", _remarks(overview)),
        (run := history.run_words(report)) and _code(run),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _code(text: str) -> str:
    text = shortened(printable(text), LONGEST_TEXT).strip() or "-"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _cell(text: str) -> str:
    return _code(shortened(text, 80).replace("|", "\\x7c"))  # a bar would end the cell, even inside code


def _quoted(text: str) -> str:
    """No line ends inside backticks, where it would cut a command in two."""
    glued = re.sub("`[^`]*`", lambda found: found[0].replace(" ", "\0"), shortened(printable(text), LONGEST_TEXT))
    lines = textwrap.wrap(glued, WIDTH, break_on_hyphens=False, break_long_words=False)
    return "\n".join(f"    {line}" for line in lines or ["-"]).replace("\0", " ")


def _command(text: str) -> str:
    return f"    {printable(text).strip() or '-'}"


def _section(title: str, blocks: Blocks) -> Blocks:
    return [f"## {title}", *blocks] if blocks else []


def _more(count: int, noun: str, most: int = MOST_ROWS) -> Blocks:
    return [f"And {counted(count - most, f'more {noun}')} in report.html."] if count > most else []


def _table(head: Sequence[str], rows: Sequence[Sequence[str]], text_columns: Sequence[int] = (0,)) -> Blocks:
    widths = [max(3, *map(len, column)) for column in zip(head, *rows)]
    rule = ["-" * width if place in text_columns else "-" * (width - 1) + ":" for place, width in enumerate(widths)]

    def line(cells: Sequence[str]) -> str:
        sized = enumerate(zip(cells, widths))
        return f"| {' | '.join(cell.ljust(n) if at in text_columns else cell.rjust(n) for at, (cell, n) in sized)} |"

    return ["\n".join(map(line, [head, rule, *rows]))] if rows else []


def _costs(overview: Overview) -> Blocks:
    summary = overview.summary
    if not summary["leak"] and not cost_words(summary["lost"]):
        return []
    names = ("lost", "regained") if overview.report["mode"] == "remediate" else ("lost",)
    resources = resources_of(summary)
    rows = [[name.title(), *(amount(part, summary[name].get(part, 0)) for part in resources)] for name in names]
    kept = summary["quarantined_bytes"]
    return _table(["", *resources.values()], rows) + ([f"In quarantine, not yet freed: {size(kept)}."] if kept else [])


def _changes(overview: Overview) -> Blocks:
    if not overview.trend:
        return []
    counts = ", ".join(f"{count:,} {words}" for count, words in overview.changes.values())
    return [f"Since {moment(overview.trend['previous_at'])}: {counts}."]


def _steps(overview: Overview) -> Blocks:
    steps, blocks = steps_of(overview), []
    for step in steps:
        blocks += [f"**{step.extent}** {step.text}" if step.extent else step.text]
        blocks += [block for words, command in step.commands for block in (words, _command(command)) if block]
    return blocks + (_where_to_type(overview) if any(step.commands for step in steps) else [])


def _where_to_type(overview: Overview) -> Blocks:
    controller = (overview.report.get("commands") or {}).get("controller")
    return [f"Type these on {_code(controller)}."] if controller else []


def _leaks(overview: Overview) -> Blocks:
    states = overview.states
    rows = [
        [
            states.words[states.of(one)],
            *map(_cell, (one["host"], one["subject"], user_of(one))),
            cost_words(one["cost"]),
        ]
        for one in overview.costliest[:MOST_LEAKS]
    ]
    return _table(["State", "Host", "Subject", "Owner", "Lost"], rows, range(5))


def _quarantine(overview: Overview) -> Blocks:
    own, blocks = [one for one in quarantined(overview) if one.get("restore")], []
    for one in own[:MOST_LEAKS]:
        what = f"{_code(one['subject'])} on {_code(one['host'])}, {size(one['cost']['disk_bytes'])}"
        until = moment(one["restore"]["purge_after"])
        blocks += [f"{what}, is purged after {until}. To restore it:", _command(one["restore"]["command"])]
    return blocks + (_where_to_type(overview) if own else []) + _more(len(own), "leftover", MOST_LEAKS)


def _groups(groups: Sequence[Group]) -> Blocks:
    blocks = []
    for state, example, text, extent, __ in groups[:MOST_ROWS]:
        where = f"{_code(example['subject'])} on {_code(example['host'])}"
        heading = f"**{STATE_WORDS[state].capitalize()}:** {_code(example['kind'])}, {extent}, such as {where}"
        blocks += [heading, _quoted(text)]
    return blocks + _more(len(groups), "cause")


def _unchecked(overview: Overview) -> Blocks:
    blocks = []
    for what, hosts, example in overview.gaps[:MOST_ROWS]:
        blocks += [f"**{counted(len(hosts), 'host')} {what}:** {_code(some(hosts))}", _quoted(example)]
    return blocks + _groups(overview.unknowns)


def _kinds(overview: Overview) -> Blocks:
    counts = {"leak": "Leaks", "cleared": "Cleared", "advice": "Advice", "unknown": "Unknown", "kept": "Spared"}
    if overview.report["mode"] != "remediate":
        del counts["cleared"]
    rows = [
        [_cell(kind), *(f"{totals[name]:,}" for name in counts), cost_words(totals["lost"])]
        for kind, totals in overview.summary["kinds"].items()
        if any(totals[name] for name in counts)
    ]
    return _table(["Kind", *counts.values(), "Lost"], rows, (0, len(counts) + 1))


def _shares(noun: str, shares: Sequence[Share]) -> Blocks:
    rows = [[_cell(one.name), f"{one.leaks:,}", f"{one.advice:,}", cost_words(one.lost)] for one in shares[:MOST_ROWS]]
    return _table([noun, "Leaks", "Advice", "Lost"], rows, (0, 3)) + _more(len(shares), noun.lower())


def _accounting(report: Report) -> Blocks:
    leaking = accounting.leaking(report)
    rows = [{"Name": _cell(one["name"]), **group_figures(one, report["mode"])} for one in leaking[:MOST_ROWS]]
    return _table(list(rows[0]), [list(row.values()) for row in rows]) + _more(len(leaking), "group") if rows else []


def _recurring(groups: Sequence[Group]) -> Blocks:
    rows = [
        [_cell(one.example["kind"]), _cell(one.example["reason"]), one.extent, f"{one.example['trend']['returns']:,}"]
        for one in groups[:MOST_ROWS]
    ]
    return _table(["Kind", "Reason", "Now", "Most returns"], rows, (0, 1, 2))


def _prevention(groups: Sequence[Group]) -> Blocks:
    pairs = ((f"{_code(one.example['kind'])}, {one.extent}:", _quoted(one.text)) for one in groups[:MOST_ROWS])
    return [block for pair in pairs for block in pair]


def _remarks(overview: Overview) -> Blocks:
    remarks = overview.remarks
    lines = "\n".join(f"- {about}: {_code(text)}" for about, text in remarks[:MOST_REMARKS])
    return [lines, *_more(len(remarks), "remark", MOST_REMARKS)] if lines else []
