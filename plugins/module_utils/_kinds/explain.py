"""Where a job, a slot, a user or a group is in the pool, asked from one host. It only says where to look."""

from __future__ import annotations

import re
import shlex
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, Callable

from .._core.findings import Origin
from .._core.listing import MOST_LISTED, a_few
from .._core.selection import JOB, Selection, is_host
from .._core.submitters import NO_GROUP, account_of, group_of
from .._errors import NoAnswerError
from .._host import accounting
from .._host.classads import Ad, exactly, number, text
from .._host.collector import Collectors
from .._host.installation import Installation
from .._host.schedd import Schedd
from .._protocol import Account, Suspect, Topic
from . import triage
from .phantom_job.advisor import USUAL_LEASE
from .shared import origins
from .shared.claims import STATUS_NAMES, claim_ids_of, schedd_of
from .shared.queues import AT_ONCE
from .shared.slot_ads import usual_silence
from .shared.slot_listing import split_name

ON_A_NODE = ("ghost_slot", "stranded_starter", "orphan_proc", "execute_dir", "job_leftover")
IDLE, RUNNING = 1, 2
IN_THE_QUEUE = {3: "removed_job", 4: "unfetched_output", 5: "unfetched_output"}  # by the job's status
JOB_ATTRIBUTES = (*triage.ATTRIBUTES, *origins.JOB_ATTRIBUTES, "RemoteHost", "LastRemoteHost")
_SLOT = re.compile(r"slot\d+(_\d+)?", re.ASCII | re.IGNORECASE)


