"""One node with its own kernel serves all tests, one after the other."""

import pytest

from testpool.node import booted_node
from testpool.provoke.leftovers import NO_RETRIES


@pytest.fixture(scope="session")
def node():
    with booted_node() as node:
        yield node


@pytest.fixture(scope="module", autouse=True)
def idle_node(node):
    """Each file finds it without jobs, and with a startd that leaves volumes alone."""
    node.configure("retries", NO_RETRIES)
    yield
    node.run("condor_rm -all || true")
    node.wait_for("! pgrep -x 'condor_starter|condor_shadow'")
