"""Asking a host for a sign of life while the task's own connection waits for the module."""

from __future__ import annotations

import copy
import shlex

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

from ...module_utils._host import controller


def module_is_at_work(action: ActionBase, lease: controller.Lease, environment: str) -> bool:
    """Asked as the module was started: with its Python, its environment and its user."""
    if not action._used_interpreter:  # it has not even been sent
        return False
    python = action._used_interpreter.removeprefix("#!")
    command = f"{environment} {python} -c {shlex.quote(controller.QUESTION)} {lease.name}"
    return controller.ALIVE in _run(action, command.strip(), sudoable=True)


def windows_answers(action: ActionBase) -> bool:
    """Its modules give no sign of their own, so any end of a login counts that is not a failure to connect."""
    try:
        _run(action, "exit 0", sudoable=False)
    except Exception as error:
        return not isinstance(error, (AnsibleConnectionFailure, OSError))
    return True


def _run(action: ActionBase, command: str, sudoable: bool) -> str:
    """On copies, since connections and become plugins keep the state of the command that they run."""
    first = action._connection
    second = action._shared_loader_obj.connection_loader.get(first._load_name, first._play_context, None)
    second._options, second._shell = dict(first._options), first._shell
    second.set_become_plugin(copy.copy(first.become))
    if "reconnection_retries" in second._options:  # or a question that is ended would be asked again
        second._options["reconnection_retries"] = 0
    twin = copy.copy(action)
    twin._connection = second
    try:
        # Ansible's own method: that this command ends is no sign of life.
        return str(ActionBase._low_level_execute_command(twin, command, sudoable=sudoable)["stdout"])
    finally:
        if not first.transport.startswith("paramiko"):  # which has one client for both
            second.close()
