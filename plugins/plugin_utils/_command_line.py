"""The command that clears what this run found, on the same hosts and with the same settings."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from typing import Any

from ._settings import variable_names


def remediate_command(arguments: Mapping[str, Any], extra_vars: Mapping[str, Any]) -> str:
    """Of the extra variables only ours are repeated, since others may be secrets."""
    words = ["ansible-playbook"]
    for source in arguments.get("inventory") or ():
        words += ["-i", source]
    for flag, name in (("--limit", "subset"), ("--user", "remote_user")):
        words += [flag, arguments[name]] if arguments.get(name) else []
    # A file of variables may hold what it takes to log in.
    words += [word for given in arguments.get("extra_vars") or () if given.startswith("@") for word in ("-e", given)]
    words += ["--become"] if arguments.get("become") else []
    words += ["--ask-become-pass"] if arguments.get("become_ask_pass") else []
    for name in ("condor_hosts", *variable_names()):
        if (value := extra_vars.get(name)) is not None:
            is_plain = isinstance(value, (str, int, float)) and not set(str(value)) & set(" \t\n'\"\\")
            words += ["-e", f"{name}={value}" if is_plain else json.dumps({name: value}, default=str)]
    return shlex.join([*words, "poolkeeper.htcondor.remediate"])
