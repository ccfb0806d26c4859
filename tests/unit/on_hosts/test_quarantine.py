"""Keeping, restoring and purging leftovers, also after a run that was cut short."""

import errno
import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import mounts
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import cleaner, quarantine
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.expiry import judge_item
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.quarantine import Item, Quarantine
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import Queue
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.roots import Root
from unit.leaks import clear
from unit.on_hosts.daemon_data import each_version, recorded

ELSEWHERE = Config({"SPOOL": "/var/spool/condor"})
SANDBOX = "7/0/cluster7.proc0.subproc0"
MOVED = Item("a1", SANDBOX, "al\udcffce", 7, 0, 4096, "Why.")
NEVER_MOVED = Item("b2", "8/condor_submit.8.items", "bob", 8, None, 1, "Why.")


@pytest.fixture
def spool(tmp_path, monkeypatch):
    monkeypatch.setattr(quarantine, "QUARANTINE_UID", os.geteuid())
    (tmp_path / "spool").mkdir()
    return tmp_path.resolve() / "spool"


@pytest.fixture
def kept(spool):
    """A batch of two, whose run was killed after the first."""
    (spool / "leftover").mkdir(mode=0o710)
    (spool / "leftover/result").write_text("42")
    stored = Quarantine(str(spool), ELSEWHERE)
    with stored.new_batch([MOVED, NEVER_MOVED]) as (batch, __):
        os.rename(spool / "leftover", MOVED.id, dst_dir_fd=batch)
    return stored


def own_mount(monkeypatch, spool):
    table = [*mounts.read(), mounts.Mount("0:999", "/", str(spool), "ext4")]
    monkeypatch.setattr(mounts, "read", lambda: table)


def test_only_what_was_moved_is_listed(kept):
    (item,) = kept.items()
    assert item[:7] == MOVED[:7]
    assert (kept.location, os.stat(kept.location).st_mode & 0o777) == (f"{kept.root}.quarantine", 0o700)


def test_restore_makes_the_hash_directories_and_leaves_no_batch(kept, spool):
    kept.restore(kept.items()[0])
    kept.drop_empty_batches()
    assert (spool / SANDBOX / "result").read_text() == "42"
    assert [(spool / path).stat().st_mode & 0o777 for path in ("7", "7/0", SANDBOX)] == [0o755, 0o755, 0o710]
    assert os.listdir(kept.location) == []


def test_restore_replaces_nothing_and_follows_no_link(kept, spool, tmp_path):
    (item,) = kept.items()
    (tmp_path / "away").mkdir()
    (spool / "7").symlink_to(tmp_path / "away")
    with pytest.raises(NotADirectoryError):
        kept.restore(item)
    (spool / "7").unlink()
    (spool / SANDBOX).mkdir(parents=True)
    with pytest.raises(FileExistsError):
        kept.restore(item)
    assert (kept.items(), os.listdir(tmp_path / "away")) == ([item], [])


def test_a_purge_that_was_cut_short_is_finished_and_never_restored(kept, spool):
    (whole,) = kept.items()
    os.rename(whole.stored_at, f"{whole.stored_at}.purging")
    (item,) = kept.items()
    with pytest.raises(OSError, match="partly purged"):
        kept.restore(item)
    assert judge_item(item, Root(str(spool), (), ()), [], retention=10**9).verdict == "leak"
    kept.purge(item)
    assert kept.items() == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda manifest: "",
        lambda manifest: "[]",
        lambda manifest: json.dumps(manifest)[:-9],
        lambda manifest: json.dumps({**manifest, "format_version": 2}),
        *(
            lambda manifest, change=change: json.dumps({**manifest, "items": [{**manifest["items"][0], **change}]})
            for change in (
                {"relative_path": f"../{SANDBOX}"},
                {"relative_path": "job_queue.log"},
                {"id": "../../spool"},
                {"id": 7},
                {"quarantined_at": "yesterday"},
                {"cluster": 8},
                {"owner": None},
            )
        ),
    ],
)
def test_a_batch_with_a_bad_manifest_is_reported_and_left(kept, spoil):
    (item,) = kept.items()
    manifest = Path(item.batch, "manifest.json")
    manifest.write_text(spoil(json.loads(manifest.read_text())))
    assert (kept.items(), list(kept.damaged)) == ([], [item.batch])
    kept.drop_empty_batches()
    assert os.path.exists(f"{item.stored_at}/result")


