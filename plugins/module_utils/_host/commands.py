"""Running a program with a deadline, and never through a shell."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress

from .._deadlines import TICK_SECONDS, WORK, checkpoint, uninterrupted
from .._errors import NoAnswerError

MESSAGE_LENGTH = 300
# These change nothing, and are killed when the work is cancelled. Any other program is left to finish.
QUERIES = (
    "condor_config_val",
    "condor_history",
    "condor_ping",
    "condor_q",
    "condor_status",
    "condor_who",
    "docker",
    "lvs",
)


def run(argv: Sequence[str], timeout: float, environment: Mapping[str, str], is_action: bool = False) -> str:
    """The output of a program that ended well and in time. Partial output is never returned."""
    program = os.path.basename(argv[0])
    is_query = program in QUERIES and not is_action
    checkpoint()
    WORK.actions += not is_query
    try:
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function  # run_command has no deadline
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "LC_ALL": "C", **environment},
            cwd="/",
            start_new_session=True,  # out of reach of the terminal's hang-up
        )
    except OSError as error:
        raise NoAnswerError(f"{program} could not be run: {error.strerror}") from error
    try:
        output, errors = _wait(process, timeout, is_query)
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"{program} gave no answer in {timeout:g} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with any script that the configuration includes
            with suppress(subprocess.TimeoutExpired):  # it may be stuck in the kernel
                process.communicate(timeout=1)
    if process.returncode:
        message = " ".join(os.fsdecode(errors or output).split("Extra Info:")[0].split())
        raise NoAnswerError(f"{program} failed: {message[:MESSAGE_LENGTH] or f'exit status {process.returncode}'}")
    return os.fsdecode(output)


def _wait(process: subprocess.Popen[bytes], timeout: float, is_query: bool) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + timeout
    while True:
        try:
            return process.communicate(timeout=TICK_SECONDS)
        except subprocess.TimeoutExpired:
            with nullcontext() if is_query else uninterrupted():
                checkpoint()
            if time.monotonic() >= deadline:
                raise


@contextmanager
def unnamed_file(text: str) -> Iterator[str]:
    """A path from which a child can read `text`. It lives in memory: an audit writes nothing, and disks fill up."""
    with (
        open(os.memfd_create("poolkeeper"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as file
    ):
        file.write(os.fsencode(text))
        file.flush()
        yield f"/proc/{os.getpid()}/fd/{file.fileno()}"
