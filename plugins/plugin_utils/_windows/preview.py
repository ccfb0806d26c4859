"""A Windows host's configuration as it would be with other text in our file, and what speaks against it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...module_utils._configure import dropin, problems, restarts
from ...module_utils._configure.problems import Problem
from ...module_utils._core.text import printable, shortened
from ...module_utils._errors import NoAnswerError
from ...module_utils._host.installation import Installation
from ...module_utils._inspect.dedication import AS_OWNER, OLD_KNOB, REGEXP, declaring_knob
from ...module_utils._inspect.origins import ENVIRONMENT, parse_dump
from .._ansible import Result
from . import dedication
from .steps import MODULE

RunModule = Callable[[str, Mapping[str, Any]], Result]  # takes the module's name and its arguments
WATCHED = (*restarts.FRAGILE, "DAEMON_LIST", OLD_KNOB, REGEXP, AS_OWNER)


class Remote(Installation):
    """HTCondor on the Windows host. Each question runs a module there, so none is asked twice."""

    def __init__(self, run_module: RunModule, params: Mapping[str, Any]) -> None:
        super().__init__(params["timeout"])
        self._run_module = run_module
        self._shared = {name: params[name] for name in ("config_file", "bin_dir", "name") if params[name]}
        self._shared["timeout"] = f"{params['timeout']:f}"
        self._answers: dict[str, str] = {}

    def step(self, name: str, **arguments: Any) -> Result:
        return self._run_module(MODULE, {**self._shared, "step": name, **arguments})

    def ask(self, name: str, **arguments: Any) -> Result:
        result = self.step(name, **arguments)
        if result.get("failed"):
            said = f"{result.get('msg', '')} {shortened(result.get('module_stderr', ''), 400)}"
            raise NoAnswerError(printable(said.strip()))
        return result

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        question = repr((arguments, environment))
        if question not in self._answers:
            answer = self.ask("evaluate", arguments=list(arguments), environment=dict(environment or {}))
            self._answers[question] = answer["output"].replace("\r\n", "\n")
        return self._answers[question]


class Preview:
    def __init__(self, remote: Remote, text: str) -> None:
        self._remote = remote
        self.text = text
        self.knobs = dropin.knobs_of(text)
        self.answer = remote.ask("try", text=text, knobs=[*self.knobs, *WATCHED])
        self.names = sorted({*self.knobs, *dropin.knobs_of(self.answer.get("text", ""))})
        views, live = self.answer.get("views", {}), self.answer.get("live", {})
        self.views = {name: parse_dump(dump, evaluator=remote.evaluate) for name, dump in views.items()}
        self.live = {name: parse_dump(dump, of_daemon=True) for name, dump in live.items()}

    @property
    def is_needed(self) -> bool:
        """Also where the file is right and a daemon has not read it."""
        return self.text != self.answer["text"] or any(self._pending(name) for name in self.names)

    @property
    def differs_in(self) -> list[str]:
        old = dropin.knobs_of(self.answer["text"])
        return [name for name in self.names if old.get(name) != self.knobs.get(name) or self._pending(name)]

    def _pending(self, name: str) -> list[str]:
        """The daemons that hold another value."""
        both = (daemon for daemon in self.live if daemon in self.views)
        return [daemon for daemon in both if self.live[daemon].knob(name).differs_from(self.views[daemon].knob(name))]

    def overrides(self) -> Iterator[problems.Refusal]:
        return problems.overrides(self.knobs, self.answer["path"], self.views, self.live, self._has_our_value)

    def _has_our_value(self, daemon: str, name: str) -> bool:
        """Whether our file sets it last, or we add to a list and a later file adds more."""
        knob = self.views[daemon].knob(name)
        own_part, references = re.subn(rf"\$\({re.escape(name)}\)", " ", self.knobs[name], flags=re.IGNORECASE)
        is_added_to = bool(references) and set(own_part.split()) <= set(knob.raw.split())
        return is_added_to or (knob.file or "").lower() == self.answer["path"].lower()

    def bad_values(self) -> list[Problem]:
        return [problem for view in self.views.values() for problem in problems.value_problems(self._remote, view)]

    def unsafe_dedication(self) -> Problem | None:
        starter = self.views.get("STARTER")
        why = starter and dedication.why_unsafe(starter)
        return Problem(starter.knob(str(declaring_knob(starter))), f"is not safe: {why}") if starter and why else None

    @property
    def touches_dedication(self) -> bool:
        """Whether this run could be what puts an unsafe dedication into force."""
        own = (OLD_KNOB, REGEXP, AS_OWNER)
        ours = any(name.endswith((*own, "_USER")) for name in self.knobs)
        return ours or any(self._pending(name) for name in own)

    def restart_reasons(self) -> Iterator[str]:
        """Ours, and other people's pending edits that a reconfig would put into force to the harm of jobs."""
        for daemon in (name for name in self.live if name not in self.views):
            at = self.views["MASTER"].knob("DAEMON_LIST").at
            yield f"a reconfig would stop {daemon}, which DAEMON_LIST ({at}) no longer has"
        for name in dict.fromkeys([*self.names, *restarts.FRAGILE]):
            for daemon in self._pending(name):
                knob, held = self.views[daemon].knob(name), self.live[daemon].knob(name)
                is_set = name in self.names or (held.at != ENVIRONMENT and not (knob.is_built_in and held.is_built_in))
                if is_set and restarts.needs_restart(knob, daemon, f"condor_{daemon.lower()}"):
                    yield str(Problem(knob, "needs a restart"))
