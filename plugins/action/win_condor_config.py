"""The action win_condor_config. The checks run here, so that Windows hosts share them with Linux hosts."""

from __future__ import annotations

from typing import Any

from ..module_utils._core import options
from ..module_utils._errors import BadOptionError
from ..plugin_utils._transport.module_action import ModuleAction
from ..plugin_utils._windows import configure

ARGUMENT_SPEC = options.argument_spec(configure.OPTIONS)


class ActionModule(ModuleAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        # As text, since a path of the controller's kind would have its ~ and $ expanded here.
        spec = {name: {**one, "type": "str"} if one["type"] == "path" else one for name, one in ARGUMENT_SPEC.items()}
        __, arguments = self.validate_argument_spec(spec)  # type: ignore[no-untyped-call]
        if not self.is_windows:
            return {"failed": True, "msg": "This is not a Windows host. Use poolkeeper.htcondor.condor_config."}
        try:
            wishes = options.read(configure.OPTIONS, arguments)
            return configure.configure(self.run_on_host, wishes, self._task.check_mode, self._task.diff)
        except BadOptionError as error:
            return {"failed": True, "msg": str(error)}
