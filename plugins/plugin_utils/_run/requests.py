"""Sending the protocol's requests to a host of either system."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._errors import PoolkeeperError
from ...module_utils._protocol import (
    Clearing,
    ClearRequest,
    ExplainRequest,
    Explanation,
    ListedFinding,
    LookRequest,
    NodeRequest,
    PoolAnswer,
    PoolRequest,
    Request,
    Survey,
    SurveyRequest,
    TriageAnswer,
)
from .._ansible import Result
from .._transport.action import HostAction
from .._windows import steps as windows
from .records import trouble_in

MODULE = "condor_internal_host"


class UnansweredError(PoolkeeperError):
    def __init__(self, result: Result) -> None:
        super().__init__(trouble_in(result))
        self.result = result  # the task's


class Host:
    def __init__(self, task: HostAction, deadline: float | None) -> None:
        self._task = task
        self._deadline = deadline

    def survey(self, request: SurveyRequest) -> tuple[Survey, Result]:
        """With the rest of the task's result, such as its warnings."""
        if self._task.is_windows:
            result = self._run(*windows.survey_call(request), expected="kinds")
            return windows.survey_in(result, request), _for_ansible(result)
        return self._send("survey", request)

    def query_pool(self, request: PoolRequest) -> tuple[PoolAnswer, Result]:
        return self._send("query_pool", request)

    def triage(self, request: LookRequest) -> tuple[TriageAnswer, Result]:
        if self._task.is_windows:
            raise UnansweredError({"failed": True, "msg": "a Windows host cannot screen the pool"})
        return self._send("triage", request)

    def explain(self, request: ExplainRequest) -> tuple[Explanation, Result]:
        if self._task.is_windows:
            raise UnansweredError({"failed": True, "msg": "a Windows host cannot ask the pool"})
        return self._send("explain", request)

    def ask_for_node(self, request: NodeRequest) -> tuple[str, Result]:
        return self._send("ask_for_node", request)

    def vacate_for_node(self, request: NodeRequest) -> tuple[list[ListedFinding], Result]:
        return self._send("vacate_for_node", request)

    def clear(self, request: ClearRequest) -> tuple[Clearing, Result]:
        if self._task.is_windows:
            result = self._run(*windows.clear_call(request), expected="kinds")
            return {"kinds": result["kinds"]}, _for_ansible(result)
        return self._send("clear", request)

    def _send(self, step: str, request: Request) -> tuple[Any, Result]:
        result = self._run(MODULE, {"step": step, "request": json.dumps(request)}, expected="answer")
        return json.loads(result["answer"]), _for_ansible(result)

    def _run(self, module: str, arguments: Mapping[str, Any], expected: str) -> Result:
        try:
            result = self._task.run_on_host(module, arguments, self._deadline)
        except AnsibleError as error:
            state = "unreachable" if isinstance(error, AnsibleConnectionFailure) else "failed"
            result = {state: True, "msg": str(error)}
        if expected not in result:
            raise UnansweredError(result)
        return result


def _for_ansible(result: Result) -> Result:
    """Without the answer, which can be megabytes. With the facts, or each task would look for Python again."""
    keys = ("changed", "failed", "msg", "diff", "warnings", "deprecations", "ansible_facts")
    return {key: result[key] for key in keys if key in result}
