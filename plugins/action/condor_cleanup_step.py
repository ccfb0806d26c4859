"""The steps of a run over the pool. Each is one task of the role condor_cleanup."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils._errors import BadOptionError, PoolkeeperError
from ..module_utils._leaks.catalogue import KINDS
from ..module_utils._leaks.stuck_node.cleaner import DRAINED, STUCK_NODE
from ..module_utils._sweep.findings import stable_id
from ..module_utils._sweep.options import HTCONDOR
from ..plugin_utils import _artifacts, _gate, _plan, _pool, _report
from ..plugin_utils._command_line import remediate_command
from ..plugin_utils._delivery.settings import DeliverySettings
from ..plugin_utils._formats import folder
from ..plugin_utils._host_record import HostRecord, trouble_in
from ..plugin_utils._linux_action import LinuxAction
from ..plugin_utils._settings import Settings
from ..plugin_utils._terminal import summary_text
from ..plugin_utils._windows import steps as windows

Result = dict[str, Any]
STEPS = ("inspect", "survey", "choose_askers", "ask", "choose_suspects", "prove", "gate", "clear", "report")
ARGUMENT_SPEC = {
    "step": {"type": "str", "required": True, "choices": list(STEPS)},
    "clearing": {"type": "bool", "default": False},
    "pool": {"type": "str"},
    "settled_pool": {"type": "str"},
}


class ActionModule(LinuxAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        __, self._arguments = self.validate_argument_spec(ARGUMENT_SPEC)  # type: ignore[no-untyped-call]
        self._variables = task_vars or {}
        try:
            result: Result = getattr(self, f"_{self._arguments['step']}")()
        except PoolkeeperError as error:
            result = {"failed": True, "msg": str(error)}
        return {"changed": False, **result}

    def _inspect(self) -> Result:
        if self.is_windows:
            return {"needs_psutil": False, "is_drained": False}
        options = {**self._settings().module_options([STUCK_NODE.name]), "confirm_delay": "0"}
        result = self._on_host("condor_survey", options)
        needs_psutil = bool(result.get("htcondor")) and not result["has_psutil"]
        findings = result.get("kinds", {}).get(STUCK_NODE.name, {}).get("findings", ())
        return {**result, "needs_psutil": needs_psutil, "is_drained": any(one["reason"] in DRAINED for one in findings)}

    def _survey(self) -> Result:
        try:
            settings = self._settings()
        except BadOptionError as error:
            return {"bad_option": str(error)}  # the next step says it once, and stops every host
        if self.is_windows:
            result = windows.survey(self._on_host, settings.module_options(settings.kinds))
        else:
            kinds = [name for name in settings.kinds if not KINDS[name].is_of_windows]
            result = self._on_host("condor_survey", {**settings.module_options(kinds), "ask_pool": True})
            result["looked_for"] = kinds
        # This host's own values, for the steps that run under another host's variables.
        asking = {name: value for name, value in settings.shared.items() if name in (*HTCONDOR, "max_findings")}
        own = {"clear": settings.clear, "exemptions": settings.exemptions}
        result["keeps_budgets"] = not settings.shared.get("ignore_budgets")
        return {**result, **own, "asking": asking, "plan": [settings.plan, settings.plan_from_artifacts]}

    def _choose_askers(self) -> Result:
        records = self._records(self._variables["ansible_play_batch"])
        if bad := [record for record in records if "bad_option" in record.survey]:
            where = "" if len(bad) == len(records) else f" (on {bad[0].name})"
            raise BadOptionError(bad[0].survey["bad_option"] + where)
        if len({tuple(record.survey["plan"]) for record in records if "plan" in record.survey}) > 1:
            raise BadOptionError("condor_cleanup_plan must be the same for all hosts, since it lifts their budgets")
        folder.require_writable(DeliverySettings(self._variables, self._lookup).folder)
        return {"askers": _pool.askers(records)}

    def _ask(self) -> Result:
        pool = self._arguments["pool"]
        if self._arguments["settled_pool"] == pool:
            return {"settled_pool": pool}
        (asker,) = self._records([self._task.delegate_to])
        questions = _pool.questions(self._records(self._variables["ansible_play_batch"]), asker)
        try:
            result = self._on_host("condor_pool_check", {**asker.survey["asking"], "questions": questions})
        except AnsibleError as error:  # in a run_once task, an unreachable host would end the playbook
            result = {"msg": str(error)}
        if "answers" not in result:
            return {"trouble": trouble_in(result)}
        return {"settled_pool": pool, "answers": result["answers"], "machines": result["machines"]}

    def _choose_suspects(self) -> Result:
        records = self._records(self._variables["ansible_play_batch"])
        return {"hosts": [record.name for record in records if record.kinds_to_prove]}

    def _prove(self) -> Result:
        (record,) = self._records([self._variables["inventory_hostname"]])
        return self._on_host("condor_survey", self._settings().module_options(record.kinds_to_prove))

    def _gate(self) -> Result:
        settings = self._settings()
        records = self._records(self._variables["ansible_play_batch"])
        budgets = settings.brakes if any(record.survey.get("keeps_budgets") for record in records) else {}
        plan = self._approved_plan(records)
        if plan:
            plan.require_valid_for(records)
        decision = _gate.decide(records, budgets, plan)
        if not self._arguments["clearing"]:
            return {**decision, "mode": "audit", "hosts": {}, "approved": {}}
        return {**decision, "mode": "check" if self._task.check_mode else "remediate"}

    def _approved_plan(self, records: list[HostRecord]) -> _plan.Plan | None:
        """The one that lifted the surveyed hosts' budgets. This step runs under any one host's variables."""
        path, in_artifacts = next((one.survey["plan"] for one in records if "plan" in one.survey), (None, False))
        if in_artifacts:
            return _artifacts.plan_in(self._variables)
        return _plan.read(path) if path else None

    def _clear(self) -> Result:
        (record,) = self._records([self._variables["inventory_hostname"]])
        due = record.gate["hosts"][record.name]
        holders = [name for kind in due for name in KINDS[kind].held_by if record.found.get(name, {}).get("due")]
        kinds = [name for name in KINDS if name in due or name in holders]
        arguments = {
            **self._settings().module_options(kinds),
            "clear": list(due),
            "seen_before": " ".join(record.found[name]["suspect_ids"] for name in kinds),
        }
        if record.gate["plan"]:
            arguments["only"] = record.gate["approved"][record.name]
        return windows.clear(self._on_host, arguments) if self.is_windows else self._on_host("condor_sweep", arguments)

    def _report(self) -> Result:
        settings = self._settings()
        still_playing = set(self._variables["ansible_play_hosts"])
        # With `serial`, hosts of later batches have no survey yet.
        everyone = self._records(self._variables["ansible_play_hosts_all"])
        records = [record for record in everyone if record.survey or record.name not in still_playing]
        gate = self._records([self._variables["inventory_hostname"]])[0].gate
        report = _report.build(records, gate, len(records) >= len(self._variables["groups"]["all"]))
        run_id = stable_id(self._task._uuid)  # the same in each batch, so that none is compared with the one before
        report = folder.write_all({**report, "run_id": run_id}, settings.report_dir, settings.previous_report)
        plan = None
        if gate["mode"] != "remediate" and not gate["plan"]:
            plan = _plan.plan_of(records, settings.plan_lifetime)
            folder.write_text(settings.report_dir, _plan.FILE_NAME, plan.as_text())
        path = os.path.join(settings.report_dir, _report.FILE_NAME)
        command = remediate_command(context.CLIARGS, self._task.get_variable_manager().extra_vars)
        if "awx_job_id" in self._variables:  # a command would name files that end with the job
            command = "approve the workflow's next step, or launch the remediate job."
        Display().display(f"\n{summary_text(report, path, command)}\n")
        result = {"path": path, "summary": report["summary"], "failure": _report.failure(report, settings.fail_on)}
        return {**result, "ansible_stats": _artifacts.stats_of(report, plan, self._variables)}

    def _settings(self) -> Settings:
        return Settings(self._variables, self._lookup)

    def _lookup(self, name: str) -> Any:
        try:
            return self._templar.template(self._variables[name])
        except AnsibleError as error:
            raise BadOptionError(f"{name} cannot be worked out: {error}") from error

    def _records(self, names: list[str]) -> list[HostRecord]:
        return [HostRecord(name, self._variables["hostvars"].raw_get(name)) for name in names]

    def _on_host(self, module: str, arguments: Mapping[str, Any]) -> Result:
        result = self.run_on_host(self._variables, f"poolkeeper.htcondor.{module}", arguments)
        result.pop("invocation", None)  # it would repeat every id and question
        return result
