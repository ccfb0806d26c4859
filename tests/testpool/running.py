"""A run of Ansible that a test can end in the middle, and what it leaves on the controller."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from .scripted import CORES
from .waiting import until


class Running:
    """Every process of the run, and every ssh, has `mark` in its command line."""

    def __init__(self, core, mark, program, *arguments, environment):
        self.mark = str(mark)
        self._output = tempfile.TemporaryFile("w+")  # noqa: SIM115  # a pipe would tell the workers of the run's end
        self._process = subprocess.Popen(
            ["env", "--default-signal=INT", CORES[core] / program, *map(str, arguments), "-e", f"mark={mark}"],
            env={**environment, "ANSIBLE_CONFIG": str(Path(__file__).with_name("ansible.cfg"))},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    @property
    def output(self):
        return os.pread(self._output.fileno(), 2**20, 0).decode()

    def until(self, condition, what):
        def has_come():
            has_ended = self._process.poll() is not None
            value = condition()
            assert value or not has_ended, self.output
            return value

        return until(has_come, what)

    def signal(self, number, whole_group=False):
        """A terminal and ansible-runner signal the group. `kill`, `timeout --foreground` and the OOM killer do not."""
        (os.killpg if whole_group else os.kill)(self._process.pid, number)
        self.wait()

    def wait(self):
        return self._process.wait(600)

    def processes(self):
        lines = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                lines.append(path.read_text(errors="replace").replace("\0", " "))
        return [line for line in lines if self.mark in line]
