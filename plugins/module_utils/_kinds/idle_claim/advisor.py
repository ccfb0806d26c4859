"""Slots that a schedd has claimed and does not use. That may be meant, so this only advises."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..._core import options
from ..._core.findings import Cost, Finding, stable_id
from ..._core.listing import MOST_LISTED, a_few
from ..._core.text import counted, span
from ..._host.classads import Ad, number, text
from ..._host.installation import Daemon, Installation
from ..advisor import advice_kind
from ..shared.slot_ads import charge_for
from ..shared.startds import of_each_startd

KIND = "idle_claim"
# A claimed partitionable slot, and one that keeps files for jobs, are idle while they are in use.
IDLE = (
    'State == "Claimed" && Activity == "Idle" && PartitionableSlot =!= true'
    " && IsDataSlot =!= true && HasCommonFilesTransfer =!= true"
)
ATTRIBUTES = (
    *("Name", "State", "Cpus", "Memory", "GPUs", "MyCurrentTime", "EnteredCurrentActivity"),
    *("RemoteUser", "RemoteScheddName", "ClientMachine"),
)
REMEDY = (
    "If they are kept for parallel jobs and none is waiting for more slots, give UNUSED_CLAIM_TIMEOUT on that schedd a "
    "value above 0, such as the default of 600. Otherwise look for keep_claim_idle in that user's jobs."
)


def judge(host: str, idle: Iterable[Ad], min_age: float) -> list[Finding]:
    groups: dict[tuple[str, str], list[Ad]] = defaultdict(list)
    for slot in idle:
        if _age(slot) >= min_age:
            groups[text(slot, "RemoteUser"), text(slot, "RemoteScheddName") or text(slot, "ClientMachine")].append(slot)
    return [_finding(host, user, schedd, slots) for (user, schedd), slots in groups.items()]


def _age(slot: Ad) -> int:
    now = number(slot, "MyCurrentTime") or 0
    return max(0, now - (number(slot, "EnteredCurrentActivity") or now))


def _finding(host: str, user: str, schedd: str, slots: Sequence[Ad]) -> Finding:
    names, age = sorted(text(slot, "Name") for slot in slots), max(map(_age, slots))
    cost = Cost(*map(sum, zip(*map(charge_for, slots))))
    return Finding(
        id=stable_id(KIND, host, user, schedd),
        kind=KIND,
        subject=f"claims of {user} from {schedd}",
        verdict="advice",
        reason="claim_unused",
        evidence=(
            f"The schedd {schedd} holds {counted(cost.cpus, 'core')} for {user} in {a_few(names)}, Claimed and Idle "
            f"for up to {span(age)}. {REMEDY}"
        ),
        owner=user.partition("@")[0] or None,
        age_seconds=age,
        cost=cost,
        details={"user": user, "schedd": schedd, "slots": names[:MOST_LISTED]},
    )


def _ask(condor: Installation, daemon: Daemon, address: str, min_age: float) -> list[Finding]:
    return judge(condor.machine, condor.status(ATTRIBUTES, "-direct", address, "-constraint", IDLE), min_age)


IDLE_CLAIM = advice_kind(
    KIND,
    "claims that are not used",
    ("STARTD",),
    of_each_startd(KIND, _ask),
    {"min_age": options.age("1h")},
    "How long a slot must have been Claimed and Idle to be reported.",
)
