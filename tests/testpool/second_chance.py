"""A pytest plugin that tells which pools deserve a second chance: those on which the test never began.

A miss is a pool that did not come up, or a provocation that did not take, before the collection first ran on that pool.
From then on any failure may be harm, however it shows, and is final.
"""

import os
import re
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from . import host, jobs, podman, pool, provoke

MOST_GROUPS = 4  # more than that is no accident
# What `until`, a piece and a host's command give up with. Not their subclasses, which are other people's errors.
GIVING_UP = (TimeoutError, RuntimeError, subprocess.TimeoutExpired)
PROVOKING = (f"{Path(provoke.__file__).parent}{os.sep}", jobs.__file__)
RIG = (host.__file__, podman.__file__, pool.__file__)
STARTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty")
NAMES_THE_COLLECTION = re.compile(r"ansible|poolkeeper[.@]")


def pytest_addoption(parser):
    parser.addoption("--note-misses", type=Path, help="write the groups that missed here, if nothing else failed")
    parser.addoption("--only-missed", type=Path, help="run only the groups in this file, whole")


def pytest_configure(config):
    if config.option.note_misses:
        config.pluginmanager.register(Referee(config.option.note_misses))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.option.only_missed:
        groups = config.option.only_missed.read_text().splitlines()
        items[:] = [item for item in items if _group_of(item) in groups]


class Referee:
    def __init__(self, notes):
        self._notes = notes
        self._is_untouched = False
        self._misses = []  # a fixture's exception comes again for each test that needs it
        self._failures = []  # for each, the group that missed; None for a final one
        sys.addaudithook(self._watch)

    def _watch(self, event, arguments):
        """Any program that the rig did not start counts as the collection, so no test has to say when it runs that."""
        if event in STARTS and not _is_rigs_own(event, arguments):
            self._is_untouched = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef):
        # Not at a group's first test: the previous pool's fixtures can be torn down as part of that one's setup.
        if fixturedef.argname == "pool":
            self._is_untouched = True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if call.excinfo and call.when != "teardown":
            error = call.excinfo.value
            if self._is_untouched and _is_miss(error):
                self._misses.append(error)
            if error in self._misses:
                report.missed_group = _group_of(item)
        return report

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self._failures.append(getattr(report, "missed_group", None))

    pytest_collectreport = pytest_runtest_logreport

    def pytest_sessionfinish(self, session, exitstatus):
        if hasattr(session.config, "workerinput"):
            return
        groups = set(self._failures)
        has_run_all = exitstatus == pytest.ExitCode.TESTS_FAILED and not session.config.option.maxfail
        is_deserved = has_run_all and None not in groups and len(groups) <= MOST_GROUPS
        self._notes.write_text("\n".join(sorted(groups)) if is_deserved else "")


def _group_of(item):
    mark = item.get_closest_marker("xdist_group")
    return mark.args[0] if mark else None


def _is_rigs_own(event, arguments):
    files = (frame.f_code.co_filename for frame, __ in traceback.walk_stack(sys._getframe()))
    if next(file for file in files if file not in (__file__, subprocess.__file__)) not in RIG:
        return False
    script = arguments[1][-1] if event == "subprocess.Popen" else ""
    return not NAMES_THE_COLLECTION.search(str(script))


def _is_miss(error):
    """One that was raised while another error was on its way, as by a `finally`, is no better than that one."""
    frames = [frame for frame, __ in traceback.walk_tb(error.__traceback__)]
    codes = [frame.f_code for frame in frames]
    is_provoking = pool.Pool.create.__code__ in codes or any(code.co_filename.startswith(PROVOKING) for code in codes)
    is_collections = any(frame.f_globals.get("__name__", "").startswith("ansible_collections.") for frame in frames)
    return is_provoking and not is_collections and _only_gave_up(error)


def _only_gave_up(error):
    return error is None or (type(error) in GIVING_UP and _only_gave_up(error.__cause__ or error.__context__))
