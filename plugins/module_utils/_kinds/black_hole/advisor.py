"""Black holes: nodes where jobs start and fail over and over. The node's own history tells, so no schedd is asked."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

from ..._core import options, values
from ..._core.findings import Finding, Look, unchecked
from ..._core.options import Option
from ..._host import classads
from ..._host.installation import Daemon, Installation
from ..advisor import advice_kind
from ..shared import tools
from . import judge
from .causes import likely_causes
from .judge import AT_ONCE_SECONDS, KIND, Start

MOST_FAILURES = 1000
NO_CAUSE = "Its logs and configuration show no cause; compare its mounts and software with another node's."


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    by_startd = [_finding(condor, startd, settings) for startd in condor.daemons("STARTD")]
    return Look([finding for finding in by_startd if finding], healthy=by_startd.count(None))


def _finding(condor: Installation, startd: Daemon, settings: Mapping[str, Any]) -> Finding | None:
    host, history = condor.machine, startd.config.text("STARTD_HISTORY")
    subject = host if startd.name == "STARTD" else f"{startd.name} on {host}"
    if not history:
        return unchecked(KIND, host, subject, "no_history", "STARTD_HISTORY is empty, so the startd records no starts")
    since = time.time() - settings["since"] if settings["since"] else 0
    starts = _latest_starts(condor, history, 2 * settings["failures"], since)
    finding = judge.judge(host, subject, starts, settings["failures"])
    if finding is None or finding.verdict != "advice":
        return finding
    first_failure = min(start.ended_at for start in starts if start.ending in ("unfinished", "failed_at_once"))
    causes = likely_causes(condor, startd.config, first_failure - AT_ONCE_SECONDS)
    why = f"Likely cause: {' '.join(cause.words for cause in causes)}" if causes else NO_CAUSE
    return finding._replace(
        evidence=f"{finding.evidence} {why} {_remedy(condor, startd, settings)}",
        details={**finding.details, "causes": list(dict.fromkeys(cause.code for cause in causes))},
    )


def _remedy(condor: Installation, startd: Daemon, settings: Mapping[str, Any]) -> str:
    """condor_drain evicts. So does condor_off, unless it finds this startd by the tools' own address file first."""
    if not tools.is_usual(condor, startd, "STARTD"):
        return "Until it is fixed, keep new jobs away from this startd. Draining or stopping it would evict its jobs."
    here = tools.environment(settings)
    return (
        f"Until it is fixed, keep new jobs away with `{here}condor_off -peaceful -daemon startd`, as root on "
        f"{condor.machine}. It lets running jobs finish. After that, `{here}condor_on -daemon startd` undoes it."
    )


def _latest_starts(condor: Installation, history: str, most: int, since: float) -> list[Start]:
    try:
        if os.stat(history).st_mtime < since:
            return []
    except FileNotFoundError:  # no job has ended here yet
        return []
    os.close(os.open(history, os.O_RDONLY | os.O_NONBLOCK))  # so that a file that may not be read never looks empty
    arguments = ("-startd", "-limit", str(most), "-json", "-attributes", ",".join(judge.ATTRIBUTES))
    output = condor.run("condor_history", *arguments, environment={"_CONDOR_TOOL.STARTD_HISTORY": history})
    starts = (judge.start_of(ad, condor.machine) for ad in classads.parse_json(output))
    return [start for start in starts if start.ended_at >= since]


def _failures(name: str, value: object) -> int:
    if not 2 <= (count := values.count(name, value)) <= MOST_FAILURES:
        raise values.refuse(name, value, f"a whole number from 2 to {MOST_FAILURES}")
    return count


OPTIONS = {
    "since": options.age("24h").described("How far back the failed starts of a black hole may lie. V(0) is no limit."),
    "failures": Option({"type": "int", "default": 10}, _failures).described(
        "A node is a black hole if this many starts failed, of its last twice as many."
    ),
}
BLACK_HOLE = advice_kind(KIND, "black holes", ("STARTD",), _examine, OPTIONS)
