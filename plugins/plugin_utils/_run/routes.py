"""A node's way through a task, by a host of its pool where the node may not ask a schedd or vacate a slot.

The task loops over the route, so the answer that is carried is seconds old, and other hosts pay nothing for it.
"""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._kinds.ghost_slot.records import KIND as GHOST
from .._ansible import Result
from .._settings import Settings
from .._transport.action import HostAction
from . import identity
from .host_steps import prove, survey_request
from .records import HostRecord
from .requests import Host, UnansweredError
from .state import State

NOT_NEEDED = {"skipped": True}


class Leg(TypedDict, total=False):
    step: str
    host: str  # if it is not the node itself


def to_prove(record: HostRecord, first_step: str = "prove") -> list[Leg]:
    if not (record.pool_host and GHOST in record.to_prove):
        return [{"step": first_step}]
    return [{"step": first_step}, {"step": "ask_for_node", "host": record.pool_host.name}, {"step": "prove_again"}]


def to_clear(record: HostRecord) -> list[Leg]:
    if not record.pool_host:
        return [{"step": "clear"}]
    host = record.pool_host.name
    asking: list[Leg] = [{"step": "look_again"}, {"step": "ask_for_node", "host": host}] if record.carried else []
    vacating: list[Leg] = [{"step": "vacate_for_node", "host": host}] if GHOST in record.to_clear else []
    return [*asking, {"step": "clear"}, *vacating]


def ask_for_node(task: HostAction) -> Result:
    state = State(task)
    record = state.own
    question, record.for_pool_host, record.carried = record.for_pool_host, "", ""
    result: Result = NOT_NEEDED
    if question and (via := record.pool_host):
        try:
            record.carried, __ = Host(task, via.deadline).ask_for_node({"options": via.options, "from_node": question})
            result = {}
        except UnansweredError as error:  # the node's claims stay unknown
            result = {"msg": str(error)}
    state.save(record)
    return result


def prove_again(task: HostAction) -> Result:
    return prove(task) if State(task).own.carried else NOT_NEEDED


def look_again(task: HostAction) -> Result:
    """The answer that a clearing rests on must be taken after a look of the node."""
    state, settings = State(task), Settings(task.variables, task.lookup)
    record, request = state.own, survey_request(settings, [GHOST], False)
    request["options"]["confirm_delay"] = "0"
    try:
        answer, result = Host(task, settings.host_deadline).survey(request)
        record.take_request_for_pool_host(answer["kinds"])
    except UnansweredError as error:
        record.for_pool_host, result = "", error.result
    state.save(record)
    return result


def vacate_for_node(task: HostAction) -> Result:
    state = State(task)
    record = state.own
    if not (record.for_pool_host and (via := record.pool_host)):
        return NOT_NEEDED
    run = identity.of_cleanup(task, state.run, Settings(task.variables, task.lookup))
    try:
        ended, __ = Host(task, via.deadline).vacate_for_node(
            {"options": {**via.options, "run": run}, "from_node": record.for_pool_host}
        )
    except UnansweredError as error:
        return error.result
    record.take_vacates(GHOST, ended)
    state.save(record)
    failed = [one for one in ended if one["outcome"] == "failed"]
    failure = {"failed": True, "msg": f"{failed[0]['subject']}: {failed[0]['outcome_detail']}"} if failed else {}
    return {"changed": len(failed) < len(ended), **failure}
