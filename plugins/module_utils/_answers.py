"""How a host answers each request of the protocol."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, Callable, cast

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ._configure import runs as configuration
from ._configure.options import SETUP
from ._core import options, results, values
from ._core.findings import Look, unchecked
from ._core.journal import Journal
from ._core.marker import MARKER_FILE, switched_off
from ._core.options import Options
from ._core.steps import reason_for
from ._core.text import all_printable
from ._deadlines import within
from ._errors import BadOptionError, NoAnswerError, PoolkeeperError
from ._host import accounting
from ._host.collector import Collectors
from ._host.installation import Installation
from ._host.pool_identity import ask_collector_names
from ._host.processes import HAS_PSUTIL
from ._host.releases import too_old
from ._kinds import triage as screening
from ._kinds.catalogue import KINDS
from ._kinds.explain import Search
from ._kinds.ghost_slot import carried, idle_claims
from ._kinds.ghost_slot.records import KIND as GHOST
from ._kinds.runs import Run, installation
from ._protocol import (
    Clearing,
    ClearRequest,
    ExplainRequest,
    Explanation,
    HTCondor,
    KindAnswer,
    ListedFinding,
    LookRequest,
    NodeRequest,
    PoolAnswer,
    PoolOverview,
    PoolRequest,
    Request,
    Survey,
    SurveyRequest,
    TriageAnswer,
)

OPTIONS = {
    "step": options.as_given(
        type="str",
        required=True,
        choices=["survey", "query_pool", "triage", "explain", "ask_for_node", "clear", "vacate_for_node", "configure"],
    ),
    "request": options.as_given(type="str", required=True, no_log=True),  # or megabytes would be logged and echoed
}


def answer(arguments: Mapping[str, Any], check_mode: bool) -> Mapping[str, Any]:
    """The module's result."""
    step, request = arguments["step"], json.loads(arguments["request"])
    if step == "configure":
        return configuration.set_up(_settings({**SETUP, **options.RUN}, request), check_mode)
    if step == "clear":
        clearing, effects = clear(request, check_mode)
        return {**effects, "answer": json.dumps(clearing)}
    if step == "vacate_for_node":
        return {"answer": json.dumps([] if check_mode else vacate_for_node(request))}
    looks: list[Callable[[Any], object]] = [survey, query_pool, triage, explain, ask_for_node]
    return {"answer": json.dumps({look.__name__: look for look in looks}[step](request))}


def survey(request: SurveyRequest) -> Survey:
    run, settings = _run(request, looks_twice=True)
    condor = run.condor
    answer = results.nothing_surveyed()
    if not condor.exists:
        return answer
    answer["can_query_pool"] = request["leaves_to_pool"] and not too_old(condor.version)
    of_the_pool = [kind.name for kind in run.kinds if kind.is_of_the_pool and request["leaves_to_pool"]]
    askable = filter(run.is_only_of_the_first, run.kinds if answer["can_query_pool"] else ())
    checks = {kind.name: kind.pool_check for kind in askable if kind.pool_check}
    looks = run.find(leave_out=[*checks, *of_the_pool])
    for name, describe in ((name, check.describe) for name, check in checks.items() if check.describe):
        try:
            question = within(settings["deadline"], "looking", partial(describe, condor))
            answer["questions"][name] = json.dumps({**question, "min_age": run.settings_of(name)["min_age"]})
        except (NoAnswerError, OSError) as error:
            looks[name] = Look([unchecked(name, run.host, run.host, reason_for(error), error)])
    if request["leaves_to_pool"]:
        answer["collectors"] = all_printable(ask_collector_names(condor))
    answer["htcondor"], answer["kinds"] = _about(condor), _by_kind(looks, run.host, settings)
    if GHOST in looks and (question := carried.question_about(looks[GHOST])):
        answer["kinds"][GHOST]["for_pool_host"] = question
    answer["lacks_psutil"], answer["switched_off"] = not HAS_PSUTIL, switched_off()
    return answer


def query_pool(request: PoolRequest) -> PoolAnswer:
    settings = _settings(options.SWEEP, request)
    condor = installation(settings)
    hosts: dict[str, dict[str, KindAnswer | None]] = {}
    elsewhere = {}
    for name, as_text in request["questions"].items():
        if check := KINDS[name].pool_check:
            questions = {host: json.loads(question) for host, question in as_text.items()}
            looks = check.settle(condor, questions)
            for host, look in looks.items():
                hosts.setdefault(host, {})[name] = _by_kind({name: look}, host, settings)[name] if look else None
            if check.count_elsewhere and None in looks.values():  # without a suspect there is nothing to hold back
                elsewhere[name] = list(check.count_elsewhere(condor, questions))
    return {"hosts": hosts, "overview": {**_overview(condor), "elsewhere": elsewhere}}


