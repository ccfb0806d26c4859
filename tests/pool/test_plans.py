"""Plan, approve, apply. Nothing here depends on HTCondor's version."""

import json
import os
from types import SimpleNamespace

import pytest

from testpool.controller import about, play
from testpool.pool import together
from testpool.provoke import ghost_lookalikes, ghosts, orphans, spool, spool_lookalikes
from testpool.provoke.floods import spool_flood

pytestmark = pytest.mark.usual_suite("sid")
FLOOD = int(os.environ.get("TESTPOOL_FLOOD", "3000"))
# The budgets stay in force, and those of ghosts allow none.
SETTINGS = {
    "condor_cleanup_kinds": "ghost_slot,orphan_proc,spool",
    "condor_cleanup_min_age": "0",
    "condor_cleanup_confirm_delay": "1s",
    **{f"condor_cleanup_ghost_slot_{name}": "0" for name in ("budget_count", "budget_percent")},
    **{f"condor_cleanup_ghost_slot_pool_{name}": "0" for name in ("budget_count", "budget_percent")},
}


def run(pool, playbook, *arguments, **variables):
    return play(pool, playbook, *arguments, **{**SETTINGS, **variables})


def outcomes(case, played):
    return {(one["outcome"], one["outcome_reason"]) for one in about(case, played.report["findings"])}


@pytest.fixture(scope="module")
def audited(pool):
    for pieces in ghosts, orphans, spool:
        pieces.prepare(pool)
    (ghost, trimmed_ghost), orphan, exempt, flood, trimmed_sandbox, factory, *healthy = together(
        lambda: ghosts.lost_releases(pool, (ghosts.RUNNING, ghosts.FINISHED)),
        lambda: orphans.after_exit(pool, on=pool.ep2),
        lambda: orphans.after_exit(pool, on=pool.ep2),
        lambda: spool_flood(pool, FLOOD),
        lambda: spool.left_sandboxes(pool, swap=False),
        lambda: spool.finished_factory(pool),
        lambda: spool_lookalikes.idle(pool),
        lambda: ghost_lookalikes.suspended(pool, ep=pool.ep2),
    )
    played = run(pool, "audit")
    return SimpleNamespace(
        played=played,
        text=(played.folder / "plan.json").read_text(),
        approved=[ghost, orphan, flood, factory],
        trimmed=[trimmed_ghost, trimmed_sandbox],
        exempt=exempt,
        healthy=healthy,
    )


def test_plan_lists_every_leak_although_the_report_is_capped(audited):
    summary, hosts = audited.played.report["summary"], json.loads(audited.text)["hosts"]
    assert sum(len(leaks) for kinds in hosts.values() for leaks in kinds.values()) == summary["leak"] > FLOOD
    assert len(audited.played.findings(kind="spool")) <= 200
    assert all(line.endswith("held back: budget") for line in hosts["ap1"]["spool"].values())
    assert not any("held back" in line for line in hosts["ep2"]["orphan_proc"].values())


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda text: json.dumps({**json.loads(text), "expires_at": "2020-01-01T00:00:00Z"}), "it expired at 2020"),
        (lambda text: text.replace("cm.pool.test", "cm.other.test"), "made for cm.other.test, but ep2 belongs to"),
        (lambda text: text[: len(text) // 2], "it is damaged"),
    ],
    ids=["stale", "foreign", "damaged"],
)
def test_bad_plan_is_refused_with_the_reason(pool, audited, tmp_path, spoil, why):
    (tmp_path / "plan.json").write_text(spoil(audited.text))
    plan = {"condor_cleanup_plan": str(tmp_path / "plan.json"), "condor_cleanup_kinds": "orphan_proc"}
    refused = run(pool, "remediate", "--limit", "ep2", status=2, **plan)
    assert why in refused.output
    assert audited.exempt.present()


