"""What each leak is told would have prevented it."""

from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import cleaner as ghost_slot
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.removed_job import cleaner as removed_job
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner as spool


def condor(version, **knobs):
    return SimpleNamespace(version=version, config=Config(knobs))


@pytest.mark.parametrize(
    ("version", "leaks"),
    [("23.0.14", True), ("23.0.15", False), ("23.9.6", True), ("23.10.1", False), ("24.0.1", False)],
)
def test_factory_files_point_to_an_upgrade_only_where_it_helps(version, leaks):
    assert ("Upgrade" in spool.prevention(condor(version), "factory_file")) == leaks
    assert spool.prevention(condor(version), "sandbox") == ""


def test_a_ghost_points_to_the_lease_and_on_older_releases_to_an_upgrade():
    assert "25.14" in ghost_slot.prevention(condor("25.13.2"), "job_gone")
    assert "25.14" not in ghost_slot.prevention(condor("25.14.1"), "job_gone")
    assert "lease" in ghost_slot.prevention(condor("25.14.1"), "claim_disowned")


def test_a_stale_ad_points_to_tcp_where_updates_can_be_lost():
    assert "TCP" in ghost_slot.prevention(condor("25.14.1", UPDATE_COLLECTOR_WITH_TCP="False"), "stale_ad")
    assert "CLASSAD_LIFETIME" in ghost_slot.prevention(condor("25.14.1"), "stale_ad")


def test_a_removed_job_points_to_what_pins_it():
    reasons = ("leave_in_queue", "dead_peer", "dead_grid_peer")
    pinned, waiting, grid = (removed_job.prevention(condor("25.14.1"), reason) for reason in reasons)
    assert ("leave_in_queue" in pinned, "lease" in waiting, grid) == (True, True, "")
