"""One change to our file, examined before anything is touched."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from .._errors import NoAnswerError, PoolkeeperError
from .._host.processes import Process
from .._inspect.master import Running
from .._inspect.origins import Knob, TracedConfig, TracedInstallation
from . import dropin, restarts
from .dropin import Section
from .problems import Problem, Refusal, Views, overrides, problems_in, views_of
from .system import System
from .value_checks import bad_values

MARK = "poolkeeper_was_here"
MOST_SHOWN = 10
_ABSOLUTE = re.compile(r"/|\\\\|[A-Za-z]:[\\/]")
PENDING_EDIT = "Undo that edit, or restart HTCondor once its jobs have ended"


class Rollback(NamedTuple):
    text: str
    condor: TracedInstallation  # as it is with that text


class Host:
    """HTCondor on this host before the change."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.path, self.text = system.path, system.text
        self.site = system.with_text("")  # all but our file
        try:
            self.site_names = self.site.daemon_names
        except NoAnswerError as error:  # it has the file and the line
            raise PoolkeeperError(f"{str(error).rstrip('.')}. Mend what keeps HTCondor from reading that.") from error
        self.before = system.with_text(self.text) if self.text else self.site
        try:
            self.before.daemon_names  # noqa: B018
        except NoAnswerError:  # somebody has broken our file
            self.before = self.site

    @cached_property
    def running(self) -> dict[str, Running]:
        return self.system.running_daemons(self.before)

    def running_as(self, program: str) -> list[Running]:
        return [daemon for daemon in self.running.values() if daemon.process.name == program]

    @property
    def startd(self) -> Process | None:
        return next((daemon.process for daemon in self.running_as("condor_startd")), None)


