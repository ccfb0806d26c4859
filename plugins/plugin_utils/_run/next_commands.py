"""The commands that a report offers. They are typed later and in another shell, so each starts in this run's folder."""

from __future__ import annotations

import os
import shlex
import socket
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from ...module_utils._core.options import HTCONDOR
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.installations import INSTALLATION
from .._ansible import Action, command_line
from .._report.model import Commands, Report, Restore, time_of
from .._settings import Settings
from . import plans
from .command_line import CLEAR, LIFTING, PLAN, going_on, is_repeatable, remediate_command, restore_command
from .records import HostRecord

APPROVED = "approved.json"
LOOK_FOR = "condor_cleanup_kinds"


def with_commands(report: Report, task: Action, records: Sequence[HostRecord], place: str, lifetime: float) -> Report:
    @cache
    def options_of(host: str) -> Mapping[str, Any]:
        return Settings(*task.variables_of(host)).module_options(["spool"])

    is_awx_job = "awx_job_id" in task.variables  # a command would name files that end with the job
    arguments = None if is_awx_job else command_line()
    findings = [
        {**one, "restore": _restore(one, arguments, options_of(one["host"]))}
        if one["outcome_reason"] == "quarantined"
        else one
        for one in report["findings"]
    ]
    commands: Commands | None = None if is_awx_job else {"controller": socket.gethostname()}
    if commands and is_repeatable(command_line()):
        commands.update(_clearing(report, task.extra_vars, records, place, lifetime))
    return {**report, "commands": commands, "findings": findings}


def _clearing(
    report: Report, extra_vars: Mapping[str, Any], records: Sequence[HostRecord], place: str, lifetime: float
) -> Any:
    arguments = command_line()
    plan, approved = (os.path.join(place, name) for name in (plans.FILE_NAME, APPROVED))

    def remediate(changes: Mapping[str, str]) -> str:
        return _from_here(remediate_command(arguments, {**going_on(arguments, extra_vars, plan), **changes}))

    commands = {"clear": remediate({})}
    checked = [record for record in records if record.status == "checked"]
    not_named = [kind for record in checked for kind in report["hosts"][record.name]["not_named"]]
    # An extra variable wins over each host's own, so it would undo a host's narrower choice.
    if not_named and len({frozenset(record.settings.clear) for record in checked}) == 1:
        own = checked[0].settings
        changes = {CLEAR: ",".join(dict.fromkeys([*own.clear, *not_named]))}
        if LOOK_FOR in extra_vars and any(set(KINDS[name].takes_along) & set(not_named) for name in own.clear):
            changes[LOOK_FOR] = ",".join(own.looked_for)  # it may have been looked for only to be taken along
        commands["clear_named"] = remediate(changes)
    if report["mode"] != "remediate" and not report["plan"]:
        commands["copy_plan"] = shlex.join(["cp", plan, approved])
        commands["apply_plan"] = remediate({PLAN: approved, LIFTING: "true"})
        commands["plan_expires_at"] = (time_of(report["generated_at"]) + timedelta(seconds=int(lifetime))).isoformat()
    return commands


def _restore(finding: Mapping[str, Any], arguments: Mapping[str, Any] | None, options: Mapping[str, Any]) -> Restore:
    """The finding's id selects it, so nothing that a job chose is in the command."""
    spool = options["kinds"]["spool"]
    given = finding["details"] if INSTALLATION in finding["details"] else {**options, **spool, **finding["details"]}
    places = {name: value for name, value in given.items() if name in (*HTCONDOR, "alternate_roots")}
    command = restore_command(arguments, finding["host"], {"state": "restored", "ids": finding["id"], **places})
    batch = os.path.basename(os.path.dirname(finding["details"]["stored_at"]))  # it is named after its time
    retention = KINDS["spool"].options["quarantine"]
    seconds = retention.read("quarantine", spool.get("quarantine", retention.spec["default"]))
    purge_after = datetime.strptime(batch.partition("-")[0], "%Y%m%dT%H%M%S%z") + timedelta(seconds=int(seconds))
    return {"command": _from_here(command) if arguments else command, "purge_after": purge_after.isoformat()}


def _from_here(command: str) -> str:
    """The folder decides which ansible.cfg is read, and what a relative path means."""
    config = os.environ.get("ANSIBLE_CONFIG")
    return f"cd {shlex.quote(os.getcwd())} && {f'ANSIBLE_CONFIG={shlex.quote(config)} ' if config else ''}{command}"
