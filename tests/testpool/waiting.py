"""Waiting for daemons, which do nothing at once."""

import time


def until(condition, what, timeout=240):
    """The first true value of `condition()`. Each look costs a login, so a long wait looks less often."""
    started = time.monotonic()
    deadline = started + timeout
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        time.sleep(min(2.0, 0.4 + (time.monotonic() - started) / 8))
