"""What a standby of a schedd leaves out, with and without the host that runs the schedd."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import results
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look, unchecked
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.standby import standing_by
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import standbys
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.records import HostRecord

KINDS = ("spool", "removed_job")


def host(name, kinds=KINDS, runs_on=None):
    record = HostRecord(name)
    record.survey["htcondor"] = {"machine": name}
    for kind in kinds:
        look = standing_by(kind, name, "schedd", runs_on).look({}) if runs_on else Look()
        record.found[kind] = results.answer_of(look, name, 9)
    return record


@pytest.mark.parametrize(
    ("others", "unknown", "listed"),
    [
        ([host("ap1")], [0, 0], 0),
        ([host("ap1", ["spool"])], [0, 1], 1),
        ([], [1, 1], 1),
        ([host("ap3")], [1, 1], 1),
        ([host("ap1", runs_on="ap2")], [1, 1], 1),
    ],
)
def test_it_is_unknown_unless_that_host_has_looked(others, unknown, listed):
    standby = host("ap2", runs_on="ap1")
    standbys.settle([standby, *others])
    assert [standby.final[kind]["summary"]["unknown"] for kind in KINDS] == unknown
    assert sum(len(answer["findings"]) for answer in standby.final.values()) == listed


def test_an_installation_that_cannot_be_examined_counts_for_each_kind_and_is_listed_once():
    record = host("ap1")
    for kind in KINDS:
        record.found[kind] = results.answer_of(
            Look([unchecked(kind, "ap1", "/etc/ce", "other_installation", "")]), "", 9
        )
    standbys.settle([record])
    assert [(one["summary"]["unknown"], len(one["findings"])) for one in record.final.values()] == [(1, 1), (1, 0)]
