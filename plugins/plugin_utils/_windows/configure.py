"""What is wanted of a Windows host's configuration. The change is examined and made by the code that Linux runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._configure import dropin, plans, runs
from ...module_utils._configure.change import Host
from ...module_utils._configure.dropin import Section
from ...module_utils._configure.options import CONFIG
from ...module_utils._core import options
from ...module_utils._core.options import Options
from ...module_utils._errors import PoolkeeperError
from ...module_utils._inspect.dedication import OLD_KNOB, REGEXP
from .._ansible import Result
from . import slot_users
from .system import RunModule, Windows

OPTIONS: Options = {
    **{name: CONFIG[name] for name in ("settings", "state", "name", "timeout")},
    **{name: options.as_given(type="path") for name in ("config_file", "bin_dir")},  # the host checks them
}
NOT_TRACKED = (
    "HTCondor cannot track a SLOT<N>_USER on Windows, whatever is declared. The declaration lets remediate clear what "
    "escapes. Without SLOT<N>_USER, jobs get accounts that HTCondor does track."
)


def configure(run: RunModule, params: Mapping[str, Any], check_mode: bool) -> Result:
    """The action win_condor_config."""
    message = "HTCondor is not installed: condor_config_val.exe was not found. If it is, set bin_dir."
    return _run(run, params, check_mode, plans.of_settings) or {"changed": False, "failed": True, "msg": message}


def set_up(run: RunModule, params: Mapping[str, Any], check_mode: bool) -> Result:
    """The role, which passes over a host without HTCondor."""
    result = _run(run, params, check_mode, _of_role)
    return {"htcondor": bool(result), **(result or {"changed": False, "msg": "HTCondor is not installed."})}


def _run(run: RunModule, params: Mapping[str, Any], check_mode: bool, planner: runs.Planner) -> Result | None:
    try:
        windows = Windows(run, params)
    except PoolkeeperError as error:
        return {"changed": False, "failed": True, "msg": f"Nothing was changed. {error}"}
    settings = {**params, "trial_job": False, "restart": "never"}
    return runs.run_on(lambda: windows, planner, settings, check_mode) if windows.is_installed else None


def _of_role(host: Host, params: Mapping[str, Any]) -> plans.Plan:
    if params["state"] == "absent":
        return plans.Plan()
    settings, warnings = Section("settings", params["settings"]), []
    method, login = params["tracking"], params["execute_login_is_dedicated"]
    if method in ("cgroup", "pid_namespace", "gid"):  # no failure, since a mixed inventory shares its variables
        warnings.append(f"Windows has no tracking by {method}. There HTCondor tracks jobs by their slot's account.")
    if params["hook_timeout"] or params["hook_wrapper"]:
        warnings.append("Exit hooks are not configured on Windows.")
    knobs, declares = {OLD_KNOB: str(login)} if login else {}, method in ("auto", "dedicated_accounts")
    if not declares and (earlier := dropin.sections_of(host.text).get("dedication", {}).get(REGEXP)):
        knobs[REGEXP] = earlier
    if (declares or login is False) and (site := plans.site_with(host, settings)).daemons("STARTD"):
        starter = site.config_of("STARTER")
        if login is False and starter.may_be_true(OLD_KNOB):
            knobs[OLD_KNOB] = "False"
        pattern = slot_users.pattern_for(starter) if declares else ""
        if pattern and method == "auto" and (why := slot_users.hazard(starter, pattern)):
            warnings.append(f"The slots' accounts are not declared dedicated: {why}.")
        elif pattern:
            knobs[REGEXP] = pattern
            warnings.append(NOT_TRACKED)
    sections = [Section("dedication", knobs), settings]
    plans.require_set_once(sections)
    return plans.Plan(sections, warnings=warnings)
