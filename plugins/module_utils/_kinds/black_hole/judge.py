"""Do jobs start and fail here over and over, and is that the node's doing? Pure functions over the startd's history."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..._core.findings import Finding, Verdict, stable_id
from ..._core.listing import MOST_LISTED
from ..._core.text import counted, span
from ..._host.classads import Ad, number, text

KIND = "black_hole"
ATTRIBUTES = (
    *("GlobalJobId", "Owner", "User", "CompletionDate", "JobState", "JobDuration", "StarterExitStatus"),
    *("ExitCode", "ExitBySignal", "ExitSignal", "NumShadowStarts", "NumHolds", "NumVacatesByReason", "LastRemoteHost"),
)
AT_ONCE_SECONDS = 60
LAST_DATE = 2**33
CRASH_SIGNALS = (4, 6, 7, 11)  # ILL, ABRT, BUS, SEGV; the others are what a removal or an eviction sends
LOST_SHADOW = 2 << 8  # the starter's wait status when the access point has gone
OTHER_OWNERS_SHARE = 0.2  # of the failures, before they stop looking like one person's mistake


class Start(NamedTuple):
    """One starter's attempt at one job."""

    job: str
    owner: str
    ended_at: int
    ending: str  # "unfinished", "failed_at_once", "succeeded" or "other"
    blames_node: bool  # the starter itself failed, or the job was sent back and not held


def start_of(ad: Ad, host: str) -> Start:
    status = number(ad, "StarterExitStatus") or 0
    has_come_back = (number(ad, "NumShadowStarts") or 0) - (number(ad, "NumHolds") or 0) > 1
    return Start(
        job=text(ad, "GlobalJobId"),
        owner=text(ad, "User") or text(ad, "Owner"),
        ended_at=min(max(number(ad, "CompletionDate") or 0, 0), LAST_DATE),
        ending="other" if status == LOST_SHADOW else "unfinished" if _keeps_vanishing(ad, host) else _ending(ad),
        blames_node=bool(status) or has_come_back,
    )


def _keeps_vanishing(ad: Ad, host: str) -> bool:
    """A starter that ends in mid-transfer can look well to its startd. Only the job's next starts show the loss."""
    vacates = ad.get("NumVacatesByReason")
    was_here = text(ad, "LastRemoteHost").rpartition("@")[2].lower() == host.lower()
    return was_here and isinstance(vacates, dict) and (number(vacates, "ReconnectFailed") or 0) > 1


def _ending(ad: Ad) -> str:
    if text(ad, "JobState") != "Exited":  # so any exit code is that of an earlier start
        return "unfinished"
    if ad.get("ExitBySignal") is True:
        has_failed = number(ad, "ExitSignal") in CRASH_SIGNALS
    elif not (has_failed := bool(number(ad, "ExitCode"))):
        return "succeeded"
    return "failed_at_once" if has_failed and (number(ad, "JobDuration") or 0) < AT_ONCE_SECONDS else "other"


def judge(host: str, subject: str, starts: Sequence[Start], least: int) -> Finding | None:
    """`starts` are the latest ones, and `least` of them must have failed."""
    unfinished = [start for start in starts if start.ending == "unfinished"]
    failed = [start for start in starts if start.ending == "failed_at_once"]
    verdict: Verdict
    if len(unfinished) >= least:
        failed, reason, what = unfinished, "starts_fail", "never got their job to its end"
        is_the_node = _have_several_owners(failed) or 2 * sum(start.blames_node for start in failed) >= len(failed)
    elif len(failed) >= least:
        reason, what = "jobs_fail_at_once", f"ran a job that failed in under {span(AT_ONCE_SECONDS)}"
        began = min(start.ended_at for start in failed)
        works = any(start.ending == "succeeded" and start.ended_at > began for start in starts)
        is_the_node = _have_several_owners(failed) and not works
    else:
        return None
    verdict, reason = ("advice", reason) if is_the_node else ("kept", "jobs_at_fault")
    first, last = min(start.ended_at for start in failed), max(start.ended_at for start in failed)
    jobs, owners = sorted({start.job for start in failed}), sorted({start.owner for start in failed})
    last_seen = datetime.fromtimestamp(last).isoformat()
    words = (
        f"Of the last {counted(len(starts), 'start')} on {host}, {len(failed)} {what}: {counted(len(jobs), 'job')} of "
        f"{counted(len(owners), 'owner')} in {span(last - first)}, the last at {last_seen}."
    )
    if not is_the_node:
        words += " Nothing points to the node, so look at those jobs first."
    details = {"failed": len(failed), "starts": len(starts), "last_seen": last_seen}
    return Finding(
        id=stable_id(KIND, host, subject, reason),
        kind=KIND,
        subject=subject,
        verdict=verdict,
        reason=reason,
        evidence=words,
        details={**details, "jobs": jobs[:MOST_LISTED], "owners": owners[:MOST_LISTED]},
        is_settled=True,
    )


def _have_several_owners(failed: Sequence[Start]) -> bool:
    most = max(Counter(start.owner for start in failed).values())
    return len(failed) - most >= OTHER_OWNERS_SHARE * len(failed)
