"""A connection that reaches no host. It answers each module with a reply from a folder."""

import os
import re
from pathlib import Path

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: replay
short_description: Answer modules with recorded replies
description: The reply is the file HOST.STEP, or HOST.ping, in the folder that BENCHMARK_REPLIES names.
author: poolkeeper
extends_documentation_fragment: connection_pipelining
options:
  host:
    description: Whose replies to give.
    vars:
      - name: inventory_hostname
"""
STEP = re.compile(rb'"step": "(\w+)"')


class Connection(ConnectionBase):
    transport = "replay"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        step = STEP.search(in_data)
        name = f"{self.get_option('host')}.{step[1].decode() if step else 'ping'}"
        return 0, Path(os.environ["BENCHMARK_REPLIES"], name).read_bytes(), b""

    def put_file(self, in_path, out_path):
        raise NotImplementedError("only pipelined modules can be replayed")

    fetch_file = put_file

    def close(self):
        pass
