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
DELETE = f'#!/bin/sh\necho "$@" >>{NOTES}/tried-$(id -un)\ntest -e {NOTES}/mended\n'
TWO_CHECKPOINTS = "echo again >>state; [ $(wc -l <state) -gt 2 ] || exit 85"


def checkpointing(pool, user, then):
    more = "checkpoint_exit_code = 85\ntransfer_checkpoint_files = state\ncheckpoint_destination = vault://store/jobs/"
    return submit(pool.ap1, f"{TWO_CHECKPOINTS}\n{then}", on=pool.ep1, user=user, more=more)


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
    done, lost, running = together(
        *(partial(checkpointing, pool, *one) for one in (("alice", ":"), ("carol", ":"), ("bob", "exec sleep 3600")))
    )
    for job in done, lost:
        job.wait_until_gone()
        wait_for(pool.ap1, f"[ -e {folder_of(job)}/_condor_checkpoint_MANIFEST.0001 -a -e {NOTES}/tried-{job.user} ]")
    wait_for(pool.ap1, f"ls {SPOOL}/{running.cluster}/0/*/_condor_checkpoint_MANIFEST.0001")
    wait_for(pool.ap1, "! pgrep -x condor_manifest")
    pool.ap1.run(f"rm {folder_of(lost)}/.job.ad", "carol")
    # Newer shadows put a running job's older manifests there themselves.
    pool.ap1.run(f"install -d -o bob {FOLDER}/bob {folder_of(running)}")
    pool.ap1.run(f"touch {folder_of(running)}/_condor_checkpoint_MANIFEST.0000", "bob")
    return SimpleNamespace(done=done, lost=lost, running=running)


@pytest.fixture(scope="module")
def found(pool, jobs):
    played = remediate(pool, "--limit", "ap1", condor_cleanup_kinds=f"spool,{KIND}")
    return {one["owner"]: one for one in played.findings(kind=KIND)}


def test_what_is_left_is_reported_by_owner_and_stays(pool, jobs, found):
    assert {owner: (one["verdict"], one["reason"], one["job"]) for owner, one in found.items()} == {
        "alice": ("advice", "never_finished", jobs.done.id),
        "carol": ("advice", "no_job_ad", jobs.lost.id),
    }
    details = {"jobs": 1, "checkpoints": 2, "job_ids": [jobs.done.id], "destinations": ["vault://store/jobs/"]}
    assert found["alice"]["details"] == details and found["alice"]["cost"]["disk_bytes"]
    assert all(pool.ap1.exists(folder_of(job)) for job in vars(jobs).values())


def test_nothing_is_reported_before_preen_has_had_its_turn(pool, jobs):
    result = look(pool.ap1, KIND, {"min_age": "2d"})
    assert (result["findings"], result["summary"]["healthy"]) == ([], 3)


def test_the_advice_finishes_the_clean_up(pool, jobs, found):
    pool.ap1.run(f"touch {NOTES}/mended")
    follow(pool.ap1, found["alice"]["evidence"], "{}condor_preen")
    assert not pool.ap1.exists(folder_of(jobs.done)) and jobs.running.status() == 2
    assert [one["owner"] for one in look(pool.ap1, KIND, {"min_age": "0"})["findings"]] == ["carol"]
