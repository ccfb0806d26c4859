"""Running the collection's modules on a host that may hang, have a full disk or too old a Python."""

from __future__ import annotations

import re
import secrets
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._core import values
from ...module_utils._errors import BadOptionError, NoAnswerError
from ...module_utils._host import controller
from .._ansible import Action, Result
from .._settings import HOST_PATIENCE, PATIENCE
from .._variables import Variables
from . import tmp_space
from .watchdog import GivenUp, Watchdog

OLDEST_PYTHON = (3, 9)
NEWER_PYTHONS = [f"python3.{minor}" for minor in range(9, 20)]  # 3.9 first, which EL8 has a psutil for
LACKS_PYTHON = "lacks_python"  # in the result of a module that no Python of the host can run
TIDYING_SECONDS = 60
LEASE_SHARE = 0.7  # of the patience, so that a module that is cut off has stopped when its host is given up
LEAST_WINDOWS_LIMIT = 7200
_REFUSED_BY_ANSIBLE = re.compile("(Ansible requires|ansible-core requires a minimum of) Python")


class HostAction(Action):
    def run_on_host(
        self, module: str | None = None, arguments: Mapping[str, Any] | None = None, deadline: float | None = None
    ) -> Result:
        """By default the task's own module and arguments. Without a deadline, for as long as it shows signs of life."""
        result = self._run_once(module, arguments, deadline)
        # ansible-core 2.16 picks EL8's Python 3.6, whatever else is installed. That cannot even import the module.
        if newer := result.pop("newer_python", None):
            self.use_python(newer)
            return self._run_once(module, arguments, deadline)
        return result

    def _run_once(self, module: str | None, arguments: Mapping[str, Any] | None, deadline: float | None) -> Result:
        name = module and f"poolkeeper.htcondor.{module}"
        try:
            patience = self._patience
            with self._watched(deadline, self.arguments if arguments is None else arguments):
                result = self._where_there_is_room(partial(self.execute_module, name, arguments))
        except NoAnswerError as error:
            return {"failed": True, "msg": str(error), "given_up": True}
        except BadOptionError as error:
            return {"failed": True, "msg": str(error)}
        if module:
            result.pop("invocation", None)  # it would repeat every id
        # The result counts, whatever becomes of the host from here on.
        seconds = min(deadline or patience, patience, TIDYING_SECONDS)
        with suppress(NoAnswerError, AnsibleConnectionFailure), self.host_deadline(seconds):
            # An old Python cannot even read the module, so only the controller can explain.
            if _may_not_have_started(result) and not self.is_windows and (message := self._too_old()):
                result = {"failed": True, "msg": message, LACKS_PYTHON: True, "newer_python": self._newer_python()}
            if not self.is_async:
                self.remove_remote_tmp()
        return result

    @contextmanager
    def host_deadline(
        self, seconds: float | None, patience: float | None = None, is_alive: Callable[[], bool] | None = None
    ) -> Iterator[None]:
        """Raises NoAnswerError. A module's own deadlines cannot help where a login or Python's start hangs."""
        watchdog = Watchdog(seconds, patience, is_alive)
        self.on_command_end = watchdog.hear  # so that a slow host is not taken for a hung one
        try:
            with watchdog.kept():
                yield
        except GivenUp as verdict:
            self.forget_remote_tmp()
            self.end_master_ssh()
            raise NoAnswerError(str(verdict)) from None
        except AnsibleConnectionFailure:
            self.forget_remote_tmp()
            raise

    @cached_property
    def _patience(self) -> float:
        return float(Variables(self.variables, self.lookup).read({PATIENCE: HOST_PATIENCE})[PATIENCE])

    @contextmanager
    def _watched(self, deadline: float | None, arguments: Mapping[str, Any]) -> Iterator[None]:
        is_alive: Callable[[], bool] | None = None
        environment = {}
        if self.is_windows:
            deadline, is_alive = deadline or _windows_limit(arguments), self._windows_answers
        elif not self.is_async:
            name = f"poolkeeper-{secrets.token_hex(16)}"
            lease = controller.Lease(name, self._patience * LEASE_SHARE, deadline or float("inf"))
            is_alive = partial(self._module_is_at_work, lease, self.environment)
            environment[controller.VARIABLE] = lease.as_text()
        with self.with_environment(environment), self.host_deadline(deadline, self._patience, is_alive):
            yield

    def _module_is_at_work(self, lease: controller.Lease, environment: str) -> bool:
        """Asked as the module was started: with its Python, its environment and its user."""
        command = f"{environment} {self.python} -c {shlex.quote(controller.QUESTION)} {lease.name}"
        return bool(self.python) and controller.ALIVE in self.shell_in_second_login(command.strip(), become=True)

    def _windows_answers(self) -> bool:
        """Its modules give no sign of their own, so any end of a login counts that is not a failure to connect."""
        try:
            self.shell_in_second_login("exit 0", become=False)
        except Exception as error:
            return not isinstance(error, (AnsibleConnectionFailure, OSError))
        return True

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
        self.remove_remote_tmp()
        # The module is unpacked by the user that it runs as, and without pipelining first stored by the login's.
        to_unpack = to_store = self._place_with_room(become=True)
        if to_unpack and not self.is_pipelining:
            to_store = self._place_with_room(become=False)
        if not (to_unpack and to_store):
            return {"failed": True, "msg": tmp_space.NONE}
        self.use_remote_tmp(to_store)
        with self.with_environment({"TMPDIR": to_unpack}):
            return execute()

    def _place_with_room(self, become: bool) -> str | None:
        return tmp_space.found_in(self.shell(tmp_space.SEARCH, become)["stdout"])

    def _too_old(self) -> str | None:
        python = self.python or "python3"
        answer = self.shell(f"{python} -V", become=False)
        version = re.search(r"Python (\d+)\.(\d+)", answer["stdout"] + answer["stderr"])
        if not version or (int(version[1]), int(version[2])) >= OLDEST_PYTHON:
            return None
        return (
            f"{python} is {version[0]}, and poolkeeper.htcondor needs 3.9 or newer. On EL8, run the playbook "
            "poolkeeper.htcondor.prepare. Elsewhere install one with its psutil, and name it in "
            "ansible_python_interpreter."
        )

    def _newer_python(self) -> str | None:
        """Looked for as Ansible does, in the login's PATH."""
        answer = self.shell("; ".join(f"command -v {name}" for name in NEWER_PYTHONS), become=False)
        found = re.search(r"^/\S+/python3\.\d+(?=\s)", answer["stdout"], re.MULTILINE)
        return found[0] if found else None


def _may_not_have_started(result: Result) -> bool:
    return "module_stderr" in result or bool(_REFUSED_BY_ANSIBLE.match(str(result.get("msg"))))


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
