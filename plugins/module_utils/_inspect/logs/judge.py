"""From log lines to findings. Nothing here touches a host, so the controller can judge lines that one has sent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime

from ..._core.findings import Finding, Look, stable_id
from ..._core.listing import a_few
from ..._core.text import counted, shortened
from ..._host.config import Config
from . import lines
from .tally import Group, Tally
from .times import Clock

KIND = "log_fault"
DEFAULT_WINDOW = "24h"
EXAMPLE_LENGTH = 400
SKIP_ENDED = "group_skip_ended"
NOTHING_TO_DO = "There is nothing to do."


def judge_lines(
    host: str,
    by_path: Mapping[str, Iterable[str]],
    now: datetime,
    since: datetime | None = None,
    time_format: str = "",
    starter: Config | None = None,
) -> Look:
    """For each log, its lines that hold one of `signatures.NEEDLES`, in order. Times are the host's local ones."""
    tally, clock = Tally(since, starter), Clock(now, time_format)
    matched = [tally.add(path, (lines.parse(line, clock) for line in own)) for path, own in by_path.items()]
    return Look(findings_of(tally, host), healthy=matched.count(0))


def findings_of(tally: Tally, host: str) -> list[Finding]:
    return [_finding(group, host) for group in tally.groups]


def _finding(group: Group, host: str) -> Finding:
    signature = group.signature
    first, last = (moment.isoformat() if moment else None for moment in (group.first, group.example.time))
    when = "" if not first else f" at {first}" if first == last else f" from {first} to {last}"
    where = "".join(f", {_some(noun, group.seen[f'{noun}s'])}" for noun in ("slot", "job") if group.seen[f"{noun}s"])
    example = shortened(group.example.text, EXAMPLE_LENGTH)
    has_ended = signature.lasts and group.has_ended
    advice = f"The negotiator has since stopped doing so. {NOTHING_TO_DO}" if has_ended else signature.advice
    return Finding(
        id=stable_id(KIND, host, signature.reason, group.key),
        kind=KIND,
        subject=shortened(group.key, EXAMPLE_LENGTH) or group.seen["files"][0],
        verdict="kept" if has_ended else signature.verdict,
        reason=SKIP_ENDED if has_ended else signature.reason,
        evidence=f"{signature.meaning} Logged {counted(group.count, 'time')}{when}{where}: `{example}`. {advice}",
        details={
            **{name: shortened(value, EXAMPLE_LENGTH) for name, value in group.fields.items()},
            **{name: values for name, values in group.seen.items() if values or name in ("slots", "jobs")},
            "count": group.count,
            "first_seen": first,
            "last_seen": last,
            "example": example,
            "meaning": signature.meaning,
            "advice": advice,
        },
        is_settled=True,
    )


def _some(noun: str, names: list[str]) -> str:
    return f"{noun}{'s' if len(names) > 1 else ''} {a_few(names)}"
