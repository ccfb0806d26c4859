"""Whether a report says that a leak would go, or that its kind must be named."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.states import States
from unit import reports


@pytest.mark.parametrize(("kind", "state"), [("job_leftover", "leak"), ("execute_dir", "left")])
def test_an_orphan_needs_no_naming_only_where_it_holds_a_job_leftover(kind, state):
    report = reports.recorded()
    orphan = next(one for one in report["findings"] if one["subject"] == "pid 241")
    other = {**orphan, "id": "4" * 16, "subject": "pid 200"}
    held = {**orphan, "id": "5" * 16, "kind": kind, "subject": "held", "held_by": orphan["id"]}
    second = {**orphan, "id": "3" * 16, "subject": "pid 201"}
    held["details"] = {"also_held_by": [second["id"]]}
    report["hosts"]["ep1"]["not_named"] = ["orphan_proc"]
    states = States(reports.totalled(report, findings=[orphan, second, other, held]))
    assert [states.of(one) for one in (orphan, second, held, other)] == [state, state, state, "left"]
    assert (states.total["leak"], states.total["left"]) == ((3, 1) if state == "leak" else (0, 4))
