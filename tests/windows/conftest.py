"""Without the rig of scripts/setup-windows these tests fail; they never skip."""

import pytest

from winrig.played import PlayedHost
from winrig.powershell import PowerShell
from winrig.wine import WineHost


@pytest.fixture(scope="session")
def powershell(tmp_path_factory):
    shell = PowerShell(tmp_path_factory.mktemp("powershell"))
    yield shell
    shell.stop()


@pytest.fixture
def host(powershell, tmp_path):
    return PlayedHost(powershell, tmp_path / "c")


@pytest.fixture(scope="module")
def wine():
    host = WineHost("win1")
    try:
        yield host.start()
    finally:
        host.stop()


def pytest_itemcollected(item):
    """The tests of one Wine prefix run in one process, in the order of their file. The others share one PowerShell."""
    group = item.path.stem if "wine" in item.fixturenames else "powershell-for-linux"
    item.add_marker(pytest.mark.xdist_group(group))
