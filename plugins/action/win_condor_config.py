"""The action win_condor_config. The checks run here, so that Windows hosts share them with Linux hosts."""

from __future__ import annotations

from ..module_utils._core import options
from ..module_utils._errors import BadOptionError
from ..plugin_utils._ansible import Result
from ..plugin_utils._transport.action import HostAction
from ..plugin_utils._windows import configure

ARGUMENT_SPEC = options.argument_spec(configure.OPTIONS)


class ActionModule(HostAction):
    def act(self) -> Result:
        # As text, since a path of the controller's kind would have its ~ and $ expanded here.
        spec = {name: {**one, "type": "str"} if one["type"] == "path" else one for name, one in ARGUMENT_SPEC.items()}
        arguments = self.checked_arguments(spec)
        if not self.is_windows:
            return {"failed": True, "msg": "This is not a Windows host. Use poolkeeper.htcondor.condor_config."}
        try:
            settings = options.read(configure.OPTIONS, arguments)
            return configure.configure(self.run_on_host, settings, self.check_mode)
        except BadOptionError as error:
            return {"failed": True, "msg": str(error)}
