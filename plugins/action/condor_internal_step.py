"""Each task of the roles is one step. Logic lives in typed Python, not in Jinja."""

from __future__ import annotations

from collections.abc import Callable

from ..module_utils._errors import PoolkeeperError
from ..plugin_utils import _configure_drift, _configure_steps, _prepare_step, _watch_step
from ..plugin_utils._ansible import Result
from ..plugin_utils._report.delivery import task as delivery
from ..plugin_utils._run import controller_steps, explain, host_steps, reporting, routes, triage
from ..plugin_utils._transport.action import HostAction

STEPS: dict[str, Callable[..., Result]] = {
    step.__name__: step
    for step in (
        host_steps.survey,
        controller_steps.choose_pool_hosts,
        host_steps.query_pool,
        controller_steps.choose_suspects,
        host_steps.prove,
        controller_steps.choose_leaks,
        host_steps.clear,
        routes.ask_for_node,
        routes.prove_again,
        routes.look_again,
        routes.vacate_for_node,
        reporting.report,
        triage.choose_triage_hosts,
        triage.screen_pool,
        triage.choose_visits,
        triage.visit,
        triage.collect_visits,
        explain.choose_explaining_hosts,
        explain.locate,
        explain.explain,
        host_steps.inspect,
        _prepare_step.prepare,
        _watch_step.watch,
        _configure_steps.check_configuration,
        _configure_steps.configure,
        _configure_drift.report_drift,
        delivery.deliver,
        delivery.rebuild,
    )
}
ARGUMENT_SPEC = {
    "step": {"type": "str", "required": True, "choices": list(STEPS)},
    "arguments": {"type": "dict", "default": {}},
}


class ActionModule(HostAction):
    def act(self) -> Result:
        given = self.checked_arguments(ARGUMENT_SPEC)
        try:
            return {"changed": False, **STEPS[given["step"]](self, **given["arguments"])}
        except PoolkeeperError as error:
            return {"changed": False, "failed": True, "msg": str(error)}
