"""The oldest ansible-core on the controller with the oldest Python on the hosts."""

import subprocess

import pytest

from testpool import controller, sample
from testpool.podman import CACHE, podman
from testpool.pool import OLDEST_CORE, together

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("trixie")]
PYTHON = "/opt/python3.9/bin/python3.9"


def install_python(pool, hosts):
    """The Python 3.9 of the unit tests, with its psutil."""
    ask = "import psutil, sys; print(sys.base_prefix, psutil.__path__[0])"
    prefix, psutil = subprocess.check_output([CACHE / "venv3.9/bin/python", "-c", ask], text=True).split()
    left_out = [
        f"--exclude={name}" for name in ("test", "site-packages", "config-3.9*", "*.a", "*.opt-?.pyc", "include")
    ]
    archive = pool.folder / "python.tar"
    subprocess.run(["tar", "-cf", archive, *left_out, "-C", prefix, "bin", "lib"], check=True)
    for host in hosts:
        podman("cp", str(archive), f"{pool.name}-{host.name}:/opt/python.tar")
        podman("cp", psutil, f"{pool.name}-{host.name}:/opt/psutil")
        host.run("""cd /opt; mkdir python3.9; tar -xf python.tar -C python3.9; mv psutil python3.9/lib/python3.9
echo /opt/python3.9/lib >/etc/ld.so.conf.d/python.conf; ldconfig 2>/dev/null""")
        assert host.run(f"{PYTHON} -c 'import psutil, sys; print(sys.version_info[:2])'") == "(3, 9)"


def test_oldest_versions_clear_every_leak_and_harm_nothing(pool):
    (leaks, healthy), __ = together(lambda: sample.set_up(pool), lambda: install_python(pool, pool.hosts.values()))
    assert "core 2.16." in controller.run(pool, "ansible", "--version", environment=OLDEST_CORE).stdout
    run = controller.remediate(pool, environment=OLDEST_CORE, ansible_python_interpreter=PYTHON)
    assert run.report["summary"]["hosts"]["checked"] == 5
    assert run.findings(verdict="unknown") == []
    assert [case.name for case in leaks if case.present()] == []
    assert [case.name for case in healthy if not case.present()] == []
