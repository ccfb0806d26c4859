"""The fixtures of tests/pool. Here the hosts also share a folder."""

import pytest
from pool.conftest import pytest_collection_modifyitems, pytest_generate_tests, suite  # noqa: F401

from testpool.pool import fresh_pool


@pytest.fixture(scope="module")
def pool(request, suite):  # noqa: F811
    with fresh_pool(request.path, suite, shares_a_folder=True) as pool:
        yield pool
