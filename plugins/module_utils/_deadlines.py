"""Deadlines for work that a dead mount or a hung daemon could block for ever."""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeoutError
from typing import Callable, TypeVar

from ._errors import NoAnswerError

T = TypeVar("T")


def within(seconds: float, what: str, work: Callable[[], T]) -> T:
    """The result of `work`. A blocked system call cannot be interrupted, so a late one is left behind in its thread."""
    result: Future[T] = Future()

    def attempt() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        return result.result(seconds)
    except FutureTimeoutError:
        raise NoAnswerError(f"{what} took more than {seconds:g} s") from None


def wait_for(condition: Callable[[], bool], seconds: float, interval: float = 0.5) -> bool:
    """Whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(interval)
    return True
