"""What stops an unattended run: the pool's budgets, the marker file and exemptions. One HTCondor version is enough."""

import json
from types import SimpleNamespace

import pytest

from testpool.controller import about, clean, play, remediate, run
from testpool.pool import together
from testpool.provoke import ghost_lookalikes, ghosts, orphans, spool, spool_lookalikes
from testpool.waiting import until

pytestmark = pytest.mark.usual_suite("trixie")
MARKER = "/etc/poolkeeper/no-cleaning"
KINDS = ("ghost_slot", "orphan_proc", "spool")
SETTINGS = {
    "condor_cleanup_kinds": ",".join(KINDS),
    "condor_cleanup_min_age": "0",
    "condor_cleanup_confirm_delay": "1s",
}


def pool_budget(kind, count, percent):
    return {f"condor_cleanup_{kind}_pool_budget_count": count, f"condor_cleanup_{kind}_pool_budget_percent": percent}


def outcomes(case, played):
    return {(one["outcome"], one["outcome_reason"]) for one in about(case, played.report["findings"])}


def test_busy_healthy_pool_trips_no_budget_even_at_zero(pool):
    for pieces in ghosts, orphans, spool:
        pieces.prepare(pool)
    busy = together(
        lambda: ghost_lookalikes.churn(pool, width=3),
        lambda: ghost_lookalikes.churn(pool, ap=pool.ap2, ep=pool.ep2, width=3),
        lambda: spool_lookalikes.idle(pool),
    )
    before = busy[0].facts["finished"]()
    budgets = {name: value for kind in KINDS for name, value in pool_budget(kind, "0", "0").items()}
    played = play(pool, "remediate", **{**SETTINGS, **budgets, "condor_cleanup_confirm_delay": "10s"})
    assert busy[0].facts["finished"]() > before
    assert (played.report["brakes"], played.findings(verdict="leak"), played.changed_hosts) == ([], [], set())
    assert all(case.present() for case in busy)
    for case in busy:
        case.undo()
    until(lambda: "Claimed" not in pool.cm.run("condor_status -af State"), "the short jobs to end")


@pytest.fixture(scope="module")
def night(pool):
    """Each node is within its own budget, the pool is not, and the first host alone has its budgets lifted."""
    *strays, exempt, lapsed, marked = together(
        lambda: orphans.after_exit(pool, on=pool.ep1),
        lambda: orphans.after_exit(pool, on=pool.ep2),
        lambda: spool.left_sandboxes(pool, swap=False),
        lambda: spool.left_sandboxes(pool, swap=False),
        lambda: spool.left_sandboxes(pool, on=pool.ap2, swap=False),
    )
    pool.ap2.write(MARKER, "\ufeffdisk swap,\r\n{{ 7 * 7 }}\r\n")
    exemptions = [
        {"path": f"{exempt.subjects[0]}*", "reason": "ticket 41", "until": "2999-01-31"},
        {"path": f"{lapsed.subjects[0]}*", "reason": "ticket 7", "until": "2020-01-31"},
        {"owner": "carol", "reason": "on leave", "until": "2999-01-31"},
    ]
    settings = {
        **SETTINGS,
        **pool_budget("orphan_proc", "1", "50"),
        "condor_cleanup_exemptions": json.dumps(exemptions),
    }
    lifted = pool.folder / "lifted.json"
    lifted.write_text(json.dumps({"all": {"hosts": {"cm": {"condor_cleanup_ignore_budgets": True}}}}))
    played = play(pool, "remediate", "-i", lifted, **settings)
    return SimpleNamespace(played=played, settings=settings, strays=strays, exempt=exempt, lapsed=lapsed, marked=marked)


def test_pool_budget_holds_back_its_kind_everywhere_and_says_why(night):
    (tripped,) = night.played.report["brakes"]
    assert (tripped["kind"], tripped["pool"]) == ("orphan_proc", "cm.pool.test")
    assert "2 jobs leaked at once, 100% of the jobs of the pool" in " ".join(night.played.output.split())
    for case in night.strays:
        assert case.present()
        assert outcomes(case, night.played) == {("held_back", "pool_budget")}


def test_exemption_protects_until_its_end_and_idle_ones_are_flagged(night):
    assert (night.exempt.present(), night.lapsed.present()) == (True, False)
    listed = {one["reason"]: (one["state"], one["matched"]) for one in night.played.report["exemptions"]}
    assert listed == {"ticket 41": ("in_use", 2), "ticket 7": ("expired", 0), "on leave": ("unmatched", 0)}
    assert "matches nothing" in night.played.output
    assert all("2999-01-31: ticket 41" in one["evidence"] for one in night.played.findings(reason="excluded"))


def test_marker_stops_its_host_alone_and_shows_its_note(night):
    assert night.marked.present()
    assert outcomes(night.marked, night.played) == {("held_back", "switched_off")}
    assert night.played.report["hosts"]["ap2"]["switched_off"] == "disk swap, {{ 7 * 7 }}"
    assert night.played.changed_hosts == {"ap1"}


def test_lifting_the_budgets_lets_the_kind_through_but_not_marker_or_exemption(pool, night):
    remediate(pool, **night.settings)
    assert [case.present() for case in (*night.strays, night.marked, night.exempt)] == [False, False, True, True]


def test_marker_stops_a_single_module_too(pool, night):
    assert not clean(pool.ap2, "condor_spool_gc")["changed"]
    pool.ap2.run(f"rm {MARKER}")
    assert clean(pool.ap2, "condor_spool_gc")["changed"]
    assert not night.marked.present()


def test_report_names_what_only_the_collector_or_the_inventory_has(pool, tmp_path):
    inventory = json.loads(pool.inventory.read_text())
    del inventory["all"]["hosts"]["ep2"]
    (tmp_path / "hosts.json").write_text(json.dumps(inventory))
    pool.ap2.run("systemctl stop condor")
    until(lambda: "ap2" not in pool.cm.run("condor_status -master -af Machine"), "ap2 to leave the collector")
    extra = json.dumps({"condor_report_dir": str(tmp_path), "condor_cleanup_kinds": "ghost_slot"})
    # As on a controller without the bindings.
    for name in ("htcondor", "htcondor2", "classad2"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the bindings were imported')")
    command = ["ansible-playbook", "-i", tmp_path / "hosts.json", "poolkeeper.htcondor.remediate", "-e", extra]
    done = run(pool, *command, environment={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 0, done.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["inventory"] == {"only_in_collector": ["ep2.pool.test"], "only_in_inventory": ["ap2"]}
