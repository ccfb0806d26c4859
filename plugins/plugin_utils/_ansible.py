"""Every use of Ansible's internals, so that a new ansible-core can break only this file."""

from __future__ import annotations

import copy
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ansible import constants, context, errors
from ansible.parsing.splitter import split_args
from ansible.plugins.action import ActionBase
from ansible.plugins.lookup import LookupBase
from ansible.plugins.lookup.inventory_hostnames import LookupModule as Hostnames

from ..module_utils._errors import BadOptionError
from ._variables import OMITTED, Lookup

Result = dict[str, Any]
LOGOUT_SECONDS = 10
_OMIT_ERROR = getattr(errors, "AnsibleValueOmittedError", ())  # before ansible-core 2.19, `omit` is a string


def command_line() -> Mapping[str, Any]:
    """The parsed arguments of ansible-playbook."""
    return context.CLIARGS


def words_in(extra_vars: str) -> list[str]:
    """As Ansible splits a value of -e."""
    return list(split_args(extra_vars))


class Action(ActionBase):
    """An action, with plain names for what it needs of its task, its play and its connection."""

    on_command_end: Callable[[], None] | None = None

    def run(self, tmp: str | None = None, task_vars: Result | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        return self.act()

    def act(self) -> Result:
        raise NotImplementedError

    # The task

    def show(self, text: str) -> None:
        self._display.display(text)

    def checked_arguments(self, spec: Mapping[str, Any]) -> Result:
        return dict(self.validate_argument_spec(spec)[1])  # type: ignore[no-untyped-call]

    @property
    def arguments(self) -> Mapping[str, Any]:
        return dict(self._task.args)

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def no_log(self) -> bool:
        return bool(self._task.no_log)

    @property
    def is_async(self) -> bool:
        return bool(self._task.async_val)

    @contextmanager
    def in_check_mode(self) -> Iterator[None]:
        with _replaced(self._task, "check_mode", True):
            yield

    @contextmanager
    def with_environment(self, more: Mapping[str, str]) -> Iterator[None]:
        own = self._task.environment
        with _replaced(self._task, "environment", [*(own if isinstance(own, list) else [own]), dict(more)]):
            yield

    # The play and its variables

    @property
    def local_tmp(self) -> str:
        """A folder that all workers agree on. Ansible keeps it private, and removes it when it exits."""
        return str(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]

    @property
    def play_id(self) -> str:
        return str(self._task.get_play()._uuid)

    @property
    def play_pattern(self) -> object:
        return self._task.get_play().hosts

    @property
    def strategy(self) -> str:
        return str(self._templar.template(self._task.get_play().strategy))

    @property
    def extra_vars(self) -> Mapping[str, Any]:
        return dict(self._task.get_variable_manager().extra_vars)

    @property
    def lookup(self) -> Lookup:
        return _lookup_in(self.variables, self._templar)

    def variables_of(self, host: str) -> tuple[Mapping[str, Any], Lookup]:
        """Those that another host would have in this task."""
        manager = self._task.get_variable_manager()
        variables = manager.get_vars(self._task.get_play(), manager._inventory.get_host(host), self._task)
        return variables, _lookup_in(variables, self._templar.copy_with_new_env(available_variables=variables))

    def hosts_matching(self, pattern: Any) -> list[str]:
        """Within the limit, whatever this play's own hosts are."""
        inventory = self._task.get_variable_manager()._inventory
        return [host.name for host in inventory.get_hosts(pattern, ignore_restrictions=True)]

    def registered(self, host: str, name: str) -> Mapping[str, Any]:
        """Not templated, since a result can hold text that job owners chose."""
        return self.variables["hostvars"].raw_get(host).get(name) or {}

    # The host

    @property
    def is_windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    @property
    def python(self) -> str | None:
        """Known once a module has been sent."""
        return self._used_interpreter and str(self._used_interpreter).removeprefix("#!")

    def use_python(self, path: str) -> None:
        """For the rest of this action only: the play's other modules may need the Python that they have."""
        self.variables = own = dict(self.variables)
        if host := self._task.delegate_to:
            own = dict(own["ansible_delegated_vars"][host])
            self.variables["ansible_delegated_vars"] = {host: own}
        own["ansible_python_interpreter"] = path

    @property
    def environment(self) -> str:
        """The task's, as the start of a shell command."""
        return str(self._compute_environment_string())

    @property
    def is_pipelining(self) -> bool:
        return bool(self._is_pipelining_enabled("new", self.is_async))

    def execute_module(self, name: str | None, arguments: Mapping[str, Any] | None) -> Result:
        given = None if arguments is None else dict(arguments)
        return self._execute_module(name, given, task_vars=self.variables, wrap_async=self.is_async)

    def execute_builtin(self, module: str, arguments: Mapping[str, Any]) -> Result:
        """As a task of its own would, so that copy's action moves the file."""
        task = self._task.copy()
        task.action, task.args, task.diff = f"ansible.legacy.{module}", dict(arguments), False
        action = self._shared_loader_obj.action_loader.get(
            "ansible.legacy.copy" if module == "copy" else "ansible.legacy.normal",
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        return dict(action.run(task_vars=self.variables))

    def shell(self, command: str, become: bool) -> Result:
        return dict(self._low_level_execute_command(command, sudoable=become))

    def _low_level_execute_command(self, *arguments: Any, **keywords: Any) -> Any:
        result = super()._low_level_execute_command(*arguments, **keywords)
        if self.on_command_end:
            self.on_command_end()
        return result

    def shell_in_second_login(self, command: str, become: bool) -> str:
        """On copies, since connections and become plugins keep the state of the command that they run."""
        first = self._connection
        second = self._shared_loader_obj.connection_loader.get(first._load_name, first._play_context, None)
        second._options, second._shell = dict(first._options), first._shell
        second.set_become_plugin(copy.copy(first.become))
        if "reconnection_retries" in second._options:  # or a command that we end would be run again
            second._options["reconnection_retries"] = 0
        twin = copy.copy(self)
        twin._connection, twin.on_command_end = second, None
        try:
            return str(twin.shell(command, become)["stdout"])
        finally:
            if not first.transport.startswith("paramiko"):  # which has one client for both
                second.close()

    def use_remote_tmp(self, folder: str) -> None:
        self._connection._shell.set_option("remote_tmp", folder)
        self._connection._shell.set_option("system_tmpdirs", [folder])

    def remove_remote_tmp(self) -> None:
        self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]

    def forget_remote_tmp(self) -> None:
        """Or Ansible would try to remove it after the action, and hang or fail where nothing can catch that."""
        self._connection._shell.tmpdir = None

    def end_master_ssh(self) -> None:
        """ControlPersist's master waits for ever for a hung host to close the session, also after Ansible's reset."""
        ssh: Any = self._connection
        if ssh.transport == "ssh":
            with suppress(errors.AnsibleError, OSError, subprocess.TimeoutExpired):
                command = ssh._build_command(ssh.get_option("ssh_executable"), "ssh", "-O", "exit", ssh.host)
                subprocess.run(command, input=b"", capture_output=True, timeout=LOGOUT_SECONDS, check=False)


class HostsLookup(LookupBase):
    def lookup_in(self, variables: Mapping[str, Any]) -> Lookup:
        return _lookup_in(variables, self._templar)

    def hosts_matching(self, pattern: Any, variables: Any) -> list[str]:
        return list(Hostnames(self._loader, self._templar).run(pattern, variables))


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def _lookup_in(variables: Mapping[str, Any], templar: Any) -> Lookup:
    """`templar` must have these variables."""

    def lookup(name: str) -> Any:
        try:
            value = _decrypted(templar.template(variables[name]))
        except errors.AnsibleError as error:
            if isinstance(error, _OMIT_ERROR):
                return OMITTED
            raise BadOptionError(f"{name} cannot be worked out: {error}") from error
        return OMITTED if isinstance(value, str) and value.startswith("__omit_place_holder__") else value

    return lookup


def _decrypted(value: Any) -> Any:
    """Before ansible-core 2.19, a value from the vault stays an object that only resembles a string."""
    if isinstance(value, list):
        return [_decrypted(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _decrypted(item) for key, item in value.items()}
    return str(value) if getattr(value, "__ENCRYPTED__", False) else value
