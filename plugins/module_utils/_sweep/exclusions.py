"""What the administrator has told us to leave alone."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Callable

from .findings import Finding
from .text import printable
from .values import refuse


def _like(text: str, pattern: str) -> bool:
    """Text pasted from a report matches too, even with brackets or escapes in it."""
    return pattern in (text, printable(text)) or fnmatchcase(text, pattern)


def _by_name(names: Sequence[str], pattern: str) -> bool:
    return any(_like(form.lower(), pattern.lower()) for name in names for form in (name, name.partition("@")[0]))


def _by_owner(finding: Finding, pattern: str) -> bool:
    # Slots name an owner with a domain and the kernel without, and one pattern must protect both.
    owner = finding.owner or ""
    return bool(owner) and _by_name([owner], pattern if "@" in owner else pattern.partition("@")[0] or pattern)


def _by_slot(finding: Finding, pattern: str) -> bool:
    return _by_name(finding.traits.slots, pattern)


def _by_command(finding: Finding, pattern: str) -> bool:
    return any(_like(form, pattern) for command in finding.traits.commands for form in _command_forms(command))


def _command_forms(command: str) -> Iterator[str]:
    program = command.partition(" ")[0]
    yield from (command, program, os.path.basename(program))


def _by_path(finding: Finding, pattern: str) -> bool:
    """A path protects what lies below it, and whatever would take it along."""
    wanted = PurePosixPath(os.path.normpath(pattern))
    for path in map(PurePosixPath, finding.traits.paths):
        if any(_like(str(above), str(wanted)) for above in (path, *path.parents)):
            return True
        if any(_like(str(path), str(above)) for above in wanted.parents if not set("*?") & set(above.name)):
            return True
    return False


MATCHERS: Mapping[str, Callable[[Finding, str], bool]] = {
    "owner": _by_owner,
    "slot": _by_slot,
    "command": _by_command,
    "path": _by_path,
}


class Exclusions:
    """Each rule maps some of owner, slot, command and path to a shell pattern, and applies when all of them match."""

    def __init__(self, name: str, rules: Sequence[Mapping[str, str | None]]) -> None:
        self._rules = [{key: value for key, value in rule.items() if value is not None} for rule in rules]
        for rule in self._rules:
            if not rule or not all(rule.values()) or not rule.keys() <= MATCHERS.keys():
                raise refuse(name, rule, f"rules with a pattern for at least one of {', '.join(MATCHERS)}")
            if not rule.get("path", "/").startswith(("/", "*")):
                raise refuse(name, rule["path"], "path patterns that start with / or *")

    def matching(self, finding: Finding) -> str | None:
        """The first rule that protects it, in words."""
        for rule in self._rules:
            if all(MATCHERS[key](finding, pattern) for key, pattern in rule.items()):
                return " and ".join(f"{key} {pattern}" for key, pattern in rule.items())
        return None
