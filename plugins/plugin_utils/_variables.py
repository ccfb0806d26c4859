"""Reading a role's flat variables."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Callable

from ..module_utils._core.options import Option, Options
from ..module_utils._errors import BadOptionError

OMITTED = object()
Lookup = Callable[[str], Any]  # the templated value of a variable that is defined; OMITTED for `omit`
Table = Mapping[str, tuple[str, Option]]  # by variable: the name of its option, and the option


def variables_for(prefix: str, accepted: Options) -> Table:
    return {option.variable or prefix + name: (name, option) for name, option in accepted.items()}


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


class Variables:
    def __init__(self, defined: Iterable[str], lookup: Lookup) -> None:
        self._defined = {name for name in defined if isinstance(name, str) and name.startswith(("condor_", "awx_"))}
        # ansible-runner, on which AWX and its kin are built, sets the second.
        self.is_awx_job = "awx_job_id" in self._defined or "AWX_ISOLATED_DATA_DIR" in os.environ
        self._lookup = lookup

    def as_given(self, name: str) -> Any:
        return self._lookup(name) if name in self._defined else OMITTED

    def get(self, name: str) -> Any:
        """None if it is not set, or blank."""
        value = self.as_given(name)
        return None if value is OMITTED or is_blank(value) else value

    def read(self, accepted: Options) -> dict[str, Any]:
        """Each variable's value, or else its default."""
        return {name: option.value(name, self.get(name)) for name, option in accepted.items()}

    def settings(self, table: Table) -> dict[str, Any]:
        """The same, by the names of the options."""
        return {name: option.value(variable, self.get(variable)) for variable, (name, option) in table.items()}

    def refuse_blank(self, name: str, may_be_left_open: bool = True) -> None:
        """A value that got lost, as from an unset shell variable, must not pass for the default.

        But a survey sends an empty string for a question that was left open, and as AWX writes that
        (`!unsafe ''`), newer ansible-core reads it as null.
        """
        value = self.as_given(name)
        if is_blank(value) and not (may_be_left_open and self.is_awx_job):
            state = "null" if value is None else "empty"
            raise BadOptionError(f"{name} is {state}. Give it a value, or leave it out for its default.")
