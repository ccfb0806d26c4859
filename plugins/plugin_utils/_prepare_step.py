"""The playbook prepare: a host with HTCondor gets psutil, in a Python that can run the collection."""

from __future__ import annotations

import shlex

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._host.installation import USUAL_FOLDERS
from ._ansible import Result
from ._run.requests import Host, UnansweredError
from ._settings import Settings
from ._transport.action import LACKS_PYTHON, HostAction

# In AppStream, and brings Python 3.9 along. python3-psutil is for 3.6 there.
EL8_PACKAGE = "python39-psutil"
QUESTION_SECONDS = 120
INSTALL_SECONDS = 1800
NOT_FOUND = 127  # the shell's status; a minimal EL8 has no Python where ansible-core 2.17 and newer look


def prepare(task: HostAction) -> Result:
    """`needs_package` leaves the work to Ansible's module `package`."""
    if task.is_windows:
        return {"needs_package": False}
    settings = Settings(task.variables, task.lookup)
    result, is_lacking = _look(task, settings)
    if not is_lacking:
        return {**result, "needs_package": False}
    try:
        if result.get("failed") and not _has_htcondor(task, settings):
            return {"needs_package": False}
        if _ask(task, "rpm --eval 'release=%{?rhel}.'", expected="release=8."):
            return {**_install_on_el8(task, settings), "needs_package": False}
    except AnsibleConnectionFailure as error:
        return {"unreachable": True, "msg": str(error)}
    return {**result, "needs_package": True}


def _look(task: HostAction, settings: Settings) -> tuple[Result, bool]:
    """With whether psutil or a Python is lacking."""
    options = settings.module_options([])
    try:
        answer, result = Host(task, settings.host_deadline).survey(
            {"kinds": options.pop("kinds"), "options": options, "leaves_to_pool": False}
        )
    except UnansweredError as error:
        return error.result, LACKS_PYTHON in error.result or error.result.get("rc") == NOT_FOUND
    return result, answer["lacks_psutil"]


def _has_htcondor(task: HostAction, settings: Settings) -> bool:
    """As a module would tell, where none can run."""
    folders = ":".join(filter(None, (settings.shared.get("bin_dir"), *USUAL_FOLDERS)))
    return _ask(task, f'PATH="$PATH":{shlex.quote(folders)}; command -v condor_config_val', "/condor_config_val")


def _ask(task: HostAction, command: str, expected: str) -> bool:
    return expected in _run(task, command, QUESTION_SECONDS)["stdout"]


def _run(task: HostAction, command: str, seconds: float) -> Result:
    with task.host_deadline(seconds):
        return task.shell(f"{task.environment} /bin/sh -c {shlex.quote(command)}".strip(), become=True)


def _install_on_el8(task: HostAction, settings: Settings) -> Result:
    """Ansible's module for dnf needs bindings that only Python 3.6 has, which ansible-core 2.17 and newer refuse."""
    if task.check_mode:
        return {"changed": True, "msg": f"{EL8_PACKAGE} would be installed."}
    dnf = _run(task, f"dnf --assumeyes --quiet install {EL8_PACKAGE} 2>&1", INSTALL_SECONDS)
    if dnf["rc"]:
        said = f"{dnf['stdout'].strip()} {dnf['stderr'].strip()}".strip()
        return {"failed": True, "msg": f"dnf could not install {EL8_PACKAGE}, which is in AppStream: {said}"}
    result, is_lacking = _look(task, settings)
    if is_lacking:
        why = result.get("msg") or "No Python of this host imports psutil."
        return {"changed": True, "failed": True, "msg": f"{EL8_PACKAGE} is installed, but that did not help. {why}"}
    return {**result, "changed": True}
