"""Ending work early: when a dead mount or a hung daemon could block it for ever, and when nobody waits for it."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Callable, TypeVar

from ._errors import CancelledError, NoAnswerError

T = TypeVar("T")
TICK_SECONDS = 0.1  # how often a wait passes a checkpoint
WINDING_UP_SECONDS = 2


@dataclass
class Work:
    """The module's work as a whole."""

    why_cancelled: Callable[[], str | None] = lambda: None
    checkpoints: int = 0
    actions: int = 0  # signals, and commands that are not queries


WORK = Work()
_deadlines: ContextVar[tuple[tuple[float, str], ...]] = ContextVar("deadlines", default=())
_must_finish = ContextVar("must_finish", default=False)


def checkpoint() -> None:
    """A point at which stopping leaves nothing half done. Every query, action and wait begins with one."""
    WORK.checkpoints += 1
    if _must_finish.get():
        return
    if why := WORK.why_cancelled():
        raise CancelledError(why)
    for deadline, message in _deadlines.get():
        if time.monotonic() > deadline:
            raise _LateError(message)


class _LateError(CancelledError):
    """Ends a thread that `within` has left behind."""


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For work that would leave the host worse if it stopped half way."""
    token = _must_finish.set(True)
    try:
        yield
    finally:
        _must_finish.reset(token)


def within(seconds: float, what: str, work: Callable[[], T], winding_up: float = WINDING_UP_SECONDS) -> T:
    """The result of `work`. A blocked system call cannot be interrupted, so a late one is left behind in its thread.

    That thread ends at its next checkpoint. Work that is cancelled gets `winding_up` seconds to reach one.
    """
    result: Future[T] = Future()
    deadline, too_late = time.monotonic() + seconds, f"{what} took more than {seconds:g} s"

    def attempt() -> None:
        _deadlines.set((*_deadlines.get(), (deadline, too_late)))
        try:
            result.set_result(work())
        except _LateError as error:
            result.set_exception(NoAnswerError(too_late) if str(error) == too_late else error)
        except BaseException as error:
            result.set_exception(error)

    checkpoint()
    thread = threading.Thread(target=copy_context().run, args=(attempt,), daemon=True)
    thread.start()
    while True:
        thread.join(min(TICK_SECONDS, deadline - time.monotonic()))
        if result.done():
            return result.result()
        try:
            checkpoint()
        except CancelledError:
            thread.join(min(winding_up, deadline - time.monotonic()))
            raise
        if time.monotonic() >= deadline:
            raise NoAnswerError(too_late)


def pause(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    checkpoint()
    while (left := deadline - time.monotonic()) > 0:
        if left <= TICK_SECONDS:
            time.sleep(left)
            break
        time.sleep(TICK_SECONDS)
        checkpoint()


def wait_for(condition: Callable[[], bool], seconds: float, interval: float = 0.5) -> bool:
    """Whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        pause(interval)
    return True
