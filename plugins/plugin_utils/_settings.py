"""The role's flat variables, checked and turned into the modules' options. Private, like all of plugin_utils."""

from __future__ import annotations

import json
import ntpath
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..module_utils._core import options, values
from ..module_utils._core.exclusions import MATCHERS, Exclusions, read_rule
from ..module_utils._core.findings import VERDICTS
from ..module_utils._core.options import Option
from ..module_utils._core.policy import Budget
from ..module_utils._errors import BadOptionError
from ..module_utils._kinds.catalogue import KINDS
from ..module_utils._kinds.kind import Kind
from ._variables import OMITTED, Lookup, Variables

PREFIX = "condor_cleanup_"
# HTCondor's own lists may have spaces between their items.
_GAPS = {"owner": r"\s+", "slot": r"\s+", "path": r"\s+(?=/)"}

Table = Mapping[str, tuple[str, Option]]  # a variable's name, to its option and that one's name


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


PLAN: Table = {
    f"{PREFIX}plan": ("plan", Option({"type": "path"}, _controller_path)),
    f"{PREFIX}plan_from_artifacts": ("plan_from_artifacts", options.flag()),
    f"{PREFIX}plan_lifetime": ("plan_lifetime", options.age("24h")),
}
PLANS = (f"{PREFIX}plan", f"{PREFIX}plan_from_artifacts")  # without its plan, a run would clear everything
HOST_DEADLINE = f"{PREFIX}host_deadline"
PATIENCE = "condor_host_patience"
REPORT: Table = {
    "condor_report_dir": ("report_dir", Option({"type": "path", "default": "condor-report"}, _controller_path)),
    "condor_report_previous": ("previous_report", Option({"type": "path"}, _controller_path)),
}


def kind_variables(kind: Kind) -> Table:
    return {option.variable or f"{PREFIX}{kind.name}_{name}": (name, option) for name, option in kind.options.items()}


def pool_budget_variables(kind: Kind) -> Table:
    if kind.is_of_the_pool:  # its only budget is the pool's
        return {variable: entry for variable, entry in kind_variables(kind).items() if entry[0].startswith("budget_")}
    own = options.budget(kind.pool_budget, "pool_") if kind.pool_budget else {}
    return {f"{PREFIX}{kind.name}_{name}": (name, option) for name, option in own.items()}


DEFAULT_POOL_BUDGETS = {
    name: Budget(*(option.spec["default"] for __, option in table.values()))
    for name, kind in KINDS.items()
    if (table := pool_budget_variables(kind))
}


def variable_names() -> Iterator[str]:
    yield from (PREFIX + name for name in ("kinds", "clear", "fail_on", "min_age", "exemptions"))
    yield from (*SHARED, *EXCLUDE, *PLAN, *REPORT, HOST_DEADLINE, PATIENCE)
    for kind in KINDS.values():
        yield from {**kind_variables(kind), **pool_budget_variables(kind)}


def pool_budgets_in(variables: Variables) -> dict[str, Budget] | None:
    """The pool's budgets where they differ from the usual ones. None if they are lifted."""
    lifting = f"{PREFIX}ignore_budgets"
    if variables.read({lifting: options.flag()})[lifting]:
        return None
    budgets = {
        name: Budget(*_read(variables, pool_budget_variables(KINDS[name])).values()) for name in DEFAULT_POOL_BUDGETS
    }
    return {name: budget for name, budget in budgets.items() if budget != DEFAULT_POOL_BUDGETS[name]}


def _read(variables: Variables, table: Table) -> dict[str, Any]:
    read = variables.read({variable: option for variable, (__, option) in table.items()})
    return {name: read[variable] for variable, (name, __) in table.items()}


