"""Slots that HTCondor itself has marked broken, and what a partitionable slot has lost to broken dynamic ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..._host.installation import Installation
from ..._host.startd import Startd
from ..._sweep.findings import Cost, Finding, Look, unchecked
from ..._sweep.text import counted, size
from .advisor import advice, advice_kind, release_of

KIND = "broken_slot"
FIRST_RELEASE = (24, 2)
MIB = 1 << 20
ATTRIBUTES = (
    *("Name", "SlotBrokenCode", "SlotBrokenReason", "TotalSlotCpus", "TotalSlotMemory"),
    *("BrokenSlotCpus", "BrokenSlotMemory"),
)
RESTART = "restart the startd once its jobs have ended: `condor_restart -peaceful -daemon startd`"
BAD_LAYOUT = ("not_provisioned", f"Make the SLOT_TYPE settings fit the machine, then {RESTART}.")
NOT_CLEANED = ("not_cleaned_up", f"Look for orphan processes and job leftovers on this host, end them, then {RESTART}.")
BY_CODE = {  # SlotBrokenCode; the higher ones are all about what a job left
    1: BAD_LAYOUT,
    2: BAD_LAYOUT,
    3: ("no_execute_directory", f"Create or mount the slot's execute directory, then {RESTART}."),
}


def judge(host: str, slot: Ad) -> Iterator[Finding]:
    name, why, code = text(slot, "Name"), text(slot, "SlotBrokenReason"), number(slot, "SlotBrokenCode")
    if why or code:
        reason, remedy = BY_CODE.get(code or 0, NOT_CLEANED)
        words = f"HTCondor has marked {name} broken, and starts no job in it: {' '.join(why.split())}. {remedy}"
        found = advice(KIND, host, name, reason, words, code=code, broken_reason=why)
        yield found._replace(cost=_cost(slot, "TotalSlot"))
    if any(lost := _cost(slot, "BrokenSlot")):
        words = (
            f"{name} has lost {counted(lost.cpus, 'core')} and {size(lost.memory_bytes)} of memory to dynamic slots "
            f"that broke; `condor_status -startd -broken` names their jobs. {NOT_CLEANED[1]}"
        )
        yield advice(KIND, host, name, "resources_lost", words)._replace(cost=lost)


def _cost(slot: Ad, prefix: str) -> Cost:
    return Cost(cpus=number(slot, f"{prefix}Cpus") or 0, memory_bytes=(number(slot, f"{prefix}Memory") or 0) * MIB)


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    look = Look()
    if () < release_of(condor) < FIRST_RELEASE:
        return look
    for daemon in condor.daemons("STARTD"):
        try:
            slots = condor.status(ATTRIBUTES, "-direct", Startd.of(condor, daemon).address)
        except NoAnswerError as error:
            look.findings.append(unchecked(KIND, condor.machine, f"slots of {daemon.name}", "no_answer", error))
        else:
            by_slot = [list(judge(condor.machine, slot)) for slot in slots]
            look.add(Look([finding for findings in by_slot for finding in findings], by_slot.count([])))
    return look


BROKEN_SLOT = advice_kind(KIND, ("STARTD",), _examine)
