"""Whatever has the marker's name switches cleaning off."""

import os

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.marker import NOTE_LENGTH, switched_off


@pytest.fixture
def marker(tmp_path):
    return tmp_path / "no-cleaning"


def test_no_marker(marker):
    assert switched_off(str(marker)) is None
    marker.touch()
    assert switched_off(str(marker / "below-a-file")) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_note_is_read_as_editors_save_it(marker, encoding):
    marker.write_bytes("disk swap,\r\n  ask Zoë\r\n".encode(encoding))
    assert switched_off(str(marker)) == "disk swap, ask Zoë"


def test_note_is_short_and_printable(marker):
    marker.write_bytes(b"\x1b[2J\xff" + b"x" * 10**6)
    note = switched_off(str(marker))
    assert note.isprintable()
    assert len(note) < NOTE_LENGTH + 10


@pytest.mark.parametrize(
    "make", [lambda path: open(path, "w").close(), os.mkdir, os.mkfifo, lambda path: os.symlink("nowhere", path)]
)
def test_marker_without_a_note_counts(marker, make):
    make(marker)
    assert switched_off(str(marker)) == "no reason given"


def test_marker_that_cannot_be_looked_for_counts(marker):
    marker.symlink_to(marker)
    assert "it may be there" in switched_off(str(marker / "no-cleaning"))
