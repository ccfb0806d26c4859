"""Runs a module as Ansible would, but watches over its host. meta/runtime.yml routes the public modules here too."""

from __future__ import annotations

from ..plugin_utils._ansible import Result
from ..plugin_utils._transport.action import HostAction


class ActionModule(HostAction):
    _supports_async = True

    def act(self) -> Result:
        return self.run_on_host()
