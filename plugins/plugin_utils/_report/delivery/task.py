"""The steps of the role condor_report. Each is delegated to the host that keeps the reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils._errors import NoAnswerError
from ..._ansible import Result, command_line
from ..._names import refuse_unknown
from ..._run.command_line import refuse_cut_values
from ..._transport.action import HostAction
from ..model import NOTHING_CHECKED, has_checked_something
from ..overview import Overview
from .settings import DeliverySettings
from .steps import Delivery
from .stores import OnController, OnHost

CALL_SECONDS = 600


def deliver(task: HostAction, folder: str = "") -> Result:
    """The report that a run has just written."""
    delivery, __ = _delivery(task, folder)
    delivery.after_a_run()
    return _result(task, delivery)


def rebuild(task: HostAction, expected_hosts: Sequence[str] = ()) -> Result:
    """Makes a report from saved ones, and delivers that."""
    delivery, settings = _delivery(task)
    report = delivery.from_saved(expected_hosts)
    if settings.slices_dir and not has_checked_something(report):  # no one slice could tell
        delivery.troubles.append(f"{NOTHING_CHECKED}.")
    task.show(f"{Overview(report).headline}.\nReport: {delivery.path}")
    return {"path": delivery.path, "summary": report["summary"], **_result(task, delivery)}


def _delivery(task: HostAction, folder: str = "") -> tuple[Delivery, DeliverySettings]:
    refuse_cut_values(command_line())
    refuse_unknown(task.variables)
    settings = DeliverySettings(task.variables, task.lookup)
    settings.folder = folder or settings.folder
    store = OnHost(settings.host, partial(_call, task)) if settings.host else OnController()
    return Delivery(settings, store), settings


def _result(task: HostAction, delivery: Delivery) -> Result:
    for place in delivery.done:
        task.show(f"Delivered: {place}")
    for words in delivery.left_alone:
        task.show(f"Not delivered: {words}")
    failure = {"failed": True, "msg": " ".join(delivery.troubles)} if delivery.troubles else {}
    return {"delivered": delivery.done, **failure}


def _call(task: HostAction, module: str, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    try:
        with task.host_deadline(CALL_SECONDS):
            return task.execute_builtin(module, arguments)
    except (AnsibleError, NoAnswerError) as error:  # in a run_once task, they would end the playbook
        return {"failed": True, "msg": str(error)}
