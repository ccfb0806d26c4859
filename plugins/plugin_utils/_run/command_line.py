"""The command that started this run, and the one that clears what it found."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from typing import Any

from ...module_utils._errors import BadOptionError
from .._ansible import words_in
from .._settings import variable_names

AUDIT, REMEDIATE = "poolkeeper.htcondor.audit", "poolkeeper.htcondor.remediate"
TRIAGE, LIFTING = "poolkeeper.htcondor.triage", "condor_cleanup_plan_lifts_budgets"


def refuse_cut_values(arguments: Mapping[str, Any]) -> None:
    """Ansible silently ends a value of -e at a space: `owners=alice, bob` would not protect bob."""
    for given in arguments.get("extra_vars") or ():
        words = words_in(given) if given.strip() and given[0] not in "@{[" else []
        for word, following in zip(words, words[1:]):
            if word.startswith("condor_") and following.strip() and "=" not in following:
                name = word.partition("=")[0]
                raise BadOptionError(f"{name} is cut short at a space. Give it as -e \"{name}='...'\".")


def way_to_clear(
    arguments: Mapping[str, Any], variables: Mapping[str, Any], extra_vars: Mapping[str, Any], plan: str
) -> str:
    if "awx_job_id" in variables:  # a command would name files that end with the job
        return "approve the workflow's next step, or launch the remediate job."
    if tuple(arguments.get("args") or ()) == (TRIAGE,):
        return _remediate_command(arguments, {**extra_vars, "condor_cleanup_plan": plan, LIFTING: "false"})
    # A playbook of the user's own may choose hosts and set exclusions, which a command would drop.
    if not set(arguments.get("args") or ()) <= {AUDIT, REMEDIATE}:
        return "run remediate, or the role's main tasks, with this playbook's hosts and variables and without --check."
    return _remediate_command(arguments, extra_vars)


def _remediate_command(arguments: Mapping[str, Any], extra_vars: Mapping[str, Any]) -> str:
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
        if name in extra_vars:
            value = extra_vars[name]
            is_plain = isinstance(value, (str, int, float)) and not set(str(value)) & set(" \t\n'\"\\")
            words += ["-e", f"{name}={value}" if is_plain else json.dumps({name: value}, default=str)]
    return shlex.join([*words, REMEDIATE])
