"""What a reader is told first. The terminal, the page and the Markdown agree because all take it from here."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Callable, NamedTuple

from ...module_utils._core.findings import Cost
from ...module_utils._core.policy import NOT_SELECTED
from ...module_utils._core.text import counted
from .caveats import TooYoung, about_windows, not_attributed, not_looked_for
from .model import NOT_CHECKED, Report, has_checked_something, hosts_with_nodes
from .states import FOR_A_PERSON, STILL_THERE, States, weight
from .states import WORDS as STATE_WORDS
from .trend import FOLLOWED, pools_of
from .words import OUTCOME_WORDS, STATUS_WORDS, TITLES, at_least, moment, some

Finding = Mapping[str, Any]


class Group(NamedTuple):
    """Findings with one cause: a schedd that is down says the same on every node."""

    state: str
    example: Finding
    text: str
    extent: str  # such as "40 findings on 12 hosts"
    selection: Mapping[str, str]  # the filter that shows them


class Gap(NamedTuple):
    """Hosts that were not checked, or only in part."""

    what: str
    hosts: list[str]
    example: str = ""


class Share(NamedTuple):
    """One host's or owner's part in the leaks and the advice."""

    name: str
    leaks: int
    advice: int
    lost: Mapping[str, float]
    weight: float = 0  # its mean share of the findings and of each resource


class Remark(NamedTuple):
    about: str  # fixed words, which need no escaping
    text: str  # may come from a host or a job


def user_of(finding: Finding) -> str:
    """Slots have an owner with a domain, files and processes one without."""
    return str(finding.get("owner") or "").partition("@")[0]


def _total(costs: Iterable[Mapping[str, float]]) -> dict[str, float]:
    listed = list(costs)
    return {name: round(sum(cost.get(name, 0) for cost in listed), 2) for name in Cost._fields}


def _ranked(shares: Iterable[Share]) -> list[Share]:
    """By share, so that a thousand small files do not outrank a node's worth of cores."""
    listed = [share for share in shares if share.leaks or share.advice]
    amounts = [(share.leaks + share.advice, *share.lost.values()) for share in listed]
    totals = [sum(column) for column in zip(*amounts)]
    weighed = [
        share._replace(weight=sum(part / total for part, total in zip(own, totals) if total) / sum(map(bool, totals)))
        for share, own in zip(listed, amounts)
    ]
    return sorted(weighed, key=lambda share: (-share.weight, share.name))


