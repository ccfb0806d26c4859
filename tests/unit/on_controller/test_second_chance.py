"""Which failures get a second chance, in real runs of pytest on a pool whose hosts are this machine's `true`."""

import os
import textwrap

import pytest

from testpool.podman import CACHE, CHECKOUT

pytest_plugins = ["pytester"]

HEAD = """
import os, subprocess
from types import SimpleNamespace

import pytest

from testpool import controller
from testpool.host import Host
from testpool.pool import Pool, together
from testpool.provoke import stage
from testpool.waiting import until

@pytest.fixture(scope="module")
def pool(suite):
    made = SimpleNamespace(ssh_options=[], environment=lambda: os.environ, folder=".")
    made.ep1 = Host(made, "ep1", "127.0.0.1")
    return made

def miss(pool):
    stage.healthy_processes("neighbour", pool.ep1, [7])

def clean_up(pool):
    controller.run(pool, "true")
"""
CONFTEST = """
import pytest

@pytest.fixture(scope="module", params={suites})
def suite(request):
    return request.param

@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "suite" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(f"{{item.path.stem}}-{{item.callspec.params['suite']}}"))
"""
MISS = "def test_it(pool): miss(pool)"
MISSES = {
    "a piece gives up": MISS,
    "a piece's wait times out": "def test_it(pool): stage.wait_for(pool.ep1, 'refused', timeout=0)",
    "a piece's command fails": "def test_it(pool): stage.states(pool.ep1, ['refused'])",
    "one of several pieces gives up": "def test_it(pool): together(lambda: 1, lambda: miss(pool))",
    "the pool does not come up": """
        @pytest.fixture(scope="module")
        def pool(suite):
            Pool.create(SimpleNamespace(destroy=lambda: until(bool, "Podman", timeout=0)), suite)
        def test_it(pool): pass
    """,
    "a fixture missed before another test ran the collection": """
        @pytest.fixture(scope="module")
        def scene(pool): miss(pool)
        def test_first(scene): pass
        def test_second(pool): clean_up(pool)
        def test_third(scene): pass
    """,
}
FINAL = {
    "an assertion, whatever its test is called": "def test_it(pool): assert False",
    "a test's own wait": "def test_it(pool): until(bool, 'something', timeout=0)",
    "a mistake in a piece": "def test_it(pool): stage.marked(pool.ep1, None)",
    "a test without a pool": "def test_it(): stage.wait_for(SimpleNamespace(succeeds=lambda _: 0), '', timeout=0)",
    "a witness after a clean-up": "def test_it(pool): clean_up(pool); miss(pool)",
    "a wait after a clean-up": "def test_it(pool): clean_up(pool); stage.wait_for(pool.ep1, 'refused', timeout=0)",
    "a clean-up beside the piece": "def test_it(pool): together(lambda: miss(pool), lambda: clean_up(pool))",
    "a clean-up that the test starts itself": "def test_it(pool): subprocess.run(['ssh']); miss(pool)",
    "a clean-up through the shell": "def test_it(pool): os.system('true'); miss(pool)",
    "a clean-up on a host": "def test_it(pool): pool.ep1.run('systemctl start poolkeeper@remediate'); miss(pool)",
    "a time-out of the collection": "def test_it(pool): subprocess.run(['sleep', '9'], timeout=0.01)",
    "an error of the collection inside a piece": """
        from ansible_collections.poolkeeper.htcondor.plugins.module_utils._deadlines import wait_for
        def test_it(pool): stage.mix(pool, [lambda pool: wait_for(lambda: miss(pool), 1, 1)])
    """,
    "a fixture after an earlier test's clean-up": """
        @pytest.fixture
        def scene(pool): miss(pool)
        def test_first(pool): clean_up(pool)
        def test_second(scene): pass
    """,
    "a teardown": """
        @pytest.fixture
        def scene(pool):
            yield
            miss(pool)
        def test_it(scene): pass
    """,
    "a miss that hides an assertion": """
        def test_it(pool):
            try:
                assert False
            finally:
                miss(pool)
    """,
    "a miss and then an assertion": f"{MISS}\ndef test_other(pool): assert False",
}


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs test files, and returns pytest's result and the groups that may run again."""
    ssh = pytester.mkdir("bin") / "ssh"
    ssh.write_text('#!/bin/sh\ncase "$*" in *refused*) exit 1 ;; esac\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", str(ssh.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", f"{CHECKOUT}/tests{os.pathsep}{CACHE}/collections")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    notes = pytester.path / "misses"

    def run(*arguments, suites=("sid",), option="--note-misses", **files):
        pytester.makeconftest(CONFTEST.format(suites=suites))
        for name, text in files.items():
            pytester.makepyfile(**{name: HEAD + textwrap.dedent(text)})
        plugins = ("-p", "xdist.plugin", "-p", "testpool.second_chance")
        result = pytester.runpytest_subprocess(*plugins, f"{option}={notes}", *arguments)
        return result, notes.read_text().split()

    return run


@pytest.mark.parametrize("case", MISSES)
def test_miss_gets_a_second_chance(run, case):
    assert run(test_a=MISSES[case])[1] == ["test_a-sid"]


@pytest.mark.parametrize("case", FINAL)
def test_any_other_failure_is_final(run, case):
    result, again = run(test_a=FINAL[case])
    assert (result.ret, again) == (pytest.ExitCode.TESTS_FAILED, [])


def test_teardown_is_final_when_it_shows_in_the_setup_of_the_next_pool(run):
    text = """
        @pytest.fixture(scope="module")
        def scene(pool, suite):
            yield
            if suite == "trixie":
                miss(pool)
        def test_it(pool, scene): clean_up(pool)
    """
    result, again = run(suites=("trixie", "sid"), test_a=text)
    result.stdout.fnmatch_lines(["*ERROR at setup of test_it?sid?*"])
    assert again == []


@pytest.mark.parametrize("workers", ["0", "1"])
def test_only_the_pool_that_missed_runs_again_and_whole(run, workers):
    options = ("--numprocesses", workers, "--dist", "loadgroup")
    text = """
        def test_first(pool): pass
        def test_second(pool, suite): miss(pool) if suite == "sid" else clean_up(pool)
    """
    __, again = run(*options, suites=("trixie", "sid"), test_a="def test_it(pool): clean_up(pool)", test_b=text)
    assert again == ["test_b-sid"]
    result, __ = run(*options, suites=("trixie", "sid"), option="--only-missed")
    result.assert_outcomes(passed=1, failed=1)


@pytest.mark.parametrize(
    "other", ["def test_it(pool): assert False", "def test_it(pool): os._exit(1)", "import no_such"]
)
def test_final_failure_in_another_file_leaves_no_second_chance(run, other):
    assert run("--numprocesses", "1", "--dist", "loadgroup", test_a=MISS, test_b=other)[1] == []


def test_run_that_stopped_early_gets_no_second_chance(run):
    assert run("-x", test_a=MISS, test_b="def test_it(pool): assert False")[1] == []


def test_many_misses_are_no_accident(run):
    assert run(suites=tuple("abcde"), test_a=MISS)[1] == []
