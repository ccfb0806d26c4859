"""The role's flat variables, checked and turned into the modules' options. Private, like all of plugin_utils."""

from __future__ import annotations

import json
import ntpath
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, Callable

from ..module_utils._errors import BadOptionError
from ..module_utils._leaks.catalogue import KINDS
from ..module_utils._leaks.kind import Kind
from ..module_utils._sweep import options, values
from ..module_utils._sweep.exclusions import MATCHERS, Exclusions, read_rule
from ..module_utils._sweep.findings import VERDICTS
from ..module_utils._sweep.options import Option
from ..module_utils._sweep.policy import Budget

PREFIX = "condor_cleanup_"
SIMILAR = 0.88  # how alike two names must be, after the prefix, for one to be a slip for the other

Variables = Mapping[str, tuple[str, Option]]  # a variable's name, to its option and that one's name


def _controller_path(name: str, value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise values.refuse(name, value, "a path on the controller")
    return os.path.abspath(os.path.expanduser(value.strip()))


def _host_path(name: str, value: object) -> str:
    """Of either platform. The host's module accepts only its own."""
    return value if isinstance(value, str) and ntpath.splitdrive(value)[0] else values.absolute_path(name, value)


_PATHS = ("config_file", "bin_dir")
# `exclude` has four flat variables instead, and `only` is for tasks.
SHARED = {
    option.variable or PREFIX + name: (name, option._replace(read=_host_path) if name in _PATHS else option)
    for name, option in options.SWEEP.items()
    if name not in ("exclude", "only")
}
CLEARABLE = tuple(name for name, kind in KINDS.items() if kind.clearing != "never")
EXCLUDE = {f"{PREFIX}exclude_{key}s": key for key in MATCHERS}


PLAN: Variables = {
    f"{PREFIX}plan": ("plan", Option({"type": "path"}, _controller_path)),
    f"{PREFIX}plan_from_artifacts": ("plan_from_artifacts", options.flag()),
    f"{PREFIX}plan_lifetime": ("plan_lifetime", options.duration("24h")),
}
REPORT: Variables = {
    "condor_report_dir": ("report_dir", Option({"type": "path", "default": "condor-report"}, _controller_path)),
    "condor_report_previous": ("previous_report", Option({"type": "path"}, _controller_path)),
}


def kind_variables(kind: Kind) -> Variables:
    return {option.variable or f"{PREFIX}{kind.name}_{name}": (name, option) for name, option in kind.options.items()}


def brake_variables(kind: Kind) -> Variables:
    own = options.budget(kind.pool_budget, "pool_") if kind.pool_budget else {}
    return {f"{PREFIX}{kind.name}_{name}": (name, option) for name, option in own.items()}


def variable_names() -> Iterator[str]:
    yield from (PREFIX + name for name in ("kinds", "clear", "fail_on", "min_age", "exemptions"))
    yield from (*SHARED, *EXCLUDE, *PLAN, *REPORT)
    for kind in KINDS.values():
        yield from (*kind_variables(kind), *brake_variables(kind))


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
        own = self._read({**PLAN, **REPORT})
        self.report_dir: str = own["report_dir"]
        self.previous_report: str | None = own["previous_report"]
        self.plan: str | None = own["plan"]
        self.plan_from_artifacts: bool = own["plan_from_artifacts"]
        self.plan_lifetime: float = own["plan_lifetime"]
        if self.plan and self.plan_from_artifacts:
            raise BadOptionError(f"{PREFIX}plan and {PREFIX}plan_from_artifacts name two plans; set only one")
        brakes = {name: self._read(brake_variables(kind)) for name, kind in KINDS.items() if kind.pool_budget}
        self.brakes = {name: Budget(*read.values()) for name, read in brakes.items()}
        self.exemptions = self._exemptions()
        self.shared = {**self._checked(SHARED), "exclude": [*self._exclusions(), *self.exemptions]}
        if self.plan or self.plan_from_artifacts:  # a person has seen what it lists, and nothing else will go
            self.shared["ignore_budgets"] = True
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

    def _checked(self, variables: Variables) -> dict[str, Any]:
        """Those that are set, in the form that modules take."""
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

    def _read(self, variables: Variables) -> dict[str, Any]:
        by_variable = {variable: option for variable, (__, option) in variables.items()}
        read = options.read(by_variable, {variable: self._value(variable) for variable in variables})
        return {name: read[variable] for variable, (name, __) in variables.items()}

    def _exemptions(self) -> list[dict[str, str]]:
        variable = f"{PREFIX}exemptions"
        given = self._value(variable) or []
        with suppress(ValueError):
            given = json.loads(given) if isinstance(given, str) else given
        if not isinstance(given, list):
            raise values.refuse(variable, given, "a list of rules, or one as JSON")
        rules = [read_rule(variable, one) for one in given]
        for rule in rules:
            if not rule.reason or not rule.until:
                raise values.refuse(variable, rule.words, "only rules that have both a reason and an until")
        return [{**rule.patterns, "reason": rule.reason, "until": str(rule.until)} for rule in rules]

    def _refuse_slips(self) -> None:
        """A misspelt exclusion would protect nothing. Names that resemble none of ours are the user's own."""
        known = {name.removeprefix(PREFIX) for name in variable_names()}
        for name in sorted(name.removeprefix(PREFIX) for name in self._defined if name.startswith(PREFIX)):
            is_exclusion = name.startswith(("exclu", "exempt"))
            if name not in known and (close := get_close_matches(name, known, 1, 0 if is_exclusion else SIMILAR)):
                raise BadOptionError(f"There is no variable {PREFIX}{name}. Did you mean {PREFIX}{close[0]}?")
