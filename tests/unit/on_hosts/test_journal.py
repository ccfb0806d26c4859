"""The journal on a disk that takes no more."""

import errno
import json
import os
import resource
import signal
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import journal, system_log


@pytest.fixture
def host(tmp_path, monkeypatch):
    host = SimpleNamespace(file=tmp_path / "log/journal.jsonl", waiting=tmp_path / "run/waiting", warnings=[])
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setattr(system_log, "SOCKET", "syslog")
    monkeypatch.setattr(journal, "JOURNAL_FILE", str(host.file))
    monkeypatch.setattr(journal, "WAITING_FILE", str(host.waiting))
    monkeypatch.setattr(journal, "warn", host.warnings.append)
    monkeypatch.setattr(os, "statvfs", lambda __: SimpleNamespace(f_bavail=host.free, f_blocks=1000, f_frsize=4096))
    host.free = 1000
    host.journal = journal.Journal(str(host.file))
    host.journal.write("intent", [{"id": "first", "padding": "x" * 5000}])
    return host


@contextmanager
def full(host):
    """The kernel lets the journal grow by ten bytes, so that a line is torn. The waiting file is smaller."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (host.file.stat().st_size + 10, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@contextmanager
def syslog():
    messages = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        server.bind("syslog")
        reader = threading.Thread(target=lambda: messages.extend(iter(lambda: server.recv(1 << 20), b"")))
        reader.start()
        try:
            yield messages
        finally:
            server.sendto(b"", "syslog")
            reader.join()


def objects_in(messages):
    for message in messages:
        text = message.decode().partition("]: ")[2]
        while text:
            found, end = json.JSONDecoder().raw_decode(text)
            yield found
            text = text[end + 1 :]


def ids_in(file):
    return [json.loads(line)["id"] for line in file.read_text().splitlines()]


def test_entries_go_to_syslog_leave_no_torn_line_and_come_back_in_order(host):
    with syslog() as messages, full(host):
        host.journal.write("outcome", iter([{"id": "a"}, {"id": "b"}]))
    assert (len(messages), ids_in(host.file)) == (2, ["first"])
    assert "syslog (`journalctl -t poolkeeper`)" in host.warnings[0] and str(host.waiting) in host.warnings[0]
    host.journal.write("intent", [{"id": "c"}])
    assert (ids_in(host.file), host.waiting.exists()) == (["first", "a", "b", "c"], False)
    assert list(objects_in(messages)) == [json.loads(line) for line in host.file.read_text().splitlines()[1:3]]


def test_without_syslog_they_wait_in_memory(host):
    with full(host):
        host.journal.write("outcome", [{"id": "a"}])
    assert (ids_in(host.waiting), "journalctl" in host.warnings[0]) == (["a"], False)


def test_with_nowhere_to_go_it_fails(host):
    host.free = 500
    with full(host), pytest.raises(OSError) as raised:
        host.journal.write("outcome", [{"id": "a"}])
    assert (raised.value.errno, host.warnings, host.waiting.exists()) == (errno.EFBIG, [], False)


def test_a_flood_and_a_long_entry_stay_within_what_syslog_takes(host):
    long = {"id": "long", "diff": '"\\é' * 9000}
    with syslog() as messages, full(host):
        host.journal.write("intent", [long, *({"id": number, "evidence": "x" * 600} for number in range(12_000))])
    assert max(map(len, messages)) < 8000 and len(messages) < system_log.UNPACED
    found = list(objects_in(messages))
    assert json.loads("".join(one["text"] for one in found if "part" in one))["diff"] == long["diff"]
    assert [one["id"] for one in found if "id" in one] == list(range(12_000))
