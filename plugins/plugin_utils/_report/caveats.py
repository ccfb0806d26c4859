"""What a report leaves open: what was not looked for, what is too young to tell, and what Windows hosts lack."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from ...module_utils._core.policy import NOT_SELECTED
from ...module_utils._core.selection import UNTOLD
from ...module_utils._core.text import counted, span
from ...module_utils._kinds.catalogue import KINDS
from ...module_utils._kinds.windows import WINDOWS_KINDS
from .model import Report, time_of, without_outcome
from .words import at_least, moment, some

DAEMON_WORDS = {"STARTD": "an execute point", "SCHEDD": "an access point"}


def not_looked_for(report: Report) -> list[str]:
    return list(_omissions(report)) if report["summary"]["hosts"]["checked"] else []


def _omissions(report: Report) -> Iterator[str]:
    chosen = report["summary"]["kinds"]
    looked = {kind for host in report["hosts"].values() for kind in (*host["kinds"], *(host.get("not_checked") or ()))}
    left = [kind for name, kind in KINDS.items() if name not in looked and not kind.is_of_windows]
    for daemon, words in DAEMON_WORDS.items():
        if names := [kind.name for kind in left if kind.name in chosen and kind.daemons == (daemon,)]:
            yield f"No host that was checked is {words}, so these were not looked for: {some(names)}."
    if (report.get("scope") or {}).get("kinds") and (names := [kind.name for kind in left if kind.name not in chosen]):
        yield f"{'Triage' if report.get('is_triage') else 'condor_cleanup_kinds'} leaves out {some(names)}."
    if watch := report.get("watch"):
        counts = (("clean", "clean"), ("reporting", "reporting something"), ("stale", "stale"))
        told = "".join(f"{watch[state]:,} {words}, " for state, words in counts)
        yield f"Nodes by the check of watch: {told}{watch['not_watched']:,} not watched."
    if missing := (report.get("inventory") or {}).get("only_in_collector"):
        yield f"Not in the inventory, and so not looked at: {counted(len(missing), 'machine')} of the pool."


def not_attributed(report: Report, hosts: Mapping[str, Any]) -> str:
    """Some of these may be what the run was narrowed to."""
    own = [
        one for one in report["findings"] if one["outcome_reason"] == NOT_SELECTED and UNTOLD in one["outcome_detail"]
    ]
    kinds = some(name for name in KINDS if any(one["kind"] == name for one in own))
    leaks = f"{at_least(own, hosts)}{counted(len(own), 'leak')}"
    return f"Of those not selected, {leaks} could not be attributed: {kinds}." if own else ""


def about_windows(report: Report) -> Iterator[str]:
    gaps = Counter(", ".join(host["not_checked"]) for host in report["hosts"].values() if host.get("not_checked"))
    for kinds, count in gaps.items():
        yield f"Not checked on {counted(count, 'Windows host')}: {kinds}."
    totals = report["summary"]["kinds"]
    if waiting := [kind.name for kind in WINDOWS_KINDS if kind.name in totals and without_outcome(totals[kind.name])]:
        yield (
            f"The playbook remediate clears {' and '.join(waiting)} only when condor_cleanup_clear names "
            f"{'them' if waiting[1:] else 'it'}, because the Windows cleaners have not run on real Windows. "
            "Run poolkeeper.htcondor.windows_self_check on one host first."
        )


class TooYoung:
    """The suspects that only their age keeps from being leaks."""

    def __init__(self, report: Report, hosts: Mapping[str, Any]) -> None:
        own = [one for one in report["findings"] if (one["verdict"], one["reason"]) == ("kept", "too_young")]
        waits = ((one.get("details") or {}).get("qualifies_in_seconds") for one in own)
        self._waits = sorted(wait for wait in waits if isinstance(wait, int) and 0 <= wait < 2**32)
        self._now = time_of(report["generated_at"])
        suspects = f"{at_least(own, hosts)}{counted(len(own), 'suspect')}"
        self.words = f"{suspects} {'is' if len(own) == 1 else 'are'} too young" if own else ""

    @property
    def sentence(self) -> str:
        if not self._waits:
            return self.words and f"Of those spared, {self.words}."
        first, last = (self._when(wait) for wait in (self._waits[0], self._waits[-1]))
        when = (
            f"the minimum age is reached {last}" if first == last else f"the first qualifies {first}, the last {last}"
        )
        return f"Of those spared, {self.words}: {when}."

    def _when(self, wait: int) -> str:
        at = self._now + timedelta(seconds=wait + 59)  # it is shown without its seconds
        return f"in {span(wait)} ({moment(at.isoformat())})"
