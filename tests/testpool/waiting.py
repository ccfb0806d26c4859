"""Waiting for daemons, which do nothing at once."""

import time

LONG_WAIT = 30
nudges = {}  # by pool: what to do whenever a wait has grown long


def until(condition, what, timeout=240):
    """The first true value of `condition()`. Each look costs a login, so a long wait looks less often."""
    started = time.monotonic()
    deadline, next_nudge = started + timeout, started + LONG_WAIT
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        if time.monotonic() > next_nudge:
            next_nudge += LONG_WAIT
            for nudge in list(nudges.values()):
                nudge()
        time.sleep(min(2.0, 0.4 + (time.monotonic() - started) / 8))
