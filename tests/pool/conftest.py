"""Each test file gets a fresh pool of each HTCondor version. Without Podman these tests fail; they never skip."""

import os

import pytest

from testpool.podman import SUITES
from testpool.pool import fresh_pool


def pytest_generate_tests(metafunc):
    has_its_own = any(mark.args[0] == "suite" for mark in metafunc.definition.iter_markers("parametrize"))
    if "suite" in metafunc.fixturenames and not has_its_own:
        usual = metafunc.definition.get_closest_marker("usual_suite")
        suites = os.environ.get("TESTPOOL_SUITES", ",".join(usual.args if usual else SUITES)).split(",")
        assert set(suites) <= set(SUITES), f"TESTPOOL_SUITES accepts {', '.join(SUITES)}"
        metafunc.parametrize("suite", suites, indirect=True, scope="module")


@pytest.fixture(scope="module")
def suite(request):
    return request.param


@pytest.fixture(scope="module")
def pool(request, suite):
    with fresh_pool(request.path, suite) as pool:
        yield pool


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one pool run in one process, in the order of their file."""
    for item in items:
        if "suite" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}-{item.callspec.params['suite']}"))


@pytest.fixture
def undo():
    """Takes a case and returns it. After the test, the cases are undone, the last first."""
    cases = []
    yield lambda case: cases.append(case) or case
    for case in reversed(cases):
        case.undo()
