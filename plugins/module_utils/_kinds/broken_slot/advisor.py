"""Slots that HTCondor itself has marked broken, and what a partitionable slot has lost to broken dynamic ones."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.findings import Cost, Finding, Look, unchecked
from ..._core.text import counted, size
from ..._deadlines import within
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..._host.installation import Daemon, Installation
from ..._host.releases import release_in
from ..._host.startd import Startd
from ..advisor import advice, advice_kind, losing
from ..shared import tools
from . import execute

KIND = "broken_slot"
FIRST_RELEASE = (24, 2)
MIB = 1 << 20
ATTRIBUTES = (
    *("Name", "SlotID", "SlotBrokenCode", "SlotBrokenReason", "TotalSlotCpus", "TotalSlotMemory"),
    *("BrokenSlotCpus", "BrokenSlotMemory", "TotalSlotGPUs", "BrokenSlotGPUs"),
)
BAD_LAYOUT = ("not_provisioned", "Make the SLOT_TYPE settings fit the machine.")
NOT_CLEANED = ("not_cleaned_up", "Look for orphan processes and job leftovers on this host, and end them.")
BY_CODE = {  # SlotBrokenCode; the higher ones are all about what a job left
    1: BAD_LAYOUT,
    2: BAD_LAYOUT,
    3: ("no_execute_directory", "Create or mount the slot's execute directory."),
}


def judge(host: str, slot: Ad, address: str, environment: str) -> Iterator[Finding]:
    """Without the startd's address, the tools would take the first startd of whichever host they are typed on."""
    name, why, code = text(slot, "Name"), text(slot, "SlotBrokenReason"), number(slot, "SlotBrokenCode")
    startd = shlex.quote(address)
    restart = _restart(host, address, environment)
    if why or code:
        reason, remedy = BY_CODE.get(code or 0, NOT_CLEANED)
        words = f"HTCondor has marked {name} broken, and starts no job in it: {' '.join(why.split())}."
        found = advice(KIND, host, name, reason, f"{words} {remedy} {restart}", code=code, broken_reason=why)
        yield losing(found, _cost(slot, "TotalSlot"))
    if any(lost := _cost(slot, "BrokenSlot")):
        words = (
            f"{name} has lost {counted(lost.cpus, 'core')} and {size(lost.memory_bytes)} of memory to dynamic slots "
            f"that broke; `{environment}condor_status -startd -broken -direct {startd}` names their jobs."
        )
        yield losing(advice(KIND, host, name, "resources_lost", f"{words} {NOT_CLEANED[1]} {restart}"), lost)


def _restart(host: str, address: str, environment: str) -> str:
    return (
        f"Then run `{environment}condor_restart -peaceful -daemon startd -addr {shlex.quote(address)}` as root on "
        f"{host}: the startd takes no new job, and restarts once the running ones have finished."
    )


def _cost(slot: Ad, prefix: str) -> Cost:
    cpus, memory, gpus = (number(slot, prefix + name) or 0 for name in ("Cpus", "Memory", "GPUs"))
    return Cost(cpus, memory * MIB, gpus=gpus)


def _examine(condor: Installation, settings: Mapping[str, Any]) -> Look:
    look = Look()
    for daemon in condor.daemons("STARTD"):
        look.add(_of_startd(condor, daemon, tools.environment(settings)))
    return look


def _of_startd(condor: Installation, daemon: Daemon, environment: str) -> Look:
    host, release, look = condor.machine, release_in(condor.version), Look()
    slots: Sequence[Ad] = ()
    address = ""
    if not () < release < FIRST_RELEASE:
        try:
            address = Startd.of(condor, daemon).address
            slots = condor.status(ATTRIBUTES, "-direct", address)
        except NoAnswerError as error:
            look.findings.append(unchecked(KIND, host, f"slots of {daemon.name}", "no_answer", error))
    for folder in within(condor.timeout, "looking at EXECUTE", lambda: list(execute.with_wrong_owner(daemon.config))):
        refused = [slot for slot in slots if execute.has_broken(folder, slot, daemon.config, release)]
        slots = [slot for slot in slots if slot not in refused]
        if refused:
            lost = Cost(*map(sum, zip(*(_cost(slot, "TotalSlot") for slot in refused))))
            look.findings.append(execute.refused(KIND, host, folder, lost, _restart(host, address, environment)))
        else:
            look.findings.append(execute.warning(KIND, host, folder, release))
    by_slot = [list(judge(host, slot, address, environment)) for slot in slots]
    look.add(Look([finding for findings in by_slot for finding in findings], by_slot.count([])))
    return look


BROKEN_SLOT = advice_kind(KIND, "broken slots", ("STARTD",), _examine)
