"""Running a program with a deadline, and never through a shell."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from .._errors import NoAnswerError

MESSAGE_LENGTH = 300


def run(argv: Sequence[str], timeout: float, environment: Mapping[str, str]) -> str:
    """The output of a program that ended well and in time. Partial output is never returned."""
    program = os.path.basename(argv[0])
    try:
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function  # run_command has no deadline
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "LC_ALL": "C", **environment},
            cwd="/",
        )
    except OSError as error:
        raise NoAnswerError(f"{program} could not be run: {error.strerror}") from error
    try:
        output, errors = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        with suppress(subprocess.TimeoutExpired):  # it may be stuck in the kernel
            process.communicate(timeout=1)
        raise NoAnswerError(f"{program} gave no answer in {timeout:g} s") from None
    if process.returncode:
        message = " ".join(os.fsdecode(errors or output).split("Extra Info:")[0].split())
        raise NoAnswerError(f"{program} failed: {message[:MESSAGE_LENGTH] or f'exit status {process.returncode}'}")
    return os.fsdecode(output)


@contextmanager
def unnamed_file(text: str) -> Iterator[str]:
    """A path from which a child can read `text`. It lives in memory: an audit writes nothing, and disks fill up."""
    with (
        open(os.memfd_create("poolkeeper"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as file
    ):
        file.write(os.fsencode(text))
        file.flush()
        yield f"/proc/{os.getpid()}/fd/{file.fileno()}"