def triage(request: LookRequest, way_in: Callable[[Mapping[str, Any]], Installation] = installation) -> TriageAnswer:
    settings = _settings(options.SWEEP, request)
    condor, kinds = _able_to_ask(way_in(settings)), _kinds_in(request)
    looks, suspects, watch = within(settings["deadline"], "looking", partial(screening.triage, condor, kinds))
    answer = results.nothing_surveyed()
    answer["htcondor"], answer["collectors"] = _about(condor), all_printable(ask_collector_names(condor))
    answer["kinds"] = _by_kind(looks, condor.machine, settings)
    return {
        "survey": answer,
        "suspects": all_printable(suspects),
        "watch": all_printable(watch),
        "overview": _overview(condor),
    }


def explain(request: ExplainRequest) -> Explanation:
    settings = _settings(options.SWEEP, request)
    search = Search(_able_to_ask(installation(settings)), _kinds_in(request))
    within(settings["deadline"], "looking", partial(search.find, request["subject"]))
    overview = {"machines": [], "jobs": {}, "elsewhere": {}, "accounts": search.accounts}
    found = {"topics": search.topics, "suspects": search.suspects, "doubts": search.doubts, "overview": overview}
    return cast(Explanation, all_printable({**found, "survey": results.nothing_surveyed(), "watch": None}))


def clear(request: ClearRequest, check_mode: bool) -> tuple[Clearing, dict[str, Any]]:
    """With Ansible's own keys for what changed or failed."""
    run, settings = _run(request)
    looks = run.clean(request["clear"], check_mode, frozenset(request["seen_before"].split()), request["along"])
    kinds = _by_kind(looks, run.host, settings)
    if GHOST in looks and (left := idle_claims.left_in(looks[GHOST], run.host)):
        kinds[GHOST]["for_pool_host"] = left
    return {"kinds": kinds}, results.effects_of(looks, settings["max_findings"])


def ask_for_node(request: NodeRequest) -> str:
    return carried.answer(installation(_settings(options.SWEEP, request)), request["from_node"])


def vacate_for_node(request: NodeRequest) -> list[ListedFinding]:
    if note := switched_off():
        raise PoolkeeperError(f"{MARKER_FILE} switches cleaning off here: {note}")
    settings = _settings(options.SWEEP, request)
    return idle_claims.vacate(installation(settings), request["from_node"], Journal(run=settings["run"]))


def _able_to_ask(condor: Installation) -> Installation:
    if why := too_old(condor.version) if condor.exists else "HTCondor is not installed on this host":
        raise NoAnswerError(why)
    return condor


def _kinds_in(request: LookRequest) -> dict[str, dict[str, Any]]:
    return {name: options.read(KINDS[name].options, own) for name, own in request["kinds"].items()}


def _about(condor: Installation) -> HTCondor:
    about: HTCondor = {
        "version": condor.version,
        "machine": condor.machine,
        "daemons": condor.daemon_names,
        "collector_host": ",".join(sorted(condor.config.words("COLLECTOR_HOST"))).lower(),
    }
    return cast(HTCondor, all_printable(about))


def _overview(condor: Installation) -> PoolOverview:
    collectors = Collectors(condor)
    machines = collectors.machines()
    jobs = all_printable(collectors.jobs_by_machine(machines))
    accounts = all_printable(accounting.accounts(condor, collectors))
    return {"machines": all_printable(machines), "jobs": jobs, "elsewhere": {}, "accounts": accounts}


def _settings(accepted: Options, request: Request) -> dict[str, Any]:
    """Checked and converted as a module's own options are."""
    checked = ArgumentSpecValidator(options.argument_spec(accepted)).validate(request["options"])
    if checked.error_messages:
        raise BadOptionError(checked.error_messages[0])
    return options.read(accepted, checked.validated_parameters)


def _run(request: LookRequest, looks_twice: bool = False) -> tuple[Run, Mapping[str, Any]]:
    settings, kinds = _settings(options.SWEEP, request), request["kinds"]
    lifetime = carried.FRESH_SECONDS + (settings["confirm_delay"] if looks_twice else 0)
    settings["carried"] = carried.Carried(request.get("carried", ""), lifetime)
    chosen = values.choices("kinds", list(kinds), tuple(KINDS))
    return Run(settings, [(KINDS[name], options.read(KINDS[name].options, kinds[name])) for name in chosen]), settings


def _by_kind(looks: Mapping[str, Look], host: str, settings: Mapping[str, Any]) -> dict[str, KindAnswer]:
    answers = {}
    for name, look in looks.items():
        answers[name] = results.answer_of(look, host, settings["max_findings"], by_node=KINDS[name].is_of_the_pool)
        if settings["only_jobs"]:
            answers[name]["selected_jobs"] = results.selected_jobs(look)
    return answers