class Settings:
    """Raises BadOptionError, with the variable's name, for the first value that is not acceptable."""

    def __init__(self, defined: Iterable[str], lookup: Lookup) -> None:
        self._variables = Variables(defined, lookup)
        self._refuse_blanks()
        usual = [name for name, kind in KINDS.items() if kind.clearing == "by_default"]
        self.kinds = self._kinds()
        self.clear = self._choices("clear", CLEARABLE, usual)
        self.fail_on = self._choices("fail_on", VERDICTS, [])
        own = _read(self._variables, {**PLAN, **REPORT})
        self.report_dir: str = own["report_dir"]
        self.previous_report: str | None = own["previous_report"]
        self.plan: str | None = own["plan"]
        self.plan_from_artifacts: bool = own["plan_from_artifacts"]
        self.plan_lifetime: float = own["plan_lifetime"]
        if self.plan and self.plan_from_artifacts:
            raise BadOptionError(f"{PREFIX}plan and {PREFIX}plan_from_artifacts name two plans; set only one")
        self.exemptions = self._exemptions()
        self.shared = {**self._checked(SHARED), "exclude": [*self._exclusions(), *self.exemptions]}
        if self.plan or self.plan_from_artifacts:  # a person has seen what it lists, and nothing else will go
            self.shared["ignore_budgets"] = True
        self.pool_budgets = pool_budgets_in(self._variables)
        min_age = self._checked({f"{PREFIX}min_age": ("min_age", options.age("0"))})
        self._by_kind = {name: {**min_age, **self._checked(kind_variables(kind))} for name, kind in KINDS.items()}
        limit = self._variables.get(HOST_DEADLINE)
        self.host_deadline = None if limit is None else values.time_limit(HOST_DEADLINE, limit)

    def module_options(self, kinds: Iterable[str]) -> dict[str, Any]:
        return {**self.shared, "kinds": {name: self._by_kind[name] for name in kinds}}

    def _refuse_blanks(self) -> None:
        clear = f"{PREFIX}clear"
        if self._variables.as_given(clear) is None:
            raise BadOptionError(f"{clear} is null. Write none to clear nothing, or leave it out for the usual kinds.")
        for name in variable_names():
            if name.startswith(PREFIX) and name != clear:
                self._variables.refuse_blank(name, may_be_left_open=name not in PLANS)

    def _kinds(self) -> list[str]:
        variable = f"{PREFIX}kinds"
        if (given := self._variables.get(variable)) is None:
            return list(KINDS)
        if not (kinds := values.choices(variable, given, tuple(KINDS))):
            raise BadOptionError(f"{variable} names no kind. Leave it out to look for all.")
        return kinds

    def _choices(self, name: str, allowed: tuple[str, ...], default: list[str]) -> list[str]:
        """An empty string chooses nothing: clearing the default kinds is not what that asks for."""
        variable = PREFIX + name
        value = self._variables.as_given(variable)
        if value is OMITTED:
            return default
        return [] if str(value).strip().lower() == "none" else values.choices(variable, value, allowed)

    def _checked(self, variables: Table) -> dict[str, Any]:
        """Those that are set, in the form that modules take."""
        checked = {}
        for variable, (name, option) in variables.items():
            if (value := self._variables.get(variable)) is not None:
                read = option.read(variable, value)
                checked[name] = str(value) if option.spec["type"] == "str" else read
        return checked

    def _exclusions(self) -> list[dict[str, str]]:
        rules = []
        for variable, key in EXCLUDE.items():
            if (value := self._variables.get(variable)) is not None:
                whole = values.words(variable, value)
                parts = [part for pattern in whole for part in re.split(_GAPS[key], pattern)] if key in _GAPS else []
                own = [{key: pattern} for pattern in dict.fromkeys(whole + parts)]
                Exclusions(variable, own)
                rules += own
        return rules

    def _exemptions(self) -> list[dict[str, str]]:
        variable = f"{PREFIX}exemptions"
        given = self._variables.get(variable) or []
        with suppress(ValueError):
            given = json.loads(given) if isinstance(given, str) else given
        if not isinstance(given, list):
            raise values.refuse(variable, given, "a list of rules, or one as JSON")
        rules = [read_rule(variable, one) for one in given]
        for rule in rules:
            if not rule.reason or not rule.until:
                raise values.refuse(variable, rule.words, "only rules that have both a reason and an until")
        return [{**rule.patterns, "reason": rule.reason, "until": str(rule.until)} for rule in rules]
