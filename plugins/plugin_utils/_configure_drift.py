"""The end of `configure --check`: which hosts differ and in which knobs, as a summary, a file and a metric."""

from __future__ import annotations

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..module_utils._core.text import counted, printable
from ._ansible import Action, Result
from ._configure_settings import FAIL_ON_DRIFT, VARIABLES
from ._report import folder
from ._report.words import some
from ._settings import REPORT
from ._variables import Variables, variables_for

CHECKED = "__condor_configure"  # what the role's `plan` registers
DETAILS, METRICS = "drift.json", "drift.prom"
STATUSES = {
    "agrees": "as wanted",
    "differs": "with drift",
    "refused": "refused",
    "unreachable": "not reached",
    "no_htcondor": "without HTCondor",
}
MOST_LINES = 20


class Drift(NamedTuple):
    status: str
    knobs: tuple[str, ...] = ()
    why: str = ""


def drift_of(checked: Mapping[str, Any]) -> Drift:
    if not checked or checked.get("unreachable") or checked.get("given_up"):
        return Drift("unreachable")
    knobs = tuple(checked.get("differs_in", ()))
    if checked.get("failed"):
        return Drift("refused", knobs, str(checked.get("msg", "")).removeprefix("Nothing was changed. "))
    if checked.get("changed"):
        others = [*checked.get("created", ()), *checked.get("removed", ())]
        return Drift("differs", knobs, f"To be made or removed: {some(others)}." if others else "")
    return Drift("agrees" if checked.get("htcondor") else "no_htcondor")


def report_drift(task: Action) -> Result:
    variables = Variables(task.variables, task.lookup)
    checked = {name: task.registered(name, CHECKED) for name in task.variables["ansible_play_hosts_all"]}
    hosts = {name: drift_of(result) for name, result in checked.items()}
    is_part = len(hosts) < len(task.variables["groups"]["all"])
    place = write(hosts, variables.settings(variables_for("", REPORT))["dir"], is_part)
    if not task.no_log:
        task.show("\n" + "\n".join(map(printable, summary(hosts, place))) + "\n")
    failures = []
    if failed := [name for name, result in checked.items() if result.get("failed")]:
        failures.append(f"The check failed on {some(failed)}.")
    differing = [name for name, drift in hosts.items() if drift.status == "differs"]
    if differing and variables.read({FAIL_ON_DRIFT: VARIABLES[FAIL_ON_DRIFT][1]})[FAIL_ON_DRIFT]:
        failures.append(f"{FAIL_ON_DRIFT} is set, and there is drift on {some(differing)}.")
    return {"failed": True, "msg": " ".join(failures)} if failures else {}


def summary(hosts: Mapping[str, Drift], place: str) -> Iterator[str]:
    """Hosts that differ in the same way share a line."""
    counts = Counter(drift.status for drift in hosts.values())
    parts = (f"{counts[status]:,} {words}" for status, words in STATUSES.items() if counts[status])
    yield f"HTCondor configuration of {counted(len(hosts), 'host')}: {', '.join(parts)}."
    alike: dict[Drift, list[str]] = {}
    for name, drift in hosts.items():
        if drift.status not in ("agrees", "no_htcondor"):
            alike.setdefault(drift, []).append(name)
    ranked = sorted(alike, key=lambda drift: (drift.status == "differs", -len(alike[drift])))
    for drift in ranked[:MOST_LINES]:
        what = f"drift in {some(drift.knobs) or 'no knob'}" if drift.status == "differs" else STATUSES[drift.status]
        yield f"  {some(alike[drift])}: {what}. {drift.why}".rstrip()
    if left_out := sum(len(alike[drift]) for drift in ranked[MOST_LINES:]):
        yield f"  And {counted(left_out, 'more host')}."
    if counts["differs"]:
        first = "Mend the refusals, which stop every host, then run" if counts["refused"] else "To mend the drift, run"
        yield f"{first} this again without --check."
    yield f"Every host is in {os.path.join(place, DETAILS)}, and the metrics are in {METRICS} beside it."


def write(hosts: Mapping[str, Drift], place: str, is_part: bool) -> str:
    """Returns the folder. A check of a few hosts does not replace the metrics of more."""
    with suppress(OSError):
        earlier = re.findall(r"^\w+\{.*\} (\d{1,9})$", Path(place, METRICS).read_text(errors="replace"), re.MULTILINE)
        if is_part and sum(map(int, earlier)) > len(hosts):
            place = os.path.join(place, folder.PARTIAL)
    folder.require_writable(place)
    details = {"format_version": 1, "hosts": {name: drift._asdict() for name, drift in hosts.items()}}
    folder.write_text(place, DETAILS, json.dumps(details, indent=1) + "\n")
    folder.write_text(place, METRICS, metrics(hosts))
    return place


def metrics(hosts: Mapping[str, Drift]) -> str:
    counts = Counter(drift.status for drift in hosts.values())
    samples = "".join(f'poolkeeper_configure_hosts{{status="{status}"}} {counts[status]}\n' for status in STATUSES)
    return (
        "# HELP poolkeeper_configure_hosts Hosts by what the last check of the configuration found.\n"
        f"# TYPE poolkeeper_configure_hosts gauge\n{samples}"
        "# HELP poolkeeper_configure_last_check_timestamp_seconds When that check was made.\n"
        "# TYPE poolkeeper_configure_last_check_timestamp_seconds gauge\n"
        f"poolkeeper_configure_last_check_timestamp_seconds {int(time.time())}\n"
    )
