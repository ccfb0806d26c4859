"""What a module wants of a host: the text of our file, and the accounts and wrappers that it names."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._errors import BadOptionError, PoolkeeperError
from .._host.installation import Installation
from .._inspect import dedication, quarantine_place
from . import dropin, hook_plan, knobs
from .change import Host
from .dropin import Section
from .knobs import Knobs
from .tracking_plan import Planner


class Plan(NamedTuple):
    sections: Sequence[Section] = ()
    new_accounts: Sequence[str] = ()
    wrappers: Mapping[str, str] = {}  # path to text
    warnings: Sequence[str] = ()
    removes_unused: bool = False  # whether wrappers that nothing names any more are this module's to remove


def of_settings(host: Host, params: Mapping[str, Any]) -> Plan:
    return Plan([Section("settings", params["settings"])] if params["state"] == "present" else [])


def of_role(host: Host, params: Mapping[str, Any]) -> Plan:
    if params["state"] == "absent":
        return Plan(removes_unused=bool(host.site.daemons("STARTD")))
    settings = Section("settings", params["settings"])
    site = site_with(host, settings)
    plan = _of_execute_point(host, site, params) if site.daemons("STARTD") else Plan()
    preen = Section("quarantine", _quarantine_knobs(site) if params["protect_quarantine"] else {})
    require_set_once([settings, *plan.sections])
    if preen.knobs:  # one line for each knob
        own = {name.upper(): name for name in settings.knobs}.get("VALID_SPOOL_FILES")
        start = settings.knobs[own] if own else "$(VALID_SPOOL_FILES)"
        settings = settings._replace(knobs={name: value for name, value in settings.knobs.items() if name != own})
        preen.knobs["VALID_SPOOL_FILES"] = f"{start} {preen.knobs['VALID_SPOOL_FILES']}"
    return plan._replace(sections=[*plan.sections, preen, settings])


def site_with(host: Host, settings: Section) -> Installation:
    """The further settings count as the site's own: they may shape the slots or name a hook."""
    return host.system.with_text(dropin.render([settings])) if settings.knobs else host.site


def require_set_once(sections: Sequence[Section]) -> None:
    uses = Counter(name.upper() for section in sections for name in section.knobs)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise BadOptionError(f"condor_configure_settings has {twice[0]}, which another variable sets too; keep one")


def _of_execute_point(host: Host, site: Installation, params: Mapping[str, Any]) -> Plan:
    startds, starter = site.daemons("STARTD"), site.config_of("STARTER")
    login = params["execute_login_is_dedicated"]
    if len(startds) > 1 and (login or params["tracking"] == "dedicated_accounts"):
        raise PoolkeeperError(
            "This host has several startds, whose slots of the same name would share an account. Choose "
            "condor_configure_tracking=auto, and leave out condor_configure_execute_login_is_dedicated."
        )
    earlier = knobs.read(host.path, dropin.sections_of(host.text).get("tracking", {}))
    choice = Planner(params, starter, earlier, host.startd).choose()
    is_set = starter.may_be_true(dedication.OLD_KNOB)
    dedicated = {dedication.OLD_KNOB: str(login)} if login or (login is False and is_set) else {}
    hooks = hook_plan.plan(starter, startds[0].config, params["hook_timeout"], params["hook_wrapper"])
    sections = [Section("tracking", choice.knobs), Section("dedication", dedicated), *hooks.sections]
    return Plan(sections, choice.new_accounts, hooks.wrappers, hooks.warnings, removes_unused=True)


def _quarantine_knobs(site: Installation) -> Knobs:
    """The entries of SPOOL that hold a quarantine which condor_preen would delete."""
    spools = {os.path.realpath(daemon.config.text("SPOOL")) for daemon in site.daemons("SCHEDD")}
    locations = map(quarantine_place.location_for, filter(os.path.isdir, spools))
    names = {name for place in locations if (name := quarantine_place.entry_that_preen_deletes(place, site.config))}
    return {"VALID_SPOOL_FILES": " ".join(sorted(names))} if names else {}
