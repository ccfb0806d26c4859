"""The command line of the installed check."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

from .._core import results
from .._core.text import counted
from . import outputs
from .check import Checked, check

STATES = ("OK", "WARNING", "CRITICAL", "UNKNOWN")  # by exit status, as monitoring checks have them
OK, WARNING, CRITICAL, UNKNOWN = range(4)
MOST_LISTED = 200


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(UNKNOWN, f"{self.prog}: {message}\n")  # the usual 2 would mean leaks


def main(settings: Mapping[str, Any], arguments: Sequence[str]) -> int:
    parser = _Parser(
        description="Says what HTCondor's jobs have left on this host, and clears nothing.",
        epilog="exit status: 0 nothing found, 1 only advice, 2 leaks, 3 not all could be checked",
    )
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print findings and totals as JSON")
    forms.add_argument("--publish", action="store_true", help="write the counts for the startd, as the timer does")
    chosen = parser.parse_args(arguments)
    checked = check(settings)
    if chosen.publish:
        try:
            outputs.publish(checked, settings["metrics_dir"])
        except OSError as error:
            parser.error(f"could not publish: {error}")
        return OK
    lines = [json.dumps(as_data(checked), indent=2)] if chosen.json else as_lines(checked)
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    return status_of(checked)


def status_of(checked: Checked) -> int:
    ranked = ((CRITICAL, "leak"), (UNKNOWN, "unknown"), (WARNING, "advice"))
    return next((status for status, verdict in ranked if checked.count(verdict)), OK)


def as_data(checked: Checked) -> dict[str, Any]:
    by_kind = {kind: results.result_of(look, checked.host, MOST_LISTED) for kind, look in checked.looks.items()}
    return {
        "format_version": 1,
        "host": checked.host,
        "checked_at": checked.time,
        "status": STATES[status_of(checked)].lower(),
        "summary": results.add_up(own["summary"] for own in by_kind.values()),
        "kinds": {kind: own["summary"] for kind, own in by_kind.items()},
        "findings": [finding for own in by_kind.values() for finding in own["findings"]],
    }


def as_lines(checked: Checked) -> Iterator[str]:
    """The first is the one that monitoring shows, with its figures after the bar."""
    leaks, advice, unknown = map(checked.count, ("leak", "advice", "unknown"))
    what = f"in {', '.join(checked.looks)}" if checked.looks else "as no daemon here runs jobs"
    yield (
        f"POOLKEEPER {STATES[status_of(checked)]}: {counted(leaks, 'leak')}, {advice} advice, {unknown} unknown {what}"
        f" | leaks={leaks} advice={advice} unknown={unknown}"
    )
    for one in (one for one in as_data(checked)["findings"] if one["verdict"] != "kept"):
        owner = f" ({one['owner']})" if one["owner"] else ""
        # A job chooses some of these words, and monitoring takes what follows a bar for figures.
        yield f"{one['verdict']} {one['kind']} {one['subject']}{owner}: {one['evidence']}".replace("|", "\\x7c")
