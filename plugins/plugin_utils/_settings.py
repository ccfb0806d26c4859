"""The role's flat variables, checked and turned into the modules' options. Private, like all of plugin_utils."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any, Callable

from ..module_utils._errors import BadOptionError
from ..module_utils._leaks.catalogue import KINDS
from ..module_utils._leaks.kind import Kind
from ..module_utils._sweep import options, values
from ..module_utils._sweep.exclusions import MATCHERS, Exclusions
from ..module_utils._sweep.findings import VERDICTS
from ..module_utils._sweep.options import Option

PREFIX = "condor_cleanup_"
REPORT_DIR = "condor_report_dir"
DEFAULT_REPORT_DIR = "condor-report"
SIMILAR = 0.88  # how alike two names must be, after the prefix, for one to be a slip for the other

# `exclude` has four flat variables instead, and `only` is for tasks.
SHARED = {
    option.variable or PREFIX + name: (name, option)
    for name, option in options.SWEEP.items()
    if name not in ("exclude", "only")
}
CLEARABLE = tuple(name for name, kind in KINDS.items() if kind.clearing != "never")
EXCLUDE = {f"{PREFIX}exclude_{key}s": key for key in MATCHERS}


def kind_variables(kind: Kind) -> dict[str, tuple[str, Option]]:
    return {option.variable or f"{PREFIX}{kind.name}_{name}": (name, option) for name, option in kind.options.items()}


def variable_names() -> Iterator[str]:
    yield from (PREFIX + name for name in ("kinds", "clear", "fail_on", "min_age"))
    yield from (*SHARED, *EXCLUDE, REPORT_DIR)
    for kind in KINDS.values():
        yield from kind_variables(kind)


class Settings:
    """Raises BadOptionError, with the variable's name, for the first value that is not acceptable."""

    def __init__(self, defined: Iterable[str], lookup: Callable[[str], Any]) -> None:
        """`lookup` gives the templated value of a variable that is defined."""
        self._lookup = lookup
        self._defined = {name for name in defined if isinstance(name, str) and name.startswith("condor_")}
        self._refuse_slips()
        usual = [name for name, kind in KINDS.items() if kind.clearing == "by_default"]
        self.kinds = self._choices("kinds", tuple(KINDS), list(KINDS)) or list(KINDS)
        self.clear = self._choices("clear", CLEARABLE, usual)
        self.fail_on = self._choices("fail_on", VERDICTS, [])
        self.report_dir = self._report_dir()
        self.shared = {**self._checked(SHARED), "exclude": self._exclusions()}
        min_age = self._checked({f"{PREFIX}min_age": ("min_age", options.duration("0"))})
        self._by_kind = {name: {**self._checked(kind_variables(kind)), **min_age} for name, kind in KINDS.items()}

    def module_options(self, kinds: Iterable[str]) -> dict[str, Any]:
        return {**self.shared, "kinds": {name: self._by_kind[name] for name in kinds}}

    def _value(self, variable: str) -> Any:
        """None if it is not set. A survey sends an empty string for a question that was left open."""
        value = self._lookup(variable) if variable in self._defined else None
        return None if isinstance(value, str) and not value.strip() else value

    def _choices(self, name: str, allowed: tuple[str, ...], default: list[str]) -> list[str]:
        variable = PREFIX + name
        value = self._lookup(variable) if variable in self._defined else None
        if isinstance(value, str) and value.strip().lower() == "none":
            return []
        # Here an empty string is an empty list: clearing the default kinds is not what it asks for.
        return default if value is None else values.choices(variable, value, allowed)

    def _checked(self, variables: dict[str, tuple[str, Option]]) -> dict[str, Any]:
        checked = {}
        for variable, (name, option) in variables.items():
            if (value := self._value(variable)) is not None:
                read = option.read(variable, value)
                checked[name] = str(value) if option.spec["type"] == "str" else read
        return checked

    def _exclusions(self) -> list[dict[str, str]]:
        rules = []
        for variable, key in EXCLUDE.items():
            if (value := self._value(variable)) is not None:
                own = [{key: pattern} for pattern in values.words(variable, value)]
                Exclusions(variable, own)
                rules += own
        return rules

    def _report_dir(self) -> str:
        value = self._value(REPORT_DIR) or DEFAULT_REPORT_DIR
        if not isinstance(value, str) or "\0" in value:
            raise values.refuse(REPORT_DIR, value, "the path of a folder on the controller")
        return os.path.abspath(os.path.expanduser(value))

    def _refuse_slips(self) -> None:
        """A misspelt exclusion would protect nothing. Names that resemble none of ours are the user's own."""
        known = {name.removeprefix(PREFIX) for name in variable_names()}
        for name in sorted(name.removeprefix(PREFIX) for name in self._defined if name.startswith(PREFIX)):
            is_exclusion = name.startswith("exclu")
            if name not in known and (close := get_close_matches(name, known, 1, 0 if is_exclusion else SIMILAR)):
                raise BadOptionError(f"There is no variable {PREFIX}{name}. Did you mean {PREFIX}{close[0]}?")
