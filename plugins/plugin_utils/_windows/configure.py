"""One change to our configuration file on a Windows host: plan it, examine it, and have the host apply it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from ...module_utils._configure import dropin
from ...module_utils._configure.change import refuse
from ...module_utils._configure.dropin import Section
from ...module_utils._configure.options import CONFIG
from ...module_utils._configure.plans import require_set_once
from ...module_utils._configure.problems import Refusal
from ...module_utils._core import options
from ...module_utils._core.options import Options
from ...module_utils._errors import PoolkeeperError
from ...module_utils._inspect.dedication import OLD_KNOB, REGEXP
from ...module_utils._inspect.secrecy import Censor
from .._ansible import Result
from . import dedication
from .preview import Preview, Remote, RunModule

OPTIONS: Options = {
    **{name: CONFIG[name] for name in ("settings", "state", "name", "timeout")},
    **{name: options.as_given(type="path") for name in ("config_file", "bin_dir")},  # the host checks them
}
Planner = Callable[[Remote, Mapping[str, Any], list[str]], list[Section]]  # it may add to the warnings


def configure(run: RunModule, params: Mapping[str, Any], check_mode: bool, shows_diff: bool) -> Result:
    """The action win_condor_config."""
    result = _run(run, params, check_mode, shows_diff, _settings_alone)
    if not result.pop("htcondor", True):
        message = "HTCondor is not installed: condor_config_val.exe was not found. If it is, set bin_dir."
        return {"changed": False, "failed": True, "msg": message}
    return result


def set_up(run: RunModule, params: Mapping[str, Any], check_mode: bool, shows_diff: bool) -> Result:
    """The role, which passes over a host without HTCondor."""
    return _run(run, params, check_mode, shows_diff, _of_role)


def _settings_alone(remote: Remote, params: Mapping[str, Any], warnings: list[str]) -> list[Section]:
    return [Section("settings", params["settings"])]


def _of_role(remote: Remote, params: Mapping[str, Any], warnings: list[str]) -> list[Section]:
    settings = Section("settings", params["settings"])
    method, login = params["tracking"], params["execute_login_is_dedicated"]
    if method in ("cgroup", "pid_namespace", "gid"):  # no failure, since a mixed inventory shares its variables
        warnings.append(f"Windows has no tracking by {method}. There HTCondor tracks jobs by their slot's account.")
    if params["hook_timeout"] or params["hook_wrapper"]:
        warnings.append("Exit hooks are not configured on Windows.")
    knobs = {OLD_KNOB: str(login)} if login else {}
    if method in ("auto", "dedicated_accounts") or login is False:
        starter = Preview(remote, dropin.render([settings])).views.get("STARTER")  # the site's own, without these knobs
        if starter and login is False and starter.may_be_true(OLD_KNOB):
            knobs[OLD_KNOB] = "False"
        pattern = starter and method in ("auto", "dedicated_accounts") and dedication.pattern_for_slot_users(starter)
        if starter and pattern and method == "auto" and (why := dedication.hazard(starter, pattern)):
            warnings.append(f"The slots' accounts are not declared dedicated: {why}.")
        elif pattern:
            knobs[REGEXP] = pattern
    sections = [Section("dedication", knobs), settings]
    require_set_once(sections)
    return sections


def _run(run: RunModule, params: Mapping[str, Any], check_mode: bool, shows_diff: bool, planner: Planner) -> Result:
    remote, censor = Remote(run, params), Censor()
    result: Result = {"changed": False, "action": "none", "warnings": []}
    try:
        sections = planner(remote, params, result["warnings"]) if params["state"] == "present" else []
        preview = Preview(remote, dropin.render(sections))
        if not preview.answer["installed"]:
            return {"changed": False, "htcondor": False, "msg": "HTCondor is not installed."}
        censor = Censor(preview.views.values())
        daemons = [name.upper() for name in preview.views["MASTER"].words("DAEMON_LIST")]
        result.update(htcondor=True, path=preview.answer["path"], settings=preview.knobs, daemons=daemons)
        result["differs_in"] = preview.differs_in
        _examine(preview, result["warnings"])
    except PoolkeeperError as error:
        return censor.all({**result, "failed": True, "msg": f"Nothing was changed. {error}"})
    if preview.is_needed:
        result.update(changed=True, action="reconfig" if preview.live else "write")
        if shows_diff:
            headers = dict.fromkeys(("before_header", "after_header"), preview.answer["path"])
            result["diff"] = {"before": preview.answer["text"], "after": preview.text, **headers}
        if not check_mode:
            result.update(_apply(remote, preview, result["action"], censor))
    return censor.all(result)


def _examine(preview: Preview, warnings: list[str]) -> None:
    if preview.answer["exists"]:
        dropin.require_ours(preview.answer["path"], preview.answer["text"])
    reasons = list(preview.overrides())
    if unsafe := preview.unsafe_dedication():
        if preview.touches_dedication:
            reasons.append(unsafe.refusal)
        else:
            warnings.append(f"Not from this file, and left as it is: {unsafe}.")
    if preview.is_needed:
        reasons += [one.refusal for one in preview.bad_values()]
        reasons += [
            Refusal(one, "Let the jobs end, stop HTCondor, and run this again") for one in preview.restart_reasons()
        ]
    refuse(reasons)


def _apply(remote: Remote, preview: Preview, action: str, censor: Censor) -> Result:
    journal = censor.all(
        {"action": action, "settings": preview.knobs, "before": dropin.knobs_of(preview.answer["text"])}
    )
    applied = remote.step(
        "land", text=preview.text, knobs=preview.names, fingerprint=preview.answer["fingerprint"], journal=journal
    )
    return {name: applied[name] for name in ("changed", "failed", "msg", "module_stderr") if name in applied}
