"""One run on one host: plan, examine, make what the file names, activate it, and remove what is unused."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, Callable

from .._core.lock import host_lock
from .._deadlines import checkpoint, uninterrupted
from .._errors import NoAnswerError, PoolkeeperError
from .._host.installation import Installation
from .._inspect import tracking
from .._inspect.origins import Knob, TracedConfig
from .._inspect.secrecy import Censor
from . import activation, dropin, hook_plan, job_trial, linux, plans, slot_accounts, unused
from .change import Change, Host
from .plans import Plan
from .system import System

Result = dict[str, Any]
Planner = Callable[[Host, Mapping[str, Any]], Plan]


def configure(settings: Mapping[str, Any], check_mode: bool) -> Result:
    """The module condor_config."""
    if not _has_htcondor(settings):
        raise PoolkeeperError("HTCondor is not installed: condor_config_val was not found. If it is, set bin_dir.")
    return _on_linux(settings, check_mode, plans.of_settings)


def set_up(settings: Mapping[str, Any], check_mode: bool) -> Result:
    """The role, which passes over a host without HTCondor."""
    if not _has_htcondor(settings):
        return {"htcondor": False, "msg": "HTCondor is not installed."}
    return {"htcondor": True, **_on_linux(settings, check_mode, plans.of_role)}


def _has_htcondor(settings: Mapping[str, Any]) -> bool:
    return Installation(settings["timeout"], settings["config_file"], settings["bin_dir"]).exists


def _on_linux(settings: Mapping[str, Any], check_mode: bool, planner: Planner) -> Result:
    if os.geteuid():
        raise PoolkeeperError("Configuring HTCondor needs root. Use --become.")
    # Its own lock: a drain may take hours, and cleaners need not wait for it.
    lock = nullcontext() if check_mode else host_lock(settings["timeout"], f"{linux.RUN_FOLDER}/configure.lock")
    with lock, tempfile.TemporaryDirectory(prefix="poolkeeper-") as scratch:
        return run_on(lambda: linux.Linux(settings, scratch), planner, settings, check_mode)


def run_on(system: Callable[[], System], planner: Planner, settings: Mapping[str, Any], check_mode: bool) -> Result:
    """For a Windows host the controller calls this, with no trial job, drain, account or wrapper."""
    run = _Run(settings, check_mode)
    try:
        host = Host(system())
        run.carry_out(host, planner(host, settings))
    except (PoolkeeperError, OSError) as error:
        prefix = "" if run.has_begun else "Nothing was changed. "
        run.result.update(failed=True, changed=run.has_begun, msg=f"{prefix}{error}")
    return run.censor.all(run.result)


class _Run:
    def __init__(self, settings: Mapping[str, Any], check_mode: bool) -> None:
        self._settings = settings
        self._check_mode = check_mode
        self.censor = Censor()
        self.has_begun = False
        self.result: Result = {"changed": False, "action": "none", "created": [], "removed": [], "warnings": []}

    def carry_out(self, host: Host, plan: Plan) -> None:
        text = dropin.render(plan.sections)
        change = Change(host, text, [*plan.new_accounts, *plan.wrappers])
        # The diff and the journal show the old file too, even if HTCondor cannot read it.
        old = TracedConfig(Knob(name, value, value, host.path) for name, value in dropin.knobs_of(host.text).items())
        self.censor = Censor([old, *change.earlier.values(), *change.views.values()])
        wrappers = {path: body for path, body in plan.wrappers.items() if not hook_plan.is_installed(path, body)}
        self.result.update(path=host.path, settings=change.knobs, daemons=host.site_names, differs_in=change.differs_in)
        self.result["warnings"] += plan.warnings
        if text != host.text:
            headers = {"before_header": host.path, "after_header": host.path}
            self.result["diff"] = {"before": host.text, "after": text, **headers}
        self._examine(change)
        # Going back to the site's own configuration is never held up.
        if text and text != host.text and self._settings["trial_job"] and not self._check_mode:
            self.result["warnings"] += job_trial.require_job_starts(change, wrappers, self._settings["timeout"])
        self.result.update(changed=bool(change.is_needed or wrappers or plan.new_accounts))
        self.result.update(created=[*plan.new_accounts, *wrappers])
        if self.result["changed"] and not self._check_mode:
            with self._journalled(host):
                self._act(change, plan, wrappers)
        if plan.removes_unused and "STARTER" in change.views:
            self._remove_unused(change)
            in_force = tracking.tracking_under(change.views["STARTER"], tracking.startd_process(change.after)).in_force
            if not self._check_mode:
                self.result["tracking"] = in_force

    def _examine(self, change: Change) -> None:
        change.require_safe()
        self.result["warnings"] += [
            f"Not from this file, and left as it is: {problem}." for problem in change.tolerated
        ]
        self.result["restart_for"] = change.restart_for
        if change.restart_for and self._settings["restart"] != "drain":
            way = change.host.system.way_to_restart
            raise PoolkeeperError(f"Only a restart puts {', '.join(change.restart_for)} into force. {way}.")
        if change.is_needed and change.host.running:
            activation.require_allowed(change)
        if change.restart_for:
            activation.require_drainable(change.host)
        if change.is_needed:
            self.result["action"] = "restart" if change.restart_for else "reconfig" if change.host.running else "write"

    def _act(self, change: Change, plan: Plan, wrappers: Mapping[str, str]) -> None:
        timeout = self._settings["timeout"]
        for name in plan.new_accounts:
            slot_accounts.create(name, timeout)
        for path, text in wrappers.items():
            hook_plan.install(path, text)
        if change.restart_for:
            activation.drain(change.host, self._settings["drain_timeout"])
        if change.is_needed:
            checkpoint()
            with uninterrupted():  # once written, the file is verified, or rolled back
                activation.activate(change, timeout)

    def _remove_unused(self, change: Change) -> None:
        found = unused.find(change.views["STARTER"], self._settings["state"] == "absent")
        if not found:
            return
        if unused.may_be_in_use(os.path.dirname(change.host.path), change.text != change.host.text):
            what = found[0] + (f" and {len(found) - 1} more" if found[1:] else "")
            self.result["warnings"].append(f"Running jobs may still need {what}. A later run removes what is unused.")
        elif self._check_mode:
            self.result.update(changed=True, removed=found)
        else:
            self._remove(found, change.host)

    def _remove(self, found: list[str], host: Host) -> None:
        removed, troubles = unused.remove(found, self._settings["timeout"])
        self.result.update(changed=self.result["changed"] or bool(removed), removed=removed)
        self.result["warnings"] += troubles
        if removed:
            host.system.note("configure_tidied", {"path": host.path, "removed": removed})

    @contextmanager
    def _journalled(self, host: Host) -> Iterator[None]:
        """The mark stays if this run is killed, or if it fails to finish what an earlier one left."""
        system, entry = host.system, {name: self.result[name] for name in ("path", "action", "settings", "created")}
        system.note("configuring", self.censor.all({**entry, "before": dropin.knobs_of(host.text)}), True)
        self.has_begun = True
        try:
            yield
        except (PoolkeeperError, OSError) as error:
            with suppress(NoAnswerError):  # a host that is lost must not hide what went wrong
                system.note(
                    "configure_failed", self.censor.all({"path": host.path, "why": str(error)}), system.is_unfinished
                )
            raise
        system.note("configured", {"path": host.path})
