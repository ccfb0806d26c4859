"""The steps of the playbook triage: one host screens the pool, and only hosts with suspects are logged in to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from ...module_utils import _answers
from ...module_utils._core import results, values
from ...module_utils._core.findings import Finding, Look, stable_id
from ...module_utils._core.options import SWEEP
from ...module_utils._core.text import printable
from ...module_utils._errors import BadOptionError, NoAnswerError
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.shared.watched import KINDS as WATCHED
from ...module_utils._kinds.triage import KINDS as TRIAGED
from ...module_utils._protocol import WHOLE_POOL, Suspect, TriageAnswer
from .._ansible import Action, Result
from .._bindings import tokens
from .._bindings.installation import Bindings
from .._report import folder
from .._settings import Settings
from .._transport.action import HostAction
from .._variables import Variables
from . import pools, routes
from .host_steps import checked_settings, host_settings, survey_request
from .records import HostRecord, PoolHost, PoolRecord
from .requests import Host, UnansweredError
from .state import THE_POOL, RunRecord, State

COLLECTOR = "condor_triage_collector"


def choose_triage_hosts(task: Action) -> Result:
    """Those that may screen the pool, the best first."""
    settings = checked_settings(task)
    if not _kinds_in(settings):
        raise BadOptionError(f"condor_cleanup_kinds has none of the kinds that triage looks for: {', '.join(TRIAGED)}")
    if settings.plan or settings.plan_from_artifacts:
        raise BadOptionError("triage writes a plan, and takes none. Give condor_cleanup_plan to remediate.")
    folder.require_writable(settings.report_dir)
    state = State(task)
    state.run.triage, state.run.visits = None, {}
    state.run.pools = {THE_POOL: PoolRecord()}
    collectors = Variables(task.variables, task.lookup).get(COLLECTOR)
    if collectors is not None:
        _screen_from_controller(state.run, settings, ",".join(values.words(COLLECTOR, collectors)))
    state.save(state.run)
    return {"hosts": pools.likely_central(chosen_hosts(task), task.variables["groups"]) if collectors is None else []}


def _screen_from_controller(run: RunRecord, settings: Settings, collectors: str) -> None:
    if not collectors:
        raise BadOptionError(f"{COLLECTOR} names no collector. Leave it out to ask from a host of the pool.")
    attempts = run.pools[THE_POOL]
    attempts.tried.append("the controller")
    with tokens.knobs_for(tokens.from_environment()) as knobs:
        try:
            request = survey_request(settings, _kinds_in(settings), False)
            run.triage = _answers.triage(request, lambda own: Bindings(own["timeout"], collectors, knobs))
        except NoAnswerError as error:
            attempts.trouble = printable(str(error))


def screen_pool(task: HostAction, host: str) -> Result:
    return ask_once(task, host, lambda own, settings: own.triage(survey_request(settings, _kinds_in(settings), False)))


def ask_once(task: HostAction, host: str, ask: Callable[[Host, Settings], tuple[TriageAnswer, Result]]) -> Result:
    """On each of the chosen hosts in turn, until one has an answer."""
    state = State(task)
    if state.run.triage:
        return {}
    settings, attempts = Settings(*task.variables_of(host)), state.run.pools[THE_POOL]
    attempts.tried.append(host)
    try:
        state.run.triage, __ = ask(Host(task, settings.host_deadline), settings)
        attempts.host = _as_pool_host(host, task)
    except UnansweredError as error:
        attempts.trouble = str(error)
    state.save(state.run)
    return {} if state.run.triage else {"msg": attempts.trouble}


def choose_visits(task: Action) -> Result:
    state = State(task)
    answer, attempts = state.run.triage, state.run.pools[THE_POOL]
    if answer is None:
        why = f"asked from {', '.join(attempts.tried)}, {attempts.trouble}"
        state.save(HostRecord(THE_POOL, status="failed", trouble=why))
        return {"routes": {}}
    in_play = set(chosen_hosts(task))
    names = pools.NodeNames((), in_play)
    if answer["suspects"] and not attempts.host:  # the controller has asked, but only a host can prove a dead node
        dead = {names.of(one["machine"]) for one in answer["suspects"] if KINDS[one["kind"]].is_of_the_pool}
        members = {names.of(machine) for machine in answer["overview"]["machines"]} - dead
        living = pools.likely_central([one for one in chosen_hosts(task) if one in members], task.variables["groups"])
        attempts.host = _as_pool_host(living[0], task) if living else None
    state.run.asked_from = {attempts.host.name} if attempts.host else set()
    for suspect in answer["suspects"]:
        if (host := _prover_of(suspect, names, attempts)) in in_play:
            state.run.visits.setdefault(host, set()).update(
                WATCHED if answer["watch"] and suspect["kind"] in WATCHED else [suspect["kind"]]
            )
    records = [HostRecord(host, to_prove=sorted(kinds)) for host, kinds in sorted(state.run.visits.items())]
    for record in records:
        record.pool_host = attempts.host if attempts.host and attempts.host.name != record.name else None
    state.save(state.run, *records)
    return {"routes": {record.name: routes.to_prove(record, "visit") for record in records}}


def visit(task: HostAction) -> Result:
    """The host proves its own suspects, as in an audit."""
    state, settings = State(task), checked_settings(task)
    record = state.own
    kinds = record.to_prove = [name for name in settings.kinds if name in record.to_prove]
    record.settings = host_settings(settings, kinds)
    try:
        answer, result = Host(task, settings.host_deadline).survey(survey_request(settings, kinds, False))
        record.take_request_for_pool_host(answer["kinds"])
        record.take_survey(answer)
    except UnansweredError as error:
        record.take_failed_survey(result := error.result)
    state.save(record)
    return result


def collect_visits(task: Action) -> Result:
    """What no host has looked at stays in the report, as a suspect."""
    state, settings = State(task), Settings(task.variables, task.lookup)
    if (answer := state.run.triage) is None:
        return {}
    attempts, visited = state.run.pools[THE_POOL], [record for record in state.batch if record.name != THE_POOL]
    names = pools.NodeNames((), chosen_hosts(task))
    by_name = {record.name: record for record in visited}
    left = [one for one in answer["suspects"] if not _has_looked(by_name.get(_prover_of(one, names, attempts)), one)]
    whole = HostRecord(THE_POOL, host_settings(settings, list(answer["survey"]["kinds"])))
    whole.take_survey(answer["survey"])
    most = settings.shared.get("max_findings", SWEEP["max_findings"].spec["default"])
    for kind, suspects in _by_kind(left).items():
        whole.add_suspects(kind, results.answer_of(Look(list(map(_unproved, suspects))), "", most, by_node=True))
    attempts.answer = {"hosts": {}, "overview": answer["overview"]}
    for kind, own in whole.found.items():
        seen = sum(record.found[kind]["summary"]["healthy"] for record in visited if kind in record.found)
        rest = own.get("nodes", {WHOLE_POOL: own})[WHOLE_POOL]["summary"]
        rest["healthy"], own["live_jobs"] = max(0, rest["healthy"] - seen), 0
        # For the pool's budgets, a suspect that nobody has looked at counts as a leak.
        answer["overview"]["elsewhere"][kind] = [sum(one["kind"] == kind for one in left), rest["healthy"]]
        if kind in WATCHED and (watch := answer["watch"]):
            reported = sum(watch["reported"][one["machine"]] for one in left if one["kind"] in WATCHED)
            answer["overview"]["elsewhere"][kind] = [reported, watch["jobs_on_clean_nodes"]]
    pools.assign([whole])
    for record in visited:
        record.pool = whole.pool if record.machine else None
    state.run.pools[str(whole.pool)] = attempts
    state.save(state.run, whole, *visited)
    return {}


def chosen_hosts(task: Action) -> list[str]:
    """Its first and last play have only one of them, since Ansible spends time on each host of a play."""
    return task.hosts_matching(Variables(task.variables, task.lookup).get("condor_hosts") or "all")


def _kinds_in(settings: Settings) -> list[str]:
    return [name for name in settings.kinds if name in TRIAGED]


def _as_pool_host(host: str, task: Action) -> PoolHost:
    settings = Settings(*task.variables_of(host))
    return PoolHost(host, host_settings(settings, ()).query_options, settings.host_deadline)


def _prover_of(suspect: Suspect, names: pools.NodeNames, attempts: PoolRecord) -> str:
    """A dead node cannot speak for itself."""
    if KINDS[suspect["kind"]].is_of_the_pool:
        return attempts.host.name if attempts.host else ""
    return names.of(suspect["machine"])


def _has_looked(record: HostRecord | None, suspect: Suspect) -> bool:
    """The host may turn out to be another machine, and a daemon with a name of its own another installation's."""
    if not record or not (answer := record.found.get(suspect["kind"])):
        return False
    if KINDS[suspect["kind"]].is_of_the_pool or suspect["daemon"] == record.machine:
        return True
    named = ((one["subject"].partition("@")[2], one["details"].get("schedd", "")) for one in answer["findings"])
    return suspect["daemon"] in {name.lower() for pair in named for name in pair}


def _by_kind(suspects: Iterable[Suspect]) -> dict[str, list[Suspect]]:
    by_kind = defaultdict(list)
    for suspect in suspects:
        by_kind[suspect["kind"]].append(suspect)
    return by_kind


def _unproved(suspect: Suspect) -> Finding:
    kind, subject, machine = suspect["kind"], suspect["subject"], suspect["machine"]
    evidence = (
        f"The collector and the schedds make this a suspect, but {machine} was not looked at: it is outside the "
        "inventory or the limit, or could not be checked."
    )
    return Finding(
        stable_id(kind, machine, subject), kind, subject, "unknown", "suspect", evidence, details={"node": machine}
    )
