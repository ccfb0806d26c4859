"""What a run knows about each host and each pool. What a step has not answered stands as unknown, or as failed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ...module_utils._core import results
from ...module_utils._core.findings import Look, unchecked
from ...module_utils._core.policy import Budget
from ...module_utils._core.submitters import SUBMITTER
from ...module_utils._core.text import printable, shortened
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._protocol import (
    WHOLE_POOL,
    Clearing,
    KindAnswer,
    Leaks,
    ListedFinding,
    Outcome,
    PoolAnswer,
    PoolOverview,
    Survey,
)
from .._report.model import ExceededBudget, Status

MESSAGE_LENGTH = 400
NO_RESULT = "its task ended without a result"

Counted = TypeVar("Counted", Leaks, KindAnswer)


def trouble_in(result: Mapping[str, Any]) -> str:
    """Why a task gave no answer, on one line."""
    parts = (str(result.get(key) or "") for key in ("msg", "module_stderr"))
    return printable(shortened(" ".join(" ".join(parts).split()), MESSAGE_LENGTH)) or "no reason was given"


class PlanChoice(NamedTuple):
    path: str | None = None
    is_in_artifacts: bool = False
    lifts_budgets: bool = True


class HostSettings(NamedTuple):
    """A host's own values, for the steps that run once, under another host's variables."""

    looked_for: Sequence[str]
    clear: Sequence[str]
    exemptions: Sequence[Mapping[str, str]]
    pool_budgets: Mapping[str, Budget] | None  # where they differ from the defaults; None if they are lifted
    fail_on: Sequence[str]
    plan: PlanChoice
    query_options: dict[str, Any]  # for querying the pool from this host
    deadline: float | None


NO_SETTINGS = HostSettings((), (), (), None, (), PlanChoice(), {}, None)


class PoolHost(NamedTuple):
    """The host that has queried a pool, and so is let in by its daemons."""

    name: str
    options: dict[str, Any]
    deadline: float | None


@dataclass
class PoolRecord:
    """The queries to one pool's daemons, for the batch in hand."""

    includes_pool_kinds: bool = True  # those are looked for once, however many batches there are
    tried: list[str] = field(default_factory=list)  # the hosts that queried, of which only the last can have answered
    trouble: str = ""
    answer: PoolAnswer | None = None
    host: PoolHost | None = None

    @property
    def overview(self) -> PoolOverview | None:
        return self.answer["overview"] if self.answer else None


