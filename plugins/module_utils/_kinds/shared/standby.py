"""A host that stands by for a schedd with high availability looks at nothing of that schedd's, and says so."""

from __future__ import annotations

from ..._core.findings import unchecked
from ..._core.parts import Blind

STANDBY = "standby"


def standing_by(kind: str, host: str, subject: str, machine: str) -> Blind:
    why = f"this host stands by while {machine} runs the schedd, and only that one can tell"
    return Blind(unchecked(kind, host, subject, STANDBY, why)._replace(details={"runs_on": machine}))
