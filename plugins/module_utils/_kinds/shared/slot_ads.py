"""What the slot ads in a collector tell about their nodes. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._core.findings import Cost
from ..._host.classads import Ad, number, text
from ..._host.config import Config

MEBIBYTE = 1024 * 1024
MISSED_UPDATES = 2  # a node is not worth a question before it has missed this many
SHORTER_LIFETIME = "A shorter CLASSAD_LIFETIME on the collector drops such ads sooner; keep it above UPDATE_INTERVAL."


class Node(NamedTuple):
    name: str
    ads: Sequence[Ad]  # the newest first
    silence: int  # seconds since the collector last heard from it

    @property
    def address(self) -> str:
        return text(self.ads[0], "MyAddress")


def usual_silence(config: Config) -> int:
    return MISSED_UPDATES * (config.integer("UPDATE_INTERVAL") or 300)


def nodes_in(ads: Iterable[Ad], now: int) -> list[Node]:
    by_startd: dict[tuple[str, str], list[Ad]] = defaultdict(list)
    for ad in sorted(filter(_is_from_a_startd, ads), key=lambda one: -_heard(one, now)):
        by_startd[startd_of(ad)].append(ad)
    return [Node(name, own, now - _heard(own[0], now)) for (name, __), own in by_startd.items()]


def _is_from_a_startd(ad: Ad) -> bool:
    """Sites publish machine ads of their own with condor_advertise, which gives those the port 0."""
    address = text(ad, "MyAddress")
    has_port = address.startswith("<") and not address.endswith(":0>")
    return has_port and bool(text(ad, "State") and number(ad, "MyCurrentTime"))


def _heard(ad: Ad, now: int) -> int:
    return number(ad, "LastHeardFrom") or now


def startd_of(ad: Ad) -> tuple[str, str]:
    """The startd's name and host address. Unlike its full address, they outlast a restart."""
    name = text(ad, "Name").lower()
    return name.partition("@")[2] or name, host_in(text(ad, "MyAddress"))


def host_in(address: str) -> str:
    return address.lstrip("<").partition("?")[0].rpartition(":")[0].strip("[]")


def charge_for(ad: Ad) -> Cost:
    """What the accountant holds against a user for as long as this ad is listed."""
    is_charged = text(ad, "State") in ("Claimed", "Preempting")
    cost = Cost(number(ad, "Cpus") or 0, (number(ad, "Memory") or 0) * MEBIBYTE, gpus=gpus_in(ad))
    return cost if is_charged else Cost()


def gpus_in(ad: Ad) -> int:
    return number(ad, "GPUs") or 0


def submitter_of(ad: Ad) -> str:
    """Whom the accountant charges."""
    return text(ad, "AccountingGroup") or text(ad, "RemoteUser")
