"""The look just before acting, for kinds that simply look at everything again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

from ..._core.findings import Finding
from ..._core.steps import Cleaner
from ..._errors import NoAnswerError


def last_look(
    cleaner: Cleaner, leaks: Sequence[Finding], unlisted: Callable[[Finding], Finding] = Finding.gone
) -> tuple[list[Finding], list[Finding]]:
    """The leaks that are still due, and the others as they end. `unlisted` ends one that the look no longer has."""
    try:
        now = {finding.id: finding for finding in cleaner.look({}).findings}
    except NoAnswerError as error:
        return [], [leak.unanswered(error) for leak in leaks]
    due, spared = [], []
    for leak in leaks:
        again = now.get(leak.id)
        if again is None or again.verdict != "leak":
            spared.append(again or unlisted(leak))
        elif again.before_queue and not leak.before_queue:  # the queue was lost just now
            spared.append(leak.changed())
        else:
            due.append(leak)
    return due, spared
