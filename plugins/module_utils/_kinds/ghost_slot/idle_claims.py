"""For a node that may not vacate its own slots: another host of the pool ends the claims that its ghosts left."""

from __future__ import annotations

import json
from typing import Any

from ..._core.findings import Look
from ..._core.journal import Journal
from ..._core.text import printable
from ..._host.installation import Installation
from ..._host.startd import Startd
from ..._protocol import ListedFinding
from ..shared.claims import Claim
from .freeing import STILL_CLAIMED, IdleClaim, release


def left_in(look: Look, host: str) -> str:
    """On the node, after clearing. Empty if none is left."""
    left = [
        {"finding": one.as_result(host), "startd": one.thing.startd, "claim": one.thing.claim._asdict()}
        for one in look.findings
        if one.outcome_reason == STILL_CLAIMED
    ]
    return json.dumps(left) if left else ""


def vacate(condor: Installation, left: str, journal: Journal) -> list[ListedFinding]:
    """On the host that may. The findings as they now stand."""
    entries = json.loads(left)
    journal.write("intent", ({**entry["finding"], **_outcome("none", "", "")} for entry in entries))
    ended: list[Any] = []
    for address in sorted({entry["startd"] for entry in entries}):
        own = [(IdleClaim(Claim(**one["claim"])), one["finding"]) for one in entries if one["startd"] == address]
        staying = release(Startd(condor, address), [claim for claim, __ in own])
        for claim, finding in own:
            if claim in staying:
                detail = f"{finding['outcome_detail']} It failed from {condor.machine} too. {claim.refusal}"
                ended.append({**finding, **_outcome("failed", STILL_CLAIMED, detail.strip())})
            elif not claim.is_vacated:
                detail = "The node ended the starter, and the claim ended by itself."
                ended.append({**finding, **_outcome("cleared", "starter_ended", detail)})
            else:
                detail = f"The node ended the starter, and {condor.machine} the claim."
                ended.append({**finding, **_outcome("cleared", "vacated_from_pool", detail)})
    journal.write("outcome", ended)
    return ended


def _outcome(outcome: str, reason: str, detail: str) -> dict[str, str]:
    return {"outcome": outcome, "outcome_reason": reason, "outcome_detail": printable(detail)}
