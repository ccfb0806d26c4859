"""An answer counts only if it is that of the schedd that was meant."""

import json
import re

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Daemon
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import queues
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.claims import claims_in
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import roots
from unit.on_hosts.daemon_data import each_version, path_of, recorded

SPOOL = "/var/spool/condor"


class Answering:
    """An installation from which every address leads to one schedd, whose queue is empty."""

    def __init__(self, version, host, spool=SPOOL):
        self.ads = json.loads(recorded(version, f"schedd-{host}.json"))
        self.knobs = {"SPOOL": spool, "JOB_QUEUE_LOG": str(path_of(version, "job_queue.log.txt"))}
        self.listing = recorded(version, "queue-ap2.txt").split("\n\n", 1)[1].replace(" 2 ", " 0 ")

    def status(self, *__):
        return self.ads

    def run(self, *__, environment):
        return self.listing

    def live_value(self, address, knob):
        return self.knobs[knob]


def ask_for_spool(version, condor, writers=1):
    knobs = {"SPOOL": SPOOL, "FULL_HOSTNAME": "ap2.pool.test"}
    daemon = Daemon("SCHEDD", Config({**knobs, "SCHEDD_DAEMON_AD_FILE": str(path_of(version, "schedd_classad.txt"))}))
    return roots.queues_of(condor, roots.Root(SPOOL, (), (daemon,) * writers))


@each_version
def test_a_spool_is_answered_for_only_by_its_own_schedd(version):
    assert [queue.schedd for queue in ask_for_spool(version, Answering(version, "ap2"))] == ["ap2.pool.test"]
    with pytest.raises(NoAnswerError, match="runs on ap1"):
        ask_for_spool(version, Answering(version, "ap1"))
    with pytest.raises(NoAnswerError, match="has its SPOOL in /other"):
        ask_for_spool(version, Answering(version, "ap2", "/other"))
    with pytest.raises(NoAnswerError, match="share one ad file"):
        ask_for_spool(version, Answering(version, "ap2"), writers=2)


@each_version
def test_a_claim_is_answered_for_only_by_the_schedd_that_it_names(version):
    claims = [one for one in claims_in(json.loads(recorded(version, "slots.json"))) if one.schedd == "ap2.pool.test"]
    right, wrong = Answering(version, "ap2"), Answering(version, "ap1")

    def answer(condor, advertised):
        return queues.ask_schedds(condor, advertised, claims, queues.about_these)["ap2.pool.test"]

    assert answer(right, right.ads).identity.name == "ap2.pool.test"
    assert "now belongs to ap1" in str(answer(wrong, right.ads))
    assert "knows 2 schedds" in str(answer(right, [*right.ads, {**right.ads[0], "MyAddress": "<other>"}]))


@each_version
def test_an_answer_without_any_global_job_id_counts_for_nothing_but_one_owner_cannot_void_it(version):
    claims = [one for one in claims_in(json.loads(recorded(version, "slots.json"))) if one.schedd == "ap2.pool.test"]
    condor = Answering(version, "ap2")
    condor.listing = re.sub(r'"ap2[^"]*#[^"]*"', "undefined", recorded(version, "queue-ap2.txt"), count=1)
    assert len(queues.ask_schedds(condor, condor.ads, claims, queues.about_these)["ap2.pool.test"].jobs) == 1
    condor.listing = re.sub(r'"ap2[^"]*#[^"]*"', "undefined", condor.listing)
    answers = queues.ask_schedds(condor, condor.ads, claims, queues.about_these)
    assert "without a GlobalJobId" in str(answers["ap2.pool.test"])


@each_version
@pytest.mark.parametrize(("release", "counts"), [("10.9.0", False), ("23.0.0", True)])
def test_the_word_of_a_schedd_below_23_proves_nothing(version, release, counts):
    condor = Answering(version, "ap2")
    condor.ads[0]["CondorVersion"] = f"$CondorVersion: {release} 2023-09-28 BuildID: 1 $"
    claims = [one for one in claims_in(json.loads(recorded(version, "slots.json"))) if one.schedd == "ap2.pool.test"]
    advertised = [{"Name": "ap2.pool.test", "MyAddress": "<127.0.0.1:9618>"}]
    answer = queues.ask_schedds(condor, advertised, claims, queues.about_these)["ap2.pool.test"]
    assert (not isinstance(answer, NoAnswerError), "HTCondor 10.9.0" in str(answer)) == (counts, not counts)
