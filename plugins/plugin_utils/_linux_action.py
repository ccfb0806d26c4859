"""The base of every action that runs one of the collection's Python modules."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._errors import NoAnswerError
from ._action import Action

OLDEST_PYTHON = (3, 9)
TIDYING_SECONDS = 60


class LinuxAction(Action):
    def run_on_host(
        self, module: str | None = None, arguments: Mapping[str, Any] | None = None, deadline: float | None = None
    ) -> dict[str, Any]:
        """By default the task's own module and arguments."""
        in_background = bool(self._task.async_val)
        name = module and f"poolkeeper.htcondor.{module}"
        given = None if arguments is None else dict(arguments)
        try:
            with self.host_deadline(deadline):
                result: dict[str, Any] = self._execute_module(
                    name, given, task_vars=self.variables, wrap_async=in_background
                )
        except NoAnswerError as error:
            return {"failed": True, "msg": str(error)}
        if module:
            result.pop("invocation", None)  # it would repeat every id and question
        # The result counts, whatever becomes of the host from here on.
        patience = min(deadline or TIDYING_SECONDS, TIDYING_SECONDS)
        with suppress(NoAnswerError, AnsibleConnectionFailure), self.host_deadline(patience):
            # An old Python cannot even read the module, so only the controller can explain.
            if "module_stderr" in result and not self.is_windows and (message := self._too_old()):
                result = {"failed": True, "msg": message}
            if not in_background:
                self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        return result

    def _too_old(self) -> str | None:
        python = (self._used_interpreter or "python3").removeprefix("#!")
        answer = self._low_level_execute_command(f"{python} -V", sudoable=False)
        version = re.search(r"Python (\d+)\.(\d+)", answer["stdout"] + answer["stderr"])
        if not version or (int(version[1]), int(version[2])) >= OLDEST_PYTHON:
            return None
        return (
            f"{python} is {version[0]}, and poolkeeper.htcondor needs 3.9 or newer. Install one with its psutil "
            "(on RHEL 8, python39 and python39-psutil), and name it in ansible_python_interpreter."
        )
