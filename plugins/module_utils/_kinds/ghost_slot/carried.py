"""For a node that may not ask a schedd: another host of the pool asks, and the controller carries the answer."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..._core.findings import Look
from ..._errors import NoAnswerError
from ..._host.collector import Collectors
from ..._host.installation import Installation
from ..._host.process_details import Details
from ..._host.processes import Process
from ..shared.claims import Claim, Denial, claims_in
from ..shared.queues import about_these, ask_schedds
from ..shared.slot_listing import split_name
from .freeing import Ghost
from .judge import word_on
from .records import Word

FRESH_SECONDS = 180  # from the node's look, on the node's clock


def question_about(look: Look) -> str:
    """On the node: the claims whose schedd gave it no answer. Empty if there are none."""
    ghosts = [one.thing for one in look.findings if one.reason == "no_answer" and isinstance(one.thing, Ghost)]
    claims = [{"claim": ghost.claim._asdict(), "sockets": _sockets_of(ghost.starter)} for ghost in ghosts]
    return json.dumps({"looked_at": _now(), "claims": claims}) if claims else ""


def answer(condor: Installation, question: str) -> str:
    """On the host that may ask: the same, with each schedd's word. Empty if it got no answer either."""
    asked = json.loads(question)
    claims = [Claim(**entry["claim"]) for entry in asked["claims"]]
    collectors = Collectors(condor)
    queues = ask_schedds(condor, collectors.schedds(), claims, about_these)
    # Two clusters can have the same names throughout. Only one of them lists this very run.
    listed = {claim.run for claim in claims_in(collectors.slots_of({split_name(one.slot)[1] for one in claims}))}
    answered = [
        {**entry, "word": word_on(claim, queue)._replace(asked_from=condor.machine)}
        for entry, claim in zip(asked["claims"], claims)
        if claim.run in listed and not isinstance(queue := queues[claim.schedd], NoAnswerError)
    ]
    return json.dumps({**asked, "claims": answered}) if answered else ""


class Carried:
    """On the node again. A word holds for the very claim that it is about, and not for long."""

    def __init__(self, answer: str = "", lifetime: float = FRESH_SECONDS) -> None:
        given: dict[str, Any] = json.loads(answer) if answer else {"looked_at": 0, "claims": []}
        self._looked_at, self._lifetime = given["looked_at"], lifetime
        self._entries = {Claim(**entry["claim"]).run: entry for entry in given["claims"]}
        self.schedds = {entry["claim"]["schedd"] for entry in given["claims"]}

    def word_on(self, claim: Claim, starter: Process | None, refusal: NoAnswerError) -> Word | NoAnswerError:
        entry = self._entries.get(claim.run)
        if entry is None or claim.claim_id not in (entry["claim"]["claim_id"], ""):  # a Preempting slot shows none
            return refusal
        denial, *rest = entry["word"]
        word = Word(denial and Denial(*denial), *rest)
        if not 0 <= _now() - self._looked_at <= self._lifetime:
            doubt = f"is more than {self._lifetime:g} s old"
        elif word.denial is None or (starter and starter.is_dead):
            return word
        elif not (sockets := _sockets_of(starter)):
            doubt = "cannot be used, since the starter's connections cannot be seen"
        elif not set(sockets) <= set(entry["sockets"]):
            doubt = "is older than a connection of the starter, so the job may have reconnected"
        else:
            return word
        return NoAnswerError(f"{refusal}. The answer that {word.asked_from} got {doubt}")


def _sockets_of(starter: Process | None) -> Sequence[str]:
    """A job that reconnects keeps its claim, its slot and its starter. Only the starter's socket is new."""
    with suppress(OSError):
        if starter:
            return [path for path in Details(starter).open_paths(None) if path.startswith("socket:")]
    return []


def _now() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)
