"""The steps of the role condor_configure. Each is one task."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible import context

from ..module_utils._errors import BadOptionError
from ..plugin_utils import _configure_settings
from ..plugin_utils._names import refuse_unknown
from ..plugin_utils._run.command_line import refuse_cut_values
from ..plugin_utils._transport.module_action import ModuleAction
from ..plugin_utils._windows import configure as windows

Result = dict[str, Any]
ARGUMENT_SPEC = {"step": {"type": "str", "required": True, "choices": ["plan", "apply"]}}
GROUP_PREFIX = "__condor_configure_"
DURATIONS = ("timeout", "drain_timeout", "hook_timeout")


class ActionModule(ModuleAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        __, arguments = self.validate_argument_spec(ARGUMENT_SPEC)  # type: ignore[no-untyped-call]
        try:
            refuse_cut_values(context.CLIARGS)
            refuse_unknown(self.variables)
            wishes = _configure_settings.read(self.variables, self.lookup)
        except BadOptionError as error:
            return {"changed": False, "failed": True, "msg": str(error)}
        step = self._plan if arguments["step"] == "plan" else self._on_host
        return {"changed": False, "group": "", **step(wishes)}

    def _plan(self, wishes: Mapping[str, Any]) -> Result:
        """Every check and no change. In check mode this is the whole run; otherwise it sorts the host for later."""
        if self._task.check_mode:
            return self._on_host(wishes)
        self._task.check_mode = True
        try:
            result = self._on_host(wishes)
        finally:
            self._task.check_mode = False
        if result.get("given_up"):  # like a host that is out of reach, it does not stop the others
            return {"unreachable": True, "msg": result["msg"]}
        if not result.get("changed"):
            return result
        group = "windows" if self.is_windows else "execute" if "STARTD" in result["daemons"] else "other"
        return {"group": GROUP_PREFIX + group}

    def _on_host(self, wishes: Mapping[str, Any]) -> Result:
        if self.is_windows:
            return windows.set_up(self.run_on_host, wishes, self._task.check_mode, self._task.diff)
        given = {name: value for name, value in wishes.items() if value is not None}
        arguments = {name: str(value) if name in DURATIONS else value for name, value in given.items()}
        return self.run_on_host("condor_setup", arguments)
