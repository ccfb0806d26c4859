"""The one task of the role condor_report. It is delegated to the host that keeps the reports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils._errors import NoAnswerError, PoolkeeperError
from ..plugin_utils._names import refuse_unknown
from ..plugin_utils._report.delivery.settings import DeliverySettings
from ..plugin_utils._report.delivery.steps import Delivery
from ..plugin_utils._report.delivery.stores import OnController, OnHost
from ..plugin_utils._report.digest import Digest
from ..plugin_utils._report.model import NOTHING_CHECKED, has_checked_something
from ..plugin_utils._run.command_line import refuse_cut_values
from ..plugin_utils._transport.action import Action

CALL_SECONDS = 600
ARGUMENT_SPEC = {
    "step": {"type": "str", "required": True, "choices": ["deliver", "rebuild"]},
    "folder": {"type": "str"},
    "expected_hosts": {"type": "list", "elements": "str", "default": []},
}


class ActionModule(Action):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        __, arguments = self.validate_argument_spec(ARGUMENT_SPEC)  # type: ignore[no-untyped-call]
        result: dict[str, Any] = {"changed": False}
        try:
            refuse_cut_values(context.CLIARGS)
            refuse_unknown(self.variables)
            settings = DeliverySettings(self.variables, self.lookup)
            settings.folder = arguments["folder"] or settings.folder
            delivery = Delivery(settings, OnHost(settings.host, self._call) if settings.host else OnController())
            if arguments["step"] == "deliver":
                delivery.after_a_run()
            else:
                report = delivery.from_saved(arguments["expected_hosts"])
                result.update(path=delivery.path, summary=report["summary"])
                if settings.slices_dir and not has_checked_something(report):  # no one slice could tell
                    delivery.troubles.append(f"{NOTHING_CHECKED}.")
                Display().display(f"{Digest(report).headline}.\nReport: {delivery.path}")
        except PoolkeeperError as error:
            return {**result, "failed": True, "msg": str(error)}
        for place in delivery.done:
            Display().display(f"Delivered: {place}")
        for words in delivery.left_alone:
            Display().display(f"Not delivered: {words}")
        if delivery.troubles:
            result.update(failed=True, msg=" ".join(delivery.troubles))
        return {**result, "delivered": delivery.done}

    def _call(self, module: str, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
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
        try:
            with self.host_deadline(CALL_SECONDS):
                result: Mapping[str, Any] = action.run(task_vars=self.variables)
        except (AnsibleError, NoAnswerError) as error:  # in a run_once task, they would end the playbook
            return {"failed": True, "msg": str(error)}
        return result
