"""What keeps a removed job in the queue? Pure."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from ..._core.findings import Verdict
from ..._core.text import shortened
from ..._errors import NoAnswerError
from ..._host.classads import Ad, number, text
from ..._host.schedd import Identity
from ..shared.schedds import Peers, has_job, peer_of

PINNED = "ifThenElse(LeaveJobInQueue,1,0)"
PIN = "unparse(LeaveJobInQueue)"
ATTRIBUTES = (
    *("Owner", "QDate", "JobStatus", "EnteredCurrentStatus", "RemoteHost", "RemotePool", PINNED, PIN),
    *("Managed", "ManagedManager", "GridResource", "GridJobId", "GridResourceUnavailableTime"),
    *("JobStatusOnRelease", "LastJobStatus", "NumHolds", "RemoveReason", "HoldReason", "LastHoldReason"),
    *("JobFinishedHookDone", "Cmd", "Args", "Arguments"),
)
REMOVED, HELD = 3, 5
LOCAL_UNIVERSES = (7, 12)
BOUNCES = 2  # once is a removal that failed; twice, something keeps repeating it
TEXT_LENGTH = 300


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    words: str


def judge(job: Ad, schedd: Identity, peers: Peers, here: str = "") -> Ruling | None:
    """For a job that is removed, or was and has been held since. None for one that is simply held."""
    if is_bouncing(job):
        # Another schedd, or a later queue, can have a job with the same id.
        this = " && ".join(f"{name} == {number(job, name)}" for name in ("ClusterId", "ProcId", "QDate"))
        words = (
            f"It goes back and forth between removed and held, and has been held {job['NumHolds']} times."
            f" Its removal fails with "
            f"`{_said(job, 'HoldReason') or _said(job, 'LastHoldReason')}`, and is repeated by "
            f"`{_said(job, 'RemoveReason')}`. Add `JobStatusOnRelease =!= 3` to that expression, or make sure that "
            f"the remote job is gone and run `{here}condor_rm -forcex -name {shlex.quote(schedd.name)} "
            f"-constraint {shlex.quote(this)}`."
        )
        return Ruling("advice", "bouncing", words)
    if number(job, "JobStatus") != REMOVED:
        return None
    if _is_remote(job):
        return _judge_grid_job(job)
    if text(job, "Managed") == "External":
        words = f"It is managed by `{_said(job, 'ManagedManager') or 'another daemon'}`, which has not let go of it."
        return Ruling("advice", "managed", f"{words} Check that daemon.")
    if peer_of(job):
        return _judge_on_slot(job, schedd, peers)
    # The schedd looks at the pin only once the job's processes have ended and it has tidied up after them.
    if job[PINNED] == 1 and number(job, "JobFinishedHookDone"):
        return Ruling("leak", "leave_in_queue", f"It is pinned by `LeaveJobInQueue = {_said(job, PIN)}`.")
    if job["JobUniverse"] in LOCAL_UNIVERSES:
        return Ruling(
            "advice", "still_exiting", "Its own process here has not ended, as when DAGMan runs a FINAL node."
        )
    return Ruling(
        "unknown", "no_pin_found", "Nothing is seen to hold it up. Check PERIODIC_EXPR_INTERVAL, and the schedd's log."
    )


def is_bouncing(job: Ad) -> bool:
    """Only while it is held does the ad say that it was removed before."""
    is_between = number(job, "JobStatusOnRelease") == REMOVED or (
        number(job, "LastJobStatus") == HELD and _is_remote(job)
    )
    return is_between and "expression" in text(job, "RemoveReason") and (number(job, "NumHolds") or 0) >= BOUNCES


def _is_remote(job: Ad) -> bool:
    return bool(text(job, "GridJobId")) and text(job, "Managed") != "ScheddDone"


def _judge_grid_job(job: Ad) -> Ruling:
    waits = f"It waits for `{_said(job, 'GridResource')}` to remove the remote job"
    if number(job, "GridResourceUnavailableTime"):
        return Ruling("leak", "dead_grid_peer", f"{waits}, and the grid manager has found that resource down.")
    return Ruling("advice", "grid_peer", f"{waits}. Read the GridmanagerLog of its owner.")


def _judge_on_slot(job: Ad, schedd: Identity, peers: Peers) -> Ruling:
    peer = peer_of(job)
    waits = f"It waits for {_said(job, 'RemoteHost')} to end it"
    slots = peers.get(peer)
    if isinstance(slots, list) and has_job(slots, job, schedd):
        return Ruling("kept", "vacating", f"{waits}, and that slot is still at it.")
    if text(job, "RemotePool"):  # a startd of this pool may only have the same name
        return Ruling("unknown", "other_pool", f"{waits}. That is in the pool {_said(job, 'RemotePool')}.")
    if isinstance(slots, NoAnswerError):
        return Ruling("unknown", "no_answer", f"{waits}, and {slots}.")
    if slots is not None:
        return Ruling("leak", "slot_gone", f"{waits}, but that startd does not have the job.")
    why = "does not answer" if peer in peers else "has left the collector"
    return Ruling("leak", "dead_peer", f"{waits}, but that startd {why}.")


def _said(job: Ad, attribute: str) -> str:
    return shortened(text(job, attribute), TEXT_LENGTH)
