"""The action win_condor_config. The checks run here, so that Windows hosts share them with Linux hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._errors import BadOptionError
from ..module_utils._sweep import options
from ..plugin_utils._windows import configure

ARGUMENT_SPEC = options.argument_spec(configure.OPTIONS)


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        # As text, since a path of the controller's kind would have its ~ and $ expanded here.
        spec = {name: {**one, "type": "str"} if one["type"] == "path" else one for name, one in ARGUMENT_SPEC.items()}
        __, arguments = self.validate_argument_spec(spec)  # type: ignore[no-untyped-call]
        if not getattr(self._connection._shell, "_IS_WINDOWS", False):
            return {"failed": True, "msg": "This is not a Windows host. Use poolkeeper.htcondor.condor_config."}

        def run_module(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
            result: dict[str, Any] = self._execute_module(
                f"poolkeeper.htcondor.{name}", dict(given), task_vars=task_vars
            )
            return result

        try:
            wishes = options.read(configure.OPTIONS, arguments)
            return configure.configure(run_module, wishes, self._task.check_mode, self._task.diff)
        except BadOptionError as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
