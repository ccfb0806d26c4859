"""Whom the negotiator charges for a slot: a submitter, such as group_a.sub.alice@domain, and its accounting group."""

from __future__ import annotations

from collections.abc import Mapping

SUBMITTER = "submitter"  # in the details of a finding whose cores are charged
NO_GROUP = "<none>"


def group_of(submitter: str, groups: Mapping[str, str]) -> str | None:
    """The deepest group that is defined, or none. `groups` has their names, by the same in small letters."""
    name = submitter.rpartition("@")[0].lower()
    while name := name.rpartition(".")[0]:
        if name in groups:
            return groups[name]
    return None


def account_of(submitter: str, groups: Mapping[str, str]) -> str:
    """In a pool with groups, all who are in none share one quota."""
    return group_of(submitter, groups) or groups.get(NO_GROUP) or submitter
