"""The base of every action that runs one of the collection's Python modules."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase

OLDEST_PYTHON = (3, 9)


class LinuxAction(ActionBase):
    def run_on_host(
        self, variables: dict[str, Any], module: str | None = None, arguments: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """By default the task's own module and arguments."""
        in_background = bool(self._task.async_val)
        try:
            result: dict[str, Any] = self._execute_module(
                module, None if arguments is None else dict(arguments), task_vars=variables, wrap_async=in_background
            )
            # An old Python cannot even read the module, so only the controller can explain.
            if "module_stderr" in result and not self.is_windows and (message := self._too_old()):
                return {"failed": True, "msg": message}
            return result
        finally:
            if not in_background:
                self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]

    @property
    def is_windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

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
