"""One run over this host: the chosen kinds, put through the five steps."""

from __future__ import annotations

import os
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any

from .._core.cleaner import ONLY_LOOKS, Cleaner
from .._core.findings import Look
from .._core.journal import Journal
from .._core.lock import LockedError, host_lock
from .._core.marker import MARKER_FILE, switched_off
from .._core.steps import Sweep, SweptKind
from .._errors import NoAnswerError
from .._host.installation import Installation
from .._inspect.other_installations import find_others
from .installations import INSTALLATION, InEach, cleaner_of
from .kind import Kind


def installation(settings: Mapping[str, Any]) -> Installation:
    return Installation(settings["timeout"], settings["config_file"], settings["bin_dir"])


def occurs_on(condor: Installation, kind: Kind) -> bool:
    with suppress(NoAnswerError):
        return condor.exists and (kind.is_of_the_pool or any(map(condor.daemons, kind.daemons)))
    return True  # the look will say that the configuration cannot be read


def installations(settings: Mapping[str, Any]) -> list[Installation]:
    """The host's usual one, and the others that root runs there. Or the one that the settings name."""
    condor = installation(settings)
    find_others(condor)
    return [condor] if settings["config_file"] or settings["bin_dir"] else [condor, *condor.others]


def _places_of(kind: Kind, first: Installation, others: Sequence[Installation]) -> list[Installation]:
    """One that cannot be examined may have any kind."""
    return [condor for condor in (first, *([] if kind.is_of_the_pool else others)) if occurs_on(condor, kind)]


class Run:
    def __init__(self, settings: Mapping[str, Any], kinds: Sequence[tuple[Kind, Mapping[str, Any]]]) -> None:
        """`settings` are those of all kinds. Each kind comes with its own."""
        self.condor, *others = installations(settings)
        self.host = socket.gethostname()
        self.journal = Journal(run=settings.get("run"))
        self._settings = settings
        with suppress(NoAnswerError):  # an owner with a domain then matches no account
            if settings.get("only_owners") and self.condor.exists:
                settings = {**settings, "uid_domain": self.condor.config.text("UID_DOMAIN")}
        self._places = {kind.name: _places_of(kind, self.condor, others) for kind, __ in kinds}
        self._kinds = [(kind, {**settings, **own}) for kind, own in kinds if self._places[kind.name]]

    def is_only_of_the_first(self, kind: Kind) -> bool:
        """Whether the pool that the host belongs to can speak for all of this kind here."""
        return self._places[kind.name] == [self.condor]

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind, __ in self._kinds]

    def settings_of(self, name: str) -> Mapping[str, Any]:
        return next(settings for kind, settings in self._kinds if kind.name == name)

    def find(self, leave_out: Sequence[str] = ()) -> dict[str, Look]:
        """Changes nothing on the host, and so takes no lock."""
        sweep = self._sweep(True, leave_out)
        return self._completed(sweep, self._prove(sweep))

    def clean(
        self,
        kinds: Sequence[str],
        check_mode: bool,
        seen_before: frozenset[str] | None = None,
        along: Sequence[str] = (),
    ) -> dict[str, Look]:
        sweep = self._sweep(check_mode)
        with ExitStack() as stack:
            refusal = None if os.geteuid() == 0 else ("needs_root", "Only root may clear it; use become.")
            if sweep.kinds and not refusal and not check_mode:
                try:
                    stack.enter_context(host_lock(self._settings["timeout"]))
                except (LockedError, OSError) as error:
                    refusal = ("locked", str(error))
            looks = self._prove(sweep, seen_before)
            if refusal:
                sweep.hold_back_all(looks, kinds, *refusal)
            elif check_mode:
                sweep.mark_would_clear(looks, kinds, along)
            else:
                sweep.clear(looks, kinds, self.journal, along)
        return self._completed(sweep, looks)

    def _prove(self, sweep: Sweep, seen_before: frozenset[str] | None = None) -> dict[str, Look]:
        looks = sweep.prove(self._settings["confirm_delay"], seen_before)
        if note := switched_off():
            sweep.hold_back_all(looks, list(looks), "switched_off", f"{MARKER_FILE} switches cleaning off here: {note}")
        return looks

    def _completed(self, sweep: Sweep, looks: dict[str, Look]) -> dict[str, Look]:
        """With what only the reader needs, and no look should wait for."""
        sweep.measure(looks)
        sweep.list_belongings(looks)
        for kind in self.kinds:
            if kind.prevention and kind.name in looks:
                advise = cache(partial(kind.prevention, self.condor))
                with suppress(NoAnswerError, OSError):  # a hint is not worth losing the findings for
                    looks[kind.name].findings = [
                        one._replace(prevention=advise(one.reason))
                        if one.verdict == "leak"
                        and advise(one.reason) != one.prevention
                        and INSTALLATION not in one.details
                        else one
                        for one in looks[kind.name].findings
                    ]
        return looks

    def _cleaner(self, kind: Kind, settings: Mapping[str, Any]) -> Cleaner:
        if self.is_only_of_the_first(kind):
            return cleaner_of(kind, self.condor, settings, self.host)
        return InEach(kind, self._places[kind.name], settings, self.host)

    def _sweep(self, only_looks: bool, leave_out: Sequence[str] = ()) -> Sweep:
        swept = [
            SweptKind(
                kind.name,
                partial(self._cleaner, kind, {**settings, ONLY_LOOKS: only_looks}),
                kind.policy(settings),
                kind.can_clear,
            )
            for kind, settings in self._kinds
            if kind.name not in leave_out
        ]
        return Sweep(swept, self.host, self._settings["deadline"])