class Search:
    def __init__(self, condor: Installation, kinds: Mapping[str, Mapping[str, Any]]) -> None:
        self._condor, self._kinds = condor, kinds
        self._collectors = Collectors(condor)
        self.topics: list[Topic] = []
        self.suspects: list[Suspect] = []
        self.doubts: list[str] = []  # what could not be asked
        self.accounts: list[Account] = []  # only where a group or a user matters
        self._left_out: set[str] = set()

    def find(self, subject: str) -> None:
        if job := JOB.fullmatch(subject):
            self._find_job(job["schedd"], int(job["cluster"]), job["proc"] or "")
        elif (slots := self._slots_named(subject)) or _SLOT.fullmatch(subject.partition("@")[0]):
            self._find_slot(subject, slots)
        else:
            self._find_user_or_group(subject)
        if self._left_out:
            self.doubts.append(f"condor_cleanup_kinds leaves out {', '.join(sorted(self._left_out))}.")

    # A job

    def _find_job(self, named: str | None, cluster: int, proc: str) -> None:
        name, by_id = f"{cluster}{proc}", f"ClusterId == {cluster}" + (f" && ProcId == {proc[1:]}" if proc else "")
        on_slots = defaultdict(list)
        for ad in self._collectors.slots(where=f'JobId == "{name}"' if proc else f"int(JobId) == {cluster}"):
            if not named or is_host(schedd_of(ad), named):
                on_slots[schedd_of(ad).lower()].append(ad)
        schedds = [schedd for schedd in self._schedds if not named or is_host(schedd, named)]
        queued = self._ask(schedds, "queue", lambda schedd: schedd.jobs(JOB_ATTRIBUTES, by_id))
        found = {*on_slots, *(schedd for schedd, jobs in queued.items() if jobs)}
        # Every schedd has had a job of that id at some time, so the history counts only where nothing else does.
        left = [schedd for schedd, jobs in queued.items() if not jobs and (schedd in found or not found)]
        ended = self._ask(left, "history", lambda one: one.history(JOB_ATTRIBUTES, by_id, 1 if proc else MOST_LISTED))
        # What is too old for the history may still have files in the spool.
        for schedd in sorted({*found, *(schedd for schedd in left if named or ended.get(schedd))}):
            self._add_job(schedd, name, queued.get(schedd), on_slots[schedd], ended.get(schedd, ()))
        if named and not schedds:
            self.doubts.append(f"The collector lists no schedd {named}.")

    def _add_job(
        self, schedd: str, name: str, jobs: Sequence[Ad] | None, slots: Sequence[Ad], ended: Sequence[Ad]
    ) -> None:
        """`jobs` is None if the schedd has not answered."""
        states = Counter(STATUS_NAMES.get(job["JobStatus"], "unknown") for job in jobs or ())
        facts = [f"In the queue: {', '.join(f'{count:,} {state}' for state, count in states.items())}."] if jobs else []
        facts += ["It is not in the queue."] if jobs == [] else []
        facts += [f"The collector lists it on {a_few([text(ad, 'Name') for ad in slots])}."] if slots else []
        idle = {text(job, "AccountingGroup") for job in jobs or () if job["JobStatus"] == IDLE}
        facts += self._full_groups(f"{submitter}@" for submitter in idle)
        analysis = f"-name {shlex.quote(schedd)} {name}" if jobs else ""
        self._add(f"Job {name} of {schedd}", {"jobs": [f"{schedd}#{name}"]}, facts, analysis)

        # Of a whole cluster, the nodes whose claims the schedd holds are passed over: there may be thousands.
        held = {claim for job in jobs or () for claim in claim_ids_of(job)}
        self._visit_slots([ad for ad in slots if "." in name or text(ad, "PublicClaimId") not in held])
        listed = {text(ad, "PublicClaimId") for ad in slots}
        unlisted = [job for job in (*(jobs or ()), *ended) if not claim_ids_of(job) & listed]
        last_slots = {text(job, "RemoteHost") or text(job, "LastRemoteHost") for job in unlisted} - {""}
        if max(len(last_slots), len(ended)) >= MOST_LISTED:
            self.doubts.append(f"Of the nodes that cluster {name} has left, at most {MOST_LISTED} were looked at.")
        for slot in sorted(last_slots)[:MOST_LISTED]:
            self._visit(ON_A_NODE, split_name(slot)[1], slot)
        if jobs is not None:
            kinds = {_kind_in_queue(job, listed) for job in jobs} if jobs else {"spool"}
            self._visit(filter(None, kinds), schedd, f"job {name}", text(self._schedds[schedd], "Machine"))

    def _ask(self, names: Sequence[str], what: str, query: Callable[[Schedd], list[Ad]]) -> dict[str, list[Ad]]:
        def ask(name: str) -> list[Ad] | None:
            try:
                return query(Schedd(self._condor, text(self._schedds[name], "MyAddress")))
            except NoAnswerError as error:
                self.doubts.append(f"The {what} of {name} could not be read: {error}.")
                return None

        with ThreadPoolExecutor(AT_ONCE) as threads:
            return {name: jobs for name, jobs in zip(names, threads.map(ask, names)) if jobs is not None}

    @cached_property
    def _schedds(self) -> dict[str, Ad]:
        return {text(ad, "Name").lower(): ad for ad in self._collectors.schedds()}

    # A slot

    def _slots_named(self, name: str) -> list[Ad]:
        """With or without the domain."""
        start = f"substr(Name,0,{len(name) + 1}) == {exactly(f'{name}.')}"
        return self._collectors.slots(where=f"Name == {exactly(name)} || {start}") if "@" in name else []

    def _find_slot(self, name: str, ads: Sequence[Ad]) -> None:
        facts = [
            f"The collector lists {text(ad, 'Name')} as {text(ad, 'State')}"
            + (f", with job {text(ad, 'JobId')} of {schedd_of(ad)}." if text(ad, "JobId") else ".")
            for ad in ads
        ]
        dynamic = [] if re.search(r"_\d+@", name) else [name.replace("@", "_*@", 1)]
        analysis = f"-global -allusers -reverse -machine {shlex.quote(text(ads[0], 'Name'))}" if ads else ""
        self._add(f"Slot {name}", {"slots": [name, *dynamic]}, facts or ["The collector does not list it."], analysis)
        self._visit_slots(ads)
        for slot in [text(ad, "Name") for ad in ads] or [name]:
            self._visit((*ON_A_NODE, "broken_slot", "idle_claim"), split_name(slot)[1], slot)

    def _visit_slots(self, ads: Sequence[Ad]) -> None:
        silent_since = self._collectors.latest_update(ads) - usual_silence(self._condor.config) if ads else 0
        for ad in ads:
            dead = [triage.DEAD] if (number(ad, "LastHeardFrom") or 0) < silent_since else []
            self._visit((*ON_A_NODE, *dead), split_name(text(ad, "Name"))[1], text(ad, "Name"))

    # A user or a group

    def _find_user_or_group(self, name: str) -> None:
        """A job that is too young to be cleared is still worth telling of."""
        kinds = {kind: {**own, "min_age": 0} if kind == triage.GHOST else own for kind, own in self._kinds.items()}
        looks, suspects, __ = triage.triage(
            self._condor, {kind: kinds[kind] for kind in triage.OF_DAEMONS if kind in kinds}
        )
        self._left_out.update(set(triage.OF_DAEMONS) - kinds.keys())
        unknown = {one.details.get("schedd", one.subject): one for look in looks.values() for one in look.findings}
        self.doubts += [f"{schedd}: {finding.evidence}" for schedd, finding in unknown.items()]
        on_slots = [one for one in suspects if one["kind"] in (triage.GHOST, triage.DEAD)]
        slots = self._collectors.slots_of({one["daemon"] for one in on_slots})
        submitters = self._collectors.submitters(("Name", "MyAddress", "ScheddName", "Machine", "IdleJobs"))
        known = [
            *map(origins.of_slot, slots),
            *(origin for ad in submitters for origin in self._readings(ad)),
            *(Origin(group=group) for group in self._groups.values()),
        ]
        meanings = [one for one in _meanings(name) if any(map(partial(_is_in, one[1]), known))]
        for title, selection, analysis in meanings or _meanings(name)[:1]:
            own = [ad for ad in submitters if any(map(partial(_is_in, selection), self._readings(ad)))]
            facts = [] if meanings else ["The collector lists no group or submitter of that name."]
            if "owners" in selection:
                facts += self._full_groups(text(ad, "Name") for ad in own if number(ad, "IdleJobs"))
                for ad in own or self._schedds.values():  # nothing says where a user without jobs had them
                    schedd = text(ad, "ScheddName") or text(ad, "Name")
                    self._visit(("spool", "unfetched_output"), schedd, name, text(ad, "Machine"))
            self._add(title, selection, facts, analysis if own else "")
            self._visit_suspects(on_slots, [ad for ad in slots if _is_in(selection, origins.of_slot(ad))])
        self.suspects += [one for one in suspects if one["kind"] not in (triage.GHOST, triage.DEAD)]

    def _readings(self, submitter: Ad) -> list[Origin]:
        """Unless there is a group john, john.doe may be a user's whole name."""
        whole = text(submitter, "Name")
        name, __, domain = whole.partition("@")
        group, __, user = name.rpartition(".")
        return [Origin(f"{user}@{domain}", group=group), *([] if group_of(whole, self._groups) else [Origin(whole)])]

    def _visit_suspects(self, suspects: Iterable[Suspect], own: Sequence[Ad]) -> None:
        slots = {text(ad, "Name").lower() for ad in own}
        startds = {split_name(slot)[1] for slot in slots}
        for one in suspects:
            if one["subject"].lower() in (startds if one["kind"] == triage.DEAD else slots):
                self._visit([triage.DEAD] if one["kind"] == triage.DEAD else ON_A_NODE, one["daemon"], one["subject"])

    @cached_property
    def _groups(self) -> dict[str, str]:
        self.accounts = accounting.accounts(self._condor, self._collectors)
        return {one["name"].lower(): one["name"] for one in self.accounts if one["quota_cpus"] is not None}

    def _full_groups(self, submitters: Iterable[str]) -> list[str]:
        """The ghosts that keep a job waiting may well be those of somebody else."""
        groups = {account_of(submitter, self._groups) for submitter in submitters}
        return [
            f"The negotiator starts no more jobs of {one['name']}. "
            f"{'Run triage' if one['name'] == NO_GROUP else 'Explain that group'} to see whether ghosts are why."
            for one in self.accounts
            if one["name"] in groups and one["excess_cpus"]
        ]

    # The answer

    def _add(self, title: str, selection: dict[str, list[str]], facts: list[str], analysis: str) -> None:
        self.topics.append({"title": title, "selection": selection, "facts": facts, "analysis": analysis})

    def _visit(self, kinds: Iterable[str], daemon: str, subject: str, machine: str = "") -> None:
        for kind in kinds:
            if kind in self._kinds:
                self.suspects.append(triage.suspect(kind, daemon, subject, machine))
            else:
                self._left_out.add(kind)


