"""The base of every action that runs one of the collection's modules."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, Callable

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._core import values
from ...module_utils._errors import BadOptionError, NoAnswerError
from ...module_utils._host import controller
from .._settings import PATIENCE
from .._variables import Variables
from . import second_login, tmp_space
from .action import Action

Result = dict[str, Any]
OLDEST_PYTHON = (3, 9)
TIDYING_SECONDS = 60
USUAL_PATIENCE = "5m"
LEASE_SHARE = 0.7  # of the patience, so that a module that is cut off has stopped when its host is given up
LEAST_WINDOWS_LIMIT = 7200


class ModuleAction(Action):
    def run_on_host(
        self, module: str | None = None, arguments: Mapping[str, Any] | None = None, deadline: float | None = None
    ) -> Result:
        """By default the task's own module and arguments. Without a deadline, for as long as it shows signs of life."""
        name = module and f"poolkeeper.htcondor.{module}"
        try:
            patience = self._patience
            with self._watched(deadline, self._task.args if arguments is None else arguments):
                result = self._where_there_is_room(partial(self._execute, name, arguments))
        except NoAnswerError as error:
            return {"failed": True, "msg": str(error), "given_up": True}
        except BadOptionError as error:
            return {"failed": True, "msg": str(error)}
        if module:
            result.pop("invocation", None)  # it would repeat every id and question
        # The result counts, whatever becomes of the host from here on.
        seconds = min(deadline or patience, patience, TIDYING_SECONDS)
        with suppress(NoAnswerError, AnsibleConnectionFailure), self.host_deadline(seconds):
            # An old Python cannot even read the module, so only the controller can explain.
            if "module_stderr" in result and not self.is_windows and (message := self._too_old()):
                result = {"failed": True, "msg": message}
            if not self._task.async_val:
                self._tidy()
        return result

    @cached_property
    def _patience(self) -> float:
        given = Variables(self.variables, self.lookup).get(PATIENCE)
        return values.time_limit(PATIENCE, USUAL_PATIENCE if given is None else given)

    @contextmanager
    def _watched(self, deadline: float | None, arguments: Mapping[str, Any]) -> Iterator[None]:
        is_alive: Callable[[], bool] | None = None
        environment = {}
        if self.is_windows:
            deadline, is_alive = deadline or _windows_limit(arguments), partial(second_login.windows_answers, self)
        elif not self._task.async_val:
            name = f"poolkeeper-{secrets.token_hex(16)}"
            lease = controller.Lease(name, self._patience * LEASE_SHARE, deadline or float("inf"))
            is_alive = partial(second_login.module_is_at_work, self, lease, self._compute_environment_string())
            environment[controller.VARIABLE] = lease.as_text()
        with self._environment(environment), self.host_deadline(deadline, self._patience, is_alive):
            yield

    @contextmanager
    def _environment(self, more: Mapping[str, str]) -> Iterator[None]:
        own = self._task.environment
        self._task.environment = [*(own if isinstance(own, list) else [own]), dict(more)]
        try:
            yield
        finally:
            self._task.environment = own

    def _execute(self, name: str | None, arguments: Mapping[str, Any] | None) -> Result:
        given = None if arguments is None else dict(arguments)
        return self._execute_module(name, given, task_vars=self.variables, wrap_async=bool(self._task.async_val))

    def _where_there_is_room(self, execute: Callable[[], Result]) -> Result:
        """A module that a full disk kept from doing anything is sent once more, to a place that has room."""
        if self.is_windows:
            return execute()
        try:
            result = execute()
            if not tmp_space.may_be_lacking(_why_nothing_was_done(result)):
                return result
        except AnsibleError as error:
            if not tmp_space.may_be_lacking(str(error)):
                raise
        self._tidy()
        # The module is unpacked by the user that it runs as, and without pipelining first stored by the login's.
        to_unpack = to_store = self._place_with_room(sudoable=True)
        if to_unpack and not self._is_pipelining_enabled("new", bool(self._task.async_val)):
            to_store = self._place_with_room(sudoable=False)
        if not (to_unpack and to_store):
            return {"failed": True, "msg": tmp_space.NONE}
        self._connection._shell.set_option("remote_tmp", to_store)
        self._connection._shell.set_option("system_tmpdirs", [to_store])
        with self._environment({"TMPDIR": to_unpack}):
            return execute()

    def _place_with_room(self, sudoable: bool) -> str | None:
        return tmp_space.found_in(self._low_level_execute_command(tmp_space.SEARCH, sudoable=sudoable)["stdout"])

    def _tidy(self) -> None:
        self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]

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


def _why_nothing_was_done(result: Result) -> str:
    """condor_config fails by itself where the module just fitted, and its trial files do not."""
    if not result.get("failed") or result.get("changed"):
        return ""
    return " ".join(str(result.get(name, "")) for name in ("msg", "module_stdout", "module_stderr"))


def _windows_limit(arguments: Mapping[str, Any]) -> float:
    """A login does not show that the module moves. This lets several kinds run into their own deadline, and say so."""
    limit = float(LEAST_WINDOWS_LIMIT)
    for name, times in ("deadline", 8), ("confirm_delay", 2):
        with suppress(BadOptionError):  # the module says what is wrong with it
            limit = max(limit, times * values.duration(name, arguments.get(name) or "0"))
    return limit
