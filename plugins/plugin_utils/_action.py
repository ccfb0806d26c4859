"""The base of the collection's actions: reading variables, and not waiting for ever for a host."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Callable

from ansible import errors
from ansible.plugins.action import ActionBase

from ..module_utils._errors import BadOptionError, NoAnswerError
from ._vigil import GivenUp, Vigil

_OMITTED = getattr(errors, "AnsibleValueOmittedError", ())  # before ansible-core 2.19, `omit` is a string
LOGOUT_SECONDS = 10


class Action(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        return {}

    @property
    def is_windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    def lookup(self, name: str) -> Any:
        """The templated value of a variable that is defined. None for `omit`."""
        try:
            value = _decrypted(self._templar.template(self.variables[name]))
        except errors.AnsibleError as error:
            if isinstance(error, _OMITTED):
                return None
            raise BadOptionError(f"{name} cannot be worked out: {error}") from error
        return None if isinstance(value, str) and value.startswith("__omit_place_holder__") else value

    @contextmanager
    def host_deadline(
        self, seconds: float | None, patience: float | None = None, is_alive: Callable[[], bool] | None = None
    ) -> Iterator[None]:
        """Raises NoAnswerError. A module's own deadlines cannot help where a login or Python's start hangs."""
        try:
            with Vigil(seconds, patience, is_alive).kept():
                yield
        except GivenUp as verdict:
            self._forget_tmp_path()
            self._end_master_ssh()
            raise NoAnswerError(str(verdict)) from None
        except errors.AnsibleConnectionFailure:
            self._forget_tmp_path()
            raise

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


def _decrypted(value: Any) -> Any:
    """Before ansible-core 2.19, a value from the vault stays an object that only resembles a string."""
    if isinstance(value, list):
        return [_decrypted(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _decrypted(item) for key, item in value.items()}
    return str(value) if getattr(value, "__ENCRYPTED__", False) else value
