"""What the steps of one run have learnt about one host, from the results that the role registered."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..module_utils._leaks.catalogue import KINDS
from ..module_utils._sweep import results
from ..module_utils._sweep.findings import Look, unchecked
from ..module_utils._sweep.text import printable, shortened

SURVEY, ANSWERS, PROOF, GATE, CLEARING = (
    f"__condor_cleanup_{step}" for step in ("survey", "answers", "proof", "gate", "clearing")
)
MESSAGE_LENGTH = 400

KindResult = Mapping[str, Any]  # findings and summary; from the host itself also suspect_ids and due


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

    @property
    def status(self) -> str:
        if not self.survey or self.survey.get("unreachable"):
            return "unreachable"
        if self.survey.get("unsupported"):
            return "unsupported"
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
    def kinds_to_prove(self) -> list[str]:
        """Those that the pool could not settle, and those whose leaks theirs can hold."""
        unsettled = {name for name in self.questions if name in self._answers and self._answers[name] is None}
        held = {name for name in self.survey.get("kinds", ()) if unsettled & set(KINDS[name].held_by)}
        return [name for name in KINDS if name in unsettled | held]

    @cached_property
    def found(self) -> dict[str, KindResult]:
        """By kind, before anything was cleared."""
        found = dict(self.survey.get("kinds") or {})
        proof = self._variables.get(PROOF) or {}
        for name in self.questions:
            why = self._asking_trouble if name not in self._answers else trouble_in(proof)
            found[name] = self._answers.get(name) or self._unchecked(name, why)
        if self.kinds_to_prove:
            found.update(proof.get("kinds") or {})
        return {name: found[name] for name in KINDS if name in found}

    def kinds_due(self, allowed: list[str]) -> list[str]:
        return [name for name, result in self.found.items() if result.get("due") and name in allowed]

    @cached_property
    def final(self) -> dict[str, KindResult]:
        clearing = self._variables.get(CLEARING) or {}
        if self.name not in (self._variables.get(GATE) or {}).get("hosts", ()):
            return self.found
        if "kinds" in clearing:
            return {**self.found, **clearing["kinds"]}
        due = self.kinds_due(self.survey["clear"])
        return {name: _not_confirmed(one, clearing) if name in due else one for name, one in self.found.items()}

    @cached_property
    def _attempts(self) -> list[Mapping[str, Any]]:
        attempts = (self._variables.get(ANSWERS) or {}).get("results") or []
        return [attempt for attempt in attempts if attempt["item"]["pool"] == self.htcondor.get("pool")]

    @cached_property
    def _answers(self) -> Mapping[str, KindResult | None]:
        return next((attempt["answers"].get(self.name, {}) for attempt in self._attempts if "answers" in attempt), {})

    @property
    def _asking_trouble(self) -> str:
        askers = ", ".join(attempt["item"]["host"] for attempt in self._attempts)
        return f"asked from {askers}, {self._attempts[-1].get('trouble')}" if self._attempts else "no host could ask"

    def _unchecked(self, kind: str, why: str) -> KindResult:
        look = Look([unchecked(kind, self.name, self.name, "no_answer", why.rstrip("."))])
        return results.result_of(look, self.name, 1)


def _not_confirmed(found: KindResult, clearing: Mapping[str, Any]) -> KindResult:
    """The host went away while it was clearing. Its journal knows how far it got."""
    failure = {
        "outcome": "failed",
        "outcome_reason": "not_confirmed",
        "outcome_detail": f"The host gave no result, so read its journal: {trouble_in(clearing)}",
    }
    findings = [
        {**finding, **failure} if (finding["verdict"], finding["outcome"]) == ("leak", "none") else finding
        for finding in found["findings"]
    ]
    return {"findings": findings, "summary": {**found["summary"], "failed": found["due"]}}
