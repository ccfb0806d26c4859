"""What the steps of one run have learnt about one host, from the results that the role registered."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ...module_utils._core import results
from ...module_utils._core.findings import Look, unchecked
from ...module_utils._core.policy import NOT_LISTED
from ...module_utils._core.text import printable, shortened
from ...module_utils._kinds.catalogue import KINDS

SURVEY, ASKERS, ANSWERS, PROOF, GATE, CLEARING = (
    f"__condor_cleanup_{step}" for step in ("survey", "askers", "answers", "proof", "gate", "clearing")
)
MESSAGE_LENGTH = 400

KindResult = Mapping[str, Any]  # findings and summary; from the host itself also what the gate and the plan need


def trouble_in(result: Mapping[str, Any]) -> str:
    """Why a task gave no result, on one line."""
    parts = (str(result.get(key) or "") for key in ("msg", "module_stderr"))
    return printable(shortened(" ".join(" ".join(parts).split()), MESSAGE_LENGTH)) or "no reason was given"


class HostRecord:
    def __init__(self, name: str, variables: Mapping[str, Any]) -> None:
        """`variables` must not be templated: results hold text that job owners chose."""
        self.name = name
        self._variables = variables
        self.survey: Mapping[str, Any] = variables.get(SURVEY) or {}
        self.htcondor: Mapping[str, Any] = self.survey.get("htcondor") or {}
        self.collector_host: str | None = self.htcondor.get("pool")  # as this host spells it

    @property
    def collectors(self) -> dict[str, str | None]:
        """For each entry of its COLLECTOR_HOST, what that collector says of itself, if it answered."""
        said = self.survey.get("collectors") or {}
        return {entry: said.get(entry) for entry in (self.collector_host or "").split(",")}

    @property
    def view(self) -> str:
        """The same for hosts that know the same of their pool."""
        return " ".join(f"{entry}={place or ''}" for entry, place in self.collectors.items())

    @cached_property
    def pool(self) -> str | None:
        """Known once the askers are chosen."""
        if self.collector_host is None:
            return None
        return str((self._variables.get(ASKERS) or {}).get("pools", {}).get(self.view, self.collector_host))

    @property
    def machine(self) -> str:
        return str(self.htcondor.get("machine", "")).lower()

    @property
    def status(self) -> str:
        if not self.survey or self.survey.get("unreachable"):
            return "unreachable"
        if "kinds" not in self.survey:
            return "failed"
        return "checked" if self.htcondor else "no_htcondor"

    @property
    def trouble(self) -> str:
        if not self.survey:
            return "it dropped out of the play before the survey"
        return "" if self.status in ("checked", "no_htcondor") else trouble_in(self.survey)

    @property
    def questions(self) -> Mapping[str, str]:
        return self.survey.get("questions") or {}

    @property
    def pool_kinds(self) -> list[str]:
        """Those that it would deal with for its whole pool."""
        return [name for name in self.survey.get("looked_for", ()) if KINDS[name].is_of_the_pool]

    @property
    def kinds_to_prove(self) -> list[str]:
        """Those that the pool could not settle, those whose leaks theirs can hold, and the other holders of those."""
        unsettled = {name for name, answer in self._answers.items() if answer is None}
        surveyed = set(self.survey.get("kinds", ()))
        held = {name for name in surveyed if unsettled & set(KINDS[name].held_by)}
        holders = surveyed & {holder for name in held for holder in KINDS[name].held_by}
        return [name for name in KINDS if name in unsettled | held | holders]

    @cached_property
    def found(self) -> dict[str, KindResult]:
        """By kind, before anything was cleared."""
        found = dict(self.survey.get("kinds") or {})
        proof = self._variables.get(PROOF) or {}
        for name in (*self.questions, *(self.pool_kinds if self._answers_for_the_pool else ())):
            why = self._asking_trouble if name not in self._answers else trouble_in(proof)
            found[name] = self._answers.get(name) or self._unchecked(name, why)
        if self.kinds_to_prove:
            found.update(proof.get("kinds") or {})
        return {name: found[name] for name in KINDS if name in found}

    def leaks(self, kind: str) -> dict[str, str]:
        """Every leak of a kind, however many: its id, and a line about it."""
        lines = self.found[kind].get("leaks", "").split("\n")
        return dict(sorted((line.partition(" ")[::2] for line in lines if line), key=lambda leak: leak[1]))

    @property
    def gate(self) -> Mapping[str, Any]:
        return self._variables.get(GATE) or {}

    @cached_property
    def final(self) -> dict[str, KindResult]:
        """By kind, at the end of the run."""
        clearing = self._variables.get(CLEARING) or {}
        attempted = self.gate.get("hosts", {}).get(self.name, [])
        final = {**self.found, **(clearing.get("kinds", {}) if attempted else {})}
        brakes = {one["kind"]: one["detail"] for one in self.gate.get("brakes", ()) if one["pool"] == self.pool}
        applies_plan = self.gate.get("plan") and self.gate["mode"] != "audit"
        for name, result in final.items():
            if name in attempted and "kinds" not in clearing:
                detail = f"The host gave no result, so read its journal: {trouble_in(clearing)}"
                final[name] = _ended(result, "failed", "not_confirmed", detail)
            elif name in brakes:
                final[name] = _ended(result, "held_back", "pool_budget", brakes[name])
            elif applies_plan and name not in attempted and name in self.survey["clear"]:
                final[name] = _ended(result, "held_back", "not_listed", NOT_LISTED)
        return final

    @property
    def census(self) -> Mapping[str, Any] | None:
        """Of its pool: the `machines`, their `jobs` by subsystem, and what was counted `elsewhere`, by kind."""
        return next((attempt["census"] for attempt in self._attempts if "census" in attempt), None)

    @property
    def was_asked_for(self) -> bool:
        return bool(self._attempts)

    @cached_property
    def _attempts(self) -> list[Mapping[str, Any]]:
        attempts = (self._variables.get(ANSWERS) or {}).get("results") or []
        return [attempt for attempt in attempts if attempt["item"]["pool"] == self.pool]

    @cached_property
    def _answers(self) -> Mapping[str, KindResult | None]:
        return next((attempt["answers"].get(self.name, {}) for attempt in self._attempts if "answers" in attempt), {})

    @property
    def _answers_for_the_pool(self) -> bool:
        tried = [attempt for attempt in self._attempts if "answers" in attempt or "trouble" in attempt]
        return bool(tried) and tried[-1]["item"]["host"] == self.name and tried[-1]["item"]["for_the_pool"]

    @property
    def _asking_trouble(self) -> str:
        askers = ", ".join(attempt["item"]["host"] for attempt in self._attempts)
        return f"asked from {askers}, {self._attempts[-1].get('trouble')}" if self._attempts else "no host could ask"

    def _unchecked(self, kind: str, why: str) -> KindResult:
        look = Look([unchecked(kind, self.name, self.name, "no_answer", why.rstrip("."))])
        return results.result_of(look, self.name, 1)


def _ended(result: KindResult, outcome: str, reason: str, detail: str) -> KindResult:
    """With an outcome for each leak that has none."""
    ending = {"outcome": outcome, "outcome_reason": reason, "outcome_detail": detail}
    findings = [
        {**finding, **ending} if (finding["verdict"], finding["outcome"]) == ("leak", "none") else finding
        for finding in result["findings"]
    ]
    summary = {**result["summary"], outcome: result["summary"][outcome] + result.get("due", 0)}
    return {**result, "findings": findings, "summary": summary, "due": 0}
