"""Does a startd's policy depend on load? Pure functions over its knobs and its slot ads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._host.classads import Ad
from ..._host.config import Config
from ..shared.expressions import chain_to, definitions, names_in

KNOB_PATTERN = "(?:SLOT_TYPE_[0-9]+_)?(?:SUSPEND|WANT_SUSPEND|CONTINUE|PREEMPT|KILL|START)"  # Windows hosts use it too
LOADS = ("loadavg", "totalloadavg", "condorloadavg", "totalcondorloadavg")


def varying(config: Config) -> dict[str, str]:
    """The policy's knobs that refer to anything, with their expressions."""
    return {match[0]: text for match, text in config.matching(KNOB_PATTERN) if names_in(text)}


def chains(expressions: Mapping[str, str], config: Config, slots: Sequence[Ad]) -> dict[str, list[str]]:
    """For each policy knob among `expressions` that depends on load, the references that lead there."""
    define = definitions(config.text, slots, config.words("STARTD_LATCH_EXPRS"))
    return {knob: chain for knob, text in expressions.items() if (chain := chain_to(LOADS, knob, text, define))}