def _by(findings: Iterable[Finding], key: Callable[[Finding], Any]) -> list[list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
    return list(groups.values())


class Overview:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.summary: Mapping[str, Any] = report["summary"]
        self.trend: Mapping[str, Any] | None = report.get("trend")
        self.pool = some(sorted(pools_of(report)), 3)
        self.title = f"HTCondor pool {TITLES[report['mode']]}"
        self._hosts: Mapping[str, Any] = report["hosts"]
        self.hosts_with_nodes = hosts_with_nodes(report)
        self.states = States(report)
        self.too_young = TooYoung(report, self.hosts_with_nodes)
        self._followed = [finding for finding in report["findings"] if finding["verdict"] in FOLLOWED]

    @property
    def headline(self) -> str:
        summary = self.summary
        if not has_checked_something(self.report):
            return "Nothing could be checked" if summary["hosts"]["checked"] else "No HTCondor host could be checked"
        if not summary["leak"]:
            return self._no_leak
        leaking = sum(bool(share.leaks) for share in self.worst_hosts)
        found = f"{counted(summary['leak'], 'leak')} on {counted(leaking, 'host')}"
        if summary["cleared"] == summary["leak"]:
            return f"{found}, {'all ' if summary['leak'] > 1 else ''}cleared"
        words, total = {**OUTCOME_WORDS, "would_clear": "would be cleared"}, self.states.total
        words[NOT_SELECTED] = STATE_WORDS[NOT_SELECTED]
        if self.report["mode"] != "audit":
            words.update(left="left", leak="not looked at")  # on hosts that a plan had nothing for
        outcomes = ", ".join(f"{total[name]:,} {word}" for name, word in words.items() if total[name])
        return f"{found}: {outcomes}" if outcomes else found

    @property
    def _no_leak(self) -> str:
        if self.too_young.words:
            return f"No leak proved yet: {self.too_young.words}"
        if self.doubts:
            return "No leak found in what could be checked"
        return "No leak found in what was looked for" if not_looked_for(self.report) else "No leak found"

    @property
    def caveats(self) -> list[str]:
        """The sentences right below the headline. They hold no text from a host or a job."""
        unattributed = not_attributed(self.report, self.hosts_with_nodes)
        return [words for words in (self.too_young.sentence, unattributed, *not_looked_for(self.report)) if words]

    @property
    def needs(self) -> dict[str, int]:
        """How many findings wait for a person, by their label."""
        return {STATE_WORDS[name]: self.states.total[name] for name in FOR_A_PERSON if self.states.total[name]}

    @cached_property
    def doubts(self) -> dict[str, int]:
        """How many findings and hosts must not be taken for clean, by their label."""
        whole = sum(self.summary["hosts"][status] for status in NOT_CHECKED)
        partly = sum(bool(host.get("not_checked")) for host in self._hosts.values() if host["status"] == "checked")
        counts = {
            "unknown": self.summary["unknown"],
            f"{'host' if whole == 1 else 'hosts'} not checked": whole,
            f"{'host' if partly == 1 else 'hosts'} partly checked": partly,
        }
        return {words: count for words, count in counts.items() if count}

    @property
    def is_unsure(self) -> bool:
        """Something that should have been checked was not."""
        unchecked = self.summary["unknown"] or any(self.summary["hosts"][status] for status in NOT_CHECKED)
        return bool(unchecked) or not has_checked_something(self.report)

    @property
    def is_quiet(self) -> bool:
        """Nothing is left for anybody to do."""
        return not (self.is_unsure or self.needs or self.summary["leak"] > self.summary["cleared"])

    @property
    def for_a_person(self) -> list[Group]:
        return [*self._ended("failed"), *self._ended("held_back"), *self._judged("advice")]

    @property
    def unknowns(self) -> list[Group]:
        return self._judged("unknown")

    def _ended(self, outcome: str) -> list[Group]:
        own = (finding for finding in self._followed if self.states.of(finding) == outcome)
        return self._groups(own, outcome, "outcome_detail", ("kind", "outcome", "outcome_reason"))

    def _judged(self, verdict: str) -> list[Group]:
        own = (finding for finding in self.report["findings"] if finding["verdict"] == verdict)
        return self._groups(own, verdict, "evidence", ("kind", "verdict", "reason"))

    def _groups(self, findings: Iterable[Finding], state: str, text: str, keys: Sequence[str]) -> list[Group]:
        groups = _by(findings, lambda finding: tuple(finding[key] for key in keys))
        shares = (Share(str(at), len(own), 0, _total(one["cost"] for one in own)) for at, own in enumerate(groups))
        worst_first = (groups[int(share.name)] for share in _ranked(shares))
        return [
            Group(state, own[0], own[0][text], self._extent(own), {key: own[0][key] for key in keys})
            for own in worst_first
        ]

    def _extent(self, group: Sequence[Finding]) -> str:
        hosts = len({finding["host"] for finding in group})
        where = f" on {hosts:,} hosts" if hosts > 1 else ""
        return f"{at_least(group, self.hosts_with_nodes)}{counted(len(group), 'finding')}{where}"

    @property
    def gaps(self) -> list[Gap]:
        gaps = []
        for status in NOT_CHECKED:
            if names := [name for name, host in self._hosts.items() if host["status"] == status]:
                gaps.append(Gap(STATUS_WORDS[status], names, f"{names[0]}: {self._hosts[names[0]]['detail']}"))
        partly = defaultdict(list)
        for name, host in self._hosts.items():
            if host["status"] == "checked" and host.get("not_checked"):
                partly[", ".join(host["not_checked"])].append(name)
        return gaps + [Gap("partly checked", names, f"Not looked for: {kinds}") for kinds, names in partly.items()]

    @cached_property
    def worst_hosts(self) -> list[Share]:
        def share(name: str, kinds: Sequence[Mapping[str, Any]]) -> Share:
            leaks, advice = (sum(totals[verdict] for totals in kinds) for verdict in FOLLOWED)
            return Share(name, leaks, advice, _total(totals["lost"] for totals in kinds))

        return _ranked(share(name, list(host["kinds"].values())) for name, host in self.hosts_with_nodes.items())

    @cached_property
    def worst_hosts_now(self) -> list[Share]:
        """Without what was cleared. Those where an action failed or was held back come first."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (name, __), own in self.states.counts.items():
            counts[name] += own

        def remaining(share: Share) -> Share:
            kinds = self.hosts_with_nodes[share.name]["kinds"].values()
            freed = _total(totals["regained"] for totals in kinds)
            freed["disk_bytes"] += sum(totals["quarantined_bytes"] for totals in kinds)
            lost = {part: max(0, round(amount - freed[part], 2)) for part, amount in share.lost.items()}
            return share._replace(leaks=share.leaks - counts[share.name]["cleared"], lost=lost)

        ranked = _ranked(map(remaining, self.worst_hosts))
        return sorted(ranked, key=lambda one: [not counts[one.name][state] for state in ("failed", "held_back")])

    @property
    def costliest(self) -> list[Finding]:
        """The leaks that are still there and hold something."""
        own = (one for one in self._followed if self.states.of(one) in STILL_THERE and weight(one["cost"]))
        return sorted(own, key=lambda one: -weight(one["cost"]))

    @cached_property
    def worst_owners(self) -> list[Share]:
        def share(own: Sequence[Finding]) -> Share:
            leaks = sum(finding["verdict"] == "leak" for finding in own)
            return Share(user_of(own[0]), leaks, len(own) - leaks, _total(finding["cost"] for finding in own))

        return _ranked(map(share, _by(filter(user_of, self._followed), user_of)))

    @property
    def prevention(self) -> list[Group]:
        own = (finding for finding in self._followed if finding.get("prevention"))
        groups = self._groups(own, "prevention", "prevention", ("kind", "prevention"))
        return [one._replace(selection={**one.selection, "verdict": ",".join(FOLLOWED)}) for one in groups]

    @property
    def recurring(self) -> list[Group]:
        """Those that have come back most often are first."""
        own = [finding for finding in self._followed if (finding.get("trend") or {}).get("returns")]
        own.sort(key=lambda finding: -finding["trend"]["returns"])
        groups = self._groups(own, "recurring", "evidence", ("kind", "reason"))
        return sorted(groups, key=lambda group: -group.example["trend"]["returns"])

    @property
    def changes(self) -> dict[str, tuple[int, str]]:
        """Since the last report: for each state, its count and its label."""
        if not self.trend:
            return {}
        words = {"new": "new", "recurring": "came back", "persisting": "as before"}
        changes = {state: (self.trend[state], word) for state, word in words.items()}
        changes["gone"] = (len(self.trend["gone"]), "gone")
        if self.trend["unverified"]:
            changes["unverified"] = (len(self.trend["unverified"]), "not looked for")
        return changes

    @property
    def alarms(self) -> list[Remark]:
        return [Remark("Pool budget", f"{one['kind']}: {one['detail']}") for one in self.report["brakes"]]

    @property
    def remarks(self) -> list[Remark]:
        report, inventory = self.report, self.report.get("inventory") or {}
        plan, omitted, parts = report.get("plan"), self.summary["findings_omitted"], report.get("merged_from")
        hosts = self._hosts.items()
        remarks = [
            *(Remark("Note", note) for note in report.get("notes") or ()),
            *(Remark("Windows", sentence) for sentence in about_windows(report)),
            Remark("Plan", f"{counted(plan['listed'], 'leak')}, listed {moment(plan['created_at'])}" if plan else ""),
            Remark("Merged from", counted(len(parts), "report") if parts else ""),
            Remark("Counted, but not listed", counted(omitted, "finding") if omitted else ""),
            Remark(
                "Cleaning is switched off on",
                some(f"{name} ({host['switched_off']})" for name, host in hosts if host.get("switched_off")),
            ),
            *map(_exemption, sorted(report["exemptions"], key=lambda one: one["state"] == "in_use")),
            Remark("In the collector, not in the inventory", some(inventory.get("only_in_collector", ()), 50)),
            Remark("In the inventory, not in the collector", some(inventory.get("only_in_inventory", ()), 50)),
            Remark("Without HTCondor", some(name for name, host in hosts if host["status"] == "no_htcondor")),
        ]
        return [remark for remark in remarks if remark.text]


def _exemption(rule: Mapping[str, Any]) -> Remark:
    states = {"expired": "Exemption that has ended", "unmatched": "Exemption that matches nothing"}
    about = states.get(rule["state"], f"Exemption that spares {rule['matched']:,}")
    return Remark(about, f"{rule['rule']}, until {rule['until']}: {rule['reason']}")
