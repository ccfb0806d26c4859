"""What a host is asked in a run over the pool, and what it answers.

Each travels as one JSON string: Ansible's cost grows with the number of values, and it would template some. No answer
grows with the pool. Findings are capped and come with exact totals, and a question is opaque to the controller, so a
kind can make its own as small as it likes. Windows hosts answer in the same shapes.

Findings and totals also go into report.json, so their descriptions here become those of docs/schemas.
"""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, TypedDict

Verdict = Literal["leak", "advice", "unknown", "kept"]
Outcome = Literal["none", "failed", "held_back", "cleared", "would_clear"]
Id = Annotated[str, re.compile("^[0-9a-f]{16}$")]
Code = Annotated[str, re.compile("^[a-z][a-z0-9_]*$")]
WHOLE_POOL = ""  # in place of a node's name


class _Resources(TypedDict):
    cpus: float
    memory_bytes: float
    disk_bytes: float


class Resources(_Resources, total=False):
    gpus: Annotated[float, "Only where there are any."]


class _Finding(TypedDict):
    id: Annotated[Id, "The same across runs while it is the same thing on the same host."]
    kind: Annotated[Code, "The kind of leak, such as ghost_slot."]
    host: Annotated[str, "In a report, the inventory name. A node outside the inventory has its machine name."]
    subject: Annotated[str, "The slot, process, path or setting. Job owners can choose this text."]
    owner: Annotated[str | None, "The job's owner, or else the account that has the thing. Without a domain."]
    age_seconds: float | None
    verdict: Annotated[
        Verdict,
        "leak: proved. advice: a person must act. unknown: could not be told. kept: a look-alike, exempt or too young.",
    ]
    reason: Annotated[Code, "A code from the list of its kind."]
    evidence: Annotated[str, "The facts behind the verdict. It can quote text that job owners chose."]
    cost: Resources
    outcome: Annotated[Outcome, "What was done about a leak."]
    outcome_reason: Annotated[str, "A code for how it was cleared, or why it was not. May be empty."]
    outcome_detail: Annotated[str, "The same as a sentence. May be empty."]


class ListedFinding(_Finding, total=False):
    owner_domain: Annotated[str | None, "This and the next four are null where HTCondor's records do not tell."]
    group: Annotated[str | None, "The job's accounting group."]
    job: Annotated[str | None, "Such as 12.0, or 12 for what belongs to a whole cluster."]
    schedd: Annotated[str | None, "The schedd of that job."]
    slot: Annotated[str | None, "Where the job ran, with the host."]
    held_by: Annotated[str | None, "The id of the leak that must go first."]
    prevention: Annotated[str, "The setting or upgrade that would have prevented it. May be empty."]
    details: Annotated[dict[str, Any], "Further facts, which depend on the kind."]


class Charge(TypedDict):
    leaked_cpus: float
    regained_cpus: float


class _Totals(TypedDict):
    healthy: Annotated[int, "Things that were plainly healthy. They are not listed."]
    leak: int
    advice: int
    unknown: int
    kept: int
    failed: int
    held_back: int
    cleared: int
    would_clear: int
    lost: Annotated[Resources, "What leaks and advice held when they were found."]
    regained: Annotated[Resources, "What clearing freed."]
    quarantined_bytes: Annotated[int, "Cleared, but not yet freed."]
    findings_omitted: Annotated[int, "Counted here, but not listed."]


class Totals(_Totals, total=False):
    submitters: Annotated[dict[str, Charge], "Only of one host or node: whom the negotiator charges for lost cores."]


class Leaks(TypedDict):
    """All that was found of one kind, also beyond the cap."""

    summary: Totals
    due: int  # proved, and held back by nothing on the host
    leaks: str  # for the plan, a line each: the id, a space, and a description


class _KindAnswer(Leaks):
    findings: list[ListedFinding]
    suspect_ids: str  # with spaces between them
    leaked_jobs: int  # these two are for the pool's budget
    live_jobs: int
    excluded: dict[str, int]  # by rule, how many leaks it protects


class KindAnswer(_KindAnswer, total=False):
    nodes: dict[str, Leaks]  # for a kind of the pool: the same again, by the machine that it is about
    selected_jobs: list[list[str]]  # under only_jobs: each job with a selected leak, listed or not, and its schedd
    for_pool_host: str  # what this node may not do itself: after a look, queries; after a clearing, vacates


