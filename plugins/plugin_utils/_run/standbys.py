"""What a standby of a schedd leaves out is unknown only if the run lacks the host that runs the schedd."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._kinds.installations import OTHER_INSTALLATION
from ...module_utils._kinds.shared.standby import STANDBY
from .records import HostRecord


def settle(records: Sequence[HostRecord]) -> None:
    """A standby, and an installation that cannot be examined, count for every kind and are listed once."""
    left_out = [
        (record, kind, answer, finding)
        for record in records
        for kind, answer in record.final.items()
        for finding in answer["findings"]
        if finding["reason"] in (STANDBY, OTHER_INSTALLATION)
    ]
    looked = {(record.machine, kind) for record in records for kind in record.found}
    # As after a failover during the run.
    looked -= {(record.machine, kind) for record, kind, _answer, one in left_out if one["reason"] == STANDBY}
    listed = set()
    for record, kind, answer, finding in left_out:
        cause = finding["details"].get("runs_on", finding["subject"])
        if (cause, kind) in looked:
            answer["summary"]["unknown"] -= 1
        elif (record.name, cause) in listed:
            answer["summary"]["findings_omitted"] += 1
        else:
            listed.add((record.name, cause))
            continue
        answer["findings"].remove(finding)
