"""Lines of JSON to syslog, within what it takes. Python's own module would not tell if nobody is listening."""

from __future__ import annotations

import json
import os
import socket
import time
from collections.abc import Iterator, Sequence

SOCKET = "/dev/log"
TAG = "poolkeeper"
PRIORITY = 10 * 8 + 5  # authpriv.notice, which only root reads: entries hold users' paths and command lines
LONGEST = 7800  # rsyslog cuts a message at 8 KiB
PATIENCE_SECONDS = 10
# journald drops all past 10,000 messages in 30 s. So after the first few, entries share messages, and those are paced.
SINGLY, UNPACED, PER_SECOND = 2000, 4000, 150


class SystemLog:
    def __init__(self) -> None:
        self._sent = 0

    def send(self, lines: Sequence[bytes]) -> None:
        pieces = [piece for line in lines for piece in _pieces(line.rstrip())]
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log:
            log.settimeout(PATIENCE_SECONDS)
            log.connect(SOCKET)
            for message in pieces if self._sent + len(pieces) <= SINGLY else _packed(pieces):
                if self._sent >= UNPACED:
                    time.sleep(1 / PER_SECOND)
                log.send(f"<{PRIORITY}>{TAG}[{os.getpid()}]: ".encode() + message)
                self._sent += 1


def _pieces(line: bytes) -> Iterator[bytes]:
    """An entry that is too long goes in numbered parts, whose texts make it up again."""
    if len(line) <= LONGEST:
        yield line
        return
    length = LONGEST // 2 - 100  # quoting can double it
    texts = [line[start : start + length].decode() for start in range(0, len(line), length)]
    for number, text in enumerate(texts, 1):
        yield json.dumps({"part": number, "parts": len(texts), "text": text}).encode()


def _packed(pieces: Sequence[bytes]) -> Iterator[bytes]:
    message = b""
    for piece in pieces:
        if message and len(message) + len(piece) >= LONGEST:
            yield message
            message = b""
        message += b" " + piece if message else piece
    if message:
        yield message
