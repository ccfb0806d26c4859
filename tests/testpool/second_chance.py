"""A pytest plugin that notes which pools' tests failed, and with --second-chance runs only those, whole."""

import re

import pytest

from .podman import CACHE

NOTES = CACHE / "second-chance"
MOST_GROUPS = 4  # more than that is no accident
ABOUT_HARM = re.compile(r"harm|surviv|spare|stay|keep|kept|accused|disturb|lookalike|healthy")
_failures = []


def pytest_addoption(parser):
    parser.addoption("--second-chance", action="store_true")


def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput") and not session.config.option.second_chance:
        NOTES.unlink(missing_ok=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        mark = item.get_closest_marker("xdist_group")
        item.user_properties.append(("group", mark.args[0] if mark else item.path.stem))
    if config.option.second_chance:
        groups = NOTES.read_text().split()
        items[:] = [item for item in items if _group_of(item) in groups]


def pytest_runtest_logreport(report):
    if report.failed:
        _failures.append(report)


def pytest_sessionfinish(session, exitstatus):
    if hasattr(session.config, "workerinput") or exitstatus != pytest.ExitCode.TESTS_FAILED:
        return
    groups = {_group_of(report) for report in _failures}
    if len(groups) <= MOST_GROUPS and not any(map(_may_show_harm, _failures)):
        NOTES.write_text("\n".join(groups))


def _group_of(item_or_report):
    return dict(item_or_report.user_properties).get("group", "")


def _may_show_harm(report):
    name = report.nodeid.partition("::")[2].partition("[")[0]
    return report.when == "call" and "AssertionError" in report.longreprtext and bool(ABOUT_HARM.search(name))