class Installed(TypedDict):
    version: str
    machine: str
    daemons: list[str]


class HTCondor(Installed):
    collector_host: str | None  # None where the configuration cannot be read


class Request(TypedDict):
    options: dict[str, Any]  # as the modules take them; those that are left out have their defaults


class _LookRequest(Request):
    kinds: dict[str, dict[str, Any]]  # each with its own options


class LookRequest(_LookRequest, total=False):
    carried: str  # what a host of the pool has answered to this node's `for_pool_host`


class NodeRequest(Request):
    """To a host of the pool, on behalf of a node."""

    from_node: str  # its `for_pool_host`


class SurveyRequest(LookRequest):
    """Changes nothing."""

    leaves_to_pool: bool  # kinds that need other hosts' daemons give a question, in place of asking them


class Survey(TypedDict):
    htcondor: HTCondor | None
    kinds: dict[str, KindAnswer]
    questions: dict[str, str]  # by kind, as JSON
    collectors: dict[str, str]  # for each entry of COLLECTOR_HOST that answers, what that collector calls itself
    can_query_pool: bool
    lacks_psutil: bool
    switched_off: str | None  # the note in the marker file
    not_checked: list[str]  # kinds that can occur here, and that the host's system has no cleaner for


class PoolRequest(Request):
    """Sent to one host of a pool, which asks each schedd and the collector once for all. Changes nothing."""

    questions: dict[str, dict[str, str]]  # by kind and host; for a kind of the pool, `null` from the host itself


class Account(TypedDict):
    name: Annotated[str, "An accounting group or, in a pool without groups, a submitter."]
    quota_cpus: Annotated[float | None, "Its effective quota. Null for a submitter."]
    charged_cpus: Annotated[float, "What the negotiator charged it for before anything was cleared."]
    idle_jobs: int
    excess_cpus: Annotated[float, "How far that charge must fall before the negotiator starts its next idle job."]


class PoolOverview(TypedDict):
    """What the collector lists, so that a run over some hosts knows how much of the pool they are."""

    machines: list[str]
    jobs: dict[str, dict[str, int]]  # by subsystem and machine
    elsewhere: dict[str, list[int]]  # by kind: the leaked and the live jobs on nodes that had no question
    accounts: list[Account]


class PoolAnswer(TypedDict):
    hosts: dict[str, dict[str, KindAnswer | None]]  # by host and kind; None where the host must look for itself
    overview: PoolOverview


class ClearRequest(LookRequest):
    clear: list[str]  # those of the kinds that may be cleared; the others can hold their leaks
    along: list[str]  # of those others, the ones whose leaks may go where they hold one
    seen_before: str  # the suspects' ids of the earlier look, with spaces between them


class Clearing(TypedDict):
    kinds: dict[str, KindAnswer]


class Suspect(TypedDict):
    kind: str
    machine: str  # these two are in small letters
    daemon: str  # the name of its startd or schedd
    subject: str


class WatchedNodes(TypedDict):
    """How many startds show each state of the check that the playbook watch installs."""

    clean: int
    reporting: int
    stale: int
    not_watched: int


class Watched(TypedDict):
    nodes: WatchedNodes
    reported: dict[str, int]  # by machine that reports something, its leaks
    jobs_on_clean_nodes: int


class TriageAnswer(TypedDict):
    """To a LookRequest, from one host for its whole pool. Changes nothing."""

    survey: Survey  # of the host itself, but with what is healthy or unknown in the whole pool
    suspects: list[Suspect]
    watch: Watched | None  # None if none of its kinds was asked for
    overview: PoolOverview


class ExplainRequest(LookRequest):
    subject: str  # a job id, a slot, a user or a group


class Topic(TypedDict):
    """One thing that the subject can mean, such as the job of that id on one schedd."""

    title: str
    selection: dict[str, list[str]]  # the fields of a Selection
    facts: list[str]  # sentences
    analysis: str  # the arguments with which condor_q analyses its jobs; empty if it has none


class Explanation(TriageAnswer):
    """Its suspects are where to look. Of the overview it has only the accounts, and of the survey nothing."""

    topics: list[Topic]
    doubts: list[str]  # sentences about what could not be asked
