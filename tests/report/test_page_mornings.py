"""What the page tells its reader to do, after each kind of run."""

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import folder, markdown
from testpool.reading import PHONE, column, numbers_open_what_they_count, shows, text
from unit import reports
from unit.reports import COMMANDS, RESTORE


def audit(**changes):
    """With a stranded starter, which has to be named, and an orphan that it holds."""
    report = reports.recorded()
    orphan = next(one for one in report["findings"] if one["subject"] == "pid 241")
    report["findings"].append({**orphan, "id": "5" * 16, "kind": "stranded_starter", "subject": "pid 200"})
    orphan["held_by"] = "5" * 16
    report["hosts"]["ep1"]["not_named"] = ["stranded_starter"]
    return reports.totalled(report, generated_at=reports.day(1), commands=COMMANDS, **changes)


def ended(report, outcome, **changes):
    def ending(one):
        if one["verdict"] != "leak" or one["kind"] == "stranded_starter":
            return {}
        if one["held_by"]:
            return {"outcome": "held_back", "outcome_reason": "holder_remains"}
        is_moved = (outcome, one["kind"]) == ("cleared", "spool")
        return {"outcome": outcome, **({"outcome_reason": "quarantined", "restore": RESTORE} if is_moved else {})}

    return reports.totalled(report, findings=[{**one, **ending(one)} for one in report["findings"]], **changes)


def copied(page, where):
    page.click(f"{where} .command button")
    page.fill("#q", "")
    page.press("#q", "Control+V")
    return page.input_value("#q")


def test_an_audit_and_then_a_clean_up_in_the_same_folder(show, tmp_path):
    folder.write_all(audit(), str(tmp_path))
    page = show(tmp_path / folder.PAGE, height=720)
    assert text(page, "#step-due > p >> nth=0") == "10 leaks would go in a clean-up."
    assert "2 leaks can go only if condor_cleanup_clear names stranded_starter." in text(page, "#step-left")
    assert text(page, "#step-person") == "1 finding needs a person: 1 advice."
    assert "before 2027-01-02 06:00 UTC" in text(page, "#step-plan")
    assert "admin.example.org" in text(page, "#next h2")
    assert page.locator("#costliest a").first.inner_text() == column(page, "subject")[0] == "slot1_2@ep1.pool.test"
    assert all(page.locator(part).bounding_box()["y"] < 400 for part in ("#step-due code", "#costliest a >> nth=0"))
    assert numbers_open_what_they_count(page) > 15
    assert copied(page, "#step-due") == COMMANDS["clear"]

    commands = {name: COMMANDS[name] for name in ("controller", "clear", "clear_named")}
    cleaned = ended(audit(), "cleared", mode="remediate", generated_at=reports.day(2), commands=commands)
    folder.write_all(cleaned, str(tmp_path))
    page = show(tmp_path / folder.PAGE)
    assert text(page, "h1") == "12 leaks on 3 hosts: 10 cleared, 1 held back, 1 left"
    assert page.locator("#step-due, #step-plan").count() == 0
    assert page.locator("#hosts tbody th").first.inner_text() == "ep1"
    page.click("#step-still-there a")
    shows(page, "2 of 16")
    page.click(".row:has(.left)")
    assert "Why it stays. condor_cleanup_clear does not name stranded_starter." in text(page, ".evidence")
    page.click("#step-quarantine a")
    shows(page, "6 of 16")
    page.locator(".row").first.click()
    assert "It lies on ap1. The first clean-up after 2027-01-09 06:00 UTC purges it" in text(page, ".evidence")
    assert copied(page, ".evidence") == RESTORE["command"]
    assert numbers_open_what_they_count(page) > 15


def test_a_clean_pool_asks_for_nothing_and_no_zero_is_a_link(show):
    page = show(reports.keeping(reports.recorded(), lambda one: False, commands=COMMANDS))
    assert text(page, "h1") == "No leak found"
    assert page.locator("#next, .command, a.tile, a.cell").count() == 0
    assert page.locator(".tile .value").all_inner_texts() == ["0", "0 B", "0 B", "0", "0"]
    assert text(page, "#count") == "0 findings"


