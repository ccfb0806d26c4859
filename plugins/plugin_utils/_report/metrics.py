"""metrics.prom, for the textfile collector. No label holds a host, an owner or a reason: a pool of any size has
the same series for each kind and accounting group, and each is there even when it is zero."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._core.findings import VERDICTS
from ...module_utils._core.results import OUTCOMES
from ...module_utils._core.submitters import NO_GROUP
from ...module_utils._core.text import printable
from .model import STATUSES, Report, time_of, without_outcome
from .scope import Extent
from .trend import STATES
from .words import RESOURCES, TITLES

PREFIX = "poolkeeper_"
_SELECTION = "# selection "
_OF_GROUPS = {
    "quota_cores": ("quota_cpus", "An accounting group's effective quota."),
    "charged_cores": ("charged_cpus", "Cores that the negotiator charged it for, without its subgroups."),
    "leaked_cores": ("leaked_cpus", "Of those, the cores that ghost slots and dead nodes held when found."),
    "regained_cores": ("regained_cpus", "Of those, the cores that this run freed."),
    "idle_jobs": ("idle_jobs", "Its idle jobs."),
    "kept_waiting": ("is_kept_waiting", "1 if the leaks that are left keep its next idle job from starting."),
}

Samples = Mapping[Any, float]  # by the value of the label, or a tuple of them
Family = tuple[str, str, tuple[str, ...], Samples]  # name, help, labels


def render(report: Report) -> str:
    lines = [f"{_SELECTION}{printable(selection)}"] if (selection := Extent.of(report).selection) else []
    # As a label, the id would make a new series with each run.
    lines += [f"# run {printable(report['run_id'])}"] if report.get("run_id") else []
    for name, words, labels, samples in (*_about_the_run(report), *_by_kind(report), *_by_group(report)):
        lines += [f"# HELP {PREFIX}{name} {words}", f"# TYPE {PREFIX}{name} gauge"]
        for key, value in samples.items():
            values = key if isinstance(key, tuple) else (key,)
            pairs = ",".join(f'{label}="{_escaped(text)}"' for label, text in zip(labels, values))
            lines.append(f"{PREFIX}{name}{f'{{{pairs}}}' if pairs else ''} {value}")
    return "\n".join(lines) + "\n"


def extent_of(text: str) -> Extent:
    """Of what `render` wrote, in this release or an earlier one."""
    selection = re.search(rf"^{_SELECTION}(\w+)", text, re.MULTILINE)
    hosts = re.findall(rf'^{PREFIX}hosts{{status="(?!no_htcondor)\w+"}} (\d{{1,9}})', text, re.MULTILINE)
    return Extent(selection and selection[1], sum(map(int, hosts)), text.count(f"\n{PREFIX}healthy{{"))


def _escaped(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"')


def _seconds(time: str | None) -> Samples:
    return {(): int(time_of(time).timestamp()) if time else 0}


def _about_the_run(report: Report) -> Iterator[Family]:
    hosts, inventory, trend = report["summary"]["hosts"], report.get("inventory"), report.get("trend")
    yield "last_run_timestamp_seconds", "When the report was made.", (), _seconds(report["generated_at"])
    success = "When a run last checked something and no action failed; 0 if none is known."
    yield "last_success_timestamp_seconds", success, (), _seconds(report.get("last_success_at"))
    yield "mode", "1 for the mode of the run.", ("mode",), {mode: int(mode == report["mode"]) for mode in TITLES}
    yield "hosts", "Hosts by status.", ("status",), {status: hosts[status] for status in STATUSES}
    off = sum(bool(host.get("switched_off")) for host in report["hosts"].values())
    yield "hosts_switched_off", "Hosts on which a marker file switches cleaning off.", (), {(): off}
    states = Counter(one["state"] for one in report["exemptions"])
    yield "exemptions", "Exemptions by state.", ("state",), {s: states[s] for s in ("in_use", "unmatched", "expired")}
    if inventory:
        sides = {side: len(inventory[f"only_in_{side}"]) for side in ("collector", "inventory")}
        yield "unmatched_machines", "Machines that only the collector or the inventory has.", ("only_in",), sides
    if history := report.get("history"):
        yield "history_start_timestamp_seconds", "Since when core-hours are added up.", (), _seconds(history["since"])
        for total, words in ("lost", "leaks took"), ("regained", "clearing gave back"):
            seconds = {(): round(history[f"{total}_core_hours"] * 3600)}
            yield f"history_{total}_core_seconds", f"An estimate of the core time that {words} since then.", (), seconds
    if trend:
        changes = {**{state: trend[state] for state in STATES}, "gone": len(trend["gone"])}
        yield "trend_findings", "Listed findings, compared with the last report.", ("state",), changes


def _by_kind(report: Report) -> Iterator[Family]:
    kinds = report["summary"]["kinds"]

    def each(name: str) -> Samples:
        return {kind: totals[name] for kind, totals in kinds.items()}

    verdicts = {(kind, verdict): totals[verdict] for kind, totals in kinds.items() for verdict in VERDICTS}
    yield "findings", "Findings by verdict. Unknown is not clean.", ("kind", "verdict"), verdicts
    outcomes = {}
    for kind, totals in kinds.items():
        outcomes[kind, "none"] = without_outcome(totals)
        outcomes.update({(kind, outcome): totals[outcome] for outcome in OUTCOMES})
    yield "leaks", "Proved leaks by what was done about them.", ("kind", "outcome"), outcomes
    yield "healthy", "Things that were plainly healthy.", ("kind",), each("healthy")
    for total, words in ("lost", "that leaks and advice held when found"), ("regained", "that this run freed"):
        for part, noun in {**RESOURCES, "gpus": "GPUs"}.items():
            unit = "cores" if part == "cpus" else part
            amounts = {kind: totals[total].get(part, 0) for kind, totals in kinds.items()}
            yield f"{total}_{unit}", f"{noun} {words}.", ("kind",), amounts
    yield "quarantined_bytes", "Disk that this run moved to the quarantine.", ("kind",), each("quarantined_bytes")
    passed = Counter(budget["kind"] for budget in report["brakes"])
    yield "brakes", "Pools whose budget for this kind was passed.", ("kind",), {kind: passed[kind] for kind in kinds}
    left_out = Counter(kind for host in report["hosts"].values() for kind in host.get("not_checked") or ())
    skipped = {kind: left_out[kind] for kind in (*kinds, *left_out)}
    yield "hosts_partly_checked", "Hosts on which this kind can occur but was not looked for.", ("kind",), skipped


def _by_group(report: Report) -> Iterator[Family]:
    """Submitters come and go, so in a pool without groups they are added up."""
    for name, (key, words) in _OF_GROUPS.items():
        samples: dict[str, float] = {} if key == "quota_cpus" else {NO_GROUP: 0}
        for group in report.get("groups") or ():
            if group.get(key) is not None:
                label = NO_GROUP if group["is_submitter"] else group["name"]
                samples[label] = round(samples.get(label, 0) + group[key], 2)
        if samples and report.get("groups") is not None:
            yield f"group_{name}", words, ("group",), dict(sorted(samples.items()))
