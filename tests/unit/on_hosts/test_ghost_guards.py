"""What stands between a verdict and a vacate, with one recorded moment of a pool in place of the daemons."""

import json
import os
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.process_details import Details
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.processes import Process
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import triage
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.dead_node import cleaner as dead_nodes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot import (
    cleaner,
    pool_check,
    screening,
    starters,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.ghost_slot.carried import Carried
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import held_claims, slot_listing
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.claims import claims_in
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.exit_hooks import runs_exit_hook
from unit.leaks import clear
from unit.on_hosts.test_ghost_judge import Moment

MOMENT = Moment("25.14")
GHOST = MOMENT.claim("lost_release")
(GHOST_AD,) = [ad for ad in MOMENT.slots if ad["Name"] == GHOST.slot]
(HEALTHY,) = [ad for ad in MOMENT.slots if ad["Name"] == MOMENT.claim("common_files").slot]
STALE = {**HEALTHY, "Name": "slot1_99@ep1.pool.test"}


class Pool:
    """The startd, the collector and the schedds. It records each slot that is vacated or withdrawn."""

    def __init__(self):
        self.live, self.advertised, self.hit = [HEALTHY, GHOST_AD], [HEALTHY], []
        self.job, self.identity, self.problem, self.queue_problem = {}, {}, None, None
        self.while_asking = self.after_answering = lambda: None
        self.startd = SimpleNamespace(slots=self.slots, vacate=self.vacate, pid=lambda: 0, address="<127.0.0.1:9618>")
        self.collectors = SimpleNamespace(
            slots=self.ads,
            slots_of=lambda names, more=(): [ad for ad in self.ads() if ad["Name"].partition("@")[2] in names],
            slot_rows=lambda names: ([str(ad.get(name, "undefined")) for name in names] for ad in self.ads()),
            latest_update=lambda __: 0,
            schedds=list,
            invalidate_slot=self.invalidate,
        )

    def slots(self):
        if self.live is None:
            raise NoAnswerError("it is behind a firewall")
        answer = list(self.live)
        self.after_answering()
        return answer

    def ads(self, machine=None, more=()):
        if self.problem:
            raise self.problem  # pylint: disable=raising-bad-type
        return self.advertised

    def vacate(self, name):
        self.hit.append(name)
        self.live = [ad for ad in self.live if ad["Name"] != name]

    def invalidate(self, name, address):
        self.hit.append(name)
        self.advertised = [ad for ad in self.advertised if ad["Name"] != name]

    def schedd(self, condor, ads, name):
        def each_job(*__):
            if self.queue_problem:
                raise self.queue_problem  # pylint: disable=raising-bad-type
            jobs = MOMENT.queue(claim, self.job).jobs
            return [jobs[ad["GlobalJobId"]] for ad in (HEALTHY, GHOST_AD) if ad["GlobalJobId"] in jobs]

        claim = next(one for one in claims_in([HEALTHY, GHOST_AD]) if one.schedd == name)
        return SimpleNamespace(each_job=each_job)

    def ask(self, condor, schedds, claims, constraint):
        self.while_asking()
        return {claim.schedd: MOMENT.queue(claim, self.job, **self.identity) for claim in claims}


@pytest.fixture
def pool(monkeypatch):
    pool = Pool()
    for module in cleaner, held_claims, slot_listing:
        monkeypatch.setattr(module, "Collectors", lambda __: pool.collectors)
    monkeypatch.setattr(cleaner, "ask_schedds", pool.ask)
    monkeypatch.setattr(held_claims, "schedd_named", pool.schedd)
    monkeypatch.setattr(cleaner, "Startd", SimpleNamespace(of=lambda *__: pool.startd))
    monkeypatch.setattr(pool_check, "Startd", lambda *__: pool.startd)
    monkeypatch.setattr(cleaner, "COLLECTOR_SECONDS", 0)
    return pool


def ghosts(*rules, carried=None, **knobs):
    exclusions = options.read(options.SWEEP, {"exclude": list(rules)})["exclude"]
    return cleaner.StartdCleaner(None, SimpleNamespace(config=Config(knobs)), exclusions, carried or Carried())


def reasons(one):
    return [finding.reason for finding in one.look({}).findings]


def clear_after(change):
    one = ghosts()
    leaks = one.look({}).findings
    change()
    return [ended.outcome_reason or ended.reason for ended in clear(one, leaks)]


def test_only_the_ghost_is_vacated(pool):
    assert (clear_after(lambda: None), pool.hit) == (["vacated"], [GHOST.slot])


def test_job_that_starts_while_its_schedd_answers_is_not_judged_by_that_answer(pool):
    pool.live = [HEALTHY, {**GHOST_AD, "JobStart": 1}]
    pool.while_asking = lambda: setattr(pool, "live", [HEALTHY, GHOST_AD])
    assert reasons(ghosts()) == []


def test_job_that_ends_while_its_schedd_answers_is_no_ghost(pool):
    pool.while_asking = lambda: setattr(pool, "live", [HEALTHY])
    assert reasons(ghosts()) == []


def test_starter_that_is_not_seen_may_run_a_hook_or_be_excluded(pool):
    assert reasons(ghosts(A_HOOK_JOB_EXIT="/hook")) == reasons(ghosts({"command": "x"})) == ["starter_not_seen"]
    assert reasons(ghosts({"owner": "x"})) == ["job_gone"]


@pytest.mark.parametrize(
    ("change", "ending"),
    [
        ({"live": [HEALTHY, {**GHOST_AD, "JobStart": 1}]}, "changed"),
        ({"live": [HEALTHY, {**GHOST_AD, "Activity": "Cleaning"}]}, "ending"),
        ({"identity": {"birthdate": 2 * 10**9}}, "changed"),
        ({"identity": {"name": "shared@", "machine": "ap9"}}, "other_schedd"),
    ],
)
def test_last_look_stops_the_vacate(pool, change, ending):
    assert (clear_after(lambda: vars(pool).update(change)), pool.hit) == ([ending], [])


def fail():
    raise NoAnswerError("down")


def test_collector_that_fails_at_the_last_look_stops_the_vacate(pool):
    assert (clear_after(lambda: setattr(pool.collectors, "schedds", fail)), pool.hit) == (["no_answer"], [])


def test_startd_that_fails_at_the_last_look_stops_the_vacate(pool):
    assert (clear_after(lambda: setattr(pool.startd, "slots", fail)), pool.hit) == (["no_answer"], [])


def test_stale_ad_is_withdrawn(pool):
    pool.live, pool.advertised = [HEALTHY], [HEALTHY, STALE]
    assert (clear_after(lambda: None), pool.hit) == (["ad_removed"], [STALE["Name"]])


def test_stale_ad_is_unknown_and_not_gone_if_the_collector_fails_at_the_last_look(pool):
    pool.live, pool.advertised = [HEALTHY], [HEALTHY, STALE]
    assert (clear_after(lambda: setattr(pool, "problem", NoAnswerError("down"))), pool.hit) == (["no_answer"], [])


def test_ad_stays_if_a_new_slot_takes_its_name_after_the_last_look(pool):
    pool.live, pool.advertised = [HEALTHY], [HEALTHY, STALE]
    answers = iter([[HEALTHY]])  # the look asks twice

    def change():
        pool.after_answering = lambda: setattr(pool, "live", next(answers, [HEALTHY, STALE]))

    assert (clear_after(change), pool.hit) == (["changed"], [])


def test_freed_slot_that_the_collector_still_shows_is_withdrawn_or_fails(pool):
    pool.advertised = [HEALTHY, GHOST_AD]
    assert (clear_after(lambda: None), pool.hit) == (["vacated"], [GHOST.slot] * 2)
    pool.live = pool.advertised = [HEALTHY, GHOST_AD]
    pool.collectors.invalidate_slot = lambda *__: None
    assert clear_after(lambda: None) == ["still_advertised"]


@pytest.mark.parametrize(
    ("surveyed", "change", "is_stuck", "is_settled"),
    [
        ([HEALTHY], {}, False, True),
        ([HEALTHY, GHOST_AD], {}, False, False),
        ([HEALTHY, GHOST_AD], {"live": [HEALTHY]}, False, True),
        ([HEALTHY], {"advertised": [STALE]}, False, False),
        ([HEALTHY], {"job": {"JobStatus": 3}}, False, False),
        ([HEALTHY], {}, True, False),
        ([HEALTHY], {"live": None}, False, True),
        ([HEALTHY, GHOST_AD], {"live": None}, False, False),
        ([HEALTHY, {**GHOST_AD, "PublicClaimId": None}], {}, False, False),
        ([HEALTHY, GHOST_AD], {"live": [HEALTHY, {**GHOST_AD, "JobStart": 2**31}]}, False, True),
    ],
)
def test_the_pool_settles_only_a_host_without_suspects(pool, surveyed, change, is_stuck, is_settled):
    vars(pool).update(change)
    assert (settled(surveyed, is_stuck) is not None) == is_settled


class Condor:
    timeout, config = 1, Config({})

    def with_timeout(self, timeout):
        return self


def settled(slots, is_stuck=False):
    question = json.dumps({"startds": [pool_check.summary_of("", slots)], "has_stuck_starter": is_stuck})
    return pool_check.settle(Condor(), {"ep1": json.loads(question)})["ep1"]


def test_a_schedd_that_does_not_answer_is_one_finding_and_no_claim_travels(pool):
    slots = [{**HEALTHY, "Name": f"slot1_{n}@ep1.pool.test", "PublicClaimId": f"<a>#1#{n}#..."} for n in range(64)]
    pool.advertised, pool.queue_problem = slots, NoAnswerError("it is down")
    look = settled(slots)
    assert ([(one.verdict, one.details["slots"]) for one in look.findings], look.healthy) == ([("unknown", 64)], 0)
    assert len(json.dumps(pool_check.summary_of("", slots))) < 800


@pytest.mark.parametrize(
    ("startd_has", "host", "counts"),
    [
        ([HEALTHY, GHOST_AD], {}, (1, 1)),
        (None, {}, (1, 1)),
        ([HEALTHY], {}, (0, 1)),
        ([{**HEALTHY, "MyCurrentTime": GHOST_AD["MyCurrentTime"] + 60}], {}, (1, 1)),
        ([HEALTHY, GHOST_AD], {"min_age": 86400}, (0, 2)),
        ([HEALTHY, GHOST_AD], {"startds": [pool_check.summary_of("", [HEALTHY])]}, (0, 0)),
    ],
    ids=["confirmed", "not reached", "just ended", "stale ad", "too young", "surveyed"],
)
def test_ghosts_outside_a_run_are_counted_and_not_touched(pool, monkeypatch, startd_has, host, counts):
    pool.advertised = [{**ad, "LastHeardFrom": ad["MyCurrentTime"]} for ad in (HEALTHY, GHOST_AD)] * 2  # two collectors
    answers = {GHOST_AD["MyAddress"]: startd_has} if startd_has else {}
    monkeypatch.setattr(screening, "answering_slots", lambda *__: answers)
    assert (screening.count_elsewhere(Condor(), {"ep2": {"startds": [], "min_age": 0, **host}}), pool.hit) == (
        counts,
        [],
    )


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_collectors_the_newer_word_on_a_slot_counts(pool, order):
    pool.advertised = [{**GHOST_AD, "LastHeardFrom": 10}, {"Name": GHOST.slot, "LastHeardFrom": 20}][::order]
    (startd,) = slot_listing.SlotListing(Condor(), with_claims=True).startds.values()
    assert (list(startd.slots.values()), startd.claims) == ([20], {})


def test_triage_of_a_collector_that_has_just_started_is_no_clean_bill(pool):
    pool.advertised = []
    with pytest.raises(NoAnswerError, match="lists no slot"):
        triage.triage(Condor(), {"ghost_slot": {}})


def test_silent_nodes_that_are_not_asked_still_count_against_the_budget(pool, monkeypatch):
    heard = {f"n{number}": 1000 if number < 1000 else 5000 for number in range(5000)}
    idle = {"MyAddress": "<127.0.0.1:9>", "State": "Unclaimed", "MyCurrentTime": 1}
    pool.advertised = [{**idle, "Name": f"slot1@{name}", "LastHeardFrom": at} for name, at in heard.items()]
    asked = []
    monkeypatch.setattr(dead_nodes, "Collectors", lambda __: pool.collectors)
    monkeypatch.setattr(dead_nodes, "answering_slots", lambda __, addresses: asked.extend(addresses) or {})
    look = dead_nodes.DeadNodes(Condor(), {}).look({})
    leaked = len(look.leaked_jobs()["the pool"])
    assert (len(asked), leaked, leaked / (leaked + look.jobs["the pool"])) == (256, 256, 0.2)
    assert [one.subject for one in look.findings if one.verdict == "unknown"] == ["further silent nodes"]


def table_of(*members):
    return SimpleNamespace(
        by_pid={one.pid: one for one in members},
        children=lambda parent: [one for one in members if one.parent == parent.pid],
    )


@pytest.mark.parametrize(
    ("startd", "below", "pid", "expected"),
    [
        ("condor_startd", {60: (50, "condor_starter")}, None, 60),
        ("condor_startd", {60: (50, "condor_starter")}, 61, None),
        ("condor_startd", {60: (50, "condor_starter"), 61: (50, "condor_starter")}, None, None),
        ("condor_startd", {60: (50, "condor_starter"), 61: (50, "condor_starter")}, 61, 61),
        ("condor_startd", {60: (49, "condor_starter")}, 60, None),
        ("condor_startd", {60: (50, "cron_script")}, 60, None),
        ("other", {60: (50, "condor_starter")}, 60, None),
    ],
)
def test_a_slots_starter_is_one_unmistakable_child_of_its_startd(monkeypatch, startd, below, pid, expected):
    members = [Process(50, 1, 1, startd, "S"), *(Process(number, 2, *rest, "S") for number, rest in below.items())]
    monkeypatch.setattr(starters, "ProcessTable", lambda: table_of(*members))
    monkeypatch.setattr(processes, "arguments", lambda one: [one.name, "-f", "-a", GHOST.slot.partition("@")[0], "ap2"])
    found = starters.Starters(50, None).process_of(GHOST._replace(starter_pid=pid))
    assert (found and found.pid) == expected


@pytest.mark.parametrize(
    ("name", "score", "limit", "is_hook"),
    [
        ("sleep", 0, 30, True),
        ("sleep", 800, 30, False),
        ("condor_starter", 0, 30, False),
        ("sleep", 0, 10, False),
        ("sleep", 0, None, False),
    ],
)
def test_an_exit_hook_is_a_young_child_that_is_neither_job_nor_transfer(monkeypatch, name, score, limit, is_hook):
    starter = Process(60, 2, 50, "condor_starter", "S")
    monkeypatch.setattr(processes, "age", lambda __: 20)
    monkeypatch.setattr(Details, "oom_score_adj", lambda __: score)
    assert runs_exit_hook(starter, table_of(Process(os.getpid(), 3, 60, name, "S")), limit) == is_hook