def test_check_mode_says_what_would_go_and_what_would_stay(show):
    page = show(ended(audit(), "would_clear", mode="check"), **PHONE)
    assert text(page, "h1") == "12 leaks on 3 hosts: 10 would be cleared, 1 held back, 1 left"
    assert "Nothing was changed." in text(page, "header")
    assert page.locator("#step-due code").inner_text() == COMMANDS["clear"]
    assert all(page.locator(part).bounding_box()["y"] < 600 for part in ("#step-due code", "#costliest a >> nth=0"))
    assert set(column(page, "state")) == {"would clear", "held back", "left", "advice", "unknown", "spared"}
    assert numbers_open_what_they_count(page) > 15


def test_a_tripped_budget_leads_to_the_plan(show):
    report = audit(brakes=[{"kind": "spool", "pool": "cm.pool.test", "detail": "Too many leaked at once."}])
    waiting = {"outcome": "held_back", "outcome_reason": "pool_budget", "outcome_detail": "Too many leaked at once."}
    findings = [{**one, **waiting} if one["kind"] == "spool" else one for one in report["findings"]]
    page = show(reports.totalled(report, findings=findings))
    assert text(page, ".alarm") == "Pool budget. spool: Too many leaked at once."
    assert text(page, "#step-due a") == "4 leaks"
    assert text(page, "#step-plan").startswith("To pass the budgets, find out why so much leaked.")
    assert page.locator("#step-plan code:visible").all_inner_texts() == [COMMANDS["copy_plan"], COMMANDS["apply_plan"]]
    assert text(page, "#hosts .cell.held_back[href]") == "6"
    assert numbers_open_what_they_count(page) > 15


def test_a_capped_list_says_how_many_of_a_number_it_lacks(show):
    report = audit()
    report["findings"] = [
        one for one in report["findings"] if one["kind"] != "spool" or one["cost"]["disk_bytes"] > 4096
    ]
    for totals in report["summary"], report["summary"]["kinds"]["spool"], report["hosts"]["ap1"]["kinds"]["spool"]:
        totals["findings_omitted"] = 4
    page = show(report)
    assert text(page, "#step-due a") == "10 leaks"
    page.click("#hosts a.cell >> text=6")
    shows(page, "2 of 12 listed findings")
    assert text(page, "#gaps").startswith("4 more are counted, but not listed.")
    page.fill("#q", "cluster9")
    assert text(page, "#gaps").startswith("4 more are counted, but not listed, and may match.")
    page.select_option("#kind", "ghost_slot")
    assert text(page, "#gaps") == ""
    assert numbers_open_what_they_count(page) > 15


def test_a_group_that_ghosts_keep_waiting_and_lost_gpus_are_shown(show):
    report = audit(groups=[reports.GROUP])
    ghost = next(one for one in report["findings"] if one["subject"] == "slot1_3@ep1.pool.test")
    ghost.update(group="group_a", cost={**ghost["cost"], "gpus": 2})
    report = reports.totalled(report)
    page = show(report, **PHONE)
    assert text(page, ".quota").startswith("Ghost slots keep 3 idle jobs of group_a waiting")
    assert text(page, "#groups table") == "Name Quota Charged Leaked Idle jobs group_a kept waiting 10 10 2 3"
    assert text(page, "#tile-gpus .value") == "2"
    assert text(page, "#costliest a >> nth=0") == ghost["subject"]
    for link in "#tile-gpus", "#groups a":
        page.click(link)
        shows(page, "1 of 16")
        assert "group group_a GPUs 2" in text(page, ".evidence")
        page.click("#clear")
        shows(page, "16 findings")
    words = " ".join(markdown.render(report).split())
    assert all(part in words for part in ("| Lost | 3 | 2 |", "| `group_a` | 10 | 10 | 2 | 3 |", text(page, ".quota")))


def test_the_run_and_the_core_hours_of_the_kept_reports_are_shown(show):
    hours = {"since": "2026-12-25T06:00:00+00:00", "lost_core_hours": 72, "regained_core_hours": 30}
    report = audit(run_id="0123456789abcdef", operator="alice@admin", awx_job="7", history=hours)
    page = show(report)
    sentence = "In the last 7 d, leaks took about 72 core-hours, and clearing gave back about 30 core-hours."
    for words in text(page, "body"), markdown.render(report):
        assert sentence in words and "Run 0123456789abcdef by alice@admin, AWX job 7" in words


def test_leaks_on_a_host_that_a_plan_passed_over_are_not_put_down_to_their_kind(show):
    report = audit(mode="remediate")
    for host in report["hosts"].values():
        host.setdefault("not_named", [])
    page = show(report)
    assert text(page, "h1") == "12 leaks on 3 hosts: 2 left, 10 not looked at"
    assert text(page, "#step-still-there a") == "12 leaks"
