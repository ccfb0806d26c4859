"""The steps of a run over the pool. Each is one task of the role condor_cleanup."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils._core.findings import stable_id
from ..module_utils._core.options import HTCONDOR
from ..module_utils._errors import BadOptionError, PoolkeeperError
from ..module_utils._kinds.catalogue import KINDS
from ..module_utils._kinds.stuck_node.cleaner import DRAINED, STUCK_NODE
from ..plugin_utils._lookup import lookup_in
from ..plugin_utils._names import refuse_unknown
from ..plugin_utils._report import folder, model, scope
from ..plugin_utils._report.delivery.settings import DeliverySettings
from ..plugin_utils._report.terminal import summary_text
from ..plugin_utils._run import artifacts, gate, plans, pool_budgets, pools
from ..plugin_utils._run.command_line import refuse_cut_values, way_to_clear
from ..plugin_utils._run.host_record import HostRecord, trouble_in
from ..plugin_utils._run.play import Play
from ..plugin_utils._settings import Settings, pool_budgets_in
from ..plugin_utils._transport.module_action import ModuleAction
from ..plugin_utils._variables import Variables
from ..plugin_utils._windows import steps as windows

Result = dict[str, Any]
STEPS = ("inspect", "survey", "choose_askers", "ask", "choose_suspects", "prove", "gate", "clear", "report")
ARGUMENT_SPEC = {
    "step": {"type": "str", "required": True, "choices": list(STEPS)},
    "clearing": {"type": "bool", "default": False},
    "pool": {"type": "str"},
    "for_the_pool": {"type": "bool", "default": True},
    "settled_pool": {"type": "str"},
}
UNORDERED_STRATEGIES = ("free", "host_pinned")  # also at the end of a name, as in Mitogen's


class ActionModule(ModuleAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        __, self._arguments = self.validate_argument_spec(ARGUMENT_SPEC)  # type: ignore[no-untyped-call]
        self._play = Play(self.variables, self._task.get_play()._uuid)
        try:
            result: Result = getattr(self, f"_{self._arguments['step']}")()
        except PoolkeeperError as error:
            result = {"failed": True, "msg": str(error)}
        return {"changed": False, **result}

    def _inspect(self) -> Result:
        if self.is_windows:
            return {"needs_psutil": False, "is_drained": False}
        options = {**self._settings.module_options([STUCK_NODE.name]), "confirm_delay": "0"}
        result = self._on_host("condor_survey", options)
        needs_psutil = bool(result.get("htcondor")) and not result["has_psutil"]
        findings = result.get("kinds", {}).get(STUCK_NODE.name, {}).get("findings", ())
        return {**result, "needs_psutil": needs_psutil, "is_drained": any(one["reason"] in DRAINED for one in findings)}

    def _survey(self) -> Result:
        try:
            self._require_lockstep()
            refuse_cut_values(context.CLIARGS)
            refuse_unknown(self.variables)
            settings = self._settings
        except BadOptionError as error:
            return {"bad_option": str(error)}  # the next step says it once, and stops every host
        if self.is_windows:
            result = windows.survey(self._on_host, settings.module_options(settings.kinds))
        else:
            kinds = [name for name in settings.kinds if not KINDS[name].is_of_windows]
            result = self._on_host("condor_survey", {**settings.module_options(kinds), "ask_pool": True})
            result["looked_for"] = kinds
        # This host's own values, for the steps that run under another host's variables.
        return {
            **result,
            "play": self._play.identity,
            "clear": settings.clear,
            "exemptions": settings.exemptions,
            "brakes": settings.pool_budgets and {kind: list(budget) for kind, budget in settings.pool_budgets.items()},
            "fail_on": settings.fail_on,
            "asking": {name: value for name, value in settings.shared.items() if name in (*HTCONDOR, "max_findings")},
            "host_deadline": settings.host_deadline,
            "plan": [settings.plan, settings.plan_from_artifacts],
        }

    def _require_lockstep(self) -> None:
        strategy = str(self._templar.template(self._task.get_play().strategy))
        if strategy.endswith(UNORDERED_STRATEGIES):
            raise BadOptionError(
                f"The role condor_cleanup needs the linear strategy. With {strategy}, some hosts would be cleared "
                "before the brakes have seen the others."
            )

    def _choose_askers(self) -> Result:
        records = self._play.batch
        if bad := [record for record in records if "bad_option" in record.survey]:
            where = "" if len(bad) == len(records) else f" (on {bad[0].name})"
            raise BadOptionError(bad[0].survey["bad_option"] + where)
        if len({tuple(record.survey["plan"]) for record in records if "plan" in record.survey}) > 1:
            raise BadOptionError("condor_cleanup_plan must be the same for all hosts, since it lifts their budgets")
        folder.require_writable(DeliverySettings(self.variables, self.lookup).folder)
        names = pools.names(records, self._play.earlier)
        return {"pools": names, "askers": pools.askers(records, self._play.earlier, names)}

    def _ask(self) -> Result:
        pool = self._arguments["pool"]
        if self._arguments["settled_pool"] == pool:
            return {"settled_pool": pool}
        asker = self._play.record(self._task.delegate_to)
        questions = pools.questions(self._play.batch, asker, self._arguments["for_the_pool"])
        arguments = {**asker.survey["asking"], "questions": questions}
        try:
            result = self.run_on_host("condor_pool_check", arguments, asker.survey["host_deadline"])
        except AnsibleError as error:  # in a run_once task, an unreachable host would end the playbook
            result = {"msg": str(error)}
        if "answers" not in result:
            return {"trouble": trouble_in(result)}
        return {"settled_pool": pool, "answers": result["answers"], "census": result["census"]}

    def _choose_suspects(self) -> Result:
        return {"hosts": [record.name for record in self._play.batch if record.kinds_to_prove]}

    def _prove(self) -> Result:
        if not self._record.kinds_to_prove:
            raise BadOptionError(
                "A condition has left out the play's first host, and with it the steps that run once for all. "
                "Choose the hosts for the role condor_cleanup with `hosts` or --limit, not with `when`."
            )
        return self._on_host("condor_survey", self._settings.module_options(self._record.kinds_to_prove))

    def _gate(self) -> Result:
        records = self._play.batch
        plan = self._approved_plan()
        if plan:
            plan.require_valid_for(records)
        is_awx_job = Variables(self.variables, self.lookup).is_awx_job
        inventory = pool_budgets.Inventory(self.variables["groups"]["all"], self._brakes_of, may_be_a_slice=is_awx_job)
        tripped = [] if plan else pool_budgets.tripped(records, self._play.earlier, inventory)
        decision = gate.decide(records, tripped, plan)
        if not self._arguments["clearing"]:
            return {**decision, "mode": "audit", "hosts": {}, "approved": {}}
        return {**decision, "mode": "check" if self._task.check_mode else "remediate"}

    def _brakes_of(self, name: str) -> pool_budgets.Limits | None:
        """Of a host that was not surveyed, under the variables that it would have had in this task."""
        manager = self._task.get_variable_manager()
        variables = manager.get_vars(self._task.get_play(), manager._inventory.get_host(name), self._task)
        templar = self._templar.copy_with_new_env(available_variables=variables)
        return pool_budgets_in(Variables(variables, lookup_in(variables, templar)))

    def _approved_plan(self) -> plans.Plan | None:
        """The one that lifted the surveyed hosts' budgets. This step runs under any one host's variables."""
        named = (record.survey["plan"] for record in self._play.batch if "plan" in record.survey)
        path, in_artifacts = next(named, (None, False))
        if in_artifacts:
            return artifacts.plan_in(self.variables)
        return plans.read(path) if path else None

    def _clear(self) -> Result:
        record = self._record
        due = record.gate["hosts"][record.name]
        holders = [name for kind in due for name in KINDS[kind].held_by if record.found.get(name, {}).get("due")]
        kinds = [name for name in KINDS if name in due or name in holders]
        arguments = {
            **self._settings.module_options(kinds),
            "clear": list(due),
            "seen_before": " ".join(record.found[name]["suspect_ids"] for name in kinds),
        }
        if record.gate["plan"]:
            arguments["only"] = record.gate["approved"][record.name]
        return windows.clear(self._on_host, arguments) if self.is_windows else self._on_host("condor_sweep", arguments)

    def _report(self) -> Result:
        settings, records, gate = self._settings, self._play.so_far, self._record.gate
        report = model.build(records, gate, len(records) >= len(self.variables["groups"]["all"]))
        run_id = stable_id(self._play.identity, gate["mode"])  # so that no batch is compared with the one before
        report = {**report, "run_id": run_id, "scope": self._scope(report)}
        place, previous = folder.place_for(report, settings.report_dir), settings.previous_report
        if place != settings.report_dir:
            whole = os.path.join(settings.report_dir, model.FILE_NAME)
            report, previous = {**report, "notes": [scope.left_alone(whole)]}, previous or whole
        report = folder.write_all(report, place, previous)
        plan = None
        if gate["mode"] != "remediate" and not gate["plan"]:
            plan = plans.plan_of(records, settings.plan_lifetime)
            folder.write_text(place, plans.FILE_NAME, plan.as_text())
        path = os.path.join(place, model.FILE_NAME)
        if not self._task.no_log:
            way = way_to_clear(context.CLIARGS, self.variables, self._task.get_variable_manager().extra_vars)
            Display().display(f"\n{summary_text(report, path, way)}\n")
        # A failed action ends the play, as any failed task would. A verdict waits until all batches or slices are in.
        is_last = self._play.is_last_batch
        fail_on = {*settings.fail_on, *(verdict for record in records for verdict in record.survey.get("fail_on", ()))}
        is_whole = is_last and not DeliverySettings(self.variables, self.lookup).slices_dir
        failure = model.failure(report, sorted(fail_on) if is_last else (), must_have_checked=is_whole)
        return {
            "path": path,
            "folder": place,
            "summary": report["summary"],
            "failure": failure,
            "is_final": bool(failure) or is_last,
            "ansible_stats": artifacts.stats_of(report, plan, self.variables),
        }

    def _scope(self, report: Mapping[str, Any]) -> dict[str, Any]:
        hosts, kinds = len(self.variables["ansible_play_hosts_all"]), self._settings.kinds
        is_part = hosts < len(self.variables["groups"]["all"]) or not scope.is_most_of_the_pool(
            hosts, report["inventory"]
        )
        selection = [
            *map(os.path.basename, self.variables.get("ansible_inventory_sources") or ()),
            *map(str, (self.variables.get("ansible_limit"), self._task.get_play().hosts, kinds)),
        ]
        return scope.scope_of(selection, hosts if is_part else None, len(kinds) if len(kinds) < len(KINDS) else None)

    @cached_property
    def _settings(self) -> Settings:
        return Settings(self.variables, self.lookup)

    @property
    def _record(self) -> HostRecord:
        return self._play.record(self.variables["inventory_hostname"])

    def _on_host(self, module: str, arguments: Mapping[str, Any]) -> Result:
        return self.run_on_host(module, arguments, self._settings.host_deadline)
