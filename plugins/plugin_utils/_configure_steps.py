"""The steps of the role condor_configure."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from . import _configure_settings
from ._ansible import Result, command_line
from ._names import refuse_unknown
from ._run import identity
from ._run.command_line import refuse_cut_values
from ._run.requests import MODULE
from ._transport.action import HostAction
from ._windows import configure as windows

GROUP_PREFIX = "__condor_configure_"
DURATIONS = ("timeout", "drain_timeout", "hook_timeout")


def check_configuration(task: HostAction) -> Result:
    """Every check and no change. In check mode this is the whole run; otherwise it sorts the host for later."""
    if task.check_mode:
        return {"group": "", **configure(task)}
    with task.in_check_mode():
        result = configure(task)
    if result.get("given_up"):  # like a host that is out of reach, it does not stop the others
        return {"group": "", "unreachable": True, "msg": result["msg"]}
    if not result.get("changed"):
        return {"group": "", **result}
    group = "windows" if task.is_windows else "execute" if "STARTD" in result["daemons"] else "other"
    return {"group": GROUP_PREFIX + group}


def configure(task: HostAction) -> Result:
    refuse_cut_values(command_line())
    refuse_unknown(task.variables)
    settings = _configure_settings.read(task.variables, task.lookup)
    run = identity.of_playbook(task)

    def as_part_of_the_run(module: str, arguments: Mapping[str, Any]) -> Result:
        return task.run_on_host(module, {**arguments, "run": run})

    if task.is_windows:
        return windows.set_up(as_part_of_the_run, settings, task.check_mode)
    given = {name: value for name, value in settings.items() if value is not None}
    options = {name: str(value) if name in DURATIONS else value for name, value in given.items()}
    return task.run_on_host(MODULE, {"step": "configure", "request": json.dumps({"options": {**options, "run": run}})})
