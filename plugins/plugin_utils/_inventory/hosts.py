"""Inventory hosts from a collector's ads. Whoever may advertise to the pool chooses what is in them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Ad = Mapping[str, Any]
Ads = Mapping[str, Sequence[Ad]]  # by type

ROLES = {"central_manager": ("Collector", "Negotiator"), "access_point": ("Schedd",), "execute_point": ("Startd",)}
# A master names the daemons that it runs, also those that are down just now.
_RUNS = {daemon: f"{daemon.upper()}_Timestamp" for daemons in ROLES.values() for daemon in daemons}
ATTRIBUTES = ("Machine", "Name", "MyAddress", "CondorVersion", "CondorPlatform", *_RUNS.values())

_HOST_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,252}")
_CONTROLLER = re.compile(r"localhost\d*(\..*)?|127\.[\d.]+|0\.0\.0\.0")
_ADDRESS = re.compile(r"<(?:\[([0-9a-fA-F:.]+)\]|([0-9.]+)):")
_VERSION = re.compile(r"\$CondorVersion: ([0-9]+\.[0-9]+\.[0-9]+)")
_PLATFORM = re.compile(r"\$CondorPlatform: (?:x86_64|x86|intel|[a-z0-9]+)[-_]([\w.-]+)", re.ASCII | re.IGNORECASE)
_SYSTEMS = {"windows": "windows", "winnt": "windows", "macos": "macos", "darwin": "macos", "freebsd": "freebsd"}


class Answer(NamedTuple):
    ads: Ads
    matching: Ads | None  # the master and slot ads that meet the constraint, if there is one


def is_host_name(name: str) -> bool:
    """Not an option for ssh, not a template, and not a name for the controller itself."""
    return bool(_HOST_NAME.fullmatch(name)) and not _CONTROLLER.fullmatch(name) and name not in ("all", "ungrouped")


def machines_in(answer: Answer, attributes: Sequence[str], require_master: bool) -> dict[str, dict[str, Any]]:
    """Each machine's variables."""
    matching = None if answer.matching is None else _by_machine(answer.matching)
    return {
        name: _variables(name, ads, attributes)
        for name, ads in _by_machine(answer.ads).items()
        if "Master" in ads or not require_master
        # Judged by its master too, a machine would slip through `SlotAttribute =!= true`.
        if matching is None or ("Startd" if "Startd" in ads else "Master") in matching.get(name, ())
    }


def groups_of(variables: Mapping[str, Any]) -> Iterator[str]:
    yield "condor"
    yield from (f"condor_{role}s" for role in variables["condor_roles"])
    series = (variables["condor_version"] or "").rpartition(".")[0]
    for what, value in ("os", variables["condor_os"]), ("platform", variables["condor_platform"]), ("version", series):
        if value:
            yield f"condor_{what}_{re.sub('[^a-z0-9]+', '_', value.lower())}"


def _by_machine(ads: Ads) -> dict[str, dict[str, Ad]]:
    """Each machine's first ad of each type."""
    machines: dict[str, dict[str, Ad]] = defaultdict(dict)
    for ad_type, own in ads.items():
        for ad in sorted(own, key=lambda one: str(one.get("Name"))):
            machines[str(ad.get("Machine") or "").lower()].setdefault(ad_type, ad)
    return machines


def _variables(name: str, ads: Mapping[str, Ad], attributes: Sequence[str]) -> dict[str, Any]:
    master = ads.get("Master", {})
    own = master or next(iter(ads.values()))
    merged = {key: value for ad in (*ads.values(), ads.get("Startd", {})) for key, value in ad.items()}
    platform = (_part(_PLATFORM, own.get("CondorPlatform")) or "").strip("_.-") or None
    return {
        "condor_machine": name,
        "condor_address": _part(_ADDRESS, own.get("MyAddress")),
        "condor_roles": [
            role for role, daemons in ROLES.items() if any(one in ads or _RUNS[one] in master for one in daemons)
        ],
        "condor_version": _part(_VERSION, own.get("CondorVersion")),
        "condor_platform": platform,
        "condor_os": platform and next((one for word, one in _SYSTEMS.items() if word in platform.lower()), "linux"),
        "condor_ad": {key: merged[key] for key in attributes if merged.get(key) is not None},
    }


def _part(pattern: re.Pattern[str], value: object) -> str | None:
    match = pattern.match(str(value))
    return match and next(group for group in match.groups() if group)
