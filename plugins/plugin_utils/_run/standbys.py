"""What a standby of a schedd leaves out is unknown only if the run lacks the host that runs the schedd."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._kinds.shared.standby import STANDBY
from .records import HostRecord


def settle(records: Sequence[HostRecord]) -> None:
    """If it does lack that host, each standby lists this once, and counts it for every kind."""
    standing_by = [
        (record, kind, answer, finding)
        for record in records
        for kind, answer in record.final.items()
        for finding in answer["findings"]
        if finding["reason"] == STANDBY
    ]
    looked = {(record.machine, kind) for record in records for kind in record.found}
    looked -= {(record.machine, kind) for record, kind, *__ in standing_by}  # as after a failover during the run
    listed = set()
    for record, kind, answer, finding in standing_by:
        machine = finding["details"]["runs_on"]
        if (machine, kind) in looked:
            answer["summary"]["unknown"] -= 1
        elif (record.name, machine) in listed:
            answer["summary"]["findings_omitted"] += 1
        else:
            listed.add((record.name, machine))
            continue
        answer["findings"].remove(finding)
