"""Nodes whose START turns every job away, as a health check that nobody reads does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..._core import options
from ..._core.findings import Cost, Finding, stable_id
from ..._core.listing import MOST_LISTED, a_few
from ..._core.text import counted, shortened, span
from ..._errors import NoAnswerError
from ..._host import classads
from ..._host.classads import Ad, number, text
from ..._host.installation import Daemon, Installation
from ..._host.knob_values import attributes_in
from ..advisor import advice_kind
from ..shared.slot_ads import MEBIBYTE
from ..shared.startds import of_each_startd
from .clauses import Slot

KIND = "closed_node"
CLOSED = (
    '(State == "Unclaimed" || State == "Owner") && Cpus > 0 && SlotBrokenCode =?= undefined'
    " && (Start =?= false || Healthy =?= false)"
)
CLAUSE_LENGTH = 200


def idle_for(slot: Ad) -> int:
    """HTCondor does not note when START changes. A partitionable slot keeps its state while jobs come and go."""
    now = number(slot, "MyCurrentTime") or 0
    return max(0, now - max(number(slot, "EnteredCurrentState") or now, number(slot, "NumDynamicSlotsTime") or 0))


def _ask(condor: Installation, daemon: Daemon, address: str, min_age: float) -> list[Finding]:
    closed = classads.parse_json(condor.run("condor_status", "-direct", address, "-constraint", CLOSED, "-json"))
    old = {text(ad, "Name"): ad for ad in closed if idle_for(ad) >= min_age}
    slots = {name: Slot(ad, daemon.config.words("STARTD_ATTRS")) for name, ad in old.items()}
    clauses = {name: list(slot.own_clauses(_gate(old[name]))) for name, slot in slots.items()}
    behind = {clause: slots[name].names_behind(clause) for name, own in clauses.items() for clause in own}
    values = _evaluate(condor, address, [*behind, *(name for names in behind.values() for name in names)])
    groups: dict[tuple[str, ...], list[Ad]] = defaultdict(list)
    for name, own in clauses.items():
        if false := tuple(clause for clause in dict.fromkeys(own) if values.get(name, {}).get(clause) == "false"):
            groups[false].append(old[name])
    findings = []
    for false, ads in groups.items():
        first = values[text(ads[0], "Name")]
        shown = {name: first[name] for clause in false for name in behind[clause] if name != clause}
        findings.append(_finding(condor.machine, false, ads, shown))
    return findings


def _gate(slot: Ad) -> str:
    """Newer startds put a health check of their own before START."""
    return "Healthy && START" if "Healthy" in attributes_in(text(slot, "Requirements")) else "START"


def _evaluate(condor: Installation, address: str, expressions: Sequence[str]) -> dict[str, dict[str, str]]:
    """By slot, the value of each as the ClassAd language prints it."""
    asked = list(dict.fromkeys(expressions))
    if not asked:
        return {}
    listing = condor.run("condor_status", "-direct", address, "-af:tV", "Name", *(f"({one})" for one in asked))
    rows = [line.split("\t") for line in listing.splitlines()]
    if any(len(row) != len(asked) + 1 for row in rows):
        raise NoAnswerError("the startd's answer about the clauses of START is not whole")
    return {str(classads.literal(name)): dict(zip(asked, values)) for name, *values in rows}


def _finding(host: str, false: Sequence[str], slots: Sequence[Ad], values: dict[str, str]) -> Finding:
    names, age = sorted(text(slot, "Name") for slot in slots), max(map(idle_for, slots))
    cpus, memory, gpus = (sum(number(slot, name) or 0 for slot in slots) for name in ("Cpus", "Memory", "GPUs"))
    clauses = [shortened(clause, CLAUSE_LENGTH) for clause in false]
    values = {name: shortened(value, CLAUSE_LENGTH) for name, value in list(values.items())[:MOST_LISTED]}
    why = "it is set so" if clauses == ["START"] else f"this is false: {'; '.join(clauses)}"
    given = f" The slot has {', '.join(f'{name} = {value}' for name, value in values.items())}." if values else ""
    return Finding(
        id=stable_id(KIND, host, *false),
        kind=KIND,
        subject=names[0],
        verdict="advice",
        reason="start_is_false",
        evidence=(
            f"{counted(cpus, 'core')} in {a_few(names)} got no job for {span(age)}. START is false for every job, "
            f"because {why}.{given} Mend what that checks, or take it out of START."
        ),
        age_seconds=age,
        cost=Cost(cpus, memory * MEBIBYTE, gpus=gpus),
        details={"clauses": clauses, "values": values, "slots": names[:MOST_LISTED]},
    )


CLOSED_NODE = advice_kind(
    KIND,
    "nodes that turn every job away",
    ("STARTD",),
    of_each_startd(KIND, _ask),
    {"min_age": options.age("1d")},
    "How long a slot whose C(START) is false must have been without a new job to be reported.",
)
