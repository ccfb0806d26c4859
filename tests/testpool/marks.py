"""Marks for real-pool tests."""

import os

import pytest

from .podman import SUITES

_FIRST = os.environ.get("TESTPOOL_SUITES", ",".join(SUITES)).split(",")[0]
# For what the collection decides by itself, whatever the daemons' version: the first chosen suite is enough.
on_one_suite = pytest.mark.parametrize("suite", [_FIRST], indirect=True, scope="module")
