"""A Windows host's configuration as it would be with other text in our file, and what speaks against it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._configure import dropin, restarts
from ...module_utils._configure.faults import PLACEHOLDER, Fault
from ...module_utils._configure.value_checks import bad_values
from ...module_utils._core.text import printable, shortened
from ...module_utils._errors import NoAnswerError
from ...module_utils._host.installation import Installation
from ...module_utils._inspect.dedication import OLD_KNOB, REGEXP, declaring_knob
from ...module_utils._inspect.origins import ENVIRONMENT, parse_dump
from . import dedication
from .modules import Result, RunModule

WATCHED = (*restarts.FRAGILE, "DAEMON_LIST", OLD_KNOB, REGEXP, dedication.AS_OWNER)


class Remote(Installation):
    """Each question costs a task, so none is asked twice."""

    def __init__(self, run_module: RunModule, wishes: Mapping[str, Any]) -> None:
        super().__init__(wishes["timeout"])
        self._run_module = run_module
        self._shared = {name: wishes[name] for name in ("config_file", "bin_dir", "name") if wishes[name]}
        self._shared["timeout"] = f"{wishes['timeout']:f}"
        self._answers: dict[str, str] = {}

    def step(self, name: str, **arguments: Any) -> Result:
        return self._run_module("win_condor_config_step", {**self._shared, "step": name, **arguments})

    def answer(self, name: str, **arguments: Any) -> Result:
        result = self.step(name, **arguments)
        if result.get("failed"):
            said = f"{result.get('msg', '')} {shortened(result.get('module_stderr', ''), 400)}"
            raise NoAnswerError(printable(said.strip()))
        return result

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        question = repr((arguments, environment))
        if question not in self._answers:
            answer = self.answer("evaluate", arguments=list(arguments), environment=dict(environment or {}))
            self._answers[question] = answer["output"].replace("\r\n", "\n")
        return self._answers[question]


class Trial:
    def __init__(self, remote: Remote, text: str) -> None:
        self._remote = remote
        self.text = text
        self.knobs = dropin.knobs_of(text)
        self.told = remote.answer("try", text=text, knobs=[*self.knobs, *WATCHED])
        self.names = sorted({*self.knobs, *dropin.knobs_of(self.told.get("text", ""))})
        views, live = self.told.get("views", {}), self.told.get("live", {})
        self.views = {name: parse_dump(dump, evaluator=remote.evaluate) for name, dump in views.items()}
        self.live = {name: parse_dump(dump, of_daemon=True) for name, dump in live.items()}

    @property
    def is_needed(self) -> bool:
        """Also where the file is right and a daemon has not read it."""
        return self.text != self.told["text"] or any(self._pending(name) for name in self.names)

    def _pending(self, name: str) -> list[str]:
        """The daemons that hold another value. `$(PID)` or `$RANDOM_INTEGER()` comes out differently each time."""
        pairs = {
            one: (held.knob(name), self.views[one].knob(name)) for one, held in self.live.items() if one in self.views
        }
        return [daemon for daemon, (held, new) in pairs.items() if held.raw != new.raw and held.value != new.value]

    def overrides(self) -> Iterator[str]:
        for daemon, view in self.views.items():
            for name, value in self.knobs.items():
                knob, held = view.knob(name), self.live.get(daemon, view).knob(name)
                if held.at == ENVIRONMENT and held.value != value:
                    yield f"{name} is overridden by _CONDOR_{name} in the environment of the daemons"
                elif knob.is_built_in and knob.raw != value:
                    yield f"{name} cannot be set from {self.told['path']}: HTCondor skips the file, or fixes the knob"
                elif (knob.file or "").lower() != self.told["path"].lower() and not _carries_on(name, value, knob.raw):
                    yield f"{name} is overridden at {knob.at}"

    def bad_values(self) -> Iterator[Fault]:
        for view in self.views.values():
            yield from (Fault(*bad) for bad in bad_values(self._remote, view))
            yield from (Fault(knob, "is a placeholder") for knob in view.knobs.values() if PLACEHOLDER in knob.raw)

    def unsafe_dedication(self) -> Fault | None:
        starter = self.views.get("STARTER")
        why = starter and dedication.why_unsafe(starter)
        return Fault(starter.knob(str(declaring_knob(starter))), f"is not safe: {why}") if starter and why else None

    @property
    def touches_dedication(self) -> bool:
        """Whether this run could be what puts an unsafe dedication into force."""
        own = (OLD_KNOB, REGEXP, dedication.AS_OWNER)
        ours = any(name.endswith((*own, "_USER")) for name in self.knobs)
        return ours or any(self._pending(name) for name in own)

    def restart_reasons(self) -> Iterator[str]:
        """Ours, and other people's pending edits that a reconfig would put into force to the harm of jobs."""
        for daemon in (name for name in self.live if name not in self.views):
            yield f"a reconfig would stop {daemon}, which DAEMON_LIST ({self._master_list}) no longer has"
        for name in dict.fromkeys([*self.names, *restarts.FRAGILE]):
            for daemon in self._pending(name):
                knob, held = self.views[daemon].knob(name), self.live[daemon].knob(name)
                is_set = name in self.names or (held.at != ENVIRONMENT and not (knob.is_built_in and held.is_built_in))
                if is_set and restarts.needs_restart(knob, daemon, f"condor_{daemon.lower()}"):
                    yield str(Fault(knob, "needs a restart. Let the jobs end, stop HTCondor, and run this again"))

    @property
    def _master_list(self) -> str:
        return self.views["MASTER"].knob("DAEMON_LIST").at


def _carries_on(name: str, ours: str, final: str) -> bool:
    """Whether a later file has the same value, or adds to a list as we do."""
    own_part, references = re.subn(rf"\$\({re.escape(name)}\)", " ", ours, flags=re.IGNORECASE)
    return ours == final or (bool(references) and set(own_part.split()) <= set(final.split()))
