"""The faults of an exit hook that its file and its settings show."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.hook_files import ANY_OWNER, User
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.hooks import ExitHook
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.exit_hook import advisor
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.exit_hook.hook_scripts import early_redirection

SOUND = "#!/bin/sh\nad=$(cat)\n"


@pytest.fixture
def folder():
    """Unlike tmp_path, one that other users may enter."""
    path = Path(tempfile.mkdtemp(dir="/tmp"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


def install(folder, text=SOUND, mode=0o755, name="hook"):
    path = folder / name
    path.write_bytes(text.encode())
    path.chmod(mode)
    return str(path)


def faults(path, users=(ANY_OWNER,), version="23.9.6", **fields):
    hook = ExitHook("SITE", path, "forced", 30, 30, 600)._replace(**fields)
    return dict(advisor.faults_of(hook, users, version))


def test_a_sound_hook_has_no_fault(folder):
    assert faults(install(folder)) == {}
    assert faults(shutil.which("true")) == {}


@pytest.mark.parametrize(
    ("text", "mode", "folder_mode", "reason", "words"),
    [
        (SOUND, 0o757, 0o755, "path_refused", "is world-writable"),
        (SOUND, 0o644, 0o755, "path_refused", "is not executable"),
        (SOUND, 0o755, 0o1777, "path_refused", "world-writable directory"),
        (SOUND, 0o700, 0o755, "not_runnable", "mode 700"),
        (SOUND, 0o711, 0o755, "not_runnable", "mode 711"),  # a script must be read too
        (SOUND, 0o755, 0o750, "not_runnable", "mode 750"),
        (SOUND.replace("\n", "\r\n"), 0o755, 0o755, "not_runnable", "Windows line ends"),
        ("\ufeff" + SOUND, 0o755, 0o755, "not_runnable", "does not begin with #!"),
        ("#! /no/python -u\n", 0o755, 0o755, "not_runnable", "/no/python does not exist"),
        ("#!/bin/sh\nexec >/log 2>&1\ncat\n", 0o755, 0o755, "empty_job_ad", "line 2"),
    ],
)
def test_each_fault_of_the_file_is_named(folder, text, mode, folder_mode, reason, words):
    path = install(folder, text, mode)
    folder.chmod(folder_mode)
    found = faults(path)
    assert list(found) == [reason] and words in found[reason]


@pytest.mark.parametrize(("path", "words"), [("hook", "absolute"), ("/no/hook", "exist"), ("/bin/sh -x", "arguments")])
def test_a_path_that_leads_nowhere_is_refused(path, words):
    assert words in faults(path)["path_refused"]


def test_a_private_hook_suits_the_accounts_that_it_admits(folder):
    path = install(folder, mode=0o750)
    member = User("slot1", os.getuid() + 1, frozenset({os.stat(path).st_gid}))
    assert faults(path, [member]) == {}
    assert "shuts out slot2" in faults(path, [member, User("slot2", os.getuid() + 2)])["not_runnable"]


def test_jobs_run_as_anyone_unless_slots_have_accounts():
    assert advisor.job_users(Config({})) == [ANY_OWNER]
    knobs = {"STARTER_ALLOW_RUNAS_OWNER": "False", "NUM_SLOTS": "2", "SLOT1_USER": "first"}
    assert [user.name for user in advisor.job_users(Config(knobs))] == ["first", "nobody"]


def test_the_wrapper_cures_the_redirection_but_not_the_mode(folder):
    wrapper, deaf = install(folder), "#!/bin/sh\nexec >/log 2>&1\ncat\n"
    assert faults(wrapper, wrapped=install(folder, deaf, name="site")) == {}
    assert list(faults(wrapper, wrapped=install(folder, deaf, 0o700, "site"))) == ["not_runnable"]


def test_each_limit_that_cuts_the_hook_short_is_named(folder):
    path = install(folder)
    assert "removed" not in faults(path, timeout=300)["cut_short"]
    assert "after 630 s when it is removed" in faults(path, timeout=900)["cut_short"]
    assert faults(path, timeout=300, killing_timeout=300) == {}


@pytest.mark.parametrize(
    ("version", "reruns"),
    [("24.12.23", False), ("25.0.13", False), ("25.3.1", False), ("25.4.0", True), ("25.14.1", True)],
)
def test_jobs_rerun_from_the_release_whose_output_transfer_does_not_block(folder, version, reruns):
    assert ("jobs_rerun" in faults(install(folder), version=version)) == reruns


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("exec >/log 2>&1\nwhile read line; do :; done", 2),
        ("set -e\nexec &>>/log\ncat", 3),
        ("exec 1>/out\nexec 2>/err\ncat", 3),
        ('exec >> "/log/$(date +%F)" 2>&1\ncat', 2),
        ("cat /etc/hostname\nread name </etc/hostname\nexec >/log 2>&1\ncat", 4),
        ("# ad=$(cat)\nexec >/log 2>&1\ncat", 3),
        ("ad=$(cat)\nexec >/log 2>&1", None),
        ("cat >/tmp/ad\nexec >/log 2>&1", None),
        ("owner=$(grep ^Owner)\nexec >/log 2>&1", None),
        ("exec >/log\ncat", None),
        ("exec 2>&1 >/log\ncat", None),
        ("exec > >(tee /log) 2>&1\ncat", None),
        ("echo started >/log 2>&1\ncat", None),
        ("exec /real/hook", None),
    ],
)
def test_a_shell_hook_that_redirects_before_it_reads_is_found(body, line):
    assert early_redirection(f"#!/bin/bash\n{body}\n") == line


def test_a_python_hook_that_redirects_before_it_reads_is_found():
    redirect, read = "os.dup2(log, 1)\nos.dup2(log, 2)\n", "ad = sys.stdin.read()\n"
    assert early_redirection(f"#!/usr/bin/python3\n{redirect}{read}") == 3
    assert early_redirection(f"#!/usr/bin/python3\n{read}{redirect}") is None


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("exc >&12<|'\"$()`;#\\\n/at", max_size=60))
def test_whatever_follows_a_read_is_no_fault_and_nothing_before_it_is_an_error(text):
    assert early_redirection(f"{SOUND}{text}\nexec >/log 2>&1") is None
    assert early_redirection(f"#!/bin/sh\n{text}") in (None, *range(2, text.count("\n") + 3))
