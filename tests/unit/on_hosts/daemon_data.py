"""What real daemons and the kernel said in the test pool, for each HTCondor version."""

from pathlib import Path

import pytest
from hypothesis import settings

VERSIONS = ("23.9", "25.14")
each_version = pytest.mark.parametrize("version", VERSIONS)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def path_of(version, name):
    return Path(__file__).parents[1] / "recorded" / "daemons" / version / name


def recorded(version, name):
    return path_of(version, name).read_text()
