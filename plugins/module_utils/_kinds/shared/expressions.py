"""Following the references of a policy expression through knobs and slot ads. Pure."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Callable

from ..._host.classads import Ad
from ..._host.knob_values import attributes_in

_EXPRESSION = re.compile(r"/Expr\((.*)\)/", re.DOTALL)  # as -json prints one

Definitions = Callable[[str], Sequence[str]]  # the expressions that a name can stand for


def names_in(expression: str) -> list[str]:
    """The attributes of the slot that it refers to."""
    own = (re.sub(r"(?i)^my\.", "", name) for name in attributes_in(expression))
    return [name for name in own if "." not in name]


def definitions(knob: Callable[[str], str], slots: Sequence[Ad], latched: Sequence[str]) -> Definitions:
    """A slot's own attribute hides a knob of the same name."""
    in_ads: dict[str, set[str]] = {}
    for name, value in (item for slot in slots for item in slot.items()):
        expression = _EXPRESSION.fullmatch(value) if isinstance(value, str) else None
        in_ads.setdefault(name.lower(), set()).update(expression.groups() if expression else ())
    latches: Mapping[str, str] = {f"{name}{end}".lower(): name for name in latched for end in ("Value", "Time")}
    latched_names = {name.lower() for name in latched}

    def define(name: str) -> Sequence[str]:
        key = name.lower()
        if key in latches:
            return [latches[key]]
        if key in in_ads and key not in latched_names:
            return sorted(in_ads[key])
        return [*sorted(in_ads.get(key, ())), knob(name)]

    return define


def chain_to(ends: Collection[str], knob: str, expression: str, define: Definitions) -> list[str] | None:
    """The shortest chain of references from a knob to one of `ends`, which are in lower case."""
    seen = {knob.lower()}
    pending = deque([([knob], [expression])])
    while pending:
        chain, expressions = pending.popleft()
        for name in (name for text in expressions for name in names_in(text)):
            if name.lower() in ends:
                return [*chain, name]
            if name.lower() not in seen:
                seen.add(name.lower())
                pending.append(([*chain, name], list(define(name))))
    return None
