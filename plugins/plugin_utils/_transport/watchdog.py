"""Waiting for a host: as long as it shows signs of life, and only while the run itself lives."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Callable, NoReturn

from ...module_utils._core.text import span
from ...module_utils._host import processes

TICK_SECONDS = 0.1
PROBES = 10  # how often a host is asked for a sign of life, in the time that it may be silent
TRIES_TO_END = 20


class GivenUp(BaseException):
    """Not an Exception, which Ansible's discovery of the interpreter would swallow."""


class Watchdog:
    def __init__(
        self, limit: float | None, patience: float | None = None, is_alive: Callable[[], bool] | None = None
    ) -> None:
        """The wait ends after `limit`, or when the host has been silent for `patience`, although `is_alive` asks it."""
        self._limit = limit
        self._patience = patience
        self._is_alive = is_alive
        self._started = self._heard = time.monotonic()
        self._over = threading.Event()
        self._reason = ""
        self._prober = threading.Thread(target=self._probe, daemon=True)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Raises GivenUp in the main thread. The process's one alarm is left to the task's own `timeout`."""
        _end_with_the_run()
        before = {signal.SIGUSR1: signal.signal(signal.SIGUSR1, self._give_up)}
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:  # before 2.19, a worker leaves its ssh running
            before[signal.SIGTERM] = signal.signal(signal.SIGTERM, _end_worker)
        watcher = threading.Thread(target=self._watch, daemon=True)
        watcher.start()
        self._prober.start()
        try:
            yield
        except BaseException as error:
            self._over.set()
            if not isinstance(error, Exception):  # the connection was interrupted in mid-command
                end_children()
            raise
        finally:
            self._over.set()
            watcher.join()
            self._end_probe()
            for number, handler in before.items():
                signal.signal(number, handler)

    def hear(self) -> None:
        """The host has given a sign of life."""
        self._heard = time.monotonic()

    def _watch(self) -> None:
        while not self._over.wait(TICK_SECONDS):
            _end_with_the_run()
            if not self._reason and (reason := self._why_to_give_up()):
                self._reason = reason
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    def _why_to_give_up(self) -> str | None:
        now = time.monotonic()
        if self._limit is not None and now - self._started > self._limit:
            return f"The host gave no answer within {span(self._limit)}."
        if self._patience is not None and now - self._heard > self._patience:
            return f"The host gave no sign of life for {span(self._patience)}."
        return None

    def _give_up(self, *__: object) -> None:
        if self._reason and not self._over.is_set():
            raise GivenUp(self._reason)

    def _probe(self) -> None:
        while self._is_alive and self._patience and not self._over.wait(self._patience / PROBES):
            with suppress(Exception):  # whatever went wrong, it was no sign of life
                if self._is_alive():
                    self.hear()

    def _end_probe(self) -> None:
        """A probe may still be running, and its ssh may hang."""
        for __ in range(TRIES_TO_END):
            self._prober.join(TICK_SECONDS * 2)
            if not self._prober.is_alive():
                return
            end_children()


def end_children() -> None:
    """Ends this worker's ssh, so that the host sees a hang-up. A process in another session is left alone."""
    with suppress(FileNotFoundError):  # a controller without /proc
        everyone = processes.all_running(skip_hidden=True)
        parents = {os.getpid()}
        while children := {one.pid for one in everyone if one.parent in parents}:
            for pid in children:
                with suppress(ProcessLookupError, PermissionError):
                    if os.getsid(pid) == os.getsid(0):
                        os.kill(pid, signal.SIGTERM)
            parents = children


def _end_with_the_run() -> None:
    """A worker outlives an ansible-playbook that is killed, which is how AWX cancels a job."""
    run = multiprocessing.parent_process()
    if run and run.pid != os.getppid():
        _end_worker()


def _end_worker(*__: object) -> NoReturn:
    try:
        end_children()
    finally:
        os._exit(1)
