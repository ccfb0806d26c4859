"""One kind over all installations of HTCondor on a host. Each is judged by its own daemons alone."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

from .._core.cleaner import Cleaner
from .._core.findings import Finding, Look, stable_id, unchecked
from .._core.parts import SHARE_OF_DEADLINE, Blind, Parts
from .._errors import NoAnswerError
from .._host.installation import Installation
from .._host.releases import too_old
from .kind import Kind

INSTALLATION = "installation"  # in the details of what was found in another one: its configuration file
OTHER_INSTALLATION = "other_installation"
THIS_HOST = ""  # as a budget's scope


def cleaner_of(kind: Kind, condor: Installation, settings: Mapping[str, Any], host: str) -> Cleaner:
    if condor.label and condor.doubt:
        return Blind(unchecked(kind.name, host, condor.label, OTHER_INSTALLATION, condor.doubt))
    if why := too_old(condor.version):
        return Blind(unchecked(kind.name, host, host, "too_old", why))
    return kind.cleaner(condor, settings)


def _settings_for(condor: Installation, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Alternate roots, and answers from the pool, are the first installation's. Another's queue would disown all."""
    if not condor.label:
        return settings
    return {**settings, **_place_of(condor), "alternate_roots": [], "carried": None}


def _place_of(condor: Installation) -> dict[str, str]:
    """The options that name another installation, even once its master has stopped."""
    place = {
        "config_file": condor.config_file,
        "bin_dir": condor.bin_dir != condor.others[0].bin_dir and condor.bin_dir,
    }
    return {name: value for name, value in place.items() if value}


class _InOne(Cleaner):
    def __init__(self, kind: Kind, condor: Installation, settings: Mapping[str, Any], host: str) -> None:
        self._make = partial(cleaner_of, kind, condor, settings, host)
        self._condor = condor
        self._details = {INSTALLATION: condor.label, **_place_of(condor)} if condor.label else {}
        self._prevention = cache(partial(kind.prevention or (lambda *__: ""), condor))

    @cached_property
    def _cleaner(self) -> Cleaner:
        """Made during the first look, so that a failure stops no other installation."""
        return self._make()

    def look(self, leaked: Mapping[str, str]) -> Look:
        look = self._cleaner.look(leaked)
        if self._condor.label:
            look.findings = list(map(self._labelled, look.findings))
            look.jobs = {self._apart(scope): count for scope, count in look.jobs.items()}
        return look

    def _labelled(self, finding: Finding) -> Finding:
        prevention, origin = "", finding.origin
        with suppress(NoAnswerError, OSError):
            prevention = self._prevention(finding.reason) if finding.verdict == "leak" else finding.prevention
        return finding._replace(
            details={**finding.details, **self._details},
            origin=origin._replace(schedd=self._apart(origin.schedd)) if origin.schedd else origin,
            scope=self._apart(finding.scope),
            prevention=prevention,
        )

    def _apart(self, name: str) -> str:
        """The schedds of two installations have the same name, that of the host. A path needs no label."""
        return name if name == THIS_HOST or os.path.isabs(name) else f"{self._condor.label}:{name}"

    def by_part(self, leaks: Sequence[Finding]) -> Iterable[tuple[Cleaner, Sequence[Finding]]]:
        return self._cleaner.by_part(leaks)


class InEach(Parts):
    def __init__(self, kind: Kind, condors: Sequence[Installation], settings: Mapping[str, Any], host: str) -> None:
        share = {**settings, "deadline": settings["deadline"] * SHARE_OF_DEADLINE / len(condors)}
        parts = {one.label or host: _InOne(kind, one, _settings_for(one, share), host) for one in condors}
        super().__init__(kind.name, host, parts, settings["deadline"])

    def reconcile(self, looks: Mapping[str, Look]) -> None:
        """Two can see one thing, and can give two things one id."""
        seen: dict[str, list[Finding]] = {}
        for finding in (finding for look in looks.values() for finding in look.findings):
            seen.setdefault(finding.id, []).append(finding)
        for name, look in looks.items():
            own = (_once(finding, seen[finding.id], name) for finding in look.findings)
            look.findings = [finding for finding in own if finding]
        # Some kinds count all the host's starters, whoever started them.
        counts = [look.jobs.pop(THIS_HOST) for look in looks.values() if THIS_HOST in look.jobs]
        if counts:
            next(iter(looks.values())).jobs[THIS_HOST] = max(counts)


def _once(finding: Finding, same_id: Sequence[Finding], name: str) -> Finding | None:
    if finding.verdict == "leak":  # the id names the very thing, and all that see it must call it a leak
        return finding if finding is same_id[0] and all(one.verdict == "leak" for one in same_id) else None
    is_a_path = os.path.isabs(finding.subject)  # and so the same thing to all
    alike = (one for one in same_id if one.verdict != "leak" and (is_a_path or one.evidence == finding.evidence))
    if finding is not next(alike):
        return None
    if is_a_path or INSTALLATION not in finding.details:
        return finding
    words = f"{finding.evidence} This is about the HTCondor of {name}."
    return finding._replace(id=stable_id(finding.id, name), evidence=words)
