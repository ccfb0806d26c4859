"""What the playbook explain prints: the findings about one job, slot, user or group, and what to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._core.findings import VERDICTS, Origin
from ...module_utils._core.selection import Selection
from ...module_utils._core.text import counted
from ...module_utils._kinds.explain import ON_A_NODE
from ...module_utils._protocol import Topic
from . import groups
from .model import Report
from .plain_text import MOST_ROWS, more, section, wrapped
from .terminal import group_table
from .words import cost_words, some

Record = Mapping[str, Any]  # a finding, as the report has it
WayToMend = Callable[[Topic, Sequence[Record]], Iterator[str]]
LABELS = {"leak": "Leak", "advice": "Advice", "unknown": "Unknown", "kept": "Spared"}


def text_of(subject: str, topics: Sequence[Topic], report: Report, doubts: Sequence[str], mend: WayToMend) -> str:
    doubts = [*doubts, *_blind_spots(topics, report)]
    blocks = [section(topic["title"], list(_about(topic, report, bool(doubts), mend))) for topic in topics]
    if not topics:
        asked = "that answered " if doubts else ""
        blocks.append([f"No slot has a job {subject}, and no schedd {asked}has it in its queue or its recent history."])
    lines = [line for doubt in doubts[:MOST_ROWS] for line in wrapped(doubt, "")]
    blocks.append(section("Could not be checked", lines + more(len(doubts), "thing")))
    blocks.append([line for sentence in _extent(subject, topics, report) for line in wrapped(sentence, "")])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _about(topic: Topic, report: Report, has_doubts: bool, mend: WayToMend) -> Iterator[str]:
    own = [finding for finding in report["findings"] if _is_about(topic, finding)]
    own.sort(key=lambda finding: VERDICTS.index(finding["verdict"]))
    leaks = [finding for finding in own if finding["verdict"] == "leak"]
    yield from (line for fact in topic["facts"] for line in wrapped(fact, ""))
    yield _verdict(own, leaks, has_doubts)
    yield from _quotas(topic, report)
    for finding in own[:MOST_ROWS]:
        yield f"{LABELS[finding['verdict']]}: {finding['kind']}, {finding['subject']} on {finding['host']}"
        yield from wrapped(f"{finding['evidence']} {finding['outcome_detail']}")
    yield from more(len(own), "finding")
    if due := [leak for leak in leaks if leak["outcome"] == "none"]:
        yield from mend(topic, due)
    elif not leaks and topic["analysis"]:
        yield f"To see why a job waits, try `condor_q -better-analyze {topic['analysis']}`"


def _verdict(own: Sequence[Record], leaks: Sequence[Record], has_doubts: bool) -> str:
    if leaks:
        parts = {part for leak in leaks for part in leak["cost"]}
        lost = cost_words({part: sum(leak["cost"].get(part, 0) for leak in leaks) for part in parts})
        return counted(len(leaks), "leak") + (f": {lost}." if lost else ".")
    if any(finding["reason"] == "too_young" for finding in own):
        return "No leak is proved yet. Run this again when the suspect qualifies, or lower condor_cleanup_min_age."
    if has_doubts or any(finding["verdict"] == "unknown" for finding in own):
        return "No leak was found in what could be checked."
    return "Nothing is leaked."


def _quotas(topic: Topic, report: Report) -> Iterator[str]:
    """Only for a whole group: of any other's ghosts, some may be on hosts that were not looked at."""
    if topic["selection"].keys() == {"groups"}:
        selection = Selection(**topic["selection"])
        own = [one for one in report["groups"] if not selection.misses(_as_origin(one))]
        yield from (line for sentence in groups.sentences({"groups": own}) for line in wrapped(sentence, ""))
        yield from group_table(own, with_regained=False)


def _as_origin(group: Record) -> Origin:
    name = group["name"]
    return Origin(group=name.partition("@")[0].rpartition(".")[0] if group["is_submitter"] else name)


def _is_about(topic: Topic, finding: Record) -> bool:
    selection, details = Selection(**topic["selection"]), finding["details"]
    # Files and processes have an owner without a domain, and advice may name several jobs or slots.
    domain = finding.get("owner_domain") or next(iter(selection.owners or ()), "").partition("@")[2]
    origin = Origin(
        user=f"{finding['owner']}@{domain}" if finding["owner"] else "",
        schedd=finding.get("schedd") or details.get("schedd") or "",
        group=finding.get("group") or "",
    )
    jobs = [finding.get("job") or "", *details.get("largest_job_ids", ())]
    slots = details["slots"] if isinstance(details.get("slots"), list) else [finding.get("slot") or finding["subject"]]
    return any(not selection.misses(origin._replace(job=job, slot=slot)) for job in jobs for slot in slots)


def _blind_spots(topics: Sequence[Topic], report: Report) -> Iterator[str]:
    """What is unknown and of nobody in particular may be anybody's."""
    jobless = [one for one in report["findings"] if not (one.get("job") or any(_is_about(t, one) for t in topics))]
    for one in jobless:
        if one["verdict"] == "unknown":
            yield f"{one['kind']}, {one['subject']} on {one['host']}: {one['evidence']}"
    by_owner = all("owners" in topic["selection"] for topic in topics)
    untold = (one for one in jobless if _is_left_by_a_job(one) and not (by_owner and one["owner"]))
    for host, count in Counter(one["host"] for one in untold).items():
        yield f"{host} has {counted(count, 'finding')} whose job cannot be told. An audit lists them."
    if omitted := report["summary"]["findings_omitted"]:
        yield f"These hosts have {counted(omitted, 'more finding')}; raise condor_cleanup_max_findings to see them."


def _is_left_by_a_job(finding: Record) -> bool:
    return finding["verdict"] in ("leak", "advice") and finding["kind"] in ON_A_NODE


def _extent(subject: str, topics: Sequence[Topic], report: Report) -> Iterator[str]:
    looked = [f"{name} ({', '.join(host['kinds'])})" for name, host in report["hosts"].items() if host["kinds"]]
    yield f"Looked on {some(looked)}." if looked else "Only the pool's daemons were asked."
    if any({"owners", "groups"} & topic["selection"].keys() for topic in topics):
        yield "Only an audit finds processes and files that are left on other hosts."
    elif subject[0].isdigit() and "#" not in subject:
        yield f"For a job that has left the queue of another schedd, give SCHEDD#{subject}."
