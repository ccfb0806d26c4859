"""scripts/packages, with the real apt and dpkg on a system of their own in a scratch folder."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "scripts/packages"
LOCKS = ["var/lib/apt/lists/lock", "var/cache/apt/archives/lock", "var/lib/dpkg/lock-frontend", "var/lib/dpkg/lock"]
CONTROL = "Package: trial\nVersion: 1\nArchitecture: all\nMaintainer: A <a@example.org>\nDescription: nothing\n"


@pytest.fixture
def root(tmp_path):
    for folder in ("etc/apt", "var/lib/apt/lists", "var/cache/apt/archives", "var/lib/dpkg", "var/log/apt"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "source/trial/DEBIAN").mkdir(parents=True)
    (tmp_path / "source/trial/DEBIAN/control").write_text(CONTROL)
    build = "chmod 755 trial/DEBIAN && dpkg-deb --build trial && dpkg-scanpackages . >Packages"
    subprocess.run(build, shell=True, cwd=tmp_path / "source", capture_output=True, check=True)
    (tmp_path / "var/lib/dpkg/status").touch()
    (tmp_path / "etc/apt/sources.list").write_text(f"deb [trusted=yes] copy:{tmp_path}/source ./\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir "{tmp_path}"; Dir::State::status "{tmp_path}/var/lib/dpkg/status"; APT::Sandbox::User root;\n'
        f'DPkg::Options {{ "--root={tmp_path}"; "--log={tmp_path}/var/log/dpkg.log"; }};\n'
    )
    return tmp_path


def install(root, package="trial", seconds=120):
    scratch = {
        "APT_CONFIG": root / "apt.conf",
        "DPKG_ADMINDIR": root / "var/lib/dpkg",
        "APT_LOCK_SECONDS": str(seconds),
    }
    return subprocess.Popen(
        ["bash", "-euo", "pipefail", "-c", '. "$0"; install_packages "$1"', SCRIPT, package],
        env={**os.environ, **scratch},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def is_installed(root):
    return "Status: install ok installed" in (root / "var/lib/dpkg/status").read_text()


@pytest.mark.parametrize("lock", LOCKS)
def test_it_waits_for_a_lock_and_then_installs(root, lock):
    with open(root / lock, "w") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        script = install(root)
        assert any(line.startswith("Waiting for") and str(root / lock) in line for line in script.stdout)
        assert not is_installed(root)
    output, __ = script.communicate()
    assert (script.returncode, is_installed(root)) == (0, True), output


def test_it_does_not_wait_for_ever(root):
    with open(root / LOCKS[0], "w") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        script = install(root, seconds=0)
        output, __ = script.communicate()
    assert script.returncode == 1 and output.endswith("Gave up waiting for that lock.\n")


def test_another_error_is_shown_and_not_waited_for(root):
    script = install(root, "missing")
    output, __ = script.communicate()
    assert script.returncode == 1 and "Unable to locate package missing" in output and "Waiting" not in output
