"""Saves each host's task result as JSON, for the tests to read."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "testpool_result"
    CALLBACK_NEEDS_ENABLED = True

    def v2_runner_on_ok(self, result, **__):
        host, values = (result.host, result.result) if hasattr(result, "result") else (result._host, result._result)
        Path(os.environ["TESTPOOL_RESULTS"], host.name).write_text(json.dumps(dict(values), default=str))

    v2_runner_on_failed = v2_runner_on_ok
