"""What a host does in each step of a run over the pool."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._core import options, results, values
from .._core.findings import Finding, Look, unchecked
from .._core.marker import switched_off
from .._core.steps import reason_for, suspect_ids
from .._core.text import all_printable
from .._deadlines import within
from .._errors import NoAnswerError
from .._host.collector import Collectors
from .._host.pool_identity import collectors_by_their_own_word
from .._host.processes import HAS_PSUTIL
from .._host.releases import too_old
from .catalogue import KINDS
from .runs import Run, installation

_SEVERAL_KINDS = {**options.SWEEP, "kinds": options.as_given(type="dict", required=True)}
SURVEY_OPTIONS = {**_SEVERAL_KINDS, "ask_pool": options.flag()}
SETTLE_OPTIONS = {
    **options.HTCONDOR,
    "questions": options.as_given(type="str", required=True),
    "max_findings": options.SWEEP["max_findings"],
}
CLEAR_OPTIONS = {
    **_SEVERAL_KINDS,
    "clear": options.as_given(type="list", elements="str", required=True),
    "seen_before": options.as_given(type="str", required=True),
}


def survey(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    """With `ask_pool`, kinds that need other hosts' daemons only say what to ask them."""
    run = _run(settings)
    if not run.condor.exists:
        return {"htcondor": None, "kinds": {}, "questions": {}}
    condor = run.condor
    about = {
        "version": condor.version,
        "machine": condor.machine,
        "daemons": condor.daemon_names,
        "pool": ",".join(sorted(condor.config.words("COLLECTOR_HOST"))).lower(),
    }
    asks_pool = settings["ask_pool"] and not too_old(condor.version)
    of_the_pool = [kind.name for kind in run.kinds if kind.is_of_the_pool and settings["ask_pool"]]
    checks = {kind.name: kind.pool_check for kind in run.kinds if kind.pool_check and asks_pool}
    looks = run.find(leave_out=[*checks, *of_the_pool])
    questions = {}
    for name, describe in ((name, check.describe) for name, check in checks.items() if check.describe):
        try:
            question = within(settings["deadline"], "looking", partial(describe, condor))
            questions[name] = json.dumps({**question, "min_age": run.settings_of(name)["min_age"]})
        except (NoAnswerError, OSError) as error:
            looks[name] = Look([unchecked(name, run.host, run.host, reason_for(error), error)])
    return {
        "htcondor": all_printable(about),
        "collectors": all_printable(collectors_by_their_own_word(condor)) if settings["ask_pool"] else {},
        "may_ask": asks_pool,
        "has_psutil": HAS_PSUTIL,
        "switched_off": switched_off(),
        "kinds": _by_kind(looks, run, settings),
        "questions": questions,
    }


def settle(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    """Answers other hosts' questions: by host and kind, a result, or None where that host must look for itself."""
    condor = installation(settings)
    answers: dict[str, dict[str, Any]] = {}
    elsewhere = {}
    for name, by_host in json.loads(settings["questions"]).items():
        if check := KINDS[name].pool_check:
            looks = check.settle(condor, by_host)
            for host, look in looks.items():
                answers.setdefault(host, {})[name] = look and _for_controller(name, look, host, settings)
            if check.count_elsewhere and None in looks.values():  # without a suspect there is nothing to hold back
                elsewhere[name] = check.count_elsewhere(condor, by_host)
    collectors = Collectors(condor)
    machines = collectors.machines()
    sizes = all_printable({"machines": machines, "jobs": collectors.jobs_by_machine(machines)})
    return {"answers": answers, "census": {**sizes, "elsewhere": elsewhere}}


def clear(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    run = _run(settings)
    looks = run.clean(settings["clear"], check_mode, frozenset(settings["seen_before"].split()))
    kinds = _by_kind(looks, run, settings)
    for result in kinds.values():  # they can be megabytes, and Ansible prints the whole result of a failed task
        del result["leaks"], result["suspect_ids"]
    return {"kinds": kinds, **results.effects_of(looks, settings["max_findings"])}


def _run(settings: Mapping[str, Any]) -> Run:
    kinds = settings["kinds"]
    chosen = values.choices("kinds", list(kinds), tuple(KINDS))
    return Run(settings, [(KINDS[name], options.read(KINDS[name].options, kinds[name] or {})) for name in chosen])


def _by_kind(looks: Mapping[str, Look], run: Run, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _for_controller(name, look, run.host, settings) for name, look in looks.items()}


def _for_controller(kind: str, look: Look, host: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The capped findings, and what the gate and the plan need of all of them."""
    leaks = [finding for finding in look.findings if finding.verdict == "leak"]
    return {
        **results.result_of(look, host, settings["max_findings"]),
        # One string costs the controller far less than a list.
        "suspect_ids": " ".join(sorted(suspect_ids({kind: look}))),
        "leaks": "\n".join(map(_plan_line, leaks)),
        "due": sum(leak.is_due for leak in leaks),
        "leaked_jobs": sum(map(len, look.leaked_jobs().values())) + look.spent,
        "live_jobs": sum(look.jobs.values()),
        "excluded": all_printable(dict(Counter(rule for finding in look.findings for rule in finding.excluded_by))),
    }


def _plan_line(leak: Finding) -> str:
    """Approving a plan overrides some reasons for waiting, so whoever reads it must see them."""
    waiting = f", held back: {leak.outcome_reason}" if leak.outcome == "held_back" else ""
    return f"{leak.id} {results.line_about(leak)}{waiting}"
