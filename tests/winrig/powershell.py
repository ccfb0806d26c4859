"""PowerShell for Linux, kept running so that a task costs milliseconds."""

import json
import os
import subprocess

from testpool.waiting import until

from .places import ANSIBLE_UTILS, CHECKOUT, HERE, LINUX_PWSH, QUIET_PWSH, require_rig


class RefusedError(Exception):
    """A call that Windows would fail: its Win32 error, and what it was about."""


class PowerShell:
    def __init__(self, folder):
        require_rig()
        for name in ("to-powershell", "to-python"):
            os.mkfifo(folder / name)
        self._process = subprocess.Popen(
            [LINUX_PWSH, "-NoProfile", "-File", HERE / "serve.ps1", folder, CHECKOUT / "plugins", ANSIBLE_UTILS],
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "DOTNET_TieredPGO": "0", **QUIET_PWSH},
            stdin=subprocess.DEVNULL,
        )
        self._requests = until(lambda: self._connect(folder / "to-powershell"), "PowerShell to compile the modules")
        self._calls = (folder / "to-python").open()

    def _connect(self, pipe):
        assert self._process.poll() is None, "PowerShell has ended"
        try:
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return None
        os.set_blocking(descriptor, True)
        return open(descriptor, "w", buffering=1)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def run(self, answer, **task):
        """`answer` gets each call that the module makes on its machine."""
        self._send(task)
        broken = None
        while (call := json.loads(self._calls.readline()))[0] != "result":
            try:
                self._send([0, answer(*call)])
            except RefusedError as refusal:
                self._send(refusal.args)
            except Exception as error:  # the module must get to its end, or the next test would hear from it
                broken = broken or error
                self._send([31, "the test is broken"])
        if broken:
            raise broken
        result = json.loads(call[1])
        assert "crashed" not in result, result["crashed"]
        return result

    def _send(self, message):
        self._requests.write(json.dumps(message) + "\n")
