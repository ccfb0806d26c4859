"""report.html in a real browser, without a network."""

import re

import pytest
from playwright.sync_api import expect

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import saved, trend
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery.mail import LARGEST_PAGE
from testpool.reading import PHONE, column, fits, focused, numbers_open_what_they_count, shows, text
from unit import reports

# The lowest contrast between any visible text and what lies behind it, as WCAG defines it.
CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => parts(colour).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, at) => sum + v * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (one) => {
    const colour = getComputedStyle(one).backgroundColor;
    return parts(colour)[3] === 0 ? behind(one.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll("body *")].filter((one) => one.checkVisibility()
    && [...one.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()));
  const ratios = texts.map((one) => light(getComputedStyle(one).color) / light(behind(one)));
  return [Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))), light(behind(document.body))];
}"""


def second_night():
    """Since the first, a ghost has gone, an orphan has come back, ep2 is out of reach and the spool is new."""
    first = reports.keeping(reports.recorded(), lambda one: one["kind"] != "spool", generated_at=reports.day(1))
    report = reports.keeping(reports.recorded(), lambda one: one["subject"] != "slot1_3@ep1.pool.test")
    next(one for one in report["findings"] if one["subject"] == "pid 238").update(id="1" * 16, prevention="Set `X`.")
    return trend.compared(reports.unreachable(reports.cleared(report), "ep2", generated_at=reports.day(2)), first)


def test_it_opens_with_the_answer_even_without_its_script(show):
    page = show(reports.unreachable(reports.cleared(reports.recorded()), "ap2"), java_script_enabled=False)
    assert text(page, "h1") == "11 leaks on 3 hosts, all cleared"
    assert text(page, "#tile-cpus") == "Cores lost 3 2 regained"
    assert text(page, "#tile-memory_bytes") == "Memory lost 396.6 MiB 268.6 MiB regained"
    assert text(page, "#tile-unchecked") == "Could not be checked 2 1 unknown, 1 host not checked"
    assert "kill -CONT 204" in text(page, "#person")
    assert "ap2: No route to host" in text(page, "#unchecked")
    assert page.locator("#hosts tbody th").all_inner_texts() == ["ep2", "ap1", "ap2", "ep1", "cm"]
    assert page.locator("#owners li > a").all_inner_texts() == ["alice", "condor"]
    assert "matches nothing command sccache" in text(page, "#remarks")
    assert page.locator("#waiting").is_visible()


def test_findings_are_filtered_sorted_and_opened(show):
    page = show(reports.recorded())
    assert column(page, "state") == [*["leak"] * 11, "advice", "unknown", "spared", "spared"]
    page.select_option("#kind", "orphan_proc")
    page.click("th.c-memory_bytes button")
    assert column(page, "memory_bytes") == ["9.5 MiB", "1.7 MiB", "1.6 MiB", "1.6 MiB", "1.5 MiB"]
    page.click("th.c-memory_bytes button")
    assert column(page, "memory_bytes")[0] == "1.5 MiB"
    page.fill("#q", "EP1 mount dir_22")
    assert text(page, "#count") == "2 of 15 findings"
    page.reload()
    shows(page, "2 of 15")

    page.click("text=2 suspects were spared")
    page.locator(".row", has_text="pid 311").locator("button").press("Enter")
    assert re.match(r"Why it was spared\. .* starter, pid 281, is still there\.", text(page, ".evidence"))
    page.locator(".row.open").click()
    assert page.locator(".evidence").count() == 0
    page.click("#chips a")
    shows(page, "15 findings")
    page.go_back()
    shows(page, "2 of 15")
    page.click("#hosts a.cell.leak >> text=6")
    shows(page, "6 of 15")
    assert set(column(page, "kind")) == {"spool"}
    page.click("#owners >> text=alice")
    shows(page, "12 of 15")


def test_it_marks_what_is_new_back_and_gone(show):
    page = show(second_night())
    assert text(page, "#changes") == "Since 2027-01-01 06:00 UTC 6 new 1 came back 3 as before 2 gone 2 not looked for"
    assert page.locator(".row .tag.new").count() == 6
    page.click("#changes .gone")
    shows(page, "2 from earlier")
    assert column(page, "subject") == ["slot1_3@ep1.pool.test", "pid 238"]
    page.click("#changes .unverified")
    page.locator(".row .unverified").first.wait_for()
    assert column(page, "host") == ["ep2", "ep2"]
    page.click("#recurring a")
    shows(page, "1 of 12")
    assert page.locator(".row", has_text="pid 238").locator(".tag.recurring").is_visible()
    page.click("#prevention a")
    page.locator("#chips", has_text="prevention").wait_for()
    assert "To prevent it. Set X." in text(page, ".evidence")


def test_what_was_not_looked_at_is_not_shown_as_clean(show):
    report = reports.keeping(reports.recorded(), lambda one: False)
    report["hosts"]["ep2"]["not_checked"] = ["later_kind"]
    page = show(report)
    assert text(page, "h1") == "No leak found in what could be checked"
    assert "Not looked for: later_kind" in text(page, "#unchecked")
    assert page.locator("#hosts tbody tr", has=page.locator(".unchecked")).locator("th").all_inner_texts() == ["ep2"]
    page = show(reports.unreachable(report, *report["hosts"], generated_at="2020-01-01T00:00:00Z"))
    assert text(page, "h1") == "No HTCondor host could be checked"
    assert text(page, "#tile-cpus") == "Cores lost ?"
    assert text(page, ".context .tag").endswith(" d old")


def test_text_that_others_chose_stays_text_after_being_saved(show):
    report = saved.parse(saved.as_text(reports.hostile()).encode(), "saved")
    page = show(report, "#findings?sort=constructor&__proto__=1&verdict=leak", **PHONE)
    page.locator(".row").first.click()
    top = ".context", ".quota", ".alarm", "#next", "#costliest", "#person", "#unchecked"
    for part in *top, "#groups", "#prevention", "#remarks", ".evidence", "footer":
        assert reports.HOSTILE in text(page, part)
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert fits(page)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_can_be_read_on_a_phone_in_either_scheme(show, scheme):
    page = show(second_night(), color_scheme=scheme, **PHONE)
    assert page.locator("#tile-unchecked").bounding_box()["y"] < PHONE["height"] - 80
    page.select_option("#sort", "-disk_bytes")
    page.locator(".row").first.tap()
    assert "has no job 4.0" in text(page, ".evidence")
    assert fits(page)
    contrast, brightness = page.evaluate(CONTRAST)
    assert contrast >= 4.5
    assert (brightness < 0.1) == (scheme == "dark")


def test_it_stays_usable_with_2000_hosts_and_50000_findings(show, tmp_path):
    report = reports.large(2000, 50_000)
    page = show(report)
    assert (tmp_path / "0.html").stat().st_size < LARGEST_PAGE
    assert text(page, "#count") == "50,000 findings"
    assert page.locator("*").count() < 4000
    assert page.locator("#map a").count() == 2000
    assert "not checked: 20" in text(page, "#map-legend")
    assert column(page, "state")[: report["summary"]["failed"]] == ["failed"] * 10

    page.click("th.c-age_seconds button")
    page.click("#later")
    assert text(page, "#place") == "26 to 50"
    page.locator(".row").first.click()
    assert sorted(report["findings"], key=lambda one: -one["age_seconds"])[25]["id"] in text(page, ".evidence")
    page.fill("#q", report["findings"][-1]["id"])
    assert report["findings"][-1]["subject"] in text(page, ".evidence")

    page.select_option("#map-kind", "spool")
    page.locator("#map a").nth(7).click()
    own = sum((one["host"], one["kind"]) == ("node0007.example.org", "spool") for one in report["findings"])
    shows(page, f"{own} of 50,000")
    assert set(column(page, "host")) == {"node0007"}
    page.set_viewport_size({"width": 360, "height": 740})
    assert fits(page)


def test_back_undoes_each_step_and_a_link_keeps_the_page_and_the_open_row(show):
    page = show(reports.large(30, 200))
    first = column(page, "subject")
    page.click("th.c-age_seconds button")
    by_age = column(page, "subject")
    page.locator("#q").press_sequentially("spool")
    found = text(page, "#count")
    page.click("#later")
    page.locator(".row").nth(2).click()
    view = [text(page, part) for part in ("#place", ".row.open", ".evidence")]
    linked = show(reports.large(30, 200), "#" + page.url.partition("#")[2])
    assert [text(linked, part) for part in ("#place", ".row.open", ".evidence")] == view

    page.click(".evidence a >> nth=0")
    page.locator("#chips", has_text="host").wait_for()
    page.go_back()
    page.locator(".row.open").wait_for()
    assert [text(page, part) for part in ("#place", ".row.open", ".evidence")] == view
    page.go_back()
    page.locator("#place", has_text="1 to 25").wait_for()
    assert text(page, "#count") == found
    page.go_back()
    shows(page, "200 findings")
    assert (column(page, "subject"), page.input_value("#q")) == (by_age, "")
    page.go_back()
    page.locator("[aria-sort]").wait_for(state="detached")
    assert column(page, "subject") == first


def test_an_address_without_filters_shows_none(show):
    page = show(reports.large(30, 200), "#kinds")
    page.select_option("#map-kind", "spool")
    page.click("#hosts tbody th a >> nth=0")
    shows(page, r"\d+ of 200")
    page.go_back()
    shows(page, "200 findings")
    assert page.input_value("#map-kind") == "spool"
    page.go_back()
    expect(page.locator("#map-kind")).to_have_value("")


def test_every_number_opens_what_it_counts(show):
    assert numbers_open_what_they_count(show(second_night())) > 15
    assert numbers_open_what_they_count(show(reports.large(30, 200))) > 20


def test_each_word_that_a_finding_shows_finds_it(show):
    report = second_night()
    one = next(one for one in report["findings"] if one["kind"] == "spool")
    one.update(outcome_reason="quarantined", prevention="Set `SOME_KNOB=1`.", restore=reports.RESTORE)
    page = show(report, f"#findings?id={one['id']}")
    words = {*text(page, ".row").split(), *text(page, ".evidence").split()} - {"Copy"}
    assert {"quarantined", "SOME_KNOB=1.", "new", "MiB"} <= words
    page.click("#clear")
    shows(page, "12 findings")
    for search in " ".join(words), "quarantined", "some_knob", f"{one['subject']}/":
        page.fill("#q", search)
        assert column(page, "subject") == [f"{one['subject']}new"], search


def test_a_search_for_a_host_that_was_not_checked_says_so(show):
    report = reports.unreachable(reports.recorded(), "ap2")
    page = show({**report, "inventory": {"only_in_collector": ["ep9.pool.test"], "only_in_inventory": []}})
    for search in "ap2", "AP2.pool.test spool", "not reached":
        page.fill("#q", search)
        assert text(page, "#gaps") == "ap2: not reached, so not checked: No route to host"
    page.fill("#q", "ep9")
    assert text(page, "#gaps") == "ep9.pool.test: not in the inventory, so not checked."
    page.fill("#q", "ep1")
    assert text(page, "#gaps") == ""
    page.click("#hosts th >> text=ap2")
    expect(page.locator("#gaps")).to_contain_text("not reached")


def test_it_can_be_worked_by_keyboard(show):
    page = show(reports.large(30, 40))
    page.focus("#map-kind")
    page.keyboard.press("Tab")
    assert focused(page, "title").startswith("node0") and "(failed)" in text(page, "#map-caption")
    before = focused(page, "title")
    page.keyboard.press("ArrowLeft")
    host = text(page, "#map-caption").partition(":")[0]
    assert host < before.partition(":")[0]
    page.keyboard.press("Enter")
    expect(page.locator("#chips")).to_contain_text(host)
    page.keyboard.press("Tab")
    assert focused(page, "id") == "q"
    page.press("#clear", "Enter")
    shows(page, "40 findings")
    assert focused(page, "id") == "findings"
    for __ in range(2):
        page.press("#later", "Enter")
        assert (text(page, "#place"), focused(page, "id")) == ("26 to 40", "later")


def test_filters_and_states_are_shown_in_plain_words(show):
    page = show(reports.large(30, 200), "#findings?verdict=kept&lost=disk_bytes&reason=job_gone&kind=other&sort=cpus")
    assert text(page, "#chips") == "verdict: spared ✕ lost: disk ✕ reason: job gone ✕ kind: other ✕"
    assert (page.input_value("#kind"), page.input_value("#sort")) == ("other", "cpus")
    page.click("#map .held_back")
    shows(page, r"[1-9]\d* of 200")
    assert "held back" in column(page, "state")
    assert "held back: 1" in text(page, "#map-legend") and "leak" not in text(page, "#map-legend")


@pytest.mark.parametrize("width", [920, 1130])
def test_a_narrow_window_leaves_the_subject_its_room(show, width):
    page = show(reports.recorded(), width=width)
    assert page.locator(".row .c-subject").first.bounding_box()["width"] > 260
    assert fits(page)


def test_of_a_large_pool_the_worst_hosts_are_those_with_something_left(show):
    report = reports.large(600, 3000)
    page = show(report, **PHONE)
    hosts = {
        state: {one["host"] for one in report["findings"] if state in (one["verdict"], one["outcome"])}
        for state in ("failed", "held_back", "advice", "unknown")
    }
    worst = page.locator("#hosts tbody th").all_inner_texts()
    assert ({worst[0]}, set(worst[1:3])) == (hosts["failed"], hosts["held_back"])
    assert set(worst) <= set().union(*hosts.values())
    assert page.locator("#map .failed").bounding_box()["width"] >= 24
