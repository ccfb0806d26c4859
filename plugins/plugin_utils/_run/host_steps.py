"""The steps of a run that log in to a host. One that fails is noted, and stops no other host."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress

from ...module_utils._core.options import HTCONDOR
from ...module_utils._errors import BadOptionError
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.stuck_node.cleaner import DRAINED, STUCK_NODE
from ...module_utils._protocol import SurveyRequest
from .._ansible import Action, Result, command_line
from .._names import refuse_unknown
from .._settings import Settings
from .._transport.action import HostAction
from .._windows import steps as windows
from . import identity, pools
from .command_line import refuse_cut_values
from .records import NO_RESULT, HostRecord, HostSettings, PlanChoice, PoolHost
from .requests import Host, UnansweredError
from .state import State

IS_RECORDED = "is_recorded"  # missing from a survey's result where Ansible never got as far as the action
UNORDERED_STRATEGIES = ("free", "host_pinned")  # also at the end of a name, as in Mitogen's


def survey(task: HostAction) -> Result:
    record = HostRecord(task.variables["inventory_hostname"])
    result: Result = {}
    try:
        settings = checked_settings(task)
        kinds = [name for name in settings.kinds if task.is_windows or not KINDS[name].is_of_windows]
        record.settings = host_settings(settings, windows.checked_of(kinds) if task.is_windows else kinds)
        answer, result = Host(task, settings.host_deadline).survey(survey_request(settings, kinds, True))
        record.take_survey(answer)
    except BadOptionError as error:
        record.bad_setting = str(error)  # the next step says it once, and stops every host
    except UnansweredError as error:
        record.take_failed_survey(result := error.result)
    State(task).save(record)
    return {**result, IS_RECORDED: True}


def query_pool(task: HostAction, host: str) -> Result:
    """On each of a pool's chosen hosts in turn, until one has an answer. A failure would end the play for all."""
    state = State(task)
    record = state.host(host)
    if not record or record.pool is None or (pool := state.run.pools[record.pool]).answer:
        return {}
    questions = pools.questions(state.batch, record, pool.includes_pool_kinds)
    pool.tried.append(record.name)
    pool.trouble = NO_RESULT  # in case a task's timeout ends this step
    state.save(state.run)
    try:
        own = Host(task, record.settings.deadline)
        pool.answer, __ = own.query_pool({"options": record.settings.query_options, "questions": questions})
        pool.host = PoolHost(record.name, record.settings.query_options, record.settings.deadline)
        state.run.asked_from.add(record.name)
        state.run.machines[record.pool] = pool.answer["overview"]["machines"]
    except UnansweredError as error:
        pool.trouble = str(error)
    state.save(state.run)
    return {} if pool.answer else {"msg": pool.trouble}


def prove(task: HostAction) -> Result:
    state, settings = State(task), Settings(task.variables, task.lookup)
    record = state.own
    if not record.to_prove:
        raise BadOptionError(
            "A condition has left out the play's first host, and with it the steps that run once for all. "
            "Choose the hosts for the role condor_cleanup with `hosts` or --limit, not with `when`."
        )
    request = survey_request(settings, record.to_prove, False)
    request["carried"] = record.carried
    try:
        answer, result = Host(task, settings.host_deadline).survey(request)
        record.take_request_for_pool_host(answer["kinds"])
        record.found.update(answer["kinds"])
    except UnansweredError as error:
        record.take_failed_proof(str(error))
        result = error.result
    state.save(record)
    return result


def clear(task: HostAction) -> Result:
    state, settings = State(task), Settings(task.variables, task.lookup)
    record = state.own
    holders = {name for kind in record.to_clear for name in KINDS[kind].held_by}
    kinds = [name for name, own in record.found.items() if name in record.to_clear or (name in holders and own["due"])]
    options, record.for_pool_host = settings.module_options(kinds), ""
    options["run"] = identity.of_cleanup(task, state.run, settings)
    try:
        answer, result = Host(task, settings.host_deadline).clear(
            {
                "kinds": options.pop("kinds"),
                "options": options if record.approved is None else {**options, "only": record.approved},
                "clear": record.to_clear,
                "along": record.to_clear_along,
                "seen_before": " ".join(record.found[name]["suspect_ids"] for name in kinds),
                "carried": record.carried,
            }
        )
        record.take_request_for_pool_host(answer["kinds"])
        record.take_clearing(answer)
        failures = sum(own["summary"]["failed"] for own in answer["kinds"].values())
        if record.pool_host and record.for_pool_host and len(json.loads(record.for_pool_host)) == failures:
            result = {**result, "changed": True, "failed": False, "msg": ""}  # the next leg fails if they stay
    except UnansweredError as error:
        record.take_failed_clearing(str(error))
        result = error.result
    state.save(record)
    if kinds := record.advice_to_renew:
        with suppress(UnansweredError):  # the earlier advice stands
            again, __ = Host(task, settings.host_deadline).survey(survey_request(settings, kinds, False))
            record.ended.update(again["kinds"])
            state.save(record)
    return result


def inspect(task: HostAction) -> Result:
    """For the playbook undrain, outside a run."""
    if task.is_windows:
        return {"is_drained": False}
    settings = Settings(task.variables, task.lookup)
    request = survey_request(settings, [STUCK_NODE.name], False)
    request["options"]["confirm_delay"] = "0"
    try:
        answer, result = Host(task, settings.host_deadline).survey(request)
    except UnansweredError as error:
        return error.result
    reasons = {finding["reason"] for own in answer["kinds"].values() for finding in own["findings"]}
    return {**result, "is_drained": bool(reasons & set(DRAINED))}


def checked_settings(task: Action) -> Settings:
    if (strategy := task.strategy).endswith(UNORDERED_STRATEGIES):
        raise BadOptionError(
            f"The role condor_cleanup needs the linear strategy. With {strategy}, some hosts would be cleared "
            "before the others have been counted against the pool's budgets."
        )
    refuse_cut_values(command_line())
    refuse_unknown(task.variables)
    return Settings(task.variables, task.lookup)


def survey_request(settings: Settings, kinds: Sequence[str], leaves_to_pool: bool) -> SurveyRequest:
    options = settings.module_options(kinds)
    return {"kinds": options.pop("kinds"), "options": options, "leaves_to_pool": leaves_to_pool}


def host_settings(settings: Settings, looked_for: Sequence[str]) -> HostSettings:
    return HostSettings(
        looked_for=looked_for,
        clear=settings.clear,
        exemptions=settings.exemptions,
        pool_budgets=settings.pool_budgets,
        fail_on=settings.fail_on,
        plan=PlanChoice(settings.plan, settings.plan_from_artifacts, settings.plan_lifts_budgets),
        query_options={name: value for name, value in settings.shared.items() if name in (*HTCONDOR, "max_findings")},
        deadline=settings.host_deadline,
    )