@dataclass
class HostRecord:
    name: str
    settings: HostSettings = NO_SETTINGS
    survey: Survey = field(default_factory=results.nothing_surveyed)
    status: Status = "unreachable"
    trouble: str = "it dropped out of the play before the survey"
    bad_setting: str = ""
    is_left_out: bool = False  # by a condition on the role
    pool: str | None = None
    found: dict[str, KindAnswer] = field(default_factory=dict)  # by kind, before anything was cleared
    unsettled: list[str] = field(default_factory=list)  # the kinds of which the pool's answer left suspects
    to_prove: list[str] = field(default_factory=list)
    pool_host: PoolHost | None = None  # if that is another host
    for_pool_host: str = ""  # what that is to ask or to vacate for this one
    carried: str = ""  # what it was told
    to_clear: list[str] = field(default_factory=list)
    to_clear_along: list[str] = field(default_factory=list)  # only where they hold a leak of those
    approved: str | None = None  # the ids to which a plan limits the clearing, with commas between them
    exceeded_budgets: list[ExceededBudget] = field(default_factory=list)  # of its pool
    ended: dict[str, KindAnswer] = field(default_factory=dict)  # the kinds whose leaks have got an outcome since

    @property
    def machine(self) -> str:
        return self.survey["htcondor"]["machine"].lower() if self.survey["htcondor"] else ""

    @property
    def collector_host(self) -> str | None:
        """As this host spells it."""
        return self.survey["htcondor"]["collector_host"] if self.survey["htcondor"] else None

    @property
    def collectors(self) -> dict[str, str | None]:
        """For each entry of its COLLECTOR_HOST, what that collector calls itself, if it answered."""
        return {entry: self.survey["collectors"].get(entry) for entry in (self.collector_host or "").split(",")}

    @property
    def pool_kinds(self) -> list[str]:
        """Those that it would deal with for its whole pool."""
        return [name for name in self.settings.looked_for if KINDS[name].is_of_the_pool]

    @property
    def final(self) -> dict[str, KindAnswer]:
        """By kind, in the catalogue's order."""
        final = {**self.found, **self.ended}
        return {name: final[name] for name in KINDS if name in final}

    @property
    def advice_to_renew(self) -> list[str]:
        """The kinds whose advice may have been about what has now been cleared."""
        if not any(answer["summary"]["cleared"] for answer in self.ended.values()):
            return []
        return [name for name, own in self.found.items() if KINDS[name].follows_leaks and own["summary"]["advice"]]

    def take_survey(self, survey: Survey) -> None:
        self.survey, self.found = {**survey, "kinds": {}}, dict(survey["kinds"])
        self.status, self.trouble = "checked" if survey["htcondor"] else "no_htcondor", ""
        self._not_answered(list(survey["questions"]), "no host could query the pool")

    def take_failed_survey(self, result: Mapping[str, Any]) -> None:
        self.status, self.trouble = "unreachable" if result.get("unreachable") else "failed", trouble_in(result)

    def take_pool_answer(self, pool: PoolRecord) -> None:
        questions, self.survey["questions"] = self.survey["questions"], {}  # they are large, and have served
        if not pool.tried:
            return
        self.pool_host = pool.host if pool.host and pool.host.name != self.name else None
        own = self.pool_kinds if pool.includes_pool_kinds and pool.tried[-1] == self.name else []
        surveyed = self.found.keys() - questions.keys()
        self._not_answered([*questions, *own], f"asked from {', '.join(pool.tried)}, {pool.trouble}")
        given = pool.answer["hosts"].get(self.name, {}) if pool.answer else {}
        answers = {name: given[name] for name in (*questions, *own) if name in given}
        self.found.update({name: answer for name, answer in answers.items() if answer})
        # It proves what the pool could not settle, the kinds whose leaks those can hold, and their other holders.
        self.unsettled = [name for name, answer in answers.items() if answer is None]
        held = {name for name in surveyed if set(self.unsettled) & set(KINDS[name].held_by)}
        holders = surveyed & {holder for name in held for holder in KINDS[name].held_by}
        self.to_prove = [name for name in KINDS if name in {*self.unsettled, *held, *holders}]
        self.take_failed_proof(NO_RESULT)

    def add_suspects(self, kind: str, suspects: KindAnswer) -> None:
        """Those about other nodes, beside what this one has found about the whole pool."""
        own = self.found[kind]
        whole = own.get("nodes", {WHOLE_POOL: own})[WHOLE_POOL]
        own["nodes"] = {**suspects["nodes"], WHOLE_POOL: {"summary": whole["summary"], "due": 0, "leaks": ""}}
        own["findings"] += suspects["findings"]
        own["summary"] = results.add_up([own["summary"], suspects["summary"]])

    def take_failed_proof(self, why: str) -> None:
        self._not_answered(self.unsettled, why)

    def take_clearing(self, clearing: Clearing) -> None:
        """The host does not know why the gate holds a kind back, so that outcome stays."""
        held_back = self.ended.keys() - {*self.to_clear, *self.to_clear_along}
        self.ended.update({kind: answer for kind, answer in clearing["kinds"].items() if kind not in held_back})

    def take_request_for_pool_host(self, kinds: Mapping[str, KindAnswer]) -> None:
        self.for_pool_host = next(filter(None, [answer.pop("for_pool_host", "") for answer in kinds.values()]), "")

    def take_vacates(self, kind: str, ended: Sequence[ListedFinding]) -> None:
        """Each had failed on this host, and has been tried from another."""
        answer, by_id = self.ended[kind], {one["id"]: one for one in ended}
        answer["findings"] = [by_id.get(one["id"], one) for one in answer["findings"]]
        summary = answer["summary"]
        for one in (one for one in ended if one["outcome"] == "cleared"):
            change = {**results.add_up([]), "failed": -1, "cleared": 1, "regained": one["cost"]}
            summary.update(results.add_up([summary, change]))
            if charge := summary.get("submitters", {}).get(one["details"][SUBMITTER]):
                charge["regained_cpus"] += one["cost"]["cpus"]

    def take_failed_clearing(self, why: str) -> None:
        for kind in (*self.to_clear, *self.to_clear_along):
            self.end(kind, "failed", "not_confirmed", f"The host gave no result, so read its journal: {why}")

    def end(self, kind: str, outcome: Outcome, reason: str, detail: str) -> None:
        """Gives an outcome to each leak of a kind that has none."""
        answer = _counted_as(self.found[kind], outcome)
        answer["findings"] = [
            {**one, "outcome": outcome, "outcome_reason": reason, "outcome_detail": detail}
            if (one["verdict"], one["outcome"]) == ("leak", "none")
            else one
            for one in answer["findings"]
        ]
        if "nodes" in answer:
            answer["nodes"] = {machine: _counted_as(own, outcome) for machine, own in answer["nodes"].items()}
        self.ended[kind] = answer

    def _not_answered(self, kinds: Sequence[str], why: str) -> None:
        for kind in kinds:
            look = Look([unchecked(kind, self.name, self.name, "no_answer", why.rstrip("."))])
            self.found[kind] = results.answer_of(look, self.name, 1)


def list_each_cause_once(records: Sequence[HostRecord]) -> None:
    """A schedd that does not answer gives one id on every node. They all still count it as unknown."""
    first: dict[str, ListedFinding] = {}
    for answer in (answer for record in records for answer in record.found.values()):
        for finding in [one for one in answer["findings"] if one["details"].keys() == {"schedd", "slots"}]:
            details = first.setdefault(finding["id"], finding)["details"]
            details["hosts"] = details.get("hosts", 0) + 1
            if details is not finding["details"]:
                details["slots"] += finding["details"]["slots"]
                answer["findings"].remove(finding)
                answer["summary"]["findings_omitted"] += 1


def leaks_in(answer: Leaks) -> dict[str, str]:
    """Every one, however many: its id, and a line about it."""
    lines = answer["leaks"].split("\n")
    return dict(sorted((line.partition(" ")[::2] for line in lines if line), key=lambda leak: leak[1]))


def _counted_as(leaks: Counted, outcome: Outcome) -> Counted:
    counted: Any = {**leaks, "summary": {**leaks["summary"]}, "due": 0}
    counted["summary"][outcome] += leaks["due"]
    return counted  # type: ignore[no-any-return]
