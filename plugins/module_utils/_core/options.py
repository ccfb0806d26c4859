"""Options, each defined once: its argument spec, and how its value is read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, NamedTuple

from . import values
from .exclusions import MATCHERS, Exclusions
from .policy import Budget, Policy


class Option(NamedTuple):
    spec: Mapping[str, Any]
    read: Callable[[str, Any], Any]  # takes the name to use in an error, and the value
    variable: str = ""  # the role's variable, where it is not named by the usual rule
    about: str = ""  # for the reference, in Ansible's documentation markup

    def described(self, about: str) -> Option:
        return self._replace(about=about)


Options = Mapping[str, Option]


def duration(default: str) -> Option:
    return Option({"type": "str", "default": default}, values.duration)


def age(default: str) -> Option:
    return Option({"type": "str", "default": default}, values.age)


def flag() -> Option:
    return Option({"type": "bool", "default": False}, values.flag)


def paths() -> Option:
    return Option({"type": "list", "elements": "str", "default": []}, values.absolute_paths)


def selection() -> Option:
    """Left out, it selects everything. Empty, it selects nothing."""
    return Option({"type": "list", "elements": "str"}, values.words)


def limits(min_age: str, budget_count: int, budget_percent: float) -> Options:
    """The options that every kind has, with that kind's defaults."""
    return {"min_age": age(min_age), **budget(Budget(budget_count, budget_percent))}


def budget(default: Budget, prefix: str = "") -> Options:
    return {
        f"{prefix}budget_count": Option({"type": "int", "default": default.jobs}, values.count),
        f"{prefix}budget_percent": Option({"type": "float", "default": default.percent}, values.percent),
    }


HTCONDOR: Options = {
    "config_file": Option({"type": "path"}, values.absolute_path, "condor_config_file"),
    "bin_dir": Option({"type": "path"}, values.absolute_path, "condor_bin_dir"),
    "timeout": Option({"type": "str", "default": "60s"}, values.time_limit),
}
SWEEP: Options = {
    **HTCONDOR,
    "confirm_delay": duration("30s"),
    "deadline": Option({"type": "str", "default": "15m"}, values.time_limit),
    "exclude": Option(
        {
            "type": "list",
            "elements": "dict",
            "default": [],
            "options": {key: {"type": "str"} for key in (*MATCHERS, "reason", "until")},
        },
        Exclusions,
    ),
    "only": selection(),
    "ignore_budgets": flag(),
    "max_findings": Option({"type": "int", "default": 200}, values.count),
}


def as_given(**spec: Any) -> Option:
    """An option that Ansible's own checks are enough for."""
    return Option(spec, lambda name, value: value)


def argument_spec(options: Options) -> dict[str, Any]:
    return {name: dict(option.spec) for name, option in options.items()}


def read(options: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option's value, ready for use. Raises BadOptionError for the first that is not acceptable."""
    settings = {}
    for name, option in options.items():
        value = option.spec.get("default") if given.get(name) is None else given[name]
        settings[name] = None if value is None else option.read(name, value)
    return settings


def policy_of(settings: Mapping[str, Any]) -> Policy:
    """A kind without limits of its own is held back by none."""
    return Policy(
        min_age=settings.get("min_age", 0),
        exclusions=settings["exclude"],
        budget=Budget(settings.get("budget_count", 0), settings.get("budget_percent", 100)),
        ignore_budgets=settings["ignore_budgets"],
        only=None if settings["only"] is None else frozenset(settings["only"]),
    )
