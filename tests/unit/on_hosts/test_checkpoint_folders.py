"""Reading SPOOL/checkpoint-cleanup, all of which a job's owner can change."""

import os

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.checkpoint_cleanup import folders

AD = b'ClusterId = 7\nCheckpointDestination = "s3://store/jobs/"\nProcId = 0\n'


@pytest.mark.parametrize(
    ("job_ad", "destination"),
    [
        (AD, "s3://store/jobs/"),
        (AD.replace(b"\n", b"\r\n").lower(), "s3://store/jobs/"),
        (AD.replace(b"store", b"alice:hunter@2@store").replace(b"jobs/", b"jobs/?token=x"), "s3://store/jobs/"),
        (AD.replace(b"jobs", b"\xff"), "s3://store/\udcff/"),
        (AD.replace(b"CheckpointD", b"MyCheckpointD"), None),
        (b"", None),
    ],
)
def test_the_destination_is_read_without_secrets(job_ad, destination):
    assert folders.destination_of(job_ad) == destination


def job_folder(root, name):
    (folder := root / "checkpoint-cleanup/alice" / name).mkdir(parents=True)
    (folder / "_condor_checkpoint_MANIFEST.0000").touch()
    return folder


def test_no_link_is_followed_and_no_pipe_waited_for(tmp_path):
    plain, linked, piped = (job_folder(tmp_path, f"cluster{cluster}.proc0.subproc0") for cluster in (1, 2, 3))
    (plain / ".job.ad").write_bytes(AD)
    (linked / ".job.ad").symlink_to(plain / ".job.ad")
    os.mkfifo(piped / ".job.ad")
    (plain.parent / "cluster4.proc0.subproc0").symlink_to(plain)
    (plain.parent / "cluster5.proc0.subproc0").mkdir()
    (plain.parents[1] / "bob").symlink_to(plain.parent)
    job_folder(tmp_path, "notes")
    found = {(one.owner, one.job[0]): one.destination for one in folders.pending_in(str(tmp_path))}
    assert found == {("alice", 1): "s3://store/jobs/", ("alice", 2): None, ("alice", 3): None}


def test_a_spool_without_the_folder_has_nothing(tmp_path):
    assert list(folders.pending_in(str(tmp_path))) == []
