"""The steps that decide, once for all hosts of a batch, what the next step is to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from ...module_utils._core.options import ONLY
from ...module_utils._core.policy import Budget
from ...module_utils._errors import BadOptionError
from .._ansible import Action, Result
from .._report import folder
from .._report.delivery.settings import DeliverySettings
from .._settings import pool_budgets_in
from .._variables import Variables
from . import artifacts, gate, plans, pool_budgets, pools, routes
from .command_line import LIFTING
from .host_steps import IS_RECORDED
from .records import NO_SETTINGS, HostRecord, PlanChoice, PoolRecord, list_each_cause_once
from .state import State

ONLY_JOBS = "condor_cleanup_only_jobs"


def choose_pool_hosts(task: Action) -> Result:
    """Refuses doubtful settings, sorts the hosts into pools, and names those that may query each pool."""
    state = State(task)
    batch = [_after_survey(record, state.last_result(record.name)) for record in state.batch]
    if bad := [record for record in batch if record.bad_setting]:
        raise BadOptionError(bad[0].bad_setting + ("" if len(bad) == len(batch) else f" (on {bad[0].name})"))
    if len(_plans_named(batch)) > 1:
        raise BadOptionError("condor_cleanup_plan must be the same for all hosts, since it lifts their budgets")
    folder.require_writable(DeliverySettings(task.variables, task.lookup).folder)
    pools.assign(batch, state.earlier)
    dealt_with = {record.pool for record in state.earlier if set(record.pool_kinds) & record.found.keys()}
    state.run.pools = {one.pool: PoolRecord(one.pool not in dealt_with) for one in batch if one.pool is not None}
    state.run.count_use([record.name for record in batch])
    state.save(state.run, *batch)
    # A central manager that an earlier batch had may be the only host that the pool's daemons let in.
    served = [one for one in state.earlier if one.name in state.run.asked_from and one.pool in state.run.pools]
    served = [one for one in served if one.pool in dealt_with or not one.pool_kinds]
    return {"hosts": pools.hosts_to_query_from([*batch, *served])}


def choose_suspects(task: Action) -> Result:
    state = State(task)
    state.require_last_step()
    for record in state.batch:
        if record.pool is not None:
            record.take_pool_answer(state.run.pools[record.pool])
    list_each_cause_once(state.batch)
    state.save(*state.batch)
    return {"routes": {record.name: routes.to_prove(record) for record in state.batch if record.to_prove}}


def choose_leaks(task: Action, may_clear: bool = False) -> Result:
    """The gate: applies the pools' budgets, or the plan."""
    state = State(task)
    state.require_last_step()
    choice = next(iter(_plans_named(state.batch)), PlanChoice())  # all hosts have the same
    if plan := _approved_plan(choice, task):
        plan.require_valid_for(state.batch)
    variables = Variables(task.variables, task.lookup)
    if plan and plan.is_of_triage and variables.get(LIFTING) is None:
        why = f"a schedule may have written it since anybody read it. Set {LIFTING} to false, or to true if you have."
        raise plans.PlanRefusedError(plan.source, why)
    jobs = variables.read({ONLY_JOBS: ONLY["only_jobs"]})[ONLY_JOBS]
    if may_clear and not state.is_last_batch and (bare := [word for word in jobs or () if "#" not in word]):
        raise BadOptionError(f"With serial, {ONLY_JOBS} must name the schedd, as in SCHEDD#{bare[0]}.")
    gate.refuse_ambiguous_jobs([*state.earlier, *state.batch], jobs)  # an audit's plan would list both
    inventory = pool_budgets.Inventory(state.inventory, partial(_budgets_of, task), variables.is_awx_job)
    is_lifted = plan and choice.lifts_budgets
    exceeded = [] if is_lifted else pool_budgets.exceeded(state.batch, state.earlier, state.run.pools, inventory)
    for record in state.batch:
        gate.decide(record, exceeded, plan, may_clear)
    state.run.mode = "audit" if not may_clear else "check" if task.check_mode else "remediate"
    state.run.plan, state.run.follows_triage = plan.heading() if plan else None, bool(plan and plan.is_of_triage)
    state.save(state.run, *state.batch)
    return {"routes": {record.name: routes.to_clear(record) for record in state.batch if record.to_clear}}


def _after_survey(record: HostRecord, result: Mapping[str, object]) -> HostRecord:
    """If the survey did not run, the record on disk is none, or that of an earlier use of the role in this play."""
    if not result.get(IS_RECORDED):
        record = HostRecord(record.name, is_left_out=bool(result.get("skipped")))
        record.take_failed_survey(result)
    return record


def _plans_named(batch: Sequence[HostRecord]) -> set[PlanChoice]:
    reached = (record for record in batch if record.status != "unreachable")
    return {record.settings.plan for record in reached if record.settings != NO_SETTINGS}


def _approved_plan(choice: PlanChoice, task: Action) -> plans.Plan | None:
    if choice.is_in_artifacts:
        return artifacts.plan_in(task.variables)
    return plans.read(choice.path) if choice.path else None


def _budgets_of(task: Action, host: str) -> Mapping[str, Budget] | None:
    return pool_budgets_in(Variables(*task.variables_of(host)))
