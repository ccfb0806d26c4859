"""Which jobs does load suspend, and whose load is it? Pure functions over slot ads and measured sources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from ..._core.findings import Finding
from ..._core.listing import MOST_LISTED, a_few
from ..._host.classads import Ad, number, text
from ..advisor import advice

KIND = "false_suspension"
NOTICEABLE = 0.3  # the least load that HTCondor's own desktop policy minds
RECENT_SECONDS = 600  # a job that suspends itself runs again as soon as the load has fallen
ORPHANS, ESCAPED, OTHER = "orphans", "escaped_children", "other_work"
EXPLANATIONS: Mapping[str, tuple[str, str]] = {
    ORPHANS: (
        "processes that outlived their job or their slot",
        "Clear the orphans and stranded starters of this host.",
    ),
    ESCAPED: (
        "processes that escaped from a running job",
        "HTCondor neither counts nor stops them; condor_configure_tracking makes it do both.",
    ),
    OTHER: ("work that is not HTCondor's", "The policy does what it was written for."),
}
UNEXPLAINED = (
    "No lasting process accounts for it. The usual causes are a job's short-lived children, which HTCondor "
    "miscounts, work that has just ended, and, in a container, the rest of the machine. If it is the job's own, "
    "take load out of the policy."
)


class Source(NamedTuple):
    origin: str  # ORPHANS, ESCAPED or OTHER
    load: float
    pid: int
    owner: str
    command: str
    finding: str | None = None  # the id that the kind orphan_proc gives it


def policy_finding(host: str, startd: str, chains: Mapping[str, list[str]]) -> Finding:
    shown = "; ".join(" -> ".join(chain) for __, chain in sorted(chains.items()))
    words = (
        f"The policy depends on load: {shown}. Processes that escape from jobs count as non-Condor load, so they can "
        "suspend, evict or keep out other jobs. Keep process tracking in force, or on a dedicated node take load "
        "out of the policy."
    )
    return advice(KIND, host, f"policy of {startd}", "policy_depends_on_load", words, chains=dict(chains))


def is_suspending(chains: Mapping[str, list[str]], slots: Sequence[Ad]) -> bool:
    """Whether it is worth measuring whose load it is."""
    minds_load = any(knob.endswith(("SUSPEND", "CONTINUE")) for knob in chains)
    return minds_load and bool(suspended_slots(slots)) and non_condor_load(slots) >= NOTICEABLE


def suspended_slots(slots: Sequence[Ad]) -> list[str]:
    return [text(slot, "Name") for slot in slots if text(slot, "Activity") == "Suspended" or _just_resumed(slot)]


def _just_resumed(slot: Ad) -> bool:
    busy_for = (number(slot, "MyCurrentTime") or 0) - (number(slot, "EnteredCurrentActivity") or 0)
    return text(slot, "Activity") == "Busy" and bool(number(slot, "TotalJobSuspendTime")) and busy_for < RECENT_SECONDS


def non_condor_load(slots: Sequence[Ad]) -> float:
    """From the host's totals: a slot's own share is capped, and idle slots take the load first."""
    total, condor = (slots[0].get(name) for name in ("TotalLoadAvg", "TotalCondorLoadAvg"))
    return max(0.0, total - condor) if isinstance(total, (int, float)) and isinstance(condor, (int, float)) else 0.0


def attribute(
    host: str,
    slots: Sequence[Ad],
    sources: Sequence[Source],
    explanations: Mapping[str, tuple[str, str]] = MappingProxyType(EXPLANATIONS),
) -> Iterator[Finding]:
    """One finding for each origin that has a noticeable part in the load. The heaviest sources come first."""
    suspended, load = suspended_slots(slots), non_condor_load(slots)
    opening = f"Jobs are being suspended ({a_few(suspended)}) under a non-Condor load of {load:.1f}."
    details: dict[str, Any] = {"slots": list(suspended[:MOST_LISTED]), "non_condor_load": round(load, 2)}
    explained = 0.0
    for origin, (what, remedy) in explanations.items():
        own = [source for source in sources if source.origin == origin]
        share = sum(source.load for source in own)
        if share >= NOTICEABLE:
            explained += share
            named = a_few([f"pid {one.pid} of {one.owner} (`{one.command}`)" for one in own])
            words = f"{opening} A load of {share:.1f} comes from {what}: {named}. {remedy}"
            listed = [{**one._asdict(), "load": round(one.load, 2)} for one in own[:MOST_LISTED]]
            reason = f"load_from_{origin}"
            yield advice(KIND, host, "load", reason, words, **details, load=round(share, 2), sources=listed)
    if (rest := load - explained) >= max(NOTICEABLE, load / 2):
        words = f"{opening} A load of {rest:.1f} is unexplained. {UNEXPLAINED}"
        yield advice(KIND, host, "load", "load_unexplained", words, **details, load=round(rest, 2), sources=[])
