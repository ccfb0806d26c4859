"""The variables of the role condor_cleanup, checked and turned into the modules' options."""

from __future__ import annotations

import json
import ntpath
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..module_utils._core import options, values
from ..module_utils._core.exclusions import MATCHERS, Exclusions, read_rule
from ..module_utils._core.findings import VERDICTS
from ..module_utils._core.options import Option, Options
from ..module_utils._core.policy import Budget
from ..module_utils._errors import BadOptionError
from ..module_utils._kinds.catalogue import KINDS
from ..module_utils._kinds.kind import Kind
from ._variables import OMITTED, Lookup, Table, Variables, is_blank, variables_for

PREFIX = "condor_cleanup_"
# HTCondor's own lists may have spaces between their items.
_GAPS = {"owner": r"\s+", "slot": r"\s+", "path": r"\s+(?=/)"}
CLEARABLE = tuple(name for name, kind in KINDS.items() if kind.clearing != "never")
_CLEARED_BY_DEFAULT = [name for name, kind in KINDS.items() if kind.clearing == "by_default"]


def controller_path(name: str, value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise values.refuse(name, value, "a path on the controller")
    return os.path.abspath(os.path.expanduser(value.strip()))


def _host_path(name: str, value: object) -> str:
    """Of either platform. The host's module accepts only its own."""
    return value if isinstance(value, str) and ntpath.splitdrive(value)[0] else values.absolute_path(name, value)


def _kinds(name: str, value: object) -> list[str]:
    if not (kinds := values.choices(name, value, tuple(KINDS))):
        raise BadOptionError(f"{name} names no kind. Leave it out to look for all.")
    return kinds


def _any_or_none_of(*allowed: str, default: list[str]) -> Option:
    def read(name: str, value: object) -> list[str]:
        return [] if str(value).strip().lower() == "none" else values.choices(name, value, allowed)

    return Option({"type": "list", "choices": list(allowed), "default": default}, read)


def _exclusions(key: str) -> Option:
    def read(name: str, value: object) -> list[dict[str, str]]:
        whole = values.words(name, value)
        parts = [part for pattern in whole for part in re.split(_GAPS[key], pattern)] if key in _GAPS else []
        rules = [{key: pattern} for pattern in dict.fromkeys(whole + parts)]
        Exclusions(name, rules)
        return rules

    spaces = " Spaces also separate patterns, and the whole text is protected too." if key in _GAPS else ""
    about = f"Shell patterns for {key}s to leave alone for good. {options.RULE_KEYS[key]}{spaces}"
    return Option({"type": "list", "default": []}, read, about=about)


def _exemptions(name: str, value: Any) -> list[dict[str, str]]:
    given = value or []
    with suppress(ValueError):
        given = json.loads(given) if isinstance(given, str) else given
    if not isinstance(given, list):
        raise values.refuse(name, given, "a list of rules, or one as JSON")
    rules = [read_rule(name, one) for one in given]
    for rule in rules:
        if not rule.reason or not rule.until:
            raise values.refuse(name, rule.words, "only rules that have both a reason and an until")
    return [{**rule.patterns, "reason": rule.reason, "until": str(rule.until)} for rule in rules]


PATIENCE = "condor_host_patience"
HOST_PATIENCE = options.time_limit("5m").described(
    "How long a host may give no sign of life before it is given up. It is asked for one after each tenth of this "
    "time, and a module that has not been asked for seven tenths of it stops. Where a second login is impossible, set "
    "it to one and a half times the longest task."
)
REPORT: Options = {
    "dir": Option({"type": "path", "default": "condor-report"}, controller_path, "condor_report_dir").described(
        "The controller's folder for the report and the plan. It is written in check mode too."
    ),
    "previous": Option({"type": "path"}, controller_path, "condor_report_previous").described(
        "The report to compare with. By default the C(report.json) that is already in O(dir)."
    ),
    "keep": Option({"type": "str", "default": "30d"}, values.retention, "condor_report_keep").described(
        "How long dated reports stay in the folder C(history) in O(dir), and over how long core-hours are added up. "
        "A shorter time removes reports from its second run on. V(0) adds none, and removes none."
    ),
}
_ON_CONTROLLER: Options = {
    "kinds": Option({"type": "list", "choices": list(KINDS)}, _kinds).described("Kinds to look for. By default all."),
    "clear": _any_or_none_of(*CLEARABLE, default=_CLEARED_BY_DEFAULT).described(
        "Kinds that may be cleared. V(none), an empty list and an empty string clear nothing. "
        "V(job_leftover) also ends the orphans that hold one."
    ),
    "fail_on": _any_or_none_of(*VERDICTS, default=[]).described(
        "Verdicts that fail the play. A leak counts while it is not cleared, and a host that was not checked counts as "
        "unknown. A failed action always fails the play. Where hosts differ, the strictest wins."
    ),
    **{f"exclude_{key}s": _exclusions(key) for key in MATCHERS},
    "exemptions": Option({"type": "list", "elements": "dict", "default": []}, _exemptions).described(
        "Exclusions that end, as a list of rules or as JSON. A rule has at least one of the shell patterns C(owner), "
        "C(slot), C(command) and C(path), which must all match. It needs a C(reason), which is shown with each finding "
        "that it spares, and C(until), its last day by each host's clock, with the year first. The report flags rules "
        "that have ended or match nothing."
    ),
    "plan": Option({"type": "path"}, controller_path).described(
        "The path of a C(plan.json) on the controller, the same for all hosts. At most what it lists is cleared, and "
        "the budgets are lifted for that. An empty value is refused, in AWX too."
    ),
    "plan_from_artifacts": options.flag().described(
        "Take the plan from the artifacts of earlier jobs of an AWX workflow, in place of O(plan)."
    ),
    "plan_lifts_budgets": options.flag(default=True).described(
        "Set it to false where no person has read the plan, as after a scheduled C(triage). The plan then only limits "
        "what is cleared."
    ),
    "plan_lifetime": options.age("24h").described("How long the plan that an audit writes stays valid."),
    "host_deadline": Option({"type": "str"}, values.time_limit).described(
        "A hard limit for one host in one step, whatever signs of life it gives. By default there is none."
    ),
    **REPORT,
}
# The modules' `exclude` has flat variables instead, and `only` and `run` are for tasks.
_ON_HOSTS: Options = {
    **{name: option for name, option in options.SWEEP.items() if name not in ("exclude", "only", "run")},
    **{name: options.SWEEP[name]._replace(read=_host_path) for name in ("config_file", "bin_dir")},
    "ignore_budgets": options.SWEEP["ignore_budgets"].described(
        "Lifts every budget, of hosts and of the pool, and lets through claims that predate their schedd's queue. Set "
        "for some hosts only, it lifts their own budgets and leaves the pool's in force."
    ),
}
_MIN_AGE = Option({"type": "str"}, values.age, about="The minimum age of each kind whose own is not set.")


def _pool_budget(kind: Kind) -> Options:
    if kind.is_of_the_pool:  # its only budget is the pool's
        return {name: option for name, option in kind.options.items() if name.startswith("budget_")}
    return options.budget(kind.pool_budget, "pool_") if kind.pool_budget else {}


_OWN = variables_for(PREFIX, _ON_CONTROLLER)
_SHARED = variables_for(PREFIX, _ON_HOSTS)
_OF_ALL_KINDS = variables_for(PREFIX, {"min_age": _MIN_AGE})
_OF_KIND = {name: variables_for(f"{PREFIX}{name}_", kind.options) for name, kind in KINDS.items()}
_POOL_BUDGETS = {name: variables_for(f"{PREFIX}{name}_", _pool_budget(kind)) for name, kind in KINDS.items()}
DEFAULT_POOL_BUDGETS = {
    name: Budget(*(option.spec["default"] for __, option in table.values()))
    for name, table in _POOL_BUDGETS.items()
    if table
}

# Every variable of the role is in one of these two. Its specs and the names that are accepted come from them.
GENERAL: Table = {**_OWN, **_OF_ALL_KINDS, **_SHARED, PATIENCE: ("patience", HOST_PATIENCE)}
BY_KIND = {name: {**_OF_KIND[name], **_POOL_BUDGETS[name]} for name in KINDS}
_NAMES = tuple(dict.fromkeys(name for table in (GENERAL, *BY_KIND.values()) for name in table))
# What the role sets for the play.
RESULTS = {
    f"{PREFIX}summary": options.as_given(type="dict").described(
        "The C(summary) of C(report.json), with three more keys. C(report) is the report's path on the controller, "
        "C(mode) is V(audit), V(check) or V(remediate), and C(run_id) is the run's id in the journals. "
        "The role sets it and never reads it."
    )
}

_CLEAR = f"{PREFIX}clear"
# Lost on its way, each of these would let a run clear more.
_PLANS = (f"{PREFIX}plan", f"{PREFIX}plan_from_artifacts", f"{PREFIX}plan_lifts_budgets")
_ONLY = [PREFIX + name for name in options.ONLY]
_NEVER_BLANK = [name for name in _NAMES if name.startswith(PREFIX) and name != _CLEAR]


def variable_names() -> Iterable[str]:
    return _NAMES


def pool_budgets_in(variables: Variables) -> dict[str, Budget] | None:
    """The pool's budgets where they differ from the defaults. None if they are lifted."""
    lifting = f"{PREFIX}ignore_budgets"
    if variables.read({lifting: _ON_HOSTS["ignore_budgets"]})[lifting]:
        return None
    budgets = {name: Budget(*variables.settings(_POOL_BUDGETS[name]).values()) for name in DEFAULT_POOL_BUDGETS}
    return {name: budget for name, budget in budgets.items() if budget != DEFAULT_POOL_BUDGETS[name]}


class Settings:
    """Raises BadOptionError, with the variable's name, for the first value that is not acceptable."""

    def __init__(self, defined: Iterable[str], lookup: Lookup) -> None:
        self._variables = Variables(defined, lookup)
        if (clear := self._variables.as_given(_CLEAR)) is None:
            raise BadOptionError(f"{_CLEAR} is null. Write none to clear nothing, or leave it out for the usual kinds.")
        for name in _NEVER_BLANK:
            self._variables.refuse_blank(name, may_be_left_open=name not in _PLANS)
        self._refuse_empty_selection()
        own = self._variables.settings(_OWN)
        kinds = own["kinds"] or list(KINDS)
        # Whoever leaves it empty does not ask for the default kinds to be cleared.
        self.clear: list[str] = [] if is_blank(clear) else own["clear"]
        # A kind that is looked for only to be taken along is not cleared in its own right.
        along = [one for name in self.clear if name in kinds for one in KINDS[name].takes_along if one not in kinds]
        self.kinds: list[str] = [*kinds, *along]
        self.clear = [name for name in self.clear if name not in along]
        self.fail_on: list[str] = own["fail_on"]
        self.report_dir: str = own["dir"]
        self.previous_report: str | None = own["previous"]
        self.keep_reports: float = own["keep"]
        self.plan: str | None = own["plan"]
        self.plan_from_artifacts: bool = own["plan_from_artifacts"]
        self.plan_lifts_budgets: bool = own["plan_lifts_budgets"]
        self.plan_lifetime: float = own["plan_lifetime"]
        self.host_deadline: float | None = own["host_deadline"]
        self.exemptions: list[dict[str, str]] = own["exemptions"]
        if self.plan and self.plan_from_artifacts:
            raise BadOptionError(f"{PREFIX}plan and {PREFIX}plan_from_artifacts name two plans; set only one")
        exclusions = [rule for key in MATCHERS for rule in own[f"exclude_{key}s"]]
        self.shared = {**self._for_modules(_SHARED), "exclude": [*exclusions, *self.exemptions]}
        if (self.plan or self.plan_from_artifacts) and self.plan_lifts_budgets:  # a person has seen what it lists
            self.shared["ignore_budgets"] = True
        self.pool_budgets = pool_budgets_in(self._variables)
        min_age = self._for_modules(_OF_ALL_KINDS)
        self._by_kind = {name: {**min_age, **self._for_modules(table)} for name, table in _OF_KIND.items()}

    def module_options(self, kinds: Iterable[str]) -> dict[str, Any]:
        return {**self.shared, "kinds": {name: self._by_kind[name] for name in kinds}}

    def _refuse_empty_selection(self) -> None:
        """A survey may ask for all four and get one. With no answer at all, the run would clear everybody's leaks."""
        asked = [name for name in _ONLY if self._variables.as_given(name) is not OMITTED]
        if asked and all(self._variables.get(name) is None for name in asked):
            state = "is" if len(asked) == 1 else "are all"
            raise BadOptionError(f"{', '.join(asked)} {state} empty. Give a value, or leave it out to narrow nothing.")

    def _for_modules(self, table: Table) -> dict[str, Any]:
        """Those that are set, checked, and in the form that modules take."""
        checked = {}
        for variable, (name, option) in table.items():
            if (value := self._variables.get(variable)) is not None:
                read = option.read(variable, value)
                checked[name] = str(value) if option.spec["type"] == "str" else read
        return checked
