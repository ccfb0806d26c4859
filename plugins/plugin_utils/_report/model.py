"""report.json, as types. The check of a saved report and docs/schemas are both made from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import Annotated, Any, Literal, TypedDict, get_args

from ...module_utils._core.findings import STOPS_WORK
from ...module_utils._core.results import OUTCOMES, add_up, is_blind
from ...module_utils._core.text import counted
from ...module_utils._protocol import Account, Code, Id, Installed, ListedFinding, Totals, WatchedNodes

FORMAT_VERSION: Literal[1] = 1
FILE_NAME = "report.json"
NOTHING_CHECKED = "Nothing could be checked; the report says why"
NOT_CHECKED = ("unreachable", "failed")

Report = Mapping[str, Any]  # a Document, for those who only read it
Time = Annotated[str, datetime]
Mode = Literal["audit", "check", "remediate"]
Status = Literal["checked", "no_htcondor", "unreachable", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)


class FindingTrend(TypedDict):
    state: Annotated[
        Literal["new", "persisting", "recurring"],
        "persisting: the same thing as before. recurring: another with the same host, kind, reason and owner.",
    ]
    first_seen: Time
    returns: Annotated[int, "In how many reports its cause has come back."]


class Restore(TypedDict):
    command: Annotated[str, "For a shell on the controller."]
    purge_after: Annotated[Time, "The first clean-up after it deletes for good, or an earlier one on a full disk."]


class Finding(ListedFinding, total=False):
    restore: Annotated[Restore, "Only in a report, for what went to the quarantine."]
    trend: Annotated[
        FindingTrend | None,
        "Only in a report: how it relates to the last one. Null for what is kept, and where that cannot be told.",
    ]


class _HTCondor(Installed):
    pool: Annotated[str | None, "As its collectors call themselves."]


class HTCondor(_HTCondor, total=False):
    collector_host: Annotated[str | None, "As this host spells them."]


class _Host(TypedDict):
    status: Annotated[Status, "Only checked and no_htcondor say anything about the host."]
    detail: Annotated[str, "Why it was not checked."]
    htcondor: HTCondor | None
    switched_off: Annotated[str | None, "The note in the marker file that switches cleaning off."]
    kinds: Annotated[dict[Code, Totals], "By kind."]


class Host(_Host, total=False):
    not_checked: Annotated[list[Code], "Kinds that can occur on this host, but were not looked for there."]
    not_named: Annotated[list[Code], "Kinds with leaks that stay, since condor_cleanup_clear does not name them."]


class Node(TypedDict):
    host: Annotated[str, "As its findings name it. It need not be among the hosts."]
    kind: Code
    asked_from: Annotated[str, "The host that queried the pool's daemons, and whose journal has the actions."]
    totals: Totals


class AccountingGroup(Account):
    pool: str
    is_submitter: bool
    leaked_cpus: Annotated[float, "Of those charged, what ghost slots and dead nodes held on the hosts of this run."]
    regained_cpus: Annotated[float, "Of those leaked, what clearing freed."]
    is_kept_waiting: Annotated[bool, "Whether the leaks that are left keep its next idle job from starting."]


class HostCounts(TypedDict):
    total: int
    checked: int
    no_htcondor: int
    unreachable: int
    failed: int


class Summary(Totals):
    kinds: Annotated[dict[Code, Totals], "By kind."]
    hosts: Annotated[HostCounts, "The number of hosts, by status."]


class PlanHeading(TypedDict):
    created_at: Time
    expires_at: Time
    listed: int


class ExceededBudget(TypedDict):
    kind: Code
    pool: str
    detail: str


class Exemption(TypedDict):
    rule: str
    reason: str
    until: str
    matched: int
    state: Literal["in_use", "unmatched", "expired"]


class Inventory(TypedDict):
    only_in_collector: list[str]
    only_in_inventory: list[str]


class Scope(TypedDict):
    selection: Annotated[str, "The same for runs that choose their hosts and kinds alike."]
    hosts: Annotated[int | None, "How many it chose. Null if it left none out."]
    kinds: Annotated[int | None, "How many it chose. Null if it left none out."]


class _Cause(TypedDict):
    host: str
    kind: str
    reason: str
    owner: str | None
    last_seen: Time


class Cause(_Cause):
    returns: int


class EarlierFinding(_Cause):
    id: Id
    subject: str
    verdict: str
    first_seen: Time


class Trend(TypedDict):
    previous_at: Time
    new: int
    persisting: int
    recurring: int
    gone: Annotated[list[EarlierFinding], "Leaks and advice of the last report that were looked for and are gone."]
    unverified: Annotated[list[EarlierFinding], "Those that this run could not look for. The next report has them."]
    causes: Annotated[list[Cause], "Recent causes, by which the next report tells what comes back."]


class PastRun(TypedDict):
    at: Time
    run_id: str
    lost_core_hours: Annotated[float, "Since the report before it."]
    regained_cpus: float


class History(TypedDict):
    since: Time
    keep_seconds: float
    lost_core_hours: Annotated[
        float, "An estimate. A new leak counts for half the time since the report before, and at most for its age."
    ]
    regained_core_hours: Annotated[float, "An estimate. Each freed core counts from its clearing, for up to a day."]
    runs: Annotated[list[PastRun], "Those that found cores lost, or freed some. The oldest first."]


class _Part(TypedDict):
    generated_at: Time
    hosts: int


class Part(_Part, total=False):
    run_id: Annotated[str | None, "As the journals of its hosts have it."]


class Commands(TypedDict, total=False):
    controller: Annotated[str, "The machine on which to type them."]
    clear: Annotated[str, "Runs remediate as this run was run."]
    clear_named: Annotated[str, "Also names the kinds in not_named. Absent where hosts name different kinds."]
    copy_plan: str
    apply_plan: Annotated[str, "Applies that copy, and lifts the budgets."]
    plan_expires_at: Time


class _Document(TypedDict):
    format_version: Literal[1]
    generated_at: Time
    mode: Annotated[Mode, "check is remediate in check mode."]
    plan: Annotated[PlanHeading | None, "The approved plan that limited this run."]
    brakes: Annotated[list[ExceededBudget], "The pools' budgets that were passed."]
    exemptions: list[Exemption]
    inventory: Annotated[Inventory | None, "Null if the run left out some of the inventory, or no collector answered."]
    summary: Annotated[Summary, "Exact totals, also where findings were left out of the list."]
    hosts: Annotated[dict[str, Host], "By inventory name."]
    findings: list[Finding]


class Document(_Document, total=False):
    nodes: Annotated[list[Node], "The totals of what the pool's daemons say about a node, such as a dead one."]
    groups: Annotated[list[AccountingGroup], "Each without its subgroups. In a pool without groups, the submitters."]
    unvisited: Annotated[list[str], "Hosts that a plan did not need. What is listed of them is from the last report."]
    is_triage: Annotated[bool, "Whether only hosts with suspects were logged in to."]
    run_id: Annotated[str, "As in the hosts' journals. The same for each batch of a play with serial."]
    operator: Annotated[str | None, "Who started the run: the controller's user and host, or the user in AWX."]
    awx_job: str | None
    history: Annotated[History | None, "Over the time for which reports are kept. Null if none are."]
    watch: Annotated[WatchedNodes, "In a triage, how many startds show each state of the check of watch."]
    last_success_at: Annotated[Time | None, "The last run that checked something and in which no action failed."]
    scope: Annotated[Scope, "What the run set out to cover, by which a partial run knows a wider report."]
    trend: Annotated[Trend | None, "The comparison with the last report, over listed findings. Null if there was none."]
    notes: Annotated[list[str], "What a reader should know about this report, such as why it was not compared."]
    commands: Annotated[Commands | None, "What can be run next. Null in AWX. A playbook of your own gets none."]
    merged_from: Annotated[list[Part], "The parts of a merged report."]


def document(
    *,
    generated_at: str,
    mode: Mode,
    plan: PlanHeading | None,
    exceeded_budgets: Iterable[ExceededBudget],
    exemptions: list[Exemption],
    inventory: Inventory | None,
    kinds: Iterable[str],
    hosts: dict[str, Host],
    nodes: list[Node],
    findings: list[Any],
) -> Document:
    """With a summary that agrees with the hosts and nodes. `kinds` are those that were looked for."""
    return {
        "format_version": FORMAT_VERSION,
        "generated_at": generated_at,
        "mode": mode,
        "plan": plan,
        "brakes": list({(one["pool"], one["kind"]): one for one in exceeded_budgets}.values()),
        "exemptions": exemptions,
        "inventory": inventory,
        "summary": summary_of(kinds, hosts, nodes),
        "hosts": hosts,
        "nodes": nodes,
        "findings": findings,
    }


def summary_of(kinds: Iterable[str], hosts: Mapping[str, Host], nodes: Iterable[Node]) -> Summary:
    parts: dict[str, list[Totals]] = {kind: [] for kind in kinds}
    of_hosts = (entry for host in hosts.values() for entry in host["kinds"].items())
    for kind, totals in (*of_hosts, *((node["kind"], node["totals"]) for node in nodes)):
        parts.setdefault(kind, []).append(totals)
    by_kind = {kind: add_up(own) for kind, own in parts.items()}
    statuses = [host["status"] for host in hosts.values()]
    counts: Any = {"total": len(hosts), **{status: statuses.count(status) for status in STATUSES}}
    return {**add_up(by_kind.values()), "kinds": by_kind, "hosts": counts}


def time_of(text: str) -> datetime:
    time = datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00"))
    if time.tzinfo is None:
        raise ValueError("no time zone")
    return time.astimezone(timezone.utc)


def without_outcome(totals: Mapping[str, int]) -> int:
    """How many leaks nothing was done about."""
    return totals["leak"] - sum(totals[outcome] for outcome in OUTCOMES)


def hosts_with_nodes(report: Report) -> dict[str, Any]:
    """The report's hosts, each also with what the pool says about it. A node outside the run counts as not reached."""
    hosts = dict(report["hosts"])
    for node in report.get("nodes") or ():
        host = hosts.get(node["host"]) or {"status": "unreachable", "detail": "it is not in this run", "kinds": {}}
        totals = add_up(filter(None, (host["kinds"].get(node["kind"]), node["totals"])))
        hosts[node["host"]] = {**host, "kinds": {**host["kinds"], node["kind"]: totals}}
    return hosts


