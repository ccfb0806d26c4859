"""The base of the collection's actions: reading variables, and not waiting for ever for a host."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ansible import errors
from ansible.plugins.action import ActionBase

from ..module_utils._errors import BadOptionError, NoAnswerError
from ..module_utils._sweep.text import span

_OMITTED = getattr(errors, "AnsibleValueOmittedError", ())  # before ansible-core 2.19, `omit` is a string


class _Expired(BaseException):
    """Not an Exception, which Ansible's discovery of the interpreter would swallow."""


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
    def host_deadline(self, seconds: float | None) -> Iterator[None]:
        """Raises NoAnswerError. A module's own deadlines cannot help where a login or Python's start hangs."""
        try:
            with _alarm(seconds):
                yield
        except _Expired:
            self._forget_tmp_path()
            raise NoAnswerError(f"The host gave no answer within {span(seconds or 0)}.") from None
        except errors.AnsibleConnectionFailure:
            self._forget_tmp_path()
            raise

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


@contextmanager
def _alarm(seconds: float | None) -> Iterator[None]:
    """A process has one alarm, which an enclosing deadline or the task's own `timeout` may be using."""

    def expire(*__: object) -> None:
        raise _Expired

    pending, __ = signal.getitimer(signal.ITIMER_REAL)
    if seconds is None or 0 < pending <= seconds:
        yield
        return
    handler = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        left, __ = signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if pending:
            signal.setitimer(signal.ITIMER_REAL, pending - seconds + left)
