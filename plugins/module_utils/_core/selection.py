"""Narrowing a clean-up to some owners, groups, jobs or slots. What is not known matches nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import values
from .exclusions import is_like
from .findings import Origin

UNTOLD = "cannot be told"
JOB = re.compile(r"(?:(?P<schedd>[^#]+)#)?(?P<cluster>[1-9]\d*)(?P<proc>\.(?:0|[1-9]\d*))?(?:#\d+)?", re.ASCII)
_NAME = re.compile(r"[^@\s]+(?:@[^@\s]+)*")


def names(name: str, value: object) -> list[str]:
    """A list that got lost must not pass for no limit, and `alice bob` may be one name or two."""
    words = values.words(name, value)
    if not words or not all(map(_NAME.fullmatch, words)):
        raise values.refuse(name, value, "one or more names or shell patterns, with commas between them and no spaces")
    return words


def job_ids(name: str, value: object) -> list[str]:
    if any(isinstance(one, float) for one in (value if isinstance(value, list) else [value])):
        raise values.refuse(name, value, "job ids in quotes, since YAML reads 12.10 as 12.1")
    words = values.words(name, value)
    if not words or not all(JOB.fullmatch(word) and _NAME.fullmatch(word) for word in words):
        raise values.refuse(name, value, "one or more job ids such as 12, 12.0 or ap1.example.org#12.0, with commas")
    return words


def is_host(host: str, pattern: str) -> bool:
    """With or without its domain."""
    return any(is_like(form, pattern.lower()) for form in (host.lower(), host.lower().partition(".")[0]))


def _is_owner(origin: Origin, pattern: str) -> bool:
    (user, __, domain), (wanted, __, wanted_domain) = origin.user.partition("@"), pattern.partition("@")
    is_of_the_domain = not wanted_domain or (domain != "" and is_like(domain.lower(), wanted_domain.lower()))
    return is_of_the_domain and is_like(user, wanted)


def _is_group(origin: Origin, pattern: str) -> bool:
    """Or one of its subgroups."""
    levels = origin.group.lower().split(".")
    return any(is_like(".".join(levels[: depth + 1]), pattern.lower()) for depth in range(len(levels)))


def _is_job(origin: Origin, word: str) -> bool:
    wanted, (cluster, dot, proc) = JOB.fullmatch(word), origin.job.partition(".")
    if not wanted or wanted["cluster"] != cluster or wanted["proc"] not in (None, dot + proc):
        return False
    return not wanted["schedd"] or (origin.schedd != "" and is_host(origin.schedd, wanted["schedd"]))


def _is_slot(origin: Origin, pattern: str) -> bool:
    (slot, __, host), (wanted, __, wanted_host) = origin.slot.partition("@"), pattern.partition("@")
    return is_like(slot.lower(), wanted.lower()) and (not wanted_host or (host != "" and is_host(host, wanted_host)))


class Selection(NamedTuple):
    """A leak must match one item of each list that is given."""

    owners: Sequence[str] | None = None
    groups: Sequence[str] | None = None
    jobs: Sequence[str] | None = None
    slots: Sequence[str] | None = None

    def misses(self, origin: Origin) -> str:
        """Why it is not selected. Empty if it is."""
        for what, known, wanted, matches in (
            ("owner", "" if origin.mixed_accounts else origin.user, self.owners, _is_owner),
            ("group", origin.group, self.groups, _is_group),
            ("job", origin.job, self.jobs, _is_job),
            ("slot", origin.slot, self.slots, _is_slot),
        ):
            if wanted is not None and not (known and any(matches(origin, word) for word in wanted)):
                state = "is not among those" if known else f"{UNTOLD}, and there is a list of those"
                return f"Its {what} {state} to clear (only_{what}s)."
        return ""

    def doubt(self, selected: Iterable[Origin]) -> str:
        """Each schedd numbers its own jobs, so an id alone can select strangers' jobs too."""
        schedds: dict[str, set[str]] = defaultdict(set)
        for origin in selected if self.jobs else ():
            for word in (word for word in self.jobs or () if origin.schedd and _is_job(origin, word)):
                schedds[word].add(origin.schedd.lower())
        for word, own in schedds.items():
            if len(own) > 1:
                forms = " or ".join(f"{schedd}#{re.sub('^[^#]*#', '', word)}" for schedd in sorted(own))
                return f"More than one schedd has a job {word} with leaks. Name it as {forms}."
        return ""
