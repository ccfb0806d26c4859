"""report.html in a real browser, without a network."""

import re

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import page as html
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import saved, trend
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery.mail import LARGEST_PAGE
from testpool.browser import chromium, open_report
from unit import reports

PHONE = {"width": 360, "height": 740, "is_mobile": True, "has_touch": True}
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


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. No page may raise an error, open a dialog or ask for anything."""
    pages = []

    def opened(report, place="", **options):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(html.render(report), encoding="utf-8")
        pages.append(open_report(browser, path, place, **options))
        return pages[-1]

    yield opened
    for page in pages:
        page.context.close()
        assert page.troubles == []


def text(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def column(page, name):
    return page.locator(f".row .c-{name}").all_text_contents()


def shows(page, count):
    """Waits, since a link reaches the list through an event."""
    page.locator("#count").filter(has_text=re.compile(f"^{count}")).wait_for()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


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
    assert page.locator("#hosts tbody th").all_inner_texts() == ["ep1", "ap1", "ep2", "ap2", "cm"]
    assert page.locator("#owners a").all_inner_texts() == ["alice", "condor"]
    assert "matches nothing command sccache" in text(page, "#remarks")
    assert page.locator("#waiting").is_visible()


def test_findings_are_filtered_sorted_and_opened(show):
    page = show(reports.recorded())
    assert column(page, "state") == ["advice", *["leak"] * 11, "unknown", "spared", "spared"]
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
    for part in ".alarm", "#person", "#unchecked", "#prevention", "#remarks", ".evidence", ".context":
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
    assert page.locator("#map i").count() == 2000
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
    page.locator("#map i").nth(7).click()
    own = sum((one["host"], one["kind"]) == ("node0007.example.org", "spool") for one in report["findings"])
    shows(page, f"{own} of 50,000")
    assert set(column(page, "host")) == {"node0007"}
    page.set_viewport_size({"width": 360, "height": 740})
    assert fits(page)
