"""What the reader of a report can do next, with the commands for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._core.text import counted
from ...module_utils._kinds.catalogue import KINDS
from .overview import Overview
from .states import DUE, FOR_A_PERSON, STILL_THERE, weight
from .words import at_least, moment, some

WITHOUT_COMMAND = "Run the playbook remediate with this run's hosts and variables. In AWX, approve the next step."


class Step(NamedTuple):
    name: str
    extent: str  # such as "27 leaks"; it opens the selection
    selection: Mapping[str, str]
    text: str  # holds no text from a host or a job
    commands: Sequence[tuple[str, str]] = ()  # each with the words that go before it, if any
    is_folded: bool = False  # few readers need its commands


def steps_of(overview: Overview) -> list[Step]:
    return [step for make in (_due, _still_there, _left, _person, _plan, _quarantine) for step in make(overview)]


def _selection(states: Sequence[str]) -> dict[str, str]:
    return {"state": ",".join(states)}


def _parts(overview: Overview, states: Sequence[str]) -> tuple[int, str]:
    total, words = overview.states.total, overview.states.words
    return sum(total[one] for one in states), ", ".join(f"{total[one]:,} {words[one]}" for one in states if total[one])


def _commands(overview: Overview, **words: str) -> list[tuple[str, str]]:
    given = overview.report.get("commands") or {}
    return [(before, given[name]) for name, before in words.items() if given.get(name)]


def _due(overview: Overview) -> Iterator[Step]:
    is_audit, commands = overview.report["mode"] == "audit", _commands(overview, clear="")
    state = "leak" if is_audit else "would_clear"
    if count := overview.states.total[state]:
        limit = ", as far as the plan lists them" if is_audit and overview.report.get("plan") else ""
        text = f"would go in a clean-up{limit}." + ("" if commands else f" {WITHOUT_COMMAND}")
        yield Step("due", counted(count, "leak"), {"state": state}, text, commands)


def _still_there(overview: Overview) -> Iterator[Step]:
    count, parts = _parts(overview, STILL_THERE)
    if count and overview.report["mode"] == "remediate":
        text = f"{'is' if count == 1 else 'are'} still there: {parts}."
        yield Step("still-there", counted(count, "leak"), _selection(STILL_THERE), text)


def _left(overview: Overview) -> Iterator[Step]:
    states = overview.states
    if count := states.total["left"]:
        own = (one for one in overview.report["findings"] if states.of(one) == "left")
        named = set(map(states.kind_to_name, own))
        kinds = [kind for name, kind in KINDS.items() if name in named]
        text = f"can go only if condor_cleanup_clear names {some(kind.name for kind in kinds) or 'the kind'}."
        if any(kind.clearing == "when_named" for kind in kinds):
            text += " Read in the manual what that does."
        if any(kind.is_of_windows for kind in kinds):
            text += " Run the playbook windows_self_check on one host first."
        yield Step("left", counted(count, "leak"), {"state": "left"}, text, _commands(overview, clear_named=""), True)


def _person(overview: Overview) -> Iterator[Step]:
    count, parts = _parts(overview, FOR_A_PERSON)
    if count:
        text = f"{'needs' if count == 1 else 'need'} a person: {parts}."
        yield Step("person", counted(count, "finding"), _selection(FOR_A_PERSON), text)


def _is_lifted_by_a_plan(finding: Mapping[str, Any]) -> bool:
    """The spool files of an earlier queue have an option of their own."""
    reason = finding["outcome_reason"]
    return reason in ("budget", "pool_budget") or (reason == "earlier_queue" and finding["kind"] != "spool")


def _plan(overview: Overview) -> Iterator[Step]:
    report = overview.report
    is_over_budget = any(map(_is_lifted_by_a_plan, report["findings"]))
    expires_at = (report.get("commands") or {}).get("plan_expires_at")
    aim = "To pass the budgets, find out why so much leaked. Then" if is_over_budget else "To choose what goes,"
    if expires_at and (is_over_budget or any(overview.states.total[state] for state in DUE)):
        trim = "Delete from the copy the line of each leak that must stay. Then apply it, which lifts the budgets:"
        commands = _commands(overview, copy_plan="Copy it:", apply_plan=trim)
        yield Step("plan", "", {}, f"{aim} approve the plan before {moment(expires_at)}.", commands, not is_over_budget)
    elif is_over_budget:
        yield Step("plan", "", {}, f"{aim} approve the plan that an audit writes.")


def quarantined(overview: Overview) -> list[Mapping[str, Any]]:
    """The largest first."""
    own = (one for one in overview.report["findings"] if one["outcome_reason"] == "quarantined")
    return sorted(own, key=lambda one: -weight(one["cost"]))


def _quarantine(overview: Overview) -> Iterator[Step]:
    if own := quarantined(overview):
        times = [one["restore"]["purge_after"] for one in own if one.get("restore")]
        until = f", and can be restored until {min(map(moment, times))}" if times else ""
        count = f"{at_least(own, overview.hosts_with_nodes)}{counted(len(own), 'leftover')}"
        yield Step("quarantine", count, {"outcome_reason": "quarantined"}, f"went to the quarantine{until}.")
