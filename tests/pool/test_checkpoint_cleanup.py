"""Jobs store checkpoints at a destination whose clean-up plug-in fails."""

from functools import partial
from types import SimpleNamespace

import pytest

from testpool.advised import follow
from testpool.controller import look, remediate
from testpool.jobs import submit
from testpool.pool import together
from testpool.provoke.spool_lookalikes import SPOOL
from testpool.provoke.stage import NOTES, open_stage, wait_for

pytestmark = [pytest.mark.usual_suite("sid"), pytest.mark.slow]

KIND, FOLDER = "checkpoint_cleanup", f"{SPOOL}/checkpoint-cleanup"
STORE = r"""#!/usr/bin/python3
import re, sys
if "-classad" in sys.argv:
    print('MultipleFileSupport = true\nPluginType = "FileTransfer"\nSupportedMethods = "vault"')
else:
    given = dict(zip(sys.argv, sys.argv[1:]))
    with open(given["-outfile"], "w") as results:
        for url in re.findall(r'Url = "(.*?)"', open(given["-infile"]).read()):
            name = url.rpartition("/")[2]
            print(f'[TransferSuccess=true; TransferUrl="{url}"; TransferFileName="{name}"]', file=results)
"""
DELETE = f'#!/bin/sh\necho "$@" >>{NOTES}/tried\ntest -e {NOTES}/mended\n'


def checkpointing(pool, checkpoints, then):
    more = "checkpoint_exit_code = 85\ntransfer_checkpoint_files = state\ncheckpoint_destination = vault://store/jobs/"
    script = f"echo again >>state; [ $(wc -l <state) -gt {checkpoints} ] || exit 85\n{then}"
    return submit(pool.ap1, script, on=pool.ep1, more=more)


def folder_of(job):
    return f"{FOLDER}/{job.user}/cluster{job.cluster}.proc0.subproc0"


@pytest.fixture(scope="module")
def jobs(pool):
    open_stage(pool.ap1)
    pool.ep1.write("/usr/local/bin/store", STORE, "755")
    pool.ap1.write("/usr/local/bin/delete", DELETE, "755")
    pool.ap1.write("/etc/condor/destinations", "* vault://store/ /usr/local/bin/delete\n")
    together(
        partial(pool.ep1.configure, "vault", "FILETRANSFER_PLUGINS = /usr/local/bin/store"),
        partial(pool.ap1.configure, "vault", "CHECKPOINT_DESTINATION_MAPFILE = /etc/condor/destinations\nPREEN ="),
    )
    # All are alice's: the schedd of 25.14 moves manifests as the user that it last acted for, and loses another's.
    plans = (2, ":"), (2, ":"), (3, "exec sleep 3600")  # the shadow itself deletes all but two checkpoints
    done, lost, running = together(*(partial(checkpointing, pool, *plan) for plan in plans))
    for job in done.wait_until_gone(), lost.wait_until_gone(), running:
        wait_for(pool.ap1, f"[ -e {folder_of(job)}/.job.ad ] && grep -q {folder_of(job)} {NOTES}/tried")
    wait_for(pool.ap1, "! pgrep -x condor_manifest")
    pool.ap1.run(f"rm {folder_of(lost)}/.job.ad", "alice")
    return SimpleNamespace(done=done, lost=lost, running=running)


@pytest.fixture(scope="module")
def found(pool, jobs):
    played = remediate(pool, "--limit", "ap1", condor_cleanup_kinds=f"spool,{KIND}")
    return {one["reason"]: one for one in played.findings(kind=KIND)}


def test_what_is_left_is_reported_by_owner_and_stays(pool, jobs, found):
    assert {reason: (one["verdict"], one["owner"], one["job"]) for reason, one in found.items()} == {
        "never_finished": ("advice", "alice", jobs.done.id),
        "no_job_ad": ("advice", "alice", jobs.lost.id),
    }
    details = {"jobs": 1, "checkpoints": 2, "job_ids": [jobs.done.id], "destinations": ["vault://store/jobs/"]}
    assert found["never_finished"]["details"] == details and found["never_finished"]["cost"]["disk_bytes"]
    assert all(pool.ap1.exists(folder_of(job)) for job in vars(jobs).values())


def test_nothing_is_reported_below_the_minimum_age(pool, jobs):
    result = look(pool.ap1, KIND, {"min_age": "2d"})
    assert (result["findings"], result["summary"]["healthy"]) == ([], 3)


def test_the_advice_finishes_the_clean_up(pool, jobs, found):
    pool.ap1.run(f"touch {NOTES}/mended")
    follow(pool.ap1, found["never_finished"]["evidence"], "chmod a+rx {} && {}condor_preen")
    assert not pool.ap1.exists(folder_of(jobs.done)) and jobs.running.status() == 2
    assert [one["reason"] for one in look(pool.ap1, KIND, {"min_age": "0"})["findings"]] == ["no_job_ad"]
