"""Kinds that only advise: they say why a host leaks, and a person must act."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable

from .._core.cleaner import Cleaner
from .._core.findings import Cost, Finding, Look, stable_id
from .._core.options import Options
from .._host.installation import Installation
from .kind import Kind

Examine = Callable[[Installation, Mapping[str, Any]], Look]


@dataclass(frozen=True)
class Advisor(Cleaner):
    examine: Examine
    condor: Installation
    settings: Mapping[str, Any]

    def look(self, leaked: Mapping[str, str]) -> Look:
        return self.examine(self.condor, self.settings)


def advice_kind(
    name: str,
    title: str,
    daemons: tuple[str, ...],
    examine: Examine,
    options: Options | None = None,
    min_age_about: str = "",
    follows_leaks: bool = False,
) -> Kind:
    cleaner = partial(Advisor, examine)
    return Kind(name, title, daemons, options or {}, cleaner, min_age_about=min_age_about, follows_leaks=follows_leaks)


def advice(kind: str, host: str, subject: str, reason: str, evidence: str, **details: Any) -> Finding:
    identity = stable_id(kind, host, subject, reason)
    return Finding(identity, kind, subject, "advice", reason, evidence, details=details, is_settled=True)


def losing(found: Finding, cost: Cost) -> Finding:
    """Advice whose cost counts as lost, once a second look has shown it too."""
    return found._replace(cost=cost, is_settled=False)