def found_by(finding: Mapping[str, Any]) -> str:
    """The host that looked."""
    return str((finding.get("details") or {}).get("asked_from", finding["host"]))


def has_checked_something(report: Report) -> bool:
    return any(not is_blind(totals) for host in report["hosts"].values() for totals in host["kinds"].values())


def failure(report: Report, fail_on: Sequence[str], must_have_checked: bool = True) -> str | None:
    """Why the playbook must exit non-zero, if it must."""
    summary = report["summary"]
    counts = {verdict: summary[verdict] for verdict in fail_on}
    if "leak" in counts:
        counts["leak"] -= summary["cleared"]
    if "unknown" in counts:
        counts["unknown"] += sum(summary["hosts"][status] for status in NOT_CHECKED)
    reasons = [f"{counted(summary['failed'], 'leak')} could not be cleared"] if summary["failed"] else []
    reasons += [f"condor_cleanup_fail_on has {verdict}, of which there are {n}" for verdict, n in counts.items() if n]
    if report["mode"] != "audit":
        stuck = (one for one in report["findings"] if one["outcome"] == "held_back" and one["details"].get(STOPS_WORK))
        reasons += [f"{one['subject']} on {one['host']} stops its daemon, and was held back" for one in stuck]
    if must_have_checked and not has_checked_something(report):
        reasons.append(NOTHING_CHECKED)
    return "; ".join(reasons) or None