def _kind_in_queue(job: Ad, listed: set[str]) -> str | None:
    if job["JobStatus"] != RUNNING:
        return triage.REMOVED_JOB if job["JobStatusOnRelease"] == triage.REMOVED else IN_THE_QUEUE.get(job["JobStatus"])
    silence = time.time() - (number(job, "LastJobLeaseRenewal") or time.time())
    is_well = claim_ids_of(job) & listed and silence <= (number(job, "JobLeaseDuration") or USUAL_LEASE)
    return None if is_well else triage.PHANTOM


def _meanings(name: str) -> list[tuple[str, dict[str, list[str]], str]]:
    """What a name can stand for: a title, the selection, and the arguments of condor_q."""

    def analysis(attribute: str, start: str) -> str:
        return f"-global -allusers -constraint 'substr({attribute},0,{len(start)}) == {exactly(start)}'"

    bare, at, domain = name.partition("@")
    group, __, user = bare.rpartition(".")
    meanings = [(f"User {name}", {"owners": [name]}, analysis("User", f"{bare}@{domain}"))]
    if not at:
        meanings.append((f"Group {name}", {"groups": [name]}, analysis("AccountingGroup", f"{name}.")))
    if group and user:
        selection = {"groups": [group], "owners": [user + at + domain]}
        meanings.append((f"Submitter {name}", selection, analysis("AccountingGroup", bare)))
    return meanings


def _is_in(selection: Mapping[str, list[str]], origin: Origin) -> bool:
    return not Selection(**selection).misses(origin)
