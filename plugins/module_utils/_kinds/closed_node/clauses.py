"""Which parts of a slot's START depend on the node alone. Pure: HTCondor evaluates them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from ..._host.classads import Ad
from ..._host.knob_values import attributes_in

_EXPRESSION = re.compile(r"/Expr\((.*)\)/", re.DOTALL)  # as -json prints one
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|&&|\|\||[][(){}?]""", re.DOTALL)


class Slot:
    def __init__(self, ad: Ad, published: Collection[str]) -> None:
        """`published` are attributes that are the node's even while it gives them no value."""
        self._ad = {name.lower(): value for name, value in ad.items()}
        self._own = {*self._ad, *map(str.lower, published), "currenttime"}

    def own_clauses(self, expression: str, seen: frozenset[str] = frozenset()) -> Iterator[str]:
        """Without a job, a clause about the job can be false and still admit every job that it is meant for."""
        for clause in split(expression):
            name = _bare(clause)
            if name not in seen and (inner := self._expression(name)):
                yield from self.own_clauses(inner, seen | {name})
            elif not self._needs_a_job(clause, set()):
                yield clause

    def names_behind(self, clause: str) -> list[str]:
        """The attributes with plain values that it comes down to."""
        names, seen = [], set()
        pending = attributes_in(clause)
        for name in pending:
            if _bare(name) not in seen:
                seen.add(_bare(name))
                if inner := self._expression(_bare(name)):
                    pending += attributes_in(inner)
                else:
                    names.append(name)
        return names

    def _expression(self, name: str) -> str:
        value = self._ad.get(name)
        found = _EXPRESSION.fullmatch(value) if isinstance(value, str) else None
        return found[1] if found else ""

    def _needs_a_job(self, expression: str, seen: set[str]) -> bool:
        for name in attributes_in(expression):
            if name.lower() not in self._own and not name.lower().startswith("my."):
                return True
            if _bare(name) not in seen:
                seen.add(_bare(name))
                if self._needs_a_job(self._expression(_bare(name)), seen):
                    return True
        return False


def _bare(name: str) -> str:
    return name.lower().removeprefix("my.")


def split(expression: str) -> list[str]:
    """At each && that all the rest depends on."""
    text = expression.strip()
    outer = list(_outermost(text))
    if len(outer) == 2 and outer[0][0] == "(" and (outer[0].start(), outer[1].end()) == (0, len(text)):
        return split(text[1:-1])
    cuts = [token for token in outer if token[0] == "&&"]
    if not cuts or any(token[0] in ("||", "?") for token in outer):
        return [text]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [clause for start, end in zip(starts, ends) for clause in split(text[start:end])]


def _outermost(text: str) -> Iterator[re.Match[str]]:
    depth = 0
    for token in _TOKEN.finditer(text.replace("=?=", "===")):
        depth -= token[0] in (")", "]", "}")
        if depth == 0:
            yield token
        depth += token[0] in ("(", "[", "{")
