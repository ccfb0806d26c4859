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


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Root's folders for all that the check uses."""
    for name in "systemd", "sbin", "python", "prefix", "config", "bin", "metrics":
        (tmp_path / name).mkdir()
    is_folder, moved = os.path.isdir, {"/run/systemd/system": tmp_path / "systemd"}
    monkeypatch.setattr(os.path, "isdir", lambda path: is_folder(moved.get(path, path)))
    monkeypatch.setattr(program, "PATH", f"{tmp_path}/sbin/check")
    monkeypatch.setattr(install, "sys", SimpleNamespace(executable=f"{tmp_path}/python", prefix=f"{tmp_path}/prefix"))
    monkeypatch.setattr(install.commands, "run", lambda *__: "")
    monkeypatch.setattr(install.accounts, "uid_of", {"condor": 64, "nobody": 99}.get)
    given = {"config_file": f"{tmp_path}/config", "bin_dir": f"{tmp_path}/bin"}
    run = install._Run(given, options.read(WATCH, {}), check_mode=True)
    return SimpleNamespace(root=tmp_path, require_fit=lambda: run._require_fit_host(f"{tmp_path}/metrics"))


@pytest.mark.parametrize(
    ("name", "trusted", "refused"),
    [
        ("sbin", 0, 64),
        ("python", 0, 64),
        ("prefix", 0, 64),
        ("config", 64, 65),
        ("bin", 64, 65),
        ("metrics", 999, 1000),
        ("metrics", 98, 99),
    ],
)
def test_each_place_that_the_check_uses_as_root_has_its_trusted_owners(host, name, trusted, refused):
    os.chown(host.root / name, trusted, 0)
    host.require_fit()
    os.chown(host.root / name, refused, 0)
    with pytest.raises(PoolkeeperError, match=f"may write to {host.root / name},"):
        host.require_fit()


@pytest.mark.parametrize(("name", "why"), [("systemd", "timer of systemd"), ("metrics", "is not a folder")])
def test_a_host_that_lacks_something_is_told_what(host, name, why):
    (host.root / name).rmdir()
    with pytest.raises(PoolkeeperError, match=why):
        host.require_fit()


def test_only_root_installs_it_and_gets_its_answer(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    monkeypatch.setattr(install.Installation, "exists", True)
    with pytest.raises(PoolkeeperError, match="needs root"):
        install.watch({"request": json.dumps({"check": {}, "watch": {}})}, check_mode=True)
    assert [one.reason for one in check.check(SETTINGS).looks["orphan_proc"].findings] == ["needs_root"]


def test_check_mode_names_a_file_that_would_go_and_leaves_it(tmp_path):
    (path := tmp_path / "file").touch()
    run = install._Run({}, options.read(WATCH, {"state": "absent"}), check_mode=True)
    run._delete(str(path))
    assert (run.result()["changes"], path.exists()) == ([str(path)], True)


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
