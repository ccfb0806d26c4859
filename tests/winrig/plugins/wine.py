"""An Ansible connection to the Windows build of PowerShell under Wine."""

import os
import pty
import shlex
import subprocess
import threading
from contextlib import suppress

from ansible.errors import AnsibleError
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: wine
short_description: Run PowerShell modules under Wine
description: For the tests of poolkeeper.htcondor.
author: The poolkeeper.htcondor maintainers
options:
  launcher:
    description: The command that runs a Windows program in the machine's sandbox.
    type: list
    vars:
      - name: wine_launcher
"""


class Connection(ConnectionBase):
    transport = "wine"
    has_pipelining = True
    always_pipeline_modules = True
    module_implementation_preferences = (".ps1", ".exe", "")
    allow_executable = False
    _shell_type = "powershell"

    def _connect(self):
        self._connected = True
        return self

    def is_pipelining_enabled(self, wrap_async=False):
        return True

    def exec_command(self, cmd, in_data=None, sudoable=True):
        words = shlex.split(cmd.removeprefix("& "))[1:]
        # Without a console pwsh.exe runs nothing and reports success.
        screen, console = pty.openpty()
        shown = []
        reader = threading.Thread(target=_drain, args=(screen, shown), daemon=True)
        reader.start()
        done = subprocess.run(
            [*self.get_option("launcher"), r"C:\pwsh\pwsh.exe", *words],
            input=in_data or b"",
            stdout=subprocess.PIPE,
            stderr=console,
            timeout=800,
            check=False,
        )
        os.close(console)
        reader.join(1)
        return done.returncode, done.stdout, b"".join(shown) if done.returncode else b""

    def put_file(self, in_path, out_path):
        raise AnsibleError("The collection copies no files to Windows hosts")

    fetch_file = put_file

    def close(self):
        self._connected = False


def _drain(screen, shown):
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown.append(chunk)
