"""Runs a module as Ansible would, but watches over its host. meta/runtime.yml routes modules here."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._transport.module_action import ModuleAction


class ActionModule(ModuleAction):
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        return self.run_on_host()
