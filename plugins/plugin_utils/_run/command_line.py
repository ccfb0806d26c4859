"""The command that started this run, and those that go on from it."""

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
PLAN, CLEAR = "condor_cleanup_plan", "condor_cleanup_clear"
# What it takes to log in: each flag, its name among the parsed arguments, and the values that go without saying.
_LOGIN = (
    ("--user", "remote_user", ()),
    ("--private-key", "private_key_file", ()),
    ("--connection", "connection", ("ssh", "smart")),
    ("--become-method", "become_method", ("sudo",)),
    ("--become-user", "become_user", ("root",)),
    ("--become-password-file", "become_password_file", ()),
    ("--connection-password-file", "connection_password_file", ()),
)
_REPEATED = {"--vault-id": "vault_ids", "--vault-password-file": "vault_password_files"}
_SWITCHES = {
    "--become": "become",
    "--ask-become-pass": "become_ask_pass",
    "--ask-pass": "ask_pass",
    "--ask-vault-pass": "ask_vault_pass",
}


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
    if not is_repeatable(arguments):
        return "run remediate, or the role's main tasks, with this playbook's hosts and variables and without --check."
    return remediate_command(arguments, going_on(arguments, extra_vars, plan))


def is_triage(arguments: Mapping[str, Any]) -> bool:
    return tuple(arguments.get("args") or ()) == (TRIAGE,)


def is_repeatable(arguments: Mapping[str, Any]) -> bool:
    """A playbook of the user's own may choose hosts and set exclusions, which a command would drop."""
    return is_triage(arguments) or set(arguments.get("args") or ()) <= {AUDIT, REMEDIATE}


def going_on(arguments: Mapping[str, Any], extra_vars: Mapping[str, Any], plan: str) -> Mapping[str, Any]:
    """The extra variables of the clean-up that follows. After a triage it takes the plan, which nobody has read."""
    return {**extra_vars, PLAN: plan, LIFTING: "false"} if is_triage(arguments) else extra_vars


def remediate_command(arguments: Mapping[str, Any], extra_vars: Mapping[str, Any]) -> str:
    """Of the extra variables only ours are repeated, since others may be secrets."""
    words = ["ansible-playbook", *_inventory(arguments)]
    words += ["--limit", arguments["subset"]] if arguments.get("subset") else []
    words += _login(arguments)
    for name in ("condor_hosts", *variable_names()):
        if name in extra_vars:
            value = extra_vars[name]
            is_plain = isinstance(value, (str, int, float)) and not set(str(value)) & set(" \t\n'\"\\")
            words += ["-e", f"{name}={value}" if is_plain else json.dumps({name: value}, default=str)]
    return shlex.join([*words, REMEDIATE])


def restore_command(arguments: Mapping[str, Any] | None, host: str, options: Mapping[str, Any]) -> str:
    """Without arguments, the reader has to put in an inventory."""
    if not arguments or not is_repeatable(arguments):  # a playbook may have `become` in it
        arguments = {"inventory": ["INVENTORY"], **(arguments or {}), "become": True}
    task = ["-m", "poolkeeper.htcondor.condor_quarantine", "-a", json.dumps(options)]
    return shlex.join(["ansible", *_inventory(arguments), host, *_login(arguments), *task])


def _inventory(arguments: Mapping[str, Any]) -> list[str]:
    return [word for source in arguments.get("inventory") or () for word in ("-i", source)]


def _login(arguments: Mapping[str, Any]) -> list[str]:
    pairs = [(flag, arguments[name]) for flag, name, usual in _LOGIN if arguments.get(name) not in (None, "", *usual)]
    pairs += [(flag, value) for flag, name in _REPEATED.items() for value in arguments.get(name) or ()]
    # A file of variables may hold what it takes to log in.
    pairs += [("-e", given) for given in arguments.get("extra_vars") or () if given.startswith("@")]
    return [*(word for pair in pairs for word in pair), *(flag for flag in _SWITCHES if arguments.get(_SWITCHES[flag]))]
