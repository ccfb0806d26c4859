"""Hosts on which a job's processes can escape, or on which tracking them kills other work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._core.findings import Finding, Look
from ..._host.installation import Installation
from ..._inspect import tracking
from ..._inspect.dedication import declaring_knob, unsafe_dedication
from ..advisor import advice, advice_kind
from ..shared.tracking_advice import advised_method, how_to_track

KIND = "tracking"


def faults(condor: Installation) -> Iterator[Finding]:
    starter = condor.config_of("STARTER")
    found = tracking.tracking_under(starter, tracking.startd_process(condor))
    if unsafe := unsafe_dedication(starter):
        knob = str(declaring_knob(starter))
        words = (
            f"{unsafe}. Remove the setting (`condor_config_val -subsystem STARTER -v {knob}` shows where it is), or "
            "give each slot an account of its own with condor_configure_tracking=dedicated_accounts."
        )
        yield advice(KIND, condor.machine, knob, "unsafe_dedication", words, value=starter.text(knob))
    if "gid" in found.why_not:  # unlike the other methods, it does not fall back to doing without
        other_way = "" if found.why_not["gid"] == tracking.GID_WITH_CGROUPS else ", or complete the change"
        words = f"Tracking by group is set, but {found.why_not['gid']}. Remove the setting{other_way}."
        yield advice(KIND, condor.machine, "USE_GID_PROCESS_TRACKING", "gid_tracking_broken", words)
    if not found.in_force:
        method = advised_method(condor)
        tried = "".join(f" Tracking by {name} is not in force: {why}." for name, why in found.why_not.items())
        words = (
            f"A process that leaves its parent and drops its environment outlives its job here.{tried} "
            f"Run {how_to_track(method)}."
        )
        details = {"condor_configure_tracking": method, "why_not": found.why_not}
        yield advice(KIND, condor.machine, "process tracking", "no_tracking", words, **details)


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    findings = list(faults(condor))
    return Look(findings, healthy=int(not findings))


TRACKING = advice_kind(KIND, "gaps in process tracking", ("STARTD",), _examine)
