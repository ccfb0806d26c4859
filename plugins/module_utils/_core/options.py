"""Options, each defined once: its argument spec, how its value is read, and what it means.

scripts/reference writes the modules' and the roles' documentation from these definitions.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, NamedTuple

from . import values
from .exclusions import Exclusions
from .policy import Budget, Policy
from .selection import Selection, job_ids, names


class Option(NamedTuple):
    spec: Mapping[str, Any]
    read: Callable[[str, Any], Any]  # takes the name to use in an error, and the value
    variable: str = ""  # the role's variable, where it is not named by the usual rule
    about: str = ""  # in Ansible's documentation markup, where O(name) is another option of the same table

    def described(self, about: str) -> Option:
        return self._replace(about=about)

    def value(self, name: str, given: object) -> Any:
        value = self.spec.get("default") if given is None else given
        return None if value is None else self.read(name, value)


Options = Mapping[str, Option]


def duration(default: str) -> Option:
    return Option({"type": "str", "default": default}, values.duration)


def age(default: str) -> Option:
    return Option({"type": "str", "default": default}, values.age)


def time_limit(default: str) -> Option:
    return Option({"type": "str", "default": default}, values.time_limit)


def flag(default: bool = False) -> Option:
    return Option({"type": "bool", "default": default}, values.flag)


def choice(*allowed: str, default: str | None) -> Option:
    def read(name: str, value: object) -> str:
        if (word := str(value).strip().lower()) not in allowed:
            raise values.refuse(name, value, f"one of {', '.join(allowed)}")
        return word

    return Option({"type": "str", "choices": list(allowed), "default": default}, read)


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
    "config_file": Option({"type": "path"}, values.absolute_path, "condor_config_file").described(
        "HTCondor's main configuration file, as C(CONDOR_CONFIG) would name it. By default HTCondor's programs "
        "find it, or a tarball install's running master shows it, and leaks are also sought in each other installation "
        "that root runs on a Linux host, such as HTCondor-CE. Set it to keep to one."
    ),
    "bin_dir": Option({"type": "path"}, values.absolute_path, "condor_bin_dir").described(
        "The folder of HTCondor's programs, which is searched first. Next comes the C(sbin) beside it on Linux, or the "
        "C(bin) of the registry's C(RELEASE_DIR) on Windows, and then E(PATH)."
    ),
    "timeout": time_limit("60s").described(
        "How long one of HTCondor's programs may take, and how long to wait for another run on the host."
    ),
}
RULE_KEYS = {
    "owner": "Matches the user, with or without the domain.",
    "slot": "Matches the slot, as V(slot1_2) or V(slot1_2@host). An orphan has a slot only if its cgroup, account or "
    "environment names one.",
    "command": "Matches the whole command line, the program or its base name, of any process of the slot or family.",
    "path": "Matches a sandbox or spool path. It protects what lies below it, and a leftover that contains it.",
    "reason": "Why. It is shown with each finding that the rule protects.",
    "until": "The last day on which the rule applies, by the host's clock, with the year first as in V(2027-01-31).",
}
RUN_KEYS = {
    "id": "By default a new one for each task and host.",
    "operator": "Who started it. By default the account that logged in to the host.",
    "awx_job": "The id of its AWX job.",
    "plan": "What approved it.",
}
RUN: Options = {
    "run": Option(
        {"type": "dict", "options": {key: {"type": "str"} for key in RUN_KEYS}},
        lambda name, value: value,
        about="What the host's journal says of the run that this task is part of.",
    )
}
_ONLY = " Leaks that do not match, or of which it cannot be told, are V(held_back). An empty value is refused."
_NAMES = Option({"type": "list", "elements": "str"}, names)
# In the order of Selection. A leak must match each one that is set.
ONLY: Options = {
    "only_owners": _NAMES.described(
        f"Clear only the leaks of these users, as V(alice), V(alice@example.org) or shell patterns.{_ONLY}"
    ),
    "only_groups": _NAMES.described(
        f"Clear only the leaks of these accounting groups and their subgroups, as names or shell patterns.{_ONLY}"
    ),
    # Ansible would turn the number 12.10 into the string 12.1.
    "only_jobs": Option({"type": "raw"}, job_ids).described(
        "Clear only the leaks of these jobs, as a list or with commas. A job is V(12.0), a whole cluster V(12), and "
        f"either may name its schedd, as in V(ap1.example.org#12.0). It must if several have leaks "
        f"of such a job.{_ONLY}"
    ),
    "only_slots": _NAMES.described(
        "Clear only the leaks of these slots, as V(slot1_2@host) or shell patterns. "
        f"V(slot1_2) is that slot of every host.{_ONLY}"
    ),
}
SWEEP: Options = {
    **HTCONDOR,
    "confirm_delay": duration("30s").described(
        "The time between the two looks that a leak must survive. It is spent only where there is a suspect."
    ),
    "deadline": time_limit("15m").described(
        "How long one look at one kind of leak may take on a host, and how long clearing that kind may take."
    ),
    "exclude": Option(
        {"type": "list", "elements": "dict", "default": [], "options": {key: {"type": "str"} for key in RULE_KEYS}},
        Exclusions,
        about="Leaks to leave alone. They are reported as V(kept). A rule applies if all of its shell patterns match.",
    ),
    "only": selection().described(
        "Ids of findings. Other leaks are reported as V(held_back). An empty list clears nothing."
    ),
    **ONLY,
    **RUN,
    "ignore_budgets": flag().described(
        "Clear leaks however many there are, and also claims that predate their schedd's queue."
    ),
    "max_findings": Option({"type": "int", "default": 200}, values.count).described(
        "The most findings of one kind to list for one host, and lines to show in its diff. Totals and plans stay "
        "whole, and all leaks are still cleared."
    ),
}


def as_given(**spec: Any) -> Option:
    """An option that Ansible's own checks are enough for."""
    return Option(spec, lambda name, value: value)


def argument_spec(options: Options) -> dict[str, Any]:
    return {name: dict(option.spec) for name, option in options.items()}


def read(options: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option's value, ready for use. Raises BadOptionError for the first that is not acceptable."""
    return {name: option.value(name, given.get(name)) for name, option in options.items()}


def selection_in(settings: Mapping[str, Any]) -> Selection | None:
    lists = [settings.get(name) for name in ONLY]
    return Selection(*lists) if any(lists) else None


def policy_of(settings: Mapping[str, Any]) -> Policy:
    return Policy(
        min_age=settings["min_age"],
        exclusions=settings["exclude"],
        budget=Budget(settings["budget_count"], settings["budget_percent"]),
        ignore_budgets=settings["ignore_budgets"],
        only=None if settings["only"] is None else frozenset(settings["only"]),
        selection=selection_in(settings),
        uid_domain=settings.get("uid_domain", ""),
    )
