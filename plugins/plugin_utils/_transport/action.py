"""The base of the collection's actions: reading variables, and not waiting for ever for a host."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Callable

from ansible import errors
from ansible.plugins.action import ActionBase

from ...module_utils._errors import NoAnswerError
from .._lookup import lookup_in
from .._variables import Lookup
from .watchdog import GivenUp, Watchdog

LOGOUT_SECONDS = 10


class Action(ActionBase):
    _watchdog: Watchdog | None = None

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        return {}

    @property
    def is_windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    @property
    def lookup(self) -> Lookup:
        return lookup_in(self.variables, self._templar)

    @contextmanager
    def host_deadline(
        self, seconds: float | None, patience: float | None = None, is_alive: Callable[[], bool] | None = None
    ) -> Iterator[None]:
        """Raises NoAnswerError. A module's own deadlines cannot help where a login or Python's start hangs."""
        self._watchdog = Watchdog(seconds, patience, is_alive)
        try:
            with self._watchdog.kept():
                yield
        except GivenUp as verdict:
            self._forget_tmp_path()
            self._end_master_ssh()
            raise NoAnswerError(str(verdict)) from None
        except errors.AnsibleConnectionFailure:
            self._forget_tmp_path()
            raise

    def _low_level_execute_command(self, *arguments: Any, **keywords: Any) -> Any:
        """Each command that prepares a module is a sign of life, so a slow host is not taken for a hung one."""
        result = super()._low_level_execute_command(*arguments, **keywords)
        if self._watchdog:
            self._watchdog.hear()
        return result

    def _end_master_ssh(self) -> None:
        """ControlPersist's master waits for ever for a hung host to close the session, also after Ansible's reset."""
        ssh: Any = self._connection
        if ssh.transport == "ssh":
            with suppress(errors.AnsibleError, OSError, subprocess.TimeoutExpired):
                command = ssh._build_command(ssh.get_option("ssh_executable"), "ssh", "-O", "exit", ssh.host)
                subprocess.run(command, input=b"", capture_output=True, timeout=LOGOUT_SECONDS, check=False)

    def _forget_tmp_path(self) -> None:
        """Or Ansible would try to remove it after the action, and hang or fail where nothing can catch that."""
        self._connection._shell.tmpdir = None
