"""The steps of the playbook explain. One host finds where to look, and the visits are those of a triage."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from ...module_utils._core import values
from ...module_utils._core.listing import a_few
from ...module_utils._core.selection import JOB
from ...module_utils._core.text import counted
from ...module_utils._errors import BadOptionError, PoolkeeperError
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._protocol import Explanation, Topic
from .._ansible import Action, Result, command_line
from .._report import explanation, groups
from .._report.explanation import Record
from .._report.model import found_by
from .._settings import PREFIX, Settings
from .._transport.action import HostAction
from .._variables import Variables
from . import pools, reporting, triage
from .command_line import CLEAR, remediate_command
from .host_steps import checked_settings
from .records import HostRecord, PoolRecord
from .requests import Host
from .state import THE_POOL, State

EXPLAIN, SUBJECT = "poolkeeper.htcondor.explain", "condor_explain"
# Neither a pattern, nor anything that a constraint, a shell or a template would read.
_PLAIN = re.compile(r"\w[\w.@#:+$-]{0,300}")


def choose_explaining_hosts(task: Action) -> Result:
    """Those that may ask the pool, the best first."""
    settings = checked_settings(task)
    subject_of(task)
    if settings.plan or settings.plan_from_artifacts:
        raise BadOptionError("explain takes no plan. Give condor_cleanup_plan to remediate.")
    state = State(task)
    state.run.triage, state.run.visits, state.run.pools = None, {}, {THE_POOL: PoolRecord()}
    state.save(state.run)
    return {"hosts": pools.likely_central(triage.chosen_hosts(task), task.variables["groups"])}


def locate(task: HostAction, host: str) -> Result:
    def ask(own: Host, settings: Settings) -> tuple[Explanation, Result]:
        options = settings.module_options(settings.kinds)
        return own.explain({"kinds": options.pop("kinds"), "options": options, "subject": subject_of(task)})

    return triage.ask_once(task, host, ask)


def explain(task: Action) -> Result:
    state, subject = State(task), subject_of(task)
    answer, attempts = cast("Explanation | None", state.run.triage), state.run.pools[THE_POOL]
    if answer is None:
        raise PoolkeeperError(f"The pool could not be asked from {', '.join(attempts.tried)}: {attempts.trouble}")
    visited = [record for record in state.batch if record.name != THE_POOL]
    for record in visited:
        record.pool = THE_POOL
    names = pools.NodeNames(visited, triage.chosen_hosts(task))
    report = reporting.build(visited, state.run, names, False)
    report["groups"] = groups.groups_of(report, {THE_POOL: answer["overview"]["accounts"]})
    doubts = [*answer["doubts"], *_not_looked_at(answer, visited, names)]

    def way_to_mend(topic: Topic, leaks: Sequence[Record]) -> Iterator[str]:
        return _way_to_mend(task, topic, leaks, attempts.tried[-1])

    if not task.no_log:
        task.show(f"\n{explanation.text_of(subject, answer['topics'], report, doubts, way_to_mend)}\n")
    return {}


def subject_of(task: Action) -> str:
    given = Variables(task.variables, task.lookup).get(SUBJECT)
    accepted = "one job id, slot, user or accounting group, such as 12.0, slot1_2@node1, alice or group_a"
    if given is None:
        raise BadOptionError(f"Set {SUBJECT} to {accepted}.")
    if isinstance(given, float):
        raise values.refuse(SUBJECT, given, "a job id in quotes, since YAML reads 12.10 as 12.1")
    subject = str(given).strip() if isinstance(given, (str, int)) and not isinstance(given, bool) else ""
    is_bad_id = re.search(r"#|^[\d.]+$", subject) and not JOB.fullmatch(subject)
    if is_bad_id or not _PLAIN.fullmatch(subject):
        raise values.refuse(SUBJECT, given, accepted)
    if re.fullmatch(r"slot\d+(_\d+)?", subject, re.IGNORECASE):
        raise values.refuse(SUBJECT, given, f"a slot with its host, such as {subject}@node1.example.org")
    return subject


def _not_looked_at(answer: Explanation, visited: Sequence[HostRecord], names: pools.NodeNames) -> Iterator[str]:
    yield from (f"{record.name} was not checked: {record.trouble}" for record in visited if record.trouble)
    yield from (f"{record.name} has no HTCondor." for record in visited if record.status == "no_htcondor")
    wanted = {one["machine"] for one in answer["suspects"] if not KINDS[one["kind"]].is_of_the_pool}
    if outside := sorted(one for one in wanted if names.of(one) not in {record.name for record in visited}):
        yield f"Outside the inventory or the limit, and so not looked at: {a_few(outside)}."
    for record in visited:
        if record.status == "checked" and (missed := sorted(set(record.settings.looked_for) - record.found.keys())):
            yield f"On {record.name}, these could not be looked for: {', '.join(missed)}."


def _way_to_mend(task: Action, topic: Topic, leaks: Sequence[Record], asked_from: str) -> Iterator[str]:
    """With the host that asked the pool, since a node may need it to reach the schedd."""
    selection = topic["selection"]
    if not all(_PLAIN.fullmatch(word.replace("_*@", "@")) for words in selection.values() for word in words):
        yield "Run remediate on these hosts. The name of the schedd cannot be put into a command."
        return
    hosts = {name: Settings(*task.variables_of(name)) for name in sorted({asked_from, *map(found_by, leaks)})}
    own: dict[str, Sequence[str]] = {"condor_hosts": list(hosts)}
    # An extra variable beats each host's own, so it must give none of them more than is said here.
    if unnamed := [leak for leak in leaks if leak["kind"] not in hosts[found_by(leak)].clear]:
        names, usual = ", ".join(sorted({leak["kind"] for leak in unnamed})), hosts[asked_from].clear
        if usual and all(settings.clear == usual for settings in hosts.values()):
            own[CLEAR] = sorted({leak["kind"] for leak in leaks})
            yield f"{CLEAR} does not name {names}. What follows does."
        else:
            leaks = [leak for leak in leaks if leak not in unnamed]
            yield f"{CLEAR} does not name {names} on {a_few(sorted(set(map(found_by, unnamed))))}, so that stays."
    if not leaks:
        return
    kinds = {name for leak in leaks for name in (leak["kind"], *KINDS[leak["kind"]].held_by)}
    if all(kinds <= set(settings.kinds) for settings in hosts.values()):
        own[f"{PREFIX}kinds"] = [name for name in KINDS if name in kinds]
    own.update({f"{PREFIX}only_{what}": words for what, words in selection.items()})
    narrowing = {name: ",".join(words) for name, words in own.items()}
    yield f"To clear {counted(len(leaks), 'leak')}: {_command(task, narrowing)}"


def _command(task: Action, narrowing: Mapping[str, str]) -> str:
    """A command would drop the exclusions of a playbook that imports this one, and an AWX job's files end with it."""
    arguments = command_line()
    if tuple(arguments.get("args") or ()) == (EXPLAIN,) and not Variables(task.variables, task.lookup).is_awx_job:
        return remediate_command(arguments, {**task.extra_vars, **narrowing})
    return f"run remediate as you usually do, with {' '.join(f'{name}={value}' for name, value in narrowing.items())}"
