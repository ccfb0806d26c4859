"""A connection that reaches no host. It answers each module from a script, and notes what it was asked."""

import ast
import json
import re
import time
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: scripted
short_description: Answer modules from a script
description: See tests/testpool/scripted.py.
author: poolkeeper
options:
  script:
    description: The host's JSON file of replies, by step. Calls are noted beside it.
    vars:
      - name: scripted_file
"""
ARGUMENTS = re.compile(r"""'\{"ANSIBLE_MODULE_ARGS".*\}'""")


class Connection(ConnectionBase):
    transport = "scripted"
    _pending = _fate = None

    def _connect(self):
        return self

    def put_file(self, in_path, out_path):
        given = ARGUMENTS.search(Path(in_path).read_text())[0]
        arguments = json.loads(ast.literal_eval(given))["ANSIBLE_MODULE_ARGS"]
        request = {**json.loads(arguments["request"]), "check_mode": arguments["_ansible_check_mode"]}
        self._pending = arguments["step"], request

    def exec_command(self, cmd, in_data=None, sudoable=True):
        script = Path(self.get_option("script"))
        if self._pending and not self._fate and "chmod" not in cmd:
            (step, request), self._pending = self._pending, None
            with script.with_name("calls").open("a") as calls:
                print(json.dumps([script.stem, step, request]), file=calls)
            reply = json.loads(script.read_text())[step]
            if isinstance(reply, dict):
                answer = json.dumps(reply.get("answer", reply))  # an answer that is no mapping stands under that key
                result = reply if "failed" in reply else {"changed": step == "clear", "answer": answer}
                return 0, json.dumps(result).encode(), b""
            self._fate = reply
            if reply == "crashes, then hangs":
                return 1, b"", b"Killed"
        if self._fate == "dies":
            raise AnsibleConnectionFailure("Connection reset")
        if self._fate:
            time.sleep(600)
        folder = re.search(r"ansible-tmp-[\d.-]+", cmd) if "mkdir" in cmd else None
        return 0, f"{folder[0]}=/tmp/{folder[0]}".encode() if folder else b"/root", b""

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError

    def close(self):
        pass
