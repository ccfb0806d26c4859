"""The module condor_journal_info: what was done on this host, when, and by whom."""

from __future__ import annotations

import heapq
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

from .._core import options, values
from .._core.exclusions import is_named
from .._core.findings import Origin
from .._core.options import Option, Options
from .._core.selection import Selection, job_ids, names
from .._core.text import all_printable, counted, printable
from .._deadlines import checkpoint
from .._errors import BadOptionError, PoolkeeperError
from . import journal_files
from .journal_files import Entry, Reader

CONFIGURE, QUARANTINE = "configure", "quarantine"  # the kinds of entries that are about no leak
MOST_RUNS = 100
Dated = tuple[datetime, int, Entry]  # with its place in the files, for those of one second


def _moment(name: str, value: object) -> datetime:
    with suppress(BadOptionError):
        if ago := values.age(name, value):
            return datetime.now(timezone.utc) - timedelta(seconds=ago)
    with suppress(ValueError, OverflowError):
        if "-" in str(value):
            return journal_files.time_in(str(value))
    raise values.refuse(
        name, value, "a time such as 2027-01-31 or 2027-01-31T06:00Z, or how long ago, such as 12h or 7d"
    )


def options_for(kinds: Iterable[str]) -> Options:
    known = (*kinds, CONFIGURE, QUARANTINE)
    moment, some = Option({"type": "str"}, _moment), Option({"type": "list", "elements": "str"}, names)
    return {
        "since": moment.described(
            "Only entries from this time on, as V(2027-01-31), V(2027-01-31T06:00Z), or how long ago, as V(12h) or "
            "V(7d). Without a zone it is the host's time, and a day stands for its start."
        ),
        "until": moment.described("Only entries before this time, which is written as O(since) is."),
        "kinds": some._replace(read=lambda name, value: values.choices(name, names(name, value), known)).described(
            f"Only these kinds of leak. V({CONFIGURE}) has changes of the configuration, and V({QUARANTINE}) what was "
            "restored or purged on request."
        ),
        "owners": some.described("Only what these users owned, as names or shell patterns."),
        "jobs": Option({"type": "raw"}, job_ids).described(
            "Only what these jobs left, as V(12.0), V(12) or V(ap1.example.org#12.0), in a list or with commas."
        ),
        "runs": some.described("Only the runs with these ids, as the report's C(run_id) has them."),
        "paths": options.as_given(type="list", elements="path").described(
            "Files to read in place of the host's own journal, such as copies from other hosts, Windows ones too. "
            "Shell patterns are expanded. A folder stands for its C(journal.jsonl) and the rotated copies of that."
        ),
        "max_entries": Option({"type": "int", "default": 100}, values.count).described(
            "The most entries to return, of which the newest are chosen. Totals stay exact."
        ),
    }


def read_journal(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    since, until = settings["since"], settings["until"]
    if since and until and since >= until:
        raise BadOptionError("since must be earlier than until")
    reader, tally = Reader(), _Tally()
    try:
        paths = journal_files.of_host() if settings["paths"] is None else journal_files.named(settings["paths"])
        entries = (one for path in sorted(paths, key=os.path.getmtime) for one in reader.entries(path))
        wanted = ((time, one) for time, entry in entries if _is_wanted(one := _in_todays_form(entry), settings))
        within = (one for one in _last_words(wanted) if (since or one[0]) <= one[0] and not (until and one[0] >= until))
        newest = heapq.nlargest(settings["max_entries"] + 1, map(tally.add, within))[: settings["max_entries"]]
    except PermissionError as error:
        raise PoolkeeperError(f"Only root can read {error.filename}; use become.") from error
    warnings = [f"{path} has {counted(n, 'line')} that cannot be read." for path, n in reader.skipped.items()]
    warnings += [f"The rest of {path} cannot be read: {why}." for path, why in reader.cut_short.items()]
    return {
        "entries": all_printable([dated[2] for dated in newest]),
        "runs": all_printable(tally.runs()),
        "summary": {**tally.summary(), "entries_omitted": tally.entries - len(newest)},
        "files": list(map(printable, paths)),
        "is_whole": not warnings,
        "warnings": list(map(printable, warnings)),
    }


def _in_todays_form(entry: Entry) -> Entry:
    """Earlier releases gave some owners with their domain, and the job only among the details."""
    details = entry["details"] if isinstance(entry.get("details"), dict) else {}
    schedd, __, rest = str(details.get("global_job_id") or "").partition("#")
    owner, __, domain = (entry.get("owner") or "").partition("@")
    return {
        **dict.fromkeys(("operator", "awx_job", "plan")),
        **entry,
        "kind": entry.get("kind") or (CONFIGURE if entry["event"].startswith("configur") else QUARANTINE),
        "owner": owner or None,
        "owner_domain": entry.get("owner_domain") or domain or None,
        "job": entry.get("job") or str(details.get("job_id") or rest.partition("#")[0]) or None,
        "schedd": entry.get("schedd") or str(details.get("schedd") or schedd) or None,
    }


def _is_wanted(entry: Entry, settings: Mapping[str, Any]) -> bool:
    if any(settings[f"{key}s"] and entry[key] not in settings[f"{key}s"] for key in ("kind", "run")):
        return False
    if settings["owners"]:
        owner = "@".join(map(str, filter(None, (entry["owner"], entry["owner_domain"]))))
        if not (owner and any(is_named(owner, pattern) for pattern in settings["owners"])):
            return False
    return not Selection(jobs=settings["jobs"]).misses(Origin(job=entry["job"] or "", schedd=entry["schedd"] or ""))


def _last_words(entries: Iterable[tuple[datetime, Entry]]) -> Iterator[Dated]:
    """Each action once: its outcome, or its intent if the run was killed. Rotation can part the two, or repeat them."""
    begun: dict[tuple[str, ...], Dated] = {}
    ended: dict[tuple[str, ...], tuple[object, ...]] = {}  # another host may finish what has failed
    for place, (time, entry) in enumerate(entries):
        checkpoint()
        action = (entry["run"], str(entry.get("host")), entry.get("id") or f"{entry['event']} {entry.get('path')}")
        if entry["event"] == "intent":
            if action not in ended:
                begun[action] = time, place, entry
        elif entry.get("outcome") not in ended.get(action, ()):
            ended[action] = (*ended.get(action, ()), entry.get("outcome"))
            begun.pop(action, None)
            yield time, place, entry
    yield from begun.values()


class _Tally:
    def __init__(self) -> None:
        self.entries = 0
        self._kinds: dict[str, Counter[str]] = {}
        self._runs: dict[str, tuple[datetime, dict[str, Any]]] = {}

    def add(self, dated: Dated) -> Dated:
        time, __, entry = dated
        ending = {"intent": "unfinished", "outcome": entry.get("outcome") or "none"}.get(entry["event"], entry["event"])
        self.entries += 1
        self._kinds.setdefault(entry["kind"], Counter())[str(ending)] += 1
        heading = {key: entry[key] for key in ("run", "time", "operator", "awx_job", "plan")}
        last, run = self._runs.get(entry["run"], (time, {**heading, "entries": 0}))
        self._runs[entry["run"]] = max(last, time), {**(heading if time > last else run), "entries": run["entries"] + 1}
        return dated

    def runs(self) -> list[dict[str, Any]]:
        return [run for __, run in sorted(self._runs.values(), key=lambda one: one[0])[::-1][:MOST_RUNS]]

    def summary(self) -> dict[str, Any]:
        kinds = {kind: dict(endings) for kind, endings in self._kinds.items()}
        return {"entries": self.entries, "runs": len(self._runs), "kinds": all_printable(kinds)}
