"""The last step of a run: its report, its plan and its verdict."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone

from ...module_utils._core.exclusions import read_rule
from ...module_utils._core.text import printable
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.triage import KINDS as TRIAGED
from ...module_utils._protocol import WHOLE_POOL, Account, KindAnswer, ListedFinding, Totals
from .._ansible import Action, Result, command_line
from .._report import folder, groups, model, scope
from .._report.cross_reference import annotate
from .._report.delivery.settings import DeliverySettings
from .._report.model import Report
from .._report.terminal import summary_text
from .._settings import Settings
from .._variables import Variables
from . import artifacts, identity, plans, pools, standbys
from .command_line import way_to_clear
from .next_commands import with_commands
from .records import HostRecord
from .state import FOLLOWS_PLAN, IS_TRIAGE, THE_POOL, RunRecord, State
from .triage import chosen_hosts


def report(task: Action) -> Result:
    state, settings = State(task), Settings(task.variables, task.lookup)
    state.require_last_step()
    records, run = state.so_far, state.run
    standbys.settle(records)
    names = pools.NodeNames(records, task.variables["groups"]["all"])
    is_whole_inventory = not state.is_triage and len(records) >= len(task.variables["groups"]["all"])
    kinds = [name for name in settings.kinds if name in TRIAGED or not state.is_triage]
    report: Report = build(records, run, names, is_whole_inventory)
    report = annotate({**report, "groups": groups.groups_of(report, _accounts(state))})
    heading = identity.of_cleanup(task, run, settings)
    report = {**report, "run_id": heading["id"], "operator": heading["operator"], "awx_job": heading["awx_job"]}
    report = {**report, "scope": _scope(task, run, kinds, report), "is_triage": state.is_triage}
    if _stands_for_its_audit(task, run):
        visited = set(task.variables["ansible_play_hosts_all"])
        report = {**report, "unvisited": [name for name in chosen_hosts(task) if name not in visited]}
    if run.triage and run.triage["watch"]:
        report = {**report, "watch": run.triage["watch"]["nodes"]}
    place, previous = folder.place_for(report, settings.report_dir), settings.previous_report
    if place != settings.report_dir:
        whole = os.path.join(settings.report_dir, model.FILE_NAME)
        report, previous = {**report, "notes": [scope.left_alone(whole)]}, previous or whole
    report = with_commands(report, task, records, place, settings.plan_lifetime)
    report = folder.write_all(report, place, previous, settings.keep_reports, place != settings.report_dir)
    plan = None
    if run.mode != "remediate" and not run.plan:
        plan = plans.plan_of(records, names, settings.plan_lifetime)
        plan = replace(plan, is_of_triage=state.is_triage, asked_from=tuple(sorted(run.asked_from)))
        folder.write_text(place, plans.FILE_NAME, plan.as_text())
    if not task.no_log:
        way = way_to_clear(command_line(), task.variables, task.extra_vars, os.path.join(place, plans.FILE_NAME))
        task.show(f"\n{summary_text(report, place, way)}\n")
    # A failed action ends the play, as any failed task would. A verdict waits until all batches or slices are in.
    is_last = state.is_last_batch
    fail_on = {*settings.fail_on, *(verdict for record in records for verdict in record.settings.fail_on)}
    is_whole = is_last and not DeliverySettings(task.variables, task.lookup).slices_dir
    failure = model.failure(report, sorted(fail_on) if is_last else (), must_have_checked=is_whole)
    return {
        "folder": place,
        "summary": {
            **report["summary"],
            "mode": run.mode,
            "run_id": report["run_id"],
            "report": os.path.join(place, model.FILE_NAME),
        },
        "failure": failure,
        "is_final": bool(failure) or is_last,
        "ansible_stats": artifacts.stats_of(report, plan, task.variables),
    }


def build(
    records: Sequence[HostRecord], run: RunRecord, names: pools.NodeNames, is_whole_inventory: bool
) -> model.Document:
    looked_for = {name for record in records for name in record.settings.looked_for}
    return model.document(
        generated_at=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        mode=run.mode,
        plan=run.plan,
        exceeded_budgets=[one for record in records for one in record.exceeded_budgets],
        exemptions=_exemptions(records),
        inventory=_inventory(records, run.machines) if is_whole_inventory else None,
        kinds=[name for name in KINDS if name in looked_for],
        hosts={record.name: _host(record) for record in records},
        nodes=[
            {"host": names.of(machine), "kind": kind, "asked_from": record.name, "totals": own["summary"]}
            for record in records
            for kind, answer in record.final.items()
            for machine, own in answer.get("nodes", {}).items()
            if machine != WHOLE_POOL
        ],
        findings=[finding for record in records for finding in _findings(record, names)],
    )


def _accounts(state: State) -> dict[str, list[Account]]:
    for name, pool in state.run.pools.items():
        if pool.overview and name != THE_POOL:
            state.run.accounts.setdefault(name, pool.overview["accounts"])
    state.save(state.run)
    return state.run.accounts


def _host(record: HostRecord) -> model.Host:
    htcondor = record.survey["htcondor"]
    return {
        "status": record.status,
        "detail": record.trouble,
        "htcondor": htcondor and {**htcondor, "pool": record.pool},
        "switched_off": record.survey["switched_off"],
        "kinds": {name: _own_totals(answer) for name, answer in record.final.items()},
        "not_checked": record.survey["not_checked"],
        "not_named": [name for name, one in record.final.items() if one["due"] and name not in record.settings.clear],
    }


def _own_totals(answer: KindAnswer) -> Totals:
    """Without what is about other nodes."""
    return answer["nodes"][WHOLE_POOL]["summary"] if "nodes" in answer else answer["summary"]


def _findings(record: HostRecord, names: pools.NodeNames) -> Iterator[ListedFinding]:
    for answer in record.final.values():
        for finding in answer["findings"]:
            if "nodes" in answer and (node := finding["details"].get("node")):
                yield {**finding, "host": names.of(node), "details": {**finding["details"], "asked_from": record.name}}
            else:
                yield {**finding, "host": record.name}


def _exemptions(records: Sequence[HostRecord]) -> list[model.Exemption]:
    """Each once, although hosts may have their own."""
    matched: Counter[str] = Counter()
    for answer in (answer for record in records for answer in record.found.values()):
        matched.update(answer["excluded"])
    listed: dict[tuple[str, ...], model.Exemption] = {}
    for rule in (read_rule("", given) for record in records for given in record.settings.exemptions):
        words, reason, until = printable(rule.words), printable(rule.reason), str(rule.until)
        count = 0 if rule.has_ended else matched[words]
        listed[words, reason, until] = {
            "rule": words,
            "reason": reason,
            "until": until,
            "matched": count,
            "state": "expired" if rule.has_ended else "in_use" if count else "unmatched",
        }
    return list(listed.values())


def _inventory(records: Sequence[HostRecord], machines: Mapping[str, list[str]]) -> model.Inventory | None:
    """The machines that only one of the collector and the inventory has."""
    if not (asked := [record for record in records if record.pool in machines]):
        return None
    advertised = {machine for pool in {str(record.pool) for record in asked} for machine in machines[pool]}
    return {
        "only_in_collector": sorted(pools.unaccounted(advertised, records)),
        "only_in_inventory": [record.name for record in asked if record.machine not in advertised],
    }


def _stands_for_its_audit(task: Action, run: RunRecord) -> bool:
    """An audit's plan has chosen the play's hosts, and this report is to replace the audit's."""
    return bool(FOLLOWS_PLAN in task.variables and run.plan and not run.follows_triage)


def _scope(task: Action, run: RunRecord, kinds: Sequence[str], report: Report) -> model.Scope:
    variables = task.variables
    is_narrowed = IS_TRIAGE in variables or _stands_for_its_audit(task, run)
    hosts = len(chosen_hosts(task) if is_narrowed else variables["ansible_play_hosts_all"])
    is_part = hosts < len(variables["groups"]["all"]) or not scope.is_most_of_the_pool(hosts, report["inventory"])
    given = (Variables(variables, task.lookup).get("condor_hosts") or "all") if is_narrowed else task.play_pattern
    pattern = [given] if isinstance(given, str) else given
    selection = [
        *map(os.path.basename, variables.get("ansible_inventory_sources") or ()),
        *map(str, (variables.get("ansible_limit"), run.follows_triage or pattern, kinds)),
    ]
    return scope.scope_of(selection, hosts if is_part else None, len(kinds) if len(kinds) < len(KINDS) else None)
