"""One node with its own kernel serves all tests, one after the other."""

import pytest

from testpool.node import booted_node


@pytest.fixture(scope="session")
def node():
    with booted_node() as node:
        yield node
