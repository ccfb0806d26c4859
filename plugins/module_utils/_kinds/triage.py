"""What the collector and the schedds can show of a whole pool, asked from one host. It only says where to look."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._core.findings import Look, unchecked
from .._core.listing import MOST_LISTED, a_few
from .._core.text import counted, span
from .._errors import NoAnswerError
from .._host.classads import Ad, number, text
from .._host.installation import Installation
from .._host.schedd import Schedd
from .._protocol import Suspect, Watched
from .dead_node import cleaner as dead_node
from .ghost_slot import judge as ghost_slot
from .ghost_slot.screening import screen
from .phantom_job import advisor as phantom_job
from .removed_job import cleaner as removed_job
from .shared import watched
from .shared.claims import claim_ids_of
from .shared.held_claims import CLAIM_IDS, HeldClaims
from .shared.queues import HOLDS_A_CLAIM
from .shared.schedds import job_id
from .shared.slot_listing import SlotListing, split_name

OF_DAEMONS = GHOST, DEAD, REMOVED_JOB, PHANTOM = "ghost_slot", "dead_node", "removed_job", "phantom_job"
KINDS = (*OF_DAEMONS, *watched.KINDS)
RUNNING, REMOVED = 2, 3
ATTRIBUTES = (
    *(*CLAIM_IDS, "EnteredCurrentStatus", "JobStatusOnRelease", "RemotePool"),
    *("JobCurrentStartDate", "JobLeaseDuration", "LastJobLeaseRenewal"),
)


class _Queues(HeldClaims):
    """Notes the jobs that may be phantoms or pinned, in the same query that gives the claims."""

    def __init__(self, condor: Installation, listing: SlotListing, removed_age: float) -> None:
        super().__init__(condor)
        self._listed = {claim.claim_hash for startd in listing.startds.values() for claim in startd.claims.values()}
        self._removed_age = removed_age
        self.suspects: dict[str, dict[str, list[str]]] = {}  # by schedd and kind; only from whole replies
        self.jobs: dict[str, int] = {}

    def jobs_of(self, schedd: Schedd, name: str) -> Iterator[Ad]:
        suspects, count, now = defaultdict(list), 0, time.time()
        for job in schedd.each_job(ATTRIBUTES, f"{HOLDS_A_CLAIM} || {removed_job.WAS_REMOVED}"):
            if kind := self._suspected_of(job, now):
                suspects[kind].append(f"job {job_id(job)}")
            count += 1
            yield job
        self.suspects[name], self.jobs[name] = suspects, count

    def _suspected_of(self, job: Ad, now: float) -> str | None:
        def since(attribute: str) -> float:
            return now - (number(job, attribute) or now)

        if job["JobStatus"] != RUNNING:
            is_removed = job["JobStatus"] == REMOVED and since("EnteredCurrentStatus") >= self._removed_age
            return REMOVED_JOB if is_removed or job["JobStatusOnRelease"] == REMOVED else None
        lease = number(job, "JobLeaseDuration") or phantom_job.USUAL_LEASE
        if since("JobCurrentStartDate") <= lease:
            return None
        is_listed = job["RemotePool"] or any(hash(claim) in self._listed for claim in claim_ids_of(job))
        return PHANTOM if not is_listed or since("LastJobLeaseRenewal") > lease else None


def triage(
    condor: Installation, kinds: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, Look], list[Suspect], Watched | None]:
    """For the kinds that are named: what is healthy or unknown, and what some host must prove."""
    min_ages = defaultdict(lambda: float("inf"), {name: own.get("min_age", 0) for name, own in kinds.items()})
    of_nodes = [name for name in watched.KINDS if name in kinds]
    listing = SlotListing(condor, with_claims=True, with_watch=bool(of_nodes))
    queues = _Queues(condor, listing, min_ages[REMOVED_JOB])
    if not (listing.startds and queues.schedd_ads):
        raise NoAnswerError(
            f"the collector lists no {'schedd' if listing.startds else 'slot'}; it may have just started"
        )
    ghosts = screen(condor, listing, queues, min_ages[GHOST])
    silent, alive = dead_node.silent_nodes(listing)
    suspects = [
        *(suspect(GHOST, split_name(claim.slot)[1], claim.slot) for claim in ghosts.suspects),
        *(suspect(DEAD, one.name, one.name) for one in silent if one.silence >= min_ages[DEAD]),
        *_in_queues(queues),
    ]
    unanswered = [ghost_slot.unanswered_schedd(name, *cause) for name, cause in ghosts.unanswered.items()]
    looks = {GHOST: Look(unanswered, ghosts.healthy), DEAD: alive}
    failed = [(name, error) for name, error in queues.of_all().items() if isinstance(error, NoAnswerError)]
    for kind in REMOVED_JOB, PHANTOM:
        unknown = [unchecked(kind, "", name, "no_answer", error) for name, error in sorted(failed)]
        looks[kind] = Look(unknown, sum(queues.jobs.values()) - sum(one["kind"] == kind for one in suspects))
    watch, unseen = _watched_in(listing) if of_nodes else (None, {})
    if watch and watch["nodes"]["not_watched"] < len(listing.startds):  # or these kinds would show as clean
        # A node's counts are not by kind, so the first stands for all.
        looks.update({**{name: Look() for name in of_nodes}, of_nodes[0]: _about_unseen(of_nodes[0], unseen)})
        suspects += [suspect(of_nodes[0], name, f"what watch reports on {name}") for name in watch["reported"]]
    elif of_nodes and len(of_nodes) == len(kinds):
        raise NoAnswerError(f"only the playbook watch shows {', '.join(kinds)} to triage, and no node is watched")
    return (
        {name: looks[name] for name in kinds if name in looks},
        [one for one in suspects if one["kind"] in kinds],
        watch,
    )


def _watched_in(listing: SlotListing) -> tuple[Watched, dict[str, list[str]]]:
    """With the names of the startds that are stale or not watched, by that state."""
    watch: Watched = {
        "nodes": {"clean": 0, "reporting": 0, "stale": 0, "not_watched": 0},
        "reported": {},
        "jobs_on_clean_nodes": 0,
    }
    unseen: dict[str, list[str]] = defaultdict(list)
    for name, startd in listing.startds.items():
        state = watched.state_of(startd.watch, listing.now, is_silent=startd.newest < listing.silent_since)
        watch["nodes"][state] += 1
        if state == "clean":
            watch["jobs_on_clean_nodes"] += len(startd.claims)
        elif state == "reporting":
            watch["reported"][name.rpartition("@")[2]] = int(startd.watch[1])
        else:
            unseen[state].append(name)
    return watch, {state: sorted(names) for state, names in unseen.items()}


def _about_unseen(kind: str, unseen: Mapping[str, list[str]]) -> Look:
    look = Look()
    for state, names in sorted(unseen.items()):
        nodes, these = counted(len(names), "node"), a_few(names)
        if state == "stale":
            why = f"{nodes} told of no check in the last {span(watched.STALE_SECONDS)}, or went silent: {these}"
            finding = unchecked(kind, "", "watched nodes", "watch_stale", why)
        else:
            finding = unchecked(kind, "", "other nodes", "not_watched", f"watch is not on {nodes}: {these}")
        look.findings.append(finding._replace(details={"nodes": names[:MOST_LISTED], "count": len(names)}))
    return look


def _in_queues(queues: _Queues) -> Iterable[Suspect]:
    for ad in queues.schedd_ads:
        name = text(ad, "Name")
        for kind, jobs in queues.suspects.get(name.lower(), {}).items():
            yield from (suspect(kind, name, f"{job} of {name}", text(ad, "Machine")) for job in jobs)


def suspect(kind: str, daemon: str, subject: str, machine: str = "") -> Suspect:
    machine = machine or daemon
    return {"kind": kind, "machine": machine.rpartition("@")[2].lower(), "daemon": daemon.lower(), "subject": subject}
