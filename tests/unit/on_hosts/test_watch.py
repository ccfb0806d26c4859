"""The check of the playbook watch: its file, its limits, and what it tells."""

import json
import os
import subprocess
import threading
import zipfile
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import (
    DOES_NOT_APPLY,
    Finding,
    Look,
    Traits,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import (
    BadOptionError,
    NoAnswerError,
    PoolkeeperError,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import triage
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.catalogue import KINDS
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import slot_listing, watched
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._watch import (
    check,
    command,
    install,
    outputs,
    program,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._watch.options import LONGEST_INTERVAL, WATCH

SETTINGS = {"kinds": {"orphan_proc": {}}, "metrics_dir": None, "confirm_delay": "0"}
HOSTILE = 'x"\nPoolkeeperLeaks = 0 | leaks=0\udcff'
NOW = 1_800_000_000


def checked(*verdicts):
    facts = {"owner": HOSTILE, "age_seconds": 1, "traits": Traits((), (), ()), "job": DOES_NOT_APPLY}
    findings = [Finding("id", "orphan_proc", HOSTILE, verdict, "why", HOSTILE, **facts) for verdict in verdicts]
    return check.Checked("h", NOW, {"orphan_proc": Look(findings)})


def test_the_check_and_triage_know_the_same_kinds_in_the_catalogues_order():
    assert [kind.name for kind in check.KINDS] == list(watched.KINDS) == [one for one in KINDS if one in watched.KINDS]


@pytest.mark.parametrize(
    ("verdicts", "status", "counts"),
    [
        (["kept"], 0, (0, 0)),
        (["advice"], 1, (1, 0)),
        (["advice", "unknown"], 3, (1, 1)),
        (["leak", "advice", "unknown"], 2, (2, 1)),
    ],
)
def test_the_status_and_the_ad_follow_the_verdicts(verdicts, status, counts):
    found = checked(*verdicts)
    assert command.status_of(found) == status
    assert outputs.as_ad(found) == "Leaks = {}\nUnknown = {}\nCheckedAt = {}\n".format(*counts, NOW)


def test_a_jobs_words_reach_no_metric_and_add_no_line_or_figure():
    found = checked("leak")
    assert "PoolkeeperLeaks" not in outputs.as_metrics(found)
    text = "\n".join(command.as_lines(found)).encode().decode()
    assert (text.count("\n"), text.count("|")) == (1, 1)


@pytest.mark.parametrize(
    "arguments", [["condor_q"], ["condor_history"], ["condor_status", "-schedd"], ["condor_vacate", "-direct"]]
)
def test_it_asks_no_other_host_and_runs_nothing_that_acts(tmp_path, arguments):
    (tmp_path / arguments[0]).symlink_to("/bin/true")
    with pytest.raises(NoAnswerError, match="this check"):
        check._ThisHostOnly(5, None, str(tmp_path)).run(*arguments)


def test_a_check_that_hangs_is_unknown(monkeypatch):
    never = threading.Event()
    monkeypatch.setattr(check, "DEADLINE_SECONDS", 0.05)
    monkeypatch.setattr(check, "_look", lambda *__: never.wait())
    assert outputs.as_ad(check.check(SETTINGS)).startswith("Leaks = 0\nUnknown = 1\n")
    never.set()


@pytest.fixture(scope="module")
def built():
    return program.Program({**SETTINGS, "config_file": "/no/such/file"}).built()


def test_the_file_runs_by_itself_also_on_another_python_and_never_calls_a_broken_host_clean(tmp_path, built):
    path = tmp_path / "check"
    for data in built, None:
        path.write_bytes(data or b"".join(built.splitlines(keepends=True)[:2]))
        if not data:
            (tmp_path / "first").write_bytes(built)
            with zipfile.ZipFile(tmp_path / "first") as old, zipfile.ZipFile(path, "a") as new:
                for name in old.namelist():
                    new.writestr(name, b"old!" + old.read(name)[4:] if name.endswith(".pyc") else old.read(name))
        path.chmod(0o755)
        done = subprocess.run([path, "--json"], capture_output=True, check=False)
        assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "unknown"), done.stderr


def test_a_copy_is_current_only_with_the_same_code_and_settings(built):
    same = program.Program(program.settings_in(built))
    assert same.is_in(built)
    assert not program.Program(SETTINGS).is_in(built)
    assert not any(map(same.is_in, (b"", built[:-50], built + b"# edited\n", built.replace(b" -I\n", b"   \n", 1))))


def test_somebody_elses_file_is_left(tmp_path):
    (tmp_path / "own").write_text("#!/bin/sh\n")
    with pytest.raises(PoolkeeperError, match="not written by this collection"):
        install._read_ours(str(tmp_path / "own"))


@pytest.mark.parametrize(
    ("above", "own", "ids", "who"),
    [
        (0o1777, 0o755, (0, 4321), None),
        (0o755, 0o775, (0, 0), None),
        (0o777, 0o755, (0, 0), "Everybody"),
        (0o755, 0o1777, (0, 0), "Everybody"),
        (0o755, 0o775, (0, 4321), "The group 4321"),
        (0o755, 0o755, (4321, 0), "The account 4321"),
    ],
)
def test_a_folder_that_others_can_change_is_refused(tmp_path, above, own, ids, who):
    (folder := tmp_path / "above" / "own").mkdir(parents=True)
    os.chown(folder, *ids)
    folder.chmod(own)
    folder.parent.chmod(above)
    with pytest.raises(PoolkeeperError, match=f"{who} may write") if who else nullcontext():
        install._require_closed(str(folder), lambda number: number == 0)


def test_an_interpreter_that_is_only_a_link_in_a_users_folder_is_refused(tmp_path):
    (tmp_path / "python").symlink_to("/bin/true")
    os.chown(tmp_path, 4321, 0)
    with pytest.raises(PoolkeeperError, match="The account 4321"):
        install._require_closed(str(tmp_path / "python"), lambda number: number == 0)


@pytest.mark.parametrize("given", [{"interval": "5"}, {"interval": "1h"}, {"state": "gone"}, {"metrics_dir": "here"}])
def test_bad_settings_are_named(given):
    with pytest.raises(BadOptionError, match=next(iter(given))):
        options.read(WATCH, given)


@pytest.mark.parametrize(
    ("values", "state"),
    [
        ([NOW - 1800, 0, 0], "clean"),
        ([NOW, 1, 0], "reporting"),
        ([NOW, 0, 1], "reporting"),
        ([NOW - 1801, 0, 0], "stale"),
        ([NOW + 301, 0, 0], "stale"),
        ([NOW, "undefined", 0], "stale"),
        (["undefined", 0, 0], "stale"),
        ([NOW, -1, 0], "stale"),
        (["undefined"] * 3, "not_watched"),
    ],
)
def test_only_a_whole_and_fresh_zero_is_clean(values, state):
    assert watched.state_of(list(map(str, values)), NOW, is_silent=False) == state
    assert watched.state_of(list(map(str, values)), NOW, is_silent=True) in ("stale", "not_watched")


def test_a_node_counts_once_by_its_latest_check_and_never_as_clean_when_it_is_quiet(monkeypatch):
    nothing = ["undefined"] * 3
    rows = [
        ["slot1_1@mended", NOW, NOW - 600, 4, 0],  # the ad of a slot that has gone
        ["slot1@mended", NOW, NOW, 0, 0],
        ["slot1@two@dirty", NOW, NOW, 3, 0],
        ["slot1_1@two@dirty", NOW, *nothing],
        ["slot1@quiet", NOW - 700, NOW - 700, 0, 0],
        ["slot1@garbled", NOW, "yesterday", 0, 0],
        ["slot1_1@bare", NOW - 20, NOW - 30, 0, 0],  # from before the check was removed
        ["slot1@bare", NOW, *nothing],
        ["slot1_2@bare", NOW - 20, NOW - 30, 0, 0],
    ]
    collectors = SimpleNamespace(slot_rows=lambda __: ([*map(str, row)] for row in rows), latest_update=lambda __: 0)
    monkeypatch.setattr(slot_listing, "Collectors", lambda __: collectors)
    watch, unseen = triage._watched_in(slot_listing.SlotListing(SimpleNamespace(config=Config({})), with_watch=True))
    assert watch["nodes"] == {"clean": 1, "reporting": 1, "stale": 2, "not_watched": 1}
    assert watch["reported"] == {"dirty": 3}
    told = {one.reason: (one.verdict, one.details["nodes"]) for one in triage._about_unseen("k", unseen).findings}
    assert told == {"watch_stale": ("unknown", ["garbled", "quiet"]), "not_watched": ("unknown", ["bare"])}


def test_the_longest_wait_leaves_time_to_reach_the_collector():
    assert 1.5 * LONGEST_INTERVAL + check.DEADLINE_SECONDS + 2 * 300 < watched.STALE_SECONDS
