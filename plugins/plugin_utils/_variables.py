"""Reading a role's flat variables."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any, Callable

from ..module_utils._errors import BadOptionError
from ..module_utils._sweep import options
from ..module_utils._sweep.options import Options

SIMILAR = 0.88  # how alike two long names must be, after the prefix, for one to be a slip for the other

Lookup = Callable[[str], Any]  # the templated value of a variable that is defined


class Variables:
    def __init__(self, defined: Iterable[str], lookup: Lookup) -> None:
        self.defined = {name for name in defined if isinstance(name, str) and name.startswith("condor_")}
        self._lookup = lookup

    def as_given(self, name: str) -> Any:
        return self._lookup(name) if name in self.defined else None

    def get(self, name: str) -> Any:
        """None if it is not set. A survey sends an empty string for a question that was left open."""
        value = self.as_given(name)
        return None if isinstance(value, str) and not value.strip() else value

    def read(self, accepted: Options) -> dict[str, Any]:
        return options.read(accepted, {name: self.get(name) for name in accepted})

    def refuse_slips(
        self, prefix: str, known: Iterable[str], telltales: Iterable[str] = (), similar: float = SIMILAR
    ) -> None:
        """Names that resemble none of ours are the user's own, unless they contain one of the telltales."""
        ours = sorted(name.removeprefix(prefix) for name in known if name.startswith(prefix))
        given = {name.removeprefix(prefix) for name in self.defined if name.startswith(prefix)}
        for name in sorted(given.difference(ours)):
            likeness, closest = max((SequenceMatcher(None, one, name.lower()).ratio(), one) for one in ours)
            one_letter_off = (len(closest) - 1) / len(closest)
            if likeness >= min(similar, one_letter_off) or any(word in name for word in telltales):
                raise BadOptionError(f"There is no variable {prefix}{name}. Did you mean {prefix}{closest}?")
