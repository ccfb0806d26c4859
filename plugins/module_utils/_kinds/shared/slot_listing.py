"""All slots of a pool, from one listing and in little memory. It only says where to look."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ..._host.collector import Collectors
from ..._host.installation import Installation
from . import watched
from .slot_ads import usual_silence

UNDEFINED = "undefined"


class ListedClaim(NamedTuple):
    slot: str  # without the startd's name
    claim_hash: int
    started: int
    schedd: str  # empty for a claim that was won by preemption


@dataclass
class ListedStartd:
    oldest: int  # when the collector last heard of its oldest ad, and of its newest
    newest: int
    slots: dict[str, int] = field(default_factory=dict)  # when each was last heard of
    claims: dict[str, ListedClaim] = field(default_factory=dict)  # by slot
    watch: Sequence[str] = (UNDEFINED,) * len(watched.ATTRIBUTES)  # of its newest ad


class SlotListing:
    def __init__(self, condor: Installation, with_claims: bool = False, with_watch: bool = False) -> None:
        self.collectors = Collectors(condor)
        self.startds: dict[str, ListedStartd] = {}  # by name
        more = ("JobStart", "PublicClaimId", "RemoteScheddName") if with_claims else ()
        watch = watched.ATTRIBUTES if with_watch else ()
        first = len(more)  # of the columns of watch
        for name, heard, *rest in self.collectors.slot_rows(("Name", "LastHeardFrom", *more, *watch)):
            slot, startd = split_name(name)
            at = int(heard) if heard.isdigit() else 0
            if (own := self.startds.get(startd)) is None:
                own = self.startds[startd] = ListedStartd(at, at)
            # By the newest ad: that of a slot which has gone may still tell of a check that has been removed.
            is_news = watch and at >= own.newest and rest[first] != own.watch[0]
            if is_news and (at > own.newest or _number(rest[first]) > _number(own.watch[0])):
                own.watch = rest[first:]
            if not own.oldest <= at <= own.newest:
                own.oldest, own.newest = min(own.oldest, at), max(own.newest, at)
            if at <= own.slots.get(slot, -1):  # each collector lists it
                continue
            own.slots[slot] = at
            own.claims.pop(slot, None)
            if more and rest[0].isdigit():
                schedd = "" if rest[2] == UNDEFINED else rest[2].lower()
                own.claims[slot] = ListedClaim(slot, hash(rest[1]), int(rest[0]), schedd)
        self.now = max([self.collectors.latest_update([]), *(own.newest for own in self.startds.values())])
        self.silent_since = self.now - usual_silence(condor.config)


def _number(printed: str) -> int:
    """Whatever else a node prints counts for more than nothing at all."""
    return int(printed) if printed.isdecimal() else -2 if printed == UNDEFINED else -1


@cache
def shared_listing(condor: Installation) -> SlotListing:
    """One for all kinds of a query of the pool."""
    return SlotListing(condor)


def split_name(name: str) -> tuple[str, str]:
    """A slot's own name, and its startd's."""
    slot, __, startd = name.lower().partition("@")
    return slot, startd or slot
