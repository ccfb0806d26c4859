"""What the administrator has told us to leave alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Callable, NamedTuple

from .findings import Finding
from .text import printable
from .values import day, refuse


def is_like(text: str, pattern: str) -> bool:
    """Text pasted from a report matches too, even with brackets or escapes in it."""
    if pattern in (text, printable(text)):
        return True
    with suppress(re.error):  # Python 3.9 refuses an empty range, such as [z-a]
        return fnmatchcase(text, pattern)
    return False


def is_named(name: str, pattern: str) -> bool:
    """Slot ads give an owner's domain and a slot's host, and the kernel gives neither. One pattern protects both."""
    name, pattern = name.lower(), re.sub("^@", "*@", pattern.lower())
    if "@" not in name:
        return is_like(name, pattern.partition("@")[0])
    return is_like(name, pattern) or is_like(name.partition("@")[0], pattern)


def _by_owner(finding: Finding, pattern: str) -> bool:
    """The job's owner, and each account that it ran as."""
    names = (finding.owner, finding.origin.user, *finding.origin.mixed_accounts)
    return any(is_named(name, pattern) for name in names if name)


def _by_slot(finding: Finding, pattern: str) -> bool:
    return any(is_named(slot, pattern) for slot in (*finding.traits.slots, finding.origin.slot) if slot)


def _by_command(finding: Finding, pattern: str) -> bool:
    return any(is_like(form, pattern) for command in finding.traits.commands for form in _command_forms(command))


def _command_forms(command: str) -> Iterator[str]:
    program = command.partition(" ")[0]
    yield from (command, program, os.path.basename(program))


def _by_path(finding: Finding, pattern: str) -> bool:
    """A path protects what lies below it, and whatever would take it along."""
    wanted = PurePosixPath(os.path.normpath(pattern))
    for path in map(PurePosixPath, finding.traits.paths):
        if any(is_like(str(above), str(wanted)) for above in (path, *path.parents)):
            return True
        if any(is_like(str(path), str(above)) for above in wanted.parents if not set("*?") & set(above.name)):
            return True
    return False


MATCHERS: Mapping[str, Callable[[Finding, str], bool]] = {
    "owner": _by_owner,
    "slot": _by_slot,
    "command": _by_command,
    "path": _by_path,
}


class Rule(NamedTuple):
    patterns: Mapping[str, str]  # by owner, slot, command or path; all must match
    reason: str = ""
    until: date | None = None  # its last day

    @property
    def words(self) -> str:
        return " and ".join(f"{key} {self.patterns[key]}" for key in MATCHERS if key in self.patterns)

    @property
    def has_ended(self) -> bool:
        return self.until is not None and self.until < date.today()

    def protects(self, finding: Finding) -> bool:
        return not self.has_ended and all(MATCHERS[key](finding, pattern) for key, pattern in self.patterns.items())


def read_rule(name: str, given: object) -> Rule:
    accepted = f"rules with a pattern for at least one of {', '.join(MATCHERS)}, and at most a reason and an until"
    if not isinstance(given, Mapping) or not all(
        isinstance(one, (str, int, date, type(None))) for one in given.values()
    ):
        raise refuse(name, given, accepted)
    fields = {key: str(value).strip() for key, value in given.items() if value is not None}
    reason, until = fields.pop("reason", ""), fields.pop("until", "")
    if not fields or not all(fields.values()) or not fields.keys() <= MATCHERS.keys():
        raise refuse(name, dict(given), accepted)
    if not re.match(r"[/*]|[A-Za-z]:[/\\]|\\\\", fields.get("path", "/")):  # a mixed inventory shares its rules
        raise refuse(name, fields["path"], "path patterns that start with / or *, or with a Windows drive")
    return Rule(fields, reason, day(f"until in {name}", until) if until else None)


class Exclusions:
    def __init__(self, name: str, rules: Sequence[object]) -> None:
        self._rules = [read_rule(name, rule) for rule in rules]

    def matching(self, finding: Finding) -> list[Rule]:
        return [rule for rule in self._rules if rule.protects(finding)]

    def looks_at(self, *keys: str) -> bool:
        """Whether a rule in force needs one of these traits."""
        return any(key in rule.patterns for rule in self._rules if not rule.has_ended for key in keys)
