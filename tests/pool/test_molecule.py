"""The molecule scenario, which makes a pool of its own."""

import pytest

from testpool.controller import run
from testpool.podman import CHECKOUT
from testpool.pool import Pool

pytestmark = pytest.mark.slow


@pytest.mark.xdist_group("molecule")
def test_scenario_converges_once_and_leaves_only_healthy_work(tmp_path):
    pool = Pool("molecule")
    settings = {"TESTPOOL_SUITE": "sid", "ANSIBLE_HOME": str(tmp_path)}
    try:
        done = run(pool, "molecule", "test", environment=settings, cwd=CHECKOUT)
    finally:
        pool.destroy()
    assert done.returncode == 0, done.stdout
    assert "(item=lost_release)" in done.stdout
