"""The administrator's own access to the quarantine: list, restore, purge."""

from __future__ import annotations

import os
import socket
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from typing import Any

from ansible.module_utils.common.warnings import warn

from ..._core import options, values
from ..._core.journal import Journal
from ..._core.lock import host_lock
from ..._core.text import all_printable, counted, printable
from ..._deadlines import checkpoint
from ..._errors import BadOptionError, CancelledError, PoolkeeperError
from ..runs import installations
from ..shared.spool_options import ALTERNATE_ROOTS
from .quarantine import Item, Quarantine
from .roots import roots_of

Stored = tuple[Quarantine, Item]
OPTIONS = {
    **options.HTCONDOR,
    "state": options.as_given(type="str", choices=["listed", "restored", "purged"], default="listed").described(
        "V(listed) changes nothing. V(restored) puts entries back with their owner, mode and times, and never "
        "replaces anything. V(purged) deletes entries for good."
    ),
    "ids": options.selection().described("Ids of entries, which are those of the findings that were quarantined."),
    "paths": options.selection()
    ._replace(read=values.absolute_paths)
    .described("Shell patterns for the original paths, or for a folder above them. V(/) selects everything."),
    "owners": options.selection().described("Shell patterns for the owners' account names."),
    "alternate_roots": ALTERNATE_ROOTS,
    "max_entries": options.SWEEP["max_findings"].described(
        "The most entries to return. Totals stay exact, and every selected entry is still acted on."
    ),
}


def manage(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    state = settings["state"]
    selection = {name: settings[name] for name in ("ids", "paths", "owners") if settings[name] is not None}
    if state != "listed" and not selection:
        raise BadOptionError(f"state={state} needs ids, paths or owners; paths=/ selects everything")
    if os.geteuid() != 0:
        raise PoolkeeperError("Only root can read the quarantine; use become")
    quarantines = _quarantines(settings)
    if state == "listed" or check_mode:
        outcome = {"listed": "none", "restored": "would_restore", "purged": "would_purge"}[state]
        entries = [_entry(stored, outcome) for stored in _selected(quarantines, selection)]
    else:
        with host_lock(settings["timeout"]):
            entries = _act(_selected(quarantines, selection), state)
            for quarantine in quarantines:
                quarantine.drop_empty_batches()
    damaged = [printable(f"{batch} is left alone: {why}") for one in quarantines for batch, why in one.damaged.items()]
    return {**_result(entries, settings["max_entries"]), "damaged": damaged}


def _quarantines(settings: Mapping[str, Any]) -> list[Quarantine]:
    found: dict[str, Quarantine] = {}
    for condor in installations(settings):
        if condor.label and condor.doubt:
            warn(printable(f"Not looked at: {condor.doubt}."))
        elif condor.exists:
            for root in roots_of(condor, () if condor.label else settings["alternate_roots"]):
                if not root.runs_on:
                    found.setdefault(root.path, Quarantine(root.path, condor.config))
    return list(found.values())


def _selected(quarantines: Sequence[Quarantine], selection: Mapping[str, Sequence[str]]) -> list[Stored]:
    """The newest first: of two copies of one path, that is the one to restore."""

    def is_selected(quarantine: Quarantine, item: Item) -> bool:
        path = os.path.join(quarantine.root, item.relative_path)
        tests = {
            "ids": lambda wanted: wanted == item.id,
            "owners": lambda wanted: fnmatchcase(item.owner, wanted),
            "paths": lambda wanted: fnmatchcase(f"{path}/", f"{os.path.realpath(wanted).rstrip('/')}/*"),
        }
        return all(any(map(tests[name], wanted)) for name, wanted in selection.items())

    found = [(one, item) for one in quarantines for item in one.items() if is_selected(one, item)]
    return sorted(found, key=lambda stored: -stored[1].quarantined_at)


def _act(selected: Sequence[Stored], state: str) -> list[dict[str, Any]]:
    if not selected:
        return []
    journal = Journal()
    journal.write("intent", (_entry(stored, "none") | {"action": state} for stored in selected))
    entries = []
    for quarantine, item in selected:
        try:
            checkpoint()
            (quarantine.restore if state == "restored" else quarantine.purge)(item)
            entries.append(_entry((quarantine, item), state))
        except CancelledError as error:
            entries.append(_entry((quarantine, item), "failed", f"{error}. It was not attempted."))
        except OSError as error:
            entries.append(_entry((quarantine, item), "failed", f"{error.strerror or error}."))
    journal.write("outcome", (entry | {"action": state} for entry in entries))
    return entries


def _entry(stored: Stored, outcome: str, detail: str = "") -> dict[str, Any]:
    quarantine, item = stored
    entry: dict[str, Any] = all_printable(
        {
            "id": item.id,
            "host": socket.gethostname(),
            "path": os.path.join(quarantine.root, item.relative_path),
            "stored_at": item.stored_at,
            "owner": item.owner,
            "disk_bytes": item.disk_bytes,
            "quarantined_at": datetime.fromtimestamp(item.quarantined_at, timezone.utc).isoformat(timespec="seconds"),
            "restorable": item.is_whole,
            "evidence": item.evidence,
            "outcome": outcome,
            "outcome_detail": detail,
        }
    )
    return entry


def _result(entries: list[dict[str, Any]], most: int) -> dict[str, Any]:
    failed = [entry for entry in entries if entry["outcome"] == "failed"]
    moved = [entry for entry in entries if entry["outcome"] not in ("none", "failed")]
    listed = sorted(entries, key=lambda entry: entry["outcome"] != "failed")[:most]
    result = {
        "changed": bool(moved),
        "entries": listed,
        "summary": {
            "entries": len(entries),
            "disk_bytes": sum(entry["disk_bytes"] for entry in entries),
            "failed": len(failed),
            "entries_omitted": len(entries) - len(listed),
        },
        "diff": {"before": "".join(f"quarantined {entry['path']}\n" for entry in moved[:most]), "after": ""},
    }
    if failed:
        first = f"{failed[0]['path']}: {failed[0]['outcome_detail']}"
        result.update(failed=True, msg=f"{counted(len(failed), 'entry', 'entries')} failed. {first}")
    return result
