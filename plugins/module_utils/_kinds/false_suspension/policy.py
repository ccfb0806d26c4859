"""Does a startd's policy depend on load? Pure functions over its knobs and its slot ads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._host.classads import Ad
from ..._host.config import Config
from ..shared.expressions import chain_to, definitions, names_in

KNOBS = ("SUSPEND", "WANT_SUSPEND", "CONTINUE", "PREEMPT", "KILL", "START")
LOADS = ("loadavg", "totalloadavg", "condorloadavg", "totalcondorloadavg")


def with_references(expressions: Mapping[str, str]) -> dict[str, str]:
    """A constant depends on nothing."""
    return {knob: text for knob, text in expressions.items() if names_in(text)}


def chains(expressions: Mapping[str, str], config: Config, slots: Sequence[Ad]) -> dict[str, list[str]]:
    """For each policy knob among `expressions` that depends on load, the references that lead there."""
    define = definitions(config.text, slots, config.words("STARTD_LATCH_EXPRS"))
    return {knob: chain for knob, text in expressions.items() if (chain := chain_to(LOADS, knob, text, define))}
