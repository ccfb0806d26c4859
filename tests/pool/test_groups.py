"""A group that cannot use its quota, before and after a clean-up."""

import pytest

from testpool import controller
from testpool.controller import triage
from testpool.provoke import causes, quotas
from testpool.schemas import validate
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]
CMS = "group_physics.CMS"
SENTENCES = [
    f"Ghost slots keep 1 idle job of {CMS} waiting: they hold 6 cores of its quota of 10.",
    "Ghost slots keep 1 idle job of group_bio waiting: they hold 2 cores of its quota of 2.",
    "Ghost slots keep 1 idle job of <none> waiting: they hold 1 core of its quota of 26.",
]
HALF_FULL = {"condor_cleanup_disk_space_free_percent": "50"}


@pytest.fixture(scope="module")
def haunted(pool):
    return quotas.haunt(pool)


@pytest.fixture(scope="module")
def waiting(pool, haunted):
    return quotas.set_quotas(pool)


def figures(played, *keys):
    return {group["name"]: tuple(group[key] for key in keys) for group in played.report["groups"]}


def flat(text):
    return " ".join(text.split())


def test_a_pool_without_groups_has_its_submitters_listed(pool, haunted):
    quotas.await_accounts(pool, {"group_physics.cms.bob@pool.test": (5, None)})
    played = triage(pool)
    assert figures(played, "quota_cpus", "charged_cpus", "leaked_cpus") == {
        "group_physics.cms.bob@pool.test": (None, 5, 4),
        "group_physics.cms.higgs.bob@pool.test": (None, 2, 2),
        "group_bio.alice@pool.test": (None, 2, 2),
        "group_chem.carol@pool.test": (None, 1, 1),
        "alice@pool.test": (None, 1, 1),
    }
    assert "group_physics.cms.bob@pool.test 5 4 0" in flat(played.output)


@pytest.mark.parametrize("run", [controller.audit, triage])
def test_each_group_is_set_beside_its_ghosts(pool, waiting, run):
    played = run(pool, condor_cleanup_max_findings="1")
    validate("report", played.report)
    assert figures(played, "quota_cpus", "charged_cpus", "leaked_cpus", "idle_jobs", "is_kept_waiting") == {
        "group_physics": (16, 0, 0, 0, False),
        CMS: (10, 7, 6, 1, True),
        "group_bio": (2, 2, 2, 1, True),
        "group_chem": (20, 1, 1, 1, False),
        "<none>": (26, 1, 1, 1, True),
    }
    assert flat(played.output).count("Ghost slots keep") == len(SENTENCES)
    assert " ".join(SENTENCES) in flat(played.output)
    assert "Lost: 10 cores, 1 GPU," in played.output
    for name in "report.md", "report.html":
        assert SENTENCES[0] in (played.folder / name).read_text().replace("\\", "")
    metrics = (played.folder / "metrics.prom").read_text().splitlines()
    assert {f'poolkeeper_group_leaked_cores{{group="{CMS}"}} 6', 'poolkeeper_lost_gpus{kind="ghost_slot"} 1'} <= {
        *metrics
    }
    assert {job.status() for job in waiting.values()} == {1}


def test_a_clean_up_says_what_the_group_got_back_and_leaves_no_advice_about_it(pool, haunted, waiting):
    pool.cm.configure("quotas2", f"GROUP_QUOTA_{CMS} = 16")  # the log's line counts only at under half the quota
    causes.await_logged(pool.cm, "NegotiatorLog", "(quota=16) (usage=7) (allocation=2)")
    before = controller.audit(pool, **HALF_FULL)
    assert before.findings(verdict="advice", reason="group_skipped_below_quota", subject=CMS)
    assert before.findings(verdict="advice", kind="disk_space", host="ep1")

    played = controller.remediate(pool, condor_cleanup_only_groups="group_physics", **HALF_FULL)
    assert f"{CMS} got back 6 cores of its quota of 16, for 1 idle job." in flat(played.output)
    assert SENTENCES[1] in flat(played.output)
    assert "Regained: 6 cores, 1 GPU," in played.output
    later = controller.audit(pool, **HALF_FULL)
    for report in played, later:
        assert (
            report.findings(verdict="advice", kind="disk_space") == report.findings(verdict="advice", subject=CMS) == []
        )
        assert report.report["summary"]["advice"] == len(report.findings(verdict="advice"))
        assert "Clear the ghost" not in str(report.findings(subject=CMS))
    until(lambda: waiting["cms"].status() == 2, "the job that waited to start")
    assert (waiting["bio"].status(), haunted.healthy.unharmed()) == (1, True)
