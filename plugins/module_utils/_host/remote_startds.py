"""Asking other hosts' startds, many of which may be dead."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from .._errors import NoAnswerError
from .classads import Ad
from .installation import Installation
from .startd import Startd

AT_ONCE = 32
PATIENCE_SECONDS = 10
MOST_ASKED = 256  # of startds that may all be dead, so that a look ends within 80 s


def answering_slots(condor: Installation, addresses: Iterable[str]) -> dict[str, list[Ad]]:
    """By address, the slots of each startd that answers."""
    impatient = condor.with_timeout(min(condor.timeout, PATIENCE_SECONDS))
    answers = {}

    def ask(address: str) -> None:
        with suppress(NoAnswerError):
            answers[address] = Startd(impatient, address).slots()

    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(ask, {address for address in addresses if address.startswith("<")}))
    return answers
