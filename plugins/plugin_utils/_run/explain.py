"""The steps of the playbook explain. One host finds where to look, and the visits are those of a triage."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import cast

from ...module_utils._core import values
from ...module_utils._core.listing import a_few
from ...module_utils._core.selection import JOB
from ...module_utils._errors import BadOptionError, PoolkeeperError
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.explain import ON_A_NODE
from ...module_utils._protocol import Explanation, Topic
from .._ansible import Action, Result, command_line
from .._report import explanation, groups
from .._report.explanation import Record
from .._report.model import found_by
from .._settings import PREFIX, Settings
from .._transport.action import HostAction
from .._variables import Variables
from . import pools, reporting, triage
from .command_line import remediate_command
from .host_steps import checked_settings
from .records import HostRecord, PoolRecord
from .requests import Host
from .state import THE_POOL, State

SUBJECT = "condor_explain"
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
    if left_out := [name for name in ON_A_NODE if name not in Settings(task.variables, task.lookup).kinds]:
        doubts.append(f"{PREFIX}kinds leaves out {', '.join(left_out)}.")

    def way_to_mend(topic: Topic, leaks: Sequence[Record]) -> str:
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


def _way_to_mend(task: Action, topic: Topic, leaks: Sequence[Record], asked_from: str) -> str:
    """With the host that asked the pool, since a node may need it to reach the schedd."""
    selection = topic["selection"]
    if not all(_PLAIN.fullmatch(word.replace("_*@", "@")) for words in selection.values() for word in words):
        return "run remediate on these hosts; the name of its schedd cannot be put into a command."
    hosts = sorted({found_by(leak) for leak in leaks} | {asked_from})
    leaking = [name for name in KINDS if any(leak["kind"] == name for leak in leaks)]
    kinds = [name for name in KINDS if name in leaking or any(name in KINDS[one].held_by for one in leaking)]
    settings = Settings(task.variables, task.lookup)
    own = {"condor_hosts": hosts, f"{PREFIX}kinds": [name for name in kinds if name in settings.kinds]}
    own.update({} if set(leaking) <= set(settings.clear) else {f"{PREFIX}clear": leaking})
    own.update({f"{PREFIX}only_{what}": words for what, words in selection.items()})
    narrowing = {name: ",".join(words) for name, words in own.items()}
    if Variables(task.variables, task.lookup).is_awx_job:  # a command would name files that end with the job
        return f"launch the remediate job with {' '.join(f'{name}={value}' for name, value in narrowing.items())}"
    return remediate_command(command_line(), {**task.extra_vars, **narrowing})