def test_plan_for_some_hosts_only_is_refused(pool, audited, tmp_path):
    own = {"ep2": {"condor_cleanup_plan": str(audited.played.folder / "plan.json")}}
    (tmp_path / "own.json").write_text(json.dumps({"all": {"hosts": own}}))
    scope = ["-i", tmp_path / "own.json", "--limit", "cm,ep2"]
    refused = run(pool, "remediate", *scope, status=2, condor_cleanup_kinds="orphan_proc")
    assert "must be the same for all hosts" in refused.output
    assert audited.exempt.present()


def test_audit_leaves_the_plan_that_it_is_given(pool, audited):
    folder = audited.played.folder.with_name("same")
    folder.mkdir()
    (folder / "plan.json").write_text(audited.text)
    plan = {"condor_cleanup_plan": str(folder / "plan.json"), "condor_report_dir": str(folder)}
    played = run(pool, "audit", "--limit", "ep2", condor_cleanup_kinds="orphan_proc", **plan)
    played.folder = folder
    assert (folder / "plan.json").read_text() == audited.text
    assert [leak["outcome"] for leak in played.findings(verdict="leak")] == ["none", "none"]


@pytest.fixture(scope="module")
def applied(pool, audited):
    """The plan is a group's variable, and the play's first host is outside that group and out of reach."""
    new = together(
        lambda: orphans.after_exit(pool, on=pool.ep2),
        lambda: spool.left_sandboxes(pool, swap=False),
        lambda: spool.left_sandboxes(pool, on=pool.ap2, swap=False),
    )
    unwanted = [str(subject) for case in audited.trimmed for subject in case.subjects]
    lines = [line for line in audited.text.splitlines() if not any(f"{one} " in line for one in unwanted)]
    plan, inventory = pool.folder / "approved.json", pool.folder / "more-hosts.json"
    plan.write_text("\r\n".join(lines), encoding="utf-8-sig")
    planned = {"hosts": dict.fromkeys(pool.hosts), "vars": {"condor_cleanup_plan": str(plan)}}
    gone = {"hosts": {"gone": {"ansible_host": pool.cm.address, "ansible_port": 9, "ansible_user": "carol"}}}
    inventory.write_text(json.dumps({"planned": planned, "others": gone}))
    spared = f"*{audited.exempt.facts['marker']}*"
    played = run(
        pool, "remediate", "-i", inventory, condor_hosts="others,planned", condor_cleanup_exclude_commands=spared
    )
    assert played.report["hosts"]["gone"]["status"] == "unreachable"
    return SimpleNamespace(played=played, new=new)


def test_what_is_listed_goes_despite_the_budgets(audited, applied):
    assert [case.name for case in audited.approved if case.present()] == []
    assert applied.played.report["summary"]["kinds"]["spool"]["cleared"] >= FLOOD
    assert applied.played.report["brakes"] == []


def test_what_was_trimmed_or_is_new_waits(audited, applied):
    for case in (*audited.trimmed, *applied.new):
        assert case.present(), case.name
        assert outcomes(case, applied.played) == {("held_back", "not_listed")}, case.name


def test_what_is_listed_but_no_longer_a_leak_stays(audited, applied):
    (finding,) = about(audited.exempt, applied.played.report["findings"])
    assert finding["id"] in audited.text
    assert finding["reason"] == "excluded"
    assert all(case.present() for case in (audited.exempt, *audited.healthy))


def test_plan_frees_the_slots_of_a_lost_queue_but_not_its_files(pool, applied):
    # Far from the ids that the new queue starts with, which would make the files advice.
    pool.ap2.run("for _ in $(seq 20); do echo queue | condor_submit executable=/bin/true hold=true; done", "alice")
    files = spool_lookalikes.idle(pool, on=pool.ap2)
    slots = ghosts.lost_queue(pool)
    scope = ["--limit", "ap2,ep1"]
    plan = run(pool, "audit", *scope).folder / "plan.json"
    (line,) = [line for line in plan.read_text().splitlines() if f"{slots.subjects[0]} " in line]
    assert "held back: earlier_queue" in line
    assert files.subjects[0] in plan.read_text()
    played = run(pool, "remediate", *scope, condor_cleanup_plan=str(plan))
    assert not slots.present()
    assert outcomes(files, played) == {("held_back", "earlier_queue")}
    assert pool.ap2.exists(files.subjects[0])
