"""The `System` of a Windows host, as the controller reaches it. Each question runs a module, so they go in batches."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...module_utils._configure import dropin
from ...module_utils._configure.problems import Problem
from ...module_utils._core.text import printable, shortened
from ...module_utils._errors import NoAnswerError
from ...module_utils._host.processes import Process
from ...module_utils._inspect import master
from ...module_utils._inspect.master import Running
from ...module_utils._inspect.origins import TracedConfig, TracedInstallation
from .._ansible import Result
from . import slot_users
from .steps import MODULE

RunModule = Callable[[str, Mapping[str, Any]], Result]  # takes the module's name and its arguments
Question = tuple[tuple[str, ...], tuple[tuple[str, str], ...]]  # a command and its environment


class Windows:
    settling_seconds = 10.0  # the master is asked who has ended, and a startd first polls its slots after five
    way_to_restart = "Let the jobs end, stop HTCondor, and run this again"
    way_to_be_allowed = (
        "Add it to ALLOW_ADMINISTRATOR in condor_config.local and restart HTCondor, or run as SYSTEM, which the "
        "installer allows: ansible_become=true ansible_become_method=runas ansible_become_user=SYSTEM"
    )

    def __init__(self, run_module: RunModule, params: Mapping[str, Any]) -> None:
        self._run_module, self._name = run_module, params["name"]
        self._shared = {name: params[name] for name in ("config_file", "bin_dir") if params[name]}
        self._shared.update(timeout=f"{params['timeout']:f}", run={"id": secrets.token_hex(8)})
        self._logs: dict[str, bool] = {}
        self.alike = {"-subsystem": ["MASTER", "STARTD", "STARTER"]}  # what is asked of one is asked of all
        self.evaluated: dict[Question, Result] = {}
        self.path = ""
        self._found = self.step("read")
        self.path, self.text = self._found.get("path", ""), self._found.get("text", "")
        self.is_installed, self.is_unfinished = bool(self.path), bool(self._found.get("is_unfinished"))
        if self._found.get("exists"):
            dropin.require_ours(self.path, self.text)

    def step(self, name: str, **arguments: Any) -> Result:
        request = {"do": name, "name": self._name, "path": self.path, **arguments}
        result = self._run_module(MODULE, {**self._shared, "step": "configure", "request": request})
        if result.get("failed"):
            said = f"{result.get('msg', '')} {shortened(result.get('module_stderr', ''), 400)}"
            raise NoAnswerError(printable(said.strip()))
        self._has_master = bool(result.get("has_master"))
        return result

    def with_text(self, text: str) -> TracedInstallation:
        return _Remote(self, text)

    def as_it_is(self) -> TracedInstallation:
        return _Remote(self, None)

    def write(self, text: str) -> None:
        """No lock lasts from one module to the next, so the host sees to it that the file is still ours."""
        try:
            self.step("write", text=text, replaces=self._found["text"])
        except NoAnswerError:
            self.is_unfinished = True  # it may be only the reply that was lost
            raise
        self._found["text"] = text

    def note(self, event: str, entry: Mapping[str, Any], is_unfinished: bool = False) -> None:
        self.step("note", event=event, journal=dict(entry), is_unfinished=is_unfinished)

    def unusable_logs(self, paths: Collection[str]) -> list[str]:
        if new := [path for path in paths if path and path not in self._logs]:
            self._logs.update(zip(new, self.step("try_logs", paths=new)["are_usable"]))
        return [path for path, is_usable in self._logs.items() if not is_usable]

    def job_start_problems(
        self, starter: TracedConfig, startd: Process | None, to_create: Collection[str]
    ) -> Iterator[Problem]:
        return slot_users.problems(starter, self._found["machine"], self._found["accounts"])

    def lacks_gids(self, starter: TracedConfig, startd: Process) -> bool:
        return False

    def running_daemons(self, condor: TracedInstallation) -> dict[str, Running]:
        ad = {}
        with suppress(NoAnswerError):
            ad = master.ask_who(condor)
        if not self._has_master:
            return {}
        if "NUMDAEMONS" not in ad or "MASTER_PID" not in ad:
            raise NoAnswerError("HTCondor runs, but no master tells condor_who about its daemons")
        running = master.daemons_in(ad, lambda name, pid: Process(pid, 0, 0, condor.program_of(name), "R"))
        self.alike["-address"] = [one.address for one in running.values() if one.address]
        return running

    def ended(self, condor: TracedInstallation, running: Mapping[str, Running]) -> list[str]:
        pids = {name: one.process.pid for name, one in self.running_daemons(condor).items()}
        return [name for name, one in running.items() if pids.get(name) != one.process.pid]

    def has_master(self, condor: TracedInstallation) -> bool:
        return self._has_master

    def start_master(self) -> None:
        if self._found["is_service"]:
            self.step("restart")

    def force_reconfig(self, old_master: Running, trouble: str) -> None:
        """Windows has no signal for that, so the service is restarted. The host refuses while a job runs."""
        if re.search("DENIED|AUTHENTICATE", trouble):  # a master that is only slow is no reason for that
            self.start_master()


class _Remote(TracedInstallation):
    """HTCondor's programs, with that text in our file or with the real files."""

    def __init__(self, windows: Windows, text: str | None) -> None:
        super().__init__(0, bin_dir="/")  # so that none is looked for on the controller
        self._windows, self._text = windows, text
        self._ahead: dict[Question, Result] = {}
        self._spellings = re.compile(r"[\\/]+".join(map(re.escape, windows.path.split("\\"))), re.IGNORECASE)

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        variables = tuple((environment or {}).items())
        question, is_lasting = ((program, *arguments), variables), arguments[0] == "-macro"
        answers = self._windows.evaluated if is_lasting else self._ahead
        if question not in answers:
            others = self._windows.alike.get(arguments[0], []) if program == "condor_config_val" else []
            questions = list({question, *(((program, arguments[0], one, *arguments[2:]), variables) for one in others)})
            commands = [{"words": list(words), "environment": dict(given)} for words, given in questions]
            answers.update(zip(questions, self._windows.step("run", text=self._text, commands=commands)["answers"]))
        answer = answers[question] if is_lasting else answers.pop(question)
        if "trouble" in answer:
            raise NoAnswerError(printable(answer["trouble"]))
        return self._spellings.sub(lambda __: self._windows.path, answer["output"].replace("\r\n", "\n"))