@pytest.mark.parametrize("how", ["open to others", "a link"])
def test_a_folder_that_others_control_is_no_quarantine(kept, tmp_path, how):
    if how == "a link":
        os.rename(kept.location, tmp_path / "away")
        os.symlink(tmp_path / "away", kept.location)
    else:
        os.chmod(kept.location, 0o750)
    assert kept.items() == []
    assert "only root can use" in kept.obstacle()
    with pytest.raises(OSError), kept.new_batch([MOVED]):
        pass


def test_it_lies_inside_where_any_user_could_take_the_name_beside(spool):
    spool.parent.chmod(0o1777)
    assert Quarantine(str(spool), ELSEWHERE).location == f"{spool}/poolkeeper-quarantine"


@each_version
@pytest.mark.parametrize(
    ("added", "place"),
    [
        ("", "lost+found/poolkeeper-quarantine"),
        ("PREEN =", "lost+found/poolkeeper-quarantine"),
        ("VALID_SPOOL_FILES = poolkeeper", "lost+found/poolkeeper-quarantine"),
        ("VALID_SPOOL_FILES = notes, poolkeeper-quarantine", "poolkeeper-quarantine"),
        ("VALID_SPOOL_FILES = poolkeeper*", "poolkeeper-quarantine"),
    ],
)
def test_inside_the_spool_it_lies_where_preen_leaves_it(spool, monkeypatch, version, added, place):
    stored = Quarantine(str(spool), Config.from_dump(f"{recorded(version, 'config.txt')}\nSPOOL = {spool}\n{added}\n"))
    assert stored.location == f"{spool}.quarantine"
    own_mount(monkeypatch, spool)
    assert (stored.location, stored.obstacle()) == (f"{spool}/{place}", None)


def test_it_is_read_in_every_place_where_it_may_have_been(kept, spool):
    for place in "poolkeeper-quarantine", "lost+found/poolkeeper-quarantine":
        (item,) = kept.items()
        os.renames(os.path.dirname(item.batch), spool / place)
        assert [os.path.dirname(one.batch) for one in kept.items()] == [str(spool / place)]


def test_a_link_in_place_of_the_shelter_is_not_followed(spool, monkeypatch, tmp_path):
    own_mount(monkeypatch, spool)
    (tmp_path / "away").mkdir()
    (spool / "lost+found").symlink_to(tmp_path / "away")
    with pytest.raises(NotADirectoryError), Quarantine(str(spool), Config({"SPOOL": str(spool)})).new_batch([MOVED]):
        pass
    assert os.listdir(tmp_path / "away") == []


def test_a_purge_needs_no_room(kept, monkeypatch):
    def refuse(*__, **___):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "rename", refuse)
    kept.purge(kept.items()[0])
    assert kept.items() == []


def test_it_is_never_where_a_startd_would_empty_it(spool):
    assert (
        "startd would delete"
        in Quarantine(str(spool), Config({"SPOOL": str(spool), "EXECUTE": str(spool.parent)})).obstacle()
    )


@pytest.mark.parametrize(
    ("waited", "jobs", "expected"),
    [(10, (), None), (-9999, (), None), (1001, (), "quarantine_expired"), (1001, [(7, 0)], "job_is_back")],
)
def test_expiry(waited, jobs, expected):
    item = MOVED._replace(quarantined_at=time.time() - waited)
    queue = Queue("ap1", 1, 100, 1, frozenset(jobs), frozenset())
    finding = judge_item(item, Root("/spool", (), ()), [queue], retention=1000)
    assert (finding and finding.reason) == expected


@pytest.mark.parametrize(("jobs", "is_left"), [([], False), ([(7, 0)], True)])
def test_the_queue_is_asked_again_before_a_purge(kept, spool, monkeypatch, jobs, is_left):
    queue = Queue("ap1", 1, 100, 1, frozenset(), frozenset())
    answers = iter([queue, queue._replace(jobs=frozenset(jobs))])
    monkeypatch.setattr(cleaner, "queues_of", lambda *__: [next(answers)])
    settings = {"roots_are_private": True, "min_age": 0, "quarantine": 0, "earlier_queue": False}
    root = cleaner.RootCleaner(SimpleNamespace(machine="ap1", config=Config({})), Root(str(spool), (), ()), settings)
    (ended,) = clear(root, [one for one in root.look({}).findings if one.reason == "quarantine_expired"])
    assert (bool(kept.items()), ended.outcome) == (is_left, "none" if is_left else "cleared")