class Change:
    def __init__(self, host: Host, text: str, to_create: Collection[str]) -> None:
        """`to_create` has the accounts and the programs that are made before the file is written."""
        self.host = host
        self.text = text
        self.knobs = dropin.knobs_of(text)
        self.names = sorted({*self.knobs, *dropin.knobs_of(host.text)})  # those that the daemons must apply
        self.earlier = views_of(host.before)
        self.after = host.before if text == host.text and host.before is not host.site else host.system.with_text(text)
        self.views = self.earlier if self.after is host.before else views_of(self.after)
        self._problems = problems_in(host.system, self.after, self.views, host.startd, to_create)
        self._changed = {name for view in self.views for name in self._differences(view)}
        asked = {*self.names, *self._changed, *restarts.FRAGILE, *restarts.GIDS, "DAEMON_LIST"}
        asked |= {problem.knob.name for problem in self._problems}
        try:
            running = self.with_address(host.running)
            self._live = {name: self.after.live(one.address, asked) for name, one in running.items()}
        except NoAnswerError as error:
            remedy = "Run this again once every daemon answers, or while HTCondor is stopped"
            raise PoolkeeperError(f"{str(error).rstrip('.')}. {remedy}.") from error

    def with_address(self, running: dict[str, Running]) -> dict[str, Running]:
        return {name: daemon for name, daemon in running.items() if daemon.address and name in self.views}

    def _differences(self, view: str) -> Iterator[str]:
        """The knobs that our file changes, directly or through `$(...)`."""
        old, new = self.earlier.get(view, self.earlier["MASTER"]), self.views[view]
        for name in old.knobs.keys() | new.knobs.keys():
            was, now = old.knob(name), new.knob(name)
            if was.value != now.value and (name in self.names or self._refers_to_ours(now.raw + " " + was.raw, new)):
                yield name

    def _refers_to_ours(self, raw: str, view: TracedConfig, seen: frozenset[str] = frozenset()) -> bool:
        used = {name.upper() for name in re.findall(r"\$\w*\(([\w.]+)", raw)} - seen
        return any(name in self.names or self._refers_to_ours(view.knob(name).raw, view, seen | used) for name in used)

    @property
    def is_needed(self) -> bool:
        """Also where the file is right and a daemon has not read it."""
        # A run that was killed after it removed a knob has left no other sign that the daemons still hold it.
        is_unfinished = self.host.running and self.host.system.is_unfinished
        return bool(self.text != self.host.text or is_unfinished or self.not_applied(self._live) or self.restart_for)

    @property
    def differs_in(self) -> list[str]:
        """The knobs that our file, or a daemon, does not have as they are wanted."""
        old = dropin.knobs_of(self.host.text)
        return [
            name
            for name in self.names
            if old.get(name) != self.knobs.get(name)
            or any(held.knob(name).differs_from(self.views[one].knob(name)) for one, held in self._live.items())
        ]

    def not_applied(self, live: Views) -> list[str]:
        return [
            f"{daemon} does not hold the new value of {name}"
            for daemon, held in live.items()
            for name in self.names
            if held.knob(name).differs_from(self.views[daemon].knob(name))
        ]

    @cached_property
    def restart_for(self) -> list[str]:
        """Those of our knobs that only a restart puts into force."""
        ours = {*self.knobs, *self._changed}
        names = {
            name
            for daemon, held in self._live.items()
            for name in ours
            if held.knob(name).value != (knob := self.views[daemon].knob(name)).value
            and restarts.needs_restart(knob, daemon, self.host.running[daemon].process.name)
        }
        if "DAEMON_LIST" in ours and self._dropped_daemons:
            names.add("DAEMON_LIST")
        if ours & set(restarts.GIDS) and self.lacks_gids(self.host.startd):
            names.add(restarts.GIDS[0])
        return sorted(names)

    def lacks_gids(self, startd: Process | None) -> bool:
        return bool(startd and "STARTER" in self.views and self.host.system.lacks_gids(self.views["STARTER"], startd))

    @property
    def _dropped_daemons(self) -> list[str]:
        listed = self._live["MASTER"].words("DAEMON_LIST") if self._live else []
        return [name for name in map(str.upper, listed) if name in self.host.running and name not in self.views]

    @cached_property
    def tolerated(self) -> list[Problem]:
        """Problems in other people's files that this run does not put into force."""
        host = self.host
        earlier = problems_in(host.system, host.before, self.earlier, host.startd, ()) if self._problems else []
        theirs = [problem for problem in self._problems if problem in earlier and problem.knob.file != self.host.path]
        return [problem for problem in theirs if not self.is_needed or self._is_in_force(problem)]

    def _is_in_force(self, problem: Problem) -> bool:
        holders = [daemon for daemon in self._live if self.views[daemon].knob(problem.knob.name) == problem.knob]
        return bool(holders) and all(self._live[one].text(problem.knob.name) == problem.knob.value for one in holders)

    def require_safe(self) -> None:
        refuse([*self._bad(self._problems), *self._overrides(self.views), *self._dangerous_edits(self.views)])

    def require_as_previewed(self) -> TracedInstallation:
        """The real files, once ours is written. Somebody may have edited one since the preview."""
        real = self.host.system.as_it_is()
        views = views_of(real)
        if views.keys() != self.views.keys():
            refuse([Refusal("DAEMON_LIST changed while the file was being checked", "Run this again")])
        problems = problems_in(self.host.system, real, views, self.host.startd, ())
        refuse([*self._bad(problems), *self._overrides(views), *self._dangerous_edits(views)])
        return real

    def rollback(self) -> Rollback:
        """The old text, without any bad edit that somebody has made in it. The daemons have never read that edit."""
        host = self.host
        back, views = Rollback(host.text, host.before), self.earlier
        if host.text and host.before is host.site:
            back = self._without(())
            views = views_of(back.condor)
        bad = (knob for view in views.values() for knob, __ in bad_values(back.condor, view)) if back.text else ()
        broken = {knob.name.upper() for knob in bad if knob.file == host.path}
        return self._without(broken) if broken else back

    def _without(self, names: Collection[str]) -> Rollback:
        """The assignments of the old text, apart from these."""
        sections = [
            Section(title or "settings", {name: value for name, value in knobs.items() if name.upper() not in names})
            for title, knobs in dropin.sections_of(self.host.text).items()
        ]
        text = dropin.render(sections)
        return Rollback(text, self.host.system.with_text(text))

    def _bad(self, problems: list[Problem]) -> list[Refusal]:
        return [problem.refusal for problem in problems if problem not in self.tolerated]

    def _overrides(self, views: Views) -> Iterator[Refusal]:
        def has_our_value(daemon: str, name: str) -> bool:
            return views[daemon].knob(name).file == self.host.path or self._is_added_to(daemon, name)

        return overrides(self.knobs, self.host.path, views, self._live, has_our_value)

    def _is_added_to(self, daemon: str, name: str) -> bool:
        """Whether later files only add to our value. Then a marker put in place of ours shows in the final value."""
        try:
            return MARK in self.host.system.with_text(f"{self.text}\n{name} = {MARK}\n").view(daemon).text(name)
        except NoAnswerError:
            return False

    def _dangerous_edits(self, views: Views) -> Iterator[Refusal]:
        """Other people's pending edits that a reconfig would put into force, to the harm of jobs."""
        if not self.is_needed:
            return
        if "DAEMON_LIST" not in self.restart_for and self._dropped_daemons:
            at = self.views["MASTER"].knob("DAEMON_LIST").at
            names = " and ".join(self._dropped_daemons)
            yield Refusal(f"a reconfig would stop {names}, which DAEMON_LIST ({at}) no longer has", PENDING_EDIT)
        for daemon, held in self._live.items():
            for knob in map(views[daemon].knob, restarts.FRAGILE):
                if knob.name.upper() not in self.restart_for and _is_pending(knob, held.knob(knob.name)):
                    complaint = "is a pending edit that needs a restart, and a reconfig could harm jobs"
                    yield Problem(knob, complaint, PENDING_EDIT).refusal


def _is_pending(knob: Knob, held: Knob) -> bool:
    """A daemon's environment and arguments outlast a reconfig. A default path moves with LOCAL_DIR."""
    is_from_files = bool(held.file) or held.is_built_in
    is_set_by_site = not (knob.is_built_in and held.is_built_in) or bool(_ABSOLUTE.match(knob.value))
    return knob.value != held.value and is_from_files and is_set_by_site


def refuse(refusals: list[Refusal]) -> None:
    if distinct := list(dict.fromkeys(refusals)):
        causes, remedies = zip(*distinct[:MOST_SHOWN])
        more = f"; and {len(distinct) - MOST_SHOWN} more" if len(distinct) > MOST_SHOWN else ""
        raise PoolkeeperError(f"{'; '.join(causes)}{more}. {'. '.join(dict.fromkeys(remedies))}.")
