"""Accounting groups beside their leaks. The ads are as HTCondor 25.14 gave them."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Cost, Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import answer_of
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.submitters import group_of
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.accounting import accounts_in
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import groups, merge, metrics, saved
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.terminal import summary_text
from testpool.schemas import validate
from unit import leaks, reports

POOL = reports.recorded()["hosts"]["ep1"]["htcondor"]["pool"]


def charged(name, used, quota=None, surplus="no", at=100):
    own = {"EffectiveQuota": float(quota), "SurplusPolicy": surplus} if quota is not None else {}
    return {"Name": name, "IsAccountingGroup": bool(own), "WeightedResourcesUsed": float(used), "LastUpdate": at, **own}


def asks(name, idle=0, running=0):
    return {"Name": name, "IdleJobs": idle, "WeightedIdleJobs": float(idle), "WeightedRunningJobs": float(running)}


def ghost(submitter, cpus, outcome="none", verdict="leak", gpus=0):
    fields = {"cost": Cost(cpus, gpus=gpus), "outcome": outcome, "verdict": verdict}
    return leaks.finding(f"{submitter} {cpus}", kind="ghost_slot", details={"submitter": submitter}, **fields)


def report_with(accounts, report=None, **ghosts):
    """None of the ghosts is listed."""
    report = report or reports.recorded()
    for host, own in ghosts.items():
        report["hosts"][host]["kinds"]["ghost_slot"] = answer_of(Look(own), host, 0)["summary"]
    return {**report, "groups": groups.groups_of(report, {POOL: list(accounts)})}


@pytest.mark.parametrize(
    ("submitter", "group"),
    [
        ("Group_A.bob@pool.test", "group_a"),
        ("group_a.sub.bob@pool.test", "group_a.Sub"),
        ("group_a.undefined.bob@pool.test", "group_a"),
        ("group_a.sub@pool.test", "group_a"),  # a user called sub
        ("group_a@pool.test", None),
        ("group_ab.bob@group_a.test", None),
        ("john.doe@pool.test", None),
    ],
)
def test_a_submitter_is_in_the_deepest_group_that_is_defined(submitter, group):
    assert group_of(submitter, {"group_a": "group_a", "group_a.sub": "group_a.Sub"}) == group


@pytest.mark.parametrize(
    ("running", "leaked", "idle", "surplus", "skips", "waits"),
    [
        (4, 6, 50, "no", False, True),
        (3, 6, 50, "no", False, False),  # one more fits
        (10, 6, 50, "no", False, False),  # its own jobs fill the quota
        (4, 6, 0, "no", True, False),
        (0, 6, 1, "no", True, True),
        (0, 6, 1, "no", False, False),
        (0, 6, 7, "no", True, False),
        (20, 6, 1, "byquota", False, True),
        (20, 6, 1, "no", False, False),
        (0, 6, 1, "regroup", True, False),
    ],
)
def test_ghosts_are_blamed_only_if_a_job_could_start_without_them(running, leaked, idle, surplus, skips, waits):
    ads = [charged("a", running + leaked, 10, surplus)], [asks("a.bob@x", idle), asks("a.carol@x", 0, running)]
    report = report_with(accounts_in(*ads, lambda: skips), ep1=[ghost("a.bob@x", leaked)])
    assert ([one["is_kept_waiting"] for one in report["groups"]], bool(groups.sentences(report))) == ([waits], waits)


def test_the_ad_of_a_submitter_that_is_no_longer_renewed_is_not_believed():
    ads = [charged("<none>", 3, 0), charged("gone@x", 5, at=40), charged("new@x", 2), charged("late@x", 9, at=40)]
    accounts = accounts_in(ads, [asks("gone@x"), asks("new@x", 1), asks("late@x", 0, 1)], bool)
    listed = report_with(accounts, ep1=[ghost("jobless@x", 4)])["groups"]
    assert {one["name"]: one["charged_cpus"] for one in listed} == {"jobless@x": 4, "late@x": 1, "new@x": 2}


def full_group():
    return list(accounts_in([charged("a", 10, 10)], [asks("a.bob@x", 30, 4)], bool))


@pytest.mark.parametrize(
    ("outcomes", "sentence"),
    [
        (("none", "would_clear"), "Ghost slots keep 30 idle jobs of a waiting: they hold 6 cores of its quota of 10."),
        (("cleared", "cleared"), "a got back 6 cores of its quota of 10, for 30 idle jobs."),
        (
            ("cleared", "failed"),
            "a got back 4 cores of its quota of 10, for 30 idle jobs; ghost slots still hold 2 cores.",
        ),
    ],
)
def test_the_summary_says_it_in_one_sentence(outcomes, sentence):
    own = [ghost("a.bob@x", 4, outcomes[0]), ghost("a.carol@x", 2, outcomes[1]), ghost("a.bob@x", 9, verdict="kept")]
    assert sentence in " ".join(summary_text(report_with(full_group(), ep1=own), "", "").split())


def test_slices_add_up_their_leaks_and_gpus_but_not_the_pools_figures():
    whole = reports.recorded()
    parts = [
        report_with(full_group(), reports.slice_of(whole, host), **{host: [ghost("a.bob@x", cpus, gpus=gpus)]})
        for host, cpus, gpus in (("ep1", 4, 2), ("ep2", 2, 0))
    ]
    merged = merge.merged([*parts, parts[0]])
    (group,) = saved.parse(saved.as_text(merged).encode(), "")["groups"]
    assert (group["charged_cpus"], group["leaked_cpus"], group["idle_jobs"]) == (10, 6, 30)
    assert 'poolkeeper_lost_gpus{kind="ghost_slot"} 2\n' in metrics.render(merged)


def test_no_series_is_named_after_a_submitter():
    report = report_with(full_group(), ep1=[ghost("a.bob@x", 6), ghost("alice@x", 1), ghost("carol@x", 2)])
    validate("report", report)
    lines = [line for line in metrics.render(report).splitlines() if line.startswith("poolkeeper_group_leaked")]
    assert lines == [f'poolkeeper_group_leaked_cores{{group="{name}"}} {n}' for name, n in (("<none>", 3), ("a", 6))]
